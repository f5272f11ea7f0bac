"""A record of accepted findings. It holds no line numbers, so code may move."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from oban2ojs.model.findings import Finding, Refusal
from oban2ojs.model.naming import fingerprint
from oban2ojs.model.quotes import SourceLines

_VERSION = 1
# These messages end in a list of causes, which follows the release. The part before it counts.
_CAUSES_START = {"unique_approximated": ": ", "workflow_difference": "; "}


class Entry(NamedTuple):
    file: str
    code: str
    message: str
    # A checksum of the source line, which tells findings apart that read alike.
    source: str


def dump(findings: Sequence[Finding], lines: SourceLines) -> str:
    entries = sorted(_entry(finding, lines) for finding in findings)
    document = {"version": _VERSION, "findings": [entry._asdict() for entry in entries]}
    return json.dumps(document, indent=2) + "\n"


def parse(data: bytes, name: str) -> list[Entry]:
    try:
        document = json.loads(data)
        if document["version"] != _VERSION:
            raise Refusal(f"{name} has version {document['version']!r}; this tool reads {_VERSION}")
        return [Entry(*(str(row[key]) for key in Entry._fields)) for row in document["findings"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Refusal(f"{name} is not a baseline written by `lint --update-baseline`") from None


def new_findings(
    findings: Sequence[Finding], accepted: Sequence[Entry], lines: SourceLines
) -> list[Finding]:
    """Each entry excuses one finding: one on the same source line first, else one like it."""
    exact = Counter(map(_without_causes, accepted))
    entries = {one: _without_causes(_entry(one, lines)) for one in findings}
    rest = [finding for finding in findings if not _take(exact, entries[finding])]
    alike = Counter(entry._replace(source="") for entry in exact.elements())
    return [one for one in rest if not _take(alike, entries[one]._replace(source=""))]


def _without_causes(entry: Entry) -> Entry:
    mark = _CAUSES_START.get(entry.code)
    return entry._replace(message=entry.message.partition(mark)[0]) if mark else entry


def _take(entries: Counter[Entry], entry: Entry) -> bool:
    found = entries[entry] > 0
    entries[entry] -= found
    return found


def _entry(finding: Finding, lines: SourceLines) -> Entry:
    source = "".join(lines.at(finding.span).split())

    return Entry(finding.span.file, finding.code, finding.message, fingerprint(source))

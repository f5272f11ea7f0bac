"""A record of accepted findings. It holds no line numbers, so code may move."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from oban2ojs.model.findings import Finding, Refusal
from oban2ojs.model.naming import fingerprint
from oban2ojs.model.quotes import SourceLines

_VERSION = 1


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
    exact = Counter(accepted)
    rest = [finding for finding in findings if not _take(exact, _entry(finding, lines))]
    alike = Counter(entry._replace(source="") for entry in exact.elements())
    return [one for one in rest if not _take(alike, _entry(one, lines)._replace(source=""))]


def _take(entries: Counter[Entry], entry: Entry) -> bool:
    found = entries[entry] > 0
    entries[entry] -= found
    return found


def _entry(finding: Finding, lines: SourceLines) -> Entry:
    source = "".join(lines.at(finding.span).split())

    return Entry(finding.span.file, finding.code, finding.message, fingerprint(source))

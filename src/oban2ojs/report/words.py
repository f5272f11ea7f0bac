"""Phrases that several reports share."""

import re
from collections import Counter
from collections.abc import Iterable

from oban2ojs.model.findings import Finding, Severity
from oban2ojs.model.source import Span

# Control characters, line separators, direction overrides and the bytes of an undecodable name.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Only a backtick at the edge of a word opens or closes code, so users' own backticks stay text.
_CODE = re.compile(r"(?<![^\s(])`(.+?)`(?=[.,;:?)]*(?:\s|$)|'s)")


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    text = re.sub(r"[ \t]*[\r\n]\s*", " ", text) if "\n" in text or "\r" in text else text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\t", " "))


def split_code(text: str) -> list[tuple[str, bool]]:
    """The parts of a message, each with whether it stood in backticks."""
    parts = _CODE.split(printable(text))
    return [(part, index % 2 == 1) for index, part in enumerate(parts) if part]


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def place(span: Span) -> str:
    return f"{span.file}:{span.line}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    errors, warnings, infos = (counts[severity] for severity in Severity)
    return f"{count(errors, 'error')}, {count(warnings, 'warning')}, {infos} info"


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """By code, the gravest first, so that each explanation is given once."""
    groups: dict[tuple[int, str], list[Finding]] = {}
    for finding in findings:
        rank = list(Severity).index(finding.severity)
        groups.setdefault((rank, finding.code), []).append(finding)
    return [groups[key] for key in sorted(groups)]


def known(value: object) -> str:
    """A name or a number; anything that only the running application knows is `?`."""
    return str(value) if isinstance(value, str | int) else "?"

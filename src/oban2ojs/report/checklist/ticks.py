"""What the user added to a Markdown checklist, read back so that it survives the next one."""

import re
from dataclasses import dataclass

from oban2ojs.model.naming import fingerprint
from oban2ojs.report.checklist.content import Item

NOTES_MARK = "<!-- Everything below this line is kept. -->"
_SEAL = re.compile(r"^<!-- oban2ojs checklist (\w+)(.*) -->$", re.MULTILINE)
_TICKED = re.compile(r"^\s*[-*+] \[[xX]\] .*<!-- (\S+) -->", re.MULTILINE)
_BOX = re.compile(r"[-*+] \[[ xX]\]")


@dataclass(frozen=True, slots=True)
class Saved:
    ticks: frozenset[str] = frozenset()
    notes: str = ""
    edited: bool = False  # changed in some other way, which the next checklist will not have


def label(item: Item, saved: Saved) -> str:
    """The comment that ends an item's line. A tick of the tool's is marked, to be taken back."""
    checked = item.verified and item.key not in saved.ticks
    return f"<!-- {item.key}{' verified' if checked else ''} -->"


def seal(body: str, absent_ticks: frozenset[str]) -> str:
    """The last generated line: a checksum, and the ticks of items that may yet come back."""
    return f"<!-- oban2ojs checklist {' '.join([_checksum(body), *sorted(absent_ticks)])} -->"


def read(text: str) -> Saved | None:
    """None if the text is not a checklist."""
    text = text.replace("\r\n", "\n")
    body, marked, notes = text.partition(f"\n{NOTES_MARK}")
    ticks = frozenset(_TICKED.findall(body))
    notes = notes.removeprefix("\n")
    if sealed := _SEAL.search(body):
        edited = _checksum(body.replace(sealed[0], "")) != sealed[1]
        return Saved(ticks | frozenset(sealed[2].split()), notes, edited)
    return Saved(ticks, notes, edited=True) if ticks or marked else None


def _checksum(body: str) -> str:
    return fingerprint("".join(_BOX.sub("", body).split()))

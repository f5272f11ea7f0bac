"""Changes to the application's own files that leave every other byte alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.model.source import SourceFile


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    path: str
    start: int
    end: int
    text: bytes


def insert_items(file: SourceFile, position: int, items: Sequence[str]) -> Edit:
    """Adds to a list, before the item at `position`: on lines of their own if it has one."""
    line_start = file.data.rfind(b"\n", 0, position) + 1
    before = file.data[line_start:position]
    if line_start == 0 or before.strip():
        gap = b" "
    else:
        gap = (b"\r\n" if file.data.endswith(b"\r\n", 0, line_start) else b"\n") + before
    text = b"".join(item.encode() + b"," + gap for item in items)
    return Edit(file.path, position, position, text)


def apply(edits: Iterable[Edit], files: dict[str, SourceFile]) -> list[OutputFile]:
    edited: dict[str, bytes] = {}
    # From the end, so that each offset still holds. Instances may share an edit.
    for edit in sorted(set(edits), reverse=True):
        data = edited.get(edit.path, files[edit.path].data)
        edited[edit.path] = data[: edit.start] + edit.text + data[edit.end :]
    return [
        OutputFile(path, data.decode(errors="surrogateescape"), Owner.APPLICATION, (path,))
        for path, data in sorted(edited.items())
    ]

"""Changes as a unified diff."""

import difflib
import io
from collections.abc import Iterable, Iterator

from oban2ojs.workspace.changes import Change


def patch_lines(changes: Iterable[Change]) -> Iterator[bytes]:
    """Leaves out `diff --git` headers: with them, git reads paths from the top of the repository
    and silently skips every file when it is run in a folder below that.
    """
    for change in changes:
        old = b"/dev/null" if change.before is None else _quoted(f"a/{change.path}")
        new = b"/dev/null" if change.after is None else _quoted(f"b/{change.path}")
        lines = difflib.diff_bytes(
            difflib.unified_diff, _lines(change.before), _lines(change.after), old, new
        )
        for line in lines:
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _lines(data: bytes | None) -> list[bytes]:
    # Unlike splitlines, this ends a line only where git does.
    return io.BytesIO(data or b"").readlines()


def _quoted(path: str) -> bytes:
    raw = path.encode(errors="surrogateescape")
    escaped = b"".join(
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte
        for byte in raw
    )
    return raw if escaped == raw and b" " not in raw else b'"' + escaped + b'"'

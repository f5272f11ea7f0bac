"""What the bridge needs of mix.exs: OTP's HTTP client, and an Oban that has engines."""

import re

from oban2ojs.emit.elixir.edits import Edit, insert_items
from oban2ojs.model.bridge import ManualStep
from oban2ojs.model.source import SourceFile, Sources, Span

_NEEDED = (":inets", ":ssl")
_STRING_OR_COMMENT = re.compile(rb'"(?:[^"\\]|\\.)*"|#[^\r\n]*', re.DOTALL)
_OBAN = re.compile(rb'\{\s*:oban\s*,\s*(?:"(~>|==)?\s*(\d+)\.(\d+)(\.\d+)?[^" ]*")?')
_FIRST_WITH_ENGINES = (2, 6)


def find(sources: Sources, otp_app: str) -> SourceFile | None:
    """The Mix project of `otp_app`, or else the nearest one that depends on Oban."""
    named = re.compile(rb"\bapp:\s*:%b\b" % otp_app.encode())
    projects = [file for file in sources.files if file.path.rpartition("/")[2] == "mix.exs"]
    return min(
        projects,
        key=lambda file: (
            not _OBAN.search(_code(file)),
            not named.search(_code(file)),
            file.path.count("/"),
        ),
        default=None,
    )


def lacks_engines(file: SourceFile | None, locked: str | None) -> bool:
    """Whether the locked Oban, or else every one that the project accepts, is from before them."""
    if locked:
        return tuple(map(int, re.findall(r"\d+", locked)[:2])) < _FIRST_WITH_ENGINES
    match = file and _OBAN.search(_code(file))
    if not match or not match[2]:
        return False
    major, minor = int(match[2]), int(match[3])
    if match[1] == b"~>" and not match[4]:
        return major < _FIRST_WITH_ENGINES[0]
    return (major, minor) < _FIRST_WITH_ENGINES


def add_applications(file: SourceFile) -> Edit | ManualStep | None:
    """A release holds only the OTP applications that its projects name."""
    code = whole = _code(file)
    start = re.search(rb"\bdef\s+application\b", code)
    offset = start.end() if start else len(code)
    end = re.compile(rb"\bdefp?\s").search(code, offset)
    code = code[: end.start()] if end else code

    if listed := re.compile(rb"\b(?:extra_)?applications:\s*").search(code, offset):
        return _extend(file, code, listed.end())
    wanted = f"extra_applications: [{', '.join(_NEEDED)}]"
    if first_key := re.compile(rb"\b(?:mod|env|registered):\s").search(code, offset):
        return insert_items(file, first_key.start(), [wanted])
    # The list may come from elsewhere in the file.
    if b"extra_applications" in whole and all(_names(whole, name) for name in _NEEDED):
        return None
    line = whole.count(b"\n", 0, offset) + 1 if start else 1
    message = f"in this file, add `{wanted}` to the list that `application/0` gives"
    return ManualStep(Span(file.path, line), message)


def _names(code: bytes, name: str) -> bool:
    """Whether the application is named as an atom, or in a list of words."""
    word = name.removeprefix(":").encode()
    return bool(re.search(rb"(?::|~w[(\[][\w\s]*?\b)%b\b" % word, code))


def _extend(file: SourceFile, code: bytes, position: int) -> Edit | None:
    literal = re.compile(rb"\[\s*([^\]]*)\]").match(code, position)
    names = re.findall(r":\w+", literal[1].decode(errors="replace")) if literal else []
    missing = [name for name in _NEEDED if name not in names]
    if not missing:
        return None
    if not literal:
        return Edit(file.path, position, position, f"[{', '.join(missing)}] ++ ".encode())
    if not literal[1]:
        return Edit(file.path, position + 1, position + 1, ", ".join(missing).encode())
    # Before any comment, which belongs to the item below it.
    first = len(file.data) - len(file.data[position + 1 :].lstrip())
    if file.data[first:].startswith(b"#") and b"\n" not in file.data[position:first]:
        first = literal.start(1)
    return insert_items(file, first, missing)


def _code(file: SourceFile) -> bytes:
    """The file with its comments blanked, so that offsets hold."""
    return _STRING_OR_COMMENT.sub(
        lambda found: found[0] if found[0].startswith(b'"') else b" " * len(found[0]), file.data
    )

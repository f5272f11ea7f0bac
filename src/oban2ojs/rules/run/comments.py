"""`# oban2ojs:ignore` comments in the Elixir."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from oban2ojs.model.source import SourceFile, Span

_DIRECTIVE = re.compile(r"#\s*oban2ojs:\s*ignore(-file)?(?![\w-])[\s:]*((?:\w+\s*,\s*)*\w*)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True, slots=True)
class IgnoreComment:
    """One code of one comment."""

    span: Span
    code: str  # empty when the comment names none
    line: int | None  # the line that it is about; None for the whole file


def ignore_comments(file: SourceFile) -> Iterator[IgnoreComment]:
    if b"oban2ojs:" not in file.data:
        return
    lines = file.data.decode("utf-8-sig", "replace").split("\n")
    in_heredoc = False
    for number, line in enumerate(lines, 1):
        directive = _DIRECTIVE.search(line)
        if directive and not in_heredoc and not _ends_in_string(line[: directive.start()]):
            target = None if directive[1] else _next_code_line(lines, number)
            for code in re.findall(r"\w+", directive[2]) or [""]:
                yield IgnoreComment(Span(file.path, number), code, target)
        if line.count('"""') % 2 and (in_heredoc or _is_code(line)):
            in_heredoc = not in_heredoc


def _ends_in_string(text: str) -> bool:
    return _is_code(text) and '"' in _STRING.sub("", text)


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _next_code_line(lines: list[str], first: int) -> int:
    return next((n for n in range(first, len(lines) + 1) if _is_code(lines[n - 1])), first)

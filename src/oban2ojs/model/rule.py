"""A kind of finding, and the user's choices about which findings to see."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.source import Span

if TYPE_CHECKING:
    from oban2ojs.model.survey import Survey


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """Everything about one code. The texts are Markdown, and may be indented.

    An example is the Elixir of `lib/example.ex`. A line such as `# config/config.exs` starts
    another file; without that one, the example runs the queue `default` and no plugin.
    """

    code: str
    severity: Severity
    summary: str  # one line, with no full stop
    explanation: str  # what changes, and why
    advice: str  # what to do, in a sentence or two
    fires: str
    silent: str
    # None when an earlier stage records the code as a note.
    check: "Callable[[Survey], Iterable[Note]] | None" = None

    def at(self, span: Span, message: str, worker: str | None = None) -> Note:
        return Note(self.code, span, message, worker)


@dataclass(frozen=True, slots=True)
class Override:
    """One setting of `oban2ojs.toml` or `.oban_doctor.exs`. None matches anything."""

    span: Span  # where it is written
    severity: Severity | None = None  # None hides the findings
    code: str | None = None
    worker: str | None = None
    instance: str | None = None
    path: str | None = None  # a file, a folder or a glob
    path_part: str | None = None  # any part of the file's path

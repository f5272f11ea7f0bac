"""A kind of finding."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from oban2ojs.model.findings import Note, Severity
from oban2ojs.model.source import Span
from oban2ojs.survey import Survey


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
    check: Callable[[Survey], Iterable[Note]] | None = None

    def at(self, span: Span, message: str, worker: str | None = None) -> Note:
        return Note(self.code, span, message, worker)

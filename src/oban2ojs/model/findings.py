"""What a stage could not carry over, and how it is shown to the user."""

from dataclasses import dataclass
from enum import StrEnum

from oban2ojs.model.source import Span


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True, slots=True)
class Note:
    """Recorded by a stage. The rule named `code` gives it a severity and an explanation."""

    code: str
    span: Span
    message: str
    worker: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    span: Span
    message: str
    worker: str | None = None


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


class Refusal(Exception):
    """The command cannot run. The message is one line that names the cause."""

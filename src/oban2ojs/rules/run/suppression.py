"""Gives each note the severity that the user chose, or hides it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from oban2ojs.config import Config
from oban2ojs.model.findings import Finding, Note, Override, Refusal
from oban2ojs.model.oban import Worker
from oban2ojs.rules.run.catalog import RETIRED, all_rules, no_such_rule
from oban2ojs.rules.run.comments import IgnoreComment, ignore_comments
from oban2ojs.rules.run.doctor import doctor_overrides
from oban2ojs.survey import Survey

_UNUSED = "unused_suppression"


class Suppressions:
    def __init__(self, survey: Survey, config: Config) -> None:
        self._configured = [one for one in config.overrides if one.code not in RETIRED]
        for override in self._configured:
            if override.code is not None and override.code not in all_rules():
                raise Refusal(f"{override.span.file}: {no_such_rule(override.code)}")
        # The later severity wins, so oban2ojs.toml has the last word.
        self._overrides = (*doctor_overrides(survey.app.doctor), *self._configured)
        self._instances = {(one.name, one.span) for one in survey.app.instances}
        files = (*survey.sources.files, *survey.sources.test_files)
        comments = (comment for file in files for comment in ignore_comments(file))
        self._comments = [comment for comment in comments if comment.code not in RETIRED]
        self._covering = _by_line(self._comments, survey.app.workers)
        self._used: set[Override | IgnoreComment] = set()

    def apply(self, notes: Iterable[Note]) -> list[Finding]:
        findings = []
        for note in notes:
            severity = all_rules()[note.code].severity
            hiding: list[Override | IgnoreComment] = [
                comment
                for line in (note.span.line, None)
                for comment in self._covering.get((note.code, note.span.file, line), ())
            ]
            for override in self._overrides:
                if self._matches(override, note):
                    if override.severity:
                        severity = override.severity
                    else:
                        hiding.append(override)
            self._used.update(hiding)
            if not hiding:
                findings.append(Finding(note.code, severity, note.span, note.message, note.worker))
        return findings

    def unused(self) -> list[Note]:
        """The suppressions that have hidden nothing so far."""
        notes = [
            Note(_UNUSED, override.span, f"The suppression of {_scope(override)} matches nothing")
            for override in self._configured
            if not override.severity and override not in self._used and override.code != _UNUSED
        ]
        return notes + [
            Note(_UNUSED, comment.span, _why_unused(comment))
            for comment in self._comments
            if comment not in self._used and comment.code != _UNUSED
        ]

    def _matches(self, override: Override, note: Note) -> bool:
        return (
            override.code in (None, note.code)
            and override.worker in (None, note.worker)
            and (override.instance is None or (override.instance, note.span) in self._instances)
            and (override.path_part is None or override.path_part in note.span.file)
            and (override.path is None or _is_under(note.span.file, override.path))
        )


def _by_line(
    comments: Iterable[IgnoreComment], workers: Iterable[Worker]
) -> dict[tuple[str, str, int | None], list[IgnoreComment]]:
    """By code, file and each line that they cover; None stands for the whole file."""
    module_ends = {(one.span.file, one.span.line): one.span.end_line for one in workers}
    covering: dict[tuple[str, str, int | None], list[IgnoreComment]] = {}
    for comment in comments:
        file = comment.span.file
        lines: Iterable[int | None] = [None]
        if comment.line is not None:
            last = module_ends.get((file, comment.line), comment.line)
            lines = range(comment.line, last + 1)
        for line in lines:
            covering.setdefault((comment.code, file, line), []).append(comment)
    return covering


def _is_under(file: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    # In a glob, `**/` also stands for no folder at all.
    spellings = (pattern, f"{pattern}/*", pattern.replace("**/", ""))
    return any(fnmatchcase(file, spelling) for spelling in spellings)


def _scope(override: Override) -> str:
    parts = (override.code, override.worker, override.path)
    return " in ".join(f"`{part}`" for part in parts if part)


def _why_unused(comment: IgnoreComment) -> str:
    if not comment.code:
        return "The comment names no rule to ignore"
    if comment.code not in all_rules():
        return f"The comment is ignored: {no_such_rule(comment.code)}"
    return f"The comment ignores `{comment.code}`, which is not reported here"

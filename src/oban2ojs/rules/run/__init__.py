"""Runs the rules over a survey."""

from oban2ojs.config import Config
from oban2ojs.model.findings import Finding
from oban2ojs.model.survey import Survey
from oban2ojs.rules.run.catalog import all_rules


def check(survey: Survey, config: Config) -> tuple[Finding, ...]:
    """The notes of every stage and the results of every check, in the order of the source."""
    rules = all_rules()
    notes = [*survey.app.notes, *survey.program.notes, *survey.plan.notes]
    for rule in rules.values():
        if rule.check:
            notes += rule.check(survey)
    findings = {
        Finding(note.code, rules[note.code].severity, note.span, note.message, note.worker)
        for note in notes
    }
    return tuple(sorted(findings, key=_order))


def _order(finding: Finding) -> tuple[object, ...]:
    span = finding.span
    return span.file, span.line, finding.code, finding.message, finding.worker or "", span

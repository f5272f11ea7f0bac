"""Runs the rules over a survey."""

from oban2ojs.config import Config
from oban2ojs.model.findings import Finding
from oban2ojs.rules.run.catalog import all_rules
from oban2ojs.rules.run.suppression import Suppressions
from oban2ojs.survey import Survey


def check(survey: Survey, config: Config) -> tuple[Finding, ...]:
    """The notes of every stage and the results of every check, in the order of the source."""
    notes = [*survey.app.notes, *survey.program.notes, *survey.plan.notes]
    for rule in all_rules().values():
        if rule.check:
            notes += rule.check(survey)
    suppressions = Suppressions(survey, config)
    findings = suppressions.apply(notes)
    findings += suppressions.apply(suppressions.unused())
    # Several calls on one line would read as the same finding twice.
    distinct = {_identity(finding): finding for finding in findings}
    return tuple(distinct[identity] for identity in sorted(distinct))


def _identity(finding: Finding) -> tuple[str, int, str, str, str]:
    return finding.span.file, finding.span.line, finding.code, finding.message, finding.worker or ""

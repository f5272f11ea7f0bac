"""How much work a worker is, and how much can go wrong in moving it."""

from oban2ojs.ir import WorkerBody
from oban2ojs.model.findings import Severity
from oban2ojs.model.plan import JobType
from oban2ojs.report.checklist.content import Level, Rating
from oban2ojs.report.checklist.situation import Ties

_HOLE_POINTS = 2
_LINES_PER_POINT = 40


def rate(job: JobType, body: WorkerBody, ties: Ties) -> Rating:
    """Rates the Elixir alone, so the order holds still while the user works through it."""
    lines = job.span.end_line - job.span.line + 1
    effort = len(ties.ports) + _HOLE_POINTS * len(body.holes) + lines // _LINES_PER_POINT
    severities = {finding.severity for finding in ties.findings}
    hazards = (
        (Severity.ERROR in severities, 4, "lint errors"),
        (job.blocked, 4, "cannot be enqueued yet"),
        (ties.in_workflow, 3, "in a workflow"),
        (any(producer.in_transaction for producer in ties.producers), 2, "in a transaction"),
        (job.options.unique, 1, "unique"),
        (job.options.max_attempts == 1, 1, "never retried"),
        (ties.schedules, 1, "scheduled by cron"),
        (body.enqueues, 1, "enqueues jobs"),
        (Severity.WARNING in severities, 1, "lint warnings"),
    )
    found = {reason: points for present, points, reason in hazards if present}
    risk = sum(found.values())
    rank = (effort + 2 * risk, risk)
    return Rating(_level(effort, 4, 11), _level(risk, 2, 4), tuple(found), rank)


def _level(points: int, medium: int, high: int) -> Level:
    return "high" if points >= high else "medium" if points >= medium else "low"

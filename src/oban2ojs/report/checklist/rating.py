"""How much work a worker is, and how much can go wrong in moving it."""

from oban2ojs.ir import Effect, Footprint, WorkerBody
from oban2ojs.model.findings import Severity
from oban2ojs.model.plan import JobType
from oban2ojs.report.checklist.content import Level, Rating
from oban2ojs.report.checklist.situation import Ties

_HOLE_POINTS = 2
_LINES_PER_POINT = 100
# Neither has a counterpart in Python or Go, so someone must design one.
_REDESIGNED = (Effect.BEAM, Effect.PROCESS_STATE)
_REDESIGN_POINTS = 3


def rate(job: JobType, body: WorkerBody, ties: Ties, reach: Footprint) -> Rating:
    """Rates the Elixir alone, so the order holds still while the user works through it."""
    effort = len(ties.ports) + _HOLE_POINTS * len(body.holes) + len(reach.libraries)
    effort += reach.lines // _LINES_PER_POINT
    effort += _REDESIGN_POINTS * sum(effect in reach.effects for effect in _REDESIGNED)
    severities = {finding.severity for finding in ties.findings}
    hazards = (
        (Severity.ERROR in severities, 6, "lint errors"),
        (job.blocked, 6, "cannot be enqueued yet"),
        (ties.in_workflow, 3, "in a workflow"),
        (
            any(producer.in_transaction for producer in ties.producers),
            2,
            "inserted in a transaction",
        ),
        *((effect in reach.effects, 2, effect.value) for effect in _REDESIGNED),
        (Effect.TRANSACTION in reach.effects, 1, Effect.TRANSACTION.value),
        (Effect.UNSEEN in reach.effects, 1, Effect.UNSEEN.value),
        (job.options.unique, 1, "unique"),
        (job.options.max_attempts == 1, 1, "never retried"),
        (ties.schedules, 1, "scheduled by cron"),
        (body.enqueues or Effect.ENQUEUE in reach.effects, 1, Effect.ENQUEUE.value),
        (Severity.WARNING in severities, 1, "lint warnings"),
    )
    found = {reason: points for present, points, reason in hazards if present}
    risk = sum(found.values())
    rank = (effort + 2 * risk, risk)
    return Rating(_level(effort, 4, 20), _level(risk, 2, 6), tuple(found), rank)


def _level(points: int, medium: int, high: int) -> Level:
    return "high" if points >= high else "medium" if points >= medium else "low"

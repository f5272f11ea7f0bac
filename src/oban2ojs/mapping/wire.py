"""The OJS `options` object for a job, as docs/wire.md lays it down. Unknown parts are left out."""

from oban2ojs.mapping.backoff import TABLED_ATTEMPTS, default_backoff
from oban2ojs.mapping.uniqueness import FINISHED
from oban2ojs.model.plan import Backoff, Options, Uniqueness
from oban2ojs.model.source import Json

# A century: the Redis server reads a missing period as one hour.
_FOR_EVER = 3_153_600_000


def wire_options(
    options: Options, backoff: Backoff | None, timeout_ms: int | None
) -> dict[str, Json]:
    wire: dict[str, Json] = {}
    if isinstance(options.queue, str):
        wire["queue"] = options.queue
    if isinstance(options.priority, int):
        wire["priority"] = options.priority
    if isinstance(options.max_attempts, int):
        curve = backoff or default_backoff(min(options.max_attempts, TABLED_ATTEMPTS))
        wire["retry"] = _retry(options.max_attempts, curve)
    wire["timeout_ms"] = timeout_ms or 0
    if isinstance(options.tags, tuple) and options.tags:
        wire["tags"] = list(options.tags)
    if isinstance(options.at, str) and options.delay is None:
        wire["delay_until"] = options.at
    if isinstance(options.unique, Uniqueness) and (unique := _unique(options.unique)):
        wire["unique"] = unique
    return wire


def _retry(max_attempts: int, backoff: Backoff) -> dict[str, Json]:
    return {
        "max_attempts": max_attempts,
        "initial_interval": f"PT{backoff.initial}S",
        "backoff_coefficient": backoff.coefficient,
        "max_interval": f"PT{backoff.longest}S",
        "jitter": False,
        "on_exhaustion": "dead_letter",
    }


def _unique(unique: Uniqueness) -> dict[str, Json] | None:
    """The form for the PostgreSQL server, which ignores `period`."""
    states = [state for state in unique.states if unique.period is None or state not in FINISHED]
    if not states:
        return None
    return {
        # No server compares meta, so it travels among the args.
        "keys": list(
            dict.fromkeys("args" if field == "meta" else field for field in unique.fields)
        ),
        "period": f"PT{unique.period or _FOR_EVER}S",
        "states": list(states),
        "on_conflict": "ignore",
    }

"""What a worker does for a job that is a step of a workflow."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from .. import ex
from ..ex.values import as_map, tuple_of
from . import notes, wire
from .patience import REDIS, backend, patiently
from .policy import FINISHED
from .server import Record, ServerError, server

CANCELLED = {"code": "cancelled", "message": "the step was cancelled", "retryable": False}


def is_step(record: Record) -> bool:
    """Whether the server advances a workflow when this job ends."""
    return "job" in wire.attached(record)


@contextmanager
def ending(record: Record, state: str, value: object = ex.MISSING) -> Iterator[None]:
    """Surrounds the report with which a job ends in `state`."""
    step = _place(record)
    if step.get("noted"):
        note = {"state": state, "value": recording(record, value)}
        notes.settle([step["run"], "step", step["name"]], note)
    # The PostgreSQL server miscounts steps that end at once, and then never runs the callback.
    in_turn = step.get("parallel") and backend() != REDIS
    with notes.locked([step["run"], "lock"]) if in_turn else nullcontext():
        yield


def recording(record: Record, value: object) -> object:
    """What is kept of a step's value for later steps."""
    return _tagged(ex.normalize(value)) if _place(record).get("recorded") else None


def state_of(run: str, name: str) -> str:
    """How a step ended. Ask only once it has."""
    return str(_note(run, name)["state"])


def recorded(record: Record, name: str) -> Any:
    step = _place(record)
    if name not in step.get("reads", ()):
        return None
    return _untagged(_note(step["run"], name).get("value"))


def cancel(record: Record) -> None:
    """Deleting a step would leave its workflow running for ever, so it is failed instead."""
    if record["state"] == "active":
        try:
            with ending(record, "cancelled"):
                patiently(partial(server().nack, record["id"], CANCELLED))
        except ServerError as error:
            if error.status != 409:
                raise
    elif record["state"] not in FINISHED:
        notes.settle(_retry_key(record), {"cancelled": True})


def is_cancelled(record: Record) -> bool:
    """Whether the step was cancelled while it waited for this retry."""
    # Until its first run, nobody has learnt its id.
    return bool(record.get("errors")) and "cancelled" in notes.settle(_retry_key(record), {})


def _retry_key(record: Record) -> list[object]:
    return [record["id"], "retry", len(record.get("errors") or ())]


def _place(record: Record) -> Record:
    return dict(wire.carried(wire.attached(record).get("job", record)).get("step", {}))


def _note(run: str, name: str) -> Record:
    return notes.settle([run, "step", name], {"state": "cancelled"})


def _tagged(value: Any) -> object:
    """JSON that keeps atoms, tuples and map keys, as Pro's recorded values do."""
    match value:
        case ex.Atom():
            return {"atom": str(value)}
        case tuple():
            return {"tuple": [_tagged(item) for item in value]}
        case list():
            return [_tagged(item) for item in value]
        case dict():
            return {"map": [[_tagged(key), _tagged(item)] for key, item in ex.entries(value)]}
        case float():
            # PostgreSQL would turn 1.0e5 into an integer.
            return {"float": ex.text(value)}
        case bytes():
            return {"hex": value.hex()}
        case str() if "\0" in value:
            return {"hex": value.encode().hex()}
        case str() | int():
            return value
    return None


def _untagged(value: Any) -> Any:
    match value:
        case {"atom": name}:
            return ex.Atom(name)
        case {"tuple": items}:
            return tuple_of(map(_untagged, items))
        case {"map": pairs}:
            return as_map({ex.key(_untagged(key)): _untagged(item) for key, item in pairs})
        case {"float": digits}:
            return float(digits)
        case {"hex": digits}:
            return ex.binary(bytes.fromhex(digits))
        case list():
            return [_untagged(item) for item in value]
    return value

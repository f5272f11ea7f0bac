"""Oban's job options, given at run time, merged and checked as `Worker.new/2` does."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from .. import ex
from ..ex import Atom
from .encoding import moment
from .policy import (
    DEFAULT_QUEUE,
    OBAN_STATES,
    STATES,
    UNFINISHED,
    InvalidJob,
    NewJob,
    Unique,
)

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_STATES = {Atom(oban): state for state, oban in OBAN_STATES.items()}
_STATE_GROUPS = {
    Atom.all: STATES,
    Atom.incomplete: UNFINISHED,
    Atom.scheduled: ("scheduled",),
    Atom.successful: Unique().states,
}
_FIELDS = {Atom.worker: "type", Atom.queue: "queue", Atom.args: "args", Atom.meta: "meta"}
_REPLACEABLE = {*_FIELDS, Atom.max_attempts, Atom.priority, Atom.scheduled_at, Atom.tags}
# Columns that Oban lets a caller set and OJS does not.
_UNMAPPED = {"attempt", "attempted_by", "errors", "state"} | {
    f"{event}_at" for event in ("attempted", "cancelled", "completed", "discarded", "inserted")
}
_LONGEST_QUEUE = 128


class _Rejected(Exception):
    def __init__(self, message: str = "is invalid") -> None:
        super().__init__(message)


def merge(job: NewJob, options: Mapping[str, object]) -> NewJob:
    """The job with options in Oban's terms, such as `{"schedule_in": 60}`, laid over its own."""
    job, errors = merged(job, {name: ex.normalize(value) for name, value in options.items()})
    if errors:
        raise InvalidJob("; ".join(f"{name}: {message}" for name, message in errors))
    return job


def merged(job: NewJob, options: Mapping[str, Any]) -> tuple[NewJob, list[tuple[str, str]]]:
    """The job with the valid options applied, and what is wrong with the others."""
    errors = []
    given = {name: value for name, value in options.items() if name != "args"}
    # `replace_args: true` adds to a flat `replace`, and gives way to one by state.
    fields = given.get("replace", job.replace)
    if given.pop("replace_args", None) is True and (fields is None or _is_flat(fields)):
        given["replace"] = [Atom.args, *(fields or ())]
    for name, value in given.items():
        if name in _UNMAPPED:
            raise ex.NotPorted(f"the job option :{name}")
        if name not in _OPTIONS:
            errors.append(("base", f"unknown option :{name} provided"))
            continue
        try:
            job = _OPTIONS[name](job, value)
        except _Rejected as rejected:
            errors.append((name, str(rejected)))
    if not job.policy.worker:
        errors.append(("worker", "can't be blank"))
    return job, errors


def seconds_of(period: object) -> int | None:
    """`90` or `{2, :hours}` in seconds. None for anything else."""
    match period:
        case tuple((count, Atom() as unit)) if type(count) is int:
            scale = _UNITS.get(str(unit).removesuffix("s"))
            return scale and scale * count
    return period if type(period) is int else None


def keyword(options: Any) -> dict[str, Any]:
    """A keyword list by name. As in Oban, the last of two equal keys wins."""
    if not ex.is_keyword(options):
        raise ex.argument_error(f"expected a keyword list, got: {ex.inspect(options)}")
    return {str(name): value for name, value in options}


def _integer(value: Any) -> int:
    if ex.is_integer(value) or (isinstance(value, str) and re.fullmatch("[+-]?[0-9]+", value)):
        return int(value)
    raise _Rejected


def _queue(job: NewJob, value: Any) -> NewJob:
    if value is None:
        # Oban's changeset is valid, and the insert raises.
        return replace(job, queue="")
    if not isinstance(value, str | Atom | bool):
        raise _Rejected
    name = ex.text(value)
    if len(name) > _LONGEST_QUEUE:
        raise _Rejected(f"should be at most {_LONGEST_QUEUE} character(s)")
    return replace(job, queue=job.policy.tables.queue_name(name if name.strip() else DEFAULT_QUEUE))


def _priority(job: NewJob, value: Any) -> NewJob:
    priority = 0 if value is None else _integer(value)
    if not 0 <= priority < 10:
        raise _Rejected("must be less than 10" if priority > 0 else "must be greater than -1")
    return replace(job, priority=job.policy.tables.priorities[priority])


def _max_attempts(job: NewJob, value: Any) -> NewJob:
    if value is not None and _integer(value) < 1:
        raise _Rejected("must be greater than 0")
    return replace(job, max_attempts=int(value or 0))


def _tags(job: NewJob, value: Any) -> NewJob:
    if not isinstance(value, list | None):
        raise _Rejected
    tags = (ex.text(tag).strip().lower() for tag in value or ())
    return replace(job, tags=tuple(dict.fromkeys(filter(None, tags))))


def _meta(job: NewJob, value: Any) -> NewJob:
    if not isinstance(value, dict | None):
        raise _Rejected
    return replace(job, meta=value or {})


def _worker(job: NewJob, value: Any) -> NewJob:
    if not isinstance(value, str | Atom):
        raise _Rejected
    name = str(value).removeprefix("Elixir.")
    if name not in job.policy.tables.policies:
        raise ex.NotPorted(f"a job for {name}, which is not one of the converted workers")
    return replace(job, policy=job.policy.tables.policies[name])


def _schedule_in(job: NewJob, value: Any) -> NewJob:
    delay = seconds_of(value)
    if delay is None and value is not None:
        raise _Rejected("invalid value")
    return replace(job, delay=delay)


def _scheduled_at(job: NewJob, value: Any) -> NewJob:
    time = ex.native(value)
    if time is None:
        return replace(job, at=None)
    if isinstance(time, datetime) or (isinstance(value, str) and ":" in value):
        try:
            return replace(job, at=moment(time))
        except ValueError:
            pass
    raise _Rejected


def _unique(job: NewJob, value: Any) -> NewJob:
    if value is None or value is False:
        return replace(job, unique=None)
    if value is True:
        return replace(job, unique=Unique(period=None, shorthand=True))
    if not value or not isinstance(value, list):
        raise _Rejected("invalid unique options")
    unique = job.unique if job.unique and not job.unique.shorthand else Unique()
    for name, setting in keyword(value).items():
        unique = replace(unique, **_unique_setting(name, setting))
    if unique.keys and not {"args", "meta"} & set(unique.fields):
        raise _invalid("using :keys expects :fields to contain at least one of [:args, :meta]")
    return replace(job, unique=unique)


def _invalid(problem: str) -> _Rejected:
    return _Rejected(f"invalid option, {ex.inspect(problem)}")


def _are_among(values: Any, known: Mapping[Atom, str]) -> bool:
    return isinstance(values, list) and all(isinstance(v, Atom) and v in known for v in values)


def _unique_setting(name: str, value: Any) -> dict[str, Any]:
    match name:
        case "period" if value is Atom.infinity:
            return {"period": None}
        case "period" if (seconds_of(value) or 0) > 0:
            return {"period": seconds_of(value)}
        case "period":
            raise _invalid("expected :period to be a positive integer")
        case "fields" if value and _are_among(value, _FIELDS):
            return {"fields": tuple(ours for oban, ours in _FIELDS.items() if oban in value)}
        case "keys" if isinstance(value, list) and all(map(ex.is_atom, value)):
            return {"keys": tuple(sorted(map(ex.text, value)))}
        case "keys":
            raise _invalid("expected :keys to be a list of atoms")
        case "states" if ex.is_atom(value):
            if value not in _STATE_GROUPS:
                raise ex.function_clause_error("Oban.Job.unique_states/1")
            return {"states": _STATE_GROUPS[value]}
        case "states" if value and _are_among(value, _STATES):
            return {"states": tuple(ours for oban, ours in _STATES.items() if oban in value)}
        case "timestamp" if value in (Atom.inserted_at, Atom.scheduled_at):
            return {"from_schedule": value is Atom.scheduled_at}
    raise _invalid(f"unexpected :{name} {ex.inspect(value)}")


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and ex.is_atom(value[0])


def _replace(job: NewJob, value: Any) -> NewJob:
    if not isinstance(value, list):
        return replace(job, replace=None)
    by_state = dict.fromkeys(OBAN_STATES.values(), value) if _is_flat(value) else keyword(value)
    rules = {}
    for state, fields in by_state.items():
        if Atom(state) not in _STATES:
            raise _Rejected(f'invalid replace option, "has an invalid state: :{state}"')
        for field in ex.iterate(fields):
            if not isinstance(field, Atom) or field not in _REPLACEABLE:
                problem = f"has an invalid field: {ex.inspect(field)}"
                raise _Rejected(f"invalid replace option, {ex.inspect(problem)}")
        rules[_STATES[Atom(state)]] = tuple(map(str, fields))
    return replace(job, replace=rules)


_OPTIONS: dict[str, Callable[[NewJob, Any], NewJob]] = {
    "max_attempts": _max_attempts,
    "meta": _meta,
    "priority": _priority,
    "queue": _queue,
    "replace": _replace,
    "schedule_in": _schedule_in,
    "scheduled_at": _scheduled_at,
    "scheduled_in": _schedule_in,
    "tags": _tags,
    "unique": _unique,
    "worker": _worker,
}

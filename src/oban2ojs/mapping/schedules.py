"""Crontab entries to OJS cron registrations."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from oban2ojs.mapping.cron_expression import Calendar, InvalidCron, translate
from oban2ojs.mapping.requests import Requests
from oban2ojs.model.findings import Note
from oban2ojs.model.naming import fingerprint, snake
from oban2ojs.model.oban import CronEntry
from oban2ojs.model.plan import JobRequest, Schedule
from oban2ojs.model.source import Unknown, unknowns_in

_LONGEST_STEM = 160


def plan_schedules(
    entries: Sequence[CronEntry], requests: Requests
) -> tuple[tuple[Schedule, ...], list[Note]]:
    schedules: list[Schedule] = []
    notes: list[Note] = []
    for entry, name in zip(entries, _names(entries), strict=True):
        request = requests.of(entry.job)
        calendar, obstacles = _calendar(entry)
        obstacles += _obstacles(entry, request, requests)
        schedules.append(
            Schedule(
                span=entry.span,
                name=name,
                expression=calendar.expression if calendar else None,
                timezone=entry.timezone if isinstance(entry.timezone, str) else None,
                request=request,
                active=entry.active,
                weekdays=calendar.weekdays if calendar else None,
                held=obstacles[0].message if obstacles else _held_quietly(request, requests),
            )
        )
        if entry.active:
            notes += obstacles or _differences(entry, calendar)
    return tuple(schedules), notes


def _calendar(entry: CronEntry) -> tuple[Calendar | None, list[Note]]:
    if isinstance(entry.expression, Unknown):
        return None, [_unresolved(entry, "expression", entry.expression)]
    try:
        return translate(entry.expression), []
    except InvalidCron as error:
        message = f"Oban rejects the schedule `{entry.expression}` of {_worker(entry)}: {error}"
        return None, [Note("invalid_cron", entry.span, message, _module(entry))]


def _obstacles(entry: CronEntry, request: JobRequest, requests: Requests) -> Iterator[Note]:
    """Why the entry is not registered."""
    if entry.leaderless:
        message = (
            f"{_worker(entry)} is scheduled on instance `{entry.instance}`, "
            "where no node can lead, so Oban never inserts it"
        )
        yield Note("dormant_schedule", entry.span, message, _module(entry))
    # These are shared by many entries, so the note is at the value and is said once.
    for part, shared in (("are in force", entry.condition), ("have their zone", entry.timezone)):
        if isinstance(shared, Unknown):
            message = f"Some schedules {part} according to `{shared.text}`, a run-time value"
            yield Note("unresolved_schedule", shared.span, message)
    for part, value in (("worker", entry.job.worker), ("args", entry.job.args)):
        for unknown in unknowns_in(value)[:1]:
            yield _unresolved(entry, part, unknown)
    if request.module not in requests.types:
        return
    for unknown in request.options.unknowns()[:1]:
        yield _unresolved(entry, "options", unknown)
    queue = entry.job.options.queue
    if isinstance(queue, str) and requests.queues.never_starts(queue):
        message = f"{_worker(entry)} is scheduled on queue `{queue}`, which Oban never starts"
        yield Note("dormant_schedule", entry.span, message, _module(entry))


def _held_quietly(request: JobRequest, requests: Requests) -> str | None:
    """Reasons that have a finding of their own."""
    if request.module not in requests.types:
        return f"{request.module} is not a worker of this application"
    return request.blocked or requests.types[str(request.module)].blocked


def _differences(entry: CronEntry, calendar: Calendar | None) -> Iterator[Note]:
    if calendar and calendar.weekdays:
        message = (
            f"`{entry.expression}` of {_worker(entry)} restricts both day fields; it is registered "
            f"as `{calendar.expression}`, and the worker skips the other weekdays"
        )
        yield Note("cron_day_guard", entry.span, message, _module(entry))


def _unresolved(entry: CronEntry, part: str, value: Unknown) -> Note:
    message = f"A schedule for {_worker(entry)} takes its {part} from `{value.text}`, at run time"
    return Note("unresolved_schedule", entry.span, message, _module(entry))


def _module(entry: CronEntry) -> str | None:
    return entry.job.worker if isinstance(entry.job.worker, str) else None


def _worker(entry: CronEntry) -> str:
    return _module(entry) or "a computed worker"


def _names(entries: Sequence[CronEntry]) -> list[str]:
    """Names made from what each entry says, so that moving entries about renames none."""
    stems = [_stem(entry) for entry in entries]
    shared = Counter((stem, entry.active) for stem, entry in zip(stems, entries, strict=True))
    names = [
        stem if shared[stem, entry.active] == 1 else f"{stem}-{_mark(entry.expression)}"
        for stem, entry in zip(stems, entries, strict=True)
    ]
    # Entries in force come first, so that other environments never affect their names.
    seen: Counter[str] = Counter()
    for place in sorted(range(len(entries)), key=lambda place: not entries[place].active):
        seen[name := names[place]] += 1
        names[place] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return names


def _stem(entry: CronEntry) -> str:
    stem = snake(entry.name or _module(entry) or "").replace("_", "-")[:_LONGEST_STEM].strip("-")
    stem = stem or "schedule"
    return f"{stem}-{_mark(entry.job.args)}" if entry.job.args and not entry.name else stem


def _mark(value: object) -> str:
    return fingerprint(json.dumps(value, sort_keys=True, default=lambda unknown: unknown.source))

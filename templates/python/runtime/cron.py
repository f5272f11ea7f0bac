"""Registering schedules. Servers drop a cron job's options, so what they fire is a trigger."""

from collections.abc import Sequence
from dataclasses import replace

from .. import ex
from . import entries, wire
from .bridge import Routes
from .patience import backend
from .policy import NewJob
from .project import REBOOT, Project, Schedule
from .server import Record

NOT_PORTED = "skipped: not ported"
# The results that leave something for the user to do.
FAULTS = ("refused", NOT_PORTED)


def register(project: Project, remove: Sequence[str] = ()) -> dict[str, str]:
    """Makes the server's entries match the project's. Returns what became of each, by name."""
    backend()
    existing = entries.listed()
    routes = Routes.among(project, existing)
    report = {s.name: _register(project, s, existing.get(s.name)) for s in project.schedules}
    timed = {s.name: s for s in project.schedules if s.expression != REBOOT}
    left = {
        name: entry
        for name, entry in existing.items()
        if name not in timed and tick_of(entry).get("app") == project.name
    }
    added = [s for name, s in timed.items() if name not in existing]
    gone = {*remove, *_renamed(left, [s for s in added if report[s.name] == "registered"])}
    report |= dict.fromkeys(remove, "refused: not an entry that has left the crontab")
    for name, entry in left.items():
        job_type = entry["job_template"]["type"]
        # Once Oban has handed a schedule over, its crontab entry may be deleted.
        is_handed_over = routes.hands_over(job_type) if routes else project.bridged
        if is_handed_over and project.knows(job_type) and name not in gone:
            report[name] = f"kept: it was handed over; `cron --remove {name}` deletes it"
        else:
            entries.unregister(name)
            report[name] = "removed"
    return report


def tick_of(entry: Record) -> Record:
    """What an entry's triggers say of it. Empty for an entry that no such project registered."""
    return dict(wire.attached(entry["job_template"]).get("cron", {}))


def job_of(schedule: Schedule) -> NewJob:
    return replace(schedule.job, meta={**schedule.job.meta, **schedule.meta})


def _renamed(left: dict[str, Record], added: list[Schedule]) -> set[str]:
    """The entries that new ones stand for, since a name comes from args and expression."""
    names: set[str] = set()
    for same_time, same_args in ((True, True), (True, False), (False, True)):
        for schedule in list(added):
            args = wire.prepared(schedule.job).args
            for name, entry in sorted(left.items()):
                template = entry["job_template"]
                if (
                    name not in names
                    and template["type"] == schedule.job.policy.type
                    and (entries.expression_of(entry) == schedule.expression) == same_time
                    and (template["args"][0] == args) == same_args
                ):
                    names.add(name)
                    added.remove(schedule)
                    break
    return names


def _register(project: Project, schedule: Schedule, existing: Record | None) -> str:
    if not project.is_ready(schedule.job.policy.type):
        return f"skipped: {schedule.job.policy.type} is not ready"
    if schedule.job.policy.blocked:
        return f"skipped: {schedule.job.policy.blocked}"
    try:
        template = _template(project, schedule)
    except ex.NotPorted as missing:
        return f"{NOT_PORTED}: {missing}"
    if schedule.expression == REBOOT:
        return "runs when a worker starts"
    if existing and tick_of(existing).get("app") != project.name:
        return "refused: an entry of this name belongs to someone else"
    # Registering again would skip a run that is due at this moment.
    if existing and _essence(existing["job_template"]) == _essence(template):
        return "unchanged"
    entries.register(schedule.name, schedule.expression, template, schedule.timezone)
    return "registered"


def _template(project: Project, schedule: Schedule) -> Record:
    job = wire.prepared(replace(job_of(schedule), at=None, delay=None))
    tick: Record = {
        "app": project.name,
        "name": schedule.name,
        "expression": schedule.expression,
        "timezone": schedule.timezone,
        # For when the entry has left the crontab.
        "job": {
            "priority": job.priority,
            "max_attempts": job.max_attempts,
            "tags": list(job.tags),
            "meta": job.meta,
            "unique": wire.rule(job.unique),
        },
    }
    if schedule.weekdays is not None:
        tick["weekdays"] = list(schedule.weekdays)
    if schedule.job.instance:
        tick["instance"] = schedule.job.instance
    request = wire.body(job)
    args = [job.args, {wire.OURS: {"cron": tick}}]
    return {"type": request["type"], "args": args, "options": request["options"]}


def _essence(template: Record) -> tuple[object, ...]:
    return template["type"], template["args"], (template.get("options") or {}).get("queue")

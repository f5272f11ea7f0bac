"""Running each tick of a schedule once, though a server may skip it, delay it or repeat it."""

import logging
import re
import threading
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from .. import ex
from . import cron, entries, notes, wire
from .bridge import Bridge
from .client import insert, insert_as
from .delivery import find, push
from .encoding import DAY, moment, now, timestamp
from .ids import new_id
from .policy import UNFINISHED, NewJob, Unique
from .project import REBOOT, Project, Schedule
from .server import Record

log = logging.getLogger(__name__)

_MINUTE = timedelta(minutes=1)
# Servers look at their entries every ten seconds.
_OVERDUE = timedelta(seconds=20)
# How far back a worker makes up for ticks after an outage, and how late a server's trigger may be.
_CATCH_UP, _LATEST = 60 * _MINUTE, 24 * 60
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"
_WEEKDAYS = "SUN MON TUE WED THU FRI SAT"
_NUMBERS = {name: number for number, name in enumerate(_MONTHS.split(), 1)} | {
    name: number for number, name in enumerate(_WEEKDAYS.split())
}


class Ticks:
    def __init__(self, project: Project, bridge: Bridge) -> None:
        self._project, self._bridge = project, bridge
        self._next_minute = _minute_of(now())
        self._has_led = False

    def make_up(self) -> None:
        """Sends the triggers that the server has not. The PostgreSQL one skips ticks in silence."""
        while self._next_minute + _OVERDUE <= now():
            minute, self._next_minute = self._next_minute, self._next_minute + _MINUTE
            for entry in self._bridge.entries().values():
                is_ours = cron.tick_of(entry).get("app") == self._project.name
                if is_ours and now() - minute < _CATCH_UP and _was_skipped(entry, minute):
                    push(_trigger(entry, minute))

    def fire(self, trigger: Record) -> None:
        tick = wire.attached(trigger)["cron"]
        due = moment(tick["due"]) if "due" in tick else self._minute_of(trigger, tick)
        weekday = due.astimezone(ZoneInfo(tick["timezone"])).isoweekday() % 7
        if weekday not in tick.get("weekdays", [weekday]):
            return
        if not self._bridge.owns_cron(trigger["type"], due):
            return
        job = wire.prepared(_dated(self._job(trigger, tick), due))
        own = {"by": trigger["id"], "job": new_id()}
        note = notes.settle(["tick", tick["app"], tick["name"], int(due.timestamp())], own, DAY)
        # An earlier run of this trigger may have got as far as the insert.
        if note == own or (note["by"] == trigger["id"] and not find(note["job"])):
            insert_as(job, note["job"])

    def reboots(self) -> list[Schedule]:
        return [
            schedule
            for schedule in self._project.schedules
            if schedule.expression == REBOOT
            and self._project.is_ready(schedule.job.policy.type)
            and not schedule.job.policy.blocked
        ]

    def elect(self) -> Record:
        """The one job whose worker is the leader. It is never ended, so its lease passes it on."""
        options = {"queue": self._project.own_name("leader"), "retry": wire.ENDLESS}
        request = {"type": wire.LEADER, "args": [self._project.name], "options": options}
        return push(wire.keyed(request, UNFINISHED))[0]

    def lead(self, record: Record, stopping: threading.Event) -> bool:
        """As on Oban, a process runs `@reboot` when it first leads. False if it does not lead."""
        # The Redis server can accept two such jobs that arrive together. Only one keeps the key.
        if self.elect()["id"] != record["id"]:
            return False
        for schedule in [] if self._has_led else self.reboots():
            try:
                if self._bridge.owns_cron(schedule.job.policy.type, now()):
                    insert(_dated(cron.job_of(schedule), now()))
            except ex.NotPorted as missing:
                log.error("%s: %s: %s", schedule.name, cron.NOT_PORTED, missing)
        self._has_led = True
        return stopping.wait()

    def _minute_of(self, trigger: Record, tick: Record) -> datetime:
        """The tick that a server's trigger stands for."""
        fired = _minute_of(moment(trigger["created_at"]))
        if entry := self._bridge.entries().get(tick["name"]):
            minutes = (fired - back * _MINUTE for back in range(_LATEST))
            return next((minute for minute in minutes if _is_due(entry, minute)), fired)
        return fired

    def _job(self, trigger: Record, tick: Record) -> NewJob:
        for schedule in self._project.schedules:
            if schedule.name == tick["name"]:
                return cron.job_of(schedule)
        options = dict(tick.get("job", {"meta": {"cron": True}}))
        if options.get("unique"):
            options["unique"] = Unique(**options["unique"])
        policy = self._project.job_type(trigger["type"]).policy
        options |= {"queue": trigger["queue"], "instance": tick.get("instance")}
        return policy.new(trigger["args"][0], **options)


def _minute_of(time: datetime) -> datetime:
    return time.replace(second=0, microsecond=0)


def _dated(job: NewJob, due: datetime) -> NewJob:
    return replace(job, carried={"inserted_at": timestamp(due)})


def _was_skipped(entry: Record, minute: datetime) -> bool:
    last_run = entry.get("last_run_at")
    return _is_due(entry, minute) and not (last_run and _minute_of(moment(last_run)) == minute)


def _trigger(entry: Record, minute: datetime) -> Record:
    template, tick = entry["job_template"], cron.tick_of(entry) | {"due": timestamp(minute)}
    args = [template["args"][0], {wire.OURS: {"cron": tick}}]
    options = {"queue": template["options"]["queue"]}
    return {"type": template["type"], "args": args, "options": options}


def _is_due(entry: Record, minute: datetime) -> bool:
    if minute < moment(entry.get("created_at") or minute):
        return False
    local = minute.astimezone(ZoneInfo(cron.tick_of(entry)["timezone"]))
    values = (local.minute, local.hour, local.day, local.month, local.isoweekday() % 7)
    return all(map(_allows, entries.expression_of(entry).split(), values, (0, 0, 1, 1, 0)))


def _allows(field: str, value: int, lowest: int) -> bool:
    """For the fields that `cron` registers: `*`, `*/n`, or a list of values and ranges."""
    if field.startswith("*"):
        return (value - lowest) % int(field[2:] or 1) == 0
    numbers = re.sub("[A-Z]+", lambda name: str(_NUMBERS[name[0]]), field)
    ranges = (part.split("-") for part in numbers.split(","))
    return any(int(ends[0]) <= value <= int(ends[-1]) for ends in ranges)

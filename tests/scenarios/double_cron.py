"""The double's cron entries. They fire only when a test says so."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tests.scenarios.double_jobs import Refused, keeping, stamp

_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_NAMES = {name: n for n, name in enumerate(("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"))}
_NAMES |= {name: n for n, name in enumerate(_MONTHS, 1)}
_SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_PAGE, _LARGEST_PAGE = 50, 200


class Crons:
    def __init__(self, flavour):
        self.by_name = {}
        self._flavour = flavour

    def listing(self, query):
        entries = [self.by_name[name] for name in sorted(self.by_name)]
        if self._flavour != "spec":
            return {"crons": entries}
        first = int(query.get("cursor", query.get("offset", "0")).removeprefix("at-"))
        end = first + min(int(query.get("limit", _PAGE)), _LARGEST_PAGE)
        pagination = {"total": len(entries), "has_more": end < len(entries)}
        pagination |= {"next_cursor": f"at-{end}"} if pagination["has_more"] else {}
        return {"cron_jobs": entries[first:end], "pagination": pagination}

    def register(self, body):
        earlier = self.by_name.get(body["name"])
        if self._flavour == "spec":
            if earlier:
                raise Refused(409, "a cron job of this name exists")
            kept = ("name", "cron", "timezone", "type", "args", "meta", "options")
        else:
            kept = ("name", "expression", "timezone", "job_template", "overlap_policy")
        entry = {name: body[name] for name in kept if name in body}
        entry |= {"created_at": stamp(time.time()), "next_run_at": _next_run(entry, time.time())}
        if earlier and self._flavour == "postgres":
            entry |= {k: v for k, v in earlier.items() if k in ("created_at", "last_run_at")}
        self.by_name[entry["name"]] = entry
        return self._reply(entry)

    def remove(self, name):
        if name not in self.by_name:
            raise Refused(404, "not found")
        return self._reply(self.by_name.pop(name))

    def fire(self, name, at):
        """Records a run, and returns the request for its job."""
        entry = self.by_name[name]
        entry |= {"last_run_at": stamp(at), "next_run_at": _next_run(entry, at)}
        if self._flavour == "spec":
            meta = {**entry.get("meta", {}), "cron_name": name, "cron_triggered_at": stamp(at)}
            return {k: entry[k] for k in ("type", "args", "options") if k in entry} | {"meta": meta}
        return keeping(entry["job_template"], "queue")

    def _reply(self, entry):
        return {"cron_job" if self._flavour == "spec" else "cron": entry}


def _next_run(entry, after):
    expression, zone = entry.get("expression") or entry["cron"], entry.get("timezone", "UTC")
    if expression.startswith("CRON_TZ="):
        zone, _, expression = expression.removeprefix("CRON_TZ=").partition(" ")
    fields = _SHORTHANDS.get(expression, expression).split()
    try:
        minutes, hours, days, months, weekdays = (
            _values(field, *bounds) for field, bounds in zip(fields, _RANGES, strict=True)
        )
    except ValueError:
        raise Refused(400, f"invalid cron expression {expression}") from None
    # If both day fields are set, either may match.
    agree = all if "*" in (fields[2], fields[4]) else any
    today = datetime.fromtimestamp(after, ZoneInfo(zone)).replace(second=0, microsecond=0)
    for day in (today + timedelta(days=n) for n in range(5 * 366)):
        if day.month in months and agree((day.day in days, day.isoweekday() % 7 in weekdays)):
            runs = (day.replace(hour=h, minute=m).timestamp() for h in hours for m in minutes)
            if run := next((run for run in runs if run > after), None):
                return stamp(run)
    # What the servers show for a day that never comes.
    return "0001-01-01T00:00:00.000Z"


def _values(field, least, most):
    values = set()
    for part in field.upper().split(","):
        span, _, step = part.partition("/")
        ends = [least, most] if span == "*" else [int(_NAMES.get(n, n)) for n in span.split("-")]
        last = most if step and len(ends) == 1 else ends[-1]
        if not least <= ends[0] <= last <= most:
            raise ValueError(field)
        values.update(range(ends[0], last + 1, int(step or 1)))
    return sorted(values)

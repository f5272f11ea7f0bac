"""What a case did, as one line of text that is the same whenever and wherever it runs.

A time from 2025 to 2089 is taken to come from the clock, so fixed ones must lie outside those.
"""

import json
import math
import re
from datetime import UTC, date, datetime

from oban2ojs.model.naming import snake
from tests.database.snapshots import json_text

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CLOCK = re.compile(r"(20(?:2[5-9]|[3-8]\d)-\d\d-\d\d)(?:([ T])(\d\d:\d\d:\d\d)(\.\d+)?)?")
_UNITS = {"d": 86_400, "h": 3600, "m": 60}
# The others hold functions, or only repeat the schema.
_CHANGESET = ("action", "changes", "data", "errors", "valid?")


def term_text(term):
    """A driver's JSON for an Elixir value, nearly as Elixir writes it."""
    match term:
        case {"atom": name}:
            is_bare = name in ("nil", "true", "false") or name.startswith("Elixir.")
            return name.removeprefix("Elixir.") if is_bare else f":{name}"
        case {"integer": digits}:
            return digits
        case {"float": digits}:
            return repr(float(digits))
        case {"binary": digits}:
            try:
                return json.dumps(bytes.fromhex(digits).decode(), ensure_ascii=False)
            except UnicodeDecodeError:
                return f"<<0x{digits}>>"
        case {"tuple": items}:
            return f"{{{', '.join(map(term_text, items))}}}"
        case {"map": pairs}:
            return _map_text({term_text(key): term_text(value) for key, value in pairs})
        case {"other": what}:
            return f"#{what}"
    return f"[{', '.join(map(term_text, term))}]"


def _map_text(entries):
    name = entries.pop(":__struct__", "")
    fields = {key.removeprefix(":"): value for key, value in entries.items()}
    try:
        if short := _short_form(name, fields):
            return short
    except (KeyError, ValueError):
        pass  # a malformed struct is shown in full
    if name == "Ecto.Changeset":
        entries = {key: value for key, value in entries.items() if key[1:] in _CHANGESET}
    shown = (
        f"{key[1:]}: {value}" if key[0] == ":" else f"{key} => {value}"
        for key, value in sorted(entries.items())
    )
    return f"%{name}{{{', '.join(shown)}}}"


def _short_form(name, fields):
    def day():
        return "{:0>4}-{:0>2}-{:0>2}".format(*(fields[part] for part in ("year", "month", "day")))

    def time():
        clock = ":".join(fields[part].zfill(2) for part in ("hour", "minute", "second"))
        micro, digits = map(int, fields["microsecond"][1:-1].split(","))
        return f"{clock}{f'.{micro:06}' if micro else ''}/{digits}"

    match name:
        case "Date":
            return f"~D[{day()}]"
        case "Time":
            return f"~T[{time()}]"
        case "NaiveDateTime":
            return f"~N[{day()} {time()}]"
        case "DateTime" if fields["time_zone"] == '"Etc/UTC"':
            return f"~U[{day()} {time()}]"
        case "Decimal":
            return f"#Decimal<{fields['sign'][:-1]}{fields['coef']}e{fields['exp']}>"
        case "Regex":  # without what the BEAM compiled it to
            return f"~r{fields['source']}{fields['opts']}"
        case "Oban.Job":  # its id and times are the server's
            return f"#Job<{fields['worker']}>"
        case "Ecto.Association.NotLoaded":
            return "#NotLoaded"
        case "Ecto.Schema.Metadata":
            parts = (fields[part] for part in ("state", "prefix", "source", "context"))
            return f"#Meta<{' '.join(part for part in parts if part != 'nil')}>"
    return None


def _outcome(reply, with_message):
    match reply:
        case {"returned": {"tuple": [{"atom": "ok"}, value]}, "is_body": True}:
            return term_text(value)
        case {"returned": {"atom": "nil"}}:  # as a handler says `:ok`, and Oban takes it so too
            return ":ok"
        case {"returned": value}:
            return term_text(value)
        case {"kind": "error", "raised": {"map": pairs}}:
            fields = {key.get("atom"): value for key, value in pairs}
            details = fields.get("postgres", {}).get("map", ())
            shown = [
                fields["__struct__"],
                *(value for key, value in details if key == {"atom": "code"}),
            ]
            message = [json.dumps(reply["message"], ensure_ascii=False)] if with_message else []
            return " ".join(["raised", *map(term_text, shown), *message])
        case {"kind": kind, "raised": value}:
            return f"{kind} {term_text(value)}"
    return reply["stopped"]


def _job_text(job):
    job_type = job.get("type") or ".".join(map(snake, job["worker"].split(".")))
    meta = {key: value for key, value in (job.get("meta") or {}).items() if key != "oban2ojs"}
    parts = [job_type, json_text(job["args"]), f"on {job['queue'].replace('_', '-')}"]
    if job.get("at"):
        parts.append(f"at {job['at'].removesuffix('Z')}")
    return " ".join(["enqueued", *parts, *([json_text(meta)] if meta else [])])


def _offset(moment, started, ended):
    """The roundest distance from the clock that could have given `moment`."""
    # Elixir truncates to the second, and PostgreSQL rounds.
    least, most = moment - ended - 0.5, moment - started + 1
    if least <= 0 <= most:
        return ""
    for unit in (*_UNITS.values(), 30, 10, 5, 1):
        if (seconds := math.ceil(least / unit) * unit) <= most:
            break
    name, size = next(((n, size) for n, size in _UNITS.items() if seconds % size == 0), ("s", 1))
    return f"{seconds // size:+}{name}"


def _without_clock(text, started, ended):
    today = datetime.fromtimestamp(started, UTC).date()

    def relative(found):
        day, separator, time, fraction = found.groups()
        try:
            days = (date.fromisoformat(day) - today).days
            moment = datetime.fromisoformat(f"{day}T{time or '00:00'}{fraction or ''}Z")
        except ValueError:
            return found[0]
        if time in (None, "00:00:00", "23:59:59"):
            return f"<today{days:+}>{found[0][len(day) :]}"
        precision = ".f" if moment.microsecond else ""
        return f"<now{_offset(moment.timestamp(), started, ended)}{separator.strip()}{precision}>"

    return _CLOCK.sub(relative, text)


def answer(reply, changes, *, given, started, ended, with_message=False):
    """`given` is text that holds every uuid which the case did not generate."""
    numbers = {}

    def masked(text, number=lambda _: ""):
        return _UUID.sub(
            lambda found: found[0] if found[0] in given else f"<uuid{found[0][14]}{number(found)}>",
            text,
        )

    def steady(lines):
        return sorted((_without_clock(line, started, ended) for line in lines), key=masked)

    jobs = map(_job_text, reply.get("jobs") or ())
    lines = [*steady([_outcome(reply, with_message)]), *steady(changes), *steady(jobs)]
    # A job that is due now is the same job whether or not it says so.
    text = re.sub(r"( at <now[^>]*T)\.f>", r"\1>", " | ".join(lines)).replace(" at <nowT>", "")
    return masked(text, lambda found: f"#{numbers.setdefault(found[0], len(numbers) + 1)}")

"""Calendar.strftime, with its default English names."""

import re

from . import dates, datetimes
from .errors import NotPorted, argument_error
from .guards import need_text
from .iso import offset_seconds, offset_text
from .kernel import field
from .values import Atom, Term

_DIRECTIVE = re.compile(r"%([-0_]?)(\d*)(.?)", re.DOTALL)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_FIELDS = {"d": "day", "H": "hour", "m": "month", "M": "minute", "S": "second", "Y": "year"}
_PRESETS = {"c": "%Y-%m-%d %H:%M:%S", "x": "%Y-%m-%d", "X": "%H:%M:%S"}
_WIDTHS = {**dict.fromkeys("dHImMSy", 2), "j": 3, "Y": 4}


def _part(value: Term, letter: str) -> object:
    match letter:
        case _ if letter in _FIELDS:
            return field(value, _FIELDS[letter])
        case _ if letter in _PRESETS:
            return strftime(value, _PRESETS[letter])
        case "a" | "A":
            return _DAYS[dates.day_of_week(value) - 1][: 3 if letter == "a" else None]
        case "b" | "B":
            return _MONTHS[field(value, "month") - 1][: 3 if letter == "b" else None]
        case "f":
            fraction, digits = field(value, "microsecond")
            return f"{fraction:06}"[: max(digits, 1)]
        case "I" if Atom.hour in value:
            return (field(value, "hour") - 1) % 12 + 1
        case "j":
            return dates.day_of_year(value)
        case "p" | "P":
            half = "AM" if field(value, "hour") < 12 else "PM"
            return half if letter == "p" else half.lower()
        case "q":
            return dates.quarter_of_year(value)
        case "s" if Atom.utc_offset in value:
            return datetimes.to_unix(value)
        case "s":
            return datetimes.to_unix(datetimes.from_naive_or_raise(value, "Etc/UTC"))
        case "u":
            return dates.day_of_week(value)
        case "y":
            return field(value, "year") % 100
        case "z" if Atom.utc_offset in value:
            return offset_text(offset_seconds(value)).replace(":", "")
        case "z" | "Z":
            return value.get(Atom.zone_abbr, "") if letter == "Z" else ""
        case "%":
            return "%"
    raise argument_error(f"invalid strftime format: %{letter}")


def strftime(value: Term, layout: Term) -> str:
    if isinstance(value, dict) and value.get(Atom.year, 0) < 0:
        raise NotPorted("Calendar.strftime before the year 0")

    def expand(directive: re.Match[str]) -> str:
        flag, width, letter = directive.groups()
        part = str(_part(value, letter))
        if flag == "-" or letter == "f":
            return part
        padding = " " if flag == "_" or (not flag and letter in "aAbBpPZ%") else "0"
        return part.rjust(int(width or _WIDTHS.get(letter, 0)), padding)

    return _DIRECTIVE.sub(expand, need_text(layout))

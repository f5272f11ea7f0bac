"""The calendar structs, and how they are written."""

from datetime import date, datetime, timedelta

from .errors import require
from .values import Atom, Struct, Term, module, new_struct

ISO = module("Calendar.ISO")
CALENDAR_STRUCTS = ("Date", "Time", "NaiveDateTime", "DateTime")
UTC_FIELDS: dict[Term, Term] = {
    Atom.time_zone: "Etc/UTC",
    Atom.zone_abbr: "UTC",
    Atom.utc_offset: 0,
    Atom.std_offset: 0,
}
SECOND = 1_000_000
DAY = 86_400 * SECOND
_NEEDED_FIELDS = {
    "Date": (Atom.day,),
    "Time": (Atom.microsecond,),
    "NaiveDateTime": (Atom.day, Atom.microsecond),
    "DateTime": (Atom.utc_offset,),
}
# The calendar repeats after 400 years, which lets `date` serve for years before 1 too.
_CYCLE_DAYS = 146_097


def new_date(year: int, month: int, day: int) -> Struct:
    return new_struct("Date", calendar=ISO, year=year, month=month, day=day)


def new_time(hour: int, minute: int, second: int, microsecond: tuple[int, int]) -> Struct:
    return new_struct(
        "Time", calendar=ISO, hour=hour, minute=minute, second=second, microsecond=microsecond
    )


def zone_fields(moment: datetime, zone: str) -> dict[Term, Term]:
    total, summer = (
        int((span or timedelta()).total_seconds()) for span in (moment.utcoffset(), moment.dst())
    )
    return {
        Atom.time_zone: zone,
        Atom.zone_abbr: moment.tzname(),
        Atom.utc_offset: total - summer,
        Atom.std_offset: summer,
    }


def day_number(value: Term) -> int:
    """Days since 0000-01-01."""
    cycles, year = divmod(value[Atom.year], 400)
    ordinal = date(year + 400, value[Atom.month], value[Atom.day]).toordinal()
    return int(ordinal + 365 + (cycles - 1) * _CYCLE_DAYS)


def date_of_day(days: int) -> Struct:
    cycles, day = divmod(days, _CYCLE_DAYS)
    found = date.fromordinal(day + _CYCLE_DAYS - 365)
    return new_date(found.year + (cycles - 1) * 400, found.month, found.day)


def date_text(value: Term) -> str:
    year = value[Atom.year]
    return f"{'-' * (year < 0)}{abs(year):04}-{value[Atom.month]:02}-{value[Atom.day]:02}"


def time_text(value: Term) -> str:
    microseconds, digits = value[Atom.microsecond]
    fraction = f".{microseconds:06}"[: digits + 1] if digits else ""
    return f"{value[Atom.hour]:02}:{value[Atom.minute]:02}:{value[Atom.second]:02}{fraction}"


def offset_seconds(value: Term) -> int:
    return int(value[Atom.utc_offset] + value[Atom.std_offset])


def offset_text(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def calendar_text(value: Struct, separator: str) -> str:
    """ISO 8601 when `separator` is "T"; what `to_string` gives when it is a space."""
    if value.module_name == "Date":
        return date_text(value)
    if value.module_name == "Time":
        return time_text(value)
    local = date_text(value) + separator + time_text(value)
    if value.module_name == "NaiveDateTime":
        return local
    if value[Atom.time_zone] == "Etc/UTC":
        return local + "Z"
    zone = "" if separator == "T" else f" {value[Atom.zone_abbr]} {value[Atom.time_zone]}"
    return local + offset_text(offset_seconds(value)) + zone


def need_calendar(value: Term, kind: str) -> Term:
    """`value`, if it has the fields of the struct `kind`, as a DateTime has those of a Date."""
    require(isinstance(value, dict) and all(field in value for field in _NEEDED_FIELDS[kind]))
    return value


def position(value: Term, kind: str) -> int:
    """Microseconds since the year 0 (for a Time, since midnight), reading `value` as a `kind`."""
    need_calendar(value, kind)
    total = 0 if kind == "Time" else day_number(value) * DAY
    if kind != "Date":
        seconds = value[Atom.hour] * 3600 + value[Atom.minute] * 60 + value[Atom.second]
        total += seconds * SECOND + value[Atom.microsecond][0]
    return total - offset_seconds(value) * SECOND if kind == "DateTime" else total

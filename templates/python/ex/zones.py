"""Time zones, from the IANA database. Times here are microseconds, as `iso.position` counts."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .errors import NotPorted, require
from .iso import DAY, SECOND, UTC_FIELDS, offset_seconds, zone_fields
from .values import Term

_YEAR_ONE = datetime(1, 1, 1, tzinfo=UTC)


def is_zone(name: Term) -> bool:
    require(isinstance(name, str))
    try:
        return name == "Etc/UTC" or bool(ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False


def fields_at(instant: int, zone: str) -> dict[Term, Term]:
    if zone == "Etc/UTC":
        return UTC_FIELDS
    try:
        moment = _YEAR_ONE + timedelta(microseconds=instant - 366 * DAY)
        return zone_fields(moment.astimezone(ZoneInfo(zone)), zone)
    except (OverflowError, ZoneInfoNotFoundError):
        raise NotPorted(f"the time zone {zone} at that date") from None


def offset_at(instant: int, zone: str) -> int:
    return offset_seconds(fields_at(instant, zone)) * SECOND


def instants_of(wall_clock: int, zone: str) -> list[int]:
    """When the zone's clocks show this time: never in a gap, twice when they are set back."""
    offsets = {offset_at(wall_clock + days * DAY, zone) for days in (-1, 1)}
    candidates = sorted(wall_clock - offset for offset in offsets)
    return [instant for instant in candidates if instant + offset_at(instant, zone) == wall_clock]


def end_of_gap(wall_clock: int, zone: str) -> int:
    nearby = range(wall_clock - DAY, wall_clock + DAY)
    return nearby[bisect_left(nearby, wall_clock, key=lambda at: at + offset_at(at, zone))]

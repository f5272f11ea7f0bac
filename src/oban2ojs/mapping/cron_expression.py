"""Oban's cron grammar, and the same times written so that every dialect reads them alike."""

import re
from dataclasses import dataclass

REBOOT = "@reboot"

_NICKNAMES = {
    "@annually": "0 0 1 1 *",
    "@yearly": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@midnight": "0 0 * * *",
    "@daily": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_PART = re.compile(
    r"(?:\*|(?P<first>\d{1,9})(?:-(?P<last>\d{1,9}))?)(?:/(?P<step>[1-9]\d?))?", re.A
)
# What no dialect reads differently: numbers or names, alone or as ranges, in a list.
_PLAIN = re.compile(r"(?:(?:[1-9]?\d(?:-[1-9]?\d)?|[A-Z]{3}(?:-[A-Z]{3})?)(?:,|$))+", re.A)


class InvalidCron(ValueError):
    """Oban would refuse the expression at start-up."""


@dataclass(frozen=True, slots=True)
class Calendar:
    expression: str
    # Set when both day fields are restricted: OJS would fire on either, and Oban needs both.
    weekdays: tuple[int, ...] | None = None


@dataclass(frozen=True, slots=True)
class _Field:
    label: str
    span: range
    names: tuple[str, ...] = ()

    def values(self, text: str) -> list[int]:
        for number, name in zip(self.span, self.names, strict=False):
            text = text.replace(name, str(number))
        parts = re.split(r"\s*,\s*", text)
        return sorted({value for part in parts for value in self._part(part)})

    def _part(self, part: str) -> range:
        found = _PART.fullmatch(part)
        if not found:
            raise InvalidCron(f"{part!r} is not a valid {self.label}")
        first, last, step = found.group("first", "last", "step")
        start = int(first) if first else self.span[0]
        end = int(last) if last else self.span[-1] if step or not first else start
        values = range(start, end + 1, int(step or 1))
        if last and start > end:
            raise InvalidCron(f"the {self.label} range {part} runs backwards")
        if start not in self.span or values[-1] not in self.span or (last and end not in self.span):
            raise InvalidCron(f"{self.label} {part} is outside {self.span[0]}-{self.span[-1]}")
        return values

    def portable(self, text: str) -> str:
        values = self.values(text)
        if len(values) == len(self.span):
            return "*"
        # Dialects agree on a step over a whole field, as long as it fits the field.
        whole_step = re.fullmatch(r"\*/\d+", text) and len(values) > 1
        return text if whole_step or _PLAIN.fullmatch(text) else ",".join(map(str, values))


_MINUTE = _Field("minute", range(60))
_HOUR = _Field("hour", range(24))
_DAY = _Field("day", range(1, 32))
_MONTH = _Field(
    "month",
    range(1, 13),
    ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"),
)
_WEEKDAY = _Field("weekday", range(7), ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"))
_FIELDS = (_MINUTE, _HOUR, _DAY, _MONTH, _WEEKDAY)


def translate(expression: str) -> Calendar:
    if expression == REBOOT:
        return Calendar(REBOOT)
    # Like Oban, leave any spaces after the fourth gap inside the last field.
    written = _NICKNAMES.get(expression, expression).split(maxsplit=4)
    if len(written) != len(_FIELDS):
        raise InvalidCron("it does not have five fields")
    minute, hour, day, month, weekday = map(_Field.portable, _FIELDS, written)
    if _DAY.values(day)[0] > max(_DAYS_IN_MONTH[number - 1] for number in _MONTH.values(month)):
        raise InvalidCron(f"day {day} never occurs in month {month}")
    if "*" in (day, weekday):
        return Calendar(f"{minute} {hour} {day} {month} {weekday}")
    return Calendar(f"{minute} {hour} {day} {month} *", tuple(_WEEKDAY.values(weekday)))

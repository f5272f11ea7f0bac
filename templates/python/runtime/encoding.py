"""Values, times and durations as they are sent."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from .. import ex

DAY = 86_400
CENTURY = 36_500 * DAY
_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")


def encode(value: object) -> bytes:
    return ex.to_json(value).encode()


def plain(value: object, parse_float: Callable[[str], object] = float) -> Any:
    """A Python or Elixir value as it comes back from JSON. Raises if it has no JSON form."""
    text = encode(ex.normalize(value)).decode()
    if _NUL.search(text):
        raise ex.argument_error("a job cannot hold a NUL character")
    return json.loads(text, parse_float=parse_float)


def stored(value: object) -> Any:
    """Args or meta as they came back from Oban's jsonb column, where 1.0e3 is the integer 1000."""
    return plain(value, _jsonb_number)


def _jsonb_number(text: str) -> int | float:
    number = Decimal(text)
    return int(number) if int(number.as_tuple().exponent) >= 0 else float(text)


def duration(seconds: int) -> str:
    return f"PT{seconds}S"


def now() -> datetime:
    return datetime.now(UTC)


def from_now(seconds: float) -> datetime:
    """Milliseconds taken for seconds can go past the end of the calendar, so this stops short."""
    return now() + timedelta(seconds=max(-CENTURY, min(seconds, CENTURY)))


def moment(time: datetime | str) -> datetime:
    """As in Oban, a time without an offset is in UTC."""
    parsed = datetime.fromisoformat(time) if isinstance(time, str) else time
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def timestamp(time: datetime) -> str:
    return moment(time).isoformat(timespec="microseconds").replace("+00:00", "Z")

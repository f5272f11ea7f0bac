"""Values, times and durations as they are sent."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from .. import ex

_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")


def encode(value: object) -> bytes:
    return ex.to_json(value).encode()


def plain(value: object) -> Any:
    """A Python or Elixir value as it comes back from JSON. Raises if it has no JSON form."""
    text = encode(ex.normalize(value)).decode()
    if _NUL.search(text):
        raise ex.argument_error("a job cannot hold a NUL character")
    return json.loads(text)


def duration(seconds: int) -> str:
    return f"PT{seconds}S"


def now() -> datetime:
    return datetime.now(UTC)


def moment(time: datetime | str) -> datetime:
    """As in Oban, a time without an offset is in UTC."""
    parsed = datetime.fromisoformat(time) if isinstance(time, str) else time
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def timestamp(time: datetime) -> str:
    return moment(time).isoformat(timespec="microseconds").replace("+00:00", "Z")

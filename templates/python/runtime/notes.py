"""Facts and locks that processes share, kept on the server as unique jobs."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from . import wire
from .delivery import cancel_if_unfinished, push
from .policy import STATES, UNFINISHED
from .server import Record, ServerError

_POLL_SECONDS = 0.02
# A lock that is seen with one holder this often belongs to a process that died.
_ABANDONED_POLLS = 1000
_MOST_WRITES = 20
_in_this_process = threading.Lock()


def settle(
    key: Sequence[object], note: Record, seconds: float | None = None, note_id: str | None = None
) -> Record:
    """Returns the note under `key`, which is this one if there was none.

    It stands for at least `seconds`, or else for ever.
    """
    request = wire.keyed(wire.note(key, note, seconds), STATES)
    for write in range(_MOST_WRITES):
        record, created = push(request | {"id": note_id} if note_id and not write else request)
        # The Redis server can accept two notes that arrive together. Only one keeps the key.
        if not created:
            return dict(record["meta"]["note"])
        if seconds is None:
            cancel_if_unfinished(record["id"])
    raise ServerError("this server keeps no unique key for a finished job, as notes need", 400)


@contextmanager
def locked(key: Sequence[object]) -> Iterator[None]:
    with _in_this_process:
        holder, polls = "", 0
        while True:
            record, created = push(wire.keyed(wire.note(key, {}), UNFINISHED))
            if created:
                break
            # Polls are counted, not time, since an outage holds up the holder too.
            holder, polls = record["id"], polls + 1 if record["id"] == holder else 0
            if polls > _ABANDONED_POLLS:
                cancel_if_unfinished(holder)
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            cancel_if_unfinished(record["id"])

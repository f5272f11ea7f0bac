"""Facts and locks that the steps of a workflow share, kept on the server as unique jobs."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from .encoding import CENTURY, duration
from .policy import STATES, UNFINISHED
from .scope import patiently
from .server import Record, ServerError
from .unique import cancel_if_unfinished, push_keyed

# A lock that has had one holder for this long belongs to a process that died.
_ABANDONED_SECONDS = 20
_MOST_WRITES = 20
_in_this_process = threading.Lock()


def settle(key: Sequence[object], note: Record) -> Record:
    """Returns the note under `key`, which is this one if there was none."""
    for _ in range(_MOST_WRITES):
        record, created = _claim(key, STATES, note)
        # The Redis server can accept two notes that arrive together. Only one keeps the key.
        if not created:
            return dict(record["meta"]["note"])
        patiently(partial(cancel_if_unfinished, record["id"]))
    raise ServerError("this server keeps no unique key for a finished job, as workflows need", 400)


@contextmanager
def locked(key: Sequence[object]) -> Iterator[None]:
    with _in_this_process:
        holder, since = "", 0.0
        while True:
            record, created = _claim(key, UNFINISHED, {})
            if created:
                break
            if record["id"] != holder:
                holder, since = record["id"], time.monotonic()
            elif time.monotonic() - since > _ABANDONED_SECONDS:
                patiently(partial(cancel_if_unfinished, holder))
            time.sleep(0.02)
        try:
            yield
        finally:
            patiently(partial(cancel_if_unfinished, record["id"]))


def _claim(key: Sequence[object], states: Sequence[str], note: Record) -> tuple[Record, bool]:
    request = {
        "type": "oban2ojs.note",
        "args": list(key),
        "meta": {"note": note},
        "options": {"queue": "oban2ojs-notes"},
    }
    policy = {"keys": ["type", "args"], "period": duration(CENTURY), "states": list(states)}
    return patiently(partial(push_keyed, request, policy))

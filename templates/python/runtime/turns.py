"""Taking turns at a unique key on the Redis server.

That server sets a job's key before it stores the job, and meanwhile takes the key for free. So two
duplicates that arrive together both get in, unless their producers first agree on an order.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from . import wire
from .delivery import cancel_if_unfinished
from .ids import derived_id, new_id
from .patience import patiently
from .policy import UNFINISHED
from .server import ServerError, server

_POLL_SECONDS = 0.02
# After that the server frees the key of a process that died in its turn.
_LONGEST_TURN = 30
_PROCESS = new_id()


@contextmanager
def turn_at(key: Sequence[object]) -> Iterator[None]:
    # The server deletes no job, but overwrites one of the same id, so each thread has one note.
    own = derived_id(_PROCESS, os.getpid(), threading.get_ident())
    request = wire.keyed(wire.note(key, {}), UNFINISHED, period=_LONGEST_TURN) | {"id": own}
    is_stored = False
    while True:
        # Notes can race too. Of those that are stored, only one keeps the key.
        holder, created = patiently(partial(server().push, request))
        if not created and holder["id"] == own:
            break
        if not created:
            # A key from an earlier turn may still lead to this note, and hold another producer up.
            if is_stored:
                cancel_if_unfinished(own)
            time.sleep(_POLL_SECONDS)
        is_stored = created
    try:
        yield
    finally:
        # The job is in; failing now would invite a second one.
        with suppress(ServerError):
            cancel_if_unfinished(own)

"""The process's connections. They are opened as jobs need them."""

import atexit
import logging
import threading
import time
from collections.abc import Mapping
from typing import Any, Self

import psycopg
from psycopg_pool import ConnectionPool, PoolTimeout

from ..ex.errors import Raised
from ..ex.gate import stop_if_done
from ..runtime.project import Project, on_serving
from . import address
from .faults import SILENT, Lost, connection_error

log = logging.getLogger(__name__)

# Beyond one for each running job, for tasks and the outbox.
_SPARE = 10
RETRY_SECONDS = 2.0  # so long a database may fail to answer before it counts as away
_POLL_SECONDS = 0.5

_size = _SPARE
_pool: "ConnectionPool[Connection] | None" = None
_taken: "set[Connection]" = set()
_lock = threading.Lock()


class Connection(psycopg.Connection[Any]):
    refusal: str | None = None  # why the latest attempt to connect failed

    @classmethod
    def connect(cls, *arguments: Any, **named: Any) -> Self:
        try:
            connection = super().connect(*arguments, **named)
        except psycopg.Error as error:
            Connection.refusal = " ".join(str(error).split())
            raise
        Connection.refusal = None
        return connection


def size() -> int:
    return address.configured().pool_size or _size


def take(deadline: float) -> Connection:
    """Waits for a busy pool until the deadline, and for a database that is away a moment."""
    pool, start = _opened(), time.monotonic()
    while (left := deadline - time.monotonic()) > 0:
        try:
            _taken.add(connection := pool.getconn(min(left, _POLL_SECONDS)))
            return connection
        except PoolTimeout:
            stop_if_done()
        if Connection.refusal and time.monotonic() - start > RETRY_SECONDS:
            break
    if Connection.refusal or len(_taken) < size():
        raise Lost(connection_error(Connection.refusal or SILENT))
    waited = round((time.monotonic() - start) * 1000)
    message = f"connection not available and request was dropped from queue after {waited}ms"
    raise Raised(connection_error(message))


def give_back(connection: Connection) -> None:
    _taken.discard(connection)
    if _pool:
        _pool.putconn(connection)


def discard(connection: Connection) -> None:
    connection.close()
    give_back(connection)


def _opened() -> ConnectionPool[Connection]:
    global _pool
    with _lock:
        if _pool is None:
            # Whoever needs a connection reports its failure, once.
            logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
            _pool = ConnectionPool(
                connection_class=Connection,
                kwargs={**address.configured().parameters, "autocommit": True},
                min_size=0,
                max_size=size(),
                # Longer, and its pauses would outlast an outage.
                reconnect_timeout=RETRY_SECONDS,
                open=True,
            )
            atexit.register(_pool.close, 0)
        return _pool


def _fit(_project: Project, queues: Mapping[str, int], _stopping: threading.Event) -> None:
    global _size
    _size = sum(queues.values()) + _SPARE
    if problem := address.problem():
        log.warning("the job types that use the database wait for %s", problem)
    else:
        log.info("the database pool opens up to %d connections", size())


on_serving.append(_fit)

"""A connection that is taken from the pool, and PostgreSQL's protocol on it.

psycopg chooses a parameter's type from its value. Postgrex asks the server, and so must this, or
`citext = $1` would compare as text. That takes the driver's lower level.
"""

import math
import selectors
import socket
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGresult

from ..ex.errors import NotPorted, Raised, argument_error
from ..ex.values import Atom, Term, binary, raw
from . import catalog, faults, pool
from .codecs import Codec
from .faults import Lost, connection_error

_POLL_SECONDS = 0.1  # how soon a job that has timed out stops waiting
_CANCEL_SECONDS = 2
_BINARY = pq.Format.BINARY
_COPYING = (pq.ExecStatus.COPY_IN, pq.ExecStatus.COPY_OUT, pq.ExecStatus.COPY_BOTH)


class Result(NamedTuple):
    columns: list[str] | None  # None if the statement gives no rows
    rows: list[list[Term]]
    count: int  # type: ignore[assignment]
    tag: str = ""  # as in "INSERT 0 1"
    notices: Sequence[Term] = ()
    backend: int = 0


class Statement(NamedTuple):
    """Ready to be sent."""

    sql: str
    types: Sequence[int] = ()
    values: Sequence[bytes | None] = ()


class Link:
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._connection = pool.take(deadline)
        # A job's timeout can interrupt its thread anywhere, even in `release`.
        self._lost = weakref.finalize(self, pool.discard, self._connection)
        self._lost.atexit = False
        self._pgconn = self._connection.pgconn
        self._backend = self._pgconn.backend_pid
        self._notices = notices = list[Term]()
        self._pgconn.notice_handler = lambda notice: notices.append(faults.report(notice))
        self._lock = threading.Lock()
        self._is_busy = False
        self.is_open = True

    @property
    def status(self) -> int:
        """A `pq.TransactionStatus`."""
        return self._pgconn.transaction_status if self.is_open else pq.TransactionStatus.UNKNOWN

    def prepare(self, sql: str, params: Sequence[Term]) -> Statement:
        """Asks which types the statement takes. Nothing has run if this raises."""
        if "\0" in sql:
            raise argument_error("SQL cannot hold a NUL character")

        def send() -> None:
            # In one exchange, which PgBouncer keeps on one connection.
            self._pgconn.enter_pipeline_mode()
            self._pgconn.send_prepare(b"", raw(sql))
            self._pgconn.send_describe_prepared(b"")
            self._pgconn.pipeline_sync()

        described = self._exchange(send, failing_query=sql)[1]
        types = [described.param_type(place) for place in range(described.nparams)]
        if len(types) != len(params):
            raise argument_error(f"parameters must be of length {len(types)} for query {sql}")
        values = [
            None if param is None else self._codec(oid).encode(param)
            for oid, param in zip(types, params, strict=True)
        ]
        return Statement(sql, types, values)

    def run(self, statement: Statement) -> Result:
        found = self._send(statement)
        notices, self._notices[:] = self._notices.copy(), []
        fields = range(found.nfields)
        readers = [(at, self._codec(found.ftype(at)).decode, found.fmod(at)) for at in fields]
        rows = [
            [
                None if (data := found.get_value(row, at)) is None else decode(data, modifier)
                for at, decode, modifier in readers
            ]
            for row in range(found.ntuples)
        ]
        has_rows = found.status == pq.ExecStatus.TUPLES_OK
        columns = [binary(found.fname(at) or b"") for at in fields] if has_rows else None
        tag = (found.command_status or b"").decode()
        return Result(columns, rows, found.command_tuples or 0, tag, notices, self._backend)

    def command(self, sql: str) -> None:
        self._send(Statement(sql))

    def sever(self) -> None:
        """From any thread: cancels the statement, and has the server roll back."""
        with self._lock:
            if not self.is_open:
                return
            self.is_open = False
            with suppress(psycopg.Error, OSError):
                if self._is_busy:
                    self._connection.cancel_safe(timeout=_CANCEL_SECONDS)
            with (
                suppress(psycopg.Error, OSError),
                socket.socket(fileno=socket.dup(self._pgconn.socket)) as same,
            ):
                same.shutdown(socket.SHUT_RDWR)

    def sever_if_idle(self) -> None:
        """A thread that waits for the server severs the link itself, when it is interrupted."""
        if not self._is_busy:
            self.sever()

    def release(self) -> None:
        if self._is_busy or self.status != pq.TransactionStatus.IDLE:
            self.sever()
        with self._lock:
            if not self.is_open:
                self._connection.close()
            self.is_open = False
        self._pgconn.notice_handler = None
        self._lost.detach()
        pool.give_back(self._connection)

    def _codec(self, oid: int) -> Codec:
        return catalog.codec(oid, self._look_up)

    def _look_up(self, sql: str) -> list[bytes]:
        found = self._send(Statement(sql))
        return [found.get_value(0, at) or b"" for at in range(found.nfields)]

    def _send(self, statement: Statement) -> PGresult:
        sql, types, values = statement
        formats = [_BINARY] * len(values)
        send = self._pgconn.send_query_params
        return self._exchange(lambda: send(raw(sql), values, types, formats, _BINARY))[0]

    def _exchange(
        self, send: Callable[[], None], failing_query: str | None = None
    ) -> list[PGresult]:
        if not self.is_open:
            raise Raised(connection_error(faults.CLOSED))
        results: list[PGresult] = []
        try:
            self._is_busy = True
            send()
            self._receive(results)
            self._is_busy = False
        except psycopg.OperationalError as error:
            was_severed, self._is_busy = not self.is_open, False
            self.sever()
            if was_severed:
                raise Raised(connection_error(faults.CLOSED)) from None
            last_words = [fields[Atom.message] for fields in _errors(results)]
            raise Lost(connection_error(" ".join([*last_words, *str(error).split()]))) from None
        except BaseException:
            self.sever()
            raise
        if errors := _errors(results):
            if not self.is_open:
                raise Raised(connection_error(faults.CLOSED))
            raise faults.server_error(errors[0], self._backend, failing_query)
        return results

    def _receive(self, results: list[PGresult]) -> None:
        pgconn = self._pgconn
        while pgconn.flush():
            self._await(selectors.EVENT_READ | selectors.EVENT_WRITE)
        while True:
            while pgconn.is_busy():
                self._await(selectors.EVENT_READ)
            if (result := pgconn.get_result()) is None:
                if pgconn.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the server closed the connection")
                if not pgconn.pipeline_status:
                    return
            elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                pgconn.exit_pipeline_mode()
                return
            elif result.status in _COPYING:
                raise NotPorted("COPY to or from the client")
            else:
                results.append(result)

    def _await(self, events: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._pgconn.socket, events)
            while not selector.select(min(self._deadline - time.monotonic(), _POLL_SECONDS)):
                if time.monotonic() >= self._deadline:
                    raise Raised(connection_error(faults.CLOSED))
        self._pgconn.consume_input()

    def watched(self) -> Callable[[], None]:
        """Holds the link to its deadline between statements too. Call the result to stop that."""
        if self._deadline == math.inf:
            return lambda: None
        timer = threading.Timer(self._deadline - time.monotonic(), self.sever)
        timer.daemon = True
        timer.start()
        return timer.cancel


def _errors(results: list[PGresult]) -> list[dict[Term, Term]]:
    """Those of the server. libpq's own have no code."""
    failed = (one for one in results if one.status == pq.ExecStatus.FATAL_ERROR)
    return [fields for fields in map(faults.report, failed) if Atom.code in fields]

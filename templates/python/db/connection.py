"""Runs statements as Postgrex does, on the connection that the job holds or else on any."""

import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

from psycopg.pq import TransactionStatus

from ..ex.errors import NotPorted, Raised, ShadowStop, failure, require
from ..ex.gate import current_run, effect, running, stop_if_done
from ..ex.guards import is_integer
from ..ex.values import Atom, Term
from . import address, faults, pool
from .faults import Lost, connection_error
from .link import Link, Result, Statement

_T = TypeVar("_T")

_WRITE = "a write to the database"
# A read-only transaction allows these, though others would notice them.
_UNGUARDED = re.compile(r"advisory|dblink|pg_(cancel|terminate)_backend", re.IGNORECASE)
_cursors = count(1)


@dataclass
class Session:
    """The connection that a process holds, from a transaction or a checkout."""

    link: Link
    in_transaction: bool = False
    is_aborted: bool = False  # a transaction inside the outermost has failed
    open_cursors: list[str] = field(default_factory=list)  # that nobody reads any more
    outbox: Term = None
    committed: list[Term] = field(default_factory=list)  # outboxes that wait for a checkout's end

    def usable(self) -> Link:
        if self.is_aborted and self.link.is_open:
            self.link.sever()
            raise Raised(connection_error("transaction rolling back"))
        while self.open_cursors and self.link.status == TransactionStatus.INTRANS:
            self.link.command(f"CLOSE {self.open_cursors.pop()}")
        return self.link


def current() -> Session | None:
    session: Session | None = current_run().connection
    return session


def execute(
    sql: str,
    params: Sequence[Term],
    *,
    writes: bool | None,
    timeout: Term = None,
    savepoint: bool = False,
) -> Result:
    """`writes` is None if only the server can tell. A transaction's timeout overrides this one."""
    stop_if_done()
    if current_run().shadow and (writes or _UNGUARDED.search(sql)):
        raise ShadowStop(_WRITE)
    session = current()
    if savepoint and not (session and session.in_transaction):
        message = "transaction is not started"
        raise failure("DBConnection.TransactionError", status=Atom.idle, message=message)
    with unless_away():
        if not session:
            with taken(timeout, lambda link: link.prepare(sql, params)) as (link, statement):
                return _run(link, statement, writes)
        link = session.usable()
        if not savepoint:
            return _run(link, link.prepare(sql, params), writes)
        with _savepoint(link):
            return _run(link, link.prepare(sql, params), writes)


def stream(
    sql: str, params: Sequence[Term], max_rows: int = 500, timeout: Term = None
) -> Iterator[list[Term]]:
    """As in Ecto, only the transaction's timeout has any effect."""
    session = current()
    if not (session and session.in_transaction):
        raise failure("RuntimeError", message="cannot reduce stream outside of transaction")
    require(is_integer(max_rows) and max_rows >= 0)
    name, unread = f"stream_{next(_cursors)}", session.open_cursors
    execute(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}", params, writes=False)
    fetch = Statement(f"FETCH {max_rows or 'ALL'} FROM {name}")
    try:
        while True:
            with unless_away():
                rows = _run(session.usable(), fetch, writes=False).rows
            yield from rows
            if not max_rows or len(rows) < max_rows:
                return
    finally:
        # Python may get here at any time and in any thread, so the next statement closes it.
        unread.append(name)


def _run(link: Link, statement: Statement, writes: bool | None) -> Result:
    if not current_run().shadow:
        if writes is not False:
            effect(_WRITE)
        return link.run(statement)
    if is_alone := link.status == TransactionStatus.IDLE:
        link.command("BEGIN READ ONLY")
    try:
        return link.run(statement)
    except Raised as error:
        if faults.condition_of(error) is Atom.read_only_sql_transaction:
            raise ShadowStop(_WRITE) from None
        raise
    finally:
        if is_alone and link.is_open:
            link.command("ROLLBACK")


@contextmanager
def _savepoint(link: Link) -> Iterator[None]:
    link.command("SAVEPOINT postgrex_query")
    try:
        yield
    finally:
        if link.status == TransactionStatus.INERROR:
            link.command("ROLLBACK TO SAVEPOINT postgrex_query")
        if link.is_open:
            link.command("RELEASE SAVEPOINT postgrex_query")


@contextmanager
def unless_away() -> Iterator[None]:
    """A job that has changed nothing yet can wait for the database, and start afresh."""
    try:
        yield
    except Raised as error:
        stop_if_done()
        if not isinstance(error, Lost):
            raise
        if current_run().had_effect:
            raise Raised(error.value) from None
        raise NotPorted(f"the database is away: {error.value[Atom.message]}") from None


@contextmanager
def taken(timeout: Term, first: Callable[[Link], _T]) -> Iterator[tuple[Link, _T]]:
    """A link on which `first` has worked. Idle connections may have died, so it may be repeated."""
    deadline = _deadline(timeout)
    for spare in range(pool.size(), -1, -1):
        link, start = Link(deadline), time.monotonic()
        try:
            try:
                answer = first(link)
            except Lost:
                if spare:
                    continue
                raise
            except Raised:
                if link.is_open or time.monotonic() - start < pool.RETRY_SECONDS:
                    raise
                raise Lost(connection_error(faults.SILENT)) from None
            yield link, answer
            return
        finally:
            link.release()


@contextmanager
def held(timeout: Term, first: str) -> Iterator[Session]:
    """Gives the process a connection of its own, on which the command `first` has run."""
    if (run := current_run()) is not current_run():
        with running(), held(timeout, first) as session:
            yield session
        return
    stop_if_done()
    with unless_away(), taken(timeout, lambda link: link.command(first)) as (link, _):
        stop_watching = link.watched()
        try:
            # A stopped job may be stuck in a call, and must not keep its locks meanwhile.
            run.on_stop.append(link.sever_if_idle)
            run.connection = Session(link)
            yield run.connection
        finally:
            run.connection = None
            run.on_stop.remove(link.sever_if_idle)
            stop_watching()


def _deadline(timeout: Term) -> float:
    if timeout is None:
        timeout = address.configured().timeout_ms or Atom.infinity
    require(timeout is Atom.infinity or is_integer(timeout))
    return math.inf if timeout is Atom.infinity else time.monotonic() + int(timeout) / 1000

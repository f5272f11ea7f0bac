"""Repo.transaction and its kin. An inner transaction is part of the outer, as in DBConnection."""

from collections.abc import Callable
from contextlib import suppress

from psycopg.pq import TransactionStatus

from ..ex.errors import FunctionClauseError, Raised, Thrown, argument_error, failure
from ..ex.gate import current_run, stop_if_done
from ..ex.guards import is_function, need_options
from ..ex.inspection import inspect
from ..ex.values import Atom, Error, Ok, Term, module, struct_name
from . import faults, steps
from .connection import Session, current, held, unless_away
from .outbox import Outbox

_DB_CONNECTION = module("DBConnection")


def transaction(work: Term, options: Term = ()) -> Term:
    timeout = timeout_in(options)
    if struct_name(work) == "Ecto.Multi":
        return steps.run(work, lambda body: atomically(body, timeout), rollback)
    return atomically(_without_arguments(work), timeout)


def transact(work: Term, options: Term = ()) -> Term:
    if struct_name(work) == "Ecto.Multi":
        return transaction(work, options)
    body = _without_arguments(work)

    def unwrapped() -> Term:
        match result := body():
            case tuple((Atom.ok, value)):
                return value
            case tuple((Atom.error, reason)):
                return rollback(reason)
        got = inspect(result)
        raise argument_error(f"expected to return {{:ok, _}} or {{:error, _}}, got: {got}")

    return atomically(unwrapped, timeout_in(options))


def rollback(reason: Term) -> Term:
    if not in_transaction():
        raise failure("RuntimeError", message="cannot call rollback outside of transaction")
    raise Thrown((_DB_CONNECTION, id(current()), reason))


def in_transaction() -> bool:
    session = current()
    return session is not None and session.in_transaction


def checkout(body: Term, options: Term = ()) -> Term:
    if current():
        return body()
    committed: list[Outbox] = []
    try:
        with held(timeout_in(options), "") as session:
            session.committed = committed
            value = body()
            if session.link.status == TransactionStatus.INTRANS:
                statuses = "status :idle but it was checked in with status :transaction"
                raise Raised(faults.connection_error(f"connection was checked out with {statuses}"))
            return value
    finally:
        for outbox in committed:
            outbox.send()


def timeout_in(options: Term) -> Term:
    return need_options(options, "timeout", "log").get("timeout")


def atomically(body: Callable[[], Term], timeout: Term = None) -> Term:
    """`{:ok, value}`, or `{:error, reason}` after a rollback."""
    session, outbox = current(), Outbox()
    if session and session.in_transaction:
        return _inside(session, body)
    begin = "BEGIN READ ONLY" if current_run().shadow else "BEGIN"
    if not session:
        with held(timeout, begin) as session:
            result = _outermost(session, body, outbox)
    elif session.link.status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
        session.link.sever()
        return Error(Atom.rollback)
    else:
        with unless_away():
            session.link.command(begin)
        result = _outermost(session, body, outbox)
    if isinstance(result, Ok) and current():
        # Sending takes a connection, and the checkouts may hold them all.
        session.committed.append(outbox)
    elif isinstance(result, Ok):
        outbox.send()
    return result


def _outermost(session: Session, body: Callable[[], Term], outbox: Outbox) -> Term:
    link = session.link
    session.in_transaction, session.outbox = True, outbox
    try:
        result = _inside(session, body)
        stop_if_done()
        if not isinstance(result, Ok):
            return result
        if link.status != TransactionStatus.INTRANS:
            return Error(Atom.rollback)
        if not current_run().shadow:
            with unless_away():
                link.command("COMMIT")
        return result
    finally:
        session.in_transaction = session.is_aborted = False
        session.outbox, session.open_cursors = None, []
        if link.status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(Raised):
                link.command("ROLLBACK")


def _inside(session: Session, body: Callable[[], Term]) -> Term:
    result: Term = None
    try:
        value = body()
        is_sound = session.link.is_open and not session.is_aborted
        result = Ok(value) if is_sound else Error(Atom.rollback)
    except Thrown as thrown:
        match thrown.value:
            case tuple((owner, token, reason)) if owner is _DB_CONNECTION and token == id(session):
                result = Error(reason)
            case _:
                raise
    finally:
        session.is_aborted |= not isinstance(result, Ok)
    return result


def _without_arguments(work: Term) -> Callable[[], Term]:
    if is_function(work, 0):
        return lambda: work()
    if is_function(work, 1):
        return lambda: work(steps.REPO)
    raise FunctionClauseError

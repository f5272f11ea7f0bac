"""Exception. `__STACKTRACE__` is always empty, so that no result holds Python's frames.

Once a `rescue` or `catch` has formatted it, its next log message ends with those frames.
"""

import sys
from typing import NoReturn

from .chars import text
from .errors import Exited, NotPorted, Raised, Thrown, function_clause_error
from .gate import current_run
from .guards import is_exception
from .inspection import inspect
from .messages import message
from .plain_arguments import plain
from .values import Atom, Term

_EXIT_REASONS = {
    Atom.normal: "normal",
    Atom.shutdown: "shutdown",
    Atom.killed: "killed",
    Atom.timeout: "time out",
    Atom.noconnection: "no connection",
}


def _exit_reason(reason: Term) -> str:
    match reason:
        case Atom() if reason in _EXIT_REASONS:
            return _EXIT_REASONS[reason]
        case tuple((Atom.shutdown, detail)):
            return f"shutdown: {inspect(detail)}"
    return inspect(reason)


def format_banner(kind: Term, reason: Term, _stacktrace: Term = None) -> str:
    match kind:
        case Atom.error if is_exception(reason):
            return f"** ({reason.module_name}) {text(message(reason))}"
        case Atom.error if isinstance(reason, Atom | tuple):
            raise NotPorted(f"the wording of the Erlang error {inspect(reason)}")
        case Atom.error:
            return f"** (ErlangError) Erlang error: {inspect(reason)}"
        case Atom.throw:
            return f"** (throw) {inspect(reason)}"
        case Atom.exit:
            return f"** (exit) {_exit_reason(reason)}"
    raise function_clause_error()


@plain
def format(kind: Term, reason: Term, stacktrace: Term = None) -> str:
    if stacktrace is not None:
        format_stacktrace(stacktrace)
    return format_banner(kind, reason)


def format_stacktrace(_stacktrace: Term = None) -> str:
    current_run().traced = sys.exception()
    return "\n"


def raise_as(kind: Term, reason: Term, _stacktrace: Term) -> NoReturn:
    """`:erlang.raise/3`"""
    if kind is Atom.error and is_exception(reason):
        raise Raised(reason)
    if kind not in (Atom.throw, Atom.exit):
        raise NotPorted(f"the Erlang error {inspect(reason)}")
    raise Thrown(reason) if kind is Atom.throw else Exited(reason)

"""The state of one run, and the gate through which it changes the outside world."""

import ctypes
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import partial, wraps
from inspect import signature
from typing import ParamSpec, Protocol, TypeVar, overload

from .definitions import PORTS
from .errors import Interrupted, ShadowStop
from .returns import checked
from .signatures import Signature
from .values import Atom, Term

_Parameters = ParamSpec("_Parameters")
# What a handler gets just as the port returned it. Anything else is converted on its way.
_Result = TypeVar(
    "_Result",
    bound=float | Sequence[Term] | Mapping[Term, Term] | Atom | Enum | date | time | Decimal | None,
)


class Elixir(Protocol):
    """The run's process in the application. `runtime.calls` provides it."""

    def call(self, name: str, arguments: Sequence[Term], *, is_effect: bool) -> Term: ...

    def read(self, label: str, arguments: Sequence[Term], written: Callable[[], Term]) -> Term: ...

    def is_in_callback(self) -> bool: ...

    def stop(self) -> None: ...


@dataclass
class Run:
    """One Elixir process: a job's, or that of a task."""

    shadow: bool = False
    had_effect: bool = False  # so running the job again could repeat something
    log_metadata: dict[Term, Term] = field(default_factory=dict)
    traced: BaseException | None = None  # the exception whose stack trace was last formatted
    stopped: bool = False  # it has timed out or been cancelled
    elixir: Elixir | None = None
    dictionary: dict[Term, Term] = field(default_factory=dict)
    connection: Term = None  # what the package `db` keeps for it
    on_stop: list[Callable[[], None]] = field(default_factory=list)
    tasks: dict[int, "Run"] = field(default_factory=dict)  # those that it has yet to hear from
    crash: BaseException | None = None  # of the task that stopped it
    # The threads in which its deep recursion goes on, the innermost last.
    _threads: list[int] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def stop(self) -> None:
        """Call before interrupting the handler's thread, which may be waiting for another."""
        with self._lock:
            self.stopped = True
            if self.elixir:
                self.elixir.stop()
            for thread in self._threads[-1:]:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
                )
        for callback in self.on_stop.copy():
            callback()
        self.stop_tasks()

    def stop_tasks(self) -> None:
        for task in self.tasks.copy().values():
            task.stop()

    def in_this_thread(self, work: Callable[[], Term]) -> Term:
        """Does work for the run in a further thread, where `stop` can reach it."""
        try:
            with self._lock:
                self._threads.append(threading.get_ident())
            stop_if_done()
            return work()
        finally:
            with self._lock:
                self._threads.pop()


CURRENT: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    return CURRENT.get(None) or Run()


@contextmanager
def running(shadow: bool = False) -> Iterator[Run]:
    """Marks the code inside as one run of one job."""
    token = CURRENT.set(Run(shadow))
    try:
        yield CURRENT.get()
    finally:
        CURRENT.get().stop_tasks()
        CURRENT.reset(token)


def alive() -> bool:
    """False once the job has timed out or been cancelled. No `after` block runs then."""
    return not current_run().stopped


def stop_if_done() -> None:
    """Ends a run that got past its interruption, as when a port catches everything."""
    if not alive():
        raise Interrupted


def effect(name: str) -> None:
    """Call before changing the outside world: a shadow run ends here."""
    stop_if_done()
    _stop_shadow(name)
    current_run().had_effect = True


def _stop_shadow(name: str) -> None:
    if current_run().shadow:
        raise ShadowStop(name)


def _is_stub(function: Callable[..., object]) -> bool:
    """A function whose code names nothing but NotPorted can change nothing."""
    code = getattr(function, "__code__", None)
    return code is not None and code.co_names in (("NotPorted",), ("ex", "NotPorted"))


def _only_raises(function: Callable[..., object], label: str) -> bool:
    """Whether it is a stub as it was generated: its one constant is its label."""
    if not _is_stub(function):
        return False
    code = function.__code__
    is_plain = set(code.co_consts) <= {function.__doc__, label, None}
    has_no_variables = code.co_nlocals == len(signature(function).parameters)
    return is_plain and label in code.co_consts and has_no_variables


class _Marker(Protocol):
    @overload
    def __call__(
        self, function: Callable[_Parameters, _Result], /
    ) -> Callable[_Parameters, _Result]: ...

    @overload
    def __call__(
        self, function: Callable[_Parameters, object], /
    ) -> Callable[_Parameters, Term]: ...


@overload
def port(function: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]: ...


@overload
def port(function: Callable[_Parameters, object], /) -> Callable[_Parameters, Term]: ...


@overload
def port(*, read_only: bool) -> _Marker: ...


def port(function: Callable[..., object] | None = None, *, read_only: bool = False) -> Term:
    """Marks one of the application's own functions, and normalizes and checks what it returns.

    A shadow run stops at the port unless it is `read_only`. While the function is still a stub,
    the application answers for it, if it can be called.
    """
    if function is None:
        return partial(port, read_only=read_only)
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    facts = PORTS.get(name, {})
    label = facts.get("port", name)
    typed = Signature(function, name, facts) if "params" in facts else None
    enter, is_unwritten = (
        _stop_shadow if _is_stub(function) else effect,
        _only_raises(function, label),
    )

    def written(call: Callable[[], object]) -> Term:
        value = call()
        stop_if_done()
        return typed.as_elixirs(checked(name, value)) if typed else checked(name, value)

    def answer(call: Callable[[], object], given: Callable[[], Sequence[Term]]) -> Term:
        elixir = current_run().elixir
        if not elixir or not (is_unwritten or read_only):
            return written(call)
        if is_unwritten:
            return elixir.call(label, given(), is_effect=not read_only)
        return elixir.read(label, given(), partial(written, call))

    @wraps(function)
    def guarded(*arguments: Term, **named: Term) -> Term:
        stop_if_done()
        given = typed.elixir_arguments(arguments, named) if typed else []
        if not read_only:
            enter(name)
        if typed:
            value = answer(partial(typed.call, given), lambda: given)
            return typed.result(value, given, is_elixirs=is_unwritten)
        return answer(
            partial(function, *arguments, **named),
            lambda: signature(function).bind(*arguments, **named).args if named else arguments,
        )

    vars(guarded).update(label=label, is_unwritten=is_unwritten, read_only=read_only)
    return guarded

"""The state of one run, and the gate through which it changes the outside world."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import ParamSpec, overload

from .errors import Interrupted, ShadowStop
from .returns import checked
from .values import Term

_Parameters = ParamSpec("_Parameters")


@dataclass
class Run:
    shadow: bool = False
    had_effect: bool = False  # so running the job again could repeat something
    log_metadata: dict[Term, Term] = field(default_factory=dict)
    traced: BaseException | None = None  # the exception whose stack trace was last formatted
    stopped: bool = False  # it has timed out or been cancelled
    # The threads in which its deep recursion goes on, the innermost last.
    _threads: list[int] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def stop(self) -> None:
        """Call before interrupting the handler's thread, which may be waiting for another."""
        with self._lock:
            self.stopped = True
            for thread in self._threads[-1:]:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(Interrupted)
                )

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


_current: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    return _current.get(None) or Run()


@contextmanager
def running(shadow: bool = False) -> Iterator[Run]:
    """Marks the code inside as one run of one job."""
    token = _current.set(Run(shadow))
    try:
        yield _current.get()
    finally:
        _current.reset(token)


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


@overload
def port(function: Callable[_Parameters, object], /) -> Callable[_Parameters, Term]: ...


@overload
def port(
    *, read_only: bool
) -> Callable[[Callable[_Parameters, object]], Callable[_Parameters, Term]]: ...


def port(function: Callable[..., object] | None = None, *, read_only: bool = False) -> Term:
    """Marks one of the application's own functions, and normalizes and checks what it returns.

    A shadow run stops at the port unless it is `read_only`.
    """
    if function is None:
        return partial(port, read_only=read_only)
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    enter = _stop_shadow if _is_stub(function) else effect

    @wraps(function)
    def guarded(*arguments: Term, **named: Term) -> Term:
        stop_if_done()
        if not read_only:
            enter(name)
        value = function(*arguments, **named)
        stop_if_done()
        return checked(name, value)

    return guarded

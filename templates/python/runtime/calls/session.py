"""One attempt's calls into its process in the application, and the closures that it calls back."""

import inspect
import itertools
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context

from ... import ex
from ...ex import Atom, Struct, Term
from ...ex.foreign import Handle
from ...ex.gate import current_run
from . import codec
from .endpoint import CallFailed, Unreachable
from .exchange import Exchange

# Elixir cannot say when it drops a closure, so those that it has not used for longest go.
_MOST_CLOSURES = 10_000
_MOST_PARAMETERS = 20
# After a longer silence, the application may have gone.
_QUIET_SECONDS = 0.01

# Looking an atom up by name takes a good part of a call's time.
_CALL, _CALLBACK, _OK, _RETURN = map(Atom, ("call", "callback", "ok", "return"))

# The session and the number of the callback that this code runs in.
_callback: ContextVar[tuple["Session", int] | None] = ContextVar("callback", default=None)


class _Gone(BaseException):
    """The process that called this closure has died, so nothing waits for it."""


# Python's exceptions that Elixir has too.
_IN_BOTH = ("KeyError", "RuntimeError")


class Session:
    def __init__(self, names: Sequence[str], ids: Term) -> None:
        self._numbers = itertools.count(1)
        self._closures: OrderedDict[int, Term] = OrderedDict()
        self._in_use: dict[int, Term] = {}  # the closures of calls that are under way
        self._just_named: list[int] = []  # those in the message that is being sent
        self.released: deque[int] = deque()  # the handles that nothing holds any more
        self._unfinished: deque[int] = deque()  # cursors of streams that were left early
        self._context, self._run = copy_context(), current_run()
        self.exchange = Exchange(self, "attempt", names, ids)
        self.exchange.keep_alive()

    def call(self, name: str, arguments: Sequence[Term], *, is_effect: bool) -> Term:
        run = self._run
        if not run.had_effect and time.monotonic() - self.exchange.heard_at > _QUIET_SECONDS:
            try:
                self._call("to_string", [""])
            except CallFailed as fault:
                raise Unreachable(f"the application, which went away: {fault}") from None
        if is_effect:
            ex.effect(name)
        self._halt_streams()
        return self._call(name, arguments)

    def is_in_callback(self) -> bool:
        return bool(self._within())

    def end(self) -> None:
        """For a handler that has returned or raised. Its process ends as a job's would."""
        if not self.exchange.failure:
            with suppress(CallFailed):
                self.exchange.send([Atom.done])
        self.exchange.close()

    def stop(self) -> None:
        self.exchange.fail(ex.Interrupted())

    def _within(self) -> int:
        session, number = _callback.get() or (None, 0)
        return number if session is self else 0

    def _call(self, name: str, arguments: Sequence[Term]) -> Term:
        number, exchange = next(self._numbers), self.exchange
        inbox, named = exchange.expect(number), list[int]()
        try:
            with exchange.sending:
                self._just_named = named
                released = [self.released.popleft() for _ in range(len(self.released))]
                exchange.send([_CALL, number, self._within(), name, list(arguments), released])
            while (message := exchange.receive(inbox, self._in_a_thread))[0] is _CALLBACK:
                self._answer(message)
        finally:
            exchange.forget(number)
            self._retire(named)
        _, _, kind, value, trace = message
        if kind is _OK:
            return value
        raise _as_raised(kind, value, trace)

    def _in_a_thread(self, callback: Term) -> None:
        """Another process, such as a task, has called a closure."""

        def answer() -> None:
            # What goes wrong is the exchange's failure, which the handler's own thread meets.
            with suppress(BaseException):
                self._answer(callback)

        threading.Thread(target=self._context.copy().run, args=[answer], daemon=True).start()

    def _answer(self, callback: Term) -> None:
        _, number, _, closure, arguments = callback
        token = _callback.set((self, number))
        try:
            kind, value = _outcome_of(self.closure(closure), arguments)
            self._halt_streams()
            with self.exchange.sending:
                self._just_named = named = list[int]()
                self.exchange.send([_RETURN, number, kind, value])
            self._retire(named)
        except _Gone:
            pass
        except BaseException as fault:
            # Elixir must not rescue this, and so commit what was done so far.
            self.exchange.fail(fault)
            raise
        finally:
            _callback.reset(token)

    def name(self, value: object) -> bytes:
        if isinstance(value, _Held) and value.session is self:
            return codec.handle_bytes(value.number)
        if isinstance(value, Handle):
            raise CallFailed(f"{value!r} belongs to another attempt")
        number = next(self._numbers)
        self._in_use[number] = value
        self._just_named.append(number)
        return codec.closure_bytes(number, _arity(value))

    def _retire(self, numbers: list[int]) -> None:
        for number in numbers:
            self._closures[number] = self._in_use[number]
            del self._in_use[number]
            if len(self._closures) > _MOST_CLOSURES:
                self._closures.popitem(last=False)

    def closure(self, number: int) -> Term:
        if found := self._in_use.get(number):
            return found
        try:
            self._closures.move_to_end(number)
            return self._closures[number]
        except KeyError:
            raise self.exchange.fail(
                CallFailed(f"Elixir kept a closure unused while it got {_MOST_CLOSURES} others")
            ) from None

    def starter(self, stream: Struct) -> Callable[[], Term]:
        def start() -> Term:
            items = iter(ex.iterate(stream))
            halt = getattr(items, "close", None) or (lambda: None)
            return (lambda: list(itertools.islice(items, 1)), lambda: halt())

        return start

    def handle(self, number: int, arity: int, text: str) -> Handle:
        return _Held(self, number, text) if arity < 0 else _Function(self, number, text, arity)

    def walk(self, enumerable: Term) -> Iterator[Term]:
        cursor, found = self._call("start", [enumerable]), None
        try:
            while found := self._call("next", [cursor]):
                yield found[0]
        finally:
            # This may run in the garbage collector, which is no place for a call.
            if found:
                self._unfinished.append(cursor)

    def _halt_streams(self) -> None:
        while self._unfinished:
            with suppress(IndexError, *ex.CATCHABLE):
                self._call("halt", [self._unfinished.popleft()])


class _Held(Handle):
    def __init__(self, session: Session, number: int, text: str) -> None:
        self.session, self.number, self._text = session, number, text

    def __repr__(self) -> str:
        return self._text

    def __del__(self) -> None:
        self.session.released.append(self.number)

    def items(self, enumerable: Term) -> Iterator[Term]:
        return self.session.walk(enumerable)


class _Function(_Held):
    def __init__(self, session: Session, number: int, text: str, arity: int) -> None:
        super().__init__(session, number, text)
        self._arity = arity

    @property
    def __signature__(self) -> inspect.Signature:
        only = inspect.Parameter.POSITIONAL_ONLY
        return inspect.Signature([inspect.Parameter(f"_{n}", only) for n in range(self._arity)])

    def __call__(self, *arguments: Term) -> Term:
        return self.session.call("apply", [self, list(arguments)], is_effect=True)


def _arity(closure: Term) -> int:
    """Translated code passes a function by name only if it has just one arity."""
    code = getattr(closure, "__code__", None)
    if code and not code.co_flags & inspect.CO_VARARGS and inspect.isfunction(closure):
        arity = int(code.co_argcount) - len(closure.__defaults__ or ())
    else:
        parameters = inspect.signature(closure).parameters.values()
        arity = sum(
            one.kind < one.VAR_POSITIONAL and one.default is one.empty for one in parameters
        )
    if arity > _MOST_PARAMETERS:
        raise CallFailed(f"a closure has more than {_MOST_PARAMETERS} parameters")
    return arity


@ex.recursive
def _outcome_of(closure: Term, arguments: list[Term]) -> tuple[Atom, Term]:
    try:
        return Atom.ok, closure(*arguments)
    except ex.CATCHABLE as failure:
        kind, value = ex.caught(failure)
        # One of Python's own has no module in Elixir.
        is_pythons = kind is Atom.error and not isinstance(failure, ex.Raised)
        if is_pythons and value.module_name == type(failure).__name__ not in _IN_BOTH:
            value = ex.error(f"({value.module_name}) {failure}").value
        return kind, value


def _as_raised(kind: Term, value: Term, trace: Term) -> BaseException:
    failure: BaseException
    if kind is Atom.gone:
        return _Gone()
    if kind is Atom.error and ex.is_exception(value):
        failure = ex.Raised(value)
    else:
        failure = ex.Thrown(value) if kind is Atom.throw else ex.Exited(value)
    failure.add_note(f"In Elixir:\n{trace}".rstrip())
    return failure

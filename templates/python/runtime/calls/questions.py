"""What the library asks the application outside any attempt: settings, and protocols of structs.

These change nothing, so they share one connection, and may be asked twice.
"""

import itertools
import threading
from collections.abc import Callable

from ... import ex
from ...ex import Atom, Struct, Term
from ...ex.foreign import Application, Handle
from . import codec
from .endpoint import CallFailed, Unreachable
from .exchange import Exchange

# The library words these as Elixir does.
_OUR_OWN = frozenset(
    map(
        ex.module,
        (
            "ArgumentError", "ArithmeticError", "CaseClauseError", "FunctionClauseError",
            "KeyError", "MatchError", "RuntimeError", "Stream", "URI", "WithClauseError",
        ),
    )
)  # fmt: skip


class Questions(Application):
    def __init__(self) -> None:
        self._exchange: Exchange | None = None
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def setting(self, application: str, key: str) -> Term:
        found = self._ask(f"setting {application}.{key}", [])
        return found.value if isinstance(found, ex.Ok) else ex.MISSING

    def protocol(self, name: str, struct: Struct, *options: Term) -> Term:
        module = struct[Atom("__struct__")]
        is_printed = name in ("inspect", "message")
        if is_printed and (module not in codec.arrived or module in _OUR_OWN):
            return ex.MISSING
        try:
            return self._ask(name, [struct, *options])
        except (Unreachable, CallFailed):
            if not is_printed:
                raise
            # Only the application knows which of the fields are private.
            return f"#{struct.module_name}<...>"

    def obstacles(self, names: list[str]) -> dict[str, str | None]:
        exchange = Exchange(self, "other", names)
        exchange.close()
        return exchange.obstacles

    def _ask(self, name: str, arguments: list[Term]) -> Term:
        with self._lock:
            try:
                reply = self._reply(name, arguments)
            except CallFailed:
                # The application closes a connection that is idle.
                reply = self._reply(name, arguments)
        if reply[2] is not Atom.ok:
            raise ex.Raised(reply[3]) if reply[2] is Atom.error else ex.Exited(reply[3])
        return reply[3]

    def _reply(self, name: str, arguments: list[Term]) -> Term:
        # Until it has answered, the connection is of no use to the next caller.
        exchange, self._exchange = self._exchange or Exchange(self, "other"), None
        inbox = exchange.expect(number := next(self._numbers))
        exchange.send([Atom.call, number, 0, name, arguments, []])
        reply = exchange.receive(inbox, lambda _: None)
        exchange.forget(number)
        self._exchange = exchange
        return reply

    def name(self, value: object) -> bytes:
        return codec.printed_bytes(repr(value) if isinstance(value, Handle) else "#Function<>")

    def starter(self, stream: Struct) -> Callable[[], Term]:
        raise CallFailed("a stream cannot be printed")

    def closure(self, number: int) -> Term:
        raise ValueError("a message was not understood")

    def handle(self, number: int, arity: int, text: str) -> Handle:
        raise ValueError(f"{text} can only be used in an attempt's own process")

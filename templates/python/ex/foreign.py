"""Values that only the running Elixir application can work on."""

from collections.abc import Iterable

from .values import MISSING, Atom, Struct, Term

ENUMERABLE = Atom("__enumerable__")  # in a struct that Elixir walks, the key of its handle


class Handle:
    """Stands for a pid, a reference or a function. Equal values have the same number."""

    number: int

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and self.number == other.number

    def __hash__(self) -> int:
        return self.number

    def items(self, enumerable: Term) -> Iterable[Term]:
        raise NotImplementedError


class Tail:
    """The last item of an improper list, as iodata often is."""

    def __init__(self, value: Term) -> None:
        self.value = value


class Application:
    """Answers nothing. `runtime.calls` puts one in its place that asks Elixir."""

    def protocol(self, name: str, struct: Struct, *options: Term) -> Term:
        return MISSING

    def setting(self, application: str, key: str) -> Term:
        raise LookupError


application = Application()


def use(given: Application) -> None:
    global application
    application = given

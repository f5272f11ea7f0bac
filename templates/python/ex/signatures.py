"""Converts and checks what goes into a port and comes out of it, by its signature."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature

from .conformance import checked_as
from .conversion import elixir_times, native_times
from .definitions import REPO_RESULTS
from .errors import NotPorted, Raised
from .guards import is_keyword
from .port_strings import PORT_STRINGS
from .spelling import TAGGED, as_atom, as_string, converted, places
from .type_text import parsed
from .values import STRUCT, Atom, Struct, Term, model_of, pair

_WHOLE_LIST = "*"
_OK = ["atom", "ok"]


def spread(keywords: Term) -> dict[str, Term]:
    """`port(**spread(keywords))` passes a keyword list as it is, even if it repeats a key."""
    return {_WHOLE_LIST: keywords}


class Signature:
    def __init__(self, function: Callable[..., object], name: str, facts: dict[str, Term]) -> None:
        self._function, self._port = function, f"the port {facts['port']}"
        self._of_schema = REPO_RESULTS.get(facts["port"], "")
        self._params, self._result, self._use = facts["params"], facts["result"], facts["use"]
        self._makes_exception = self._result[:1] == ["struct"] and (
            facts["port"] == f"{self._result[1]}.exception/1"
        )
        self._strings = places(PORT_STRINGS.get(name, ("", ()))[1])
        self._has_keywords = bool(self._params) and _is_keywords(self._params[-1])
        own = signature(function).parameters.values()
        positions = sum(one.kind <= Parameter.POSITIONAL_OR_KEYWORD for one in own)
        has_rest = any(one.kind is Parameter.VAR_KEYWORD for one in own)
        self._wants_list = positions == len(self._params) and not has_rest
        members = _members(self._result)
        self._ok_is_none = _OK in members and not any(
            one in ("nil", "false", "json") or (one[0] == "atom" and one != _OK) for one in members
        )

    def elixir_arguments(self, given: Sequence[Term], named: dict[str, Term]) -> list[Term]:
        if self._has_keywords and len(given) == len(self._params) - 1:
            listed = [pair(Atom(name), value) for name, value in named.items()]
            given = [*given, named.get(_WHOLE_LIST, listed)]
        elif named:
            given = signature(self._function).bind(*given, **named).args
        # A written function may have further parameters.
        kinds, source = [*self._params, *["any"] * len(given)], f"an argument of {self._port}"
        atoms = (self._converted(at, elixir_times(one), as_atom) for at, one in enumerate(given))
        return [checked_as(one, kinds[at], source) for at, one in enumerate(atoms)]

    def _converted(self, at: int, value: Term, change: Callable[[Term], Term]) -> Term:
        """An argument, with `change` made wherever the port has strings for atoms."""
        where = self._strings.get(str(at))
        if not (where and self._has_keywords and at == len(self._params) - 1):
            return converted(value, where, change)
        if not is_keyword(value):
            return value
        return [pair(name, converted(one, where.get(str(name)), change)) for name, one in value]

    def _plain(self, at: int, value: Term, kind: Term) -> Term:
        value = self._converted(at, native_times(value, kind), as_string)
        is_class = _is_model(value) and ["atom", str(value)] in _members(kind)
        return model_of(value) if is_class else value

    def call(self, arguments: list[Term]) -> object:
        """Calls the written function."""
        count = len(self._params)
        given = [*map(self._plain, range(count), arguments, self._params), *arguments[count:]]
        if not self._has_keywords or self._wants_list:
            return self._function(*given)
        named = {str(name): value for name, value in given[-1]}
        if len(named) < len(given.pop()):
            raise NotPorted(f"a repeated key for {self._port}, which must take a list to get it")
        return self._function(*given, **named)

    def as_elixirs(self, value: Term) -> Term:
        """A written port's None stands for `:ok`."""
        return Atom.ok if value is None and self._ok_is_none else value

    def result(self, value: Term, arguments: list[Term], is_elixirs: bool) -> Term:
        if self._use == "ignored":
            return None
        decides = isinstance(value, TAGGED) or value is Atom.discard
        if self._use == "outcome" and (value is Atom.ok or (is_elixirs and not decides)):
            return None
        source = f"the result of {self._port}"
        value = checked_as(value, self._result, source)
        if self._makes_exception:
            return Raised(value)
        if self._of_schema and (schema := _schema_of(arguments[0])):
            checked_as(value, parsed(self._of_schema.replace("*", f"%{schema}{{}}")), source)
        return None if value is Atom.ok and self._ok_is_none else native_times(value, self._result)


def _schema_of(value: Term) -> str:
    """The name of a model, given its module or one of its structs."""
    name = value[STRUCT] if isinstance(value, Struct) else value
    return str(name).removeprefix("Elixir.") if _is_model(name) else ""


def _is_model(name: Term) -> bool:
    return isinstance(name, Atom) and hasattr(model_of(name), "_attributes")


def _members(kind: Term) -> list[Term]:
    return list(kind[1:]) if kind[0] == "union" else [kind]


def _is_keywords(kind: Term) -> bool:
    items = _members(kind[1]) if kind[0] == "list" else []
    are_pairs = all(one[0] == "tuple" and len(one) == 3 and one[1][0] == "atom" for one in items)
    keys = {one[1][1] for one in items} if are_pairs else set()
    return "ok" not in keys and not keys <= {"error", "cancel", "discard", "snooze"}

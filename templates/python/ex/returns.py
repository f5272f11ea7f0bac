"""Checks what a port returned against what the handlers match it on."""

from collections.abc import Iterator
from dataclasses import dataclass

from .conversion import normalize
from .definitions import PORTS
from .enumerable import iterate, new_stream
from .errors import Raised, WrongValue, failure
from .values import Atom, Error, Struct, Term, struct_name


@dataclass(frozen=True)
class Unchecked:
    """Wraps a port's value where the Elixir really returned what the checks would refuse."""

    value: object


def checked(name: str, returned: object) -> Term:
    """What the port `name` returned, as an Elixir value."""
    if isinstance(returned, Unchecked):
        return normalize(returned.value)
    expected, value = PORTS.get(name, {}), normalize(returned)
    port, places = expected.get("port"), expected.get("places", ())
    if isinstance(returned, Exception) and "errors" in expected:
        # One made by `ex.error` is the Elixir's own, which a `rescue` may be waiting for.
        named = failure("RuntimeError", message=f"the port {port} failed: {returned!r}")
        raise returned if isinstance(returned, Raised) else named
    if isinstance(value, Error) and expected.get("errors") == "raised":
        raise WrongValue(f"the port {port} returned an error, which a `!` function must raise")

    def check(whole: Term) -> None:
        for place in places:
            for part in _parts(whole, place["path"]):
                if fault := _fault(part, place):
                    raise WrongValue(f"the port {port} returned {fault}")

    def checked_items() -> Iterator[Term]:
        for item in iterate(value):
            check([item])
            yield item

    if places and struct_name(value) == "Stream":
        return new_stream(checked_items)
    check(value)
    return value


def _parts(value: Term, path: list[Term]) -> list[Term]:
    parts = [value]
    for step in path:
        parts = [inner for part in parts for inner in _inside(part, *step)]
    return parts


def _inside(value: Term, kind: str, name: str, position: int) -> list[Term]:
    if kind == "each":
        return value if isinstance(value, list) else []
    if kind == "element":
        fits = isinstance(value, tuple) and position < len(value)
        return [value[position]] if fits and (not name or value[0] is Atom(name)) else []
    key = Atom(name) if kind == "atom" else name
    return [value[key]] if isinstance(value, dict) and key in value else []


def _fault(value: Term, place: Term) -> str | None:
    """Says what is wrong, and never quotes the value, which may be private."""
    structs = " or ".join(f"%{name}{{}}" for name in place["structs"])
    if isinstance(value, Struct):
        structs = f"%{value.module_name}{{}}"
        for field in place["structs"].get(value.module_name, ()):
            if Atom(field) not in value:
                return f"a {structs} without the field :{field}, which a handler matches"
    elif isinstance(value, dict):
        names = set(map(str, value))
        is_alike = not place["fields"] or not names.isdisjoint(place["fields"])
        if structs and is_alike and not any(map(names.issuperset, place["plain"])):
            return f"a plain map where a handler matches {structs}"
        for field in place["atoms"]:
            if field in value and Atom(field) not in value:
                return f'a map with the key "{field}" where a handler reads :{field}'
    elif not place["others"] and _is_row(value):
        return f"a {type(value).__name__} where a handler matches {structs or 'a map'}"
    return None


def _is_row(value: Term) -> bool:
    if isinstance(value, tuple):
        return bool(value) and not isinstance(value[0], Atom)
    return not (
        isinstance(value, None | int | float | str | bytes | Atom | list) or callable(value)
    )

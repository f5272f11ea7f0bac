"""Checks a value against a type, which is written as in definitions.json or as an annotation."""

import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeAlias

from .conversion import normalize
from .errors import WrongValue, failure
from .type_text import parsed
from .values import (
    Atom,
    Json,
    Struct,
    Term,
    key,
    load_models,
    struct_name,
    tuple_of,
    unkey,
)

NaiveDatetime: TypeAlias = Annotated[datetime, "NaiveDateTime"]
"""One without a zone. A plain `datetime` stands for Elixir's `DateTime`, in UTC."""

RECORDS: dict[frozenset[Atom], Term] = {}
"""The classes in models.py for maps, by their keys."""

_BASIC: dict[str, Callable[[Term], bool]] = {
    "any": lambda value: True,
    "nil": lambda value: value is None,
    "true": lambda value: value is True,
    "false": lambda value: value is False,
    "int": lambda value: type(value) is int and -(2**63) <= value < 2**63,
    "integer": lambda value: type(value) is int,
    "float": lambda value: type(value) is float,
    "text": lambda value: type(value) is str,
    "binary": lambda value: type(value) in (str, bytes),
    "atom": lambda value: type(value) is Atom,
    "json": lambda value: _is_json(value),
    "DateTime": lambda value: (
        struct_name(value) == "DateTime" and value.get(Atom.time_zone) == "Etc/UTC"
    ),
}
_ANNOTATIONS: dict[object, Term] = {
    Any: "any",
    None: "nil",
    NoneType: "nil",
    bool: ["union", "true", "false"],
    int: "integer",
    float: "float",
    str: "text",
    bytes: "binary",
    Atom: "atom",
    Json: "json",
    "Json": "json",
    date: "Date",
    time: "Time",
    datetime: "DateTime",
    Decimal: "Decimal",
}


class _Misfit(Exception):
    """A part of a value, and the type that it should have."""

    def __init__(self, value: Term, kind: Term, is_close: bool = False) -> None:
        self.value, self.kind = value, kind
        self.is_close = is_close  # the value is of the right sort, and its contents are not


def checked(value: Term, kind: Term, source: str) -> Term:
    """The value, if it is of the type. Otherwise the job fails, and names `source`."""
    return checked_as(value, parsed(kind) if isinstance(kind, str) else described(kind), source)


def checked_as(value: Term, kind: Term, source: str) -> Term:
    """The value, with its maps as their classes. `kind` is as definitions.json writes it."""
    try:
        try:
            return _fitted(value, kind)
        except _Misfit:
            # Written code may have left Python's own values in it.
            return _fitted(normalize(value), kind)
    except _Misfit as misfit:
        # The value may be private, so it is never quoted.
        found, wanted = _sort_of(misfit.value), _wording(misfit.kind)
        raise WrongValue(f"{source} has {found} where its type has {wanted}") from None


def check_args(handler: Callable[..., object], args: Term) -> None:
    """Fails a job whose args do not fit the `Job[Args]` that its handler takes."""
    annotation = next(iter(getattr(handler, "__annotations__", {}).values()), None)
    for declared in filter(typing.is_typeddict, typing.get_args(annotation)):
        _, kinds, required = described(declared)
        if missing := [name for name in required if name not in args]:
            # The head of `perform` asks for it, so this is the error that Oban recorded.
            message = f'the job has no arg "{missing[0]}"'
            raise failure("FunctionClauseError", message=message)
        for name in kinds.keys() & args.keys():
            checked_as(args[name], kinds[name], f'the job\'s arg "{name}"')


def described(annotation: Term) -> Term:
    """An annotation as definitions.json would write it. `Annotated` holds what it cannot say."""
    for known, kind in _ANNOTATIONS.items():
        if annotation == known:
            return kind
    origin: Term = typing.get_origin(annotation)
    parts = typing.get_args(annotation)
    if origin is Annotated:
        return parsed(parts[-1])
    if origin in (typing.Required, typing.NotRequired):
        return described(parts[0])
    if origin in (UnionType, typing.Union):
        return ["union", *map(described, parts)]
    return _of_class(origin or annotation, [described(part) for part in parts])


def _of_class(kind: Term, parts: list[Term]) -> Term:
    if hasattr(kind, "_module"):
        name = str(kind._module).removeprefix("Elixir.")
        return name if name in _BASIC else ["struct", name]
    if typing.is_typeddict(kind):
        return _of_typed_dict(kind)
    if hasattr(kind, "_attributes"):
        return ["record", {str(one.key): one.type for one in kind._attributes.values()}]
    if hasattr(kind, "__members__"):
        return ["union", *(["atom", str(member)] for member in kind)]
    if hasattr(kind, "_tag"):
        return ["tuple", ["atom", str(kind._tag)], *(parts or ["any"])]
    return [
        {list: "list", Sequence: "list", tuple: "tuple", dict: "dict", Mapping: "dict"}[kind],
        *parts,
    ]


@cache
def _of_typed_dict(kind: Term) -> Term:
    """Its own list of required keys is wrong where annotations are postponed."""
    names = vars(sys.modules[kind.__module__])
    hints = {
        name: eval(hint.__forward_arg__, names) if isinstance(hint, typing.ForwardRef) else hint
        for name, hint in kind.__annotations__.items()
    }
    optional = [name for name in hints if typing.get_origin(hints[name]) is typing.NotRequired]
    fields = {name: described(hint) for name, hint in hints.items()}
    return ["args", fields, [name for name in hints if name not in optional]]


def _is_json(value: Term) -> bool:
    if type(value) is dict:
        return all(type(name) is str and _is_json(item) for name, item in value.items())
    if type(value) is list:
        return all(map(_is_json, value))
    return value is None or type(value) in (bool, int, float, str)


def _fitted(value: Term, kind: Term) -> Term:
    if isinstance(kind, str):
        if _BASIC[kind](value) if kind in _BASIC else struct_name(value) == kind:
            return value
        raise _Misfit(value, kind)
    is_map = isinstance(value, dict) and not isinstance(value, Struct)
    match kind:
        case ["union", *members]:
            return _of_union(value, kind, members)
        case ["atom", name] if value is Atom(name):
            return value
        case ["struct", name] if struct_name(value) == name:
            return value
        case ["list", item] if isinstance(value, list):
            return value if item == "any" else [_inside(one, item) for one in value]
        case ["tuple", *items] if _is_tuple_like(value, items):
            return tuple_of(map(_inside, value, items))
        case ["record", fields] if is_map and value.keys() == set(map(Atom, fields)):
            return _record({name: _inside(item, fields[str(name)]) for name, item in value.items()})
        case ["object", fields] if is_map and value.keys() == fields.keys():
            return {name: _inside(item, fields[name]) for name, item in value.items()}
        case ["dict", keys, items] if is_map:
            return {key(_inside(unkey(k), keys)): _inside(v, items) for k, v in value.items()}
        case ["args", fields, required] if is_map and value.keys() >= set(required):
            _fitted(value, "json")
            return value | {
                name: _inside(value[name], fields[name]) for name in fields & value.keys()
            }
        case ["function", *_] if callable(value):
            return value
        case ["job", _]:
            return value
    raise _Misfit(value, kind)


def _is_tuple_like(value: Term, items: list[Term]) -> bool:
    if not isinstance(value, tuple) or len(value) != len(items):
        return False
    return not items or items[0][0] != "atom" or value[0] is Atom(items[0][1])


def _inside(value: Term, kind: Term) -> Term:
    try:
        return _fitted(value, kind)
    except _Misfit as misfit:
        misfit.is_close = True
        raise


def _of_union(value: Term, kind: Term, members: list[Term]) -> Term:
    closest = None
    for member in members:
        try:
            return _fitted(value, member)
        except _Misfit as misfit:
            closest = misfit if misfit.is_close else closest
    raise closest or _Misfit(value, kind)


def _record(entries: dict[Term, Term]) -> Term:
    load_models()
    if (kind := RECORDS.get(frozenset(entries))) is None:
        return entries
    record = dict.__new__(kind)
    record.update(entries)
    return record


def _sort_of(value: Term) -> str:
    if isinstance(value, Struct):
        return f"a %{value.module_name}{{}}"
    if isinstance(value, dict):
        return "a plain map"
    if isinstance(value, Atom):
        return "an atom"
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _wording(kind: Term) -> str:
    match kind:
        case str():
            return kind
        case ["union", *members]:
            return " | ".join(dict.fromkeys(map(_wording, members))) or "no value"
        case ["atom", name]:
            return f":{name}"
        case ["struct", name]:
            return f"%{name}{{}}"
        case ["tuple", *items]:
            return f"{{{', '.join(map(_wording, items))}}}"
        case ["record", fields]:
            return f"a map with just the keys :{', :'.join(fields)}"
        case ["object", fields]:
            return f"a map with just the keys {list(fields)}"
    return "a map" if kind[0] in ("dict", "args") else f"a {kind[0]}"

"""Annotations as data, and whether a type checker would take one for another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from oban2ojs.emit.python import shapes


class Option(NamedTuple):
    """One alternative of a union."""

    home: str  # "builtins", "ex", "models", "enum", "literal", "runtime", or a module of Python's
    name: str
    args: tuple[Hint, ...] = ()


Hint: TypeAlias = tuple[Option, ...]


TERM, JSON, ATOM = Option("ex", "Term"), Option("ex", "Json"), Option("ex", "Atom")

_NONE, UNLOADED = Option("builtins", "None"), Option("ex", "Unloaded")

ANY: Hint = (TERM,)

NONE: Hint = (_NONE,)

OUTCOME: Hint = (Option("ex", "Outcome"),)

_OUTCOMES = (*(Option("ex", name, (ANY,)) for name, _ in shapes.TAGGED.values()), ATOM, _NONE)

_JSON_SCALARS = ("None", "bool", "int", "float", "str")


def union(options: Iterable[Option]) -> Hint:
    found: dict[object, Option] = {}
    for one in options:
        sort = (one.home, one.name, len(one.args))
        # A type checker cannot tell tuples apart by an atom, so it is told only what they share.
        other = found.get(sort, one).args
        args = tuple(a if a == b else ANY for a, b in zip(one.args, other, strict=True))
        found[sort] = one._replace(args=args)
    listed = list(found.values())
    if TERM in listed:
        return ANY
    if UNLOADED in listed and _NONE in listed:
        listed.remove(_NONE)
    return tuple(sorted(listed, key=lambda one: (one in (_NONE, UNLOADED), _is_failure(one))))


def _is_failure(option: Option) -> bool:
    return option.home == "ex" and option.name in ("Error", "Cancel", "Discard", "Snooze")


def is_open(hint: Hint) -> bool:
    """Whether a type checker lets anything pass for it."""
    return TERM in hint or not hint


def has_unknown(hint: Hint) -> bool:
    return any(one == TERM or any(map(has_unknown, one.args)) for one in hint)


def with_enums_of(declared: Hint, narrowed: Hint) -> Hint:
    """An atom stays of the class that its variable has, however few it may still be."""
    atoms = [one for one in declared if one.home == "enum" or one == ATOM]
    others = [one for one in narrowed if one.home != "enum" and one != ATOM]
    return narrowed if len(others) == len(narrowed) or not atoms else union([*atoms, *others])


def enum_names(hint: Hint) -> list[str]:
    return [one.name for one in hint if one.home == "enum"]


def fits(given: Hint, wanted: Hint) -> bool:
    if is_open(wanted) or UNLOADED in wanted:
        return True
    wide = _OUTCOMES if wanted == OUTCOME else wanted
    narrow = _OUTCOMES if given == OUTCOME else given
    return all(any(_option_fits(one, other) for other in wide) for one in narrow)


def fits_as_copy(given: Hint, wanted: Hint) -> bool:
    """A list of a narrower type fits only as a new list."""
    items = inner(wanted, "list", 1)
    return (
        len(given) == 1
        and given[0].name == "list"
        and bool(items)
        and fits(given[0].args[0], items[0] if items else ())
    )


def _option_fits(given: Option, wanted: Option) -> bool:
    if given in (TERM, UNLOADED, wanted):
        return True
    if wanted == JSON:
        if given.name in ("list", "Mapping"):
            return fits(given.args[-1], (JSON,)) and fits(given.args[0], (JSON,))
        return given.name in _JSON_SCALARS
    is_mapping = wanted.name == "Mapping" and wanted.home != "models"
    if given.home == "models" or (given.home == "args" and wanted.args[1:] == (ANY,)):
        return is_mapping
    if given.home == wanted.home == "runtime":
        return not (given.args and wanted.args)
    if (given.home, given.name, len(given.args)) != (wanted.home, wanted.name, len(wanted.args)):
        return (given.name, wanted.name) in (("bool", "int"), ("int", "float"))
    pairs = list(zip(given.args, wanted.args, strict=True))
    # A list's items and a Mapping's keys must be the same both ways.
    is_invariant = given.name in ("list", "Mapping") and given.args[0] != ()
    is_same = not is_invariant or fits(wanted.args[0], given.args[0])
    return is_same and all(fits(a, b) for a, b in pairs)


def inner(hint: Hint, name: str, size: int) -> tuple[Hint, ...] | None:
    """What the alternative of this name holds. None if there is no such alternative."""
    options = _OUTCOMES if hint == OUTCOME else hint
    if is_open(options) or UNLOADED in options:
        return (ANY,) * size
    for one in options:
        if one.name == name and one.home != "models" and len(one.args) == size:
            return one.args
    if JSON in options and name in ("list", "Mapping"):
        return ((Option("builtins", "str"),), (JSON,))[-size:]
    return None


def size(hint: Hint) -> int:
    return sum(1 + sum(map(size, one.args)) for one in hint if one != TERM)


def cut(hint: Hint, depth: int) -> Hint:
    def inside(part: Hint) -> Hint:
        return cut(part, depth - 1) if depth > 0 else ANY

    return tuple(one._replace(args=tuple(map(inside, one.args))) for one in hint)


def for_a_local(hint: Hint) -> Hint:
    """A long union of the items of a list or a map helps nobody."""

    def plain(option: Option) -> Option:
        is_collection = option.name in ("list", "Mapping") and option.home != "models"
        is_long = is_collection and len(option.args[-1]) > 1 and size(option.args[-1]) > 3
        return option._replace(args=(*option.args[:-1], ANY)) if is_long else option

    return tuple(map(plain, hint))

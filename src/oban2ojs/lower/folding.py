"""Works out, from their shapes, the tests, lookups and patterns that values meet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.ecto import forms
from oban2ojs.ir.facts import TYPE_TESTS, is_pure, keyword_entries, kind_of, walk
from oban2ojs.lower import choices, sight
from oban2ojs.lower.nodes import NIL, keyword, module_atom
from oban2ojs.lower.sight import Sight

_STRUCT_KEY = ir.Atom("__struct__")
_OF_KIND = {
    ir.Kind.BOOLEAN: {"is_atom", "is_boolean"},
    ir.Kind.INTEGER: {"is_integer", "is_number"},
    ir.Kind.FLOAT: {"is_float", "is_number"},
    ir.Kind.STRING: {"is_binary", "is_bitstring"},
    ir.Kind.ATOM: {"is_atom"},
    ir.Kind.LIST: {"is_list"},
    ir.Kind.TUPLE: {"is_tuple"},
    ir.Kind.MAP: {"is_map", "is_non_struct_map"},
    ir.Kind.FUNCTION: {"is_function"},
}


def folded(seen: Sight, value: ir.Expr) -> ir.Expr:
    """What the expression comes to, or the expression itself."""
    match value:
        case ir.Var() if isinstance(shape := seen.shape(value), sight.SCALARS):
            return shape
        case ir.Field(subject, name) if is_pure(subject):
            return _agreed(seen.shape(subject), lambda one: _field(one, name)) or value
        case ir.Binary(operator, left, right) if is_pure(left) and is_pure(right):
            first, second = seen.shape(left), seen.shape(right)
            return _agreed(first, lambda one: _operator(operator, one, second)) or value
        case ir.LibraryCall(target, args) if args and all(map(is_pure, args)):
            first, *others = map(seen.shape, args)
            return _agreed(first, lambda one: _call(target, one, *others)) or value
    return value


def _agreed(shape: ir.Expr, answer: Callable[[ir.Expr], ir.Expr | None]) -> ir.Expr | None:
    """The answer, if it is the same whichever way a choice falls."""
    if not choices.is_choice(shape):
        return answer(shape)
    first, *others = (answer(one.value) for one in choices.alternatives(shape))
    agree = first and all(one and sight.is_same(first, one) for one in others)
    return first if agree else None


def struct_of(shape: ir.Expr) -> str | None:
    if isinstance(shape, ir.Planned):
        return forms.struct_of(shape)
    return shape.struct if isinstance(shape, ir.MapOf) else None


def _field(shape: ir.Expr, name: str) -> ir.Expr | None:
    if name == _STRUCT_KEY.name and (struct := struct_of(shape)):
        return module_atom(struct)
    if isinstance(shape, ir.MapOf) and sight.is_collection(shape):
        return sight.entry(shape.entries, ir.Atom(name))
    return None


def _operator(operator: str, left: ir.Expr, right: ir.Expr) -> ir.Expr | None:
    for part in walk([left, right]):
        if choices.is_choice(part) or (isinstance(part, ir.Literal) and type(part.value) is float):
            return None  # A float may equal an integer.
    match operator, left, right:
        case "==" | "===" | "!=" | "!==", _, _:
            same = sight.is_same(left, right)
            return None if same is None else ir.Literal(same == operator.startswith("="))
        case "in", _, ir.ListOf(items, None):
            answers = {sight.is_same(left, item) for item in items}
            return ir.Literal(True in answers) if True in answers or None not in answers else None
        case "++", ir.ListOf(first, None), ir.ListOf(second, None):
            return ir.ListOf(first + second)
    return None


def _call(target: ir.Ref, shape: ir.Expr, *others: ir.Expr) -> ir.Expr | None:
    if target.module == "Kernel" and target.name in TYPE_TESTS:
        return _type_test(target.name, shape, *others)
    key, rest = (others[0], others[1:]) if others else (None, ())
    pairs = keyword_entries(shape) if target.module in ("Keyword", "Access") else None
    if pairs is not None and isinstance(key, ir.Atom):
        found = next((value for name, value in pairs if name == key.name), None)
        kept = (keyword(name, value) for name, value in pairs if name != key.name)
        if target.name == "put":
            return ir.ListOf((keyword(key.name, rest[0]), *kept))
        if target.name == "delete" and not rest:
            return ir.ListOf(tuple(kept))
    elif target.module in ("Map", "Access") and isinstance(key, sight.SCALARS):
        if not isinstance(shape, ir.MapOf) or shape.struct or not sight.is_collection(shape):
            return None
        found = sight.entry(shape.entries, key)
    else:
        return None
    match target.name:
        case "get":
            return found or (rest[0] if rest else NIL)
        case "fetch!":
            return found
        case "has_key?":
            return ir.Literal(found is not None)
    return None


def _type_test(name: str, shape: ir.Expr, detail: ir.Expr | None = None) -> ir.Expr | None:
    if struct := struct_of(shape):
        if name == "is_struct" and detail:
            same = sight.is_same(module_atom(struct), detail)
            return None if same is None else ir.Literal(same)
        return None if name == "is_exception" else ir.Literal(name in ("is_map", "is_struct"))
    is_nil = isinstance(shape, ir.Literal) and shape.value is None
    passed = {"is_nil", "is_atom"} if is_nil else _OF_KIND.get(kind_of(shape))
    # A map's keys may make it a struct, and only a function itself knows its arity.
    if passed is None or (name in passed and detail) or ("struct" in name and "is_map" in passed):
        return None
    return ir.Literal(name in passed)


@dataclass(slots=True)
class Matched:
    """What is left of a pattern once the shape of its subject has been seen."""

    bound: dict[ir.Var, ir.Expr] = field(default_factory=dict)
    open: dict[ir.Var, ir.Pattern] = field(default_factory=dict)  # for the running job to test


class Undecided(Exception):
    """Only the value itself can tell."""


def matches(pattern: ir.Pattern, shape: ir.Expr, found: Matched) -> bool:
    """False if it cannot match. Otherwise it does if those in `found.open` do."""
    match pattern:
        case ir.Wildcard():
            return True
        case ir.Capture(var, inner):
            found.bound[var] = shape
            return inner is None or matches(inner, shape, found)
        case ir.Both(left, right):
            return matches(left, shape, found) and matches(right, shape, found)
    if choices.is_choice(shape):
        return _matches_every_way(pattern, shape)
    if not sight.is_shape(shape):
        if not isinstance(shape, ir.Var) or shape in found.open or _has_pins(pattern, found):
            raise Undecided
        found.open[shape] = pattern
        return True
    match pattern, shape:
        case ir.Equals(wanted), _:
            if any(map(choices.is_choice, walk([shape]))):
                raise Undecided
            same = sight.is_same(sight.substituted(wanted, found.bound), shape)
            if same is None:
                raise Undecided
            return same
        case ir.TuplePattern(patterns), ir.TupleOf(items):
            return len(items) == len(patterns) and _match_each(patterns, items, found)
        case ir.ListPattern(patterns, tail), ir.ListOf(items):
            fits = len(items) >= len(patterns) if tail else len(items) == len(patterns)
            rest = ir.ListOf(items[len(patterns) :])
            return fits and _match_each((*patterns, tail or ir.Wildcard()),
                                        (*items[: len(patterns)], rest), found)  # fmt: skip
        case ir.MapPattern(), ir.MapOf() | ir.Planned():
            return _matches_map(pattern, shape, found)
        case ir.PrefixPattern() | ir.BinaryPattern(), ir.Literal(str() | bytes()):
            raise Undecided
    return False


def _match_each(
    patterns: tuple[ir.Pattern, ...], items: tuple[ir.Expr, ...], found: Matched
) -> bool:
    return all(matches(*pair, found) for pair in zip(patterns, items, strict=True))


def _has_pins(pattern: ir.Pattern, found: Matched) -> bool:
    return any(
        isinstance(node, ir.Equals) and node.value in found.bound for node in walk([pattern])
    )


def _matches_every_way(pattern: ir.Pattern, shape: ir.Expr) -> bool:
    """A pattern that reads inside a choice would have to become one too."""
    found = Matched()
    answers = {matches(pattern, one.value, found) for one in choices.alternatives(shape)}
    if len(answers) > 1 or found.bound or found.open:
        raise Undecided
    return answers.pop()


def _matches_map(pattern: ir.MapPattern, shape: ir.MapOf | ir.Planned, found: Matched) -> bool:
    struct = struct_of(shape)
    entries = shape.entries if isinstance(shape, ir.MapOf) else ()
    if pattern.struct and struct is None and sight.entry(entries, _STRUCT_KEY):
        raise Undecided
    if pattern.struct and pattern.struct != struct:
        return False
    for key, inner in pattern.entries:
        if not isinstance(key, sight.SCALARS):
            raise Undecided
        value = _field(shape, key.name) if isinstance(key, ir.Atom) else sight.entry(entries, key)
        # A struct has keys that its shape does not show, such as `__meta__`.
        if value is None and struct:
            raise Undecided
        if value is None or not matches(inner, value, found):
            return False
    return True

"""What a test that passed, or failed, says of the value that it looked at."""

from collections.abc import Callable
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.lattice import falsy, is_unknown, keep, meet, truthy, union
from oban2ojs.passes.inference.patterns import comparable, is_single

_GUARDED: dict[str, Type] = {
    "is_atom": ty.ANY_ATOM,
    "is_binary": ty.BINARY,
    "is_boolean": ty.BOOLEAN,
    "is_float": ty.FLOAT,
    "is_integer": ty.INTEGER,
    "is_list": ty.List(ANY),
    "is_nil": ty.NIL,
    "is_non_struct_map": ty.Dict(ANY, ANY),
    "is_number": ty.NUMBER,
}
_SHAPES: dict[str, Callable[[Type], bool]] = {
    "is_function": lambda case: isinstance(case, ty.Function),
    "is_map": parts.is_map,
    "is_struct": lambda case: parts.struct_name(case) is not None,
    "is_tuple": lambda case: isinstance(case, ty.Tuple),
}


class Verdict(NamedTuple):
    subject: ir.Expr
    if_true: Type
    if_false: Type


def verdict(models: parts.Models, test: ir.Expr) -> Verdict | None:
    """`test` has its types, and is neither a negation nor a conjunction."""
    match test:
        case ir.Truthy(subject, strict):
            held = meet(subject.type, ty.BOOLEAN) if strict else subject.type
            return Verdict(subject, truthy(held), falsy(held))
        case ir.LibraryCall(("Kernel", name, 1), (subject,)) if name in _GUARDED:
            return _among(subject, _GUARDED[name])
        case ir.LibraryCall(("Kernel", name, 1), (subject,)) if name in _SHAPES:
            return _by_case(subject, _SHAPES[name])
        case ir.LibraryCall(("Kernel", "is_struct", 2), (subject, ir.Atom(module))):
            name = module.removeprefix("Elixir.")
            if is_unknown(subject.type):
                return Verdict(subject, parts.struct_type(models, name), subject.type)
            return _by_case(subject, lambda case: parts.struct_name(case) == name)
        case ir.Binary("==" | "===" | "!=" | "!==" as operator, left, right):
            found = _equality(left, right) or _equality(right, left)
            is_negated = found and operator.startswith("!")
            return (
                Verdict(found.subject, found.if_false, found.if_true)
                if found and is_negated
                else found
            )
        case ir.Binary("in", subject, listed):
            listed = listed.value if isinstance(listed, ir.Constant) else listed
            if isinstance(listed, ir.ListOf) and not listed.tail:
                return _membership(subject, [item.type for item in listed.items])
    return None


def _among(subject: ir.Expr, wanted: Type) -> Verdict:
    others = keep(subject.type, lambda case: meet(case, wanted) == NEVER)
    return Verdict(subject, meet(subject.type, wanted), others)


def _by_case(subject: ir.Expr, holds: Callable[[Type], bool]) -> Verdict:
    return Verdict(subject, keep(subject.type, holds), keep(subject.type, lambda c: not holds(c)))


def _equality(subject: ir.Expr, other: ir.Expr) -> Verdict | None:
    # A number is left out, since 1 == 1.0.
    is_exact = is_single(other.type) or other.type is ty.TEXT
    return _membership(subject, [other.type]) if is_exact else None


def _membership(subject: ir.Expr, choices: list[Type]) -> Verdict:
    singles = {one for one in choices if is_single(one)}
    taken = meet(subject.type, comparable(union(choices)))
    return Verdict(subject, taken, keep(subject.type, lambda case: case not in singles))

"""What the source decides of a value: its *shape*.

A shape is a Literal, an Atom, a Planned, or a list, tuple or map of shapes and variables. A value
that holds a Planned exists only as a shape, so all that is done to it must be worked out here.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeAlias

from oban2ojs import ir
from oban2ojs.ir.facts import operands, walk
from oban2ojs.ir.rewrite import map_children
from oban2ojs.lower.homes import Unfit

Leaf: TypeAlias = ir.Var | ir.JobField | ir.JobStruct
LEAVES = (ir.Var, ir.JobField, ir.JobStruct)
SCALARS = (ir.Literal, ir.Atom)


def is_collection(value: ir.Expr) -> bool:
    match value:
        case ir.ListOf(_, None) | ir.TupleOf():
            return True
        case ir.MapOf(entries):
            return all(isinstance(key, SCALARS) for key, _ in entries)
    return False


def holds_query(shape: ir.Expr) -> bool:
    return isinstance(shape, ir.Planned) or (
        is_collection(shape) and any(map(holds_query, operands(shape)))
    )


def is_constant(shape: ir.Expr) -> bool:
    return all(isinstance(part, SCALARS) or is_collection(part) for part in walk([shape]))  # type: ignore[arg-type]


class Sight:
    """The shapes of one function's values."""

    def __init__(self) -> None:
        self._given: dict[ir.Expr, ir.Expr] = {}
        self._shapes: dict[ir.Expr, ir.Expr] = {}
        self.has_queries = False
        self.causes: dict[ir.Expr, Unfit] = {}  # why each of these calls was not written out

    def note(self, value: ir.Var | ir.Call, given: ir.Expr) -> None:
        """The variable keeps this value, or the call always returns it."""
        self._given[value] = given

    def shape(self, value: ir.Expr) -> ir.Expr:
        """The value itself if nothing is known of it."""
        if isinstance(value, ir.Constant):
            return self._whole(value.value) or value
        if value in self._given:
            if value not in self._shapes:
                self._shapes[value] = self._whole(self._given[value]) or value
            return self._shapes[value]
        if is_collection(value):
            return map_children(value, self.shape)
        return value

    def cause(self, value: ir.Expr) -> Unfit | None:
        """Why the value is out of sight, if that lies in the function that gave it."""
        while value in self._given and value not in self.causes:
            value = self._given[value]
        return self.causes.get(value)

    def _whole(self, value: ir.Expr) -> ir.Expr | None:
        """Its shape, unless reading that would evaluate a part again."""
        shape = self.shape(value)
        return shape if not isinstance(shape, LEAVES) and _can_be_read(shape) else None

    def holds_query(self, value: ir.Expr) -> bool:
        return self.has_queries and holds_query(self.shape(value))


def _can_be_read(shape: ir.Expr) -> bool:
    if is_collection(shape):
        return all(map(_can_be_read, operands(shape)))
    return isinstance(shape, (*LEAVES, *SCALARS, ir.Planned, ir.Constant))


def is_same(left: ir.Expr, right: ir.Expr) -> bool | None:
    """`===` of two shapes that hold no choice. None if only the running job can tell."""
    match left, right:
        case ir.Atom(), ir.Atom():
            return left.name == right.name
        case ir.Literal(), ir.Literal():
            return type(left.value) is type(right.value) and left.value == right.value
        case (ir.ListOf(one, None), ir.ListOf(other, None)) | (ir.TupleOf(one), ir.TupleOf(other)):
            if len(one) != len(other):
                return False
            answers = {is_same(*pair) for pair in zip(one, other, strict=True)}
            return False if False in answers else None if None in answers else True
        case ir.MapOf() | ir.Planned(), ir.MapOf() | ir.Planned():
            return None
    return False if is_shape(left) and is_shape(right) else None


def is_shape(value: ir.Expr) -> bool:
    return isinstance(value, (*SCALARS, ir.Planned)) or is_collection(value)


def entry(entries: tuple[tuple[ir.Expr, ir.Expr], ...], key: ir.Expr) -> ir.Expr | None:
    """Of a map whose keys are scalars."""
    return next((value for one, value in reversed(entries) if is_same(one, key)), None)


def substituted(shape: ir.Expr, variables: Mapping[ir.Var, ir.Expr]) -> ir.Expr:
    if isinstance(shape, ir.Var):
        return variables.get(shape, shape)
    return map_children(shape, lambda part: substituted(part, variables))


def signature(shape: ir.Expr) -> object:
    """Equal for two shapes that differ only in their variables."""
    match shape:
        case ir.Literal(value):
            return repr(value)
        case ir.Atom(name):
            return name, None
        case ir.Planned():
            return shape
    if is_collection(shape):
        return type(shape), getattr(shape, "struct", None), *map(signature, operands(shape))
    return None

"""What a pattern takes of a type, what it leaves, and the types of its variables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.lattice import cases, is_unknown, join, keep, meet, tuple_of, union

_SEGMENTS: dict[str, Type] = {"integer": ty.INTEGER, "utf8": ty.INT, "binary": ty.BINARY}


class Split(NamedTuple):
    taken: Type
    left: Type
    bound: tuple[tuple[ir.Var, Type], ...] = ()


def is_single(type: Type) -> bool:
    """Whether it has only one value."""
    return isinstance(type, ty.Named) or type in (ty.NIL, ty.TRUE, ty.FALSE)


def only_raises(otherwise: ir.Block) -> bool:
    """Whether it is the error that Elixir raises when nothing matches, which nobody wrote."""
    match otherwise:
        case (ir.Raise(ir.ExceptionOf(module)),):
            return module == "MatchError" or module.endswith("ClauseError")
    return False


def comparable(type: Type) -> Type:
    """What being equal to a value of this type shows. A target may hold equal data differently."""
    return type if all(isinstance(case, ty.Basic | ty.Named) for case in cases(type)) else ANY


def left_of(types: Sequence[Type], splits: Sequence[Split]) -> list[Type] | None:
    """What is left of several values that were matched together. None if nothing is."""
    partly = [place for place, one in enumerate(splits) if one.left != NEVER]
    if len(partly) != 1:
        return list(types) if partly else None
    return [splits[place].left if place in partly else one for place, one in enumerate(types)]


class Matcher:
    def __init__(self, models: parts.Models, type_of: Callable[[ir.Expr], Type]) -> None:
        self._models = models
        self._type_of = type_of

    def split(self, pattern: ir.Pattern | None, type: Type) -> Split:
        match pattern:
            case None | ir.Wildcard():
                return Split(type, NEVER)
            case ir.Capture(var, inner):
                taken, left, bound = self.split(inner, type)
                return Split(taken, left, ((var, taken), *bound))
            case ir.Both(one, other):
                first = self.split(one, type)
                second = self.split(other, first.taken)
                return Split(
                    second.taken, join(first.left, second.left), first.bound + second.bound
                )
            case ir.Equals(value):
                wanted = comparable(self._type_of(value))
                is_exact = is_single(wanted)
                return Split(
                    meet(type, wanted), keep(type, lambda c: c != wanted) if is_exact else type
                )
        if is_unknown(type):
            return self._case(pattern, self._assumed(pattern, type))._replace(left=type)
        splits = [self._case(pattern, case) for case in cases(type)]
        return Split(
            union(one.taken for one in splits),
            union(one.left for one in splits),
            tuple(pair for one in splits if one.taken != NEVER for pair in one.bound),
        )

    def _assumed(self, pattern: ir.Pattern, unknown: Type) -> Type:
        """What a value of any type must be for the pattern to look inside it."""
        match pattern:
            case ir.TuplePattern(items):
                return ty.Tuple((ANY,) * len(items))
            case ir.ListPattern():
                return ty.List(ANY)
            case ir.MapPattern(_, struct):
                is_expected = isinstance(unknown, ty.Opaque) and unknown.name == struct
                return (
                    parts.struct_type(self._models, struct)
                    if struct and not is_expected
                    else unknown
                )
        return ty.BINARY

    def _case(self, pattern: ir.Pattern, case: Type) -> Split:
        match pattern, case:
            case ir.TuplePattern(patterns), ty.Tuple(items) if len(patterns) == len(items):
                splits = list(map(self.split, patterns, items))
                taken, left = tuple_of(one.taken for one in splits), left_of(items, splits)
                if taken != NEVER:
                    return Split(taken, NEVER if left is None else tuple_of(left), _bound(splits))
            case ir.ListPattern((), None), ty.List(item):
                return Split(ty.List(NEVER), NEVER if item == NEVER else case)
            case ir.ListPattern(patterns, tail), ty.List(item):
                splits = [*(self.split(one, item) for one in patterns), self.split(tail, case)]
                if all(one.taken != NEVER for one in splits):
                    return Split(case, case, _bound(splits))
            case ir.MapPattern(), _ if is_unknown(case) or parts.is_map(case):
                if is_unknown(case) or pattern.struct in (None, parts.struct_name(case)):
                    return self._map(pattern, case)
            case ir.PrefixPattern(_, rest), ty.TEXT | ty.BINARY:
                return Split(case, case, self.split(rest, case).bound)
            case ir.BinaryPattern(segments), ty.TEXT | ty.BINARY:
                splits = [self.split(one, _SEGMENTS[layout.kind]) for one, layout in segments]
                return Split(case, case, _bound(splits))
        return Split(NEVER, case)

    def _map(self, pattern: ir.MapPattern, case: Type) -> Split:
        splits, is_total = [], True
        for key, inner in pattern.entries:
            known = parts.key_of(key)
            held, is_there = parts.entry(
                self._models, case, known if isinstance(known, str) else self._type_of(key)
            )
            splits.append(self.split(inner, held))
            is_total &= is_there and splits[-1].left == NEVER
        if any(one.taken == NEVER for one in splits):
            return Split(NEVER, case)
        return Split(case, NEVER if is_total else case, _bound(splits))


def _bound(splits: Sequence[Split]) -> tuple[tuple[ir.Var, Type], ...]:
    return tuple(pair for one in splits for pair in one.bound)

"""Whether a pattern matches every value of a type, in a way that a type checker can see."""

from oban2ojs import ir
from oban2ojs.emit.python import shapes
from oban2ojs.emit.python.scope import Scope
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import is_irrefutable


def covers(scope: Scope, pattern: ir.Pattern, type: ty.Type) -> bool:
    return is_irrefutable(pattern) or shapes.each(type, lambda case: _covers(scope, pattern, case))


def rules_out_class(scope: Scope, pattern: ir.Pattern) -> bool:
    """Whether the values that it does not match are all of other classes than those it does."""
    match pattern:
        case ir.Capture(_, inner) if inner:
            return rules_out_class(scope, inner)
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if tag in shapes.TAGGED:
            return is_irrefutable(inner)
        case ir.MapPattern(_, str(module)):
            are_leaves = all(is_irrefutable(inner) for _, inner in pattern.entries)
            return are_leaves and _covers(scope, pattern, shapes.of_struct(module))
        case ir.Equals(ir.Literal(None)):
            return True
    return False


def _covers(scope: Scope, pattern: ir.Pattern, case: ty.Type) -> bool:
    match pattern, case:
        case ir.Capture(_, inner), _ if inner:
            return _covers(scope, inner, case)
        case ir.MapPattern((), str(module)), _:
            return case == shapes.of_struct(module) and (
                case in shapes.CALENDAR or scope.file.project.catalog.is_instance(case)
            )
        case ir.Equals(ir.Literal(None)), ty.NIL:
            return True
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)), ty.Tuple((_, payload)) if (
            shapes.tag_of(case) == tag
        ):
            return covers(scope, inner, payload)
        case ir.TuplePattern(patterns), ty.Tuple(items) if len(patterns) == len(items):
            return all(covers(scope, *both) for both in zip(patterns, items, strict=True))
        case ir.MapPattern(entries, struct), ty.Struct() | ty.Record():
            if struct and case != ty.Struct(struct):
                return False
            return scope.file.project.catalog.is_instance(case) and all(
                isinstance(key, ir.Atom)
                and (found := scope.sight.attribute_type(case, key.name))
                and covers(scope, inner, found)
                for key, inner in entries
            )
    return False

"""Prints `pattern = value`: as one assignment, as a check and assignments, or as `match`."""

from oban2ojs import ir
from oban2ojs.emit.python import data
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.branching import branch
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.matches import BlockPrinter, assign_subject, match, place_of
from oban2ojs.emit.python.patterns import is_native
from oban2ojs.emit.python.references import clause_owner
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir.facts import is_leaf, walk

# With more tests than this, a `case` line is easier to read than an `if`.
_MOST_TESTS = 3


def destructure(scope: Scope, node: ir.Destructure, block: BlockPrinter) -> Suite:
    error = _error(node)
    if error and _has_short_form(node, error):
        return _short_form(scope, node, error)
    if _test_count(node.pattern, node.any_error) > _MOST_TESTS and is_native(node.pattern):
        clause = ir.Clause((node.pattern,), node.guard, ())
        return match(scope, ir.Match((node.subject,), (clause,), node.otherwise, node.value), block)
    is_tested = not isinstance(node.pattern, ir.Wildcard)
    start = assign_subject(scope, node.subject, node.value, is_tested)
    conditions = Conditions(scope, (node.pattern,), node.guard, node.any_error)
    conditions.require(node.pattern, place_of(scope, node.subject))
    opening = conditions.finish()
    if not conditions.tests:
        return start + opening
    test = py.all_of(conditions.tests)
    if error and (owner := clause_owner(error)) is not None:
        return [*start, py.Evaluate(call(scope.file.ex("require"), test, *owner)), *opening]
    return start + branch(py.negation(test), block(scope, node.otherwise), []) + opening


def pair_targets(scope: Scope, loop: ir.Loop) -> list[ir.Var | None] | None:
    """The variables of a loop that was `fn {a, b} -> ... end`."""
    match loop.body[:1]:
        case [ir.Destructure(loop.var, ir.TuplePattern([_, _] as items), None) as head]:
            error = _error(head)
            is_simple = error and clause_owner(error) == [] and all(map(is_leaf, items))
            if (
                is_simple
                and not head.value
                and not loop.var.uses
                and scope.known.matched[loop.var] == 1
            ):
                return [item.var if isinstance(item, ir.Capture) else None for item in items]
    return None


def _error(node: ir.Destructure) -> ir.ExceptionOf | None:
    match node.otherwise:
        case [ir.Raise(ir.ExceptionOf() as error, "error")]:
            return error
    return None


def _test_count(pattern: ir.Pattern, any_error: bool) -> int:
    count = 0
    for node in walk([pattern]):
        match node:
            case ir.MapPattern(entries, struct):
                count += bool(struct) + (bool(entries) and not any_error)
            case ir.TuplePattern((ir.Equals(first), _)) if data.tagged(first):
                pass
            case ir.TuplePattern() | ir.Equals():
                count += 1
            case ir.ListPattern():
                count += 2
    return count


def _has_short_form(node: ir.Destructure, error: ir.ExceptionOf) -> bool:
    """The commonest patterns have a helper, which raises MatchError."""
    if node.guard:
        return False
    is_match = node.any_error or error.module == "MatchError"
    match node.pattern:
        case ir.Equals():
            return is_match
        case ir.TuplePattern((ir.Equals(ir.Atom("ok")), inner)):
            return is_match and is_leaf(inner)
        case ir.TuplePattern(items):
            return (is_match or clause_owner(error) == []) and all(map(is_leaf, items))
        case ir.ListPattern(items):
            return is_match and bool(items) and all(map(is_leaf, items))
        case ir.MapPattern([(ir.Atom() | ir.Literal(str()), ir.Capture(_, None))], None):
            return node.any_error
    return False


def _short_form(scope: Scope, node: ir.Destructure, error: ir.ExceptionOf) -> Suite:
    file, subject = scope.file, node.subject
    own_reads = sum(value is subject for _, value in error.fields)
    start: Suite = []
    if node.value and isinstance(subject, ir.Var) and not scope.known.is_needed(subject, own_reads):
        value = expression(scope, node.value)
    else:
        start, value = assign_subject(scope, subject, node.value), expression(scope, subject)
    leaves: tuple[ir.Pattern, ...] = ()
    match node.pattern:
        case ir.Equals(wanted):
            value = call(file.ex("expect"), value, expression(scope, wanted))
        case ir.TuplePattern((ir.Equals(), inner)):
            leaves, value = (inner,), call(file.ex("unwrap"), value)
        case ir.TuplePattern(leaves):
            helper = "unpack_argument" if clause_owner(error) == [] else "unpack"
            value = call(file.ex(helper), value, py.number(len(leaves)))
            value = py.Index(value, py.number(0)) if len(leaves) == 1 else value
        case ir.ListPattern(items, tail):
            helper = "unpack_head" if tail else "unpack_list"
            value = call(file.ex(helper), value, py.number(len(items)))
            names = [_target(scope, item) for item in items]
            names += [py.Unpacked(_target(scope, tail))] if tail else []
            return [*start, py.Assign(py.List(names), value)]
        case ir.MapPattern([(key, inner)]):
            leaves, value = (inner,), py.Index(value, expression(scope, key))
    names = [_target(scope, leaf) for leaf in leaves]
    if all(name == py.ANYTHING for name in names):
        return [*start, py.Evaluate(value)]
    return [*start, py.Assign(py.together(names), value)]


def _target(scope: Scope, leaf: ir.Pattern) -> Expr:
    return scope.declare(leaf.var) if isinstance(leaf, ir.Capture) else py.ANYTHING

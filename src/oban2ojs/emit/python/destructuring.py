"""Prints `pattern = value`: as one assignment, as a check and assignments, or as `match`."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.python import data, hints, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.coverage import covers, rules_out_class
from oban2ojs.emit.python.expressions import expression, for_effect
from oban2ojs.emit.python.matches import (
    BlockPrinter,
    assign_subject,
    is_generated,
    match,
    place_of,
    tested,
)
from oban2ojs.emit.python.operators import TYPE_TESTS
from oban2ojs.emit.python.patterns import is_native
from oban2ojs.emit.python.references import clause_owner
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import is_leaf, walk
from oban2ojs.ir.rewrite import negation
from oban2ojs.passes.patterns import binds

# With more tests than this, a `case` line is easier to read than an `if`.
_MOST_TESTS = 3
_TYPE_GUARDS = ("has_key", "has_keys", "is_struct_of", "is_tuple_of")


def destructure(scope: Scope, node: ir.Destructure, block: BlockPrinter) -> Suite:
    error = _error(node)
    if (
        node.guard
        and node.any_error
        and isinstance(node.pattern, ir.MapPattern)
        and _is_blind(node)
    ):
        rest = _unproved(scope, node.guard)
        tests = [ir.If(negation(rest), node.otherwise)] if rest else []
        return block(scope, (replace(node, guard=None, is_total=False), *tests))
    known = scope.type(node.value) if node.value else place_of(scope, node.subject, node.type).type
    may_go = is_generated(node.otherwise)
    is_total = may_go and not node.guard and covers(scope, node.pattern, known)
    if may_go and node.is_total and not (node.guard or binds(node.pattern)):
        is_total = True
    if is_total and (simple := _without_tests(scope, node, known)) is not None:
        return simple
    any_error = node.any_error and _may_read_blindly(scope, node, known)
    if error and not is_total and _has_short_form(node, error, any_error, known):
        return _short_form(scope, node, error)
    is_long = _test_count(scope, node.pattern, any_error) > _MOST_TESTS
    if is_long and is_native(node.pattern) and not is_total:
        clause = ir.Clause((node.pattern,), node.guard, (), (node.type,))
        return match(scope, ir.Match((node.subject,), (clause,), node.otherwise, node.value), block)
    is_tested = not isinstance(node.pattern, ir.Wildcard)
    start = assign_subject(scope, node.subject, node.value, is_tested)
    guard = None if may_go and is_certain(scope, node.guard) else node.guard
    conditions = Conditions(scope, (node.pattern,), guard, any_error, must_test=not may_go)
    place, count = place_of(scope, node.subject, node.type), len(scope.sight.tests)
    conditions.require(node.pattern, place)
    opening = conditions.finish()
    if not conditions.tests:
        return start + opening
    test, learnt = py.all_of(conditions.tests), scope.sight.tests[count:]
    if node.guard or not rules_out_class(scope, node.pattern):
        del scope.sight.tests[count:]
    failure = refusal(scope, test, error) or tested(
        scope, py.negation(test), block(scope, node.otherwise), []
    )
    scope.sight.tests += learnt
    return start + failure + opening


def _is_blind(node: ir.Destructure) -> bool:
    """Whether the error for a mismatch reads no variable, so that they may be set before a test."""
    return not any(isinstance(part, ir.Var) for part in walk(node.otherwise))


def _unproved(scope: Scope, test: ir.Expr) -> ir.Expr | None:
    if not isinstance(test, ir.Logic) or test.operator != "and":
        return None if is_certain(scope, test) else test
    left, right = _unproved(scope, test.left), _unproved(scope, test.right)
    return replace(test, left=left, right=right) if left and right else left or right


def refusal(scope: Scope, test: Expr, error: ir.ExceptionOf | None) -> Suite | None:
    """What a function's head asks as one call, unless a type checker should learn from it."""
    owner = clause_owner(error) if error else None
    parts = test.operands if isinstance(test, py.Logic) else [test]
    if owner is None or not all(map(_is_library_test, parts)):
        return None
    return [py.Evaluate(call(scope.file.ex("require"), test, *owner))]


def _is_library_test(test: Expr) -> bool:
    if not isinstance(test, py.Call) or not isinstance(test.function, py.Attribute):
        return False
    return test.function.name not in _TYPE_GUARDS


def is_certain(scope: Scope, test: ir.Expr | None) -> bool:
    """Whether it asks only what the annotations of its variables say already."""
    match test:
        case ir.Logic("and", left, right):
            return is_certain(scope, left) and is_certain(scope, right)
        case ir.LibraryCall(("Kernel", name, 1), [ir.Var() as subject]) if name in TYPE_TESTS:
            return shapes.is_a(scope.type(subject), TYPE_TESTS[name])
    return False


def _may_read_blindly(scope: Scope, node: ir.Destructure, known: ty.Type) -> bool:
    """Whether a type checker lets the code look keys up without testing for a map."""
    if hints.is_open(scope.sight.hint(node.value or node.subject)):
        return not scope.sight.has_models(known)
    entries = node.pattern.entries if isinstance(node.pattern, ir.MapPattern) else ()
    return shapes.is_map(known) and bool(entries) and all(is_leaf(one) for _, one in entries)


def _without_tests(scope: Scope, node: ir.Destructure, known: ty.Type) -> Suite | None:
    """For a pattern that is certain to match, where the value needs no name of its own."""
    subject, value = node.subject, node.value
    if value and isinstance(subject, ir.Var):
        own_reads = sum(part is subject for part in walk(node.otherwise))
        if scope.known.is_needed(subject, own_reads):
            return None if binds(node.pattern) else assign_subject(scope, subject, value)
    if not binds(node.pattern):
        return evaluation(scope, value) if value else []
    match node.pattern:
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), ir.Capture(var, None))) if value:
            scope.sight.bind(var, shapes.element_of(known, 2, 1, tag))
            payload = py.Attribute(expression(scope, value), shapes.TAGGED[tag][1])
            return scope.assignment(var, payload)
        case ir.TuplePattern(items) if len(items) > 1 and all(map(is_leaf, items)):
            code = expression(scope, value or subject)
            for at, item in enumerate(items):
                if isinstance(item, ir.Capture):
                    scope.sight.bind(item.var, shapes.element_of(known, len(items), at))
            return [py.Assign(py.together(_target(scope, item) for item in items), code)]
    return None


def evaluation(scope: Scope, value: ir.Expr) -> Suite:
    match value:
        case ir.Field(ir.Var() | ir.Narrowed() as subject, name) if scope.sight.has_attribute(
            scope.type(subject), name
        ):
            return []
    code = for_effect(scope, value)
    return [py.Evaluate(code) if isinstance(code, py.Call) else py.Assign(py.ANYTHING, code)]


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


def _test_count(scope: Scope, pattern: ir.Pattern, any_error: bool) -> int:
    count = 0
    for node in walk([pattern]):
        match node:
            case ir.MapPattern(entries, struct):
                has_class = struct in scope.file.project.catalog.models
                count += bool(struct) + (bool(entries) and not any_error and not has_class)
            case ir.TuplePattern((ir.Equals(first), _)) if data.tagged(first):
                pass
            case ir.TuplePattern() | ir.Equals():
                count += 1
            case ir.ListPattern():
                count += 2
    return count


def _has_short_form(
    node: ir.Destructure, error: ir.ExceptionOf, any_error: bool, known: ty.Type
) -> bool:
    """The commonest patterns have a helper, which raises MatchError."""
    if node.guard:
        return False
    is_match = node.any_error or error.module == "MatchError"
    match node.pattern:
        case ir.Equals():
            return is_match and known is ty.ANY
        case ir.TuplePattern((ir.Equals(ir.Atom("ok")), inner)):
            return is_match and is_leaf(inner) and known is ty.ANY
        case ir.TuplePattern(items):
            return (is_match or clause_owner(error) == []) and all(map(is_leaf, items))
        case ir.ListPattern(items):
            return is_match and bool(items) and all(map(is_leaf, items))
        case ir.MapPattern([(ir.Atom() | ir.Literal(str()), ir.Capture(_, None))], None):
            return any_error and not isinstance(known, ty.Record)
    return False


def _short_form(scope: Scope, node: ir.Destructure, error: ir.ExceptionOf) -> Suite:
    file, subject = scope.file, node.subject
    own_reads = sum(part is subject for part in walk([error]))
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

"""Prints `Match` and `Destructure`: as `match`, as `if`, or as one assignment."""

from collections.abc import Callable
from typing import TypeAlias

from oban2ojs.emit.python import data
from oban2ojs.emit.python.branching import branch
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.patterns import case_line, is_native
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import (
    PRIMARY,
    TERNARY,
    Assignment,
    Code,
    Compound,
    Suite,
    all_of,
    call,
    code_of,
    exits,
    negation,
)
from oban2ojs.model import ir
from oban2ojs.model.ir_facts import walk

BlockPrinter: TypeAlias = Callable[[Scope, ir.Block], Suite]

# With more tests than this, a `case` line is easier to read than an `if`.
_MOST_TESTS = 3


def match(scope: Scope, node: ir.Match, block: BlockPrinter) -> Suite:
    columns = [
        column
        for column in range(len(node.subjects))
        if any(not isinstance(clause.patterns[column], ir.Wildcard) for clause in node.clauses)
    ]
    if _reads_better_as_if(node):
        return _assign_subject(scope, node.subjects[:1], node.value) + _chain(scope, node, block)
    value = node.value and expression(scope, node.value)
    places = [_place(scope, node.subjects[column]) for column in columns]
    subject = ", ".join(place.code.text for place in places)
    if value and isinstance(var := node.subjects[0], ir.Var):
        is_read = var.uses or scope.matches[var] > 1
        if is_read or not all(is_native(clause.patterns[0]) for clause in node.clauses):
            subject = f"{scope.declare(subject)} := {value.text}"
        else:
            subject = f"({value.text})" if value.precedence < TERNARY else value.text
            places = [Place(value, "", node.value)]
    cases: Suite = []
    for clause in node.clauses:
        patterns = [clause.patterns[column] for column in columns]
        header, opening = case_line(scope, patterns, clause.guard, places)
        cases.append(Compound(header, opening + block(scope, clause.body)))
    all_exit = all(isinstance(case, Compound) and exits(case.body) for case in cases)
    otherwise = block(scope, node.otherwise)
    if all_exit and (_is_no_match(node.otherwise) or len(code_of(otherwise)) > 3):
        return [Compound(f"match {subject}", cases), *otherwise]
    if any(otherwise):
        cases.append(Compound("case _", otherwise))
    return [Compound(f"match {subject}", cases, all_exit and exits(otherwise))]


def _is_no_match(otherwise: ir.Block) -> bool:
    return len(otherwise) == 1 and isinstance(otherwise[0], ir.Raise)


def _reads_better_as_if(node: ir.Match) -> bool:
    patterns = [pattern for clause in node.clauses for pattern in clause.patterns]
    if not any(map(_has_shape, patterns)):
        return True
    return len(node.clauses) == 1 and all(
        isinstance(pattern, ir.Equals) or not _has_shape(pattern) for pattern in patterns
    )


def _has_shape(pattern: ir.Pattern) -> bool:
    """Whether a `case` line would show what it matches."""
    if isinstance(pattern, ir.Capture):
        return pattern.pattern is not None and _has_shape(pattern.pattern)
    return not isinstance(pattern, ir.Wildcard) and is_native(pattern)


def _chain(scope: Scope, node: ir.Match, block: BlockPrinter) -> Suite:
    arms = []
    for clause in node.clauses:
        conditions = Conditions(scope, clause.patterns, clause.guard)
        for pattern, subject in zip(clause.patterns, node.subjects, strict=True):
            if not isinstance(pattern, ir.Wildcard):
                conditions.require(pattern, _place(scope, subject))
        opening = conditions.finish()
        arms.append((all_of(conditions.tests), opening + block(scope, clause.body)))
    suite = block(scope, node.otherwise)
    for test, body in reversed(arms):
        suite = branch(test, body, suite)
    return suite


def _place(scope: Scope, subject: ir.Var | ir.JobField) -> Place:
    root = subject if isinstance(subject, ir.Var) else subject.job
    return Place(expression(scope, subject), scope.name(root), subject)


def _assign_subject(
    scope: Scope, subjects: tuple[ir.Var | ir.JobField, ...], value: ir.Expr | None
) -> Suite:
    if value is None or not isinstance(subjects[0], ir.Var):
        return []
    name = scope.name(subjects[0])
    return [Assignment(name, expression(scope, value), scope.annotation(name))]


def destructure(scope: Scope, node: ir.Destructure, block: BlockPrinter) -> Suite:
    if short := _shorthand(scope, node):
        return short
    if _test_count(node.pattern, node.any_error) > _MOST_TESTS and is_native(node.pattern):
        clause = ir.Clause((node.pattern,), node.guard, ())
        return match(scope, ir.Match((node.subject,), (clause,), node.otherwise, node.value), block)
    start = _assign_subject(scope, (node.subject,), node.value)
    conditions = Conditions(scope, (node.pattern,), node.guard, node.any_error)
    conditions.require(node.pattern, _place(scope, node.subject))
    opening = conditions.finish()
    if not conditions.tests:
        return start + opening
    check = branch(negation(all_of(conditions.tests)), block(scope, node.otherwise), [])
    return start + check + opening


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


def _shorthand(scope: Scope, node: ir.Destructure) -> Suite | None:
    """`pattern = value` as one line, for the commonest patterns."""
    match node.otherwise:
        case [ir.Raise(ir.ExceptionOf(error, fields))] if node.guard is None:
            pass
        case _:
            return None
    if not (node.any_error or error == "MatchError") or not _is_short(node):
        return None
    start: Suite = []
    subject = node.subject
    own_reads = sum(value is subject for _, value in fields)
    is_needed = isinstance(subject, ir.Var) and (
        subject.uses > own_reads or scope.matches[subject] > 1
    )
    if node.value and not is_needed:
        value = expression(scope, node.value)
    else:
        start, value = _assign_subject(scope, (subject,), node.value), expression(scope, subject)
    return [*start, _one_line(scope, node.pattern, value)]


def _is_short(node: ir.Destructure) -> bool:
    match node.pattern:
        case ir.Equals():
            return True
        case ir.TuplePattern((ir.Equals(ir.Atom("ok")), inner)):
            return _is_leaf(inner)
        case ir.TuplePattern(items):
            return all(map(_is_leaf, items))
        case ir.MapPattern([(ir.Atom() | ir.Literal(str()), ir.Capture(_, None))], None):
            return node.any_error
    return False


def _is_leaf(pattern: ir.Pattern) -> bool:
    return isinstance(pattern, ir.Wildcard) or (
        isinstance(pattern, ir.Capture) and pattern.pattern is None
    )


def _one_line(scope: Scope, pattern: ir.Pattern, value: Code) -> Assignment | str:
    file = scope.file
    leaves: tuple[ir.Pattern, ...] = ()
    match pattern:
        case ir.Equals(wanted):
            value = call(file.ex("expect", "matching"), value, expression(scope, wanted))
        case ir.TuplePattern((ir.Equals(), inner)):
            leaves, value = (inner,), call(file.ex("unwrap", "matching"), value)
        case ir.TuplePattern(leaves):
            value = call(file.ex("unpack", "matching"), value, str(len(leaves)))
            value = Code(f"{value.text}[0]") if len(leaves) == 1 else value
        case ir.MapPattern([(key, inner)]):
            leaves, value = (inner,), Code(f"{value.at(PRIMARY)}[{expression(scope, key).text}]")
    names = [scope.name(leaf.var) if isinstance(leaf, ir.Capture) else "_" for leaf in leaves]
    if set(names) <= {"_"}:
        return value.text
    return Assignment(", ".join(names), value)

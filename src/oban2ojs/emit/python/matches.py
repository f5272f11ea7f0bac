"""Prints `Match` and `Destructure`: as `match`, as `if`, or as one assignment."""

from collections.abc import Callable
from typing import TypeAlias

from oban2ojs import ir
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.branching import branch
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.patterns import case, is_native
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Suite
from oban2ojs.ir.facts import walk

BlockPrinter: TypeAlias = Callable[[Scope, ir.Block], Suite]

_COMPOUND = (py.If, py.Match, py.Loop, py.Try, py.Function)


def match(scope: Scope, node: ir.Match, block: BlockPrinter) -> Suite:
    columns = [
        column
        for column in range(len(node.subjects))
        if any(not isinstance(clause.patterns[column], ir.Wildcard) for clause in node.clauses)
    ]
    if _reads_better_as_if(node):
        start = assign_subject(scope, node.subjects[0], node.value, is_tested=bool(columns))
        return start + _chain(scope, node, block)
    value = node.value and expression(scope, node.value)
    places = [place_of(scope, node.subjects[column]) for column in columns]
    subject = py.together(place.code for place in places)
    if value and isinstance(var := node.subjects[0], ir.Var):
        are_native = all(is_native(clause.patterns[0]) for clause in node.clauses)
        if scope.known.is_needed(var) or not are_native:
            subject = py.Named(scope.declare(var), value)
        else:
            subject, places = value, [Place(value, "", node.value)]
    cases: list[py.Case] = []
    can_extend = False
    for clause in node.clauses:
        patterns = [clause.patterns[column] for column in columns]
        printed = case(scope, patterns, clause.guard, places)
        printed.body += block(scope, clause.body)
        is_plain = len(patterns) == 1 and _is_alternative(clause, patterns[0])
        if is_plain and can_extend and printed.body == cases[-1].body:
            cases[-1].alternatives += printed.alternatives
        else:
            cases.append(printed)
        can_extend = is_plain
    all_leave = all(py.leaves(one.body) for one in cases)
    otherwise = block(scope, node.otherwise)
    # With `case _`, a loop's last `continue` can go.
    goes_round = any(one.body[-1:] == [py.Continue()] for one in cases) and len(otherwise) == 1
    if all_leave and not goes_round and not _is_short_answer(otherwise):
        return [py.Match(subject, cases), *otherwise]
    if not py.is_blank(otherwise):
        cases.append(py.Case([py.ANYTHING], None, otherwise))
    return [py.Match(subject, cases, all_leave and py.leaves(otherwise))]


def _is_alternative(clause: ir.Clause, pattern: ir.Pattern) -> bool:
    """Whether it can stand beside `|`: it binds nothing and needs no guard."""
    return clause.guard is None and all(
        not isinstance(node, ir.Capture) and (not isinstance(node, ir.Pattern) or is_native(node))
        for node in walk([pattern])
    )


def _is_short_answer(otherwise: Suite) -> bool:
    """A short `case _` reads as one of the cases; an error or a long one, as what comes after."""
    code = py.code(otherwise)
    is_flat = not any(isinstance(statement, _COMPOUND) for statement in code)
    return is_flat and 0 < len(code) <= 2 and isinstance(code[-1], py.Return)


def _reads_better_as_if(node: ir.Match) -> bool:
    patterns = [pattern for clause in node.clauses for pattern in clause.patterns]
    if not any(map(_has_shape, patterns)):
        return True
    match node.clauses:
        case [ir.Clause(body=[ir.Assign(_, ir.Literal(True)) | ir.Return(ir.Literal(True))])]:
            return True  # `match?`
        case [_]:
            return all(_is_constant(pattern) or not _has_shape(pattern) for pattern in patterns)
    return False


def _is_constant(pattern: ir.Pattern) -> bool:
    is_empty = isinstance(pattern, ir.ListPattern) and not pattern.items
    return is_empty or isinstance(pattern, ir.Equals)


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
                conditions.require(pattern, place_of(scope, subject))
        opening = conditions.finish()
        arms.append((py.all_of(conditions.tests), opening + block(scope, clause.body)))
    suite = block(scope, node.otherwise)
    for test, body in reversed(arms):
        suite = branch(test, body, suite)
    return suite


def place_of(scope: Scope, subject: ir.Var | ir.JobField) -> Place:
    root = subject if isinstance(subject, ir.Var) else subject.job
    return Place(expression(scope, subject), scope.name(root), subject)


def assign_subject(
    scope: Scope, subject: ir.Var | ir.JobField, value: ir.Expr | None, is_tested: bool = True
) -> Suite:
    if value is None or not isinstance(subject, ir.Var):
        return []
    code = expression(scope, value)
    is_read = is_tested or scope.known.is_needed(subject)
    return scope.assignment(subject, code) if is_read else [py.Assign(py.ANYTHING, code)]

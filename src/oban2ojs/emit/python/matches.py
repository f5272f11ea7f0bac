"""Prints `Match` and `Destructure`: as `match`, as `if`, or as one assignment."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from oban2ojs import ir
from oban2ojs.emit.python import layout
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.branching import branch
from oban2ojs.emit.python.conditions import Conditions
from oban2ojs.emit.python.coverage import covers, rules_out_class
from oban2ojs.emit.python.expressions import expression, fitted
from oban2ojs.emit.python.fitting import expect
from oban2ojs.emit.python.patterns import case, is_native
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Expr, Suite
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import is_irrefutable, walk
from oban2ojs.passes.inference.patterns import only_raises
from oban2ojs.passes.patterns import binds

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
    var = node.subjects[0]
    value = node.value and isinstance(var, ir.Var) and given_to(scope, var, node.value)
    places = [place_of(scope, node.subjects[column]) for column in columns]
    if node.value and isinstance(var, ir.Var) and var.mutable:
        # A type checker narrows a variable to what it has just been given.
        places = [places[0]._replace(value=None, type=scope.type(node.value))]
    subject = py.together(place.code for place in places)
    if value and isinstance(var, ir.Var):
        subject = py.Named(scope.declare(var), value)
    cases: list[py.Case] = []
    can_extend = is_closed = False
    for clause in node.clauses:
        patterns = [clause.patterns[column] for column in columns]
        here = [_in_clause(scope, places[at], clause, column) for at, column in enumerate(columns)]
        if _is_last(node, clause):
            is_closed = (
                len(patterns) == 1
                and scope.sight.is_declared(node.value or places[0].value or var)
                and not clause.guard
                and covers(scope, patterns[0], here[0].type)
                and rules_out_class(scope, patterns[0])
            )
            if not is_closed and _needs_no_test(node, clause):
                patterns, is_closed = [ir.Wildcard()], True
        with _followed(scope, clause, patterns):
            printed = case(scope, patterns, clause.guard, here[: len(patterns)])
            printed.body += block(scope, clause.body)
        is_plain = len(patterns) == 1 and _is_alternative(clause, patterns[0]) and not printed.guard
        is_plain &= printed.alternatives != [py.ANYTHING]
        if is_plain and can_extend and printed.body == cases[-1].body:
            cases[-1].alternatives += printed.alternatives
        else:
            cases.append(printed)
        can_extend = is_plain
    last = cases[-1]
    is_closed |= last.alternatives == [py.ANYTHING] and not last.guard and not node.otherwise
    all_leave = all(py.leaves(one.body) for one in cases)
    otherwise = [] if is_closed else block(scope, node.otherwise)
    if is_closed:
        if isinstance(subject, py.Named) and isinstance(var, ir.Var) and var.synthetic:
            lines = "\n".join(layout.lines([py.Match(py.ANYTHING, cases)]))
            subject = subject if re.search(rf"\b{subject.name.text}\b", lines) else subject.value
        return [py.Match(subject, cases, all_leave)]
    if node.is_total and all_leave and not node.otherwise:
        # A type checker does not see that no value is left, and would go on past it.
        whole = py.together(place.code for place in places)
        otherwise = [py.Raise(py.call(scope.file.ex("CaseClauseError"), whole))]
    # With `case _`, a loop's last `continue` can go.
    goes_round = any(one.body[-1:] == [py.Continue()] for one in cases) and len(otherwise) == 1
    if all_leave and not goes_round and not _is_short_answer(otherwise):
        return [py.Match(subject, cases), *otherwise]
    if not py.is_blank(otherwise):
        cases.append(py.Case([py.ANYTHING], None, otherwise))
    return [py.Match(subject, cases, all_leave and py.leaves(otherwise))]


def _is_last(node: ir.Match, clause: ir.Clause) -> bool:
    """Whether only an error that cannot happen comes after it."""
    return node.is_total and clause is node.clauses[-1] and is_generated(node.otherwise)


def is_generated(otherwise: ir.Block) -> bool:
    match otherwise:
        case [] | [ir.Return(ir.Var() | ir.Narrowed())]:
            return True
    return only_raises(otherwise)


def _needs_no_test(node: ir.Match, clause: ir.Clause) -> bool:
    """Among several, the last says more with its pattern than as `case _`."""
    return len(node.clauses) <= 2 and not clause.guard and not any(map(binds, clause.patterns))


def _in_clause(scope: Scope, place: Place, clause: ir.Clause, column: int) -> Place:
    if not clause.types or place.value is None:
        return place
    return place._replace(type=scope.sight.narrowed(place.value, clause.types[column]))


@contextmanager
def _followed(scope: Scope, clause: ir.Clause, patterns: Sequence[ir.Pattern]) -> Iterator[None]:
    """Past a clause, a type checker knows of its tests only if they ruled out a whole class."""
    count = len(scope.sight.tests)
    tested = [pattern for pattern in patterns if not is_irrefutable(pattern)]
    yield
    match tested:
        case [pattern] if not clause.guard and rules_out_class(scope, pattern):
            del scope.sight.tests[count + 1 :]
        case [] if not isinstance(clause.guard, ir.Logic):
            del scope.sight.tests[count + 1 :]
        case _:
            del scope.sight.tests[count:]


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
        case [first, last] if _is_last(node, last) and not any(map(binds, last.patterns)):
            return all(_is_constant(one) or not _has_shape(one) for one in first.patterns)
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
    suite: Suite | None = None
    for clause in node.clauses:
        is_last = _is_last(node, clause)
        if is_last and not clause.guard and not any(map(binds, clause.patterns)):
            suite = block(scope, clause.body)
            break
        conditions = Conditions(scope, clause.patterns, clause.guard, must_test=not is_last)
        places = [
            _in_clause(scope, place_of(scope, subject), clause, column)
            for column, subject in enumerate(node.subjects)
        ]
        with _followed(scope, clause, clause.patterns):
            for pattern, place in zip(clause.patterns, places, strict=True):
                if not isinstance(pattern, ir.Wildcard):
                    conditions.require(pattern, place)
            body = conditions.finish() + block(scope, clause.body)
        if is_last and not conditions.tests:
            suite = body
        else:
            arms.append((py.all_of(conditions.tests), body))
    if suite is None:
        suite = block(scope, node.otherwise)
    for test, body in reversed(arms):
        suite = tested(scope, test, body, suite)
    return suite


def tested(scope: Scope, test: Expr, then: Suite, otherwise: Suite) -> Suite:
    """`branch`. After a test of a class, a linter takes no error of Python's but TypeError."""

    def own(statement: py.Statement) -> py.Statement:
        match statement:
            case py.Raise(py.Call(py.Name("RuntimeError"), given)):
                if "isinstance(" in layout.text(test):
                    return replace(statement, value=py.Call(scope.file.ex("error"), given))
        return statement

    rest = otherwise if py.leaves(then) else list(map(own, otherwise))
    return branch(test, list(map(own, then)), rest)


def place_of(scope: Scope, subject: ir.Var | ir.JobField, known: ty.Type = ty.ANY) -> Place:
    root = subject if isinstance(subject, ir.Var) else subject.job
    type = scope.type(subject) if known is ty.ANY else scope.sight.narrowed(subject, known)
    return Place(expression(scope, subject), scope.name(root), subject, type)


def given_to(scope: Scope, var: ir.Var, value: ir.Expr) -> Expr:
    """The value, for an assignment to the variable."""
    if scope.sight.is_declared(value):
        scope.sight.declared.add(var)
    if declared := scope.declared(var):
        return fitted(scope, value, declared)
    expect(scope, value, scope.hint(var.type))
    code = expression(scope, value)
    is_seen = isinstance(code, py.Comprehension)  # though it stands for a call of the library
    if isinstance(code, py.Comprehension) and isinstance(code.item, py.Dict):
        scope.annotate(var)
    scope.sight.bind(var, scope.type(value), None if is_seen else scope.sight.hint(value))
    return code


def assign_subject(
    scope: Scope, subject: ir.Var | ir.JobField, value: ir.Expr | None, is_tested: bool = True
) -> Suite:
    if value is None or not isinstance(subject, ir.Var):
        return []
    code = given_to(scope, subject, value)
    is_read = is_tested or scope.known.is_needed(subject)
    return scope.assignment(subject, code) if is_read else [py.Assign(py.ANYTHING, code)]

"""The plainest way to write a branch: a guard clause, one merged test, or an expression."""

from dataclasses import replace

from oban2ojs.emit.python import layout
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.syntax import Expr, Suite

_LONGEST_CHOICE = 80


def branch(test: Expr, then: Suite, otherwise: Suite) -> Suite:
    if py.code(otherwise) and py.is_blank(then):
        return branch(py.negation(test), otherwise, [])
    if py.leaves(then):
        return with_answer([*_merged(test, then, []), *otherwise])
    match then, otherwise:
        case [py.Assign(target, first, annotation)], [py.Assign(other, second)] if (
            target == other and first and second
        ):
            if value := _logic(test, first, second) or _choice(test, first, second):
                return [py.Assign(target, value, annotation)]
    return _merged(test, then, otherwise)


def _logic(test: Expr, then: Expr, otherwise: Expr) -> Expr | None:
    """A choice that `and` or `or` can make, since `test` is always a boolean."""
    if (then, otherwise) == (py.TRUE, py.FALSE):
        return test
    if (then, otherwise) == (py.FALSE, py.TRUE):
        return py.negation(test)
    if not _fits(test, then, otherwise):
        return None
    if then == py.TRUE or (then == test and isinstance(test, py.Name)):
        return py.any_of([test, otherwise])
    return py.all_of([test, then]) if otherwise == py.FALSE else None


def _choice(test: Expr, then: Expr, otherwise: Expr) -> Expr | None:
    return py.Choice(test, then, otherwise) if _fits(test, then, otherwise) else None


def _fits(test: Expr, then: Expr, otherwise: Expr) -> bool:
    return (
        then != otherwise
        and min(map(layout.precedence, (then, otherwise))) > layout.CHOICE
        and sum(len(layout.text(part)) for part in (test, then, otherwise)) < _LONGEST_CHOICE
    )


def _merged(test: Expr, then: Suite, otherwise: Suite) -> Suite:
    match py.code(then), otherwise:
        case [py.If(inner, body, [])], []:
            return [*py.remarks(then), py.If(py.all_of([test, inner]), body, [])]
        case code, [py.If(second, body, rest)] if code == py.code(body):
            return _merged(py.any_of([test, second]), [*py.remarks(body), *then], rest)
    return [py.If(test, then, otherwise)]


def with_answer(suite: Suite) -> Suite:
    """Turns a closing `if test: return a` and `return b` into one `return`, where it can."""
    match py.code(suite)[-2:]:
        case [py.If(test, then, []) as choice, py.Return(second) as last] if last != py.RETURN:
            match py.code(then):
                case [py.Return(first) as early] if early != py.RETURN and (
                    answer := _answer(test, first, second)
                ):
                    start = next(place for place, each in enumerate(suite) if each is choice)
                    return [*suite[:start], *py.remarks([*then, *suite[start:]]), py.Return(answer)]
    return suite


def _answer(test: Expr, first: Expr, second: Expr) -> Expr | None:
    if isinstance(first, py.Name) and test == py.Comparison(first, "is not", second):
        return first
    return _logic(test, first, second)


def without_last(suite: Suite, ending: py.Statement) -> Suite:
    """A body, less each `continue` or `return` that stands where the body ends anyway."""
    match suite[-1:]:
        case [last] if last == ending:
            rest = suite[:-1]
            while rest[-1:] == [py.BLANK]:
                rest = rest[:-1]
            return without_last(rest, ending) if isinstance(ending, py.Return) else rest
        case [py.If(test, then, otherwise)]:
            ends = without_last(then, ending), without_last(otherwise, ending)
            return [*suite[:-1], *branch(test, *ends)]
        case [py.Match(subject, cases)]:
            cases = [replace(case, body=without_last(case.body, ending)) for case in cases]
            return [*suite[:-1], py.Match(subject, cases)]
    return suite

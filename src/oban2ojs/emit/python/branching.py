"""The plainest way to write a branch: a guard clause, one merged test, or an expression."""

from oban2ojs.emit.python.syntax import (
    TERNARY,
    Assignment,
    Code,
    Compound,
    Conditional,
    Suite,
    all_of,
    any_of,
    code_of,
    exits,
    is_remark,
    negation,
    ternary,
)

_LONGEST_TERNARY = 88
_ANSWERS = {("return True", "return False"), ("return False", "return True")}


def branch(test: Code, then: Suite, otherwise: Suite) -> Suite:
    if code_of(otherwise) and not any(then):
        return branch(negation(test), otherwise, [])
    if exits(then):
        return with_answer([*_merged(test, then, []), *otherwise])
    match then, otherwise:
        case [Assignment() as first], [Assignment() as second] if _fit(test, first, second):
            value = ternary(test, first.value, second.value)
            return [Assignment(first.target, value, first.annotation or second.annotation)]
    return _merged(test, then, otherwise)


def _fit(test: Code, first: Assignment, second: Assignment) -> bool:
    return (
        first.target == second.target
        and first.value != second.value
        and min(first.value.precedence, second.value.precedence) > TERNARY
        and len(test.text + first.value.text + second.value.text) < _LONGEST_TERNARY
    )


def _merged(test: Code, then: Suite, otherwise: Suite) -> Suite:
    match code_of(then), otherwise:
        case [Conditional(inner, body, [])], []:
            remarks = filter(is_remark, then)
            return [*remarks, Conditional(all_of([test, inner]), body, [])]
        case code, [Conditional(second, body, rest)] if code == code_of(body):
            remarks = filter(is_remark, body)
            return _merged(any_of([test, second]), [*remarks, *then], rest)
    return [Conditional(test, then, otherwise)]


def with_answer(suite: Suite) -> Suite:
    """Turns a closing `if test: return True` and `return False` into `return test`."""
    match code_of(suite)[-2:]:
        case [Conditional(test, then, []) as choice, str(last)]:
            first = code_of(then)
            if len(first) == 1 and isinstance(first[0], str) and (first[0], last) in _ANSWERS:
                start = next(place for place, each in enumerate(suite) if each is choice)
                remarks = filter(is_remark, [*then, *suite[start:]])
                answer = test if last == "return False" else negation(test)
                return [*suite[:start], *remarks, f"return {answer.text}"]
    return suite


def without_last_continue(suite: Suite) -> Suite:
    """A loop's body, less each `continue` that stands where the body ends anyway."""
    match suite[-1:]:
        case ["continue"]:
            return suite[:-1]
        case [Conditional(test, then, otherwise)]:
            ends = without_last_continue(then), without_last_continue(otherwise)
            return [*suite[:-1], *branch(test, *ends)]
        case [Compound(header, body)] if header.startswith("match "):
            cases: Suite = [
                Compound(case.header, without_last_continue(case.body))
                if isinstance(case, Compound)
                else case
                for case in body
            ]
            return [*suite[:-1], Compound(header, cases)]
    return suite

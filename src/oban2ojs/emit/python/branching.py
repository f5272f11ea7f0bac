"""The plainest way to write a branch: a guard clause, one merged test, or an expression."""

from oban2ojs.emit.python.syntax import (
    OR,
    TERNARY,
    Assignment,
    Code,
    Compound,
    Conditional,
    Return,
    Suite,
    all_of,
    any_of,
    code_of,
    exits,
    is_remark,
    negation,
)

_LONGEST_CHOICE = 80


def branch(test: Code, then: Suite, otherwise: Suite) -> Suite:
    if code_of(otherwise) and not any(then):
        return branch(negation(test), otherwise, [])
    if exits(then):
        return with_answer([*_merged(test, then, []), *otherwise])
    match then, otherwise:
        case [Assignment(target, first, annotation)], [Assignment(other, second)] if (
            target == other
            and (value := _logic(test, first, second) or _ternary(test, first, second))
        ):
            return [Assignment(target, value, annotation)]
    return _merged(test, then, otherwise)


def _logic(test: Code, then: Code, otherwise: Code) -> Code | None:
    """A choice that `and` or `or` can make, since `test` is always a boolean."""
    match then.text, otherwise.text:
        case "True", "False":
            return test
        case "False", "True":
            return negation(test)
        case _ if not _fits(test, then, otherwise):
            return None
        case first, _ if first == "True" or (first == test.text and first.isidentifier()):
            return any_of([test, otherwise])
        case _, "False":
            return all_of([test, then])
    return None


def _ternary(test: Code, then: Code, otherwise: Code) -> Code | None:
    if not _fits(test, then, otherwise):
        return None
    return Code(f"{then.text} if {test.at(OR)} else {otherwise.text}", TERNARY)


def _fits(test: Code, then: Code, otherwise: Code) -> bool:
    return (
        then != otherwise
        and min(then.precedence, otherwise.precedence) > TERNARY
        and len(test.text + then.text + otherwise.text) < _LONGEST_CHOICE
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
    """Turns a closing `if test: return a` and `return b` into one `return`, where it can."""
    match code_of(suite)[-2:]:
        case [Conditional(test, then, []) as choice, Return(second)]:
            match code_of(then):
                case [Return(first)] if answer := _answer(test, first, second):
                    start = next(place for place, each in enumerate(suite) if each is choice)
                    remarks = filter(is_remark, [*then, *suite[start:]])
                    return [*suite[:start], *remarks, Return(answer)]
    return suite


def _answer(test: Code, first: Code, second: Code) -> Code | None:
    if test.text == f"{first.text} is not {second.text}" and first.text.isidentifier():
        return first
    return _logic(test, first, second)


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

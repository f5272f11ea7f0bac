"""Pieces of Python source: expressions that know their precedence, and suites of statements."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

# STRINGS is several string literals side by side.
LAMBDA, TERNARY, OR, AND, NOT, COMPARISON, SUM, PRODUCT, UNARY, STRINGS, PRIMARY = range(11)

_OPPOSITES = {"==": "!=", "is": "is not", "in": "not in", "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}

# Python's compiler refuses more than 100 levels of indentation and 20 nested loops and handlers.
_MOST_INDENTS = 95
_MOST_BLOCKS = 19
_BLOCKS = {"for": 1, "while": 1, "try": 2, "except": 3, "finally": 2}


class TooDeep(Exception):
    """The code nests further than Python compiles."""


class Code(NamedTuple):
    text: str
    precedence: int = PRIMARY
    opposite: Code | None = None  # a better spelling of `not text`

    def at(self, precedence: int) -> str:
        """The text, in parentheses if it binds less tightly than its place needs."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def call(function: str, *arguments: Code | str) -> Code:
    texts = (part if isinstance(part, str) else part.text for part in arguments)
    return Code(f"{function}({', '.join(texts)})")


def element(code: Code) -> str:
    """In a list or tuple, strings side by side would look like a forgotten comma."""
    return f"({code.text})" if code.precedence == STRINGS else code.text


def list_display(items: list[Code]) -> Code:
    return Code(f"[{', '.join(map(element, items))}]")


def unpacked(code: Code) -> Code:
    return Code(f"*{code.at(SUM)}")


def tuple_display(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def comparison(left: Code, operator: str, right: Code) -> Code:
    first, second = left.at(SUM), right.at(SUM)
    opposite = Code(f"{first} {_OPPOSITES[operator]} {second}", COMPARISON)
    return Code(f"{first} {operator} {second}", COMPARISON, opposite)


def negation(test: Code) -> Code:
    if test.opposite:
        return Code(test.opposite.text, test.opposite.precedence, test._replace(opposite=None))
    return Code(f"not {test.at(PRIMARY)}", NOT, test)


def all_of(tests: list[Code]) -> Code:
    if len(tests) == 1:
        return tests[0]
    return Code(" and ".join(test.at(AND) for test in tests) or "True", AND)


def any_of(tests: list[Code]) -> Code:
    return Code(" or ".join(test.at(OR) for test in tests), OR)


@dataclass(slots=True)
class Assignment:
    target: str
    value: Code
    annotation: str = ""


@dataclass(slots=True)
class Return:
    value: Code


@dataclass(slots=True)
class Compound:
    """A header line, without its colon, and the suite under it."""

    header: str
    body: Suite
    exits: bool = False  # control never reaches the statement after this one


@dataclass(slots=True)
class Conditional:
    test: Code
    then: Suite
    otherwise: Suite


class Placeholder(str):
    """A `raise` that is no exit, since the user will replace it with code that goes on."""


# A string is a simple statement, comment lines, or empty for a blank line.
Statement: TypeAlias = str | Assignment | Return | Compound | Conditional
Suite: TypeAlias = list[Statement]


def is_remark(statement: Statement) -> bool:
    return isinstance(statement, str) and statement[:1] in ("", "#")


def code_of(suite: Suite) -> Suite:
    return [statement for statement in suite if not is_remark(statement)]


def exits(suite: Suite) -> bool:
    match code_of(suite)[-1:]:
        case [str(line)] if not isinstance(line, Placeholder):
            return line.partition(" ")[0] in ("raise", "continue")
        case [Return()]:
            return True
        case [Compound() as last]:
            return last.exits
    return False


def lines(suite: Suite, indents: int = 0, blocks: int = 0) -> Iterator[str]:
    if indents > _MOST_INDENTS or blocks > _MOST_BLOCKS:
        raise TooDeep
    margin = "    " * indents
    for statement in _trimmed(suite):
        match statement:
            case str():
                yield from (margin + line if line else "" for line in statement.split("\n"))
            case Assignment(target, value, annotation):
                yield f"{margin}{target}{annotation and ': '}{annotation} = {value.text}"
            case Return(value):
                yield f"{margin}return {value.text}"
            case Compound(header, body):
                yield f"{margin}{header}:"
                word = header.partition(" ")[0]
                inner = 0 if word == "def" else blocks + _BLOCKS.get(word, 0)
                yield from lines(body, indents + 1, inner)
            case Conditional():
                yield from lines(list(_arms(statement)), indents, blocks)
    if indents and not code_of(suite):
        yield f"{margin}pass"


def _arms(first: Conditional) -> Iterable[Compound]:
    yield Compound(f"if {first.test.text}", first.then)
    rest = first.otherwise
    while len(rest) == 1 and isinstance(rest[0], Conditional):
        yield Compound(f"elif {rest[0].test.text}", rest[0].then)
        rest = rest[0].otherwise
    if rest:
        yield Compound("else", rest)


def _trimmed(suite: Suite) -> Suite:
    filled = [place for place, statement in enumerate(suite) if statement != ""]
    return suite[filled[0] : filled[-1] + 1] if filled else []

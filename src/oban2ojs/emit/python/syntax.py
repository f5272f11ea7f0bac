"""The part of Python's syntax that translated bodies use. `layout` turns it into text.

Nodes compare by what they hold. A `case` pattern is made of the expression nodes that look like it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import TypeAlias

from oban2ojs.emit.python import literals

_OPPOSITES = {"==": "!=", "is": "is not", "in": "not in", "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


@dataclass(slots=True)
class Name:
    """A variable, or a dotted name from outside the function."""

    text: str


@dataclass(slots=True)
class Literal:
    text: str


@dataclass(slots=True)
class Strings:
    """String literals side by side, which the formatter may put on lines of their own."""

    pieces: list[str]


@dataclass(slots=True)
class Attribute:
    target: Expr
    name: str


@dataclass(slots=True)
class Index:
    target: Expr
    key: Expr


@dataclass(slots=True)
class Slice:
    """As the key of an Index."""

    start: int | None = None
    stop: int | None = None


@dataclass(slots=True)
class Call:
    function: Expr
    arguments: list[Expr]


@dataclass(slots=True)
class Keyword:
    """`name=value`, as an argument."""

    name: str
    value: Expr


@dataclass(slots=True)
class Unpacked:
    value: Expr
    stars: str = "*"


@dataclass(slots=True)
class List:
    items: list[Expr]


@dataclass(slots=True)
class Tuple:
    items: list[Expr]
    is_bare: bool = False  # it has no parentheses


@dataclass(slots=True)
class Dict:
    entries: list[tuple[Expr, Expr]]


@dataclass(slots=True)
class Negative:
    operand: Expr


@dataclass(slots=True)
class Arithmetic:
    left: Expr
    operator: str
    right: Expr


@dataclass(slots=True)
class Sum:
    """Strings joined by `+`."""

    operands: list[Expr]


@dataclass(slots=True)
class Comparison:
    left: Expr
    operator: str
    right: Expr


@dataclass(slots=True)
class Between:
    first: Expr
    value: Expr
    last: Expr
    operators: tuple[str, str] = ("<=", "<=")


@dataclass(slots=True)
class Not:
    operand: Expr


@dataclass(slots=True)
class Logic:
    operator: str
    operands: list[Expr]


@dataclass(slots=True)
class Choice:
    test: Expr
    then: Expr
    otherwise: Expr


@dataclass(slots=True)
class Named:
    """`name := value`."""

    name: Name
    value: Expr


@dataclass(slots=True)
class Parameter:
    name: str
    annotation: Expr | None = None
    default: Expr | None = None


@dataclass(slots=True)
class Lambda:
    parameters: list[Parameter]
    body: Expr


@dataclass(slots=True)
class Each:
    """The head of a `for`, as a statement or in a comprehension."""

    target: Expr
    source: Expr


@dataclass(slots=True)
class Comprehension:
    item: Expr
    clauses: list[Each | Expr]  # an expression is a filter
    is_list: bool = True  # otherwise it is the only argument of a call


@dataclass(slots=True)
class As:
    """A pattern with a name for all that it matches."""

    pattern: Expr
    name: Name


Expr: TypeAlias = (
    Name | Literal | Strings | Attribute | Index | Slice | Call | Keyword | Unpacked | List | Tuple
    | Dict | Negative | Arithmetic | Sum | Comparison | Between | Not | Logic | Choice | Named
    | Lambda | Comprehension | As
)  # fmt: skip


@dataclass(slots=True)
class Comment:
    text: str  # with its `#`; empty for a blank line


@dataclass(slots=True)
class Evaluate:
    value: Expr


@dataclass(slots=True)
class Assign:
    target: Expr
    value: Expr | None  # None only declares the type
    annotation: Expr | None = None


@dataclass(slots=True)
class Delete:
    target: Expr


@dataclass(slots=True)
class Return:
    value: Expr


@dataclass(slots=True)
class Raise:
    value: Expr | None = None
    leaves: bool = True  # not if the user will replace it with code that goes on


@dataclass(slots=True)
class Continue:
    """Goes on with the innermost loop."""


@dataclass(slots=True)
class If:
    test: Expr
    then: Suite
    otherwise: Suite


@dataclass(slots=True)
class Case:
    alternatives: list[Expr]
    guard: Expr | None
    body: Suite


@dataclass(slots=True)
class Match:
    subject: Expr
    cases: list[Case]
    leaves: bool = False


@dataclass(slots=True)
class Loop:
    head: Each | None  # None is `while True`
    body: Suite


@dataclass(slots=True)
class Except:
    kind: Expr
    name: str | None
    body: Suite


@dataclass(slots=True)
class Try:
    body: Suite
    handlers: list[Except]
    after: Suite
    leaves: bool


@dataclass(slots=True)
class Function:
    name: str
    parameters: list[Parameter]
    result: Expr
    body: Suite
    decorators: list[Expr] = field(default_factory=list)


@dataclass(slots=True)
class Class:
    head: Call  # its name and its bases
    body: Suite


Statement: TypeAlias = (
    Comment | Evaluate | Assign | Delete | Return | Raise | Continue | If | Match | Loop | Try
    | Function | Class
)  # fmt: skip
Suite: TypeAlias = list[Statement]

TRUE, FALSE, NONE = Literal("True"), Literal("False"), Literal("None")
RETURN = Return(Literal(""))
ANYTHING = Name("_")
BLANK = Comment("")
# The parameters after this one are keywords only.
STAR = Parameter("*")


def string(text: str) -> Literal:
    return Literal(literals.string(text))


def number(value: int) -> Literal:
    return Literal(str(value))


def call(function: Expr | str, *arguments: Expr) -> Call:
    """A `str` names a builtin."""
    return Call(Name(function) if isinstance(function, str) else function, list(arguments))


def method(target: Expr, name: str, *arguments: Expr) -> Call:
    return call(Attribute(target, name), *arguments)


def together(items: Iterable[Expr]) -> Expr:
    """`a, b`, or a lone item as it is."""
    first, *rest = items
    return Tuple([first, *rest], is_bare=True) if rest else first


def negation(test: Expr) -> Expr:
    match test:
        case Not(operand):
            return operand
        case Comparison(left, operator, right):
            return Comparison(left, _OPPOSITES[operator], right)
        case Logic(operator, operands) if any(map(_is_negative, operands)):
            return _joined("or" if operator == "and" else "and", list(map(negation, operands)))
    return Not(test)


def _is_negative(test: Expr) -> bool:
    is_unequal = isinstance(test, Comparison) and test.operator in ("is not", "!=", "not in")
    return is_unequal or isinstance(test, Not)


def all_of(tests: list[Expr]) -> Expr:
    return _joined("and", tests) if tests else TRUE


def any_of(tests: list[Expr]) -> Expr:
    return _joined("or", tests)


def _joined(operator: str, tests: list[Expr]) -> Expr:
    operands: list[Expr] = []
    for test in tests:
        is_alike = isinstance(test, Logic) and test.operator == operator
        for operand in test.operands if isinstance(test, Logic) and is_alike else [test]:
            if operands and (both := _as_one(operator, operands[-1], operand)):
                operands[-1] = both
            else:
                operands.append(operand)
    return Logic(operator, operands) if len(operands) > 1 else operands[0]


def _as_one(operator: str, left: Expr, right: Expr) -> Expr | None:
    match left, right:
        case Call(Name("isinstance"), [value, one]), Call(Name("isinstance"), [same, other]) if (
            value == same and _is_place(value)
        ):
            classes = _classes(one) + [new for new in _classes(other) if new not in _classes(one)]
            if operator == "or" or one == other:
                union = reduce(lambda a, b: Arithmetic(a, "|", b), classes)
                return call("isinstance", value, union)
    return _chained(left, right) if operator == "and" else None


def _classes(union: Expr) -> list[Expr]:
    return (
        _classes(union.left) + _classes(union.right) if isinstance(union, Arithmetic) else [union]
    )


def _is_place(value: Expr) -> bool:
    """Whether reading it twice is the same as reading it once."""
    if isinstance(value, Index):
        return _is_place(value.target) and _is_place(value.key)
    return (
        _is_place(value.target)
        if isinstance(value, Attribute)
        else isinstance(value, Name | Literal)
    )


def _chained(left: Expr, right: Expr) -> Between | None:
    """`a < x and x < b` as `a < x < b`, however either side is turned."""
    match _ascending(left), _ascending(right):
        case (low, one, Name() as middle), (same, other, high) if same == middle:
            return Between(low, middle, high, (one, other))
        case (Name() as middle, other, high), (low, one, same) if same == middle:
            are_plain = isinstance(low, Name | Literal) and isinstance(high, Name | Literal)
            return Between(low, middle, high, (one, other)) if are_plain else None
    return None


def _ascending(test: Expr) -> tuple[Expr, str, Expr] | None:
    match test:
        case Comparison(left, "<" | "<=" as operator, right):
            return left, operator, right
        case Comparison(left, ">" | ">=" as operator, right):
            return right, operator.replace(">", "<"), left
    return None


def remarks(suite: Iterable[Statement]) -> Suite:
    return [statement for statement in suite if isinstance(statement, Comment)]


def code(suite: Suite) -> Suite:
    return [statement for statement in suite if not isinstance(statement, Comment)]


def is_blank(suite: Suite) -> bool:
    return all(statement == BLANK for statement in suite)


def leaves(suite: Suite) -> bool:
    """Whether control never reaches the end of the suite."""
    match code(suite)[-1:]:
        case [Return() | Continue()]:
            return True
        case [Raise() | Match() | Try() as last]:
            return last.leaves
    return False

"""The part of Go's syntax that translated bodies use.

Variables are objects, and get their names only once a whole function is known (see `naming`).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import TypeAlias

ANY = "any"
BOOL = "bool"
STRING = "string"
INT = "int"
LIST = "[]any"
ATOM = "ex.Atom"
FLOAT = "float64"
CONTEXT = "context.Context"
JOB = "*runtime.Job"


@dataclass(eq=False, slots=True)
class Variable:
    """One declaration; as an expression, a read of it."""

    name: str  # the name it would like, until it is given one
    type: str = ANY
    # Its name in the IR, whose variables of one name may be one variable even if captured.
    origin: str | None = None
    is_const: bool = False
    inlinable: bool = False  # only there to be matched on; its value may stand in its one read


@dataclass(eq=False, slots=True)
class Literal:
    text: str
    type: str


@dataclass(eq=False, slots=True)
class Name:
    """A name declared outside the function, such as `len` or `ex.Text`."""

    text: str
    type: str = ANY
    constant: bool = False


@dataclass(eq=False, slots=True)
class Postfix:
    """A selector, an index or a type assertion: `.Value`, `[0]`, `.(string)`."""

    target: Expr
    text: str
    type: str = ANY


@dataclass(eq=False, slots=True)
class Call:
    function: Expr
    arguments: list[Expr]
    type: str = ANY
    pure: bool = False  # cannot panic and has no effect, so it may be dropped if unused
    # The arguments from here on are keys and values, and a broken call keeps each two together.
    pairs_from: int | None = None
    gives: str = ""  # a name for its value, if it is a call that the author wrote
    name: str = ""  # one for the value of any other call, should it need a variable


@dataclass(eq=False, slots=True)
class Binary:
    operator: str
    left: Expr
    right: Expr
    type: str = BOOL


@dataclass(eq=False, slots=True)
class Not:
    operand: Expr
    type: str = BOOL


@dataclass(eq=False, slots=True)
class Prefix:
    """`*`, `&` or `-`."""

    operator: str
    operand: Expr
    type: str


@dataclass(eq=False, slots=True)
class Composite:
    type: str
    items: list[Expr]
    keys: list[Expr] | None = None


@dataclass(eq=False, slots=True)
class Func:
    parameters: list[Variable]
    result: str  # empty for none
    body: Block

    @property
    def type(self) -> str:
        return f"func({', '.join(p.type for p in self.parameters)}) {self.result}".rstrip()


@dataclass(eq=False, slots=True)
class Values:
    """The results of a `return`."""

    items: list[Expr]
    type: str = ""


Expr: TypeAlias = (
    Variable | Literal | Name | Postfix | Call | Binary | Not | Prefix | Composite | Func | Values
)


@dataclass(eq=False, slots=True)
class Comment:
    text: str  # empty for a blank line


@dataclass(eq=False, slots=True)
class Define:
    """`a, b := value`, or `var a T` without a value. None stands for `_`."""

    targets: list[Variable | None]
    value: Expr | None
    fresh: bool = True  # false once every target turns out to reuse a variable


@dataclass(eq=False, slots=True)
class Assign:
    targets: list[Variable | None]
    values: list[Expr]


@dataclass(eq=False, slots=True)
class SetField:
    struct: Variable
    name: str
    value: Expr


@dataclass(eq=False, slots=True)
class Simple:
    """`return`, `defer`, `break` or `continue`; with no keyword, a call on its own."""

    keyword: str
    value: Expr | None = None


@dataclass(eq=False, slots=True)
class If:
    test: Expr
    then: Block
    otherwise: Block = field(default_factory=list)
    init: Define | None = None
    in_chain: bool = False  # one of several alternatives, which read best in the author's order


@dataclass(eq=False, slots=True)
class Case:
    values: list[Expr]  # none for `default`
    body: Block


@dataclass(eq=False, slots=True)
class Switch:
    subject: Expr | None
    cases: list[Case]
    binding: Variable | None = None  # in a type switch


@dataclass(eq=False, slots=True)
class For:
    """A `range` loop, or without a source an endless one."""

    body: Block
    targets: list[Variable | None] = field(default_factory=list)
    source: Expr | None = None


Statement: TypeAlias = Comment | Define | Assign | SetField | Simple | If | Switch | For
Block: TypeAlias = list[Statement]

NIL = Literal("nil", ANY)
TRUE = Literal("true", BOOL)
FALSE = Literal("false", BOOL)


def call(name: str, *arguments: Expr, type: str = ANY, pure: bool = False) -> Call:
    return Call(Name(name), list(arguments), type, pure)


def panic(value: Expr) -> Simple:
    return Simple("", call("panic", value))


def operands(expr: Expr) -> list[Expr]:
    """The expressions directly inside one, in the order they are evaluated. A Func has none."""
    match expr:
        case Call():
            return [expr.function, *expr.arguments]
        case Binary():
            return [expr.left, expr.right]
        case Postfix():
            return [expr.target]
        case Not() | Prefix():
            return [expr.operand]
        case Composite(keys=list(keys)):
            return [part for pair in zip(keys, expr.items, strict=True) for part in pair]
        case Composite() | Values():
            return expr.items
    return []


def parts(statement: Statement) -> tuple[list[Expr], list[Block]]:
    """The expressions and the blocks directly inside a statement."""
    match statement:
        case Define(value=value) | Simple(value=value):
            return [value] if value else [], []
        case SetField():
            return [statement.value, statement.struct], []
        case Assign():
            return statement.values, []
        case If():
            start = parts(statement.init)[0] if statement.init else []
            return [*start, statement.test], [statement.then, statement.otherwise]
        case Switch(subject=subject, cases=cases):
            values = [value for case in cases for value in case.values]
            return [subject, *values] if subject else values, [case.body for case in cases]
        case For(source=source):
            return [source] if source else [], [statement.body]
    return [], []


def walk(*roots: Expr) -> Iterator[Expr]:
    """Every expression in these, those inside a Func included, in no particular order."""
    stack = list(roots)
    while stack:
        expr = stack.pop()
        yield expr
        if type(expr) is Func:
            blocks = [expr.body]
            while blocks:
                for statement in blocks.pop():
                    exprs, inner = parts(statement)
                    stack += exprs
                    blocks += inner
        else:
            stack += operands(expr)


def is_pure(expr: Expr) -> bool:
    pending = [expr]
    while pending:
        if isinstance(part := pending.pop(), Call) and not part.pure:
            return False
        pending += operands(part)
    return True


def is_constant(expr: Expr) -> bool:
    return isinstance(expr, Literal) or (isinstance(expr, Name) and expr.constant)


def spread(values: Iterable[Expr]) -> list[Expr]:
    return [
        one for value in values for one in (value.items if isinstance(value, Values) else [value])
    ]


def effects(value: Expr | None) -> Block:
    """What is left of an expression whose value is not needed."""
    if value is None or is_pure(value):
        return []
    if isinstance(value, Call) and not value.pure:
        return [Simple("", value)]
    if isinstance(value, Binary) and value.operator in ("&&", "||"):
        then = effects(value.right)
        if not then:
            return effects(value.left)
        return [If(value.left, then) if value.operator == "&&" else If(value.left, [], then)]
    return [kept for operand in operands(value) for kept in effects(operand)]


def copied(block: Block) -> Block:
    """For statements that stand in several places, each of which may be changed."""
    return list(map(copy, block))


def code(block: Block) -> Block:
    return [statement for statement in block if not isinstance(statement, Comment)]


def leaves(block: Block) -> bool:
    """Whether control never reaches the end of the block."""
    last = next((s for s in reversed(block) if not isinstance(s, Comment)), None)
    match last:
        case Simple(keyword="return" | "continue" | "break") | For(source=None):
            return True
        case Simple(keyword="", value=Call(function=Name(text="panic"))):
            return True
        case If():
            return leaves(last.then) and leaves(last.otherwise)
        case Switch(cases=cases):
            return not cases[-1].values and all(leaves(case.body) for case in cases)
    return False

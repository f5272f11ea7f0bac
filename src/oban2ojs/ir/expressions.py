"""Expressions, which hold no control flow and evaluate their parts from left to right."""

from __future__ import annotations

import enum
import typing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from oban2ojs.ir import types as ty
from oban2ojs.ir.node import node
from oban2ojs.model.source import Span

if TYPE_CHECKING:
    from oban2ojs.ir.statements import Block, Statement


class Kind(enum.Enum):
    """What the form of an expression alone shows its value to be. Inference gives it a type."""

    ANY = "any"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    STRING = "string"
    ATOM = "atom"  # other than nil, true and false
    LIST = "list"
    TUPLE = "tuple"
    MAP = "map"
    FUNCTION = "function"
    JOB = "job"  # the runtime's own job object; see JobField and JobStruct


class Ref(NamedTuple):
    """A function by its Elixir name."""

    module: str
    name: str
    arity: int

    def __str__(self) -> str:
        return f"{self.module}.{self.name}/{self.arity}"


@dataclass(eq=False, slots=True)
class Var:
    """One binding; as an expression, a read of it.

    Bindings of one function share a `name` only where one function-wide variable can hold them
    all, even if a pattern that fails leaves its variables assigned. Their types may differ.
    """

    name: str  # ASCII snake case, the author's where there is one
    kind: Kind = Kind.ANY
    uses: int = 0  # reads; being the subject of a Match or Destructure is not one
    captured: bool = False  # read inside a closure that it was bound outside of
    mutable: bool = False  # introduced by Declare, then assigned any number of times
    synthetic: bool = False  # named by the translation
    type: ty.Type = ty.ANY  # of every value that it is given


if TYPE_CHECKING:
    # mypy would count a keyword-only field among the positions of a class pattern.
    class Typed:
        type: ty.Type

else:

    @node
    class Typed:
        """An expression. Its type is ANY until `passes.inference` has run."""

        type: ty.Type = field(default=ty.ANY, kw_only=True)


@node
class Narrowed(Typed):
    """A read of a variable that the tests on the way here have given a narrower type."""

    var: Var


@node
class Checked(Typed):
    """A value that nothing proves to have this type. If it has not, the job fails."""

    value: Expr
    source: str  # for the error, as in "the result of Shop.Repo.get/2"


@node
class Literal(Typed):
    value: bool | int | float | str | bytes | None  # bytes: a binary that is not UTF-8


@node
class Atom(Typed):
    name: str  # a module is "Elixir.Shop.Orders"; nil, true and false are Literals


@node
class Constant(Typed):
    """A module attribute; as an expression, a read of it. The value reads only other constants."""

    name: str  # ASCII snake case, unique in its module
    value: Expr
    doc: str = ""  # the author's comments on it


@node
class Interpolation(Typed):
    parts: tuple[str | Expr, ...]  # each expression goes through `to_string`


@node
class ListOf(Typed):
    items: tuple[Expr, ...]  # a keyword list holds pairs, each led by an Atom
    tail: Expr | None = None  # `[a, b | tail]`
    in_place: bool = False  # nothing else can see the tail, so it may be changed into the result


@node
class Shortened(Typed):
    """As an argument of a TailCall: that parameter's list less its first items, in place."""

    count: int


@node
class TupleOf(Typed):
    items: tuple[Expr, ...]


@node
class MapOf(Typed):
    """A map, or a struct with all its fields filled in. Of two equal keys the later wins."""

    entries: tuple[tuple[Expr, Expr], ...]
    struct: str | None = None  # "Shop.Order"


@node
class MapUpdate(Typed):
    """`%{base | key: value}`, which raises if a key is missing."""

    base: Expr
    entries: tuple[tuple[Expr, Expr], ...]


@node
class ExceptionOf(Typed):
    """An exception struct. Fields that are left out are nil, or the module's default message."""

    module: str  # "ArgumentError", "CaseClauseError", "Shop.PaymentError"
    fields: tuple[tuple[str, Expr], ...] = ()


class Segment(NamedTuple):
    """The layout of one part of a binary. Always whole bytes."""

    kind: typing.Literal["integer", "binary", "utf8"]
    size: int | None = None  # in bytes; None for utf8, and for a binary of any length
    signed: bool = False
    little_endian: bool = False


@node
class BinaryOf(Typed):
    parts: tuple[tuple[Expr, Segment], ...]


@node
class Field(Typed):
    """`subject.name`, which raises if the atom key is missing."""

    subject: Expr
    name: str


@node
class JobField(Typed):
    """A field of `%Oban.Job{}`, read from a variable of type JOB."""

    job: Var
    name: str


@node
class JobStruct(Typed):
    """The job as an ordinary `%Oban.Job{}` value, for code that may be given anything."""

    job: Var


@node
class CastJob(Typed):
    """The job with its args cast to the worker's `args_schema`. Raises if they do not fit."""

    job: Var


@node
class Binary(Typed):
    """An operator with Elixir's meaning: the library's `Kernel.<operator>/2`."""

    operator: str  # + - * / ** == != === !== < <= > >= <> ++ -- in =~
    left: Expr
    right: Expr


@node
class Logic(Typed):
    """The target's own short-circuit operator. Both sides are BOOLEAN."""

    operator: typing.Literal["and", "or"]
    left: Expr
    right: Expr


@node
class Not(Typed):
    operand: Expr  # BOOLEAN


@node
class Truthy(Typed):
    """False for nil and false, true for all else. With `strict`, a non-boolean raises."""

    operand: Expr
    strict: bool = False  # BadBooleanError, as the left side of `and` and `or` raises it


@node
class Default(Typed):
    """`value || fallback`, where the fallback is pure and so may be evaluated at once."""

    value: Expr
    fallback: Expr


@node
class OrElse(Typed):
    """`value || fallback`, where the fallback is evaluated only if it is needed."""

    value: Expr
    fallback: Expr


@node
class Attempt(Typed):
    """A guard that may raise, and is false if it does. Other guards stand bare."""

    test: Expr  # BOOLEAN


@node
class Call(Typed):
    """A call of a translated function, in this module or another. Every argument is given."""

    target: Ref
    args: tuple[Expr, ...]


@node
class LibraryCall(Typed):
    """A call of an entry in the library table. `x[key]` is `Access.get/2`."""

    target: Ref
    args: tuple[Expr, ...]
    kind: Kind = Kind.ANY


@node
class PortCall(Typed):
    target: Ref
    args: tuple[Expr, ...]
    undefined: bool = False  # a local call of a name that nothing in sight defines


@node
class Apply(Typed):
    """`function.(args)`."""

    function: Expr
    args: tuple[Expr, ...]


@node
class NewJob(Typed):
    """Oban's own `Worker.new(args, options)`. An overridden `new/2` is a Call that ends here."""

    worker: str | None  # None is `Oban.Job.new`, whose options name the worker
    args: Expr
    options: Expr | None = None
    batch: bool = False  # Pro's `Worker.new_batch`, whose args are a list


@dataclass(eq=False, slots=True)
class Closure(Typed):
    """An anonymous function. Unless its body is one Return, it is the whole value of an Assign."""

    params: tuple[Var, ...]
    body: Block
    captures: tuple[Var, ...] = ()  # the outer variables it reads
    # The captures that a loop assigns again. The closure must copy them when it is made.
    snapshot: tuple[Var, ...] = ()


@node
class Planned(Typed):
    """An Ecto query or `dynamic`, which is built as the tool runs and never reaches a printer."""

    plan: object  # `ecto/` makes and reads it. It refers to the inputs by their position
    inputs: tuple[Expr, ...] = ()  # its run-time values, each of which may be read again


@node
class Hole(Typed):
    """Code that was not translated. Evaluating it raises NotPorted."""

    what: str  # one line, such as "receive"
    source: str  # the Elixir, to quote
    span: Span
    # The translation of the code inside it. It is never printed, but what it calls is, for
    # whoever fills the hole. As a list, it is not among the node's children.
    inside: list[Statement] = field(default_factory=list)
    reported_for: str = ""  # the worker that has a finding of its own about it
    called: Ref | None = None  # if it is a call that needs the BEAM


Expr: TypeAlias = (
    Var | Literal | Atom | Constant | Interpolation | ListOf | TupleOf | MapOf | MapUpdate
    | ExceptionOf | BinaryOf | Field | JobField | JobStruct | CastJob | Binary | Logic | Not
    | Truthy | Default | Attempt | Call | LibraryCall | PortCall | Apply | NewJob | Closure | Hole
    | Planned  # only while lowering
    | OrElse | Shortened | Narrowed | Checked  # only after the passes that make them
)  # fmt: skip

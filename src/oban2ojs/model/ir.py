"""The body IR: worker code in the statement form that both printers share.

Pipes, aliases, imports, captures, sigils, default arguments, `cond`, `with` and `for` are gone.
Control flow is in statements only, and an expression evaluates its parts from left to right.
Nodes compare by identity, since `1`, `1.0` and `True` are equal in Python and not in Elixir.
"""

from __future__ import annotations

import enum
import typing
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypeVar, dataclass_transform

from oban2ojs.model.findings import Note
from oban2ojs.model.source import Json, Span

_Node = TypeVar("_Node")


@dataclass_transform(eq_default=False, frozen_default=True)
def _node(cls: type[_Node]) -> type[_Node]:
    """Frozen for the type checker only: generating more methods would triple the import time."""
    return dataclass(eq=False, repr=False)(cls)


class Type(enum.Enum):
    """What a value is certain to be, if evaluating it does not raise."""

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


# Expressions


@dataclass(eq=False, slots=True)
class Var:
    """One binding; as an expression, a read of it.

    Bindings of one function share a `name` only where one function-wide variable can hold them
    all, even if a pattern that fails leaves its variables assigned. Their types may differ.
    """

    name: str  # ASCII snake case, the author's where there is one
    type: Type = Type.ANY
    uses: int = 0  # reads; being the subject of a Match or Destructure is not one
    captured: bool = False  # read inside a closure that it was bound outside of
    mutable: bool = False  # introduced by Declare, then assigned any number of times
    synthetic: bool = False  # named by the translation


@_node
class Literal:
    value: bool | int | float | str | bytes | None  # bytes: a binary that is not UTF-8


@_node
class Atom:
    name: str  # a module is "Elixir.Shop.Orders"; nil, true and false are Literals


@_node
class Constant:
    """A module attribute; as an expression, a read of it. The value reads only other constants."""

    name: str  # ASCII snake case, unique in its worker
    value: Expr


@_node
class Interpolation:
    parts: tuple[str | Expr, ...]  # each expression goes through `to_string`


@_node
class ListOf:
    items: tuple[Expr, ...]  # a keyword list holds pairs, each led by an Atom
    tail: Expr | None = None  # `[a, b | tail]`


@_node
class TupleOf:
    items: tuple[Expr, ...]


@_node
class MapOf:
    """A map, or a struct with all its fields filled in. Of two equal keys the later wins."""

    entries: tuple[tuple[Expr, Expr], ...]
    struct: str | None = None  # "Shop.Order"


@_node
class MapUpdate:
    """`%{base | key: value}`, which raises if a key is missing."""

    base: Expr
    entries: tuple[tuple[Expr, Expr], ...]


@_node
class ExceptionOf:
    """An exception struct. Fields that are left out are nil, or the module's default message."""

    module: str  # "ArgumentError", "CaseClauseError", "Shop.PaymentError"
    fields: tuple[tuple[str, Expr], ...] = ()


class Segment(NamedTuple):
    """The layout of one part of a binary. Always whole bytes."""

    kind: typing.Literal["integer", "binary", "utf8"]
    size: int | None = None  # in bytes; None for utf8, and for a binary of any length
    signed: bool = False
    little_endian: bool = False


@_node
class BinaryOf:
    parts: tuple[tuple[Expr, Segment], ...]


@_node
class Field:
    """`subject.name`, which raises if the atom key is missing."""

    subject: Expr
    name: str


@_node
class JobField:
    """A field of `%Oban.Job{}`, read from a variable of type JOB."""

    job: Var
    name: str


@_node
class JobStruct:
    """The job as an ordinary `%Oban.Job{}` value, for code that may be given anything."""

    job: Var


@_node
class CastJob:
    """The job with its args cast to the worker's `args_schema`. Raises if they do not fit."""

    job: Var


@_node
class Binary:
    """An operator with Elixir's meaning: the library's `Kernel.<operator>/2`."""

    operator: str  # + - * / ** == != === !== < <= > >= <> ++ -- in =~
    left: Expr
    right: Expr


@_node
class Logic:
    """The target's own short-circuit operator. Both sides are BOOLEAN."""

    operator: typing.Literal["and", "or"]
    left: Expr
    right: Expr


@_node
class Not:
    operand: Expr  # BOOLEAN


@_node
class Truthy:
    """False for nil and false, true for all else. With `strict`, a non-boolean raises."""

    operand: Expr
    strict: bool = False  # BadBooleanError, as the left side of `and` and `or` raises it


@_node
class Default:
    """`value || fallback`, where the fallback is pure and so may be evaluated at once."""

    value: Expr
    fallback: Expr


@_node
class Attempt:
    """A guard that may raise, and is false if it does. Other guards stand bare."""

    test: Expr  # BOOLEAN


@_node
class Call:
    """A call of a translated function, in this worker or another. Every argument is given."""

    target: Ref
    args: tuple[Expr, ...]


@_node
class LibraryCall:
    """A call of an entry in the library table. `x[key]` is `Access.get/2`."""

    target: Ref
    args: tuple[Expr, ...]
    type: Type = Type.ANY


@_node
class PortCall:
    target: Ref
    args: tuple[Expr, ...]


@_node
class Apply:
    """`function.(args)`."""

    function: Expr
    args: tuple[Expr, ...]


@_node
class NewJob:
    """Oban's own `Worker.new(args, options)`. An overridden `new/2` is a Call that ends here."""

    worker: str | None  # None is `Oban.Job.new`, whose options name the worker
    args: Expr
    options: Expr | None = None
    batch: bool = False  # Pro's `Worker.new_batch`, whose args are a list


@dataclass(eq=False)
class Closure:
    """An anonymous function. Unless its body is one Return, it is the whole value of an Assign."""

    params: tuple[Var, ...]
    body: Block
    captures: tuple[Var, ...] = ()  # the outer variables it reads
    # Those of them that a loop assigns again while the closure may be alive: copy them now.
    snapshot: tuple[Var, ...] = ()


@_node
class Hole:
    """Code that was not translated. Evaluating it raises NotPorted."""

    what: str  # one line, such as "receive"
    source: str  # the Elixir, to quote
    span: Span


Expr: TypeAlias = (
    Var | Literal | Atom | Constant | Interpolation | ListOf | TupleOf | MapOf | MapUpdate
    | ExceptionOf | BinaryOf | Field | JobField | JobStruct | CastJob | Binary | Logic | Not
    | Truthy | Default | Attempt | Call | LibraryCall | PortCall | Apply | NewJob | Closure | Hole
)  # fmt: skip


# Patterns. A variable that is never read has been replaced by Wildcard.


@_node
class Wildcard:
    pass


@_node
class Capture:
    """Binds the value, if it also matches `pattern`, which a list's tail never has."""

    var: Var
    pattern: Pattern | None = None


@_node
class Equals:
    """Matches by `===`: a constant, or a value that is pinned or bound further left."""

    value: Expr


@_node
class TuplePattern:
    items: tuple[Pattern, ...]


@_node
class ListPattern:
    items: tuple[Pattern, ...]
    tail: Capture | Wildcard | None = None  # None: no further items


@_node
class MapPattern:
    """Matches any map or struct that has these keys, or only a struct of the given module."""

    entries: tuple[tuple[Expr, Pattern], ...]  # keys are constant, or pinned variables
    struct: str | None = None


@_node
class PrefixPattern:
    """`"prefix" <> rest`."""

    prefix: str
    rest: Capture | Wildcard


@_node
class BinaryPattern:
    parts: tuple[tuple[Capture | Wildcard | Equals, Segment], ...]


@_node
class Both:
    """`left = right` in a pattern, where neither side is a plain variable."""

    left: Pattern
    right: Pattern


Pattern: TypeAlias = (
    Wildcard | Capture | Equals | TuplePattern | ListPattern | MapPattern | PrefixPattern
    | BinaryPattern | Both
)  # fmt: skip


# Statements. Every path through a function or closure ends in Return, Raise or TailCall.


@_node
class Comment:
    text: str  # one line of the author's, without its `#`; empty for a blank line


@_node
class Declare:
    """Introduces a mutable variable in this block. It is assigned before any read."""

    var: Var


@_node
class Assign:
    """Sets a mutable variable, or introduces any other in this block. Some code reads it."""

    var: Var
    value: Expr


@_node
class Evaluate:
    value: Expr  # for its effect, or because it may raise


@_node
class Return:
    value: Expr


@_node
class TailCall:
    """Starts the function again with these arguments. Never in a Loop, Try or Closure."""

    args: tuple[Expr, ...]


@_node
class Raise:
    """`raise`, `throw` or `exit`. Like `raise/1`, an error may be given as a string or module."""

    value: Expr
    kind: typing.Literal["error", "throw", "exit"] = "error"


@_node
class If:
    test: Expr  # BOOLEAN
    then: Block
    otherwise: Block = ()  # a lone If here is an `elif`


@_node
class Clause:
    patterns: tuple[Pattern, ...]  # one per subject
    guard: Expr | None  # BOOLEAN, and does not raise
    body: Block


@_node
class Match:
    """Runs the first clause that matches, or `otherwise`; then goes on to the next statement.

    No clause matches everything: such a clause has become `otherwise`.
    """

    subjects: tuple[Var | JobField, ...]
    clauses: tuple[Clause, ...]
    otherwise: Block = ()
    value: Expr | None = None  # if given, assigned to the only subject first, as by Assign


@_node
class Destructure:
    """Binds a pattern's variables for the rest of the block, or runs `otherwise`, which leaves."""

    subject: Var | JobField
    pattern: Pattern
    guard: Expr | None
    otherwise: Block
    value: Expr | None = None  # as in Match
    any_error: bool = False  # `otherwise` raises what nothing can rescue, so any error will do


@_node
class Loop:
    """Runs the body for each element of an enumerable. Holds no Return."""

    var: Var
    source: Expr
    body: Block


@_node
class Continue:
    """Goes on with the innermost Loop. Never crosses a Try."""


@_node
class Collect:
    """Introduces an empty list, which nothing reads until the last Append to it has run."""

    var: Var


@_node
class Append:
    var: Var
    value: Expr


@_node
class Rescue:
    modules: tuple[str, ...]  # exception modules; empty for any exception
    var: Var | None
    body: Block


@_node
class Catch:
    """Takes whatever no Rescue took: an error, a throw or an exit."""

    kind: Var  # the atom :error, :throw or :exit
    value: Var
    body: Block


@_node
class Rethrow:
    """In a Catch: lets what was caught go on."""


@_node
class Try:
    body: Block
    rescues: tuple[Rescue, ...] = ()
    catch: Catch | None = None
    after: Block = ()  # holds no Return
    returns: bool = False  # every path returns or raises; otherwise it holds no Return


Statement: TypeAlias = (
    Comment | Declare | Assign | Evaluate | Return | TailCall | Raise | If | Match | Destructure
    | Loop | Continue | Collect | Append | Rethrow | Try
)  # fmt: skip
Block: TypeAlias = tuple[Statement, ...]


# The program


@_node
class Function:
    """All the clauses of one function, as one body."""

    ref: Ref
    identifier: str  # ASCII snake case, unique in its worker
    params: tuple[Var, ...]
    body: Block
    span: Span  # from its first clause to its last
    defaults: tuple[Expr, ...] = ()  # constant defaults of the last parameters
    doc: str = ""  # its @doc, or the comment above it
    public: bool = False
    loops: bool = False  # holds a TailCall
    recursive: bool = False  # reaches itself through a Call, so the stack may grow deep


@_node
class ArgsField:
    name: str
    type: str  # Pro's: "id", "string", "enum", "array:string", "embeds_one", "embeds_many"...
    required: bool = False
    default: Expr | None = None
    values: tuple[str, ...] = ()  # the atoms of an enum
    embedded: ArgsSchema | None = None


@_node
class ArgsSchema:
    """Oban Pro's `args_schema`: args reach the body as this struct, with atom keys."""

    struct: str
    fields: tuple[ArgsField, ...]


@_node
class WorkerBody:
    module: str
    doc: str  # its @moduledoc
    perform: Function  # takes one JOB, whichever callback the Elixir defines
    timeout: Function | None  # takes one JOB
    callbacks: tuple[Function, ...]  # batch callbacks, named as in Elixir; each takes one JOB
    producers: tuple[Function, ...]  # its public functions that enqueue jobs
    helpers: tuple[Function, ...]  # all else that these, or other workers, reach
    constants: tuple[Constant, ...]  # each after those it reads
    args_schema: ArgsSchema | None
    # What running a job can reach, in this worker or another.
    ports: tuple[str, ...]  # sorted Port labels
    holes: tuple[Hole, ...]
    enqueues: tuple[str, ...]

    @property
    def functions(self) -> tuple[Function, ...]:
        timeout = (self.timeout,) if self.timeout else ()
        return (self.perform, *timeout, *self.callbacks, *self.producers, *self.helpers)


class PortKind(enum.Enum):
    APPLICATION = "application"  # a function of the application or of a dependency
    LIBRARY = "library"  # a function of Elixir or Erlang that the library table lacks
    QUERY = "query"  # an Ecto query, with the call that runs it; filed under its worker's module
    DYNAMIC = "dynamic"  # a call on a module held in a value, which is the first parameter


@_node
class Port:
    """A function that the user must write."""

    ref: Ref
    identifier: str  # ASCII snake case, unique among the ports of `ref.module`
    kind: PortKind
    params: tuple[str, ...]  # ASCII snake case, distinct
    span: Span  # its first call
    callers: tuple[str, ...]  # worker modules
    spec: str = ""
    doc: str = ""
    shapes: tuple[str, ...] = ()  # the patterns that callers match its value on, as Elixir
    decides_outcome: bool = False  # its value can become a job's result
    source: str = ""  # the Elixir of a query or a dynamic call

    @property
    def label(self) -> str:
        return "Ecto.Query" if self.kind is PortKind.QUERY else str(self.ref)


@dataclass(frozen=True, eq=False)
class Program:
    workers: dict[str, WorkerBody]  # by module, one for every worker
    ports: dict[Ref, Port]  # sorted
    # The content of settings.json: what bodies read of the application environment, less secrets.
    settings: dict[str, Json] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

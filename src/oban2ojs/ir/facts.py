"""Questions about IR nodes that lowering, the passes and both printers ask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias, cast

from oban2ojs import ir
from oban2ojs.ir import Kind
from oban2ojs.ir import types as ty
from oban2ojs.ir.node import inner_fields

JOB_TIMES = ("inserted_at", "scheduled_at", "attempted_at")

Node: TypeAlias = ir.Expr | ir.Pattern | ir.Statement | ir.Clause | ir.Rescue | ir.Catch

COMPARISONS = frozenset({"==", "!=", "===", "!==", "<", "<=", ">", ">="})
TYPE_TESTS = frozenset(
    f"is_{kind}"
    for kind in (
        "atom", "binary", "bitstring", "boolean", "exception", "float", "function", "integer",
        "list", "map", "nil", "non_struct_map", "number", "pid", "struct", "tuple",
    )
)  # fmt: skip

BLOCK_FIELDS = ("body", "then", "otherwise", "after")

_NUMBERS = (Kind.INTEGER, Kind.FLOAT)
_LITERAL_KINDS: dict[type, Kind] = {
    bool: Kind.BOOLEAN,
    int: Kind.INTEGER,
    float: Kind.FLOAT,
    str: Kind.STRING,
}
_NODE_KINDS: dict[type, Kind] = {
    ir.Atom: Kind.ATOM,
    ir.Interpolation: Kind.STRING,
    ir.ListOf: Kind.LIST,
    ir.TupleOf: Kind.TUPLE,
    ir.Logic: Kind.BOOLEAN,
    ir.Not: Kind.BOOLEAN,
    ir.Truthy: Kind.BOOLEAN,
    ir.Attempt: Kind.BOOLEAN,
    ir.Closure: Kind.FUNCTION,
    ir.CastJob: Kind.JOB,
}
_JOB_FIELD_KINDS = {
    "attempt": Kind.INTEGER,
    "max_attempts": Kind.INTEGER,
    "queue": Kind.STRING,
    "worker": Kind.STRING,
}
NODES = frozenset((*ir.Expr.__args__, *ir.Pattern.__args__, *ir.Statement.__args__)) | {
    ir.Clause,
    ir.Rescue,
    ir.Catch,
}
LEAVES = frozenset({ir.Var, ir.Constant, ir.Literal, ir.Atom, ir.Wildcard, ir.Comment})


def kind_of(value: ir.Expr) -> Kind:
    match value:
        case ir.Var() | ir.LibraryCall():
            return value.kind
        case ir.Literal():
            return _LITERAL_KINDS.get(type(value.value), Kind.ANY)
        case ir.Narrowed(var):
            return var.kind
        case ir.Constant() | ir.Checked():
            return kind_of(value.value)
        case ir.JobField():
            return _JOB_FIELD_KINDS.get(value.name, Kind.ANY)
        case ir.MapOf(struct=None):
            return Kind.MAP
        case ir.Binary():
            return _operator_kind(value)
    return _NODE_KINDS.get(type(value), Kind.ANY)


def _operator_kind(value: ir.Binary) -> Kind:
    if value.operator in COMPARISONS or value.operator in ("in", "=~"):
        return Kind.BOOLEAN
    if value.operator == "/":
        return Kind.FLOAT
    if value.operator == "--":
        return Kind.LIST
    left, right = kind_of(value.left), kind_of(value.right)
    if value.operator in ("+", "-", "*") and left in _NUMBERS and right in _NUMBERS:
        return Kind.INTEGER if left is right is Kind.INTEGER else Kind.FLOAT
    if (value.operator, right) == ("++", Kind.LIST):
        return Kind.LIST
    return Kind.STRING if value.operator == "<>" and left is right is Kind.STRING else Kind.ANY


def is_pure(value: ir.Expr) -> bool:
    """Whether evaluating it has no effect and cannot raise, so it may be moved or dropped."""
    match value:
        case ir.Var() | ir.Literal() | ir.Atom() | ir.Constant() | ir.Closure() | ir.Attempt():
            return True
        case ir.JobField() | ir.JobStruct() | ir.Narrowed() | ir.Planned():
            return True
        case ir.ListOf(tail=tail) if tail is not None and kind_of(tail) is not Kind.LIST:
            return False
        case ir.Truthy(strict=True):
            return False
        case ir.ListOf() | ir.TupleOf() | ir.MapOf() | ir.ExceptionOf():
            pass
        case ir.Logic() | ir.Not() | ir.Truthy() | ir.Default():
            pass
        case ir.Binary(operator="in") if kind_of(value.right) is Kind.LIST:
            pass
        case ir.Binary() if value.operator in COMPARISONS:
            pass
        case ir.LibraryCall(target=("Kernel", name, 1)) if name in TYPE_TESTS:
            pass
        case _:
            return False
    return all(is_pure(part) for part in operands(value))


def is_irrefutable(pattern: ir.Pattern | None) -> bool:
    """Whether it matches every value."""
    if isinstance(pattern, ir.Capture):
        return is_irrefutable(pattern.pattern)
    return pattern is None or isinstance(pattern, ir.Wildcard)


def is_leaf(pattern: ir.Pattern) -> bool:
    """Whether it is one variable, or `_`."""
    return isinstance(pattern, ir.Wildcard) or (
        isinstance(pattern, ir.Capture) and pattern.pattern is None
    )


def is_predicate(function: ir.Function) -> bool:
    """Whether it returns nothing but true and false."""
    return all(kind_of(value) is Kind.BOOLEAN for value in returned(function.body))


def leaves(block: ir.Block) -> bool:
    """Whether control never reaches the end of the block."""
    last = next((step for step in reversed(block) if not isinstance(step, ir.Comment)), None)
    match last:
        case ir.Return() | ir.Raise() | ir.TailCall() | ir.Continue() | ir.Rethrow():
            return True
        case ir.If():
            return leaves(last.then) and leaves(last.otherwise)
        case ir.Match():
            return leaves(last.otherwise) and all(leaves(clause.body) for clause in last.clauses)
        case ir.Try():
            return last.returns
    return False


def returned(body: ir.Block) -> list[ir.Expr]:
    """The expressions that a function or a closure may return."""
    found: list[ir.Expr] = []
    pending = list(body)
    while pending:
        match statement := pending.pop():
            case ir.Return(value):
                found.append(value)
            case ir.If(_, then, otherwise):
                pending += (*then, *otherwise)
            case ir.Match(_, clauses, otherwise):
                pending += (*otherwise, *(step for clause in clauses for step in clause.body))
            case ir.Destructure():
                pending += statement.otherwise
            case ir.Try(steps, rescues, catch):
                pending += (*steps, *(step for rescue in rescues for step in rescue.body))
                pending += catch.body if catch else ()
    return found


def called_from_elsewhere(functions: Iterable[ir.Function]) -> set[ir.Ref]:
    """The functions that these call in other modules than their own."""
    return {
        node.target
        for function in functions
        for node in walk(function.body)
        if isinstance(node, ir.Call) and node.target.module != function.ref.module
    }


def children(node: Node) -> list[Node]:
    """The nodes directly inside one. A Var or a Constant has none."""
    found: list[Node] = []
    if type(node) not in LEAVES:
        for name in inner_fields(type(node)):
            value = getattr(node, name)
            if type(value) in NODES:
                found.append(value)
            elif type(value) is tuple and value:
                _gather(value, found)
    return found


def blocks(node: Node) -> list[ir.Block]:
    """The blocks directly inside a node."""
    return [getattr(node, name) for name in BLOCK_FIELDS if hasattr(node, name)]


def operands(value: ir.Expr) -> list[ir.Expr]:
    """The children of any expression but a closure, which are expressions too."""
    return cast("list[ir.Expr]", children(value))


def _gather(values: Iterable[Any], found: list[Node]) -> None:
    for value in values:
        if type(value) in NODES:
            found.append(value)
        elif type(value) is tuple:
            _gather(value, found)


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """These nodes and all inside them, each before its children."""
    pending: list[Any] = list(nodes)[::-1]
    # Most of a run's passes go through this loop, so it does without `children`.
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind in NODES:
            yield node
            if kind not in LEAVES:
                for name in inner_fields(kind)[::-1]:
                    pending.append(getattr(node, name))
        elif kind is tuple:
            pending += node[::-1]


def is_not_loaded(value: Node | None) -> bool:
    return isinstance(value, ir.MapOf) and value.struct == ty.NOT_LOADED.name and not value.entries


def conjuncts(test: ir.Expr | None) -> list[ir.Expr]:
    if isinstance(test, ir.Logic) and test.operator == "and":
        return conjuncts(test.left) + conjuncts(test.right)
    return [test] if test else []


def keyword_entries(node: ir.Expr) -> list[tuple[str, ir.Expr]] | None:
    """The entries of a keyword list that is written out."""
    if not isinstance(node, ir.ListOf) or node.tail:
        return None
    entries = []
    for item in node.items:
        match item:
            case ir.TupleOf(items=(ir.Atom(name=name), value)) if not name.startswith("Elixir."):
                entries.append((name, value))
            case _:
                return None
    return entries

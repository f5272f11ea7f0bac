"""Questions about IR nodes that lowering, the passes and both printers ask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias, cast

from oban2ojs import ir
from oban2ojs.ir import Type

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

_NUMBERS = (Type.INTEGER, Type.FLOAT)
_LITERAL_TYPES: dict[type, Type] = {
    bool: Type.BOOLEAN,
    int: Type.INTEGER,
    float: Type.FLOAT,
    str: Type.STRING,
}
_NODE_TYPES: dict[type, Type] = {
    ir.Atom: Type.ATOM,
    ir.Interpolation: Type.STRING,
    ir.ListOf: Type.LIST,
    ir.TupleOf: Type.TUPLE,
    ir.Logic: Type.BOOLEAN,
    ir.Not: Type.BOOLEAN,
    ir.Truthy: Type.BOOLEAN,
    ir.Attempt: Type.BOOLEAN,
    ir.Closure: Type.FUNCTION,
    ir.CastJob: Type.JOB,
}
_JOB_FIELD_TYPES = {
    "attempt": Type.INTEGER,
    "max_attempts": Type.INTEGER,
    "queue": Type.STRING,
    "worker": Type.STRING,
}
NODES = frozenset((*ir.Expr.__args__, *ir.Pattern.__args__, *ir.Statement.__args__)) | {
    ir.Clause,
    ir.Rescue,
    ir.Catch,
}


def type_of(value: ir.Expr) -> Type:
    match value:
        case ir.Var() | ir.LibraryCall():
            return value.type
        case ir.Literal():
            return _LITERAL_TYPES.get(type(value.value), Type.ANY)
        case ir.Constant():
            return type_of(value.value)
        case ir.JobField():
            return _JOB_FIELD_TYPES.get(value.name, Type.ANY)
        case ir.MapOf(struct=None):
            return Type.MAP
        case ir.Binary():
            return _operator_type(value)
    return _NODE_TYPES.get(type(value), Type.ANY)


def _operator_type(value: ir.Binary) -> Type:
    if value.operator in COMPARISONS or value.operator in ("in", "=~"):
        return Type.BOOLEAN
    if value.operator == "/":
        return Type.FLOAT
    if value.operator == "--":
        return Type.LIST
    left, right = type_of(value.left), type_of(value.right)
    if value.operator in ("+", "-", "*") and left in _NUMBERS and right in _NUMBERS:
        return Type.INTEGER if left is right is Type.INTEGER else Type.FLOAT
    if (value.operator, right) == ("++", Type.LIST):
        return Type.LIST
    return Type.STRING if value.operator == "<>" and left is right is Type.STRING else Type.ANY


def is_pure(value: ir.Expr) -> bool:
    """Whether evaluating it has no effect and cannot raise, so it may be moved or dropped."""
    match value:
        case ir.Var() | ir.Literal() | ir.Atom() | ir.Constant() | ir.Closure() | ir.Attempt():
            return True
        case ir.JobField() | ir.JobStruct():
            return True
        case ir.ListOf(tail=tail) if tail is not None and type_of(tail) is not Type.LIST:
            return False
        case ir.Truthy(strict=True):
            return False
        case ir.ListOf() | ir.TupleOf() | ir.MapOf() | ir.ExceptionOf():
            pass
        case ir.Logic() | ir.Not() | ir.Truthy() | ir.Default():
            pass
        case ir.Binary(operator="in") if type_of(value.right) is Type.LIST:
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
    return all(type_of(value) is Type.BOOLEAN for value in returned(function.body))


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


def children(node: Node) -> list[Node]:
    """The nodes directly inside one. A Var or a Constant has none."""
    found: list[Node] = []
    if not isinstance(node, ir.Var | ir.Constant):
        _gather(vars(node).values(), found)
    return found


def blocks(node: Node) -> list[ir.Block]:
    """The blocks directly inside a node."""
    return [getattr(node, name) for name in BLOCK_FIELDS if hasattr(node, name)]


def operands(value: ir.Expr) -> list[ir.Expr]:
    """The children of any expression but a closure, which are expressions too."""
    return cast("list[ir.Expr]", children(value))


def _gather(values: Iterable[object], found: list[Node]) -> None:
    for value in values:
        if type(value) is tuple:
            _gather(value, found)
        elif type(value) in NODES:
            found.append(cast("Node", value))


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """These nodes and all inside them, each before its children."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending += children(node)[::-1]

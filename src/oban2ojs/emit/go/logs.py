"""Which calls of Logger can be plain calls of `slog`."""

from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import holding
from oban2ojs.emit.go import syntax as go
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

_LEVELS = {
    "debug": "Debug",
    "info": "Info",
    "notice": "Info",
    "warn": "Warn",
    "warning": "Warn",
    "error": "Error",
}


class LogCall(NamedTuple):
    function: str
    message: ir.Expr
    attributes: list[tuple[str, ir.Expr]]


def as_slog(node: facts.Node) -> LogCall | None:
    """The call, if its message is a string and its metadata is written out."""
    if not isinstance(node, ir.LibraryCall) or node.target.module != "Logger":
        return None
    if node.target.name not in _LEVELS or not _is_string(node.args[0]):
        return None
    attributes = facts.keyword_entries(node.args[1]) if len(node.args) > 1 else []
    if attributes is None:
        return None
    attributes = [(key, _uninspected(value)) for key, value in attributes]
    return LogCall(f"slog.{_LEVELS[node.target.name]}", node.args[0], attributes)


def _uninspected(value: ir.Expr) -> ir.Expr:
    """`slog` takes any value, but its JSON handler would not hide a struct's redacted fields."""
    match value:
        case ir.LibraryCall(("Kernel", "inspect", 1), (inner,)) if not any(
            part is ty.ANY or isinstance(part, ty.Struct) for part in lattice.parts(inner.type)
        ):
            return inner
    return value


def attribute(reasons: Mapping[go.Expr, tuple[str, go.Expr]], value: go.Expr) -> go.Expr:
    """`reasons` has the error that each failure's reason came from, whose text shows it too."""
    match value:
        case go.Call(go.Name("ex.Inspect"), [inner]) if inner.type == holding.ERROR:
            return inner
        case go.Call(go.Name("ex.Inspect"), [inner]) if inner in reasons:
            return reasons[inner][1]
    # A list of models would be logged field by field, with those that are redacted.
    is_wrapped = isinstance(value.type, holding.Slice | holding.Many)
    return holding.term(value) if is_wrapped and value.type != "[]string" else value


def sets_metadata(node: facts.Node) -> bool:
    """Metadata lives in the job's context, so a worker that sets any logs through `ex`."""
    return isinstance(node, ir.LibraryCall) and node.target == ("Logger", "metadata", 1)


def _is_string(node: ir.Expr) -> bool:
    if isinstance(node, ir.Binary) and node.operator == "<>":
        return True
    return facts.kind_of(node) is ir.Kind.STRING or node.type in (ty.TEXT, ty.BINARY)

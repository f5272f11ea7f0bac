"""Strings and atoms through Go's own functions, where those give what Elixir does."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import holding, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.ir import types as ty

_TESTS = {"starts_with?": "HasPrefix", "ends_with?": "HasSuffix", "contains?": "Contains"}
_CUTS = {"replace_prefix": "TrimPrefix", "replace_suffix": "TrimSuffix"}
_LONGEST_ATOM = 255


def library_call(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """For the module String. None, with nothing evaluated, if the library must be called."""
    if any(scope.holder(arg.type) != go.STRING for arg in node.args):
        return None

    def call(function: str, type: str, args: tuple[ir.Expr, ...] = node.args) -> go.Expr:
        given = scope.ordered(partial(scope.converted, arg, go.STRING) for arg in args)
        return go.call(f"strings.{function}", *given, type=type, pure=True)

    is_text = all(arg.type is ty.TEXT for arg in node.args)
    name = node.target.name
    match name, node.args:
        case _ if name in _TESTS:
            return call(_TESTS[name], go.BOOL)
        case "to_atom" | "to_existing_atom", (ir.Literal(str(text)),) if _is_plain_atom(text):
            return values.atom(text)
        case "trim", (_,) if is_text:
            return call("TrimSpace", go.STRING)
        case "split", (_, ir.Literal(str(between))) if is_text and between:
            return call("Split", holding.slice_of(go.STRING))
        case "replace", (_, ir.Literal(str(old)), _) if is_text and old:
            return call("ReplaceAll", go.STRING)
        case _, (whole, affix, ir.Literal("")) if is_text and name in _CUTS:
            return call(_CUTS[name], go.STRING, (whole, affix))
    return None


def _is_plain_atom(name: str) -> bool:
    return name not in ("nil", "true", "false") and len(name) <= _LONGEST_ATOM

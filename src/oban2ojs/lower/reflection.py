"""Questions about modules that the source and its configuration answer."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir import values as v
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.walk import statements
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import TRUE, module_named
from oban2ojs.model import terms as t

_SCHEMA_FUNCTIONS = {("__schema__", 1), ("__schema__", 2), ("__changeset__", 0)}
_DEEPEST = 4


def configured_module(b: Builder, term: t.Term) -> str | None:
    """The module that a read of a setting gives, as in `impl().deliver(mail)`."""
    if not isinstance(term, t.Call | t.Access) or not _only_reads_settings(
        b, term, b.scope, _DEEPEST
    ):
        return None
    return v.module_name(b.index.fold(term, b.scope))


def _only_reads_settings(b: Builder, term: t.Term, scope: Scope, depth: int) -> bool:
    """Such a term may be dropped, since it has no effect and needs no variable."""
    match term:
        case t.Alias() | t.Atom() | t.Attribute(_, None) | t.Var("__MODULE__"):
            return True
        case t.List(parts, None) | t.Tuple(parts):
            return all(_only_reads_settings(b, one, scope, depth) for one in parts)
        case t.Access(subject, key):
            return all(_only_reads_settings(b, one, scope, depth) for one in (subject, key))
        case t.Call(receiver, name, args, blocks) if not blocks and depth > 0:
            module = scope.resolve(receiver) if receiver else b.index.callee(name, len(args), scope)
            if not all(_only_reads_settings(b, arg, scope, depth - 1) for arg in args):
                return False
            if module in ("Application", "Keyword", "Map"):
                return name.startswith(("get", "fetch"))
            source = b.index.module(module) if module else None
            function = source.function(name, len(args)) if source else None
            if function is None or len(function.clauses) != 1 or args:
                return False
            [clause] = function.clauses
            body = statements(clause.blocks["do"])
            return len(body) == len(clause.blocks) == 1 and _only_reads_settings(
                b, body[0], clause.scope, depth - 1
            )
    return False


def answer(b: Builder, ref: ir.Ref, args: list[ir.Expr]) -> ir.Expr | None:
    """For `Code.ensure_loaded?` and `function_exported?` of one of the application's modules."""
    shapes = [b.frame.sight.shape(arg) for arg in args]
    name = module_named(shapes[0]) if shapes else None
    module = b.index.module(name) if name else None
    if module is None or not module.live:
        return None
    match ref, shapes:
        case ("Code", "ensure_loaded?", 1), _:
            return TRUE
        case ("Kernel", "function_exported?", 3), [_, ir.Atom(function), ir.Literal(int(arity))]:
            if found := module.function(function, arity):
                return None if found.condition else ir.Literal(found.kind == "def")
            unread = {use.module for use in module.uses if not use.expanded}
            if (function, arity) in _SCHEMA_FUNCTIONS and "Ecto.Schema" in unread:
                return TRUE
            is_ectos = function.startswith("__") or "Ecto.Repo" in unread
            if unread <= {"Ecto.Schema"} and not is_ectos:
                return ir.Literal(False)
            if unread == {"Ecto.Repo"} and (function, arity) in _SCHEMA_FUNCTIONS:
                return ir.Literal(False)
    return None

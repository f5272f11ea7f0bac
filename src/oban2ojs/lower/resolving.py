"""Works out what a call calls: a query, a special form, one of Kernel's macros or a function."""

from oban2ojs import ir
from oban2ojs.lower import database, enqueueing, kernel, library_calls, queries, query_ports
from oban2ojs.lower.arguments import arguments, qualified, static_module
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t

# Public functions that can be ports, each with the `use` that defines it.
_MADE_BY_USE = {
    "deliver": "Swoosh.Mailer",
    "deliver!": "Swoosh.Mailer",
    "render_body": "Phoenix.Swoosh",
}


def lower(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    if b.frame.is_native:
        if queries.is_form(b.index, b.scope, call):
            return database.form(outside, b, call)
    elif (port := query_ports.cut(outside, b, call)) is not None:
        return port
    own = b.scope.module or ""
    if own not in outside.workers and _is_made_by_use(b, call):
        made = ir.Ref(own, call.name, len(call.args))
        return outside.ports.call(None, made, arguments(b, call), qualified(call, own))
    if call.receiver is not None:
        return kernel.remote(outside, b, call, to)
    if form := kernel.special_form(outside, call):
        return form(b, call, to)
    arity = len(call.args) + bool(call.blocks)
    if module := b.index.callee(call.name, arity, b.scope):
        return kernel.named(outside, b, module, call, to)
    if own in outside.workers and (injected := enqueueing.injected(outside, b, own, call)):
        return injected
    repo = outside.repos.imported(b.scope, call.name)
    return kernel.named(outside, b, repo or _provider(outside, b, call), call, to)


def _is_made_by_use(b: Builder, call: t.Call) -> bool:
    if call.name not in _MADE_BY_USE or call.blocks:
        return False
    own, maker = b.index.module(b.scope.module or ""), _MADE_BY_USE[call.name]
    if not own or not any(use.module == maker and not use.expanded for use in own.uses):
        return False
    if call.receiver is None:
        return b.index.callee(call.name, len(call.args), b.scope) is None
    is_written = own.function(call.name, len(call.args)) is not None
    return not is_written and static_module(b, call.receiver) == own.name


def _provider(outside: Outside, b: Builder, call: t.Call) -> str:
    """Where a function comes from that the application's own source does not define."""
    arity = len(call.args)
    if kernel.defines(outside, call):
        return "Kernel"
    unseen = [
        module
        for module, only, _ in b.scope.imports
        if only is None and module != queries.ECTO_QUERY and not b.index.declares(module)
    ]
    guess = unseen[0] if len(set(unseen)) == 1 else b.scope.module or "Kernel"
    if b.frame.is_native and (module := database.provider(outside, b.scope, call)):
        return module
    own = b.index.module(b.scope.module or "")
    is_jobs_new = call.name == "new" and b.scope.module in outside.workers
    if own and not is_jobs_new and any(use.module == "Phoenix.Swoosh" for use in own.uses):
        unseen.append("Swoosh.Email")
    for module in () if outside.is_kept(ir.Ref(guess, call.name, arity)) else unseen:
        if library_calls.serves(b, ir.Ref(module, call.name, arity)):
            return module
    if not call.name[0].isalpha() and call.name[0] != "_":
        raise Untranslatable(f"the operator {call.name}")
    return guess

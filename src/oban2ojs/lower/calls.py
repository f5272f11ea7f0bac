"""Works out what a call calls: a special form, a translated function, the library or a port."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.elixir import values
from oban2ojs.ir.facts import is_pure
from oban2ojs.lower import (
    closures,
    enqueueing,
    jobs,
    kernel,
    library_calls,
    loops,
    platform,
    queries,
    spelling,
)
from oban2ojs.lower.nodes import Untranslatable, module_named
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

if TYPE_CHECKING:
    from oban2ojs.elixir.modules import Function
    from oban2ojs.lower.builder import Builder
    from oban2ojs.lower.destination import Destination

# A pipeline longer than this, in bytes of source, is cut into statements.
_LONGEST_PIPELINE = 72
_CALLBACK_NAMES = {
    "all?": "passes",
    "any?": "passes",
    "count": "counts",
    "filter": "is_kept",
    "find": "is_wanted",
    "flat_map": "expand",
    "group_by": "key_of",
    "into": "to_entry",
    "map": "convert",
    "map_join": "show",
    "new": "to_entry",
    "reduce_while": "advance",
    "reject": "is_dropped",
    "sort_by": "key_of",
    "split_with": "passes",
    "transaction": "in_transaction",
    "uniq_by": "key_of",
}


def lower(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    if (port := queries.cut(b, call)) is not None:
        return port
    if call.receiver is not None:
        return remote(b, call, to)
    if form := kernel.special_form(call):
        return form(b, call, to)
    arity = len(call.args) + bool(call.blocks)
    if module := b.index.callee(call.name, arity, b.scope):
        return named(b, module, call, to)
    unit = b.frame.translation.units.get(b.scope.module or "")
    if unit and (injected := enqueueing.injected(b, unit.name, call)):
        return injected
    repo = b.frame.translation.repos.imported(b.scope, call.name)
    return named(b, repo or _provider(b, call), call, to)


def _provider(b: Builder, call: t.Call) -> str:
    """Where a function comes from that the application's own source does not define."""
    arity = len(call.args)
    if kernel.defines(call):
        return "Kernel"
    unseen = [
        module
        for module, only, _ in b.scope.imports
        if only is None and module != queries.ECTO_QUERY and not b.index.declares(module)
    ]
    for module in unseen:
        if library.find(module, call.name, arity):
            return module
    if not call.name[0].isalpha() and call.name[0] != "_":
        raise Untranslatable(f"the operator {call.name}")
    return unseen[0] if len(set(unseen)) == 1 else b.scope.module or "Kernel"


def remote(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    assert call.receiver is not None
    if module := static_module(b, call.receiver):
        return named(b, module, call, to)
    if not call.parens and not call.args:
        return jobs.field(b, b.value(call.receiver), call.name, call)
    _refuse_macro(call)
    args = arguments(b, replace(call, args=(call.receiver, *call.args), piped=False))
    return b.frame.translation.ports.dynamic(b, call.name, args, call)


def static_module(b: Builder, receiver: t.Term) -> str | None:
    """The module that a receiver names, if the source decides it."""
    if module := b.scope.resolve(receiver):
        return module
    if isinstance(receiver, t.Attribute):
        return values.module_name(b.index.fold(receiver, b.scope))
    if isinstance(receiver, t.Var) and isinstance(var := b.variables.get(receiver.name), ir.Var):
        return module_named(b.frame.origin(var))
    return None


def _refuse_macro(call: t.Call) -> None:
    if call.blocks:
        raise Untranslatable(f"the macro {call.name}")


def named(b: Builder, module: str, call: t.Call, to: Destination) -> ir.Expr | None:
    """A call of a function in a known module."""
    if module == "Kernel" and (form := kernel.macro(call)):
        return form(b, call, to)
    _refuse_macro(call)
    ref = ir.Ref(module, call.name, len(call.args))
    source = b.index.module(module)
    if function := source and source.function(ref.name, ref.arity):
        if function.is_macro:
            raise Untranslatable(f"the macro {ref}")
        if function.kind.startswith("defguard"):
            return _inline_guard(b, function, call)
        if b.frame.translation.is_translated(module):
            return translated(b, function, arguments(b, call))
    elif injected := enqueueing.injected(b, module, call):
        return injected
    elif source is None and library_calls.serves(ref):
        return library_calls.lower(b, ref, call, to)
    elif source is None and platform.needs_beam(ref):
        raise Untranslatable(f"{ref}, which needs the BEAM")
    args = arguments(b, call)
    ports = b.frame.translation.ports
    return enqueueing.through_repo(b, ref, args) or ports.call(b, ref, args, call)


def arguments(b: Builder, call: t.Call) -> list[ir.Expr]:
    def lower_one(term: t.Term) -> ir.Expr:
        if isinstance(term, t.Fn | t.Capture | t.FunctionRef):
            names = [loops.element_name(b, call.args[0])] if term is not call.args[0] else []
            return closures.lower(b, term, _CALLBACK_NAMES.get(call.name, "callback"), names)
        value = b.value(term)
        return b.hold(value) if call.piped and term is call.args[0] and _is_long(term) else value

    return b.values(call.args, lower_one)


def _is_long(term: t.Term) -> bool:
    is_pipeline = isinstance(term, t.Call) and term.piped
    return is_pipeline and term.at.end - term.at.start > _LONGEST_PIPELINE


def translated(b: Builder, function: Function, given: Sequence[ir.Expr]) -> ir.Expr:
    """A call of a function of a worker's module, with its defaults filled in."""
    args = list(given)
    for position in function.defaulted(len(given)) if len(given) < function.arity else ():
        start = len(b.out)
        default = b.elsewhere(function.defaults[position])
        b.settle(args, start)
        if not is_pure(default) and position < len(args):
            args = [arg if is_pure(arg) else b.hold(arg) for arg in args]
        args.insert(position, default)
    unit = b.frame.translation.units.get(function.module, b.frame.unit)
    # Code that knows its argument to be the job expects args as its own worker gets them.
    same_args = unit is b.frame.unit or not (unit.args_schema or b.frame.unit.args_schema)
    with_job = tuple(
        position for position, arg in enumerate(args) if same_args and isinstance(arg, ir.JobStruct)
    )
    names = tuple(map(spelling.describe, args))
    passed = (
        arg.job if position in with_job and isinstance(arg, ir.JobStruct) else arg
        for position, arg in enumerate(args)
    )
    return ir.Call(unit.request(function, with_job, names), tuple(passed))


def _inline_guard(b: Builder, function: Function, call: t.Call) -> ir.Expr:
    if not function.clauses:
        raise Untranslatable(f"the guard {call.name}, which has no `when`")
    clause = function.clauses[0]
    names = [name for param in clause.params for name in spelling.whole_names(param)]
    if len(names) != len(call.args):
        raise Untranslatable(f"the guard {call.name}")
    args = b.values(call.args)
    if not b.in_guard:
        args = [b.hold(arg) for arg in args]
    return b.elsewhere(
        (clause.blocks["do"], clause.scope), variables=dict(zip(names, args, strict=True))
    )

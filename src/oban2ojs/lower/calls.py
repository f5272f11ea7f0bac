"""A call of a function: a translated one, one of the library, or a port."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.elixir.modules import Function
from oban2ojs.ir.facts import is_pure
from oban2ojs.lower import (
    database,
    enqueueing,
    inlining,
    jobs,
    known_answers,
    library_calls,
    platform,
    query_ports,
    reflection,
    spelling,
)
from oban2ojs.lower.arguments import arguments, static_module
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t


def remote(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    assert call.receiver is not None
    if module := static_module(b, call.receiver):
        return named(outside, b, module, call, to)
    if not call.parens and not call.args:
        return jobs.field(b, b.value(call.receiver), call.name, call)
    _refuse_macro(call)
    b.frame.needs_caller = True
    args = arguments(b, replace(call, args=(call.receiver, *call.args), piped=False))
    return outside.ports.dynamic(b.unit.name, call.name, args, call)


def _refuse_macro(call: t.Call) -> None:
    if call.blocks:
        raise Untranslatable(f"the macro {call.name}")


def named(
    outside: Outside, b: Builder, module: str, call: t.Call, to: Destination
) -> ir.Expr | None:
    """A call of a function in a known module."""
    _refuse_macro(call)
    ref = ir.Ref(module, call.name, len(call.args))
    source = b.index.module(module)
    if b.frame.is_native and database.serves(outside, ref):
        return database.lower(outside, b, module, call, to)
    if function := source and source.function(ref.name, ref.arity):
        if function.is_macro:
            raise Untranslatable(f"the macro {ref}")
        if function.kind.startswith("defguard"):
            return _inline_guard(b, function, call)
        is_hidden = function.is_private and call.receiver and not outside.is_own(function)
        if not (is_hidden or outside.is_kept(ref)) and (
            outside.is_followed(function) or _is_inlined(outside, b, function, call)
        ):
            return _followed(outside, b, function, call, to)
    elif injected := enqueueing.injected(outside, b, module, call):
        return injected
    elif source is None and library_calls.serves(b, ref) and not outside.is_kept(ref):
        return library_calls.lower(outside, b, ref, call, to)
    elif source is None and platform.needs_beam(ref):
        raise Untranslatable(f"{ref}, which needs the BEAM", ref)
    if b.frame.is_native and query_ports.runs_query(b, call):
        raise Unfit(f"a query that is given to {ref}", b.index.span(call))
    args = arguments(b, call)
    if b.frame.is_native and (step := database.job_step(outside, ref, args)):
        return step
    is_native = b.frame.is_native and not outside.is_kept(ref)
    if is_native and (answer := known_answers.answer(outside, b, ref, args)):
        return answer
    if b.frame.is_strict and (answer := reflection.answer(b, ref, args)):
        return answer
    return enqueueing.through_repo(b, ref, args) or outside.ports.call(
        b.scope.module, ref, args, call
    )


def _is_inlined(outside: Outside, b: Builder, function: Function, call: t.Call) -> bool:
    site = b.frame.source, (*b.frame.sites, (call.at, function))
    return b.frame.is_native and outside.homes is not None and site in outside.homes.inlined


def _followed(
    outside: Outside, b: Builder, function: Function, call: t.Call, to: Destination
) -> ir.Expr | None:
    args = _with_defaults(b, function, arguments(b, call))
    cause = None
    if b.frame.is_native and inlining.is_wanted(outside, b, function, args, call.at):
        try:
            return inlining.inline(outside, b, function, args, call, to)
        except Unfit as why:
            if any(map(b.frame.sight.holds_query, args)):
                raise
            b.frame.needs_caller |= why.needs_caller
            cause = why
            if outside.homes and function in outside.homes.ported:
                outside.homes.ported[function] = why  # It got further with these arguments.
    made = _call(outside, b, function, args)
    if cause := cause or (outside.homes.ported.get(function) if outside.homes else None):
        b.frame.sight.causes[made] = cause
    constant = outside.homes.constants.get(function) if outside.homes else None
    if constant and isinstance(made, ir.Call) and all(map(is_pure, args)):
        b.frame.sight.note(made, constant)
    return made


def translated(
    outside: Outside, b: Builder, function: Function, given: Sequence[ir.Expr]
) -> ir.Expr:
    """A call of a function that is translated, with its defaults filled in."""
    return _call(outside, b, function, _with_defaults(b, function, given))


def _with_defaults(b: Builder, function: Function, given: Sequence[ir.Expr]) -> list[ir.Expr]:
    args = list(given)
    for position in function.defaulted(len(given)) if len(given) < function.arity else ():
        start = len(b.out)
        default = b.elsewhere(function.defaults[position])
        b.settle(args, start)
        if not is_pure(default) and position < len(args):
            args = [arg if is_pure(arg) else b.hold(arg) for arg in args]
        args.insert(position, default)
    return args


def _call(outside: Outside, b: Builder, function: Function, args: list[ir.Expr]) -> ir.Expr:
    unit = outside.unit(function.module) if outside.is_followed(function) else b.unit
    if unit is b.unit and (form := unit.on_args) and function is form.perform:
        job = args[0]
        own = ir.JobField(job.job, "args") if isinstance(job, ir.JobStruct) else form.args_of(job)
        if own:
            return ir.Call(unit.request(form.function, names=("args",)), (own,))
    # Code that knows its argument to be the job expects args as its own worker gets them.
    same_args = unit is b.unit or not (unit.args_schema or b.unit.args_schema)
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

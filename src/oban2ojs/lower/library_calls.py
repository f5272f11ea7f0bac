"""Calls of the library table's functions, and the uses of them that the table cannot serve."""

from __future__ import annotations

import re
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.lower import (
    dependency_calls,
    existing_atoms,
    jobs,
    library_structs,
    loops,
    platform,
    sight,
)
from oban2ojs.lower.arguments import arguments, qualified
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination, Use
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import Untranslatable, library_call, module_named
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.refusals import COMPARABLE, sorter_module
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

_MIX_ENV = ir.Ref("Mix", "env", 0)
_INSPECT = ir.Ref("Kernel", "inspect", 1)
_PLAIN_MODULE = re.compile(r"(?!Elixir\b)[A-Z]\w*(\.[A-Z]\w*)*", re.ASCII)
_TO_SECONDS = ir.Ref("Oban.Period", "to_seconds", 1)


def serves(b: Builder, ref: ir.Ref) -> bool:
    """What keeps state is served only where `link/` will see that the state has one home."""
    entry = library.find(*ref)
    if entry is None:
        return ref == _MIX_ENV or dependency_calls.covers(ref)
    is_stateful = entry.go_package == "db" or entry.effect in ("process", "task")
    return b.frame.is_native or not is_stateful


def lower(outside: Outside, b: Builder, ref: ir.Ref, call: t.Call, to: Destination) -> ir.Expr:
    if ref == _MIX_ENV:
        return ir.Atom(b.index.env)
    if ref.module == "Enum" and (looped := loops.enum_call(b, call, to)):
        return looped
    if ref == ("Stream", "run", 1) and (looped := loops.run_at_once(b, call.args[0], to)):
        return looped
    if ref.module == "Logger":
        call = replace(call, args=tuple(map(_without_thunk, call.args)))
    args = arguments(b, call)
    if b.frame.is_strict:
        args = _outside_workers(b, ref, args, call)
    if ref == existing_atoms.FUNCTION:
        return existing_atoms.lower(outside, b, args[0], call)
    if ref == ("Task", "async", 1) and to.use is Use.DISCARD:
        raise Untranslatable(f"{ref}, whose task may outlive the job", ref)
    if dependency_calls.covers(ref):
        shapes = list(map(b.frame.sight.shape, args)) if b.frame.sites else args
        if done := outside.dependencies.call(ref, shapes):
            return done
        if platform.needs_beam(ref):
            raise Untranslatable(f"{ref}, which needs the BEAM", ref)
        # Its module is no guess and it is no macro, even where it is imported.
        return outside.ports.call(None, ref, args, qualified(call, ref.module))
    if not _is_within_reach(outside, b, ref, args, call):
        return outside.ports.call(b.scope.module, ref, args, call)
    if ref == _TO_SECONDS and outside.predates_months:
        return library_call(ref.module, "to_seconds_without_months", *args)
    if ref == _INSPECT and _PLAIN_MODULE.fullmatch(module := module_named(args[0]) or ""):
        return ir.Literal(module)
    if ref.module == "Map" and ref.name in ("get", "fetch", "fetch!"):
        jobs.check_args_key(b, args[0], args[1], call)
    return library_call(ref.module, ref.name, *args)


def _outside_workers(b: Builder, ref: ir.Ref, args: list[ir.Expr], call: t.Call) -> list[ir.Expr]:
    if (entry := library.find(*ref)) and entry.effect == "files":
        raise Unfit(f"{ref}, which would use the project's disk", b.index.span(call))
    if ref.module != "Application":
        return args
    named = [b.frame.sight.shape(arg) for arg in args[:2]]
    if len(named) < 2 or not all(map(sight.is_constant, named)):
        what = f"{ref} of a setting that the source does not name"
        raise Unfit(what, b.index.span(call), needs_caller=True)
    return [*named, *args[2:]]


def _without_thunk(term: t.Term) -> t.Term:
    """Logger takes a function only to put off building the message."""
    match term:
        case t.Fn((t.Clause((), None, t.Block((t.String() as message,))),)):
            return message
    return term


def _is_within_reach(
    outside: Outside, b: Builder, ref: ir.Ref, args: list[ir.Expr], call: t.Call
) -> bool:
    sorter = library.entry(ref).position("sorter")
    match ref.module, ref.name, [_plain(arg) for arg in args]:
        case "Application", _, _:
            wants = outside.settings.read(b.unit.module, ref, args, call)
            for want in wants or ():
                b.note("setting_needs_value", call, want)
                b.frame.lacks_settings = True
            return wants is not None
        case "Duration", _, _:
            return library_structs.is_elixirs(b.index, b.scope, ref.module)
        case _, _, given if sorter is not None and sorter < len(given):
            return sorter_module(given[sorter]) in (None, *COMPARABLE)
        case "Enum" | "Stream", "into", [_, ir.LibraryCall(("File", _, _)), *_]:
            return False
        case ":zip", _, [*_, ir.ListOf((ir.Atom("memory"),))]:
            return True
        case ":zip", _, _:
            return False
    return True


def _plain(value: ir.Expr) -> ir.Expr:
    return _plain(value.value) if isinstance(value, ir.Constant) else value

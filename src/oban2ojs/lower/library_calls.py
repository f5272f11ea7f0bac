"""Calls of the library table's functions, and the uses of them that the table cannot serve."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.lower import calls, existing_atoms, jobs, library_structs, loops
from oban2ojs.lower.nodes import library_call, module_named
from oban2ojs.lower.refusals import COMPARABLE, SORTERS, sorter_module
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

if TYPE_CHECKING:
    from oban2ojs.lower.builder import Builder
    from oban2ojs.lower.destination import Destination

_MIX_ENV = ir.Ref("Mix", "env", 0)
_INSPECT = ir.Ref("Kernel", "inspect", 1)
_PLAIN_MODULE = re.compile(r"(?!Elixir\b)[A-Z]\w*(\.[A-Z]\w*)*", re.ASCII)
_TO_SECONDS = ir.Ref("Oban.Period", "to_seconds", 1)


def serves(ref: ir.Ref) -> bool:
    return ref == _MIX_ENV or library.find(*ref) is not None


def lower(b: Builder, ref: ir.Ref, call: t.Call, to: Destination) -> ir.Expr:
    if ref == _MIX_ENV:
        return ir.Atom(b.index.env)
    if ref.module == "Enum" and (looped := loops.enum_call(b, call, to)):
        return looped
    if ref.module == "Logger":
        call = replace(call, args=tuple(map(_without_thunk, call.args)))
    args = calls.arguments(b, call)
    if ref == existing_atoms.FUNCTION:
        return existing_atoms.lower(b, args[0], call)
    if not _is_within_reach(b, ref, args, call):
        return b.frame.translation.ports.call(b, ref, args, call)
    if ref == _TO_SECONDS and b.frame.translation.predates_months:
        return library_call(ref.module, "to_seconds_without_months", *args)
    if ref == _INSPECT and _PLAIN_MODULE.fullmatch(module := module_named(args[0]) or ""):
        return ir.Literal(module)
    if ref.module == "Map" and ref.name in ("get", "fetch", "fetch!"):
        jobs.check_args_key(b, args[0], args[1], call)
    return library_call(ref.module, ref.name, *args)


def _without_thunk(term: t.Term) -> t.Term:
    """Logger takes a function only to put off building the message."""
    match term:
        case t.Fn((t.Clause((), None, t.Block((t.String() as message,))),)):
            return message
    return term


def _is_within_reach(b: Builder, ref: ir.Ref, args: list[ir.Expr], call: t.Call) -> bool:
    match ref.module, ref.name, [_plain(arg) for arg in args]:
        case "Application", _, _:
            return b.frame.translation.settings.read(b, ref, args, call)
        case "Duration", _, _:
            return library_structs.is_elixirs(b, ref.module)
        case "Enum", name, given if SORTERS.get(name, len(given)) < len(given):
            return sorter_module(given[SORTERS[name]]) in (None, *COMPARABLE)
        case "Enum" | "Stream", "into", [_, ir.LibraryCall(("File", _, _)), *_]:
            return False
        case ":zip", _, [*_, ir.ListOf((ir.Atom("memory"),))]:
            return True
        case ":zip", _, _:
            return False
    return True


def _plain(value: ir.Expr) -> ir.Expr:
    return _plain(value.value) if isinstance(value, ir.Constant) else value

"""Map, struct and exception literals."""

from __future__ import annotations

from collections.abc import Mapping

from oban2ojs import ir
from oban2ojs.ir.rewrite import not_loaded
from oban2ojs.lower import jobs, library_structs
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import NIL, Untranslatable, failure, library_call, module_atom
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.struct_facts import associations
from oban2ojs.model import terms as t

_LIBRARY_EXCEPTIONS = frozenset({
    "ArgumentError", "ArithmeticError", "BadMapError", "CaseClauseError", "Enum.EmptyError",
    "Enum.OutOfBoundsError", "FunctionClauseError", "KeyError", "MatchError", "RuntimeError",
})  # fmt: skip


def lower(outside: Outside, b: Builder, term: t.Map) -> ir.Expr:
    parts = [part for pair in term.pairs for part in pair]
    values = b.values([term.base, *parts] if term.base else parts)
    base = values.pop(0) if term.base else None
    entries = tuple(zip(values[::2], values[1::2], strict=True))
    if term.struct is None:
        return ir.MapOf(entries) if base is None else ir.MapUpdate(base, entries)
    module = b.scope.resolve(term.struct)
    fields = {key.name: value for key, value in entries if isinstance(key, ir.Atom)}
    if module is None or not all(isinstance(key, ir.Atom) for key, _ in entries):
        raise Untranslatable("a struct whose module or keys are not constant")
    if base is None:
        return build(outside, b, module, fields, term)
    if not isinstance(base, ir.JobStruct):
        base = b.hold(base)
        test = library_call("Kernel", "is_struct", base, module_atom(module))
        wrong = failure("BadStructError", struct=module_atom(module), term=base)
        b.emit(ir.If(ir.Not(test), wrong))
    return ir.MapUpdate(base, entries)


def build(
    outside: Outside, b: Builder, module: str, fields: Mapping[str, ir.Expr], term: t.Term
) -> ir.Expr:
    """`%Module{fields}`. Where the defaults are out of sight, the user supplies the constructor."""
    if is_plain_exception(b, module):
        return exception(b, module, fields)
    found = b.index.module(module)
    if b.frame.is_strict and found and found.is_exception and not found.function("message", 1):
        return exception(b, module, fields)  # as its own `exception/1` does
    if found is not None and found.struct is not None and not found.is_exception:
        unset = {name: not_loaded() for name in associations(found) if name not in fields}
        return ir.MapOf(_entries(_with_defaults(b, module, {**fields, **unset})), module)
    if module == jobs.JOB:
        return ir.MapOf(_entries({**fields, **jobs.defaults(fields)}), module)
    given = ir.MapOf(_entries(fields))
    if library_structs.has_defaults(b.index, b.scope, module):
        return library_structs.build(module, given)
    constructor = ir.Ref(module, "__struct__", 1)
    return outside.ports.call(b.scope.module, constructor, [given], term, names=["fields"])


def is_plain_exception(b: Builder, module: str) -> bool:
    """Whether it is an exception that runs no code of its own to be made or shown."""
    found = b.index.module(module)
    if found is None:
        return module in _LIBRARY_EXCEPTIONS
    return (
        found.is_exception
        and not found.function("exception", 1)
        and not found.function("message", 1)
    )


def has_message(b: Builder, module: str) -> bool:
    found = b.index.module(module)
    return found is None or "message" in (found.struct or ())


def exception(b: Builder, module: str, fields: Mapping[str, ir.Expr]) -> ir.Expr:
    return ir.ExceptionOf(module, tuple(_with_defaults(b, module, fields).items()))


def _with_defaults(b: Builder, module: str, fields: Mapping[str, ir.Expr]) -> dict[str, ir.Expr]:
    found = b.index.module(module)
    complete = dict(fields)
    for name, default in ((found and found.struct) or {}).items():
        if name not in complete:
            complete[name] = b.elsewhere(default) if default else NIL
    return complete


def _entries(fields: Mapping[str, ir.Expr]) -> tuple[tuple[ir.Expr, ir.Expr], ...]:
    return tuple((ir.Atom(name), value) for name, value in fields.items())

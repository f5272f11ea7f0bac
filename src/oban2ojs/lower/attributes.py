"""Module attributes: named constants where they are data, else their expression in place."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir import values
from oban2ojs.ir.facts import Node, kind_of, walk
from oban2ojs.lower import comments, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

_DATA = (
    ir.Literal,
    ir.Atom,
    ir.Constant,
    ir.ListOf,
    ir.TupleOf,
    ir.MapOf,
    ir.Interpolation,
    ir.Binary,
)
# Calls of these worked when the application compiled, so they are safe to run on import.
_CONSTANT_MODULES = frozenset(
    {":timer", "Date", "Kernel", "MapSet", "NaiveDateTime", "Range", "Time"}
)
_SCALAR_MODULES = frozenset({":timer", "Integer", "String", "System"})


def read(b: Builder, term: t.Attribute) -> ir.Expr:
    bound = b.scope.attributes.get(term.name)
    if bound is None:
        raise Untranslatable(f"@{term.name}, which nothing in sight sets")
    constants = b.unit.constants
    if bound in constants:
        return constants[bound]
    if b.in_guard:
        return read_ahead(b, term)
    start = len(b.out)
    value = b.elsewhere(bound, spelling.identifier(term.name))
    nodes = list(walk([*b.out[start:], value]))
    if len(b.out) == start and all(map(_is_constant, nodes)):
        doc = comments.of_attribute(b.index, term.name, bound.term.at)
        return b.unit.constant(bound, spelling.identifier(term.name), value, doc)
    for node in nodes:
        if isinstance(node, ir.LibraryCall | ir.PortCall):
            _check_repeatable(b, term.name, bound.term, node)
    return value


def read_ahead(b: Builder, term: t.Attribute) -> ir.Expr:
    """Evaluated as the function starts: a guard has no room for statements, and hides errors."""
    ahead, bound = b.frame.ahead, b.scope.attributes.get(term.name)
    if bound not in ahead:
        inner = b.fresh()
        value = inner.hold(read(inner, term), spelling.identifier(term.name))
        ahead[bound] = value, inner.out
    return ahead[bound][0]


def pinned(b: Builder, term: t.Attribute) -> ir.Expr | None:
    """What to compare with, for an attribute in a pattern that comes from outside the source.

    None if it is better written out, or may hold a map, which as a pattern matches larger maps.
    """
    inner, notes = b.fresh(), b.unit.notes
    noted = len(notes)
    value = read(inner, term)
    while len(notes) > noted:  # They hold only if it is read ahead.
        notes.popitem()
    called = {
        node.target.module
        for node in walk([*inner.out, value])
        if isinstance(node, ir.LibraryCall | ir.PortCall)
    }
    folded = b.index.fold(term, b.scope)
    if values.is_known(folded):
        fits = bool(called & {"Application", "System"}) and not _holds_map(folded)
    else:
        is_scalar = kind_of(value) in (ir.Kind.INTEGER, ir.Kind.STRING, ir.Kind.BOOLEAN)
        fits = is_scalar or ("System" in called and called <= _SCALAR_MODULES)
    return read_ahead(b, term) if fits else None


def _holds_map(value: values.Value) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_map, value))
    return isinstance(value, dict)


def _check_repeatable(
    b: Builder, name: str, written: t.Term, call: ir.LibraryCall | ir.PortCall
) -> None:
    """The compiler made this call once, and the translation makes it on each use."""
    target = call.target
    if isinstance(call, ir.LibraryCall):
        effect = library.entry(target).effect
        if effect in (None, "settings"):
            return
        if effect != "environment":
            raise Untranslatable(f"@{name}, which calls {target} at compile time")
    message = f"`@{name}` was set once at compile time, and now calls {target} on each use"
    b.note("compile_time_value", written, message)


def _is_constant(node: Node) -> bool:
    if isinstance(node, ir.LibraryCall):
        return node.target.module in _CONSTANT_MODULES and not library.entry(node.target).effect
    return isinstance(node, _DATA)

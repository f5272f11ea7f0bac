"""Module attributes: named constants where they are data, else their expression in place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oban2ojs.bodies import spelling
from oban2ojs.bodies.nodes import Untranslatable
from oban2ojs.model import ir, library
from oban2ojs.model import terms as t
from oban2ojs.model.ir_facts import Node, walk

if TYPE_CHECKING:
    from oban2ojs.bodies.builder import Builder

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
# Sure to work, as they did when the application compiled, so they may run on import.
_CONSTANT_MODULES = frozenset(
    {":timer", "Date", "Kernel", "MapSet", "NaiveDateTime", "Range", "Time"}
)
_ENVIRONMENT = frozenset({"get_env", "fetch_env", "fetch_env!"})


def read(b: Builder, term: t.Attribute) -> ir.Expr:
    bound = b.scope.attributes.get(term.name)
    if bound is None:
        raise Untranslatable(f"@{term.name}, which nothing in sight sets")
    constants = b.frame.unit.constants
    if bound in constants:
        return constants[bound]
    start = len(b.out)
    value = b.elsewhere(bound, spelling.identifier(term.name))
    nodes = list(walk([*b.out[start:], value]))
    if len(b.out) == start and all(map(_is_constant, nodes)):
        return b.frame.unit.constant(bound, spelling.identifier(term.name), value)
    for node in nodes:
        if isinstance(node, ir.LibraryCall | ir.PortCall):
            _check_repeatable(b, term.name, bound.term, node)
    return value


def _check_repeatable(
    b: Builder, name: str, written: t.Term, call: ir.LibraryCall | ir.PortCall
) -> None:
    """The compiler made this call once, and the translation makes it on each use."""
    target = call.target
    if isinstance(call, ir.LibraryCall):
        if _is_pure(target) or target.module == "Application":
            return
        if target.name not in _ENVIRONMENT:
            raise Untranslatable(f"@{name}, which calls {target} at compile time")
    message = f"`@{name}` was set once at compile time, and now calls {target} on each use"
    b.note("compile_time_value", written, message)


def _is_constant(node: Node) -> bool:
    if isinstance(node, ir.LibraryCall):
        return node.target.module in _CONSTANT_MODULES and _is_pure(node.target)
    return isinstance(node, _DATA)


def _is_pure(target: ir.Ref) -> bool:
    entry = library.find(*target)
    return entry is not None and entry.pure

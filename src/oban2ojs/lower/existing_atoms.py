"""`String.to_existing_atom`, whose answer depends on all the code that a VM has loaded."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.walk import walk
from oban2ojs.lower import platform, strings
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import library_call, string
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t

FUNCTION = ir.Ref("String", "to_existing_atom", 1)


def lower(outside: Outside, b: Builder, name: ir.Expr, call: t.Call) -> ir.Expr:
    """Atoms that the worker spells out are sure to exist. Other names are accepted where other
    modules may know them, unless the worker acts on a refusal; then a port decides.
    """
    module = b.unit.module
    assert module is not None
    if not _may_rescue(b, module) and not _stands_alone(module):
        message = f"`String.to_existing_atom` in {b.frame.ref} now accepts every name"
        b.note("any_atom_exists", call, message)
        return library_call("String", "to_existing_atom", name)
    name = b.hold(name, "name")
    known = b.unit.constant(module, "known_atoms", _spelt_out(module))
    atom = ir.Var("existing", mutable=True, synthetic=True)
    ported = outside.ports.call(b.scope.module, FUNCTION, [name], call, ["name"])
    certain = library_call("String", "to_atom", name)
    test = ir.Binary("in", name, known)
    b.emit(ir.Declare(atom), ir.If(test, (ir.Assign(atom, certain),), (ir.Assign(atom, ported),)))
    return atom


def _may_rescue(b: Builder, module: Module) -> bool:
    words = (b"rescue", b"ArgumentError")
    return b.rescued or all(b.index.mentions(module.at, word) for word in words)


def _stands_alone(module: Module) -> bool:
    called = {
        clause.scope.resolve(term.receiver)
        for clause in module.clauses
        for block in clause.blocks.values()
        for term in walk(block)
        if isinstance(term, t.Call) and term.parens
    }
    return all(name is None or platform.is_standard(name) for name in called)


def _spelt_out(module: Module) -> ir.Expr:
    names: set[str] = set()
    for clause in module.clauses:
        pending = [*clause.params, *clause.blocks.values(), *filter(None, [clause.guard])]
        attributes = dict(clause.scope.attributes)
        while pending:
            for term in walk(pending.pop()):
                if isinstance(term, t.Atom):
                    names.add(term.name)
                elif isinstance(term, t.Attribute) and term.name in attributes:
                    pending.append(attributes.pop(term.name).term)
                elif isinstance(term, t.Sigil) and (words := strings.desugar(term)) is not term:
                    pending.append(words)
    return ir.ListOf(tuple(map(string, sorted(names))))

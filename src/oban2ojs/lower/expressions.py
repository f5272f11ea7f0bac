"""Sends each kind of term to what lowers it, and lowers plain data itself."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.lower import (
    attributes,
    binaries,
    branches,
    closures,
    jobs,
    operators,
    query_ports,
    resolving,
    strings,
    structs,
)
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.nodes import EMPTY_LIST, Untranslatable, atom, library_call, module_atom
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.query_parts import Query
from oban2ojs.model import terms as t


def lower(outside: Outside, b: Builder, term: t.Term, to: Destination) -> ir.Expr | None:
    match term:
        case t.Var():
            return _variable(outside, b, term, to)
        case t.Call():
            return resolving.lower(outside, b, term, to)
        case t.Atom(name):
            return atom(name)
        case t.String() | t.Charlist() | t.InterpolatedAtom() | t.Sigil():
            return strings.lower(b, term)
        case t.Block():
            return branches.sequence(b, term, to)
        case t.Binary("="):
            return branches.assignment(b, term, to)
        case t.Binary():
            return operators.binary(b, term, to)
        case t.Unary():
            return operators.unary(b, term)
        case t.Number(number):
            return ir.Literal(number)
        case t.Tuple(items):
            return ir.TupleOf(tuple(b.values(items)))
        case t.List(items, None):
            return ir.ListOf(tuple(b.values(items)))
        case t.List(items, t.Term() as tail):
            *heads, rest = b.values((*items, tail))
            return ir.ListOf(tuple(heads), rest)
        case t.Map():
            return structs.lower(outside, b, term)
        case t.Alias() if module := b.scope.resolve(term):
            return module_atom(module)
        case t.Attribute(_, None):
            return attributes.read(b, term)
        case t.Access(subject, key):
            container, wanted = b.values((subject, key))
            jobs.check_args_key(b, container, wanted, term)
            return library_call("Access", "get", container, wanted)
        case t.Range(first, last, step):
            bounds = (first, last, step) if step else (first, last)
            return library_call("Range", "new", *b.values(bounds))
        case t.Fn() | t.Capture() | t.FunctionRef():
            return closures.lower(b, term, to.name_or("callback"))
        case t.Apply(function, args):
            return closures.apply(b, function, args, to)
        case t.Bitstring():
            return binaries.lower(b, term)
    raise Untranslatable("code that only a macro gives meaning to")


def _variable(outside: Outside, b: Builder, term: t.Var, to: Destination) -> ir.Expr | None:
    bound = b.variables.get(term.name)
    if isinstance(bound, Query):
        return query_ports.unexecuted(outside, b, term)
    if bound is not None:
        return bound
    if term.name == "__MODULE__" and b.scope.module:
        return module_atom(b.scope.module)
    if term.name == "__STACKTRACE__":
        return EMPTY_LIST
    if term.name in ("self", "node") or b.index.callee(term.name, 0, b.scope):
        return resolving.lower(outside, b, t.Call(None, term.name, (), at=term.at), to)
    raise Untranslatable(f"`{term.name}`, which only the compiler or a macro defines")

"""The functions that the user must supply, shared by all workers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from oban2ojs.bodies import platform, spelling
from oban2ojs.bodies.queries import quote
from oban2ojs.model import ir
from oban2ojs.model import terms as t
from oban2ojs.model.naming import fingerprint

if TYPE_CHECKING:
    from oban2ojs.bodies.builder import Builder
    from oban2ojs.elixir.index import Index


class Ports:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._ports: dict[ir.Ref, ir.Port] = {}
        self._shapes: dict[ir.Ref, dict[str, None]] = {}

    def call(
        self,
        b: Builder,
        ref: ir.Ref,
        args: Sequence[ir.Expr],
        term: t.Term,
        names: Sequence[str] = (),
    ) -> ir.PortCall:
        if ref not in self._ports:
            names = names or [spelling.describe(arg) for arg in args]
            self._ports[ref] = self._described(ref, names, term)
        return ir.PortCall(ref, tuple(args))

    def _described(self, ref: ir.Ref, names: Sequence[str], term: t.Term) -> ir.Port:
        module = self._index.module(ref.module)
        function = module.function(ref.name, ref.arity) if module else None
        standard = module is None and platform.is_standard(ref.module)
        kind = ir.PortKind.LIBRARY if standard else ir.PortKind.APPLICATION
        identifier, spec, doc = spelling.identifier(ref.name), "", ""
        if module is not None and function is not None:
            left_out = function.defaulted(ref.arity) if ref.arity < function.arity else []
            given = [position for position in range(function.arity) if position not in left_out]
            names = [
                spelling.parameter(
                    [clause.params[position] for clause in function.clauses], name
                ).name
                for position, name in zip(given, names, strict=True)
            ]
            spec = quote(self._index, function.spec.at) if function.spec else ""
            doc = function.doc or ""
            # Named by what the module defines, so that calling another arity renames no stub.
            if any(module.function(ref.name, fewer) for fewer in range(ref.arity)):
                identifier += f"_{ref.arity}"
        params = spelling.distinct(names)
        return ir.Port(ref, identifier, kind, params, self._index.span(term), (), spec, doc)

    def dynamic(self, b: Builder, name: str, args: Sequence[ir.Expr], term: t.Term) -> ir.PortCall:
        """A call on the module that `args[0]` turns out to be."""
        ref = ir.Ref(b.frame.unit.worker.module, f"call_{name}", len(args))
        params = spelling.distinct(["module", *map(spelling.describe, args[1:])])
        identifier = f"call_{spelling.identifier(name)}"
        port = ir.Port(ref, identifier, ir.PortKind.DYNAMIC, params, self._index.span(term), ())
        self._ports.setdefault(ref, replace(port, source=quote(self._index, term.at)))
        return ir.PortCall(ref, tuple(args))

    def query(
        self,
        b: Builder,
        name: str,
        params: tuple[str, ...],
        args: Sequence[ir.Expr],
        term: t.Term,
        source: str,
        doc: str,
    ) -> ir.PortCall:
        identifier = spelling.identifier(name)
        mark = fingerprint(" ".join([*source.split(), *params]))
        ref = ir.Ref(b.frame.unit.worker.module, f"{identifier}_{mark}", len(args))
        span = self._index.span(term)
        port = ir.Port(ref, identifier, ir.PortKind.QUERY, params, span, (), doc=doc, source=source)
        self._ports.setdefault(ref, port)
        return ir.PortCall(ref, tuple(args))

    def add_shapes(self, ref: ir.Ref, shapes: Iterable[str]) -> None:
        known = self._shapes.setdefault(ref, {})
        known |= dict.fromkeys(" ".join(shape.split()) for shape in shapes)

    def label(self, ref: ir.Ref) -> str:
        return self._ports[ref].label

    def finish(
        self, callers: Mapping[ir.Ref, Iterable[str]], deciding: set[ir.Ref]
    ) -> dict[ir.Ref, ir.Port]:
        """The ports that have callers."""
        used = [self._ports[ref] for ref in sorted(callers)]
        identifiers = _told_apart(used)
        return {
            port.ref: replace(
                port,
                identifier=identifiers[port.ref],
                callers=tuple(sorted(callers[port.ref])),
                shapes=tuple(self._shapes.get(port.ref, ())),
                decides_outcome=port.ref in deciding,
            )
            for port in used
        }


def _told_apart(ports: list[ir.Port]) -> dict[ir.Ref, str]:
    """All that share a name give it up, so what the user wrote for one never answers another."""
    names = {port.ref: port.identifier for port in ports}
    for suffix in (_telling_suffix, lambda port: fingerprint(str(port.ref))):
        counts = Counter((ref.module, name) for ref, name in names.items())
        for port in ports:
            if counts[port.ref.module, names[port.ref]] > 1:
                names[port.ref] += f"_{suffix(port)}"
    return names


def _telling_suffix(port: ir.Port) -> str:
    is_query = port.kind is ir.PortKind.QUERY
    return port.ref.name.rpartition("_")[2] if is_query else str(port.ref.arity)

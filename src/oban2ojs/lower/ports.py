"""The functions that the user must supply, shared by all workers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.lower import platform, spelling
from oban2ojs.lower.excerpts import quote
from oban2ojs.lower.repos import Repos
from oban2ojs.model import terms as t
from oban2ojs.model.naming import fingerprint

# The parameters of Ecto.Repo's functions, each of which may also take options.
_REPO = {
    **dict.fromkeys(("all", "delete_all", "exists", "one", "stream"), ("queryable",)),
    **dict.fromkeys(("delete", "insert", "insert_or_update", "reload", "update"), ("record",)),
    "aggregate": ("queryable", "aggregate"),
    "get": ("queryable", "id"),
    "get_by": ("queryable", "clauses"),
    "insert_all": ("schema", "entries"),
    "preload": ("records", "associations"),
    "query": ("sql", "params"),
    "rollback": ("reason",),
    "transaction": ("work",),
    "update_all": ("queryable", "updates"),
}


class Ports:
    def __init__(self, index: Index, repos: Repos) -> None:
        self._index = index
        self._repos = repos
        self._ports: dict[ir.Ref, ir.Port] = {}
        self._shapes: dict[ir.Ref, dict[str, None]] = {}
        self._actions: dict[ir.Ref, str] = {}
        self._raising: set[ir.Ref] = set()  # queries that a `!` function runs
        self._imported: set[ir.Ref] = set()

    def call(
        self,
        caller: str | None,
        ref: ir.Ref,
        args: Sequence[ir.Expr],
        term: t.Term,
        names: Sequence[str] = (),
    ) -> ir.PortCall:
        hooks = self._repos.hooks(ref.module, ref.name)
        marked = _marked(ref, hooks)
        if marked not in self._ports:
            port = self._described(ref, names or [spelling.describe(arg) for arg in args], term)
            self._ports[marked] = replace(port, ref=marked, hooks=hooks, stands_for=ref)
        if isinstance(term, t.Call) and term.receiver is None:
            self._imported.add(marked)
        return ir.PortCall(marked, tuple(args), undefined=ref.module == caller)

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
            spec = "\n".join(quote(self._index, one.at) for one in function.specs)
            doc = function.doc or ""
            # Named by what the module defines, so that calling another arity renames no stub.
            if any((ref.name, fewer) in module.functions for fewer in range(ref.arity)):
                identifier += f"_{ref.arity}"
        elif ref.module.endswith("Repo") and (usual := _REPO.get(ref.name.rstrip("!?"))):
            if len(usual) <= ref.arity <= len(usual) + 1:
                names = (*usual, "options")[: ref.arity]
            if ref.arity != len(usual):
                identifier += f"_{ref.arity}"
        params = spelling.distinct(names)
        return ir.Port(ref, identifier, kind, params, self._index.span(term), (), spec, doc)

    def dynamic(self, owner: str, name: str, args: Sequence[ir.Expr], term: t.Term) -> ir.PortCall:
        """A call on the module that `args[0]` turns out to be."""
        ref = ir.Ref(owner, f"call_{name}", len(args))
        params = spelling.distinct(["module", *map(spelling.describe, args[1:])])
        identifier = f"call_{spelling.identifier(name)}"
        port = ir.Port(ref, identifier, ir.PortKind.DYNAMIC, params, self._index.span(term), ())
        hooks = self._repos.hooks_of_dynamic(name, term)
        marked, source = _marked(ref, hooks), quote(self._index, term.at)
        port = replace(port, ref=marked, source=source, hooks=hooks, stands_for=ref)
        self._ports.setdefault(marked, port)
        return ir.PortCall(marked, tuple(args))

    def query(
        self,
        owner: str,
        titles: tuple[str, str],
        params: tuple[str, ...],
        args: Sequence[ir.Expr],
        term: t.Term,
        source: str,
        doc: str,
        hooks: tuple[ir.RepoHook, ...],
    ) -> ir.PortCall:
        """`titles` are its name, and a longer one to use if another query has the same name."""
        identifier, action = map(spelling.identifier, titles)
        mark = fingerprint(" ".join([*source.split(), *params, *_words(hooks)]))
        ref = ir.Ref(owner, f"{identifier}_{mark}", len(args))
        span = self._index.span(term)
        port = ir.Port(ref, identifier, ir.PortKind.QUERY, params, span, (), doc=doc, source=source)
        self._actions[ref] = action
        self._ports.setdefault(ref, replace(port, hooks=hooks))
        if isinstance(term, t.Call) and term.name.endswith("!"):
            self._raising.add(ref)
        return ir.PortCall(ref, tuple(args))

    def add_shapes(self, shapes: Iterable[tuple[ir.Ref, str]]) -> None:
        for ref, shape in shapes:
            self._shapes.setdefault(ref, {})[" ".join(shape.split())] = None

    def is_imported(self, ref: ir.Ref) -> bool:
        return ref in self._imported

    def described(self, ref: ir.Ref) -> ir.Port:
        return self._ports[ref]

    def finish(
        self, callers: Mapping[ir.Ref, Iterable[str]], deciding: set[ir.Ref]
    ) -> dict[ir.Ref, ir.Port]:
        """The ports that have callers."""
        used = [self._ports[ref] for ref in sorted(callers)]
        identifiers = self._told_apart(used)
        return {
            port.ref: replace(
                port,
                identifier=identifiers[port.ref],
                callers=tuple(sorted(callers[port.ref])),
                shapes=tuple(self._shapes.get(port.ref, ())),
                decides_outcome=port.ref in deciding,
                raises=port.ref.name.endswith("!") or port.ref in self._raising,
                is_imported=port.ref in self._imported,
            )
            for port in used
        }

    def _told_apart(self, ports: list[ir.Port]) -> dict[ir.Ref, str]:
        """Renames every port whose name clashes, and not all but the first.

        If one kept the name, code that the user wrote for it could end up serving the other.
        """
        names = {port.ref: port.identifier for port in ports}
        for last_resort in (False, True):
            counts = Counter((ref.module, name) for ref, name in names.items())
            for ref, name in names.items():
                if counts[ref.module, name] == 1:
                    continue
                if last_resort:
                    names[ref] = f"{name}_{fingerprint(str(ref))}"
                elif ref not in self._actions:
                    names[ref] = f"{name}_{ref.arity}"
                elif name != self._actions[ref]:
                    names[ref] = f"{name.removesuffix('_query')}_{self._actions[ref]}"
        return names


def _words(hooks: tuple[ir.RepoHook, ...]) -> list[str]:
    return [word for hook in hooks for word in hook.source.split()]


def _marked(ref: ir.Ref, hooks: tuple[ir.RepoHook, ...]) -> ir.Ref:
    """Puts a fingerprint of the Repo's hooks in the name.

    When the hooks change, the user then gets a new stub and does not run a port that lacks them.
    """
    if not hooks:
        return ref
    stem = ref.name.rstrip("!?")
    return ref._replace(
        name=f"{stem}_{fingerprint(' '.join(_words(hooks)))}{ref.name[len(stem) :]}"
    )

"""The call graph of the application, grown from the functions that are asked for.

Each function is lowered as a handler's would be, which resolves aliases, imports, delegates,
captures and defaults. Its IR then shows what it calls.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.ir import Effect
from oban2ojs.ir.facts import Node, walk
from oban2ojs.link import effects
from oban2ojs.link.receivers import configured_modules, receivers
from oban2ojs.lower import repos
from oban2ojs.lower.nodes import module_named
from oban2ojs.lower.translation import Translation
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application
from oban2ojs.stdlib import library

_READ_SETTINGS = ("compile_env", "fetch_env", "get_all_env", "get_env")


@dataclass(slots=True)
class Vertex:
    """What one function does by itself."""

    source: Function | None = None
    lines: int = 0
    calls: dict[ir.Ref, None] = field(default_factory=dict)
    causes: dict[tuple[Effect, str], None] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)
    settings: set[tuple[str, ...]] = field(default_factory=set)
    # The name and arity of each call on a module that it is given, and the modules that it names.
    open_calls: dict[tuple[str, int], None] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    makes_stream: bool = False

    def record(self, called: str, call: effects.Call) -> None:
        self.causes |= dict.fromkeys((effect, called) for effect in call.effects)
        self.libraries.update(filter(None, [call.library]))


class CallGraph:
    def __init__(self, index: Index, app: Application) -> None:
        self._index = index
        # A translation of its own, so that the handlers' ports, settings and notes stay theirs.
        self._translation = Translation(index, app, follows=index.declares)
        self.outside = self._translation.outside
        self._sources: dict[ir.Ref, Function] = {}
        self._configured: dict[tuple[str, ...], set[str]] = {}
        self._vertices: dict[ir.Ref, Vertex] = {}
        self._callers: dict[ir.Function, Vertex] = {}
        self._with_repo = effects.configured_with_repo(index)

    def find(self, called: ir.Ref) -> ir.Ref | None:
        """The function that such a call runs, if the source defines it."""
        module = self._index.module(called.module)
        source = module.function(called.name, called.arity) if module else None
        if source is None or not source.clauses or source.kind not in ("def", "defp"):
            return None
        return self.outside.unit(called.module).request(source)

    def source(self, ref: ir.Ref) -> Function:
        if ref not in self._sources:
            self._sources[ref] = self.outside.waiting[ref].source
        return self._sources[ref]

    def function(self, ref: ir.Ref) -> ir.Function:
        self.source(ref)  # which lowering forgets
        return self._translation.function(ref)

    def vertex(self, ref: ir.Ref) -> Vertex:
        """`ref` is from `find`, or from the calls of another vertex."""
        if ref not in self._vertices:
            source = self.source(ref)
            spans = [self._index.span(clause.at) for clause in source.clauses]
            vertex = Vertex(source, sum(span.end_line - span.line + 1 for span in spans))
            self._vertices[ref] = vertex
            for node in _with_insides(self.function(ref).body):
                self._read(node, vertex)
        return self._vertices[ref]

    def port_vertex(self, port: ir.Port, callers: Collection[ir.Function]) -> Vertex:
        """A vertex that only makes a port's call, as these functions do."""
        for caller in callers:
            if caller not in self._callers:
                named = filter(None, map(_module_of, _with_insides(caller.body)))
                self._callers[caller] = Vertex(self.source_of(caller), named=set(named))
        found = [self._callers[caller] for caller in callers]
        vertex = Vertex(named={name for one in found for name in one.named})
        self._port(port, vertex, [one.source for one in found if one.source])
        return vertex

    def modules_named(
        self, nodes: Collection[Node], ports: Mapping[ir.Ref, ir.Port], at: t.Place
    ) -> tuple[set[str], bool]:
        """The modules that a handler's nodes name, by themselves or through settings and ports.

        Also whether one of those ports reads the database, where any name may be stored.
        """
        start = Vertex(named=set(filter(None, map(_module_of, nodes))))
        for node in nodes:
            if isinstance(node, ir.LibraryCall | ir.PortCall):
                start.settings.update(_setting(node.target, node.args))
            if isinstance(node, ir.PortCall):
                self._port(ports[node.target], start, [])
        reached = [vertex for _, vertex in self._reach(ir.Ref("", "", 0), start)[0]]
        reads_rows = any(effect is Effect.DATABASE for one in reached for effect, _ in one.causes)
        return {name for vertex in reached for name in self._named(vertex, at)}, reads_rows

    def source_of(self, function: ir.Function) -> Function | None:
        """The Elixir of a handler's function. It is found by position, as names may differ."""
        module = self._index.module(function.ref.module)
        for source in module.functions.values() if module else ():
            if source.clauses and source.clauses[0].at[:2] == (
                function.span.file,
                function.span.start,
            ):
                return source
        return None

    def footprint(self, ref: ir.Ref, start: Vertex) -> ir.Footprint:
        """All that `start` reaches. Its own effects are listed under the name `ref`."""
        reached, unresolved = self._reach(ref, start)
        causes: dict[Effect, dict[str, ir.Cause]] = {effect: {} for effect in Effect}
        for caller, vertex in reached:
            unseen = (_described(*one) for one in vertex.open_calls if one in unresolved)
            for effect, call in (*vertex.causes, *((Effect.UNSEEN, one) for one in unseen)):
                causes[effect].setdefault(call, ir.Cause(call, caller))
        vertices = {vertex.source: vertex for _, vertex in reached}
        return ir.Footprint(
            functions=sum(source is not None for source in vertices),
            lines=sum(vertex.lines for vertex in vertices.values()),
            effects={effect: tuple(found.values()) for effect, found in causes.items() if found},
            libraries=tuple(sorted({name for _, one in reached for name in one.libraries})),
            settings=tuple(
                sorted({", ".join(keys) for _, one in reached for keys in one.settings})
            ),
        )

    def reaches_stream(self, ref: ir.Ref, start: Vertex) -> bool:
        return any(vertex.makes_stream for _, vertex in self._reach(ref, start)[0])

    def _reach(
        self, ref: ir.Ref, start: Vertex
    ) -> tuple[list[tuple[ir.Ref, Vertex]], set[tuple[str, int]]]:
        """The vertices, nearest first, and the open calls that lead nowhere.

        An open call may go to any module that defines it, if the code reached or its settings
        name that module.
        """
        reached = [(ref, start)]
        seen, done = {ref} if start.source else set(), 0
        while True:
            while done < len(reached):
                calls = reached[done][1].calls
                reached += [(one, self.vertex(one)) for one in calls if one not in seen]
                seen.update(calls)
                done += 1
            wanted = {call for _, vertex in reached for call in vertex.open_calls}
            named = sorted({name for _, one in reached if wanted for name in self._named(one)})
            targets = {call: self._implementations(named, *call) for call in sorted(wanted)}
            new = [one for found in targets.values() for one in found if one not in seen]
            if not new:
                return reached, {call for call, found in targets.items() if not found}
            reached += [(one, self.vertex(one)) for one in dict.fromkeys(new)]
            seen.update(new)

    def _named(self, vertex: Vertex, at: t.Place | None = None) -> set[str]:
        """`at` is where a vertex that is no function reads its settings."""
        named = set(vertex.named)
        at = vertex.source.clauses[0].at if vertex.source and vertex.settings else at
        for keys in vertex.settings:
            if at and len(keys) == 2 and "_" not in keys:
                if keys not in self._configured:
                    app, key = (one[1:] if one[0] == ":" else f"Elixir.{one}" for one in keys)
                    self._configured[keys] = configured_modules(self._index, app, key, at)
                named |= self._configured[keys]
        return named

    def _implementations(self, modules: list[str], name: str, arity: int) -> list[ir.Ref]:
        exporting = (one for one in modules if self._index.exports(one, name, arity))
        return list(filter(None, (self.find(ir.Ref(one, name, arity)) for one in exporting)))

    def _read(self, node: Node, vertex: Vertex) -> None:
        vertex.calls |= dict.fromkeys(filter(None, map(self.find, _spelt_out_calls(node))))
        match node:
            case ir.Atom() if module := _module_of(node):
                vertex.named.add(module)
            case ir.Call(target):
                vertex.calls[target] = None
            case ir.PortCall(target, args):
                port = self.outside.ports.described(target)
                vertex.settings.update(_setting(target, args))
                vertex.record(port.label, effects.of_handing_over(self._index, node))
                self._port(port, vertex, [vertex.source])
            case ir.LibraryCall(target, args):
                vertex.settings.update(_setting(target, args))
                vertex.makes_stream |= target.module == "Stream"
                if library.entry(target).effect == "enqueue":
                    vertex.record(str(target), effects.Call((Effect.ENQUEUE,)))
            case ir.Hole(called=ir.Ref() as called):
                vertex.record(str(called), effects.of_call(self._index, called))

    def _port(self, port: ir.Port, vertex: Vertex, callers: list[Function | None]) -> None:
        called = port.stands_for or port.ref
        # Ecto runs these of a Repo's own, which may read a tenant from the process.
        for hook in port.hooks:
            signatures = (name.rpartition("/") for name in hook.names)
            refs = (ir.Ref(hook.repo, name, int(n)) for name, _, n in signatures if n.isdigit())
            vertex.calls |= dict.fromkeys(filter(None, map(self.find, refs)))
        is_query = port.kind is ir.PortKind.QUERY
        vertex.makes_stream |= "stream" in (port.source if is_query else called.name)
        if is_query:
            vertex.record("a query", effects.Call((Effect.DATABASE,)))
        elif port.kind is ir.PortKind.DYNAMIC:
            name = called.name.removeprefix("call_")
            modules = [one for f in callers if f for one in receivers(self._index, f, name)]
            for module in modules or [None]:
                self._call_on(module, name, called.arity - 1, vertex, port.source)
        else:
            self._call(called, vertex)

    def _call_on(
        self, module: str | None, name: str, arity: int, vertex: Vertex, written: str
    ) -> None:
        if module:
            self._call(ir.Ref(module, name, arity), vertex)
        elif name in repos.FUNCTIONS and (
            name not in repos.COMMON or repos.REPO_WORD.search(written)
        ):
            vertex.record(f"{name}/{arity} of a Repo", effects.of_repo_call(name))
        elif name not in ("struct", "struct!") and not name.startswith("__"):
            vertex.open_calls[name, arity] = None

    def _call(self, called: ir.Ref, vertex: Vertex) -> None:
        if target := self.find(called):
            vertex.calls[target] = None
        elif not (vertex.source and effects.is_inert_import(self._index, vertex.source, called)):
            call = effects.of_call(self._index, called)
            vertex.record(str(called), call)
            if call.library.lower() in self._with_repo:
                vertex.record(str(called), effects.Call((Effect.DATABASE,)))


def _module_of(node: Node) -> str | None:
    if isinstance(node, ir.Atom) and node.name.startswith("Elixir."):
        return node.name.removeprefix("Elixir.")
    return None


def _spelt_out_calls(node: Node) -> Iterator[ir.Ref]:
    """Each `Module, :name, [args]`, as tasks and supervisors are given one."""
    match node:
        case ir.TupleOf(parts) | ir.Call(_, parts) | ir.PortCall(_, parts):
            pass
        case ir.Hole():
            parts = tuple(one.value for one in node.inside if isinstance(one, ir.Evaluate))
        case _:
            return
    for three in zip(parts, parts[1:], parts[2:], strict=False):
        match three:
            case ir.Atom(module), ir.Atom(name), ir.ListOf(args, None):
                yield ir.Ref(module.removeprefix("Elixir."), name, len(args))


def _described(name: str, arity: int) -> str:
    return "apply/3" if name == "function" else f"{name}/{arity} of a variable module"


def _with_insides(body: Iterable[Node]) -> Iterator[Node]:
    """Every node, with the code inside holes and the values of attributes."""
    pending, seen = [body], set[Node]()
    while pending:
        for node in walk(pending.pop(0)):
            yield node
            if isinstance(node, ir.Hole | ir.Constant) and node not in seen:
                seen.add(node)
                pending.append(node.inside if isinstance(node, ir.Hole) else [node.value])


def _setting(called: ir.Ref, args: tuple[ir.Expr, ...]) -> list[tuple[str, ...]]:
    """The setting or the environment variable that a call reads, if it reads one."""
    if not called.name.startswith(_READ_SETTINGS) or not args:
        return []
    if called.module == "Application":
        return [tuple(map(_key, args[:2]))]
    name = args[0].value if isinstance(args[0], ir.Constant) else args[0]
    return (
        [(f"${name.value!s}",)]
        if called.module == "System" and isinstance(name, ir.Literal)
        else []
    )


def _key(value: ir.Expr) -> str:
    first = value.items[0] if isinstance(value, ir.ListOf) and value.items else value
    return module_named(first) or "_"

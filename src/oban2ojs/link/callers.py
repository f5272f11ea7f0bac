"""The types that the application's own calls give to a function's parameters."""

from collections.abc import Iterable

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.words import word_pattern
from oban2ojs.ir.facts import Node, walk
from oban2ojs.ir.types import ANY, Type
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.slices import Slice
from oban2ojs.passes.inference.bodies import Body
from oban2ojs.passes.inference.lattice import union
from oban2ojs.passes.inference.values import World

# Past these, a parameter is unknown. They keep the work in proportion to the application.
_DEEPEST_CALLER = 4
_MOST_FILES = 24


class Callers:
    def __init__(self, index: Index, graph: CallGraph, world: World) -> None:
        self._index, self._graph, self._world = index, graph, world
        self._callers: dict[ir.Ref, list[ir.Ref]] = {}
        self._given: dict[tuple[ir.Ref, int, int], Type] = {}

    def typed(self, ref: ir.Ref, wanted: Iterable[ir.Expr], depth: int = 0) -> ir.Function:
        """The function, typed as far as the wanted values need."""
        function = self._graph.function(ref)
        world = Slice(self._world, function, wanted)
        needed = {one for one in world.variables if one.kind is not ir.Kind.JOB}
        params = [
            self.given(ref, place, depth) if one in needed else ANY
            for place, one in enumerate(function.params)
        ]
        return Body(world, function, params).function

    def given(self, ref: ir.Ref, place: int, depth: int = 0) -> Type:
        """Unknown unless the source calls the function, and has no other way to reach it."""
        if (ref, place, depth) not in self._given:
            found: list[Type] = []
            for caller in self._callers_of(ref) if depth < _DEEPEST_CALLER else ():
                written = _arguments(self._graph.function(caller), ref, place)
                typed = _arguments(self.typed(caller, written, depth + 1), ref, place)
                found += (one.type for one in typed)
                if ANY in found:
                    break
            self._given[ref, place, depth] = union(found) if found else ANY
        return self._given[ref, place, depth]

    def _callers_of(self, ref: ir.Ref) -> list[ir.Ref]:
        if ref not in self._callers:
            self._callers[ref] = self._search(ref)
        return self._callers[ref]

    def _search(self, ref: ir.Ref) -> list[ir.Ref]:
        index, source = self._index, self._graph.source(ref)
        word = source.name.rstrip("!?")
        home = {one.at.file for one in source.clauses}
        files = home if source.is_private else index.words.files_with(word)
        if len(files) > _MOST_FILES:
            return []
        pattern, found = word_pattern(word), []
        for module in (one for path in sorted(files) for one in index.modules_in(path)):
            if any(index.search(term.at, pattern) for term, _ in module.statements):
                return []
            for other in module.functions.values():
                if any(index.search(one.at, pattern) for one in other.clauses):
                    caller = self._graph.find(ir.Ref(module.name, other.name, other.arity))
                    nodes = list(walk(self._graph.function(caller).body)) if caller else []
                    if not caller or any(_hides_a_call(node, source.name) for node in nodes):
                        return []
                    found += [caller] * any(_is_call(node, ref) for node in nodes)
        # A public function that only its own module calls is a callback, or is run by hand.
        is_known = source.is_private or any(one.module != ref.module for one in found)
        return found if is_known else []


def _is_call(node: Node, ref: ir.Ref) -> bool:
    return isinstance(node, ir.Call) and node.target == ref


def _arguments(caller: ir.Function, ref: ir.Ref, place: int) -> list[ir.Expr]:
    calls = (node for node in walk(caller.body) if isinstance(node, ir.Call))
    return [call.args[place] for call in calls if call.target == ref]


def _hides_a_call(node: Node, name: str) -> bool:
    match node:
        case ir.Hole():
            return name in node.source
        case ir.Atom():
            return node.name == name
    return isinstance(node, ir.PortCall) and node.target.name in (name, f"call_{name}")

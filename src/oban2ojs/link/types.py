"""Infers what lies behind the ports: each function's result, for the arguments of each call."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from oban2ojs import ir
from oban2ojs.ecto import results
from oban2ojs.ecto.schemas import Schemas
from oban2ojs.elixir.index import Index
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import returned
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.link import dependency_types
from oban2ojs.link.callers import Callers
from oban2ojs.link.graph import CallGraph
from oban2ojs.link.query_types import QueryTypes
from oban2ojs.link.sent_args import SentArgs
from oban2ojs.link.slices import Slice
from oban2ojs.lower import repos
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.specs import Specs
from oban2ojs.model.oban import Application
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.inference.bodies import Body
from oban2ojs.passes.inference.finishing import default_type
from oban2ojs.passes.inference.lattice import cases, join

# Past these, a call's result is unknown. They keep the work in proportion to the application.
_DEEPEST_CALL = 12
_MOST_CONTEXTS = 200

_Call = tuple[ir.Ref, tuple[Type, ...]]


class ApplicationTypes:
    def __init__(
        self, index: Index, app: Application, graph: CallGraph, queries: Mapping[ir.Ref, Query]
    ) -> None:
        """`queries` are those of the handlers."""
        self._index, self._app, self._graph, self._queries = index, app, graph, queries
        self._schemas = Schemas(index)
        self._sent_args: dict[str, dict[str, Type]] = {}
        self._worlds = {
            False: _Results(self, index, graph, None),
            True: _Results(self, index, graph, Specs(index, self.model)),
        }
        self._callers = Callers(index, graph, self._worlds[False])

    def model(self, name: str) -> ir.Model | None:
        if name in self._index.supplied.untyped:
            return None
        return self._schemas.model(name) or dependency_types.model(name)

    def port_result(self, port: ir.Port, args: tuple[Type, ...], trusts_specs: bool) -> Type:
        called = port.stands_for or port.ref
        if {called.module, str(called)}.intersection(self._index.supplied.untyped):
            return ANY
        return self._worlds[trusts_specs].of_port(port, self._queries, args)

    def sent_args(self, worker: str) -> dict[str, Type]:
        if worker not in self._sent_args:
            is_untyped = worker in self._index.supplied.untyped
            self._sent_args[worker] = {} if is_untyped else self._sent.of(worker)
        return self._sent_args[worker]

    def given(self, function: ir.Function, place: int) -> Type:
        source = self._graph.source_of(function)
        ref = source and self._graph.find(ir.Ref(source.module, source.name, source.arity))
        if (
            not ref
            or ref.arity != len(function.params)
            or ref.module in self._index.supplied.untyped
        ):
            return ANY
        return self._callers.given(ref, place)

    @cached_property
    def _sent(self) -> SentArgs:
        return SentArgs(self._index, self._app, self._graph, self._callers)


class _Results:
    def __init__(
        self, types: ApplicationTypes, index: Index, graph: CallGraph, specs: Specs | None
    ) -> None:
        self._types, self._index, self._graph, self._specs = types, index, graph, specs
        self._known: dict[_Call, Type] = {}
        self._slices: dict[ir.Ref, Slice] = {}
        self._contexts: dict[ir.Ref, int] = defaultdict(int)
        self._open: dict[_Call, Type] = {}  # under way, each with its result so far
        self._asked: set[_Call] = set()  # those among them whose result so far was used

    def model(self, name: str) -> ir.Model | None:
        return self._types.model(name)

    def constant(self, read: ir.Constant, value: ir.Expr) -> ir.Constant:
        constant = ir.Constant(read.name, value)
        constant.type = value.type
        return constant

    def struct(self, name: str, fields: dict[str, Type]) -> Type:
        """Unknown values are taken to fit a schema, since Ecto would refuse to write any others."""
        model = self.model(name)
        declared = {one.name: one.type for one in model.fields} if model else {}
        if not all(_may_fit(type, declared.get(key, ANY)) for key, type in fields.items()):
            return ANY
        # A plain struct often only carries a value, such as a query, to another function.
        is_plain = model and not any(one.declared for one in model.fields)
        carried = fields if is_plain else {}
        return ty.Struct(name, tuple(sorted(carried.items())))

    def result(self, call: ir.Call | ir.PortCall | ir.CastJob) -> Type:
        assert not isinstance(call, ir.CastJob)
        args = tuple(one.type for one in call.args)
        if isinstance(call, ir.Call):
            return self._of_function(call.target, args)
        outside = self._graph.outside
        return self.of_port(outside.ports.described(call.target), outside.queries, args)

    def of_port(
        self, port: ir.Port, queries: Mapping[ir.Ref, Query], args: tuple[Type, ...]
    ) -> Type:
        called = port.stands_for or port.ref
        if port.kind is ir.PortKind.QUERY:
            return QueryTypes(
                self._index, self.model, self._of_call, queries[port.ref], args
            ).result()
        if port.kind is not ir.PortKind.DYNAMIC:
            return self._of_call(called, args)
        name = called.name.removeprefix("call_")
        found: Type = NEVER
        for case in cases(args[0]):
            if not isinstance(case, ty.Named):
                is_repo = name in repos.FUNCTIONS and repos.REPO_WORD.search(
                    port.source.partition(f".{name}")[0]
                )
                return results.of_repo(self.model, name, args[1:]) if is_repo else ANY
            module = case.name.removeprefix("Elixir.")
            found = join(found, self._of_call(ir.Ref(module, name, len(args) - 1), args[1:]))
        return found

    def _of_call(self, called: ir.Ref, args: tuple[Type, ...]) -> Type:
        module = self._index.module(called.module)
        source = module.function(called.name, called.arity) if module else None
        if source and (target := self._graph.find(called)):
            given = (
                dict(zip(source.given_positions(len(args)), args, strict=False))
                if len(args) < source.arity
                else dict(enumerate(args))
            )
            defaults = dict(
                zip(
                    reversed(range(source.arity)),
                    reversed(self._graph.function(target).defaults),
                    strict=False,
                )
            )
            filled = (
                given.get(at) or (default_type(defaults[at]) if at in defaults else ANY)
                for at in range(source.arity)
            )
            return self._of_function(target, tuple(filled))
        if repos.is_repo(module) if module else called.module.endswith("Repo"):
            return results.of_repo(self.model, called.name, args)
        if module is not None:
            # A name that the module does not define may come from a dependency that it imports.
            imports = {one.module for clause in module.clauses for one in clause.scope.imports}
            for imported in sorted(imports):
                if found := results.of_library(self.model, called._replace(module=imported), args):
                    return found
            return dependency_types.injected(module, called, args)
        return results.of_library(self.model, called, args) or dependency_types.result(called, args)

    def _of_function(self, ref: ir.Ref, args: tuple[Type, ...]) -> Type:
        call = ref, tuple(lattice.bounded(one, 5) for one in args)
        if call not in self._known and self._contexts[ref] >= _MOST_CONTEXTS:
            call = ref, (ANY,) * len(args)
        if call in self._known:
            return self._known[call]
        if call in self._open:
            self._asked.add(call)
            return self._open[call]
        if len(self._open) >= _DEEPEST_CALL:
            return ANY
        self._contexts[ref] += 1
        self._open[call] = NEVER
        while True:
            known = len(self._known)
            found = lattice.bounded(join(self._open[call], self._inferred(*call)))
            is_settled = call not in self._asked or found == self._open[call]
            self._asked.discard(call)
            if is_settled:
                break
            # What was worked out from its result so far may be too narrow.
            self._open[call] = found
            while len(self._known) > known:
                self._known.popitem()
        del self._open[call]
        self._known[call] = found
        return found

    def _inferred(self, ref: ir.Ref, args: tuple[Type, ...]) -> Type:
        function = self._graph.function(ref)
        opening = (one.value for one in function.body if isinstance(one, ir.Evaluate))
        holes = (one for one in opening if isinstance(one, ir.Hole) and one.reported_for)
        # A wrapper may give something else. Unless it is a decorator, it is trusted not to.
        is_wrapped = any(not self._specs or hole.what.startswith("@") for hole in holes)
        if ref not in self._slices:
            self._slices[ref] = Slice(self, function, returned(function.body))
        found = ANY if is_wrapped else Body(self._slices[ref], function, args).function.result
        if self._specs is None or not any(map(lattice.is_unknown, lattice.parts(found))):
            return found
        claimed = self._specs.result(self._graph.source(ref))
        agrees = all(lattice.overlaps(case, claimed) for case in cases(found))
        return lattice.meet(found, claimed) if agrees and claimed != NEVER else found


def _may_fit(given: Type, declared: Type) -> bool:
    return all(lattice.overlaps(case, declared) for case in cases(given))

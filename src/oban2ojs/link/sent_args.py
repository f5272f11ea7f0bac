"""The types of the args that the application sends to each worker."""

from collections import defaultdict
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import walk
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.link.callers import Callers
from oban2ojs.link.graph import CallGraph
from oban2ojs.model.oban import Application, NewJob
from oban2ojs.model.source import PartialJson, Span
from oban2ojs.passes.inference import lattice, parts, signatures
from oban2ojs.passes.inference.lattice import cases, join, union

_SCALARS: dict[type, Type] = {type(None): ty.NIL, bool: ty.BOOLEAN, int: ty.INT, str: ty.TEXT}
_KEPT = (ty.NIL, ty.TRUE, ty.FALSE, ty.INT, ty.INTEGER)


class SentArgs:
    def __init__(self, index: Index, app: Application, graph: CallGraph, callers: Callers) -> None:
        self._index, self._graph, self._callers = index, graph, callers
        self._jobs: dict[str, list[NewJob]] = defaultdict(list)
        self._scheduled: dict[str, list[PartialJson]] = defaultdict(list)
        self._unfollowed: set[str] = set()  # files with an insert whose worker is not known
        self._made: dict[ir.Ref, list[ir.NewJob]] = {}
        for insert in app.inserts:
            for job in insert.jobs:
                self._jobs[job.worker if isinstance(job.worker, str) else ""].append(job)
            if not insert.jobs or not all(isinstance(job.worker, str) for job in insert.jobs):
                self._unfollowed.add(insert.span.file)
        for entry in app.cron:
            self._scheduled[str(entry.job.worker)].append(entry.job.args)

    def of(self, worker: str) -> dict[str, Type]:
        """Nothing, unless every place that makes one of its jobs writes the keys out."""
        found: dict[str, Type] = defaultdict(lambda: NEVER)
        for args in self._each(worker):
            if not isinstance(args, ty.Record):
                return {}
            for key, type in args.fields:
                found[key] = join(found[key], _as_json(type))
        general = {key: signatures.general(type, ty.JSON) for key, type in found.items()}
        return {key: ty.JSON if type is ty.NIL else type for key, type in general.items()}

    def _each(self, worker: str) -> Iterator[Type]:
        module = self._index.module(worker)
        if module is None or any(name == "new" for name, _ in module.functions):
            yield ANY
        yield from map(_written, self._scheduled[worker])
        if not self._jobs[worker]:
            return
        # The worker's name beside an insert that was not followed may be where that leads.
        if self._unfollowed & self._index.words.files_with(worker.rpartition(".")[2]):
            yield ANY
        for span in dict.fromkeys(job.span for job in self._jobs[worker]):
            made = [
                job.args.type
                for job in self._jobs_around(span)
                if job.worker == worker and not job.batch and job.args.type != NEVER
            ]
            yield from made or [ANY]

    def _jobs_around(self, span: Span) -> list[ir.NewJob]:
        for module in self._index.modules_in(span.file):
            for source in module.functions.values():
                if any(
                    one.at.file == span.file and one.at.start <= span.start < one.at.end
                    for one in source.clauses
                ):
                    ref = self._graph.find(ir.Ref(module.name, source.name, source.arity))
                    return self._jobs_in(ref) if ref else []
        return []

    def _jobs_in(self, ref: ir.Ref) -> list[ir.NewJob]:
        if ref not in self._made:
            args = (job.args for job in _new_jobs(self._graph.function(ref)))
            self._made[ref] = _new_jobs(self._callers.typed(ref, args))
        return self._made[ref]


def _new_jobs(function: ir.Function) -> list[ir.NewJob]:
    return [node for node in walk(function.body) if isinstance(node, ir.NewJob)]


def _written(value: PartialJson) -> Type:
    if isinstance(value, dict):
        return parts.map_of([(key, _written(one)) for key, one in value.items()])
    if isinstance(value, list):
        return ty.List(union(map(_written, value)))
    return _SCALARS.get(type(value), ANY)


def _as_json(type: Type) -> Type:
    """A float is left open: the database gives 1.0e20 back as an integer."""
    found: Type = NEVER
    for case in cases(type):
        if isinstance(case, ty.List):
            one: Type = ty.List(_as_json(case.item))
        elif isinstance(case, parts.MAPS):
            one = ty.Dict(ty.TEXT, ty.JSON)
        elif isinstance(case, ty.Named) or case in (
            ty.ATOM,
            ty.TEXT,
            ty.BINARY,
            *parts.LIBRARY_STRUCTS.values(),
        ):
            one = ty.TEXT
        else:
            one = case if case in _KEPT else ty.JSON
        found = join(found, one)
    return lattice.certain(found)

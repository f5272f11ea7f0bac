"""Oban Pro's workflow and batch builders, as their public documentation describes them."""

from dataclasses import dataclass, replace
from typing import Literal

from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluate import Evaluator
from oban2ojs.elixir.literals import text
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

WORKFLOW_MODULES = frozenset({"Oban.Pro.Workflow", "Oban.Pro.Workers.Workflow"})
BUILDERS = WORKFLOW_MODULES | {"Oban.Pro.Batch", "Oban.Pro.Workers.Batch"}
STEP_FUNCTIONS = frozenset(
    {"add", "add_many", "add_cascade", "add_graft", "add_workflow", "put_context"}
)
# The older Pro workers carry the builders themselves.
WORKER_FUNCTIONS = frozenset({"new_workflow", "append_workflow", "new_batch", "add"})
STARTERS = frozenset(
    {"new", "append", "new_workflow", "append_workflow", "new_batch", "from_workflow"}
)
# The start of a graph that was begun out of sight, in a caller or a library.
UNSEEN = t.Term(at=t.Place("", 0, 0, 0))


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    changeset: v.Value
    deps: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    kind: Literal["workflow", "batch"]
    term: t.Term  # the call that starts it
    options: v.Value
    steps: tuple[Step, ...] = ()
    complete: bool = True  # the steps and their order are all known


def call(
    module: str | None, name: str, args: list[v.Value], term: t.Term, evaluator: Evaluator
) -> v.Value:
    if name == "new_batch" and args and module is not None:
        return _batch(_as_jobs(module, args[0], term, evaluator), args[1:], term)
    if module in BUILDERS - WORKFLOW_MODULES and name == "new":
        has_jobs = bool(args) and (len(args) > 1 or not _is_options(args[0]))
        return _batch(args[0], args[1:], term) if has_jobs else _batch([], args, term)
    if name in ("new", "new_workflow"):
        options = args[0] if args else []
        return Graph("workflow", term, options, complete=_is_plain(options, term))
    if name in STARTERS:
        kind: Literal["workflow", "batch"] = "batch" if "Batch" in str(module) else "workflow"
        return Graph(kind, term, [], complete=False)
    if name in STEP_FUNCTIONS and args:
        return v.each(args[0], lambda graph: _extended(graph, name, args[1:], term))
    return v.Runtime(term)


def _is_plain(options: v.Value, term: t.Term) -> bool:
    """Whether a failed step is sure to stop its dependants, as it does in a list of steps."""
    keys = map(v.key_of, v.elements(options, term))
    return all(isinstance(key, v.Atom) and not key.name.startswith("ignore_") for key in keys)


def _is_options(value: v.Value) -> bool:
    return isinstance(value, list) and all(isinstance(item, tuple) for item in value)


def _as_jobs(worker: str, items: v.Value, term: t.Term, evaluator: Evaluator) -> v.Value:
    """`new_batch` takes args, or changesets of any worker."""

    def job(args: list[v.Value]) -> v.Value:
        is_args = isinstance(args[0], dict) or type(args[0]) is v.Runtime
        return evaluator.call(worker, "new", args, Scope(), term) if is_args else args[0]

    return evaluator.call("Enum", "map", [items, v.Function(job)], Scope(), term)


def _batch(changesets: v.Value, options: list[v.Value], term: t.Term) -> Graph:
    return _with_members(Graph("batch", term, options[0] if options else []), changesets, term)


def _with_members(batch: Graph, changesets: v.Value, term: t.Term) -> Graph:
    members = (
        v.elements(changesets, term)
        if isinstance(changesets, list | v.Choice | v.Runtime)
        else [changesets]
    )
    steps = [
        Step(str(number), v.bare(one)) for number, one in enumerate(members, len(batch.steps) + 1)
    ]
    return replace(
        batch, steps=(*batch.steps, *steps), complete=batch.complete and v.is_exact(members)
    )


def _extended(graph: v.Value, function: str, args: list[v.Value], term: t.Term) -> v.Value:
    if not isinstance(graph, Graph):
        adds_members = function == "add" and len(args) == 1
        graph = Graph("batch" if adds_members else "workflow", UNSEEN, [], complete=False)
    if graph.kind == "batch" and args:
        return _with_members(graph, args[0], term)
    if function == "put_context":
        return graph
    if len(args) < 2:
        return replace(graph, complete=False)
    name = text(args[0])
    deps = v.lookup(args[2] if len(args) > 2 else [], v.Atom("deps"), [], term)
    names = [text(dep) for dep in (deps if isinstance(deps, list) else [deps])]
    step = Step(name or "", args[1], tuple(dep for dep in names if dep))
    complete = graph.complete and function == "add" and bool(name) and all(names)
    complete &= _is_plain(args[2] if len(args) > 2 else [], term)
    steps = (step,) if function in ("add", "add_many", "add_workflow") else ()
    return replace(graph, steps=(*graph.steps, *steps), complete=complete)

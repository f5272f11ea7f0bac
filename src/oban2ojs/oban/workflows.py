"""Lists the Pro workflows and batches, with their steps where the source fixes them."""

import re
from collections import defaultdict

from oban2ojs.elixir import values as v
from oban2ojs.elixir.callers import enclosing
from oban2ojs.elixir.sites import Site, SiteFinder
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Workflow, WorkflowStep
from oban2ojs.oban.changesets import Changeset, changesets_in, parts
from oban2ojs.oban.declarations import Declarations
from oban2ojs.oban.graphs import STARTERS, Graph
from oban2ojs.oban.job_evaluator import JobEvaluator
from oban2ojs.oban.jobs import Jobs
from oban2ojs.oban.pro import batch_callbacks

_STARTER = re.compile(rb"\bnew(?:_workflow|_batch)?\b|append|from_workflow")
_MENTIONS_GRAPHS = re.compile(rb"Oban\.Pro|_workflow|new_batch")


def read_workflows(
    evaluator: JobEvaluator,
    declarations: Declarations,
    jobs: Jobs,
    inserted: list[tuple[Graph, bool]],
) -> list[Workflow]:
    """`inserted` holds each graph that reaches an insert, and whether it is the only one there."""
    by_start: dict[t.Place, list[tuple[Graph, bool]]] = defaultdict(list)
    for graph, alone in inserted:
        by_start[graph.term.at].append((graph, alone))
    paths = {place.file for place in by_start if place.file}
    paths |= {
        path
        for path in declarations.files
        if _MENTIONS_GRAPHS.search(evaluator.index.files[path].data)
    }
    workflows = {}
    for path in sorted(paths):
        for site in SiteFinder(evaluator, _STARTER).in_file(path):
            if isinstance(site.term, t.Call) and site.term.name in STARTERS:
                started = evaluator.value(site.term, site.scope)
                if isinstance(started, Graph) and started.term is site.term:
                    versions = by_start.get(site.term.at) or _returned(evaluator, site, started)
                    workflows[site.term.at] = _workflow(evaluator, jobs, site, versions)
    return [workflows[place] for place in sorted(workflows)]


def _returned(evaluator: JobEvaluator, site: Site, started: Graph) -> list[tuple[Graph, bool]]:
    """The graph as its function returns it, for one that was not seen to be inserted."""
    function = enclosing(site)
    if function is None:
        return [(started, False)]
    result = evaluator.run(function, [v.Runtime(site.term)] * function.arity, site.term)
    graphs = [one for one in parts(result) if isinstance(one, Graph) and one.term is site.term]
    return [(graph, isinstance(result, Graph)) for graph in graphs] or [(started, False)]


def _workflow(
    evaluator: JobEvaluator, jobs: Jobs, site: Site, versions: list[tuple[Graph, bool]]
) -> Workflow:
    graph = versions[0][0]
    found = [job for one in changesets_in([one for one, _ in versions]) for job in jobs.of(one)]
    workers = tuple(dict.fromkeys(job.worker for job in found if isinstance(job.worker, str)))
    steps = [
        WorkflowStep(step.name, job, step.deps)
        for step in graph.steps
        if isinstance(step.changeset, Changeset) and not isinstance(step.changeset.worker, v.Choice)
        for job in jobs.of(step.changeset)
    ]
    fixed = all(alone and one == graph for one, alone in versions)
    known = fixed and graph.complete and len(steps) == len(graph.steps)
    return Workflow(
        span=evaluator.index.span(site.term),
        kind=graph.kind,
        module=site.module.name or None,
        function=site.clause.name if site.clause else None,
        steps=tuple(steps) if known else None,
        workers=workers,
        callback_worker=_callback_worker(evaluator, graph, workers)
        if graph.kind == "batch"
        else None,
    )


def _callback_worker(evaluator: JobEvaluator, batch: Graph, workers: tuple[str, ...]) -> str | None:
    """The worker named for the batch's callbacks, or else a member that defines some."""
    for option in ("callback_worker", "batch_callback_worker"):
        if named := v.module_name(v.lookup(batch.options, v.Atom(option), None, batch.term)):
            return named
    declared = [evaluator.workers[name].module for name in workers if name in evaluator.workers]
    return next((module.name for module in declared if batch_callbacks(module)), None)

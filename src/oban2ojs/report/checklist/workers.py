"""The checklist's page for one worker."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from oban2ojs import ir
from oban2ojs.ir import Effect, Footprint, Port, PortKind, WorkerBody
from oban2ojs.model.findings import Severity
from oban2ojs.model.oban import Worker
from oban2ojs.model.plan import Producer, Schedule
from oban2ojs.report.checklist.content import Item, Snippet, WorkerPage, item_key
from oban2ojs.report.checklist.cutover import Cutover
from oban2ojs.report.checklist.rating import rate
from oban2ojs.report.checklist.situation import Situation, Ties
from oban2ojs.report.checklist.sql import count_and_drain
from oban2ojs.report.scan_text import schedule_notes, traits
from oban2ojs.report.words import count, known, place


def worker_page(worker: Worker, ties: Ties, situation: Situation) -> WorkerPage:
    survey, project, module = situation.survey, situation.project, worker.module
    job, body = survey.plan.jobs[module], survey.program.workers[module]
    handler = project.progress.handlers.get(module) if project.progress else None
    ports, holes = (handler.unwritten_ports, handler.holes) if handler else (ties.ports, body.holes)
    left = [count(len(found), noun) for found, noun in ((ports, "port"), (holes, "hole")) if found]
    waits_for = ", ".join(left) or ("nothing" if handler else "conversion")

    text = f"Finish the handler `{handler.path}`" if handler else "Generate and finish the handler"
    if handler and handler.stale:
        text += "; its Elixir has changed since"
    if handler and handler.stale_modules:
        text += f"; convert or review {', '.join(f'`{one}`' for one in handler.stale_modules)}"
    is_behind = bool(handler and (handler.stale or handler.stale_modules))
    ready = bool(handler and handler.ready and not is_behind)
    items = [
        Item(item_key(module, "handler"), text, verified=ready if project.progress else None),
        Item(item_key(module, "review"), "Read it beside the Elixir, and fill in its test"),
    ]
    counting, draining = count_and_drain(worker, survey.app)
    references = {
        "Count its unfinished Oban jobs": Snippet("sql", counting),
        "Drain them: retries run now, and scheduled jobs keep their time": Snippet("sql", draining),
    }
    if reason := _unroutable(worker, ties):
        text = f"Switch its producers by hand and drain it: the bridge leaves {reason} on Oban"
        items.append(Item(item_key(module, "switch"), text))
    else:
        cutover = Cutover(survey.app, project, module, ties)
        items += [Item(item_key(module, key), *step) for key, step in cutover.steps().items()]
        references["Roll back"] = cutover.rollback()

    reach = survey.program.worker_footprints()[module]
    queue, rating = known(job.options.queue), rate(job, body, ties, reach)
    summary = f"`{place(worker.span)}` becomes `{job.type}` on queue `{queue}`."
    if rating.risks:
        summary += f" Risks: {', '.join(rating.risks)}."
    facts = {heading: lines for heading, lines in _facts(body, ties, situation) if lines}
    return WorkerPage(
        module=module,
        anchor=re.sub(r"[^\w-]", "", module.lower()),
        queue=queue,
        summary=summary,
        rating=rating,
        ready=ready,
        waits_for="review" if is_behind and not left else waits_for,
        facts=facts,
        items=tuple(items),
        references=references,
    )


def port_name(port: Port) -> str:
    return f"`{port.ref}`" + " (a query)" * (port.kind is PortKind.QUERY)


def _unroutable(worker: Worker, ties: Ties) -> str | None:
    if worker.encrypted:
        return "encrypted jobs"
    if worker.is_grouped:
        return "chunked and chained jobs"
    return "the jobs of a workflow or batch" if ties.in_workflow else None


def _facts(body: WorkerBody, ties: Ties, situation: Situation) -> Iterator[tuple[str, list[str]]]:
    yield "Runs", [_how_it_runs(body, ties, situation)]
    functions = (*body.entries, *body.helpers)
    translated = [_listed(one.ref for one in functions)]
    for module, refs in groupby(ties.shared, lambda ref: ref.module):
        translated.append(f"in `{module}`: {_listed(refs)}")
    yield "Translated", translated
    yield (
        "Ports",
        [
            port_name(port) + (", written" if situation.is_written(port) else ", in Elixir")
            for port in ties.ports
        ],
    )
    shared = situation.survey.program.ties().get(body.module, ir.Ties()).shared
    yield (
        "Write together",
        [
            f"{', '.join(f'`{ref}`' for ref in ports)}: they share {state}"
            for state, ports in shared
        ],
    )
    yield "Reaches", _reached(situation.survey.program.worker_footprints()[body.module])
    inserts = [_insert(producer) for producer in ties.producers]
    started = inserts or ties.schedules or ties.enqueued_by or ties.in_workflow
    yield "Inserted at", inserts if started else ["no insert or active schedule names it"]
    yield "Schedules", [_schedule(schedule, situation.survey.env) for schedule in ties.schedules]
    yield "Enqueues", [f"`{module}`" for module in body.enqueues]
    yield "Enqueued by", [f"`{module}`" for module in ties.enqueued_by]
    gravest_first = sorted(ties.findings, key=lambda one: list(Severity).index(one.severity))
    yield (
        "Findings",
        [
            f"{one.severity} `{one.code}` at `{place(one.span)}`: {one.message}"
            for one in gravest_first
        ],
    )


def _listed(functions: Iterable[ir.Ref]) -> str:
    return ", ".join(f"`{ref.name}/{ref.arity}`" for ref in functions)


def _how_it_runs(body: WorkerBody, ties: Ties, situation: Situation) -> str:
    if body.runs is not ir.Runs.WITH_ELIXIR:
        return "alone" if body.runs is ir.Runs.ALONE else "not until its findings are dealt with"
    program = situation.survey.program
    if situation.has_holes(body.module):
        return "whole in Elixir, until its holes are filled"
    left = [port for port in ties.ports if not situation.is_written(port)]
    reasons = program.ties().get(body.module, ir.Ties()).whole
    for port in left if body.whole else ():
        offer = program.offers().ports[port.ref]
        if why := offer.reason if isinstance(offer, ir.NotCallable) else reasons.get(port.ref):
            return f"whole in Elixir, since `{port.ref}` {why}"
    return "with calls into Elixir" if left else "alone, once its settings have values"


def _reached(reach: Footprint) -> list[str]:
    """Its size, and the nearest cause of each effect."""
    if reach.functions < 2 and not reach.effects:
        return []
    lines = [
        f"{count(reach.functions, 'function')} of the application, {count(reach.lines, 'line')}"
    ]
    for effect, (nearest, *_) in reach.effects.items():
        if effect is Effect.LIBRARY:
            lines.append(f"{effect.value}: {', '.join(f'`{name}`' for name in reach.libraries)}")
        else:
            lines.append(f"{effect.value}: `{nearest.call}` in `{nearest.caller}`")
    return lines


def _insert(producer: Producer) -> str:
    return ", ".join([f"`{place(producer.span)}`", *traits(producer)])


def _schedule(schedule: Schedule, env: str) -> str:
    when = f"`{known(schedule.expression)}` in {known(schedule.timezone)}"
    notes = schedule_notes(schedule, env)
    return ", ".join(filter(None, (when, f"from `{place(schedule.span)}`", notes)))

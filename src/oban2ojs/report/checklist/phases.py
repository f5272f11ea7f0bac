"""The phases of the migration, each with the items that concern the whole application."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from oban2ojs.ir import Runs
from oban2ojs.ir.modules import REPO, workers_calling
from oban2ojs.model.bridge import bridge_home
from oban2ojs.model.findings import Severity
from oban2ojs.model.oban import INLINE_ENGINE, WRAPPED_BY_HAND, Instance
from oban2ojs.report.checklist.content import Item, Phase, Snippet, WorkerPage, item_key
from oban2ojs.report.checklist.situation import Situation, Ties
from oban2ojs.report.checklist.workers import port_name
from oban2ojs.report.words import count, known, place

# What keeps working on an empty table.
_WATCHERS = {
    "oban_telemetry": "Replace the monitoring",
    "oban_dashboard": "Replace the dashboard",
    "oban_job_query": "Replace the use of Oban's table",
    "oban_api_call": "Replace the calls to Oban",
}
_NAMED = 5


def phases(
    situation: Situation, ties: Mapping[str, Ties], workers: Sequence[WorkerPage]
) -> tuple[Phase, ...]:
    first = f" Start with `{workers[0].module}`." if workers else ""
    unique = [module for module, job in situation.survey.plan.jobs.items() if job.options.unique]
    both = f" Uniqueness does not span the two systems, which concerns {_some(unique)}." * bool(
        unique
    )
    return (
        Phase(
            "Infrastructure",
            "Nothing here changes how a job runs.",
            tuple(_infrastructure(situation)),
        ),
        Phase(
            "Handlers",
            "A port is a function that a handler calls. The application answers for it until you "
            f"write it. Those that most workers need come first.{_next_port(situation, ties)}",
            (*_ports(situation, ties), _handlers_ready(situation, workers)),
        ),
        Phase(
            "Producers",
            "The bridge sends the jobs of a routed worker to OJS once their transaction has "
            "committed, so no insert in the Elixir changes.",
            tuple(_producers(situation)),
        ),
        Phase(
            "Dual-write",
            "A copy of each job reaches OJS and is not run. Each worker's section has its line "
            f"for `config/runtime.exs`.{first}",
            (
                Item(
                    "worker",
                    "Once the bridge is deployed, deploy the generated worker. If one is killed, "
                    "its jobs wait for their lease to end, 5 minutes by default",
                    (Snippet("sh", situation.project.command("worker")),),
                ),
            ),
        ),
        Phase(
            "Shadow",
            "Oban still does the work. The handler runs too, calls only the ports that you mark "
            "read-only, and enqueues nothing.",
            (Item("shadow", "Explain each difference that `mix ojs.compare` reports"),),
        ),
        Phase(
            "Cutover",
            "Move one worker at a time. First deal with the code that watches Oban: it keeps "
            f"working on an empty table, and tells nobody.{both}",
            tuple(_watchers(situation)),
        ),
        Phase(
            "Rollback",
            "Setting a worker's route back to `:oban` also returns the jobs that it left in OJS. "
            "Keep Oban and the Elixir workers until you no longer want that way back.",
            tuple(_rollback(situation, workers)),
        ),
    )


def _infrastructure(situation: Situation) -> Iterator[Item]:
    project, queues = situation.project, situation.survey.plan.queues
    yield Item("server", "Run an OJS server, and set `OJS_URL` and `OJS_TOKEN` for both sides")
    yield _bridge(situation)
    flags = ("--target", project.target, "--out", project.folder, "--package", project.package)
    convert = Snippet("sh", project.tool("convert", *flags))
    yield Item(
        "convert",
        "Generate the project after the bridge, so that it leaves the schedules to Oban",
        (convert,),
        project.progress.bridged == situation.survey.sources.bridged if project.progress else None,
    )
    if any(one.runs is Runs.WITH_ELIXIR for one in situation.survey.program.workers.values()):
        yield Item(
            "calls",
            "Set `OJS_CALLS_ADDRESS` and `OJS_CALLS_TOKEN` for both sides, so that the application "
            "answers for ports that are not written",
        )
    if querying := workers_calling(situation.survey.program, REPO):
        yield Item(
            "database",
            "Set `DATABASE_URL` for the project, to the application's database. Until then these "
            f"are not ready: {_some(querying)}",
        )
    if queues:
        limits = ", ".join(f"`{one.name}` {one.limit}{' (paused)' * one.paused}" for one in queues)
        yield Item("capacity", f"Size the worker for these jobs at once, per process: {limits}")
    errors = [finding for finding in situation.findings if finding.severity is Severity.ERROR]
    codes = ", ".join(f"`{code}`" for code in sorted({error.code for error in errors}))
    text = f"Fix {count(len(errors), 'lint error')}: {codes}" if errors else "Have no lint errors"
    yield Item("errors", text, (Snippet("sh", project.tool("lint")),) * bool(errors), not errors)
    lint = project.tool("lint", "--baseline", "oban2ojs-baseline.json")
    check = project.tool("convert", *flags, "--check")
    commands = f"{lint} --update-baseline  # once\n{lint} --strict\n{check}"
    yield Item("ci", "Have CI notice when the Elixir changes", (Snippet("sh", commands),))


def _ports(situation: Situation, ties: Mapping[str, Ties]) -> Iterator[Item]:
    """A port counts for each worker that needs it, by its share of that worker's ports."""
    share: dict[object, Fraction] = {}
    needed, alone = Counter[object](), Counter[object]()
    for one in ties.values():
        for port in one.ports:
            share[port] = share.get(port, Fraction()) + Fraction(1, len(one.ports))
            needed[port] += 1
            alone[port] += len(one.ports) == 1
    progress = situation.project.progress
    ports = situation.survey.program.ports.values()
    for port in sorted(ports, key=lambda port: (-needed[port], -share.get(port, 0))):
        users = count(needed[port], "worker") if needed[port] else "enqueue helpers only"
        only = f" (the only port of {alone[port]})" if alone[port] else ""
        yield Item(
            item_key("port", str(port.ref)),
            f"Write {port_name(port)}, for {users}{only}; called at `{place(port.span)}`"
            + (f". {port.remains}" if port.remains and not situation.is_written(port) else ""),
            verified=situation.is_written(port) if progress else None,
        )


def _next_port(situation: Situation, ties: Mapping[str, Ties]) -> str:
    """The same choice as the project's `status` makes."""
    needed, freed = Counter[str](), Counter[str]()
    for module, one in ties.items():
        left = [str(port.ref) for port in one.ports if not situation.is_written(port)]
        needed.update(left)
        freed.update(left if len(left) == 1 and not situation.has_holes(module) else ())
    best = min(needed, key=lambda port: (-freed[port], -needed[port], port), default=None)
    if best is None or not freed[best]:
        return ""
    return f" `{best}` frees the most: it is the last port of {count(freed[best], 'worker')}."


def _handlers_ready(situation: Situation, workers: Sequence[WorkerPage]) -> Item:
    ready, project = sum(worker.ready for worker in workers), situation.project
    return Item(
        "handlers",
        f"Have every handler run with no Elixir ({ready} of {len(workers)})",
        (Snippet("sh", f"cd {shlex.quote(project.folder)} && {project.command('status')}"),),
        ready == len(workers) if project.progress else None,
    )


def _bridge(situation: Situation) -> Item:
    survey = situation.survey
    bridge = Snippet("sh", situation.project.tool("convert", "--target", "elixir"))
    module = bridge_home(survey.app).module
    instances = survey.app.instances
    installed = survey.sources.bridged and bool(instances) and all(map(_is_wrapped, instances))
    return Item("bridge", f"Add the bridge, `{module}`", (bridge,), installed)


def _is_wrapped(instance: Instance) -> bool:
    names = [instance.engine_names.get(span, "") for span in instance.engine_spans]
    return instance.without_engine is None and all(
        ".OJS.Engine." in name or name in (WRAPPED_BY_HAND, INLINE_ENGINE) for name in names
    )


def _producers(situation: Situation) -> Iterator[Item]:
    yield Item(
        "bridge-deploy",
        "Deploy the bridge to every node; each worker stays on Oban until its route is set",
    )
    yield from _by_file(situation, "dynamic_worker", "Find out which workers are inserted")
    yield from _by_file(
        situation,
        "insert_in_transaction",
        "Enqueue only after the commit, if this code leaves Elixir,",
    )


def _watchers(situation: Situation) -> Iterator[Item]:
    for code, action in _WATCHERS.items():
        yield from _by_file(situation, code, action)
    for schedule in situation.survey.plan.schedules:
        if schedule.active and schedule.held:
            what = f"the schedule of `{known(schedule.request.module)}` at `{place(schedule.span)}`"
            text = f"Decide on {what}, which is not registered: {schedule.held}"
            yield Item(item_key("held", schedule.name), text)
    if tests := {one.span.file for one in situation.findings if one.code == "oban_testing"}:
        yield Item(
            "tests", f"Carry over the cases in {count(len(tests), 'file')} that use `Oban.Testing`"
        )
    yield Item(
        "cutover",
        "Route every worker to `:ojs`, and see its count query show no job that is overdue",
    )


def _rollback(situation: Situation, workers: Sequence[WorkerPage]) -> Iterator[Item]:
    if workers:
        yield Item("rehearse", f"Rehearse a rollback with `{workers[0].module}`")
    if crontabs := {one.span.file for one in situation.survey.plan.schedules if one.active}:
        yield Item(
            "crontab", f"Once OJS owns them, delete the cron entries in {_some(sorted(crontabs))}"
        )
    yield Item(
        "drain",
        "Enqueue straight to OJS. Then drain Oban: `mix ojs.move` sends the jobs that still wait, "
        "which until now have gone as they fell due",
    )
    tables = "`oban_jobs` and `oban_peers`"
    if workers_calling(situation.survey.program, REPO, "transaction", "transact"):
        tables = "`oban_peers`. Keep `oban_jobs`, where a transaction's jobs wait for its commit"
    yield Item(
        "remove",
        f"Last, remove Oban and the bridge, and drop {tables}. "
        "While the project's registry says that it is bridged, leave the routes entry on the "
        "server: without it, the workers drop cron ticks",
    )


def _by_file(situation: Situation, code: str, action: str) -> Iterator[Item]:
    lines: dict[str, list[int]] = {}
    for finding in situation.findings:
        if finding.code == code:
            lines.setdefault(finding.span.file, []).append(finding.span.line)
    for file, numbers in lines.items():
        where = ", ".join(map(str, dict.fromkeys(numbers)))
        noun = "lines" if "," in where else "line"
        yield Item(item_key(code, file), f"{action} in `{file}` ({noun} {where})")


def _some(names: Sequence[str]) -> str:
    named = ", ".join(f"`{name}`" for name in names[:_NAMED])
    return named if len(names) <= _NAMED else f"{named} and {len(names) - _NAMED} more"

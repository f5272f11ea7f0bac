"""`convert`: writes the project, and says what is left to do."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from oban2ojs.commands import console, drift
from oban2ojs.commands.reading import exit_status, read
from oban2ojs.conversion import Conversion, prepare, written_for
from oban2ojs.ir.modules import REPO, shared_modules, workers_calling
from oban2ojs.pipeline import Analysis, Target
from oban2ojs.report.words import count, tally
from oban2ojs.workspace.changes import Change
from oban2ojs.workspace.python_project import DRIVER
from oban2ojs.workspace.writing import Overtaken

# A run starts again if another wrote to its folder between its reading and its writing.
_TRIES = 5


def run(
    path: Path,
    env: str,
    target: Target,
    out: Path | None,
    package: str | None,
    *,
    check: bool,
    force: bool,
    reviewed: Sequence[str],
    retyped: Sequence[str],
) -> int:
    for tries_left in reversed(range(_TRIES)):
        analysis = read(path, env, written_for(path, target, out))
        try:
            with console.progress("Converting"):
                conversion = prepare(
                    analysis, target, out, package, force=force, reviewed=reviewed, retyped=retyped
                )
                if not check:
                    conversion.write()
            break
        except Overtaken:
            if not tries_left:
                raise
    if conversion.waits_for:
        return left_alone(conversion)
    changes, behind = conversion.changes.visible(), conversion.changes.behind
    if check:
        for change in changes:
            console.result(f"would be {_action(change)}: {change.path}")
        for handler in behind:
            console.result(f"behind its Elixir: {handler}")
        console.status(f"{count(len(changes), 'file')} would change in {conversion.folder.root}")
    else:
        console.result("\n".join(_summary(conversion)))
    return finish(conversion) or int(check and bool(changes or behind))


def left_alone(conversion: Conversion) -> int:
    status = exit_status(conversion.analysis)
    console.status(
        f"The project in {conversion.folder.root} stays as it is until "
        f"{', '.join(conversion.waits_for)} can be read. "
        "A file that holds nothing for the jobs can go under `exclude` in oban2ojs.toml."
    )
    return status


def finish(conversion: Conversion) -> int:
    """Says what is amiss. A bridge that is only partly switched on is a failure, and so is a
    signature that may now fail jobs."""
    for warning in conversion.changes.warnings:
        console.status(f"warning: {warning}")
    for warning in drift.warnings(conversion.drifts):
        console.status(warning)
    steps = conversion.output.manual_steps
    for step in steps:
        console.status(f"to do by hand: {step.span.file}:{step.span.line}: {step.message}")
    if steps:
        console.status(
            f"error: the bridge needs {count(len(steps), 'edit')} by hand. "
            "Set no route until this command passes."
        )
    can_fail = any(one.can_fail for one in conversion.drifts)
    return exit_status(conversion.analysis) or int(bool(steps) or can_fail)


def _action(change: Change) -> str:
    return "created" if change.before is None else "removed" if change.after is None else "updated"


def _command(analysis: Analysis, name: str, *flags: str) -> str:
    env = () if analysis.survey.env == "prod" else ("--env", analysis.survey.env)
    return shlex.join(("oban2ojs", name, str(analysis.path), *flags, *env))


def _summary(conversion: Conversion) -> list[str]:
    analysis = conversion.analysis
    actions = Counter(map(_action, conversion.changes.files))
    actions["kept as edited"] = len(conversion.changes.kept)
    summary = ", ".join(f"{number} {action}" for action, number in actions.items() if number)
    files = f"Files in {conversion.folder.root}: {summary or 'nothing changed'}."
    if conversion.output.manual_steps:
        return [files]
    if conversion.target == "elixir":
        return [
            files,
            "Every worker stays on Oban until its route is set.",
            "",
            "Next, convert the Python or Go project, again if it exists. It learns from the bridge",
            "to leave each schedule to Oban until you hand it over.",
            f"  {_command(analysis, 'convert', '--target', 'TARGET', '--out', 'DIR')}",
            f"  {_command(analysis, 'checklist')}",
        ]
    plan, program = analysis.survey.plan, analysis.survey.program
    schedules = sum(schedule.active and not schedule.held for schedule in plan.schedules)
    holes = sum(len(body.holes) for body in program.workers.values())
    shared = shared_modules(program).values()
    functions = count(sum(len(module.functions) for module in shared), "function")
    bridge_first = [
        "",
        "While Oban runs, add the bridge and convert again before you start `worker` or `cron`.",
        "Without it, both sides fire each schedule.",
        f"  {_command(analysis, 'convert', '--target', 'elixir')}",
    ]
    calls = (
        "Until then the application answers for them, if it has the bridge and both sides have "
        "OJS_CALLS_ADDRESS and OJS_CALLS_TOKEN."
    )
    querying = workers_calling(program, REPO)
    database = [
        "",
        f"The database is queried directly by {count(len(querying), 'job type')}, not ready "
        "without DATABASE_URL.",
        "Set it wherever the project runs, before you deploy:",
        "  export DATABASE_URL=postgres://user:password@host/database    # the application's own",
        *([f"  pip install '{DRIVER}'"] if conversion.target == "python" else ()),
    ]
    start = "python -m " if conversion.target == "python" else "go run ./cmd/"
    return [
        f"Converted {count(len(plan.jobs), 'worker')}, {count(len(plan.producers), 'insert')} "
        f"and {count(schedules, 'schedule')} to {conversion.target.capitalize()}.",
        *([f"Also translated {functions} of {count(len(shared), 'other module')}."] * bool(shared)),
        files,
        f"The handlers call {count(len(program.ports), 'port')} that you supply, "
        f"and have {count(holes, 'hole')}.",
        *([calls] if program.ports or holes else ()),
        f"MIGRATION_REPORT.md has {tally(analysis.findings)}.",
        *(database if querying else ()),
        *(bridge_first if schedules and not analysis.survey.sources.bridged else ()),
        "",
        "Next:",
        f"  cd {shlex.quote(str(conversion.folder.root))}",
        f"  {start}{conversion.package} status    # what each job type still waits for",
    ]

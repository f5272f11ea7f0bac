"""MIGRATION_REPORT.md: what the conversion left for people to do, by file and line."""

from collections.abc import Iterator, Mapping, Sequence

from oban2ojs.ir.modules import shared_modules, source_files
from oban2ojs.model.findings import Finding
from oban2ojs.report.markdown import code, prose, table, text
from oban2ojs.report.scan_text import inventory, schedule_notes
from oban2ojs.report.words import count, grouped, known, place, tally, unwrapped
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey


def render(survey: Survey, findings: Sequence[Finding], rules: Mapping[str, Rule]) -> str:
    blocks = [
        f"# Migration report: {text(survey.app.name)}",
        *_summary(survey, findings),
        *_findings(findings, rules),
        *_workers(survey),
        *_ports(survey),
        *_shared(survey),
        *_schedules(survey),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary(survey: Survey, findings: Sequence[Finding]) -> Iterator[str]:
    bodies = survey.program.workers.values()
    waiting = sum(bool(body.ports or body.holes) for body in bodies)
    holes = {hole.span for body in bodies for hole in body.holes}
    lines = [
        f"Found with the {code(survey.env)} configuration: {inventory(survey)}.",
        f"Handlers that wait for a port or a hole to be filled: {waiting} of {len(bodies)}.",
        f"Left to write: {count(len(survey.program.ports), 'port')}, {count(len(holes), 'hole')}.",
        f"Findings, apart from any that you suppress: {tally(findings)}.",
    ]
    if unread := survey.app.unread_files:
        lines.append(f"Not read, so the counts may be short: {', '.join(map(code, unread))}.")
    yield "\n".join(f"- {line}" for line in lines)
    yield (
        "A port is a function that a worker calls and that you supply. A hole is Elixir that was\n"
        "not translated. The running application can stand in for both: see README.md. This\n"
        "report describes the code as generated, which has not been run; the project's `status`\n"
        "command shows what is left after your edits."
    )


def _findings(findings: Sequence[Finding], rules: Mapping[str, Rule]) -> Iterator[str]:
    if findings:
        yield "## Findings"
    for group in grouped(findings):
        rule = rules[group[0].code]
        yield f"### {prose(rule.summary)} ({group[0].severity}, `{rule.code}`)"
        yield f"{unwrapped(rule.explanation)} **To do:** {unwrapped(rule.advice)}"
        yield "\n".join(f"- {code(place(one.span))}: {prose(one.message)}" for one in group)


def _workers(survey: Survey) -> Iterator[str]:
    rows = []
    for module, job in survey.plan.jobs.items():
        body = survey.program.workers[module]
        left = [code(port) for port in body.ports]
        left += [f"hole at {code(place(hole.span))}" for hole in body.holes]
        if job.blocked:
            left.append(f"cannot be enqueued: {prose(job.blocked)}")
        names = (module, place(job.span), job.type, known(job.options.queue))
        rows.append((*map(code, names), ", ".join(left) or "nothing"))
    if rows:
        yield "## Workers"
        yield table(("Worker", "Source", "Job type", "Queue", "Waits for"), rows)


def _ports(survey: Survey) -> Iterator[str]:
    rows = [
        (
            code(str(port.ref)),
            port.kind.value,
            code(place(port.span)),
            str(len(port.callers)),
            prose(port.remains),
        )
        for port in survey.program.ports.values()
    ]
    if rows:
        yield "## Ports"
        yield table(("Port", "Kind", "First called at", "Workers", "Why it remains"), rows)


def _shared(survey: Survey) -> Iterator[str]:
    rows = [
        (
            code(name),
            ", ".join(map(code, source_files(module))),
            ", ".join(code(f"{one.ref.name}/{one.ref.arity}") for one in module.functions),
        )
        for name, module in shared_modules(survey.program).items()
    ]
    if rows:
        yield "## Shared modules"
        yield table(("Module", "Source", "Translated"), rows)


def _schedules(survey: Survey) -> Iterator[str]:
    rows = []
    for one in survey.plan.schedules:
        values = (place(one.span), one.request.module, one.expression, one.timezone)
        rows.append((*map(code, map(known, values)), prose(schedule_notes(one, survey.env))))
    if rows:
        yield "## Cron"
        yield table(("Source", "Worker", "Expression on OJS", "Zone", "Notes"), rows)

"""`scan` for people: one table each of workers, inserts, cron entries and workflows."""

from collections.abc import Sequence

from oban2ojs.model.findings import Finding, Severity
from oban2ojs.model.plan import Producer, Schedule
from oban2ojs.report.scan_json import delay_of, workers_of
from oban2ojs.report.terminal import Style
from oban2ojs.report.words import count, known, place, printable, tally
from oban2ojs.survey import Survey


def render(survey: Survey, findings: Sequence[Finding], colour: bool) -> str:
    style, plan = Style(colour), survey.plan
    tables: dict[str, tuple[Sequence[str], Sequence[Sequence[str]]]] = {
        "Workers": (
            ("Module", "Queue", "Attempts", "Priority", "Ports", "Holes", "Runs", "Where"),
            _worker_rows(survey),
        ),
        "Inserts": (
            ("Where", "Workers", "Notes"),
            [
                (place(one.span), ", ".join(workers_of(one)) or "?", ", ".join(traits(one)))
                for one in plan.producers
            ],
        ),
        "Cron": (
            ("Where", "Worker", "Expression", "Zone", "Notes"),
            [_cron_row(schedule, survey.env) for schedule in plan.schedules],
        ),
        "Workflows": (("Where", "Shape"), [(place(one.span), one.shape) for one in plan.workflows]),
    }
    lines = []
    for title, (heading, rows) in tables.items():
        if rows:
            lines += [style.bold(title), *style.table(heading, rows), ""]
    if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
        lines.append(style.severity(Severity.ERROR, "Errors"))
        lines += [printable(f"  {place(one.span)}: {one.message} [{one.code}]") for one in errors]
        lines.append("")
    lines.append(f"{inventory(survey)}.")
    if findings:
        lines.append(f"{tally(findings)}; `oban2ojs lint` explains them.")
    return "\n".join(lines) + "\n"


def inventory(survey: Survey) -> str:
    plan = survey.plan
    parts = [count(len(plan.jobs), "worker"), count(len(plan.producers), "insert")]
    cron = count(len(plan.schedules), "cron entry", "cron entries")
    active = sum(schedule.active for schedule in plan.schedules)
    parts.append(cron if active == len(plan.schedules) else f"{cron} ({active} active)")
    if plan.workflows:
        parts.append(count(len(plan.workflows), "workflow"))
    return ", ".join(parts)


def traits(producer: Producer) -> list[str]:
    found = ["bulk"] if producer.bulk else []
    options = [request.options for request in producer.requests]
    if delay := delay_of(producer):
        found.append(f"after {delay} s")
    elif delay is None and any(one.delay or one.at for one in options):
        found.append("scheduled")
    if any(one.rest for one in options):
        found.append("options given at run time")
    if producer.in_transaction:
        found.append("in a transaction")
    return found


def schedule_notes(schedule: Schedule, env: str) -> str:
    if not schedule.active:
        return f"not in {env}"
    if schedule.held:
        return f"not registered: {schedule.held}"
    days = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
    return (
        f"only on {', '.join(days[day] for day in schedule.weekdays)}" if schedule.weekdays else ""
    )


def _worker_rows(survey: Survey) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for worker in sorted(survey.app.workers, key=lambda worker: worker.module):
        options, body = worker.options, survey.program.workers[worker.module]
        values = (options.queue, options.max_attempts, options.priority)
        counts = (len(body.ports), len(body.holes))
        runs = body.runs.replace("_e", " E")
        rows.append((worker.module, *map(known, (*values, *counts)), runs, place(worker.span)))
    return rows


def _cron_row(schedule: Schedule, env: str) -> tuple[str, ...]:
    values = (schedule.request.module, schedule.expression, schedule.timezone)
    return (place(schedule.span), *map(known, values), schedule_notes(schedule, env))

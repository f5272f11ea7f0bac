"""`scan --format json`. Scripts rely on these fields: add to them, and change none."""

import json
from collections.abc import Sequence

from oban2ojs.ir import Port
from oban2ojs.model.findings import Finding
from oban2ojs.model.oban import Worker
from oban2ojs.model.plan import JobRequest, Options, Producer, Schedule
from oban2ojs.model.source import Json, Span
from oban2ojs.report import lint_json
from oban2ojs.survey import Survey


def render(survey: Survey, findings: Sequence[Finding]) -> str:
    plan = survey.plan
    document = {
        "version": 1,
        "workers": [_worker(worker, survey) for worker in survey.app.workers],
        "inserts": [_insert(producer) for producer in plan.producers],
        "cron": [_cron(schedule) for schedule in plan.schedules],
        "workflows": [{**_place(flow.span), "shape": flow.shape} for flow in plan.workflows],
        "ports": [_port(port) for port in survey.program.ports.values()],
        "findings": lint_json.records(findings),
    }
    # The only values with no JSON form are the unknown and the secret ones.
    return json.dumps(document, indent=2, default=lambda unknown: None) + "\n"


def workers_of(producer: Producer) -> list[str]:
    return sorted({job.module for job in producer.requests if isinstance(job.module, str)})


def delay_of(producer: Producer) -> int | None:
    """Seconds until its jobs are due, if that is known and the same for all."""
    delays = {_delay(request.options) for request in producer.requests}
    return delays.pop() if len(delays) == 1 else None


def _worker(worker: Worker, survey: Survey) -> dict[str, object]:
    job, body = survey.plan.jobs[worker.module], survey.program.workers[worker.module]
    options = worker.options
    return {
        "module": worker.module,
        **_place(worker.span),
        "type": job.type,
        "oban": {
            "queue": options.queue,
            "max_attempts": options.max_attempts,
            "priority": options.priority,
        },
        "options": job.wire,
        "runs": body.runs,
        "ports": body.ports,
        "holes": len(body.holes),
        "enqueues": body.enqueues,
    }


def _port(port: Port) -> dict[str, object]:
    return {
        "name": str(port.ref),
        "label": port.label,
        "kind": port.kind.value,
        **_place(port.span),
        "workers": port.callers,
        "remains": port.remains,
    }


def _insert(producer: Producer) -> dict[str, object]:
    return {
        **_place(producer.span),
        "workers": workers_of(producer),
        "options": _common([request.wire for request in producer.requests]),
        "delay_seconds": delay_of(producer),
        "in_transaction": producer.in_transaction,
        "bulk": producer.bulk,
        "jobs": [_job(request) for request in producer.requests],
    }


def _job(request: JobRequest) -> dict[str, object]:
    return {"worker": request.module, "args": request.args, "options": request.wire}


def _cron(schedule: Schedule) -> dict[str, object]:
    return {
        **_place(schedule.span),
        "name": schedule.name,
        **_job(schedule.request),
        "expression": schedule.expression,
        "timezone": schedule.timezone,
        "active": schedule.active,
        "weekdays": schedule.weekdays,
        "held": schedule.held,
    }


def _place(span: Span) -> dict[str, object]:
    return {"file": span.file, "line": span.line}


def _delay(options: Options) -> int | None:
    if options.rest:
        return None
    if isinstance(options.delay, int):
        return max(options.delay, 0)
    return 0 if options.delay is None and options.at is None else None


def _common(options: Sequence[dict[str, Json]]) -> Json:
    """The options that all the jobs of one insert agree on."""
    if not options:
        return None
    first, *others = options
    return {key: value for key, value in first.items() if all(o.get(key) == value for o in others)}

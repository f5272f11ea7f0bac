"""What the checklist is made from, indexed by worker."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from oban2ojs.ir import Port, PortKind, Ref
from oban2ojs.ir.modules import shared_reach
from oban2ojs.model.findings import Finding
from oban2ojs.model.plan import Producer, Schedule
from oban2ojs.model.progress import Progress
from oban2ojs.report.scan_json import workers_of
from oban2ojs.survey import Survey


@dataclass(frozen=True, slots=True)
class Project:
    """The generated project: the one that exists, or else the one that the checklist proposes."""

    source: str  # the application's path, as the user typed it
    folder: str
    target: str
    package: str
    progress: Progress | None
    env: str = "prod"

    def command(self, subcommand: str) -> str:
        start = "python -m " if self.target == "python" else "go run ./cmd/"
        return f"{start}{self.package} {subcommand}"

    def tool(self, command: str, *flags: str) -> str:
        env = () if self.env == "prod" else ("--env", self.env)
        return shlex.join(("oban2ojs", command, self.source, *flags, *env))


@dataclass(slots=True)
class Ties:
    """Everything that concerns one worker."""

    ports: list[Port] = field(default_factory=list)
    shared: list[Ref] = field(default_factory=list)  # the functions of shared modules
    producers: list[Producer] = field(default_factory=list)
    schedules: list[Schedule] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    enqueued_by: list[str] = field(default_factory=list)
    in_workflow: bool = False


@dataclass(frozen=True, slots=True)
class Situation:
    survey: Survey
    findings: Sequence[Finding]
    project: Project

    def is_written(self, port: Port) -> bool:
        progress = self.project.progress
        return progress is not None and str(port.ref) not in progress.unwritten_ports

    def has_holes(self, worker: str) -> bool:
        handlers = self.project.progress.handlers if self.project.progress else {}
        return bool((handlers.get(worker) or self.survey.program.workers[worker]).holes)


def ties_by_worker(situation: Situation) -> dict[str, Ties]:
    survey = situation.survey
    ties: dict[object, Ties] = defaultdict(Ties)
    by_name = {str(ref): port for ref, port in survey.program.ports.items()}
    reach = shared_reach(survey.program)
    for module, body in survey.program.workers.items():
        ties[module].shared = reach(body)
        ties[module].ports += [by_name[label] for label in body.ports if label in by_name]
        for enqueued in body.enqueues:
            ties[enqueued].enqueued_by.append(module)
    for port in by_name.values():
        # A worker lists all its queries under one label.
        for caller in port.callers if port.kind is PortKind.QUERY else ():
            if port.label in survey.program.workers[caller].ports:
                ties[caller].ports.append(port)
    for producer in survey.plan.producers:
        for module in workers_of(producer):
            ties[module].producers.append(producer)
    for schedule in survey.plan.schedules:
        if schedule.active and isinstance(schedule.request.module, str):
            ties[schedule.request.module].schedules.append(schedule)
    for finding in situation.findings:
        ties[finding.worker].findings.append(finding)
    for workflow in survey.app.workflows:
        for module in workflow.workers:
            ties[module].in_workflow = True
    return {module: ties[module] for module in survey.plan.jobs}

"""Puts the mapped concepts together."""

from collections.abc import Mapping

from oban2ojs.config import Config
from oban2ojs.mapping.approximations import approximations
from oban2ojs.mapping.backoff import backoff_table
from oban2ojs.mapping.job_types import collisions
from oban2ojs.mapping.requests import Requests
from oban2ojs.mapping.schedules import plan_schedules
from oban2ojs.mapping.workflows import plan_workflow, workflow_differences
from oban2ojs.model.oban import Application, Insert
from oban2ojs.model.plan import Plan, Producer, Tables, WorkflowPlan
from oban2ojs.model.source import Span, Unknown

_SMART_ENGINES = ("Oban.Pro.Engines.Smart", "Oban.Pro.Queue.SmartEngine", "Oban.Pro.Engine")
# What a pruner keeps unless told otherwise. Assuming the least errs toward running a job.
_SHORTEST_PRUNE = 60


def build_plan(app: Application, config: Config) -> Plan:
    requests = Requests(app, config)
    tables = Tables(
        priorities=config.priorities,
        queue_names=requests.queues.renames(),
        fit_backoffs=backoff_table,
        prune_after=_prune_after(app),
        bulk_unique=bool(app.instances) and all(i.engine in _SMART_ENGINES for i in app.instances),
    )
    schedules, notes = plan_schedules(app.cron, requests)
    planned = [plan_workflow(workflow, requests) for workflow in app.workflows]
    workflows = tuple(workflow for workflow, _ in planned)
    inserted = {workflow.span: workflow for workflow in workflows}
    notes += [note for _, found in planned for note in found]
    notes += workflow_differences(app, workflows)
    notes += collisions(app.workers, config.types, requests.names)
    notes += requests.queues.notes()
    notes += approximations(app)
    return Plan(
        name=app.name,
        tables=tables,
        jobs=requests.types,
        producers=tuple(_producer(insert, requests, tables, inserted) for insert in app.inserts),
        schedules=schedules,
        queues=requests.queues.plans(),
        workflows=workflows,
        notes=tuple(dict.fromkeys(notes)),
    )


def _producer(
    insert: Insert, requests: Requests, tables: Tables, workflows: Mapping[Span, WorkflowPlan]
) -> Producer:
    checks_unique = not insert.bypasses_engine and (tables.bulk_unique or not insert.bulk)
    return Producer(
        span=insert.span,
        module=insert.module,
        function=insert.function,
        bulk=insert.bulk,
        in_transaction=insert.in_transaction,
        requests=tuple(requests.of(job, checks_unique=checks_unique) for job in insert.jobs),
        workflow=workflows[insert.workflow] if insert.workflow else None,
    )


def _prune_after(app: Application) -> int | None:
    ages = (instance.prune_after for instance in app.instances)
    known = (_SHORTEST_PRUNE if isinstance(age, Unknown) else age for age in ages)
    return min((age for age in known if age is not None), default=None)

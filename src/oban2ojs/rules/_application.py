"""Questions about the application that several checks ask."""

from collections.abc import Iterator

from oban2ojs.model.oban import Application, Insert, Instance, NewJob, ObanUse, UseKind


def enqueued_jobs(app: Application) -> Iterator[NewJob]:
    """Every job that an insert, a workflow or an active cron entry makes."""
    for insert in app.inserts:
        yield from insert.jobs
    for workflow in app.workflows:
        yield from (step.job for step in workflow.steps or ())
    yield from (entry.job for entry in app.cron if entry.active)


def instances_by_repo(app: Application) -> Iterator[list[Instance]]:
    """Instances that share a table, where the plugins of all are known."""
    groups: dict[object, list[Instance]] = {}
    for instance in app.instances:
        groups.setdefault((instance.repo, instance.prefix), []).append(instance)
    return (group for group in groups.values() if not any(one.other_plugins for one in group))


def uses_of(app: Application, kind: UseKind) -> Iterator[ObanUse]:
    return (use for use in app.uses if use.kind is kind)


def has_plugin(instances: list[Instance], name: str) -> bool:
    """Goes by the end of the module's name, which Pro's and newer spellings share."""
    return any(plugin.module.endswith(name) for one in instances for plugin in one.plugins)


def describe_insert(insert: Insert) -> str:
    caller = ".".join(filter(None, (insert.module, insert.function)))
    return f"`{insert.call}` in {caller}" if caller else f"`{insert.call}`"

"""Questions about the application that several checks ask."""

import re
from collections.abc import Iterator

from oban2ojs.model.oban import Application, Insert, Instance, NewJob, ObanUse, UseKind
from oban2ojs.model.source import Span


def enqueued_jobs(app: Application) -> Iterator[NewJob]:
    """Every job that an insert, a workflow or an active cron entry makes."""
    for insert in app.inserts:
        yield from insert.jobs
    for workflow in app.workflows:
        yield from (step.job for step in workflow.steps or ())
    yield from (entry.job for entry in app.cron if entry.active)


def instances_by_table(app: Application) -> list[list[Instance]]:
    groups: dict[object, list[Instance]] = {}
    for instance in app.instances:
        groups.setdefault((instance.repo, instance.prefix), []).append(instance)
    return list(groups.values())


def without_plugin(app: Application, name: str) -> Iterator[Instance]:
    """The first instance of each table that surely has no such plugin.

    It goes by the end of the module's name, which Pro's and newer spellings share.
    """
    for group in instances_by_table(app):
        modules = (plugin.module for instance in group for plugin in instance.plugins)
        open_ended = any(instance.other_plugins for instance in group)
        if not open_ended and not any(module.endswith(name) for module in modules):
            yield group[0]


def uses_of(app: Application, kind: UseKind) -> Iterator[tuple[Span, str]]:
    """Each line with such a use, and what it names."""
    lines: dict[tuple[str, int], list[ObanUse]] = {}
    for use in app.uses:
        if use.kind is kind:
            lines.setdefault((use.span.file, use.span.line), []).append(use)
    for uses in lines.values():
        yield uses[0].span, ", ".join(dict.fromkeys(f"`{use.what}`" for use in uses))


def predates(app: Application, major: int, minor: int) -> bool:
    """Whether the application is known to run an Oban older than that."""
    version = re.match(r"(\d+)\.(\d+)", app.oban_version or "")
    return bool(version and (int(version[1]), int(version[2])) < (major, minor))


def describe_insert(insert: Insert) -> str:
    caller = ".".join(filter(None, (insert.module, insert.function)))
    return f"`{insert.call}` in {caller}" if caller else f"`{insert.call}`"

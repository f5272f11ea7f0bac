"""Oban's queues to OJS queues: their names, limits and paused state."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from oban2ojs.model.findings import Note
from oban2ojs.model.naming import fingerprint
from oban2ojs.model.oban import Application, Queue
from oban2ojs.model.plan import QueuePlan
from oban2ojs.model.source import Span, Unknown

_LONGEST = 128
# Where the limit is not known, one job at a time can never exceed it.
_SAFE_LIMIT = 1


def queue_name(oban_name: str) -> str:
    """The rule that generated code also applies to names computed at run time."""
    name = re.sub("[^a-z0-9]+", lambda gap: "." if gap[0] == "." else "-", oban_name.lower())
    return name.strip("-.")


class Queues:
    def __init__(self, app: Application, chosen: Mapping[str, str]) -> None:
        self._app = app
        self._configured: dict[str, Queue] = {}
        for instance in app.instances:
            for queue in instance.queues:
                self._configured.setdefault(queue.name, queue)
        # With no configuration in sight, or one computed at run time, any queue may be running.
        self._open_ended = not app.instances or any(i.other_queues for i in app.instances)
        self._spans = {name: queue.span for name, queue in self._configured.items()}
        for name, span in self._used():
            self._spans.setdefault(name, span)
        self._wanted = {name: _valid_name(name) for name in self._spans} | dict(chosen)
        self._names = _keep_apart(self._wanted)

    def name(self, oban_name: str) -> str:
        return self._names[oban_name]

    def renames(self) -> dict[str, str]:
        return {old: new for old, new in sorted(self._names.items()) if new != old}

    def never_starts(self, oban_name: str) -> bool:
        return not self._open_ended and oban_name not in self._configured

    def plans(self) -> tuple[QueuePlan, ...]:
        running = [name for name in self._spans if not self.never_starts(name)]
        return tuple(sorted(map(self._plan, running), key=lambda queue: queue.name))

    def notes(self) -> Iterator[Note]:
        for name, span in self._spans.items():
            if self._names[name] != self._wanted[name]:
                message = (
                    f"Queue `{name}` and another both map to `{self._wanted[name]}`; "
                    f"this one is `{self._names[name]}` until you name it"
                )
                yield Note("name_collision", span, message)
        yield from _unknown_settings(self._configured.values())
        for queue in self._configured.values():
            if queue.extra_options:
                message = (
                    f"Queue `{queue.name}` sets {_listed(queue.extra_options)}, which OJS lacks"
                )
                yield Note("queue_option_lost", queue.span, message)
        if self._open_ended and (unlisted := sorted(self._spans.keys() - self._configured.keys())):
            computed = next((i.other_queues for i in self._app.instances if i.other_queues), None)
            cause = (
                "The queues are computed at run time" if computed else "No Oban config was found"
            )
            message = f"{cause}, so these run one job at a time: {_listed(unlisted)}"
            span = computed.span if computed else self._spans[unlisted[0]]
            yield Note("unknown_queue_limit", span, message)

    def _used(self) -> Iterator[tuple[str, Span]]:
        app = self._app
        jobs = [job for insert in app.inserts for job in insert.jobs]
        jobs += [entry.job for entry in app.cron]
        jobs += [step.job for workflow in app.workflows for step in workflow.steps or ()]
        places = [(worker.options.queue, worker.use_span) for worker in app.workers]
        places += [(job.options.queue, job.span) for job in jobs]
        return ((name, span) for name, span in places if isinstance(name, str))

    def _plan(self, name: str) -> QueuePlan:
        queue = self._configured.get(name)
        if queue is None:
            return QueuePlan(self._names[name], _SAFE_LIMIT)
        limit = _SAFE_LIMIT if isinstance(queue.limit, Unknown) else queue.limit
        # A queue that may have been paused stays paused: its jobs wait, and none is lost.
        return QueuePlan(self._names[name], limit, queue.paused is not False)


def _valid_name(oban_name: str) -> str:
    name = queue_name(oban_name)
    if 0 < len(name) < _LONGEST - 8:
        return name
    return f"{name[: _LONGEST - 16] or 'queue'}{fingerprint(oban_name)}"


def _keep_apart(wanted: Mapping[str, str]) -> dict[str, str]:
    """Queues that would merge get a suffix, except one whose name does not change."""
    claims = Counter(wanted.values())
    return {
        old: new if claims[new] == 1 or old == new else f"{new}-{fingerprint(old)}"
        for old, new in wanted.items()
    }


def _unknown_settings(queues: Iterable[Queue]) -> Iterator[Note]:
    """One note for each run-time value, however many queues depend on it."""
    affected: dict[tuple[Unknown, str], list[str]] = {}
    for queue in queues:
        for value, fallback in (
            (queue.limit, "run one job at a time"),
            (queue.paused, "stay paused"),
        ):
            if isinstance(value, Unknown):
                affected.setdefault((value, fallback), []).append(queue.name)
    for (value, fallback), names in affected.items():
        message = f"Queues that depend on `{value.text}` at run time {fallback}: {_listed(names)}"
        yield Note("unknown_queue_limit", value.span, message)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)

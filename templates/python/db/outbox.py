"""Jobs that are enqueued in a transaction. They wait in a row of `oban_jobs` until it commits.

Oban leaves such a row alone: it is scheduled for the year 9999, in a queue that nobody runs. Its
sender holds its lock, and deletes it once the server has the job. A sweeper first sets `attempt`,
so that the job's own process, which sends without asking the server, no longer takes it.
"""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..ex.errors import NotPorted, Raised, failure
from ..ex.gate import running
from ..ex.values import Atom, Term
from ..runtime import deferred, scope
from ..runtime.deferred import Entry
from ..runtime.job import Job, unsent
from ..runtime.policy import NewJob, Tables
from ..runtime.project import Project, on_serving
from ..runtime.server import ServerError
from . import address
from .connection import execute, held

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 5
_FIND_TABLE = """
SELECT format('%I.%I', n.nspname, c.relname)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relname = 'oban_jobs' AND c.relkind IN ('r', 'p')
  AND has_table_privilege(c.oid, 'INSERT') AND has_schema_privilege(n.oid, 'USAGE')
ORDER BY pg_table_is_visible(c.oid) DESC, c.oid LIMIT 1
"""
_NOW = "timezone('UTC', clock_timestamp())"
_OURS = "state = 'scheduled' AND queue = 'oban2ojs-outbox'"
_ADD = f"""
INSERT INTO {{0}} (state, queue, worker, args, inserted_at, scheduled_at)
SELECT 'scheduled', 'oban2ojs-outbox', 'oban2ojs.Outbox', args, {_NOW}, '9999-01-01'
FROM unnest($1::jsonb[]) WITH ORDINALITY AS given (args, place) ORDER BY place
RETURNING id
"""
_REMOVE = "DELETE FROM {0} WHERE id = $1"
_TAKE_OWN = f"""
DELETE FROM {{0}} WHERE {_OURS} AND id IN (
  SELECT id FROM {{0}} WHERE {_OURS} AND id = ANY($1) AND attempt = 0 FOR UPDATE SKIP LOCKED
) RETURNING id
"""
_MARK = f"""
UPDATE {{0}} SET attempt = 1, attempted_at = {_NOW} WHERE {_OURS} AND id IN (
  SELECT id FROM {{0}} WHERE {_OURS} AND attempt = 0 AND inserted_at < {_NOW} - interval '2 s'
  FOR UPDATE SKIP LOCKED
)
"""
# The wait lets a request of the process that died reach the server first.
_TAKE_MARKED = f"""
DELETE FROM {{0}} WHERE {_OURS} AND id = (
  SELECT id FROM {{0}} WHERE {_OURS} AND attempt = 1 AND attempted_at < {_NOW} - interval '3 s'
    AND id > $1 AND (args->>'worker' IS NULL OR args->>'worker' = ANY($2))
  ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING id, args
"""

_found: str | None = None


class Outbox:
    """Of one transaction."""

    def __init__(self) -> None:
        self._rows: dict[int, Entry] = {}
        self._table = ""

    def insert(self, jobs: Sequence[NewJob]) -> list[Job]:
        results, fresh = [], list[Entry]()
        for job in jobs:
            waiting = [*self._rows.values(), *fresh] if job.unique else []
            if not (holder := next((one for one in waiting if one.blocks(job)), None)):
                fresh.append(deferred.inserting(job))
                results.append(fresh[-1].result())
                continue
            changed = holder.replaced_by(job)
            fresh = [changed if one is holder else one for one in fresh]
            if changed is not holder and self._withdraw(holder.id):
                fresh.append(changed)
            results.append(replace(changed.result(), conflict=True))
        self._add(fresh)
        return results

    def cancel(self, job_id: str) -> None:
        if not self._withdraw(job_id):
            self._add([Entry(job_id)])

    def send(self) -> None:
        """After the commit. Whatever fails now, the jobs are safe in their rows."""
        if not self._rows:
            return
        if (listed := scope.dry_run()) is not None:
            listed += (unsent(one.job) for one in self._rows.values() if one.job)
            return
        try:
            with running() as run, held(Atom.infinity, "BEGIN") as session:
                run.had_effect = True
                rows = execute(_TAKE_OWN.format(self._table), [list(self._rows)], writes=True).rows
                deferred.send([self._rows[row] for (row,) in sorted(rows)], may_be_there=False)
                session.link.command("COMMIT")
        except (Raised, NotPorted, ServerError) as error:
            log.warning("the jobs of a transaction are left in the outbox: %s", error)

    def _add(self, entries: list[Entry]) -> None:
        if not entries:
            return
        if scope.dry_run() is not None:
            execute("SELECT", [], writes=False)  # fails where an insert would
            self._rows.update(enumerate(entries, max(self._rows, default=0) + 1))
            return
        if not (table := _table()):
            message = "enqueueing in a transaction needs the table oban_jobs, as an outbox"
            raise failure("RuntimeError", message=message)
        rows = execute(_ADD.format(table), [[one.stored() for one in entries]], writes=True).rows
        self._table = table
        self._rows.update(zip(sorted(row for (row,) in rows), entries, strict=True))

    def _withdraw(self, job_id: str) -> bool:
        row = next((row for row, one in self._rows.items() if one.id == job_id and one.job), None)
        if row is not None and self._table:
            execute(_REMOVE.format(self._table), [row], writes=True)
        return self._rows.pop(row or 0, None) is not None


def _table() -> str | None:
    """Any instance's table will do, as long as every worker chooses the same."""
    global _found
    if not _found and (rows := execute(_FIND_TABLE, [], writes=False).rows):
        _found = rows[0][0]
    return _found


def sweep(tables: Tables) -> None:
    """Sends the jobs of processes that died, or lost the server, just after a commit."""
    if not (table := _table()):
        return
    last: Term = 0
    while last is not None:
        with held(Atom.infinity, "BEGIN") as session:
            given = [last, list(tables.policies)]
            rows = execute(_TAKE_MARKED.format(table), given, writes=True).rows
            last, stored = rows[0] if rows else (None, {})
            try:
                if rows:
                    deferred.send([deferred.restored(stored, tables)], may_be_there=True)
            except ServerError as error:
                if error.is_outage:
                    raise
                log.error("row %s of %s stays in the outbox: %s", last, table, error)
            else:
                session.link.command("COMMIT")
    execute(_MARK.format(table), [], writes=True)


def _keep_sweeping(tables: Tables, stopping: threading.Event) -> None:
    told = ""
    while not stopping.wait(_SWEEP_SECONDS):
        try:
            sweep(tables)
            told = ""
        except (Exception, NotPorted) as error:  # noqa: BLE001, RUF100 - the next round may work
            if told != (told := str(error)):
                log.warning("the outbox could not be swept: %s", error)


def _start(project: Project, _queues: Mapping[str, int], stopping: threading.Event) -> None:
    if not address.problem():
        threading.Thread(
            target=_keep_sweeping, args=[project.tables, stopping], daemon=True
        ).start()


on_serving.append(_start)

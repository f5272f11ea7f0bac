"""SQL for one worker's rows, in the dialect of its instance's engine."""

from oban2ojs.model.oban import Application, Instance, Worker

_POSTGRES = ("state::text", "timezone('UTC', now())")
_DIALECTS = {
    "Lite": ("state", "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"),
    "Dolphin": ("state", "UTC_TIMESTAMP(6)"),
}


def count_and_drain(worker: Worker, app: Application) -> str:
    instance = _instance_of(worker, app)
    # The bridge's engines end in the name of the one that they wrap.
    engine = str(instance.engine).rpartition(".")[2] if instance else ""
    # Read as text on PostgreSQL, where the states of the enum depend on Oban's version.
    state, now = _DIALECTS.get(engine, _POSTGRES)
    table, lines = "oban_jobs", []
    if instance and engine not in _DIALECTS and instance.prefix != "public":
        if isinstance(instance.prefix, str):
            table = _quoted(instance.prefix, '"') + ".oban_jobs"
        else:
            lines.append("-- The prefix is set at run time: put that schema on the search path.")
    name = worker.module.replace("\\", "\\\\") if engine == "Dolphin" else worker.module
    rows = "worker = " + _quoted(name, "'")
    lines += [
        "-- Count: the worker is drained when this returns no row.",
        f"SELECT state, count(*) AS jobs, max(scheduled_at) AS last_due FROM {table}",
        f"WHERE {rows} AND {state} NOT IN ('completed', 'cancelled', 'discarded')",
        "GROUP BY state;",
        "",
        "-- Drain: retry now instead of after the backoff. Scheduled jobs keep their time.",
        f"UPDATE {table} SET scheduled_at = {now}",
        f"WHERE {rows} AND state = 'retryable';",
    ]
    return "\n".join(lines)


def _instance_of(worker: Worker, app: Application) -> Instance | None:
    serving = (
        instance
        for instance in app.instances
        if any(queue.name == worker.options.queue for queue in instance.queues)
    )
    return next(serving, app.instances[0] if app.instances else None)


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote

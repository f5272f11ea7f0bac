"""SQL for one worker's rows, in the dialect of its instance's engine."""

from oban2ojs.model.oban import Application, Instance, Worker

_POSTGRES = ("state::text", "timezone('UTC', now())")
_DIALECTS = {
    "Oban.Engines.Lite": ("state", "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"),
    "Oban.Engines.Dolphin": ("state", "UTC_TIMESTAMP(6)"),
}


def count_and_drain(worker: Worker, app: Application) -> tuple[str, str]:
    """Two statements, kept apart so that copying the first changes nothing."""
    instance = _instance_of(worker, app)
    engine = str(instance.engine) if instance else ""
    # Read as text on PostgreSQL, where the states of the enum depend on Oban's version.
    state, now = _DIALECTS.get(engine, _POSTGRES)
    table, remark = "oban_jobs", ""
    if instance and engine not in _DIALECTS and instance.prefix != "public":
        if isinstance(instance.prefix, str):
            table = _quoted(instance.prefix, '"') + ".oban_jobs"
        else:
            remark = "-- The prefix is set at run time: put that schema on the search path.\n"
    name = (
        worker.module.replace("\\", "\\\\") if engine == "Oban.Engines.Dolphin" else worker.module
    )
    rows = "worker = " + _quoted(name, "'")
    return (
        f"{remark}SELECT state, count(*) AS jobs, max(scheduled_at) AS last_due\n"
        f"FROM {table}\nWHERE {rows}\n"
        f"  AND {state} NOT IN ('completed', 'cancelled', 'discarded')\nGROUP BY state;",
        f"{remark}UPDATE {table} SET scheduled_at = {now}\n"
        f"WHERE {rows}\n  AND state = 'retryable';",
    )


def _instance_of(worker: Worker, app: Application) -> Instance | None:
    serving = (
        instance
        for instance in app.instances
        if any(queue.name == worker.options.queue for queue in instance.queues)
    )
    return next(serving, app.instances[0] if app.instances else None)


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote

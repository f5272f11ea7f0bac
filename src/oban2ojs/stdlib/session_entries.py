"""Library entries for transactions, Multi and plain SQL. library.py explains the format."""

_HOLDING = "_, options:timeout|log -> transaction context"
_PLAIN_SQL = "_, _, options:timeout|log|mode -> database context"

SESSION = {
    ("Ecto.Repo", "db.transactions", "Repo"): {
        "checkout/1,2": _HOLDING,
        "in_transaction?/0": "bool database context",
        "rollback/1": "transaction context",
        "transact/1,2": _HOLDING,
        "transaction/1,2": _HOLDING,
    },
    ("Ecto.Repo", "db.plain_sql", "Repo"): {
        "query!/1,2,3": _PLAIN_SQL,
        "query/1,2,3": _PLAIN_SQL,
    },
    # `Oban.Notifier.notify`, filed here since it needs a connection.
    ("Ecto.Repo", "db.notices", ""): {"publish/3": "database context"},
    ("Ecto.Multi", "db.multi", "Multi"): {
        "append/2": "",
        "error/3": "",
        "insert_all_jobs/3,4,5": "",
        "insert_job/3,4,5": "",
        "merge/2": "",
        "new/0": "",
        "prepend/2": "",
        "put/3": "",
        "run/3": "",
        "write/5": "",
    },
}

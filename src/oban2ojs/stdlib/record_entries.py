"""Library entries for a Repo's work on records. library.py explains the format."""

_STATEMENT = "database context"

RECORD = {
    ("Ecto.Repo", "db.records", ""): {
        f"{name}{bang}/1,2": _STATEMENT
        for name in ("delete", "insert", "insert_or_update", "update")
        for bang in ("", "!")
    },
    ("Ecto.Repo", "db.record_batches", ""): {"insert_all/2,3": _STATEMENT},
    ("Ecto.Repo", "db.preloads", ""): {
        "preload/2,3": _STATEMENT,
        "reload!/1,2": _STATEMENT,
        "reload/1,2": _STATEMENT,
    },
    ("Ecto", "db.record_building", ""): {"assoc_loaded?/1": "bool", "build_assoc/2,3": ""},
}

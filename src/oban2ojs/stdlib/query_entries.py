"""Library entries for queries that were compiled to SQL. library.py explains the format."""

_RUN = "database context"

QUERY = {
    ("Ecto.Query", "db.queries", ""): {"not_nil/1": "", "statement/2,3": ""},
    ("Ecto.Repo", "db.queries", ""): {
        "all/1,2,3": f"list {_RUN} py=fetch_all",
        "delete_all/1,2,3": _RUN,
        "exists?/1,2,3": f"bool {_RUN}",
        "one!/1,2,3": f"{_RUN} py=fetch_one_or_raise",
        "one/1,2,3": f"{_RUN} py=fetch_one",
        "stream/1,2,3": f"endless {_RUN}",
        "update_all/1,2,3": _RUN,
    },
}

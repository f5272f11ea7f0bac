"""Library entries for queries that were compiled to SQL. library.py explains the format."""

QUERY: dict[tuple[str, str, str], dict[str, str]] = {}

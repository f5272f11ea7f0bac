"""Library entries for transactions, Multi and plain SQL. library.py explains the format."""

SESSION: dict[tuple[str, str, str], dict[str, str]] = {}

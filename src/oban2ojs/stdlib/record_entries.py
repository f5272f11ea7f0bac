"""Library entries for a Repo's work on records. library.py explains the format."""

RECORD: dict[tuple[str, str, str], dict[str, str]] = {}

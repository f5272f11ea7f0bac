"""Library entries for Ecto's changesets. library.py explains the format."""

CHANGESET: dict[tuple[str, str, str], dict[str, str]] = {}

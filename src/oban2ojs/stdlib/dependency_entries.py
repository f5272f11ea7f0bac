"""Library entries for the commonest dependencies. library.py explains the format."""

DEPENDENCY: dict[tuple[str, str, str], dict[str, str]] = {}

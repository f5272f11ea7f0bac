"""Adds the database driver to a pyproject.toml that the user has edited."""

import re
import tomllib

NAME = "pyproject.toml"
DRIVER = "psycopg[binary,pool]>=3.2"

_LIST_START = re.compile(rb"^[ \t]*dependencies[ \t]*=[ \t]*\[(\r?\n[ \t]*)?", re.MULTILINE)
_OWN_DRIVER = re.compile(r"psycopg(?![\w.-])", re.IGNORECASE)


def with_driver(edited: bytes, generated: bytes) -> bytes:
    """Keeps every byte, and the user's own version of the driver."""
    listed = _dependencies(edited)
    if DRIVER not in _dependencies(generated) or any(map(_OWN_DRIVER.match, listed)):
        return edited
    # Other tables may have a list of that name.
    for start in _LIST_START.finditer(edited):
        item = f'"{DRIVER}",'.encode() + (start[1] or b" ")
        changed = edited[: start.end()] + item + edited[start.end() :]
        if DRIVER in _dependencies(changed):
            return changed
    return edited


def _dependencies(text: bytes) -> list[str]:
    try:
        return list(map(str, tomllib.loads(text.decode())["project"]["dependencies"]))
    except (KeyError, TypeError, ValueError):
        return []

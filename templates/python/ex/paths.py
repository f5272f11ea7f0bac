"""Path, with the rules of Unix."""

import os
import posixpath
import re

from .chars import text
from .errors import require
from .values import MISSING, Term


def path_text(path: Term) -> str:
    require(isinstance(path, str | bytes | list))
    return text(path)


def _tidy(path: str) -> str:
    return path.removesuffix("/") or path


def join(left: Term, right: Term = MISSING) -> str:
    if right is MISSING:
        require(isinstance(left, list) and left)
        joined = path_text(left[0])
        for part in left[1:]:
            joined = join(joined, part)
        return joined
    first, second = path_text(left), path_text(right)
    if second == "/":
        return _tidy(_tidy(first))
    relative = second.removeprefix("/")
    return _tidy(f"{first.removesuffix('/')}/{relative}" if first else relative)


def split(path: Term) -> list[Term]:
    written = path_text(path)
    return ["/"] * written.startswith("/") + [part for part in written.split("/") if part]


def basename(path: Term, extension: Term = "") -> str:
    written = path_text(path)
    name = written.rstrip("/").rpartition("/")[2]
    return name if written.endswith("/") else name.removesuffix(path_text(extension))


def dirname(path: Term) -> str:
    directory, slash, _ = path_text(path).rpartition("/")
    return directory.rstrip("/") or slash or "."


def extname(path: Term) -> str:
    found = re.search(r"(?<=[^/])\.[^./]*\Z", path_text(path))
    return found[0] if found else ""


def rootname(path: Term, extension: Term = MISSING) -> str:
    written = path_text(path)
    if extension is MISSING:
        return re.sub(r"(?<!/)\.[^./]*\Z", "", written)
    root = written.removesuffix(path_text(extension))
    return written if root.endswith("/") else root


def relative_to(path: Term, start: Term) -> str:
    parts, prefix = split(path), split(start)
    if parts[: len(prefix)] != prefix:
        return path_text(path)
    return join(parts[len(prefix) :] or ["."])


def _home(path: Term) -> str:
    written = path_text(path)
    return os.path.expanduser(written) if written.partition("/")[0] == "~" else written


def expand(path: Term, start: Term = ".") -> str:
    whole = posixpath.join(os.getcwd(), _home(start), _home(path))
    return posixpath.normpath("/" + whole.lstrip("/"))


def extension(path: Term) -> Term:
    """`:filename.extension/1`, which answers a charlist with a charlist."""
    found = extname(path)
    return list(map(ord, found)) if isinstance(path, list) else found

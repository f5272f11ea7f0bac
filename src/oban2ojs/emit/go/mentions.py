"""What freshly printed Go takes from other packages.

Syntax trees for thousands of workers take too much memory. Our own text needs none, because it
is valid and keeps each name beside its package. Go that a user may have edited is parsed instead.
"""

import re
from collections.abc import Mapping

from oban2ojs.emit.go import literals

# The packages that translated code may import, other than ports. "{}" is the project's module.
PACKAGES = {
    **{name: name for name in ("cmp", "context", "fmt", "slices", "strconv", "strings", "time")},
    "slog": "log/slog",
    **{
        name: f"{{}}/internal/{name}"
        for name in ("app", "atom", "db", "ex", "model", "null", "policies", "runtime")
    },
}

_TOKENS = re.compile(
    r"""//.* | "(?:\\.|[^"\\])*" | `[^`]*` | '(?:\\.|[^'\\])*'
    | \.\.\. | \.\w+ | (\w+)\.(\w+) | \w+""",
    re.VERBOSE,
)


def qualified_names(text: str) -> set[tuple[str, str]]:
    """Each `package.Name` outside comments and strings. A variable's field looks the same."""
    return {pair for pair in _TOKENS.findall(text) if pair[1][:1].isupper()}


def qualifiers(text: str) -> set[str]:
    return {qualifier for qualifier, _ in qualified_names(text)}


def uses_of(package: str, text: str) -> set[str]:
    """The names that a file takes from `internal/PACKAGE`."""
    found = qualified_names(text) if f'/internal/{package}"' in text else ()
    return {name for qualifier, name in found if qualifier == package}


def imports(text: str, package: str, aliases: Mapping[str, str] | None = None) -> str:
    """The import declaration for it. `aliases` has the names of other packages, by path."""
    named = {name: path.format(package) for name, path in PACKAGES.items()}
    others = {path: name for path, name in (aliases or {}).items() if name}
    used = qualifiers(text)
    paths = (path for name, path in named.items() if name in used)
    return literals.imports([*paths, *others], package, others)

"""Methods that the Elixir no longer needs, but that an edited handler still calls.

They move, as they were, from their own handler's file into one file of leftovers.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs import resources
from oban2ojs.emit.go import literals, source

PATH = "internal/handlers/leftovers.go"

_METHOD = re.compile(
    r"^(?://.*\n)*func \((?:w )?(\w+)\) (\w+)\(([^)]*)\) (\S+) \{$(?s:.*?)^\}$", re.MULTILINE
)
_CALL = re.compile(r"(?:\b([A-Z]\w*)\{\}\)?|\bw)\.(\w+)")
_IMPORT = re.compile(r'^(?:import |\t)(?:(\w+) )?"([\w./-]+)"$', re.MULTILINE)


class _Method(NamedTuple):
    text: str
    signature: tuple[int, str]  # the number of parameters, and the result
    imports: dict[str, str]  # those of its file, by name


def render(
    untouched: Mapping[str, str], kept: Mapping[str, str], fresh: list[str], package: str
) -> str | None:
    """The arguments are the texts of the handlers package: on disk, and about to be written."""
    called = sorted({call for text in kept.values() for call in _calls(text, "") if call[0]})
    if not called:
        return None
    old = _methods(list(untouched.values()))
    new = _methods(fresh)
    staying = source.code("\n".join([*fresh, *kept.values()]))
    declared = set(re.findall(r"^func \((?:\w+ )?\*?(\w+)\) (\w+)", staying, re.MULTILINE))
    moved: dict[tuple[str, str], str] = {}
    imports: dict[str, str] = {}
    while called:
        key = called.pop()
        if key in declared or key in moved or key not in old:
            continue
        method = old[key]
        calls = _calls(method.text, key[0])
        used = _imports_of(method)
        changed = any(c in new and c in old and new[c].signature != old[c].signature for c in calls)
        if changed or any(imports.get(name, path) != path for name, path in used.items()):
            method, calls = _as_hole(method, ".".join(key)), []
            used = _imports_of(method) | {"ex": f"{package}/internal/ex"}
        moved[key] = method.text
        imports |= used
        called += calls
    if not moved:
        return None
    aliases = {path: name for name, path in imports.items() if "/ports/" in path}
    return resources.render(
        "go/handler_leftovers.go.j2",
        imports=literals.imports(imports.values(), package, aliases),
        types=sorted({owner for owner, _ in moved} - source.declared(staying)),
        methods=[moved[key] for key in sorted(moved)],
    )


def _methods(texts: list[str]) -> dict[tuple[str, str], _Method]:
    found = {}
    for text in texts:
        imports = {name or path.rpartition("/")[2]: path for name, path in _IMPORT.findall(text)}
        for match in _METHOD.finditer(text):
            signature = (source.parameter_count(match[3]), match[4])
            found[match[1], match[2]] = _Method(match[0], signature, imports)
    return found


def _calls(text: str, own_type: str) -> list[tuple[str, str]]:
    return [(owner or own_type, name) for owner, name in _CALL.findall(source.code(text))]


def _imports_of(method: _Method) -> dict[str, str]:
    used = {qualifier for qualifier, _ in source.qualified_names(method.text)}
    return {name: path for name, path in method.imports.items() if name in used}


def _as_hole(method: _Method, name: str) -> _Method:
    """For a method that would no longer build among the new ones."""
    head = re.match(r"(?s:.*?)^(?:func |\) ).*\{$", method.text, re.MULTILINE)
    assert head
    what = literals.string(f"{name}, which the Elixir no longer has")
    return method._replace(text=f"{head[0]}\n\tpanic(ex.NotPorted({what}))\n}}")

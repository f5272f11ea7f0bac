"""Functions that the Elixir no longer needs, but that an edited file still calls.

They move, as they were, from their own module's file into one file of leftovers.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from oban2ojs import resources
from oban2ojs.emit.go import literals
from oban2ojs.parsing.go import Declaration, parse

PATH = "internal/handlers/leftovers.go"


class _Declared(NamedTuple):
    declaration: Declaration
    imports: dict[str, str]  # those that it uses, by name


def render(
    untouched: Mapping[str, str], kept: Mapping[str, str], fresh: list[str], package: str
) -> str | None:
    """The arguments are the texts of the handlers package: on disk, and about to be written."""
    called = _called(kept)
    if not called:
        return None
    old = _methods(list(untouched.values()))
    new = _methods(fresh)
    staying = [parse(text) for text in (*fresh, *kept.values())]
    declared = {key for file in staying for key in file.functions}
    moved: dict[tuple[str, str], str] = {}
    imports: dict[str, str] = {}
    while called:
        key = called.pop()
        if key in declared or key in moved or key not in old:
            continue
        method = old[key]
        calls = sorted(_calls(method.declaration))
        changed = any(
            new[call].declaration.signature != old[call].declaration.signature
            for call in calls
            if call in new and call in old
        )
        text, used = method.declaration.text, method.imports
        if changed or any(imports.get(name, path) != path for name, path in used.items()):
            text, calls = _as_hole(method.declaration, ".".join(filter(None, key))), []
            used = {name: path for name, path in used.items() if name in parse(text).qualifiers}
            used["ex"] = f"{package}/internal/ex"
        moved[key] = text
        imports |= used
        called += calls
    if not moved:
        return None
    owners = {owner for owner, _ in moved if owner}
    is_declared = owners.union(*(file.declared for file in staying))
    named = parse("\n".join(moved.values())).identifiers - is_declared
    others = [one for one in _others(untouched.values()) if one.declaration.names[0] in named]
    imports |= {name: path for one in others for name, path in one.imports.items()}
    aliases = {path: name for name, path in imports.items() if "/ports/" in path}
    return resources.render(
        "go/handler_leftovers.go.j2",
        imports=literals.imports(imports.values(), package, aliases),
        types=sorted(owners.difference(*(file.declared for file in staying))),
        methods=[one.declaration.alone for one in others] + [moved[key] for key in sorted(moved)],
    )


def signatures_called(
    untouched: Mapping[str, str], kept: Mapping[str, str]
) -> dict[tuple[str, str], tuple[tuple[str, ...], str]]:
    """Of the tool's methods on disk that the kept code calls."""
    called = _called(kept)
    old = _methods(list(untouched.values())) if called else {}
    return {key: old[key].declaration.signature for key in called if key in old}


def _called(kept: Mapping[str, str]) -> list[tuple[str, str]]:
    written = (one for text in kept.values() for one in parse(text).declarations)
    return sorted({call for one in written for call in _calls(one)})


def _calls(declaration: Declaration) -> set[tuple[str, str]]:
    """Any name in it may be a plain function's."""
    return declaration.methods_called() | {("", name) for name in declaration.identifiers}


def _declared(texts: Iterable[str]) -> Iterator[_Declared]:
    for file in map(parse, texts):
        imports = {name or path.rpartition("/")[2]: path for name, path in file.imports}
        for one in file.declarations:
            yield _Declared(
                one, {name: path for name, path in imports.items() if name in one.qualifiers}
            )


def _methods(texts: Iterable[str]) -> dict[tuple[str, str], _Declared]:
    found = (one for one in _declared(texts) if _is_code(one.declaration))
    return {(one.declaration.owner, one.declaration.names[0]): one for one in found}


def _others(texts: Iterable[str]) -> Iterator[_Declared]:
    """The constants, and the structs of args."""
    return (one for one in _declared(texts) if not _is_code(one.declaration))


def _is_code(declaration: Declaration) -> bool:
    return bool(declaration.owner) or declaration.is_function


def _as_hole(method: Declaration, name: str) -> str:
    """For a method that would no longer build among the new ones."""
    what = literals.string(f"{name}, which the Elixir no longer has")
    return f"{method.head}{{\n\tpanic(ex.NotPorted({what}))\n}}"

"""What each function of a generated project uses, and where it stops as not ported.

The project's own `status` works out the same as it starts, and the two must agree.
"""

import ast
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

from oban2ojs.model.progress import Place
from oban2ojs.parsing.go import Declaration, File, parse
from oban2ojs.parsing.python_project import Project, Symbol
from oban2ojs.workspace.folder import Folder

_NO_LABEL = "unfinished code"


class Code(NamedTuple):
    uses: list[Place]
    not_ported: list[str]


# None for a name that nothing declares, or that is in a file which does not parse.
Graph: TypeAlias = Callable[[Place], Code | None]


def python_graph(folder: Folder, package: str) -> Graph:
    library = tuple(f"{package}/{name}/" for name in ("db", "ex", "runtime"))
    paths = (path for path in folder.sources(".py") if path.startswith(f"{package}/"))
    project = Project({path: folder.text(path) for path in paths if not path.startswith(library)})

    @cache
    def code(place: Place) -> Code | None:
        home, name = project.trail(Symbol(*place))[-1]
        if f"{home}/{name}/" in library:
            return Code([], [])
        module = project.module(home)
        if module is None or name not in module.definitions:
            # What is imported from outside the project is taken to work.
            return None if project.has(home) or (home, name) == place else Code([], [])
        # A later definition replaces an earlier one.
        statement = module.definitions[name][-1]
        used = (one for one in project.uses(module, statement) if one.name)
        labels = filter(None, map(_python_label, ast.walk(statement)))
        return Code([Place(*one) for one in sorted(used)], list(labels))

    return code


def _python_label(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Name("NotPorted") | ast.Attribute(attr="NotPorted"), arguments):
            given = [one.value for one in arguments[:1] if isinstance(one, ast.Constant)]
            return "".join(map(str, given)) or _NO_LABEL
        case ast.Raise(ast.Name("NotPorted") | ast.Attribute(attr="NotPorted")):
            return _NO_LABEL
    return None


def go_graph(folder: Folder) -> Graph:
    homes = ("internal/app/", "internal/handlers/", "internal/ports/")
    paths = (one for one in folder.sources(".go") if one.startswith(homes))
    files = [
        (path.rpartition("/")[0], parse(folder.text(path)))
        for path in paths
        if not path.endswith("_test.go")
    ]
    packages = {home: file.package for home, file in files}
    found: dict[Place, Code] = {}
    for home, file in files:
        imports = _go_imports(file, packages)
        for one in () if file.is_broken else file.declarations:
            names = (f"{one.owner}.{name}" if one.owner else name for name in one.names)
            found |= {Place(home, name): _go_code(one, home, imports) for name in names}
    return found.get


def _go_imports(file: File, packages: dict[str, str]) -> dict[str, str]:
    """The project's folders, by the name that the file has for each."""
    found = {}
    for name, path in file.imports:
        if inside := path.partition("/internal/")[2]:
            home = f"internal/{inside}"
            found[name or packages.get(home) or home.rpartition("/")[2]] = home
    return found


def _go_code(declaration: Declaration, home: str, imports: dict[str, str]) -> Code:
    uses = [Place(home, name) for name in declaration.identifiers]
    uses += (Place(home, f"{owner}.{name}") for owner, name in declaration.methods_called())
    uses += (Place(imports[left], name) for left, name in declaration.selectors if left in imports)
    calls = declaration.calls("NotPorted")
    labels = [what or _NO_LABEL for left, what in calls if imports.get(left) == "internal/ex"]
    return Code(sorted(uses), labels)

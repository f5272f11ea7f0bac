"""What the files that the user has edited or added declare, and what they use of the rest."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from oban2ojs.model.progress import Place
from oban2ojs.parsing.go import parse
from oban2ojs.parsing.python_project import Module, Project, module_name
from oban2ojs.workspace.code_graph import go_graph
from oban2ojs.workspace.folder import Folder

_SUFFIXES = {"python": ".py", "go": ".go"}
_GO_CALLS = "internal/app"  # through which handlers call ports
_GO_STUB = re.compile(r"\{\s*ex\.Effect\(.*\)\s*panic\(ex\.NotPorted\(.*\)\)\s*\}")


class WrittenCode:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._suffix = _SUFFIXES.get(folder.manifest.target if folder.manifest else "", "")
        self._sources = folder.sources(self._suffix) if self._suffix else []
        self.paths = [path for path in self._sources if not folder.untouched(path)]
        self.declared: set[Place] = set()
        self.used: set[Place] = set()
        self.stubs: set[Place] = set()  # functions that do nothing but stop as not ported
        self.untyped: set[Place] = set()  # functions that take and give Elixir values
        if self.paths:
            self._read_python() if self._suffix == ".py" else self._read_go()

    def mentions(self, word: str) -> bool:
        """Whether some name ends in it, as a model's does in its module's last part."""
        return any(name.endswith(word) for name in self._names)

    @cached_property
    def _names(self) -> set[str]:
        return {name for path in self.paths for name in re.findall(r"\w+", self._folder.text(path))}

    def _read_python(self) -> None:
        project = Project({path: self._folder.text(path) for path in self._sources})
        for path in self.paths:
            home = module_name(path)
            if module := project.module(home):
                self.declared.update(
                    Place(home, name) for name in (*module.definitions, *module.imports)
                )
                for one in module.tree.body:
                    if isinstance(one, ast.FunctionDef) and _is_stub(one, module):
                        self.stubs.add(Place(home, one.name))
                    match one:
                        case ast.FunctionDef(name, args, returns=ast.Name("object")) if (
                            _takes_terms(args)
                        ):
                            self.untyped.add(Place(home, name))
                self.used.update(Place(*symbol) for symbol in project.uses(module, module.tree))
            else:
                # It does not parse today, and must still run once it does.
                names = re.findall(r"\bdef (\w+)", self._folder.text(path))
                self.declared.update(Place(home, name) for name in names)

    def _read_go(self) -> None:
        for path in self.paths:
            home, file = path.rpartition("/")[0], parse(self._folder.text(path))
            for one in file.declarations:
                names = (f"{one.owner}.{name}" if one.owner else name for name in one.names)
                self.declared.update(Place(home, name) for name in names)
                if one.is_function and one.signature[1] in ("any", "interface{}"):
                    self.untyped.add(Place(home, one.names[0]))
                if one.is_function and _GO_STUB.fullmatch(one.text.removeprefix(one.head)):
                    self.stubs.add(Place(home, one.names[0]))
                self.used.update(Place(home, name) for name in one.identifiers - {*one.names})
                methods = (f"{owner}.{name}" for owner, name in one.methods_called())
                self.used.update(Place("internal/handlers", name) for name in methods)
            if file.is_broken:
                self.used.update(Place(home, name) for name in file.identifiers)
            self.used.update(self._imported(path))
        graph = go_graph(self._folder)
        calls = [graph(place) for place in self.used if place.home == _GO_CALLS]
        self.used.update(place for code in calls if code for place in code.uses)

    def _imported(self, path: str) -> Iterator[Place]:
        file = parse(self._folder.text(path))
        for _, imported in file.imports:
            if inside := imported.partition("/internal/")[2]:
                home = f"internal/{inside}"
                siblings = [one for one in self._sources if one.rpartition("/")[0] == home]
                package = parse(self._folder.text(siblings[0])).package if siblings else ""
                yield from (Place(home, name) for name in file.uses_of(home, package))


def _is_stub(function: ast.FunctionDef, module: Module) -> bool:
    match function.body[ast.get_docstring(function) is not None :]:
        case [ast.Raise(ast.Call(ast.Name("NotPorted") | ast.Attribute(attr="NotPorted")))]:
            return module.definitions[function.name][-1] is function
    return False


def _takes_terms(params: ast.arguments) -> bool:
    annotations = {ast.unparse(one.annotation) for one in params.args if one.annotation}
    return annotations <= {"Term"} and not (params.kwarg or params.kwonlyargs)

"""Cuts `runtime`, `ex` and `db` down to the definitions that a project uses."""

import ast
import copy
from collections.abc import Iterable, Iterator

from oban2ojs import resources
from oban2ojs.parsing.python import bound_by
from oban2ojs.parsing.python_project import Module, Project, Symbol, module_name

# What an edited handler is most likely to need, so that it runs before the next conversion.
_FOR_HANDLERS = (
    "Atom", "Cancel", "Discard", "Error", "NotPorted", "Ok", "Snooze", "Struct", "Term", "effect",
    "error", "module", "Outcome",
)  # fmt: skip
# The runtime exports these only to a project that names them, or that has workflows.
_ON_DEMAND = ("Batch", "Workflow", "merge")


def used_files(
    package: str, code: Iterable[tuple[str, str]], is_unfinished: bool, has_workflows: bool
) -> dict[str, str]:
    """The library's files by path. `code` has the path and text of the project's other Python.

    Where someone has code to write, all that `ex` exports is there to write it with.
    """
    library = {
        f"{package}/{folder}/{name}": text
        for folder in ("runtime", "ex", "db")
        for name, text in resources.read_folder(f"python/{folder}", _is_python).items()
    }
    project = Project(library)
    live = _Live(project, set(map(module_name, library)))
    try:
        for path, text in code:
            live.add_importer(Module(path, text))
    except (SyntaxError, ValueError):
        return library  # There is no telling what a file that does not parse needs.
    ex, runtime = f"{package}.ex", f"{package}.runtime"
    live.add(Symbol(ex, name) for name in (live.names(ex) if is_unfinished else _FOR_HANDLERS))
    left_out = () if has_workflows else _ON_DEMAND
    live.add(Symbol(runtime, name) for name in live.names(runtime) if name not in left_out)
    return {
        path: _cut(module, library[path], live.symbols)
        for path in library
        if Symbol(module_name(path)) in live.symbols
        and (module := project.module(module_name(path)))
    }


def _is_python(path: str) -> bool:
    return path.endswith(".py")


class _Live:
    """The library's modules and names that the project can reach."""

    def __init__(self, project: Project, library: set[str]) -> None:
        self._project = project
        self._library = library
        self.symbols: set[Symbol] = set()

    def names(self, name: str) -> list[str]:
        module = self._project.module(name)
        return [*module.definitions, *module.imports] if module else []

    def add_importer(self, module: Module) -> None:
        """A module that the project's own code imports by name is shipped whole."""
        used = self._project.uses(module, module.tree)
        self.add(used)
        for owner, member in used:
            is_whole = member == "*" or (not member and owner.count(".") > 1)
            if is_whole and owner in self._library:
                self.add(Symbol(owner, each) for each in self.names(owner))

    def add(self, symbols: Iterable[Symbol]) -> None:
        pending = list(symbols)
        while pending:
            symbol = pending.pop()
            if symbol in self.symbols or symbol.module not in self._library:
                continue
            self.symbols.add(symbol)
            module = self._project.module(symbol.module)
            assert module is not None
            if symbol.name:
                pending += (Symbol(symbol.module), *self._project.trail(symbol))
                statements = module.definitions.get(symbol.name, [])
            else:
                statements = [one for one in module.tree.body if not bound_by(one)]
            for statement in statements:
                pending += self._project.uses(module, statement)


def _cut(module: Module, text: str, live: set[Symbol]) -> str:
    """The module's text less its dead statements. The formatter tidies the blank lines."""
    own, lines = module_name(module.path), text.splitlines(keepends=True)
    names = {symbol.name for symbol in live if symbol.module == own}
    parts: list[str] = []
    is_set_apart = follows_import = False
    for statement, written in _pieces(module, lines):
        is_set_apart |= written.startswith("\n")
        if kept := _kept(statement, written.lstrip("\n"), names):
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            is_set_apart |= follows_import and not is_import
            parts.append("\n" * is_set_apart + kept)
            is_set_apart, follows_import = False, is_import
    return "".join(parts)


def _pieces(module: Module, lines: list[str]) -> Iterator[tuple[ast.stmt, str]]:
    """Each statement with the comments above it, and with a string below that describes it."""
    body, start = module.tree.body, 0
    for place, statement in enumerate(body):
        if place and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            statement = body[place - 1]
        end = body[place].end_lineno or 0
        yield statement, "".join(lines[start:end])
        start = end


def _kept(statement: ast.stmt, written: str, names: set[str]) -> str:
    match statement:
        case ast.ImportFrom("__future__"):
            return written
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            narrowed = copy.copy(statement)
            narrowed.names = [alias for alias in aliases if bound_by(alias) & names]
            if len(narrowed.names) < len(aliases):
                return f"{ast.unparse(narrowed)}\n" if narrowed.names else ""
        case ast.Assign([ast.Name("__all__")], listed):
            return f"__all__ = {[name for name in ast.literal_eval(listed) if name in names]}\n"
    bound = bound_by(statement)
    return written if not bound or bound & names else ""

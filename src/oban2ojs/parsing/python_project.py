"""Which top-level names the code of a Python project refers to, across its modules."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from oban2ojs.parsing.python import bound_by


class Symbol(NamedTuple):
    module: str  # dotted
    name: str = ""  # empty for the module itself


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class Module:
    """Raises SyntaxError or ValueError if the source does not parse."""

    def __init__(self, path: str, source: str) -> None:
        self.path = path
        self.tree = ast.parse(source.removeprefix("\ufeff"))
        self.definitions: dict[str, list[ast.stmt]] = {}
        for statement in self.tree.body:
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                for name in bound_by(statement):
                    self.definitions.setdefault(name, []).append(statement)
        self.imports = dict(pair for one in self.tree.body for pair in self.imported(one))

    def imported(self, node: ast.AST) -> Iterator[tuple[str, Symbol]]:
        """For an import: each name that it binds, and what that stands for. `*` stays as it is."""
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, Symbol(alias.name if alias.asname else top)
        elif isinstance(node, ast.ImportFrom):
            base = self.path.split("/")[: -node.level] if node.level else []
            module = ".".join([*base, *filter(None, [node.module])])
            yield from ((one.asname or one.name, Symbol(module, one.name)) for one in node.names)


class Project:
    def __init__(self, sources: Mapping[str, str]) -> None:
        """`sources` are by path from the project's root. Each is parsed when it is first needed."""
        self._sources = sources
        self._paths = {module_name(path): path for path in sources}
        self._modules: dict[str, Module | None] = {}

    def module(self, name: str) -> Module | None:
        """None if the project has no such module, or it does not parse."""
        if name not in self._modules:
            path = self._paths.get(name)
            try:
                self._modules[name] = Module(path, self._sources[path]) if path else None
            except (SyntaxError, ValueError):
                self._modules[name] = None
        return self._modules[name]

    def has(self, name: str) -> bool:
        return name in self._paths

    def trail(self, symbol: Symbol) -> list[Symbol]:
        """The symbol, and each that it is an import of. The last is where it is defined."""
        trail = [symbol]
        while symbol.name:
            module, inner = self.module(symbol.module), f"{symbol.module}.{symbol.name}"
            if module and symbol.name in module.definitions:
                break
            following = module.imports.get(symbol.name) if module else None
            if following is None or following in trail:
                following = Symbol(inner) if self.has(inner) else None
            if following is None:
                break
            trail.append(symbol := following)
        return trail

    def uses(self, module: Module, code: ast.AST) -> set[Symbol]:
        """What some code of the module names, and each import on the way to that."""
        chains, imports = _chains_and_imports(code)
        inner = dict(pair for node in imports for pair in module.imported(node))
        found = {step for symbol in inner.values() for step in self.trail(symbol)}
        for node in imports:
            if isinstance(node, ast.Import):
                found.update(Symbol(alias.name) for alias in node.names)
        for name, *attributes in chains:
            if name not in inner and (name in module.definitions or name in module.imports):
                found.add(Symbol(module_name(module.path), name))
            outer = None if name in module.definitions else module.imports.get(name)
            if symbol := inner.get(name, outer):
                found.update(self._through(symbol, attributes))
        return found

    def _through(self, symbol: Symbol, attributes: list[str]) -> list[Symbol]:
        """The trails of `symbol.a.b`, for as long as each part is a module."""
        trail = self.trail(symbol)
        for name in attributes:
            if trail[-1].name:
                break
            trail += self.trail(Symbol(trail[-1].module, name))
        return trail


def _chains_and_imports(code: ast.AST) -> tuple[set[tuple[str, ...]], list[ast.stmt]]:
    """Each `a` or `a.b.c` in some code, once, and its imports."""
    chains: set[tuple[str, ...]] = set()
    imports: list[ast.stmt] = []
    pending = [code]
    for node in pending:
        attributes: tuple[str, ...] = ()
        while isinstance(node, ast.Attribute):
            attributes, node = (node.attr, *attributes), node.value
        if isinstance(node, ast.Name):
            chains.add((node.id, *attributes))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        elif not isinstance(node, ast.Constant):
            pending += ast.iter_child_nodes(node)
    return chains, imports

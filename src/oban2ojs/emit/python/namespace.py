"""The names at the top of one file: its functions, constants and imports."""

import keyword
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from oban2ojs import ir
from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.catalog import Catalog
from oban2ojs.emit.python.hinting import Hinting
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.port_strings import Paths
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import walk
from oban2ojs.ir.models import Signature
from oban2ojs.model.naming import snake

SHARED_FOLDER = "modules"
# Python's keywords, and the builtins that printed code calls. An author's `id` or `type` stays.
_RESERVED = frozenset(keyword.kwlist) | {
    "all", "any", "bool", "dict", "float", "int", "isinstance", "len", "list", "object", "str",
    "repr", "tuple", "sorted", "__debug__",
}  # fmt: skip
_RESERVED_IN_PORTS = frozenset(keyword.kwlist) | {"object", "port", "__debug__"}
# The functions of `ex` that most lines call. The others keep their prefix, so imports stay short.
_VOCABULARY = ("field", "text", "truthy")
_DIGITS = re.compile(r"(\d+)")


def legal(name: str, reserved: Collection[str] = _RESERVED) -> str:
    """`from` as `from_`, and so `from_` as `from__`: different names stay different."""
    return f"{name}_" if name in reserved or name.rstrip("_") in reserved else name


def port_name(name: str) -> str:
    return legal(name, _RESERVED_IN_PORTS)


def function_name(function: ir.Function) -> str:
    return legal(function.identifier)


def unused(wishes: Iterable[str], *taken: Collection[str]) -> str:
    """The first wish that is free, or else the last with underscores after it."""
    for name in map(legal, wishes):
        if not any(name in names for names in taken):
            return name
    while any(name in names for names in taken):
        name += "_"
    return name


@dataclass(frozen=True)
class Project:
    """What every file may refer to."""

    program: ir.Program
    handlers: ModuleNames
    ports: ModuleNames
    shared: ModuleNames
    functions: dict[ir.Ref, ir.Function]
    signatures: dict[ir.Ref, Signature]
    catalog: Catalog
    hints: Hinting
    repo_results: dict[ir.Ref, ty.Type]
    valued: frozenset[ir.Ref]  # the functions and ports whose value some expression holds
    demanded: dict[ir.Var, ty.Type]  # what a function insists on, where its callers show nothing
    strings: dict[ir.Ref, Paths]  # where each port has strings for atoms

    def hint_of(self, param: ir.Var) -> Hint:
        if param.kind is ir.Kind.JOB and not isinstance(param.type, ty.Job):
            return self.hints.of(ty.Job(ty.ANY))
        return self.hints.of(self.demanded.get(param, param.type))


class Imports:
    """The author's names come first: an import that would hide one takes another name."""

    def __init__(
        self, project: Project, top_level: Iterable[str], variables: Iterable[str], up: str = ".."
    ) -> None:
        """`up` leads from this file to the package."""
        self.project = project
        self.top_level = set(top_level)
        self.variables = set(variables)
        self._up = up
        self._imports: dict[tuple[str, str], str] = {}

    def define(self, *wishes: str) -> str:
        name = unused(wishes, self.top_level, self.variables)
        self.top_level.add(name)
        return name

    def is_taken(self, name: str) -> bool:
        return name in self.top_level or name in self.variables

    def ex(self, name: str, module: str = "") -> py.Expr:
        """A name from `ex` or one of its modules. Types and constants are imported."""
        path = f"ex.{module}" if module else "ex"
        if name[0].isupper() or name in _VOCABULARY:
            return self.member(path, name)
        return py.Attribute(self.module(path), name)

    def member(self, module: str, name: str) -> py.Expr:
        """A name from a module of the project: imported if it is free, and qualified if not."""
        if (self._up + module, name) in self._imports or not self.is_taken(name):
            return self._import(self._up + module, name, name)
        return py.Attribute(self.module(module), name)

    def model(self, name: str) -> py.Expr:
        return self.member("models", name) if self._up == ".." else py.Name(name)

    def standard(self, module: str, name: str) -> py.Expr:
        """A name from Python's own library."""
        if module == "builtins" and not self.is_taken(name):
            return py.Name(name)
        if module != "builtins" and ((module, name) in self._imports or not self.is_taken(name)):
            return self._import(module, name, name)
        wish = "dt" if module == "datetime" else module.replace(".", "_")
        return py.Attribute(self._import("", module, wish), name)

    def module(self, path: str) -> py.Name:
        """A module of the project, such as `ex.enum`."""
        parent, _, name = path.rpartition(".")
        return self._import(self._up + parent, name, name, f"{parent or 'the'}_{name}")

    def _import(self, module: str, name: str, *wishes: str) -> py.Name:
        if (module, name) not in self._imports:
            self._imports[module, name] = self.define(*wishes)
        return py.Name(self._imports[module, name])

    def keep_import(self, module: str, name: str, alias: str) -> None:
        """One that code from an earlier conversion relies on."""
        self._imports.setdefault((module, name), alias)

    def drop_unused_imports(self, code: str) -> None:
        """An annotation may go with the variable that it was made for."""
        words = set(re.findall(r"\w+", code))
        self._imports = {key: alias for key, alias in self._imports.items() if alias in words}

    def import_lines(self) -> list[str]:
        """In the order that isort gives them, with an empty line after Python's own."""
        plain: dict[str, list[str]] = {}
        statements = []
        for (module, name), alias in sorted(self._imports.items(), key=_import_order):
            if alias != name or not module:
                statements.append((module, [name if alias == name else f"{name} as {alias}"]))
            elif module in plain:
                plain[module].append(name)
            else:
                plain[module] = [name]
                statements.append((module, plain[module]))
        lines = [
            f"from {module} import {', '.join(names)}" if module else f"import {names[0]}"
            for module, names in statements
        ]
        own = sum(not module.startswith(".") for module, _ in statements)
        return [*lines[:own], "", *lines[own:]] if 0 < own < len(lines) else lines


class Namespace(Imports):
    """Of a handler or a shared module."""

    def __init__(self, project: Project, own: ir.Module, variables: Iterable[str]) -> None:
        super().__init__(project, map(function_name, own.functions), variables)
        self.own = own
        nodes = walk(step for function in own.functions for step in function.body)
        self._called = {node.target.module for node in nodes if isinstance(node, ir.Call)}
        self.constants: dict[ir.Constant, py.Expr] = {}  # how to read each
        self.args_class = ""
        self.structs: dict[tuple[str, tuple[str, ...]], str] = {}  # by module and field names

    def ports(self, module: str) -> py.Name:
        slug = self.project.ports.slug(module)
        if module == self.own.module:
            return self._import("..ports", slug, "ports", "own_ports")
        return self._by_alias("..ports", slug, module, module in self._called)

    def translated(self, module: str) -> py.Name:
        """The whole file is imported and not its names, so that files may import each other."""
        is_worker = module in self.project.program.workers
        folder = "..handlers" if is_worker else f"..{SHARED_FOLDER}"
        is_beside = is_worker == isinstance(self.own, ir.WorkerBody)
        slug = (self.project.handlers if is_worker else self.project.shared).slug(module)
        return self._by_alias("." if is_beside else folder, slug, module)

    def _by_alias(self, parent: str, slug: str, module: str, is_second: bool = False) -> py.Name:
        """Imported as Elixir would alias it, if that name is free."""
        if (parent, slug) in self._imports:
            return py.Name(self._imports[parent, slug])
        endings = (snake(".".join(module.split(".")[-size:])) for size in (1, 2))
        wishes = [name for name in endings if name[:1].isalpha() and legal(name) == name]
        wishes = [f"{name}_ports" for name in wishes] if is_second else wishes
        return self._import(parent, slug, *wishes, slug, f"{slug}_module")


def _import_order(entry: tuple[tuple[str, str], str]) -> tuple[object, ...]:
    (module, name), _ = entry
    kind = 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2
    dots = len(module) - len(module.lstrip("."))
    return dots > 0, -dots, module, kind, _natural(name.lower()), name


def _natural(name: str) -> list[tuple[str, int]]:
    """`v2` sorts before `v10`."""
    pieces = _DIGITS.split(name)
    return [
        entry
        for place, piece in enumerate(pieces)
        for entry in (
            [("0", int(piece) if piece[0] != "0" else -1)]
            if place % 2
            else [(letter, 0) for letter in piece]
        )
    ]

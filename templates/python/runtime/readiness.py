"""What a handler still waits for, read from the project's source as it is now."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from ..ex import Atom, NotPorted, module
from .project import Needs

_PROJECT = __name__.rsplit(".", 2)[0]
_EX = f"{_PROJECT}.ex"
# These raise NotPorted only for rare inputs, which must not hold a whole job type back.
_GENERATED = (f"{_EX}.", f"{_PROJECT}.db.", f"{_PROJECT}.runtime.")
_SHARED = f"{_PROJECT}.modules."
_TRANSLATED = (f"{_PROJECT}.handlers.", _SHARED)
_PORTS = f"{_PROJECT}.ports."
_SETTINGS = f"{_EX}.application"
_DATABASE = f"{_PROJECT}.db.address"


@dataclass(frozen=True)
class _Missing:
    name: str

    def __call__(self, _job: object) -> object:
        raise NotPorted(self.name)


def function(handler: ModuleType, name: str) -> Any:
    """A function that the Elixir may have gained after its handler was edited."""
    return getattr(handler, name, _Missing(f"{handler.__name__}.{name}"))


def needs(*handlers: Any) -> Needs:
    reached = _reachable(handlers)
    ports = [code for code in reached if hasattr(code, "is_unwritten")]
    stubs = [port for port in ports if port.is_unwritten]
    written = [port for port in ports if not any(map(_not_ported, ast.walk(_tree(port))))]
    nodes = [
        (node, vars(sys.modules[code.__module__]))
        for code in reached.difference(stubs)
        for node in ast.walk(_tree(code))
    ]
    stops = {(label, names["__name__"]) for node, names in nodes if (label := _not_ported(node))}
    holes = {label for label, home in stops if home.startswith(_TRANSLATED)}
    unfinished = {handler.name for handler in handlers if isinstance(handler, _Missing)}
    unfinished |= {label for node, names in nodes if (label := _lacking(node, names))}
    settings = dict(_unmet_settings(nodes))
    unfinished.update(filter(None, [settings.pop("settings.json", None), _unmet_database(nodes)]))
    return Needs(
        translated=sorted(
            {_title(code) for code in reached if _home(code).startswith(_TRANSLATED)}
        ),
        written=sorted(port.label for port in written),
        read_only=[port.label for port in written if port.read_only],
        stubs=sorted(port.label for port in stubs),
        holes=sorted(holes),
        unfinished=sorted(unfinished | {label for label, _ in stops} - holes),
        settings=dict(sorted(settings.items())),
    )


def _unmet_database(nodes: list[tuple[ast.AST, dict[str, Any]]]) -> str | None:
    address = sys.modules.get(_DATABASE)  # which only a project with a query has
    if not (address and (problem := address.problem())):
        return None
    places = (f"{_PROJECT}.{name}".rsplit(".", 1) for name in address.repo()["functions"])
    functions = (getattr(sys.modules.get(home), name, None) for home, name in places)
    connecting = set(map(id, filter(None, functions)))
    return problem if any(id(_resolve(*node)) in connecting for node in nodes) else None


def _unmet_settings(nodes: list[tuple[ast.AST, dict[str, Any]]]) -> Iterator[tuple[str, str]]:
    """Where an application or a key is computed, it may be any atom that the code names."""
    anywhere = {atom for node, names in nodes if (atom := _atom(node, names))}
    for node, names in nodes:
        if isinstance(node, ast.Call) and _home(_resolve(node.func, names)) == f"{_SETTINGS}.":
            named = [one for one in node.keywords if one.arg in ("app", "key")]
            given = (_atom(argument, names) for argument in [*node.args, *named][:2])
            applications, keys, *_ = [*({one} if one else anywhere for one in given), None, None]
            yield from sys.modules[_SETTINGS].unmet(applications or anywhere, keys).items()


def _atom(node: ast.AST, names: dict[str, Any]) -> str | None:
    """The name of an atom or a module, or of the one that leads a list."""
    match node:
        case ast.keyword("app" | "key", ast.Constant(str(name))):
            return name
        case ast.keyword(_, first) | ast.List([first, *_]):
            return _atom(first, names)
        case ast.Attribute(ast.Name("Atom") | ast.Attribute(attr="Atom"), name):
            return name
        case ast.Call(function, [ast.Constant(str(name))]):
            return name if _resolve(function, names) in (Atom, module) else None
    value = _resolve(node, names)
    return str(value).removeprefix("Elixir.") if isinstance(value, Atom) else None


def ungated(*handlers: Any) -> list[str]:
    """The ports that the handlers call and that have lost `@port`, which guards shadow runs."""
    callers = _reachable(handlers, stop_at=_PORTS)
    called = {used for code in callers for used in _uses(code) if _home(used).startswith(_PORTS)}
    bare = (port for port in called if not hasattr(port, "__wrapped__"))
    return sorted(f"{port.__module__}.{port.__name__}" for port in bare)


def _reachable(handlers: tuple[Any, ...], stop_at: str | tuple[str, ...] = ()) -> set[Any]:
    found: set[Any] = set()
    pending = [handler for handler in handlers if _is_ours(handler)]
    while pending:
        code = pending.pop()
        if code not in found and not _home(code).startswith(stop_at):
            found.add(code)
            pending.extend(_uses(code))
    return found


def _uses(code: Any) -> Iterator[Any]:
    """The project's functions and classes that `code` names."""
    names = vars(sys.modules[code.__module__])
    named = (_resolve(node, names) for node in ast.walk(_tree(code)))
    return filter(_is_ours, named)


def _resolve(node: ast.AST, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return names.get(node.id)
    if isinstance(node, ast.Attribute):
        owner = _resolve(node.value, names)
        is_enum = isinstance(owner, type) and "__members__" in vars(owner)
        return getattr(owner, node.attr, None) if is_enum or isinstance(owner, ModuleType) else None
    return None


def _home(code: Any) -> str:
    return f"{getattr(code, '__module__', '')}."


def _title(code: Any) -> str:
    file = _home(code).removeprefix(_SHARED) if _home(code).startswith(_SHARED) else ""
    return f"{file}{code.__name__}"


def _is_ours(value: Any) -> bool:
    if not callable(value) or not isinstance(getattr(value, "__qualname__", None), str):
        return False
    return _home(value).startswith(f"{_PROJECT}.") and not _home(value).startswith(_GENERATED)


@cache
def _tree(code: Any) -> ast.AST:
    """The top-level definitions of that name; none for a lambda or an alias."""
    name = code.__qualname__.partition(".")[0]
    return ast.Module(_definitions(code.__module__).get(name, []), [])


@cache
def _definitions(home: str) -> dict[str, list[ast.stmt]]:
    # Later definitions replace earlier ones, as they do when the module runs.
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    tree = ast.parse(inspect.getsource(sys.modules[home]))
    return {node.name: [node] for node in tree.body if isinstance(node, kinds)}


def _not_ported(node: ast.AST) -> str | None:
    match node:
        case ast.Call(named, [what, *_]) if _is_not_ported(named):
            return str(what.value) if isinstance(what, ast.Constant) else ast.unparse(what)
        case ast.Call(named) | ast.Raise(named) if _is_not_ported(named):
            return "unfinished code"
    return None


def _is_not_ported(node: ast.AST | None) -> bool:
    return "NotPorted" in (getattr(node, "id", None), getattr(node, "attr", None))


def _lacking(node: ast.AST, names: dict[str, Any]) -> str | None:
    """`ex` has only the parts that were in use, and an edited module gains no new function."""
    owner = _resolve(node.value, names) if isinstance(node, ast.Attribute) else None
    if isinstance(node, ast.Attribute) and isinstance(owner, ModuleType):
        if owner.__name__ == _EX and not hasattr(owner, node.attr):
            return f"ex.{node.attr}: convert again to add it"
        if owner.__name__.startswith(_TRANSLATED) and not hasattr(owner, node.attr):
            return f"{owner.__name__}.{node.attr}, which that edited file lacks"
    return None

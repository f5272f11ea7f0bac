"""What the Elixir no longer needs of the shared modules, but the user's own code still calls."""

import ast
from collections.abc import Collection, Mapping

from oban2ojs.emit.python import literals
from oban2ojs.parsing.python import bound_by
from oban2ojs.parsing.python_project import Module, Project, Symbol, module_name


def find(
    fresh: Mapping[str, str], on_disk: Mapping[str, str], kept: Collection[str], folder: str
) -> dict[str, str]:
    """By path, the old files in `folder`, cut down to their imports and such definitions."""
    old, new = Project(on_disk), Project(fresh)
    users = filter(None, (old.module(module_name(path)) for path in kept))
    pending = [symbol for user in users for symbol in old.uses(user, user.tree)]
    staying: dict[Symbol, str] = {}
    while pending:
        symbol = pending.pop()
        home = old.module(symbol.module)
        if not (home and home.path.startswith(folder)) or home.path in kept or symbol in staying:
            continue
        if (statement := _definition(old, symbol)) and not _definition(new, symbol):
            used = old.uses(home, statement)
            has_changed = any(_has_changed(one, old, new) for one in used)
            if has_changed and isinstance(statement, ast.FunctionDef):
                staying[symbol] = _as_hole(statement)
                continue
            staying[symbol] = _text(on_disk[home.path], statement)
            pending += used
    homes = filter(None, map(old.module, sorted({symbol.module for symbol in staying})))
    return {home.path: _cut(home, on_disk[home.path], staying) for home in homes}


def _definition(project: Project, symbol: Symbol) -> ast.stmt | None:
    home = project.module(symbol.module)
    return home.definitions[symbol.name][-1] if home and symbol.name in home.definitions else None


def _has_changed(symbol: Symbol, old: Project, new: Project) -> bool:
    before, now = _definition(old, symbol), _definition(new, symbol)
    if not (isinstance(before, ast.FunctionDef) and isinstance(now, ast.FunctionDef)):
        return False
    return _signature(before) != _signature(now)


def _signature(function: ast.FunctionDef) -> list[str]:
    hints = (*(one.annotation for one in function.args.args), function.returns)
    return [ast.unparse(one) if one else "" for one in hints]


def _as_hole(function: ast.FunctionDef) -> str:
    """For one that would call a function in a way that it no longer has."""
    what = literals.string(f"{function.name}, which the Elixir no longer has")
    return f"def {function.name}(*_: Term, **__: Term) -> Term:\n    raise NotPorted({what})\n"


def _text(source: str, statement: ast.stmt) -> str:
    first = min(one.lineno for one in (statement, *getattr(statement, "decorator_list", ())))
    return "\n".join(source.split("\n")[first - 1 : statement.end_lineno]) + "\n"


def _cut(module: Module, source: str, staying: Mapping[Symbol, str]) -> str:
    own = module_name(module.path)
    imports = [one for one in module.tree.body if isinstance(one, ast.Import | ast.ImportFrom)]
    names = (name for one in module.tree.body for name in sorted(bound_by(one)))
    parts = [_text(source, one) for one in imports]
    missing = sorted({"NotPorted", "Term"} - module.imports.keys())
    parts += [f"from ..ex import {', '.join(missing)}\n"] * bool(missing)
    return "".join([*parts, *(staying.get(Symbol(own, name), "") for name in names)])

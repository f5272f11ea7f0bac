"""What a Python file defines and imports."""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath


def bound_names(source: bytes) -> set[str]:
    """What a module defines or imports at its top level, under any condition."""
    return bound_by(ast.parse(source))


def function_names(source: bytes) -> set[str]:
    return {node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}


def mentioned_names(source: bytes) -> set[str]:
    """Every name and attribute in its code, and none from its comments or strings."""
    names: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name):
                names.add(name)
    return names


def bound_by(statement: ast.AST) -> set[str]:
    names: set[str] = set()
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension):
            pending.extend(ast.iter_child_nodes(node))
    return names


def imported_paths(path: str, source: bytes) -> Iterator[str]:
    """Every file that the imports of the file at `path` could name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = PurePosixPath(path).parts[: -node.level] if node.level else ()
            package = [*base, *(node.module.split(".") if node.module else ())]
            modules = [[*package, alias.name] for alias in node.names]
        else:
            continue
        for parts in modules:
            for depth in range(1, len(parts) + 1):
                yield "/".join(parts[:depth]) + ".py"
                yield "/".join(parts[:depth]) + "/__init__.py"

"""Takes the name from a value that nothing reads, once the types have made its readers needless."""

import ast
from dataclasses import replace

from oban2ojs.emit.python import layout
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.syntax import Suite


def without_unread_names(function: py.Function) -> py.Function:
    [parsed] = ast.parse("\n".join(layout.lines([function]))).body
    return replace(function, body=_suite(function.body, _names(parsed)[0]))


def _names(function: ast.AST) -> tuple[set[str], set[str]]:
    """Those that it reads and assigns. An inner function has its own of those that it assigns."""
    read: set[str] = set()
    assigned: set[str] = set()
    pending = list(ast.iter_child_nodes(function))
    for node in pending:
        if isinstance(node, ast.FunctionDef):
            inner, own = _names(node)
            read |= inner - own | _names(node.args)[0]
        elif isinstance(node, ast.Name):
            (assigned if type(node.ctx) is ast.Store else read).add(node.id)
        elif isinstance(node, ast.comprehension):
            pending += (node.iter, *node.ifs)  # Its variables are not the function's.
        else:
            pending += ast.iter_child_nodes(node)
    return read, assigned


def _suite(suite: Suite, read: set[str]) -> Suite:
    return [new for statement in suite for new in _statement(statement, read)]


def _statement(statement: py.Statement, read: set[str]) -> Suite:
    match statement:
        case py.Assign(py.Name(name), value) if name not in read:
            is_constant = isinstance(value, py.Literal) and not value.text.startswith("f")
            if value is None or is_constant or isinstance(value, py.Name):
                return []
            return [
                py.Evaluate(value) if isinstance(value, py.Call) else py.Assign(py.ANYTHING, value)
            ]
        case py.Match(subject, cases):
            is_unread = isinstance(subject, py.Named) and subject.name.text not in read
            subject = subject.value if isinstance(subject, py.Named) and is_unread else subject
            cases = [replace(case, body=_suite(case.body, read)) for case in cases]
            return [replace(statement, subject=subject, cases=cases)]
        case py.If(test, then, otherwise):
            return [py.If(test, _suite(then, read), _suite(otherwise, read))]
        case py.Function():
            return [without_unread_names(statement)]
        case py.Loop():
            return [replace(statement, body=_suite(statement.body, read))]
        case py.Try(body, handlers, after, leaves):
            handlers = [replace(one, body=_suite(one.body, read)) for one in handlers]
            return [py.Try(_suite(body, read), handlers, _suite(after, read), leaves)]
    return [statement]

"""Anonymous functions: which form each can take, and its parameters."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.scope import Scope
from oban2ojs.ir.facts import walk
from oban2ojs.stdlib import library


def returned(function: ir.Closure) -> ir.Expr:
    """The value of a closure that stands inside an expression."""
    (statement,) = function.body
    assert isinstance(statement, ir.Return)
    return statement.value


def is_flat(scope: Scope, function: ir.Closure) -> bool:
    """Whether its body needs no `lambda`."""
    return not any(
        isinstance(node, ir.Attempt)
        or (isinstance(node, ir.Closure) and not forwarded_call(scope, node))
        for node in walk([returned(function)])
    )


def forwarded_call(
    scope: Scope, function: ir.Closure
) -> ir.Call | ir.PortCall | ir.LibraryCall | None:
    """The call, if the closure only passes its parameters on to a function of just that arity."""
    body = returned(function)
    match body:
        case ir.Call(target) if not scope.file.project.functions[target].defaults:
            pass
        case ir.LibraryCall(target) if len(library.entry(target).arities) == 1:
            pass
        case ir.PortCall():
            pass
        case _:
            return None
    return body if body.args == function.params else None


def definition(
    scope: Scope, name: str, function: ir.Closure, body: py.Suite, start: int
) -> py.Function:
    """The `def` of a closure whose body was printed since `scope.reads[start]`."""
    term = scope.file.ex("Term")
    names = parameter_names(scope, function.params)
    captured = set(map(scope.name, function.captures))
    kept = [name for name in copied(scope, names, function.snapshot, start) if name in captured]
    return py.Function(name, parameters(names, kept, term), term, body)


def parameters(
    names: list[str], kept: list[str], kind: py.Expr | None = None
) -> list[py.Parameter]:
    """The variables that are `kept` come last, each with its present value as its default."""
    copies = [py.Parameter(name, kind, py.Name(name)) for name in kept]
    return [*(py.Parameter(name, kind) for name in names), *([py.STAR, *copies] if copies else [])]


def copied(scope: Scope, own: list[str], snapshot: Sequence[ir.Var], start: int) -> list[str]:
    """The variables whose present value a closure must keep: Python's capture the variable."""
    changing = scope.in_loop.union(map(scope.name, snapshot)).difference(own)
    return sorted(changing.intersection(scope.reads[start:]))


def parameter_names(scope: Scope, params: Sequence[ir.Var]) -> list[str]:
    """Several parameters that are never read may have come with one name."""
    names: list[str] = []
    for param in params:
        name = scope.name(param)
        is_twin = not param.uses and any(
            scope.name(other) == name and (other.uses or name in names)
            for other in params
            if other is not param
        )
        names.append(scope.rename(param, name) if is_twin else name)
    return names

"""Anonymous functions: which form each can take, and its parameters."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import annotation, parameter
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.scope import Scope
from oban2ojs.ir import types as ty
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
        case ir.PortCall(target) if _is_called_plainly(scope.file.project.program.ports[target]):
            pass
        case _:
            return None
    return body if body.args == function.params else None


def _is_called_plainly(port: ir.Port) -> bool:
    params, result = port.signature[:2]
    is_converted = shapes.has_times(result) or shapes.makes_exception(port.ref, port.signature)
    return not is_converted and not shapes.options(params)


def definition(
    scope: Scope, name: str, function: ir.Closure, result: Hint, body: py.Suite, start: int
) -> py.Function:
    """The `def` of a closure whose body was printed since `scope.reads[start]`."""
    names = parameter_names(scope, function.params)
    captured = set(map(scope.name, function.captures))
    kept = [name for name in copied(scope, names, function.snapshot, start) if name in captured]
    declared = parameters(names, kept)
    hinted = {scope.name(var): scope.sight.hint(var) for var in function.captures}
    hinted |= {own: scope.hint(var.type) for own, var in zip(names, function.params, strict=True)}
    for one in declared:
        if one is not py.STAR:
            one.annotation = parameter(scope.file, hinted[one.name])
    return py.Function(name, declared, annotation(scope.file, result), body)


def closure_result(scope: Scope, function: ir.Closure) -> Hint:
    """mypy would refuse to take the value of one that only returns None."""
    hint = scope.hint(function.type.result if isinstance(function.type, ty.Function) else ty.ANY)
    return hints.ANY if hint in (hints.NONE, ()) else hint


def parameters(names: list[str], kept: list[str]) -> list[py.Parameter]:
    """The variables that are `kept` come last, each with its present value as its default."""
    copies = [py.Parameter(name, None, py.Name(name)) for name in kept]
    return [*(py.Parameter(name) for name in names), *([py.STAR, *copies] if copies else [])]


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

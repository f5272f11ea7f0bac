"""What `raise` gives as an error, and `try` as a call whose error the code after it examines."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.go import holding, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Shape
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty

# Each of these gives back an error that was raised, if that is what it is given.
WITH_TERM = ("MatchError", "CaseClauseError", "WithClauseError", "TryClauseError")
_LEAVING = {"throw": "ex.Thrown", "exit": "ex.Exited"}
_NO_VALUE = Shape(raises=True)


def raised(scope: Scope, node: ir.Raise) -> go.Expr:
    if node.kind != "error":
        return go.call(_LEAVING[node.kind], scope.value(node.value))
    short = isinstance(node.value, ir.ExceptionOf) and _shorthand(scope, node.value)
    if short:
        return short
    value = scope.typed(node.value)
    is_error = scope.symbols.models.is_error(value.type) and isinstance(node.value.type, ty.Struct)
    if is_error and scope.shape.raises:
        return value
    return go.call("ex.Raise", holding.term(value))


def _shorthand(scope: Scope, node: ir.ExceptionOf) -> go.Expr | None:
    module = node.module
    match module, dict(node.fields):
        case "FunctionClauseError", {
            "module": ir.Atom(name=owner),
            "function": ir.Atom(name=name),
            "arity": ir.Literal(value=int(arity)),
        }:
            function = f"{owner.removeprefix('Elixir.')}.{name}/{arity}"
            return go.call("ex.FunctionClauseError", values.string(function))
        case "FunctionClauseError", _ if not node.fields:
            return go.call("ex.FunctionClauseError", values.string("anonymous function"))
        case "CondClauseError", _ if not node.fields:
            return go.call("ex.CondClauseError")
        case _, {"term": term, **others} if module in WITH_TERM and not others:
            return go.call(f"ex.{module}", scope.typed(term))
        case _, {"message": text, **others} if not others and _is_string(text):
            named = [] if module == "RuntimeError" else [values.atom(f"Elixir.{module}")]
            return go.call("ex.Raise", *named, scope.value(text))
    return None


def _is_string(node: ir.Expr) -> bool:
    return facts.kind_of(node) is ir.Kind.STRING


def attempt(scope: Scope, node: ir.Try) -> go.Block:
    if node.returns or not node.after:
        return _protected(scope, node)
    # Unless the function ends with it, `after` needs a function of its own to end.
    with scope.giving(_NO_VALUE):
        body = [*_protected(scope, node), go.Simple("return", go.NIL)]
    err = go.Variable("err", holding.ERROR)
    call = go.Call(go.Func([], "error", body), [], holding.ERROR)
    return [go.Define([err], call), _unhandled(scope, err)]


def _protected(scope: Scope, node: ir.Try) -> go.Block:
    block: go.Block = []
    if node.after:
        with scope.giving(Shape()):
            after = go.Func([], "", scope.block(node.after))
        block.append(go.Simple("defer", go.call("ex.After", scope.context, after)))
    return block + (_handled(scope, node) if node.rescues or node.catch else scope.block(node.body))


def _unhandled(scope: Scope, err: go.Expr) -> go.Statement:
    return go.If(go.Binary("!=", err, go.NIL), [scope.fail(err)])


def _handled(scope: Scope, node: ir.Try) -> go.Block:
    shape = replace(scope.shape, raises=True) if node.returns else _NO_VALUE
    with scope.giving(shape):
        body = scope.block(node.body)
    if not node.returns:
        body.append(go.Simple("return", go.NIL))
    err = go.Variable("err", holding.ERROR)
    results = [go.Variable("result", shape.held), err] if shape.held else [err]
    name = "ex.AttemptValue" if shape.held else "ex.Attempt"
    call = go.call(name, go.Func([], shape.results, body), type=shape.results)
    block: go.Block = [go.Define(list(results), call)]
    rest = _handlers(scope, node, err, block)
    if not node.returns:
        if not node.catch:
            rest.append(_unhandled(scope, err))
    elif scope.shape.has_error:
        block.append(go.Simple("return", go.Values(list(results))))
    else:
        block += [_unhandled(scope, err), go.Simple("return", results[0] if shape.held else None)]
    return block


def _handlers(scope: Scope, node: ir.Try, err: go.Variable, rest: go.Block) -> go.Block:
    """Adds them to `rest`, and gives the block that runs if none does."""

    def handle(opener: go.Expr, targets: list[go.Variable | None], body: ir.Block) -> go.Block:
        ok = go.Variable("ok", go.BOOL)
        handler = go.If(ok, scope.block(body), init=go.Define([*targets, ok], opener))
        handler.in_chain = True
        rest.append(handler)
        return handler.otherwise

    for rescue in node.rescues:
        opener = go.call("ex.Rescue", err, *map(values.string, rescue.modules), pure=True)
        rest = handle(opener, [scope.declare(rescue.var) if rescue.var else None], rescue.body)
    if node.catch:
        scope.caught.append(err)
        kind, value = scope.declare(node.catch.kind, go.ATOM), scope.declare(node.catch.value)
        rest = handle(go.call("ex.Catch", err, pure=True), [kind, value], node.catch.body)
        scope.caught.pop()
    return rest

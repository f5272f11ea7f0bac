"""`raise` as a panic, and `try` as a call whose failure the code after it examines."""

from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.emit.go import logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.ir import facts

if TYPE_CHECKING:
    from oban2ojs.emit.go.statements import Translator

_WITH_TERM = ("MatchError", "CaseClauseError", "WithClauseError", "TryClauseError")


def raised(scope: "Translator", node: ir.Raise) -> go.Expr:
    """What to panic with."""
    if node.kind != "error":
        return go.call(f"ex.{node.kind.capitalize()}", scope.value(node.value))
    short = isinstance(node.value, ir.ExceptionOf) and _shorthand(scope, node.value)
    return short or go.call("ex.Raise", scope.value(node.value))


def _shorthand(scope: "Translator", node: ir.ExceptionOf) -> go.Expr | None:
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
        case _, {"term": term, **others} if module in _WITH_TERM and not others:
            return go.call(f"ex.{module}", scope.value(term))
        case _, {"message": text, **others} if not others and _is_string(text):
            named = [] if module == "RuntimeError" else [values.atom(f"Elixir.{module}")]
            return go.call("ex.Raise", *named, scope.value(text))
    return None


def _is_string(node: ir.Expr) -> bool:
    return facts.kind_of(node) is ir.Kind.STRING


def attempt(scope: "Translator", node: ir.Try) -> go.Block:
    block: go.Block = []
    if node.after:
        after = go.Func([], "", scope.block(node.after))
        block.append(go.Simple("defer", go.call("ex.After", scope.context, after)))
    block += _handled(scope, node) if node.rescues or node.catch else scope.block(node.body)
    # Unless the function ends with it, `after` needs a function of its own to end.
    return [go.Simple("", _at_once(block))] if node.after and not node.returns else block


def _at_once(body: go.Block) -> go.Call:
    return go.Call(go.Func([], "", body), [])


def _handled(scope: "Translator", node: ir.Try) -> go.Block:
    result, failure = go.Variable("result"), go.Variable("failure", "*ex.Raised")
    succeeded = go.Binary("==", failure, go.NIL)
    body = go.Func([], go.ANY if node.returns else "", scope.block(node.body))
    handlers = _handlers(scope, node, failure)
    if node.returns:
        start = go.Define([result, failure], go.call("ex.TryValue", body))
        return [start, go.If(succeeded, [go.Simple("return", result)]), *handlers]
    start = go.Define([failure], go.call("ex.Try", body, type=failure.type))
    return [start, go.If(logic.negate(succeeded), handlers)]


def _handlers(scope: "Translator", node: ir.Try, failure: go.Variable) -> go.Block:
    def bind(var: ir.Var | None, field: str, type: str = go.ANY) -> go.Block:
        value = go.Postfix(failure, field, type)
        return [go.Define([scope.declare(var, type)], value)] if var else []

    chain: go.Block = []
    rest = chain
    for rescue in node.rescues:
        modules: list[go.Expr] = [values.string(module) for module in rescue.modules]
        test = go.Call(go.Postfix(failure, ".IsException"), modules, go.BOOL, pure=True)
        body = bind(rescue.var, ".Value") + scope.block(rescue.body)
        handler = go.If(test, body, in_chain=len(node.rescues) > 1)
        rest.append(handler)
        rest = handler.otherwise
    if not node.catch:
        rest.append(go.panic(failure))
        return chain
    rest += bind(node.catch.kind, ".Kind", go.ATOM) + bind(node.catch.value, ".Value")
    scope.caught.append(failure)
    rest += scope.block(node.catch.body)
    scope.caught.pop()
    return chain

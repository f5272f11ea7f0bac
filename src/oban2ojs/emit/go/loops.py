"""`Loop`, and the Enum functions whose closure becomes the body of one."""

from oban2ojs import ir
from oban2ojs.emit.go import holding, lists, logic, pipelines, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope, Turn

_CONTINUE = go.Simple("continue")


def loop(scope: Scope, node: ir.Loop) -> go.For:
    statement = _header(scope, node.var, scope.listed(node.source))
    statement.body += scope.look(node) + scope.block(node.body)
    return statement


def _header(scope: Scope, var: ir.Var, source: go.Expr) -> go.For:
    if source.type == holding.SET:
        source = go.Call(go.Postfix(source, ".Items"), [], go.LIST, pure=True)
    source = lists.walked(source)
    held = holding.item_of(source.type)
    item = scope.declare(var, held or go.ANY)
    if var.synthetic and holding.name_for(item.type) not in ("", "row"):
        item.name = holding.name_for(item.type)
    if not held:
        source = go.call("ex.Iterate", holding.term(source))
    scope.preamble += pipelines.unnest(source)
    statement = go.For([], [None, item] if held else [item], source)
    if item.type == go.ANY and holding.has_model(scope.holder(var.type)):
        item.name = "item"
        statement.body += scope.define(var, item)
    return statement


def enum_call(scope: Scope, call: ir.LibraryCall, closure: ir.Closure) -> go.Expr:
    """Runs the loop before the statement, and gives its value."""
    statement = _header(scope, closure.params[0], scope.listed(call.args[0]))
    item = scope.bound[closure.params[0]]
    if call.target.name == "each":
        start, turn = None, _ignoring(scope)
    else:
        start, turn = _turn(scope, call, item)
    with scope.giving(scope.shape, turn):
        statement.body += scope.look(closure) + scope.block(closure.body)
    scope.preamble += [*filter(None, [start]), statement]
    return (start.targets[0] if start else None) or values.atom("ok")


def _ignoring(scope: Scope) -> Turn:
    return lambda node: [*scope.block((ir.Evaluate(node),)), _CONTINUE]


def _turn(scope: Scope, call: ir.LibraryCall, item: go.Expr) -> tuple[go.Define, Turn]:
    name, held = call.target.name, scope.holder(call.type)
    if name in ("any?", "all?"):
        result = go.Variable("found" if name == "any?" else "every", go.BOOL)
        start = go.FALSE if name == "any?" else go.TRUE
        chosen: go.Block = [go.Assign([result], [logic.negate(start)]), go.Simple("break")]
        return go.Define([result], start), _choosing(scope, name == "any?", chosen)
    if name == "find":
        result = go.Variable("found", held)
        chosen = [go.Assign([result], [holding.convert(item, held)]), go.Simple("break")]
        return go.Define([result], None), _choosing(scope, True, chosen)
    if name in ("filter", "reject"):
        result = go.Variable("kept", holding.slice_of(item.type))
        return go.Define([result], None), _choosing(scope, name == "filter", [append(result, item)])
    each = holding.item_of(held) or go.ANY
    result = go.Variable(holding.name_for(held) or "mapped", holding.slice_of(each))

    def turn(node: ir.Expr) -> go.Block:
        if name == "map":
            value = scope.converted(node, each)
        elif isinstance(node, ir.ListOf) and not node.items and not node.tail:
            return [_CONTINUE]
        else:
            value = scope.typed(node)
            if not holding.item_of(value.type):
                value = go.call("ex.ToList", holding.term(value), type=go.LIST)
            value = go.Postfix(holding.convert(value, result.type), "...")
        scope.preamble += pipelines.unnest(value)
        return [append(result, value), _CONTINUE]

    return go.Define([result], None), turn


def _choosing(scope: Scope, wanted: bool, chosen: go.Block) -> Turn:
    def turn(node: ir.Expr) -> go.Block:
        test = scope.test(node)
        return [go.If(test if wanted else logic.negate(test), go.copied(chosen)), _CONTINUE]

    return turn


def append(items: go.Variable, item: go.Expr) -> go.Statement:
    return go.Assign([items], [go.call("append", items, item, type=items.type, pure=True)])

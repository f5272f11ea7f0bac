"""Prints a `Loop`: as a comprehension where it only filters and collects, and else as `for`."""

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.branching import without_last
from oban2ojs.emit.python.destructuring import pair_targets
from oban2ojs.emit.python.expressions import expression, fitted, iteration
from oban2ojs.emit.python.matches import BlockPrinter
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.bindings import bindings
from oban2ojs.ir.facts import walk


def loop(scope: Scope, node: ir.Loop, block: BlockPrinter) -> Suite:
    match node.body:
        case [ir.Append(found, value)] if value is node.var:
            return [
                py.Evaluate(py.method(scope.read(found), "extend", iteration(scope, node.source)))
            ]
    header, body = _header(scope, node, is_statement=True)
    with scope.loop(var for var, _ in bindings([node])):
        return [py.Loop(header, without_last(block(scope, body), py.Continue()))]


def _header(
    scope: Scope, node: ir.Loop, is_statement: bool, may_shadow: bool = False
) -> tuple[py.Each, ir.Block]:
    """`for ... in ...`, and the rest of the body."""
    start = len(scope.reads)
    if (pair := pair_targets(scope, node)) is None:
        source, body = iteration(scope, node.source), node.body
        targets = [node.var if scope.known.is_needed(node.var) else None]
        scope.sight.bind(node.var, shapes.item_of(scope.type(node.source)))
    else:
        source = _pairs(scope, node.source)
        targets, body = pair, node.body[1:]
    # A linter objects to a loop that reuses the name of its source or of a parameter.
    in_use = () if may_shadow else (*scope.reads[start:], *map(scope.name, scope.params))
    for var in filter(None, targets):
        if scope.name(var) in in_use:
            scope.rename(var, f"each_{var.name}")
        if is_statement:
            scope.declare(var)
    names = py.together(scope.variable(var) if var else py.ANYTHING for var in targets)
    return py.Each(names, source), body


def _pairs(scope: Scope, source: ir.Expr) -> Expr:
    type, code = scope.type(source), expression(scope, source)
    if isinstance(type, ty.List) and shapes.is_a(type.item, ty.Tuple((ty.ANY, ty.ANY))):
        return code
    if shapes.is_map(type) and shapes.is_a(type, ty.Dict(ty.TEXT, ty.ANY)) and code != py.Dict([]):
        return call("sorted", py.method(code, "items"))
    return call(scope.file.ex("pairs"), code)


def is_comprehension(scope: Scope, found: ir.Var, node: ir.Loop) -> bool:
    has_lambda = any(isinstance(part, ir.Closure | ir.Attempt) for part in walk(node.body))
    return not has_lambda and _only_collects(scope, found, (node,))


def _only_collects(scope: Scope, found: ir.Var, body: ir.Block) -> bool:
    match body:
        case [ir.Append(var)]:
            return var is found
        case [ir.Loop() as inner]:
            skipped = pair_targets(scope, inner) is not None
            return _only_collects(scope, found, inner.body[skipped:])
        case [ir.If(_, [ir.Continue()], []), *_]:
            return _only_collects(scope, found, body[1:])
        case [ir.If(_, then, [])]:
            return _only_collects(scope, found, then)
    return False


def comprehension(scope: Scope, node: ir.Loop) -> Expr:
    clauses: list[py.Each | Expr] = []
    body: ir.Block = (node,)
    while not isinstance(first := body[0], ir.Append):
        match first:
            case ir.Loop():
                header, body = _header(scope, first, is_statement=False, may_shadow=first is node)
                clauses.append(header)
            case ir.If(test, [ir.Continue()]):
                clauses.append(py.negation(expression(scope, test)))
                body = body[1:]
            case ir.If(test, body):
                clauses.append(expression(scope, test))
    return py.Comprehension(appended(scope, first), clauses)


def appended(scope: Scope, node: ir.Append) -> Expr:
    (item,) = hints.inner(scope.hint(node.var.type), "list", 1) or (hints.ANY,)
    return fitted(scope, node.value, item)

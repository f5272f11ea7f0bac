"""`Return`, as the results that the Go function has."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import calls, holding, pipelines, shapes
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Shape, Split
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty


def give(scope: Scope, node: ir.Expr) -> go.Block:
    shape = scope.shape
    match node:
        case ir.TupleOf((ir.Atom(tag), reason)) if tag in shape.failures:
            return [scope.give_error(calls.failure(scope, tag, reason))]
        case ir.TupleOf((ir.Atom("ok"), payload)) if shape.is_outcome:
            return _complete(scope, scope.typed(payload))
        case ir.TupleOf((ir.Atom("ok"), payload)) if shape.is_ok and shape.held:
            return _succeed(scope, _result(scope, payload))
        case ir.TupleOf() if shape.is_several and not shape.is_ok:
            return _succeed(scope, _result(scope, node))
        case ir.ListOf() | ir.MapOf() if isinstance(shape.held, holding.Native) and not shape.is_ok:
            return _succeed(scope, _result(scope, node))
        case ir.ListOf((), None) if shape.held == go.LIST and not shape.is_ok:
            return _succeed(scope, go.NIL)
        case ir.Atom() | ir.Literal():
            return _give_value(scope, scope.typed(node), _constant_type(node))
    if split := scope.split_of(node):
        return _give_split(scope, split, node.type)
    made = calls.invocation(scope, node)
    if not made:
        return _give_value(scope, scope.typed(node), node.type)
    if _forwards(made.shape, shape):
        scope.preamble += pipelines.unnest(made.call)
        return [go.Simple("return", made.call)]
    if calls.is_plain(made.shape):
        return _give_value(scope, made.call, node.type)
    split = calls.opened(scope, made)
    if not (shape.raises and _takes_errors(shape, made.shape)):
        split = calls.without_raised(scope, split)
    return _give_split(scope, split, node.type)


def _result(scope: Scope, node: ir.Expr) -> go.Expr:
    held = scope.shape.held
    if not isinstance(held, holding.Several):
        return scope.passed(node, held)
    if not isinstance(node, ir.TupleOf) or len(node.items) != len(held.parts):
        return _held(scope, scope.typed(node))
    pairs = list(zip(node.items, held.parts, strict=True))
    if not all(isinstance(part, str) or facts.is_pure(item) for item, part in pairs):
        return _held(scope, scope.typed(node))
    operands = (partial(scope.passed, item, part) for item, part in pairs if isinstance(part, str))
    return go.Values(scope.ordered(operands), held)


def _held(scope: Scope, value: go.Expr) -> go.Expr:
    if scope.shape.is_several and not isinstance(value, go.Values | go.Variable):
        value = _in_variable(scope, value)
    return holding.convert(value, scope.shape.held)


def _in_variable(scope: Scope, value: go.Expr) -> go.Variable:
    variable = go.Variable("result", value.type)
    scope.preamble.append(go.Define([variable], value))
    return variable


def _constant_type(node: ir.Atom | ir.Literal) -> ty.Type:
    return ty.Named(node.name) if isinstance(node, ir.Atom) else ty.JSON


def _takes_errors(own: Shape, called: Shape) -> bool:
    return called.failures <= own.failures


def _forwards(called: Shape, own: Shape) -> bool:
    """Whether the call's results are the function's own, as they are."""
    if not called.results or called.has_error != own.has_error or called.raises > own.raises:
        return False
    if not _takes_errors(own, called):
        return False
    if not own.held:
        return not called.held
    if called.is_ok != own.is_ok:
        return False
    if called.is_several or own.is_several:
        return getattr(called.held, "parts", None) == getattr(own.held, "parts", None)
    is_term = called.held and not isinstance(called.held, holding.Native)
    return called.held == own.held or (own.held == go.ANY and bool(is_term))


def _complete(scope: Scope, result: go.Expr) -> go.Block:
    call = go.call("runtime.Complete", scope.context, result)
    scope.preamble += pipelines.unnest(call)
    return [go.Simple("return", call)]


def _succeed(scope: Scope, value: go.Expr) -> go.Block:
    scope.preamble += pipelines.unnest(value)
    return [go.Simple("return", go.Values([value, go.NIL]) if scope.shape.has_error else value)]


def _give_split(scope: Scope, split: Split, type: ty.Type) -> go.Block:
    shape = scope.shape
    if split.err and not _takes_errors(shape, split.shape) and not shape.failures:
        return _give_value(scope, split.whole, type)
    if split.err and split.has_failed:
        return [scope.give_error(split.err)]
    if split.err:
        outer, scope.preamble = scope.preamble, []
        last = _give_split(scope, split.succeeded, type)
        rest, scope.preamble = scope.preamble + last, outer
        match rest:
            case [go.Simple("return", go.NIL)]:
                return [go.Simple("return", split.err)]
        return [go.If(go.Binary("!=", split.err, go.NIL), [scope.give_error(split.err)]), *rest]
    if split.value and split.shape.is_ok and shape.is_outcome:
        return _complete(
            scope, holding.term(split.value) if split.shape.is_several else split.value
        )
    if split.value and split.shape.is_ok and shape.is_ok and shape.held:
        return _succeed(scope, _held(scope, split.value))
    if (
        split.value
        and split.shape.is_several
        and shape.is_several
        and not (split.shape.is_ok or shape.is_ok)
    ):
        return _succeed(scope, _held(scope, split.value))
    is_whole = split.value and not split.shape.is_ok
    return _give_value(scope, split.whole, split.shape.type if is_whole else ty.NIL)


def _give_value(scope: Scope, value: go.Expr, type: ty.Type) -> go.Block:
    shape = scope.shape
    is_error = value.type == holding.ERROR
    is_open = value.type == go.ANY or value.type.startswith("ex.")
    may_fail = is_error or (is_open and shapes.may_be_tagged(type))
    may_be_atom = is_open or isinstance(value.type, holding.Enum)
    decides = is_error or (may_be_atom and shapes.decides_outcome(type))
    if shape.is_outcome and decides:
        results: go.Expr = go.call("runtime.Finish", scope.context, holding.term(value))
    elif shape.failures and may_fail and shape.is_several:
        whole, err = _in_variable(scope, holding.term(value)), go.Variable("err", holding.ERROR)
        failed = go.If(go.Binary("!=", err, go.NIL), [scope.give_error(err)])
        scope.preamble += [
            go.Define([err], go.call("ex.ErrorOf", whole, go.NIL, type=err.type)),
            failed,
        ]
        return _give_value(scope, whole, ty.NIL)
    elif shape.failures and may_fail:
        results = shapes.separated(shape, [holding.term(value), go.NIL])
    elif not shape.held:
        scope.preamble += pipelines.unnest(value)
        return [*go.effects(value), go.Simple("return", go.NIL if shape.has_error else None)]
    else:
        payload = go.call("ex.MustOk", holding.term(value)) if shape.is_ok else value
        return _succeed(scope, _held(scope, payload))
    scope.preamble += pipelines.unnest(results)
    return [go.Simple("return", results)]

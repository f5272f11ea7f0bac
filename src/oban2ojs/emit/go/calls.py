"""Calls of methods, ports and `!` functions, whose errors are taken up before the statement."""

from functools import partial
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import (
    fallible,
    holding,
    literals,
    operators,
    pipelines,
    shapes,
    values,
    written_out,
)
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Shape, Split
from oban2ojs.emit.go.usage import Member
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import with_type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.known import sql_of
from oban2ojs.stdlib import library


class Invocation(NamedTuple):
    call: go.Call
    shape: Shape


def invocation(scope: Scope, node: ir.Expr, is_read: bool = True) -> Invocation | None:
    """None, with nothing evaluated, unless the node is a call that may have several results."""
    match node:
        case ir.Call():
            return _function_call(scope, node)
        case ir.PortCall():
            return _port_call(scope, node, None)
        case ir.Checked(ir.PortCall() as call) if not lattice.is_unknown(node.type):
            return _port_call(scope, call, node.type)
        case ir.Apply(ir.Var() as function, args) if function in scope.symbols.callbacks:
            type = scope.symbols.callbacks[function]
            held = map(scope.holder, shapes.function_parameters(type))
            given = scope.ordered(
                partial(scope.converted, *one) for one in zip(args, held, strict=True)
            )
            return _callback_call(scope, scope.bound[function], type, given)
        case ir.Apply(function, args) if scope.shape.raises:
            shape, given = (
                shapes.plain(node.type, go.ANY, raises=True),
                scope.each((function, *args)),
            )
            if node in scope.symbols.stops.calls:
                scope.look_first()
            applied = go.call("ex.CallIn", scope.context, *given, type=shape.results)
            return Invocation(applied, shape)
        case ir.LibraryCall() if found := _variant(scope, node):
            return _library_call(scope, node, found, is_read)
    return None


def _variant(scope: Scope, node: ir.LibraryCall) -> fallible.Variant | None:
    found = fallible.variant(node)
    is_plain = scope.can_hoist and node not in scope.symbols.stops.calls
    # Where it could only be a panic again, an error is no gain.
    return found if found and is_plain and found.raises <= scope.shape.raises else None


def returns_errors(scope: Scope, node: ir.Expr) -> bool:
    """Whether it is a call that gives some of its values as errors."""
    match node:
        case ir.Call(target) if not scope.symbols.is_missing(scope.symbols.functions[target]):
            return bool(scope.symbols.methods[scope.symbols.functions[target]].shape.failures)
        case ir.LibraryCall():
            return bool((found := _variant(scope, node)) and found.is_result)
        case ir.PortCall():
            return bool(scope.app.adapter(node, None).shape.failures)
        case ir.Checked(ir.PortCall() as call) if not lattice.is_unknown(node.type):
            return bool(scope.app.adapter(call, node.type).shape.failures)
    return False


def opened(scope: Scope, made: Invocation, var: ir.Var | None = None) -> Split:
    """Makes the call before the statement. What it raised is still among its errors."""
    call, shape = made
    scope.preamble += pipelines.unnest(call)
    name = literals.unexported(var.name) if var and not var.synthetic else call.gives or "result"
    if shape.always_fails and shape.raises and not shape.failures:
        scope.preamble.append(scope.fail(call))
        return Split(Shape(), None, None)
    held = shape.held
    each = held.parts if isinstance(held, holding.Several) else filter(None, [held])
    results = [go.Variable(name, part) for part in each if isinstance(part, str)]
    err = go.Variable("err", holding.ERROR) if shape.has_error else None
    targets: list[go.Variable | None] = [*results, *filter(None, [err])]
    scope.preamble.append(go.Define(targets, call) if targets else go.Simple("", call))
    scope.stable.update(results)
    if shape.is_several:
        return Split(shape, go.Values(list(results), held), err)
    return Split(shape, results[0] if results else None, err, shape.always_fails and bool(err))


def without_raised(scope: Scope, split: Split) -> Split:
    if not split.err or not split.shape.raises:
        return split
    if split.shape.failures:
        scope.preamble.append(raise_check(scope, split.err))
        return split
    scope.preamble.append(go.If(go.Binary("!=", split.err, go.NIL), [scope.fail(split.err)]))
    return split.succeeded


def raise_check(scope: Scope, err: go.Expr) -> go.Statement:
    return go.If(go.call("runtime.Raised", err, type=go.BOOL, pure=True), [scope.fail(err)])


def value_of(scope: Scope, made: Invocation) -> go.Expr:
    if is_plain(made.shape):
        return made.call
    return without_raised(scope, opened(scope, made)).whole


def is_plain(shape: Shape) -> bool:
    return bool(shape.held) and not (shape.has_error or shape.is_ok or shape.is_several)


def method_call(scope: Scope, member: Member, args: tuple[ir.Expr, ...]) -> Invocation:
    method = scope.symbols.methods[member]
    owner = scope.symbols.receiver_type(method.module)
    receiver: go.Expr = scope.receiver
    if method.module != scope.module:
        receiver = go.Composite(owner, [])
        if isinstance(member, ir.Function) and scope.symbols.is_missing(member):
            file = f"the edited {'handler' if owner else 'file'} of {method.module}"
            note = f"Add {method.name} to {file}, and call it here."
            hole = go.call("ex.Hole", scope.not_ported(str(member.ref), note))
            return Invocation(hole, shapes.UNTYPED)
    context: list[go.Expr] = [scope.context] * method.takes_context
    params = member.params if isinstance(member, ir.Function) else ()
    given = scope.ordered(
        partial(apart, scope, arg, scope.symbols.results[param])
        if param in scope.symbols.results
        else partial(_argument, scope, arg, held, param.type)
        for arg, held, param in zip(args, method.parameters, params, strict=True)
    )
    arguments = context + go.spread(given)
    pure = isinstance(member, ir.Constant) and facts.is_pure(member.value)
    function = go.Postfix(receiver, f".{method.name}") if owner else go.Name(method.name)
    call = go.Call(function, arguments, method.shape.results, pure)
    if isinstance(member, ir.Function):
        call.gives = _result_name(member.identifier, method.shape)
    return Invocation(call, method.shape)


def _result_name(function: str, shape: Shape) -> str:
    function = function.removesuffix("_or_raise")
    if shape.held == go.BOOL:
        return literals.unexported(function)
    return holding.name_for(shape.held) or pipelines.result_name(function)


def _function_call(scope: Scope, node: ir.Call) -> Invocation:
    call, shape = method_call(scope, scope.symbols.functions[node.target], node.args)
    if node in scope.symbols.bounces:
        later = go.Func([], go.ANY, [go.Simple("return", call)])
        call = go.call("ex.TailCall", later, pure=True)
    elif node.target in scope.symbols.bouncing:
        call = go.call("ex.Trampoline", call)
    return Invocation(call, shape)


def _port_call(scope: Scope, node: ir.PortCall, expected: ty.Type | None) -> Invocation:
    adapter = scope.app.adapter(node, expected)
    rows = zip(
        node.args, adapter.parameters, adapter.port.signature.params, adapter.written, strict=True
    )
    arguments = scope.ordered(partial(_port_argument, scope, *row) for row in rows if row[1])
    call = go.call(f"app.{adapter.name}", scope.context, *arguments, type=adapter.shape.results)
    call.gives = _result_name(adapter.port.identifier, adapter.shape)
    return Invocation(call, adapter.shape)


def new_job(scope: Scope, node: ir.NewJob, policy: str) -> go.Expr | None:
    function = scope.app.constructor(node, policy)
    if not function:
        return None
    given = filter(None, (node.args, node.options))
    arguments = scope.ordered(
        partial(_port_argument, scope, arg, held, ty.ANY, written)
        if written
        else partial(scope.value, arg)
        for arg, held, written in zip(given, function.parameters, function.written, strict=True)
        if held
    )
    return go.Call(go.Name(f"app.{function.name}"), arguments, gives="newJob")


def _port_argument(
    scope: Scope, node: ir.Expr, held: str, type: ty.Type, written: written_out.Argument
) -> go.Expr:
    if isinstance(written, written_out.Entries) and (found := written_out.entries_of(node)):
        pairs = zip(found[1], written.held, strict=True)
        items = scope.ordered(partial(scope.given, *pair) for pair in pairs)
        keys: list[go.Expr] = list(map(go.Name, written.fields))
        return go.Composite(held, items, keys) if written.is_struct else items[0]
    if held != go.ANY:
        return _argument(scope, node, held, type)
    closure = scope.symbols.closure_of(node)
    return taking_context(scope, closure) if closure else scope.typed(node)


def library_argument(scope: Scope, call: ir.LibraryCall, node: ir.Expr) -> go.Expr:
    """A task or a transaction calls its closures with a context of its own."""
    if sql := sql_of(call, node):
        return values.verbatim(sql)
    entry, closure = library.entry(call.target), scope.symbols.closure_of(node)
    has_own = entry.effect in ("task", "transaction") or call.target.module == "Ecto.Multi"
    return taking_context(scope, closure) if closure and has_own else scope.value(node)


def taking_context(scope: Scope, closure: ir.Closure) -> go.Expr:
    """For callers that know nothing of its type."""
    result = closure.type.result if isinstance(closure.type, ty.Function) else ty.ANY
    return callback(scope, closure, ty.Function((ty.ANY,) * len(closure.params), result))


def _argument(scope: Scope, node: ir.Expr, held: str, type: ty.Type) -> go.Expr:
    if not (isinstance(type, ty.Function) and held != go.ANY):
        return scope.passed(node, held)
    closure = scope.symbols.closure_of(node)
    if closure and len(closure.params) == len(type.params):
        return callback(scope, closure, type)
    if isinstance(node, ir.Var) and node in scope.symbols.callbacks:
        function = scope.bound[node]
        return function if function.type == held else _adapted(scope, node, type)
    return holding.convert(scope.typed(node), held)


def apart(scope: Scope, node: ir.Expr, shape: Shape) -> go.Values:
    """The value as the results of that shape. Whatever has an effect runs before the statement."""
    results = _results(scope, node, shape)
    for at, value in enumerate(results):
        if not go.is_pure(value):
            results[at] = variable = go.Variable("value", value.type)
            scope.preamble.append(go.Define([variable], value))
    return go.Values(results)


def _results(scope: Scope, node: ir.Expr, shape: Shape) -> list[go.Expr]:
    zero = [holding.zero(shape.held)] if shape.held else []
    match node:
        case ir.TupleOf((ir.Atom(tag), reason)) if tag in shape.failures:
            return [*zero, failure(scope, tag, reason)]
        case ir.TupleOf((ir.Atom("ok"), payload)) if shape.is_ok and shape.held:
            return [scope.converted(payload, shape.held), go.NIL]
        case ir.Atom("ok") | ir.Literal(None) if not shape.held:
            return [go.NIL]
    split = scope.split_of(node)
    if not split and returns_errors(scope, node) and (made := invocation(scope, node)):
        split = without_raised(scope, opened(scope, made))
    if split and split.err and split.has_failed:
        return [*zero, split.err]
    if split and split.shape.is_ok == shape.is_ok and not split.shape.is_several:
        # A result that stands beside an error must not be asserted to have a type.
        if split.value and shape.held in (split.value.type, go.ANY):
            return [holding.convert(split.value, shape.held), split.err or go.NIL]
        if not split.value and not shape.held:
            return [split.err or go.NIL]
    whole = holding.term(split.whole) if split else scope.value(node)
    targets = [go.Variable("result", shape.held)] if shape.held else []
    targets.append(go.Variable("err", holding.ERROR))
    separated = shapes.separated(shape, [whole, go.NIL])
    assert isinstance(separated, go.Call)
    separated.type = shape.results if shape.held else holding.ERROR
    scope.preamble.append(go.Define(list(targets), separated))
    return list(targets)


def failure(scope: Scope, tag: str, reason: ir.Expr) -> go.Expr:
    """`{tag, reason}` as an error: the one that the reason came from, if it has that tag."""
    value = scope.typed(reason)
    known, err = scope.reasons.get(value, ("", value))
    if known == tag:
        return err
    made = go.call(shapes.FAILURES[tag], value, type=holding.ERROR, pure=True)
    scope.preamble += pipelines.unnest(made)
    return made


def callback(scope: Scope, closure: ir.Closure, type: ty.Function) -> go.Expr:
    parameters = [go.CONTEXT, *map(scope.holder, shapes.function_parameters(type))]
    return scope.closure(closure, parameters, shapes.callback_shape(type, scope.symbols.models))


def _callback_call(
    scope: Scope, function: go.Expr, type: ty.Function, arguments: list[go.Expr]
) -> Invocation:
    shape = shapes.callback_shape(type, scope.symbols.models)
    return Invocation(go.Call(function, [scope.context, *arguments], shape.results), shape)


def _adapted(scope: Scope, function: ir.Var, wanted: ty.Function) -> go.Expr:
    """A callback that calls one of another Go type."""
    params = tuple(ir.Var("value", uses=1, synthetic=True, type=one) for one in wanted.params)
    call = with_type(ir.Apply(function, params), scope.symbols.callbacks[function].result)
    return callback(scope, ir.Closure(params, (ir.Return(call),)), wanted)


def _library_call(
    scope: Scope, node: ir.LibraryCall, found: fallible.Variant, is_read: bool
) -> Invocation:
    context: list[go.Expr] = [scope.context] * library.has(node.target, "context")
    entry = library.entry(node.target)
    name, held = f"{entry.go_package}.{found.name}", operators.RESULTS[entry.result]
    type = node.type
    if found.is_result:
        type = parts.element(lattice.meet(type, ty.tagged("ok", ty.ANY)), 1)
    wanted = scope.holder(type) if is_read else go.ANY
    if held in (go.ANY, go.LIST) and (holding.has_model(wanted) or wanted in holding.MOMENTS):
        name, held = f"{name}{fallible.TYPED}[{wanted}]", wanted
    shape = shapes.plain(node.type, held, raises=True)
    if found.is_result:
        shape = Shape(held, True, frozenset({"error"}), found.raises, type=type)
    arguments = context + scope.ordered(
        partial(library_argument, scope, node, arg) for arg in node.args
    )
    gives = holding.name_for(held) or "value"
    return Invocation(go.Call(go.Name(name), arguments, shape.results, gives=gives), shape)

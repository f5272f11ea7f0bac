"""Prints the IR's statements."""

from oban2ojs import ir
from oban2ojs.emit.python import hints, literals, loops, matches, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.branching import branch, with_answer, without_last
from oban2ojs.emit.python.closures import closure_result, definition
from oban2ojs.emit.python.destructuring import destructure, evaluation, is_certain, refusal
from oban2ojs.emit.python.expressions import (
    exception,
    expression,
    expressions,
    fitted,
    for_effect,
)
from oban2ojs.emit.python.fitting import expect
from oban2ojs.emit.python.references import callee, not_ported
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.emit.python.views import Views
from oban2ojs.ir import types as ty
from oban2ojs.ir.bindings import bindings
from oban2ojs.ir.facts import walk
from oban2ojs.ir.rewrite import negation

_DECIDING: list[ty.Type] = [ty.Named("discard"), *(ty.tagged(tag, ty.ANY) for tag in shapes.TAGGED)]


def function_body(scope: Scope, function: ir.Function) -> Suite:
    scope.start(function.body)
    scope.hands_over = function.recursive
    if not function.loops:
        return _with_plain_end(scope, block(scope, function.body))
    copies: Suite = []
    for param in (function.params[position] for position in function.owned):
        copies += scope.assignment(param, call(scope.file.ex("own"), scope.read(param)))
    with scope.loop([*function.params, *(var for var, _ in bindings(function.body))]):
        rounds = without_last(block(scope, function.body), py.Continue())
    return [*copies, py.Loop(None, rounds)]


def _with_plain_end(scope: Scope, body: Suite) -> Suite:
    """Less each `return` of nothing from which control would reach the end anyway."""
    if scope.result == hints.NONE:
        return without_last(body, py.RETURN)
    match body:
        case [*start, py.If(_, [_, _, *_]) as choice, py.Return(py.NONE) as last]:
            return [*without_last([*start, choice], last), last]
    return body


def block(scope: Scope, statements: ir.Block) -> Suite:
    outer, suite = scope.before, list[py.Statement]()
    pending, views = list(statements)[::-1], Views(statements)
    while pending:
        scope.before = []
        suite += views.before(scope, pending[-1])
        match pending[-2:]:
            case [ir.Loop() as loop, ir.Collect(var)] if loops.is_comprehension(scope, var, loop):
                del pending[-2:]
                suite += views.before(scope, loop)
                items = loops.comprehension(scope, loop)
                is_open = isinstance(items, py.Comprehension) and isinstance(items.item, py.Dict)
                annotation = scope.list_annotation(var, is_open)
                printed: Suite = [py.Assign(scope.variable(var), items, annotation)]
            case _:
                printed = _statement(scope, pending.pop())
        suite += scope.before + printed
    scope.before = outer
    views.close(scope)
    return _returned_at_once(scope, with_answer(suite))


def _returned_at_once(scope: Scope, suite: Suite) -> Suite:
    """A value that the next statement returns needs no name."""
    match py.code(suite)[-2:]:
        case [py.Assign(target, value) as named, py.Return(result)] if value and result == target:
            start = next(place for place, each in enumerate(suite) if each is named)
            scope.drop(named)
            remarks = [each for each in py.remarks(suite[start:]) if each != py.BLANK]
            return [*suite[:start], *remarks, py.Return(value)]
    return suite


def _statement(scope: Scope, node: ir.Statement) -> Suite:
    match node:
        case ir.Comment(text):
            return [
                py.Comment(literals.comment(text.removeprefix(" "))) if text.strip() else py.BLANK
            ]
        case ir.Declare():
            return []
        case ir.Return(ir.Hole() as hole):
            return [py.Raise(not_ported(scope, hole))]
        case ir.Evaluate(ir.Hole() as hole):
            return [py.Raise(not_ported(scope, hole), leaves=False)]
        case ir.Assign(var, ir.Closure() as function):
            return _nested_function(scope, var, function)
        case ir.Assign(var, ir.ListOf([item], _, True)):
            arguments = py.number(0), expression(scope, item)
            return [py.Evaluate(py.method(scope.read(var), "insert", *arguments))]
        case ir.Assign(var, value):
            return scope.assignment(var, matches.given_to(scope, var, value))
        case ir.Evaluate(value):
            return evaluation(scope, value)
        case ir.Return(value):
            return _returning(scope, value)
        case ir.TailCall(args):
            return [*_next_round(scope, args), py.Continue()]
        case ir.Raise(ir.Var() as var, "error") if var is scope.rescued:
            return [py.Raise()]
        case ir.Raise():
            return [py.Raise(_raised(scope, node))]
        case ir.If(test, [ir.Raise(ir.ExceptionOf() as error, "error")], []):
            if is_certain(scope, negation(test)):
                return []
            fails = expression(scope, test)
            return refusal(scope, py.negation(fails), error) or matches.tested(
                scope, fails, block(scope, node.then), []
            )
        case ir.If():
            return _conditional(scope, node)
        case ir.Match():
            return matches.match(scope, node, block)
        case ir.Destructure():
            return destructure(scope, node, block)
        case ir.Loop():
            return loops.loop(scope, node, block)
        case ir.Continue():
            return [py.Continue()]
        case ir.Collect(var):
            annotation = scope.list_annotation(var, is_open=not _is_shown_later(scope, var))
            return [py.Assign(scope.variable(var), py.List([]), annotation)]
        case ir.Append(var):
            return [py.Evaluate(py.method(scope.read(var), "append", loops.appended(scope, node)))]
        case ir.Rethrow():
            return [py.Raise()]
        case ir.Try():
            return _try(scope, node)


def _is_shown_later(scope: Scope, var: ir.Var) -> bool:
    """Whether a type checker learns all that is known of a list from its one `append`."""
    nodes = scope.known.nodes
    appends = sum(isinstance(one, ir.Append) and one.var is var for one in nodes)
    is_cut_short = any(isinstance(one, ir.Hole) for one in nodes)
    is_open = var.type in (shapes.ANY_LIST, ty.List(ty.Tuple((ty.ANY, ty.ANY))))
    return is_open and appends == 1 and not is_cut_short


def _nested_function(scope: Scope, var: ir.Var, function: ir.Closure) -> Suite:
    name = scope.fresh(f"{var.name}_function") if var.mutable else scope.name(var)
    inner = scope.nested(function.params)
    inner.start(function.body)
    inner.result = closure_result(scope, function)
    returns = (one.value for one in scope.known.nodes if isinstance(one, ir.Return))
    last_calls = sum(isinstance(one, ir.Apply) and one.function is var for one in returns)
    if last_calls == var.uses and scope.result in (hints.NONE, hints.OUTCOME):
        inner.result = scope.result
    if not var.mutable:
        scope.sight.results[var] = inner.result
    start = len(scope.reads)
    body = _with_plain_end(inner, block(inner, function.body))
    return [
        definition(scope, name, function, inner.result, body, start),
        *scope.assignment(var, py.Name(name)),
    ]


def _returning(scope: Scope, value: ir.Expr) -> Suite:
    functions = scope.file.project.functions
    nothing = py.RETURN if scope.result == hints.NONE else py.Return(py.NONE)
    if isinstance(value, ir.Literal) and value.value is None:
        return [nothing]
    if scope.hands_over and isinstance(value, ir.Call) and functions[value.target].recursive:
        hand_over = scope.file.ex("tail_call")
        return [py.Return(call(hand_over, callee(scope, value), *expressions(scope, value.args)))]
    if isinstance(value, ir.Call | ir.PortCall):
        given = scope.sight.hint(value, native=True)
        cannot_decide = not shapes.may_be(shapes.type_of(value), *_DECIDING)
        if given == hints.NONE or (scope.result == hints.OUTCOME != given and cannot_decide):
            return [*evaluation(scope, value), nothing]
    if isinstance(value, ir.Var | ir.Narrowed) and scope.result == hints.OUTCOME:
        # Some of the library's functions tell a type checker what they give.
        seen = scope.sight.hint(value), scope.hint(scope.type(value))
        is_outcome = all(hints.fits(hint, scope.result) for hint in seen)
        if not is_outcome and not shapes.may_be(shapes.type_of(value), *_DECIDING):
            return [nothing]
    expect(scope, value, scope.result_atoms)
    return [py.Return(fitted(scope, value, scope.result))]


def _next_round(scope: Scope, args: tuple[ir.Expr, ...]) -> Suite:
    suite: Suite = []
    names, values = [], []
    for param, value in zip(scope.params, args, strict=True):
        name = scope.variable(param)
        if isinstance(value, ir.Shortened):
            first = py.number(0) if value.count == 1 else py.Slice(stop=value.count)
            suite.append(py.Delete(py.Index(name, first)))
        elif (code := fitted(scope, value, scope.file.project.hint_of(param))) != name:
            names.append(name)
            values.append(code)
    if names:
        suite.append(py.Assign(py.together(names), py.together(values)))
    return suite


def _raised(scope: Scope, node: ir.Raise) -> Expr:
    signatures = scope.file.project.signatures
    match node.kind, node.value:
        case "error", ir.ExceptionOf() as made:
            return exception(scope, made)
        case "error", ir.PortCall(target) if shapes.makes_exception(target, signatures[target]):
            return for_effect(scope, node.value)
    kind = {"error": "error", "throw": "Thrown", "exit": "Exited"}[node.kind]
    return call(scope.file.ex(kind), expression(scope, node.value))


def _conditional(scope: Scope, node: ir.If) -> Suite:
    arms = []
    rest: ir.Block = (node,)
    while len(rest) == 1 and isinstance(arm := rest[0], ir.If):
        arms.append((expression(scope, arm.test), block(scope, arm.then)))
        rest = arm.otherwise
    suite = block(scope, rest)
    for test, then in reversed(arms):
        suite = matches.tested(scope, test, then, suite)
    return suite


def _try(scope: Scope, node: ir.Try) -> Suite:
    hands_over, scope.hands_over = scope.hands_over, False
    body = block(scope, node.body)
    handlers = [_rescue(scope, rescue) for rescue in node.rescues]
    if node.catch:
        handlers.append(_catch(scope, node.catch))
    after = block(scope, node.after)
    after = branch(call(scope.file.ex("alive")), after, []) if py.code(after) else []
    scope.hands_over = hands_over
    return [py.Try(body, handlers, after, node.returns)] if handlers or after else body


def _rescue(scope: Scope, node: ir.Rescue) -> py.Except:
    taken: Expr
    classes = scope.file.project.catalog.exceptions
    if node.modules and all(module in classes for module in node.modules):
        names = [scope.file.model(classes[module]) for module in dict.fromkeys(node.modules)]
        taken = py.Tuple(names) if names[1:] else names[0]
    else:
        taken = call(scope.file.ex("rescue"), *map(py.string, node.modules))
    if node.var is None or not scope.known.is_needed(node.var):
        return py.Except(taken, None, block(scope, node.body))
    name = scope.variable(node.var)
    opening = py.Assign(name, call(scope.file.ex("rescued"), py.Name(scope.failure)))
    outer, start = scope.rescued, len(scope.reads)
    scope.rescued = None if any(isinstance(one, ir.Try) for one in walk(node.body)) else node.var
    body, scope.rescued = block(scope, node.body), outer
    if scope.name(node.var) not in scope.reads[start:] and node.var not in scope.known.matched:
        return py.Except(taken, None, body)
    return py.Except(taken, scope.failure, [opening, *body])


def _catch(scope: Scope, node: ir.Catch) -> py.Except:
    names = py.together(
        scope.variable(var) if scope.known.is_needed(var) else py.ANYTHING
        for var in (node.kind, node.value)
    )
    opening = py.Assign(names, call(scope.file.ex("caught"), py.Name(scope.failure)))
    return py.Except(scope.file.ex("CATCHABLE"), scope.failure, [opening, *block(scope, node.body)])

"""Prints the IR's statements."""

import re

from oban2ojs.emit.python import literals, loops, matches
from oban2ojs.emit.python.bindings import bindings
from oban2ojs.emit.python.branching import branch, with_answer, without_last_continue
from oban2ojs.emit.python.closures import definition
from oban2ojs.emit.python.destructuring import destructure
from oban2ojs.emit.python.expressions import exception, expression, expressions
from oban2ojs.emit.python.references import callee, not_ported
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import (
    PRIMARY,
    Assignment,
    Code,
    Compound,
    Placeholder,
    Return,
    Statement,
    Suite,
    call,
    code_of,
)
from oban2ojs.model import ir

_CALL = re.compile(r"[\w.]+\(.*\)")


def function_body(scope: Scope, function: ir.Function) -> Suite:
    scope.start(function.body)
    scope.hands_over = function.recursive
    if not function.loops:
        return block(scope, function.body)
    with scope.loop([*function.params, *(var for var, _ in bindings(function.body))]):
        return [Compound("while True", without_last_continue(block(scope, function.body)))]


def block(scope: Scope, statements: ir.Block) -> Suite:
    outer, suite = scope.before, list[Statement]()
    pending = list(reversed(statements))
    while pending:
        scope.before = []
        match pending[-2:]:
            case [ir.Loop() as loop, ir.Collect(var)] if loops.is_comprehension(scope, var, loop):
                del pending[-2:]
                printed = _collected(scope, var, loops.comprehension(scope, loop), pending)
            case _:
                printed = _statement(scope, pending.pop())
        suite += scope.before + printed
    scope.before = outer
    return with_answer(suite)


def _collected(scope: Scope, var: ir.Var, items: Code, pending: list[ir.Statement]) -> Suite:
    """A list that the next statement returns needs no name."""
    match pending[-1:]:
        case [ir.Return(value)] if value is var:
            pending.pop()
            return [Return(items)]
    return [Assignment(scope.name(var), items, scope.list_annotation(var, is_empty=False))]


def _statement(scope: Scope, node: ir.Statement) -> Suite:
    match node:
        case ir.Comment(text):
            return [literals.comment(text.removeprefix(" ")) if text.strip() else ""]
        case ir.Declare():
            return []
        case ir.Return(ir.Hole() as hole):
            return [f"raise {not_ported(scope, hole).text}"]
        case ir.Evaluate(ir.Hole() as hole):
            return [Placeholder(f"raise {not_ported(scope, hole).text}")]
        case ir.Assign(var, ir.Closure() as function):
            return _nested_function(scope, var, function)
        case ir.Assign(var, value):
            return scope.assignment(var, expression(scope, value))
        case ir.Evaluate(value):
            code = expression(scope, value)
            is_call = code.precedence == PRIMARY and _CALL.fullmatch(code.text)
            return [code.text if is_call else Assignment("_", code)]
        case ir.Return(value):
            return [Return(_result(scope, value))]
        case ir.TailCall(args):
            return [*_next_round(scope, args), "continue"]
        case ir.Raise():
            return [f"raise {_raised(scope, node).text}"]
        case ir.If():
            return _conditional(scope, node)
        case ir.Match():
            return matches.match(scope, node, block)
        case ir.Destructure():
            return destructure(scope, node, block)
        case ir.Loop():
            return loops.loop(scope, node, block)
        case ir.Continue():
            return ["continue"]
        case ir.Collect(var):
            annotation = scope.list_annotation(var, is_empty=True)
            return [Assignment(scope.name(var), Code("[]"), annotation)]
        case ir.Append(var, value):
            return [call(f"{scope.read(var).text}.append", expression(scope, value)).text]
        case ir.Rethrow():
            return ["raise"]
        case ir.Try():
            return _try(scope, node)


def _nested_function(scope: Scope, var: ir.Var, function: ir.Closure) -> Suite:
    name = scope.fresh(f"{var.name}_function") if var.mutable else scope.name(var)
    inner = scope.nested(function.params)
    inner.start(function.body)
    start = len(scope.reads)
    body = block(inner, function.body)
    header = definition(scope, name, function, start)
    return [Compound(header, body), *scope.assignment(var, Code(name))]


def _result(scope: Scope, value: ir.Expr) -> Code:
    functions = scope.file.project.functions
    if scope.hands_over and isinstance(value, ir.Call) and functions[value.target].recursive:
        hand_over = scope.file.ex("tail_call", "control")
        return call(hand_over, callee(scope, value), *expressions(scope, value.args))
    return expression(scope, value)


def _next_round(scope: Scope, args: tuple[ir.Expr, ...]) -> Suite:
    pairs = zip(map(scope.name, scope.params), expressions(scope, args), strict=True)
    changed = {name: value.text for name, value in pairs if name != value.text}
    return [Assignment(", ".join(changed), Code(", ".join(changed.values())))] if changed else []


def _raised(scope: Scope, node: ir.Raise) -> Code:
    if node.kind == "error" and isinstance(node.value, ir.ExceptionOf):
        return exception(scope, node.value)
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
        suite = branch(test, then, suite)
    return suite


def _try(scope: Scope, node: ir.Try) -> Suite:
    hands_over, scope.hands_over = scope.hands_over, False
    parts = [Compound("try", block(scope, node.body))]
    parts += [_rescue(scope, rescue) for rescue in node.rescues]
    if node.catch:
        parts.append(_catch(scope, node.catch))
    if code_of(after := block(scope, node.after)):
        parts.append(Compound("finally", after))
    scope.hands_over = hands_over
    if len(parts) == 1:
        return parts[0].body
    parts[-1].exits = node.returns
    return [*parts]


def _rescue(scope: Scope, node: ir.Rescue) -> Compound:
    taken = call(scope.file.ex("rescue", "control"), *map(literals.string, node.modules))
    if node.var is None or not scope.is_needed(node.var):
        return Compound(f"except {taken.text}", block(scope, node.body))
    opening = Assignment(scope.name(node.var), call(scope.file.ex("rescued"), scope.failure))
    return Compound(f"except {taken.text} as {scope.failure}", [opening, *block(scope, node.body)])


def _catch(scope: Scope, node: ir.Catch) -> Compound:
    names = [scope.name(var) if scope.is_needed(var) else "_" for var in (node.kind, node.value)]
    opening = Assignment(", ".join(names), call(scope.file.ex("caught"), scope.failure))
    header = f"except {scope.file.ex('CATCHABLE')} as {scope.failure}"
    return Compound(header, [opening, *block(scope, node.body)])

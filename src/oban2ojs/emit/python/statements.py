"""Prints the IR's statements."""

import re

from oban2ojs import ir
from oban2ojs.emit.python import in_place, literals, loops, matches
from oban2ojs.emit.python.bindings import bindings
from oban2ojs.emit.python.branching import branch, with_answer, without_last_continue
from oban2ojs.emit.python.closures import definition
from oban2ojs.emit.python.destructuring import destructure
from oban2ojs.emit.python.expressions import exception, expression, expressions
from oban2ojs.emit.python.fallbacks import folded
from oban2ojs.emit.python.references import callee, clause_owner, not_ported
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
    is_remark,
    negation,
)

_CALL = re.compile(r"[\w.]+\(.*\)")


def function_body(scope: Scope, function: ir.Function) -> Suite:
    scope.start(function.body)
    scope.hands_over = function.recursive
    if not function.loops:
        return block(scope, function.body)
    copies: Suite = []
    for param, changes in in_place.changed_parameters(function).items():
        scope.pushes |= changes.pushes
        scope.tails |= changes.tails
        copies += scope.assignment(param, call(scope.file.ex("own"), scope.read(param)))
    with scope.loop([*function.params, *(var for var, _ in bindings(function.body))]):
        rounds = without_last_continue(block(scope, function.body))
    return [*copies, Compound("while True", rounds)]


def block(scope: Scope, statements: ir.Block) -> Suite:
    outer, suite = scope.before, list[Statement]()
    pending = folded(scope, statements)[::-1]
    while pending:
        scope.before = []
        match pending[-2:]:
            case [ir.Loop() as loop, ir.Collect(var)] if loops.is_comprehension(scope, var, loop):
                del pending[-2:]
                items = loops.comprehension(scope, loop)
                annotation = scope.list_annotation(var, is_empty=False)
                printed: Suite = [Assignment(scope.name(var), items, annotation)]
            case [ir.Loop() as loop, ir.Assign() as start] if start.var.mutable:
                scope.pushes |= in_place.pushes_in_loop(start, loop)
                printed = _statement(scope, pending.pop())
            case _:
                printed = _statement(scope, pending.pop())
        suite += scope.before + printed
    scope.before = outer
    return _returned_at_once(scope, with_answer(suite))


def _returned_at_once(scope: Scope, suite: Suite) -> Suite:
    """A value that the next statement returns needs no name."""
    match code_of(suite)[-2:]:
        case [Assignment(target, value) as named, Return(result)] if result.text == target:
            start = next(place for place, each in enumerate(suite) if each is named)
            scope.drop(named)
            remarks = [each for each in suite[start:] if each and is_remark(each)]
            return [*suite[:start], *remarks, Return(value)]
    return suite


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
        case ir.Assign(var, ir.ListOf([item]) as value) if value in scope.pushes:
            return [call(f"{scope.read(var).text}.insert", "0", expression(scope, item)).text]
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
        case ir.If(test, [ir.Raise(ir.ExceptionOf() as error, "error")], []) if (
            owner := clause_owner(error)
        ) is not None:
            return [call(scope.file.ex("require"), negation(expression(scope, test)), *owner).text]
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
        hand_over = scope.file.ex("tail_call")
        return call(hand_over, callee(scope, value), *expressions(scope, value.args))
    return expression(scope, value)


def _next_round(scope: Scope, args: tuple[ir.Expr, ...]) -> Suite:
    suite: Suite = []
    changed = {}
    for name, value in zip(map(scope.name, scope.params), args, strict=True):
        if isinstance(value, ir.Var) and value in scope.tails:
            count = scope.tails[value]
            suite.append(f"del {name}[0]" if count == 1 else f"del {name}[:{count}]")
        elif (text := expression(scope, value).text) != name:
            changed[name] = text
    if changed:
        suite.append(Assignment(", ".join(changed), Code(", ".join(changed.values()))))
    return suite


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
        parts.append(Compound("finally", branch(call(scope.file.ex("alive")), after, [])))
    scope.hands_over = hands_over
    if len(parts) == 1:
        return parts[0].body
    parts[-1].exits = node.returns
    return [*parts]


def _rescue(scope: Scope, node: ir.Rescue) -> Compound:
    taken = call(scope.file.ex("rescue"), *map(literals.string, node.modules))
    if node.var is None or not scope.is_needed(node.var):
        return Compound(f"except {taken.text}", block(scope, node.body))
    opening = Assignment(scope.name(node.var), call(scope.file.ex("rescued"), scope.failure))
    return Compound(f"except {taken.text} as {scope.failure}", [opening, *block(scope, node.body)])


def _catch(scope: Scope, node: ir.Catch) -> Compound:
    names = [scope.name(var) if scope.is_needed(var) else "_" for var in (node.kind, node.value)]
    opening = Assignment(", ".join(names), call(scope.file.ex("caught"), scope.failure))
    header = f"except {scope.file.ex('CATCHABLE')} as {scope.failure}"
    return Compound(header, [opening, *block(scope, node.body)])

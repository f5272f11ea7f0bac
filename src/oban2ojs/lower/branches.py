"""Sequences, assignment, `if`, `cond`, `case` and `match?`."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.ir.facts import kind_of
from oban2ojs.ir.rewrite import negation
from oban2ojs.lower import matching, operators, queries, reflection, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination, Use
from oban2ojs.lower.nodes import (
    BLANK_LINE,
    FALSE,
    NIL,
    TRUE,
    Untranslatable,
    clauses_of,
    failure,
    module_atom,
    split_guard,
)
from oban2ojs.model import terms as t


def sequence(b: Builder, block: t.Block, to: Destination) -> ir.Expr | None:
    if not block.body:
        return NIL
    previous: t.Term | None = None
    for term in block.body:
        if previous and b.comments and b.comments.blank_between(previous, term):
            b.emit(BLANK_LINE)
        b.comments_before(term)
        start = len(b.out)
        if term is block.body[-1]:
            b.deliver(term, to)
        else:
            b.run(term)
        if b.comments:
            b.out[start:start] = b.comments.inside(term)
        previous = term
    if b.comments:
        b.out[start:start] = b.comments.inside(block)
    return None


def directive(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    """`alias`, `import` and `require` inside a body."""
    b.scope = b.scope.after(call)
    return NIL


def assignment(b: Builder, term: t.Binary, to: Destination) -> ir.Expr:
    pattern = term.left
    if isinstance(pattern, t.Var) and pattern.name != "__MODULE__":
        if b.frame.is_native:
            if module := reflection.configured_module(b, term.right):
                return _name(b, pattern.name, module_atom(module))
        elif to.use is Use.DISCARD and queries.defer(b, pattern.name, term):
            return NIL
        return _name(b, pattern.name, b.value(term.right, spelling.identifier(pattern.name)))

    if to.use is Use.DISCARD and _assign_in_parallel(b, pattern, term.right):
        return NIL

    # A pin reads what the variable held before the right side ran.
    inner = b.nested()
    before = inner.variables
    value = b.value(term.right, "result")
    arm = matching.Arm(inner, (pattern,), None, lambda _: None)
    held = matching.match_value(b, value, [arm], lambda it: failure("MatchError", term=it))
    b.bind({name: new for name, new in inner.variables.items() if before.get(name) is not new})
    return held


def _name(b: Builder, name: str, value: ir.Expr) -> ir.Expr:
    if name == "_":
        return value
    var = spelling.variable(name)
    if isinstance(value, ir.Var) and value.synthetic and value.name == var.name:
        value.synthetic = False  # It was made to be this variable.
    elif not isinstance(value, ir.JobStruct):
        var.kind = kind_of(value)
        b.emit(ir.Assign(var, value))
        b.frame.assigned[var] = b.frame.origin(value)
        b.frame.sight.note(var, value)
        value = var
    b.bind({name: value})
    return value


def _assign_in_parallel(b: Builder, pattern: t.Term, value: t.Term) -> bool:
    """`{a, b} = {x, y}` needs no tuple."""
    if not isinstance(pattern, t.Tuple) or not isinstance(value, t.Tuple):
        return False
    names = {item.name: None for item in pattern.items if isinstance(item, t.Var)}
    if not len(names) == len(pattern.items) == len(value.items) or "__MODULE__" in names:
        return False
    for name, item in zip(names, b.values(value.items), strict=True):
        b.emit(ir.Evaluate(_name(b, name, item)))
    return True


def conditional(b: Builder, call: t.Call, to: Destination) -> None:
    if len(call.args) != 1 or "do" not in call.blocks:
        raise Untranslatable(f"a malformed {call.name}")
    test = operators.condition(b, call.args[0])
    if b.frame.sites and isinstance(test, ir.Literal):
        taken = "do" if bool(test.value) == (call.name == "if") else "else"
        b.emit(*b.block(call.blocks.get(taken), to))
        return
    then, otherwise = b.block(call.blocks["do"], to), b.block(call.blocks.get("else"), to)
    operators.branch(b, negation(test) if call.name == "unless" else test, then, otherwise)


def cond(b: Builder, call: t.Call, to: Destination) -> None:
    lowered = []
    for clause in clauses_of(call.blocks.get("do"), 1):
        inner = b.nested()
        test = operators.condition(inner, clause.patterns[0])
        is_decided = bool(b.frame.sites) and isinstance(test, ir.Literal)
        never = is_decided and isinstance(test, ir.Literal) and not test.value
        lowered.append((inner, test, () if never else inner.block(clause.body, to)))
        if is_decided and not never:
            break
    otherwise = failure("CondClauseError")
    for inner, test, body in reversed(lowered):
        operators.branch(inner, test, body, otherwise)
        otherwise = tuple(inner.out)
    b.emit(*otherwise)


def case(b: Builder, call: t.Call, to: Destination) -> None:
    clauses = clauses_of(call.blocks.get("do"), 1)
    if len(call.args) != 1:
        raise Untranslatable("a malformed case")
    value = b.value(call.args[0], "result")
    arms = matching.arms(b, clauses, to)
    matching.match_value(b, value, arms, lambda it: failure("CaseClauseError", term=it))


def matches(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    pattern, guard = split_guard(call.args[0])
    value = b.value(call.args[1])
    found = ir.Var(to.name_or("matches"), ir.Kind.BOOLEAN, mutable=True, synthetic=True)
    if to.use is Use.RETURN:
        arm = matching.Arm(b.nested(), (pattern,), guard, lambda inner: inner.finish(TRUE, to))
        matching.match_value(b, value, [arm], lambda _: (ir.Return(FALSE),))
        return FALSE  # Never reached.
    b.emit(ir.Declare(found))
    arm = matching.Arm(b.nested(), (pattern,), guard, lambda it: it.emit(ir.Assign(found, TRUE)))
    matching.match_value(b, value, [arm], lambda _: (ir.Assign(found, FALSE),))
    return found

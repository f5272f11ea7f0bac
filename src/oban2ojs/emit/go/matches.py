"""`Match` and `Destructure` as the Go statement that fits them best."""

from collections import Counter
from typing import TYPE_CHECKING

from oban2ojs import ir
from oban2ojs.emit.go import layout, literals, logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.patterns import Matcher, Shared
from oban2ojs.ir import facts
from oban2ojs.passes.patterns import binds, is_constant

if TYPE_CHECKING:
    from oban2ojs.emit.go.statements import Translator


def match(scope: "Translator", node: ir.Match) -> go.Block:
    start = _assign_subject(scope, node.subjects[0], node.value)
    subjects = scope.each(node.subjects)
    if len(subjects) == 1 and len(node.clauses) > 1 and not any(c.guard for c in node.clauses):
        switch = _value_switch(scope, node, subjects[0]) or _type_switch(scope, node, subjects[0])
        if switch:
            return [*start, switch]
    shared = _shared_lookups(scope, node, subjects, start)
    return start + _if_chain(scope, node, subjects, shared)


def destructure(scope: "Translator", node: ir.Destructure) -> go.Block:
    start = _assign_subject(scope, node.subject, node.value)
    subject = scope.value(node.subject)
    if not node.guard and (required := _required(scope, node, subject)):
        return start + required
    matcher = Matcher(scope, node.guard)
    matcher.match(node.pattern, subject)
    test, guard = matcher.test, node.guard
    if guard and not matcher.guard_needs_bindings:
        test, guard = logic.both(test, scope.test(guard)), None
    check = go.If(logic.negate(test), scope.block(node.otherwise))
    if matcher.opening and any(matcher.opening.targets[:-1]) and binds(node.pattern):
        start.append(matcher.opening)
    else:
        check.init = matcher.opening
    block = [*start, check, *matcher.bindings()]
    if guard:
        block.append(go.If(logic.negate(scope.test(guard)), scope.block(node.otherwise)))
    return block


def _assign_subject(
    scope: "Translator", subject: ir.Var | ir.JobField, value: ir.Expr | None
) -> go.Block:
    if value is None:
        return []
    assert isinstance(subject, ir.Var)
    statement = scope.assign(subject, value)
    variable = scope.bound[subject]
    if isinstance(variable, go.Variable) and subject.synthetic and not subject.mutable:
        variable.inlinable = True
    return [statement]


def _required(scope: "Translator", node: ir.Destructure, subject: go.Expr) -> go.Block | None:
    """The commonest patterns that must match, through a helper that raises if they do not."""
    match node.otherwise:
        case (ir.Raise(value=ir.ExceptionOf(module="MatchError", fields=(("term", term),))),):
            if term is not node.subject and not node.any_error:
                return None
        case _ if not node.any_error:
            return None

    def targets(*patterns: ir.Pattern) -> list[go.Variable | None]:
        return [scope.declare(p.var) if isinstance(p, ir.Capture) else None for p in patterns]

    match node.pattern, node.subject:
        case ir.TuplePattern(items=(ir.Equals(value=ir.Atom(name="ok")), only)), _ if facts.is_leaf(
            only
        ):
            return [go.Define(targets(only), go.call("ex.MustOk", subject))]
        case ir.TuplePattern(items=(_, _) as pair), _ if all(map(facts.is_leaf, pair)):
            return [go.Define(targets(*pair), go.call("ex.MustPair", subject))]
        case ir.MapPattern(entries=entries, struct=None), ir.JobField(name="args", job=job) if (
            node.any_error and entries and all(map(_is_plain_arg, entries))
        ):
            arg = go.Postfix(scope.value(job), ".Arg")
            return [
                go.Define(targets(item), go.Call(arg, [scope.value(key)])) for key, item in entries
            ]
    return None


def _is_plain_arg(entry: tuple[ir.Expr, ir.Pattern]) -> bool:
    key, item = entry
    return isinstance(key, ir.Literal) and isinstance(key.value, str) and facts.is_leaf(item)


def _value_switch(scope: "Translator", node: ir.Match, subject: go.Expr) -> go.Switch | None:
    patterns = [clause.patterns[0] for clause in node.clauses]
    constants = scope.each(p.value for p in patterns if isinstance(p, ir.Equals))
    if len(constants) < len(patterns) or not all(map(go.is_constant, constants)):
        return None
    if len({layout.one_line(constant) for constant in constants}) < len(constants):
        return None
    if any(constant.type != subject.type for constant in constants):
        subject = logic.boxed(subject)
    cases = [
        go.Case([constant], scope.block(clause.body))
        for constant, clause in zip(constants, node.clauses, strict=True)
    ]
    return go.Switch(subject, [*cases, go.Case([], scope.block(node.otherwise))])


def _type_switch(scope: "Translator", node: ir.Match, subject: go.Expr) -> go.Switch | None:
    payloads: dict[str, ir.Pattern] = {}
    for clause in node.clauses:
        match clause.patterns[0]:
            case ir.TuplePattern(items=(ir.Equals(value=ir.Atom(name=tag)), payload)) if (
                tag in values.TAGGED and tag not in payloads and facts.is_leaf(payload)
            ):
                payloads[tag] = payload
            case _:
                return None
    var = node.subjects[0]
    if not isinstance(var, ir.Var) or subject.type != go.ANY:
        return None
    binding = go.Variable(
        layout.one_line(subject) if isinstance(subject, go.Variable) else "result"
    )
    cases = []
    for (tag, payload), clause in zip(payloads.items(), node.clauses, strict=True):
        type, field = values.TAGGED[tag]
        if not var.mutable:
            scope.bound[var] = go.Postfix(binding, "", type)
        body: go.Block = []
        if isinstance(payload, ir.Capture):
            body.append(go.Define([scope.declare(payload.var)], go.Postfix(binding, f".{field}")))
        cases.append(go.Case([go.Name(type)], body + scope.block(clause.body)))
    if not var.mutable:
        scope.bound[var] = binding
    cases.append(go.Case([], scope.block(node.otherwise)))
    scope.bound[var] = subject
    return go.Switch(go.Postfix(subject, ".(type)"), cases, binding)


def _shared_lookups(
    scope: "Translator", node: ir.Match, subjects: list[go.Expr], block: go.Block
) -> Shared:
    """Adds to `block` a variable for each key whose value picks the clause, such as "action"."""
    tested: Counter[tuple[go.Expr, str]] = Counter()
    keys = {}
    for clause in node.clauses:
        for pattern, subject in zip(clause.patterns, subjects, strict=True):
            bare = pattern.pattern if isinstance(pattern, ir.Capture) else pattern
            for key, item in bare.entries if isinstance(bare, ir.MapPattern) else ():
                if isinstance(key, ir.Literal | ir.Atom) and is_constant(item):
                    place = (subject, layout.one_line(scope.value(key)))
                    tested[place] += 1
                    keys[place] = key
    shared = {}
    for place, key in keys.items():
        if tested[place] > 1:
            name = key.name if isinstance(key, ir.Atom) else str(key.value)
            shared[place] = go.Variable(literals.unexported(name))
            lookup = go.call("ex.Lookup", place[0], scope.value(key), pure=True)
            block.append(go.Define([shared[place]], lookup))
    return shared


def _if_chain(
    scope: "Translator", node: ir.Match, subjects: list[go.Expr], shared: Shared
) -> go.Block:
    cases: list[go.Case] = []  # of the clauses that need no more than a condition
    chain: go.Block = []
    rest = chain  # where the next clause goes
    for clause in node.clauses:
        matcher = Matcher(scope, clause.guard, shared)
        for pattern, subject in zip(clause.patterns, subjects, strict=True):
            matcher.match(pattern, subject)
        leaves = facts.leaves(clause.body)
        if clause.guard and leaves and matcher.guard_needs_bindings:
            test, body = matcher.test, matcher.bindings()
            body.append(go.If(scope.test(clause.guard), scope.block(clause.body)))
        else:
            test = logic.both(matcher.test, scope.test(clause.guard) if clause.guard else go.TRUE)
            body = matcher.bindings() + scope.block(clause.body)
            if not matcher.opening and not go.is_constant(test):
                cases.append(go.Case([test], body))
        statement = go.If(test, body, init=matcher.opening, in_chain=len(node.clauses) > 1)
        rest.append(statement)
        # A lone clause keeps its `else`, so that a short one can become an early return.
        if not leaves or (len(node.clauses) == 1 and go.leaves(body)):
            rest = statement.otherwise
    otherwise = scope.block(node.otherwise)
    if len(cases) == len(node.clauses) > 2:
        return [go.Switch(None, [*cases, go.Case([], otherwise)])]
    rest += otherwise
    return chain

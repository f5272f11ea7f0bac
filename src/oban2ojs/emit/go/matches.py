"""`Match` and `Destructure` as the Go statement that fits them best."""

from collections import Counter
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.go import calls, holding, layout, literals, logic, results, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.patterns import Shared
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Split
from oban2ojs.emit.go.typed_patterns import Matcher
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.patterns import binds, is_constant


def hold(scope: Scope, var: ir.Var, split: Split) -> go.Block:
    """Binds a variable to what a call gave."""
    if split.err or split.shape.is_ok or not isinstance(split.value, go.Variable):
        scope.splits[var] = split
        return []
    wanted = scope.holder(var.type)
    if split.value.type in (go.ANY, go.LIST) and holding.has_model(wanted):
        split.value.name = "value"
        return scope.define(var, split.value)
    scope.splits.pop(var, None)
    scope.bound[var] = split.value
    return []


def match(scope: Scope, node: ir.Match) -> go.Block:
    subject = node.subjects[0]
    sides = [results.is_for_error(clause.patterns[0]) for clause in node.clauses]
    is_sorted = len(node.subjects) == 1 and None not in sides
    start, unchecked = _assign_subject(scope, subject, node.value)
    split = scope.split_of(subject)
    if is_sorted and split and split.err and not split.has_failed:
        assert isinstance(subject, ir.Var)
        failed, succeeded = (results.side(node, split.shape, one) for one in (True, False))
        if failed.is_total or succeeded.is_total or results.is_short(node.otherwise):
            _name_payload(split, [clause.patterns[0] for clause in succeeded.clauses])
            handling = _on_side(scope, subject, split.failed, failed)
            rest = _on_side(scope, subject, split.succeeded, succeeded)
            if not go.code(handling):
                start += [calls.raise_check(scope, split.err)] * unchecked
                return [*start, *handling, go.If(go.Binary("==", split.err, go.NIL), rest)]
            check = _on_error(scope, split, handling, unchecked)
            if go.leaves(handling):
                return [*start, check, *rest]
            return [*start, replace(check, otherwise=rest)]
    if unchecked and split and split.err:
        start.append(calls.raise_check(scope, split.err))
    return start + _dispatch(scope, node)


def _on_side(scope: Scope, subject: ir.Var, split: Split, node: ir.Match) -> go.Block:
    whole, scope.splits[subject] = scope.splits[subject], split
    block = scope.block((node,) if node.clauses else node.otherwise)
    scope.splits[subject] = whole
    return block


def _on_error(scope: Scope, split: Split, handling: go.Block, unchecked: bool) -> go.If:
    assert split.err
    if unchecked and not (scope.shape.raises and results.passes_on(handling, split.err)):
        handling = [calls.raise_check(scope, split.err), *handling]
    return go.If(go.Binary("!=", split.err, go.NIL), handling, in_chain=True)


def _name_payload(split: Split, patterns: list[ir.Pattern]) -> None:
    """Gives the call's result the name that the author has for it."""
    for pattern in patterns if isinstance(split.value, go.Variable) and split.shape.is_ok else ():
        match pattern, split.value:
            case ir.TuplePattern((_, ir.Capture(var))), go.Variable() as value:
                value.name = literals.unexported(var.name)
                return


def _dispatch(scope: Scope, node: ir.Match) -> go.Block:
    block: go.Block = []
    if any(map(scope.split_of, node.subjects)):
        return _if_chain(scope, node, {})
    subjects = [scope.typed(subject) for subject in node.subjects]
    if len(subjects) == 1 and len(node.clauses) > 1 and not any(c.guard for c in node.clauses):
        switch = _value_switch(scope, node, subjects[0]) or _type_switch(scope, node, subjects[0])
        if switch:
            return [switch]
    shared = _shared_lookups(scope, node, subjects, block)
    return block + _if_chain(scope, node, shared)


def destructure(scope: Scope, node: ir.Destructure) -> go.Block:
    start, unchecked = _assign_subject(scope, node.subject, node.value)
    split = scope.split_of(node.subject)
    if split and split.err and not split.has_failed:
        assert isinstance(node.subject, ir.Var)
        clause = ir.Clause((node.pattern,), node.guard, ())
        as_match = ir.Match((node.subject,), (clause,), node.otherwise)
        is_total = results.side(as_match, split.shape, for_error=False).is_total
        if results.is_for_error(node.pattern) is False and (
            is_total or results.is_short(node.otherwise)
        ):
            _name_payload(split, [node.pattern])
            handling = _on_side(scope, node.subject, split.failed, replace(as_match, clauses=()))
            start.append(_on_error(scope, split, handling, unchecked))
            scope.splits[node.subject] = split.succeeded
            node = replace(node, is_total=is_total or node.is_total)
        elif unchecked:
            start.append(calls.raise_check(scope, split.err))
    elif split and split.err and unchecked:
        start.append(calls.raise_check(scope, split.err))
    elif not split and not node.guard and (required := _required(scope, node)):
        return start + required
    return start + _bind_or_leave(scope, node)


def _bind_or_leave(scope: Scope, node: ir.Destructure) -> go.Block:
    matcher = Matcher(scope, node.guard)
    matcher.match_subject(node.pattern, node.subject, node.type)
    if node.is_total:
        scope.views |= matcher.views
        return [*filter(None, [matcher.opening]), *matcher.bindings()]
    test, guard = matcher.test, node.guard
    if guard and not matcher.guard_needs_bindings:
        test, guard = logic.both(test, scope.guard(guard)), None
    check = go.If(logic.negate(test), scope.block(node.otherwise))
    block: go.Block = [check]
    if (
        matcher.opening
        and any(matcher.opening.targets[:-1])
        and (binds(node.pattern) or matcher.views)
    ):
        block.insert(0, matcher.opening)
    else:
        check.init = matcher.opening
    block += matcher.bindings()
    if guard:
        block.append(go.If(logic.negate(scope.guard(guard)), scope.block(node.otherwise)))
    scope.views |= matcher.views
    return block


def _assign_subject(
    scope: Scope, subject: ir.Var | ir.JobField, value: ir.Expr | None
) -> tuple[go.Block, bool]:
    """Also says whether it left what a call raised among the errors that the call returned."""
    if value is None:
        return [], False
    assert isinstance(subject, ir.Var)
    if not subject.mutable and calls.returns_errors(scope, value):
        made = calls.invocation(scope, value)
        assert made
        scope.splits[subject] = calls.opened(scope, made, subject)
        return [], made.shape.raises
    block = scope.assign(subject, value)
    variable = scope.bound.get(subject)
    if block and isinstance(variable, go.Variable) and subject.synthetic and not subject.mutable:
        variable.inlinable = True
    return block, False


def _required(scope: Scope, node: ir.Destructure) -> go.Block | None:
    """The commonest patterns that must match, through a helper that panics if they do not."""
    subject = scope.typed(node.subject)
    if subject in scope.typed_args or isinstance(subject.type, holding.Native):
        return None
    if scope.shape.raises and not node.is_total and not isinstance(node.subject, ir.JobField):
        return None
    match node.otherwise:
        case _ if node.is_total:
            pass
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


def _value_switch(scope: Scope, node: ir.Match, subject: go.Expr) -> go.Switch | None:
    patterns = [clause.patterns[0] for clause in node.clauses]
    constants = scope.each(p.value for p in patterns if isinstance(p, ir.Equals))
    if (
        subject.type == go.BOOL
        or len(constants) < len(patterns)
        or not all(map(go.is_constant, constants))
    ):
        return None
    if len({layout.one_line(constant) for constant in constants}) < len(constants):
        return None
    held = subject.type
    if isinstance(held, holding.Enum):
        own = [
            holding.zero(held) if c is go.NIL else holding.enum_constant(held, c) for c in constants
        ]
        constants = list(filter(None, own)) if all(own) else constants
    elif held == "null.String" and all(map(_is_some_text, constants)):
        subject = holding.convert(subject, go.STRING)
    if any(constant.type != subject.type for constant in constants):
        subject = holding.boxed(subject)
    cases = [
        go.Case([constant], scope.block(clause.body))
        for constant, clause in zip(constants, node.clauses, strict=True)
    ]
    if node.is_total:
        return go.Switch(subject, [*cases[:-1], go.Case([], cases[-1].body)])
    return go.Switch(subject, [*cases, go.Case([], scope.block(node.otherwise))])


def _is_some_text(constant: go.Expr) -> bool:
    return constant.type == go.STRING and layout.one_line(constant) != '""'


def _type_switch(scope: Scope, node: ir.Match, subject: go.Expr) -> go.Switch | None:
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
    if not isinstance(var, ir.Var) or subject.type != go.ANY or node.is_total or subject is go.NIL:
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
            body += scope.define(payload.var, go.Postfix(binding, f".{field}"))
        cases.append(go.Case([go.Name(type)], body + scope.block(clause.body)))
    if not var.mutable:
        scope.bound[var] = binding
    cases.append(go.Case([], scope.block(node.otherwise)))
    scope.bound[var] = subject
    return go.Switch(go.Postfix(subject, ".(type)"), cases, binding)


def _shared_lookups(
    scope: Scope, node: ir.Match, subjects: list[go.Expr], block: go.Block
) -> Shared:
    """Adds to `block` a variable for each key whose value picks the clause, such as "action"."""
    tested: Counter[tuple[go.Expr, str]] = Counter()
    keys = {}
    for clause in node.clauses:
        for pattern, subject in zip(clause.patterns, subjects, strict=True):
            if isinstance(subject.type, holding.Native) or subject in scope.typed_args:
                continue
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


def _if_chain(scope: Scope, node: ir.Match, shared: Shared) -> go.Block:
    cases: list[go.Case] = []  # of the clauses that need no more than a condition
    chain: go.Block = []
    rest = chain  # where the next clause goes
    otherwise: go.Block | None = None
    views = scope.views
    for clause in node.clauses:
        scope.views = views
        matcher = Matcher(scope, clause.guard, shared)
        types = clause.types or [ty.ANY] * len(node.subjects)
        for pattern, subject, type in zip(clause.patterns, node.subjects, types, strict=True):
            matcher.match_subject(pattern, subject, type)
        scope.views = views | matcher.views
        if node.is_total and clause is node.clauses[-1]:
            opening: go.Block = [matcher.opening] if matcher.opening else []
            otherwise = opening + matcher.bindings() + scope.block(clause.body)
            break
        leaves = facts.leaves(clause.body)
        if clause.guard and leaves and matcher.guard_needs_bindings:
            test, body = matcher.test, matcher.bindings()
            body.append(go.If(scope.guard(clause.guard), scope.block(clause.body)))
        else:
            test = logic.both(matcher.test, scope.guard(clause.guard) if clause.guard else go.TRUE)
            body = matcher.bindings() + scope.block(clause.body)
            if not matcher.opening and not go.is_constant(test):
                cases.append(go.Case([test], body))
        statement = go.If(test, body, init=matcher.opening, in_chain=len(node.clauses) > 1)
        rest.append(statement)
        # A lone clause keeps its `else`, so that a short one can become an early return.
        if not leaves or (len(node.clauses) == 1 and go.leaves(body)):
            rest = statement.otherwise
    scope.views = views
    if otherwise is None:
        otherwise = scope.block(node.otherwise)
    if len(cases) == len(node.clauses) - node.is_total > 2:
        return [go.Switch(None, [*cases, go.Case([], otherwise)])]
    rest += otherwise
    return chain

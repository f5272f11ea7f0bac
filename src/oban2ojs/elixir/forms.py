"""Evaluates operators and special forms: `if`, `case`, `cond`, `with`, `for`, `try`, `quote`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from oban2ojs.elixir import macros
from oban2ojs.elixir import values as v
from oban2ojs.elixir.evaluation import Evaluation
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t


def operation(evaluator: Evaluation, term: t.Binary | t.Unary, scope: Scope) -> v.Value:
    if isinstance(term, t.Unary):
        operands = [evaluator.value(term.operand, scope)]
    elif term.operator == "=":
        return evaluator.value(term.right, scope)
    elif term.operator in ("&&", "and", "||", "or", "when"):
        return _short_circuit(evaluator, term, scope)
    else:
        operands = evaluator.values((term.left, term.right), scope)
    return evaluator.call("Kernel", term.operator, operands, scope, term)


def _short_circuit(evaluator: Evaluation, term: t.Binary, scope: Scope) -> v.Value:
    decisive = term.operator not in ("&&", "and")
    results, goes_on = [], False
    for left in v.options(evaluator.value(term.left, scope)):
        truth = v.truth(left)
        goes_on |= truth is not decisive
        if truth is not (not decisive):
            # All that matters of an unknown that stopped `and` is that it is false.
            results.append(False if term.operator == "and" else left)
    if goes_on:
        with evaluator.depending_on(term.left if results else None):
            results.append(evaluator.value(term.right, scope))
    return v.either(results, term.left)


def clauses_of(blocks: Mapping[str, t.Term], name: str) -> tuple[t.Clause, ...]:
    block = blocks.get(name)
    return block.clauses if isinstance(block, t.Clauses) else ()


def _if(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    if len(call.args) != 1:
        return v.Runtime(call)
    condition = call.args[0]
    truth = v.truth(evaluator.value(condition, scope))
    inner, nothing = evaluator.after(condition, scope), t.Atom("nil", at=call.at)
    branches = [
        Bound(call.blocks.get(block, nothing), inner)
        for block, wanted in (("do", call.name == "if"), ("else", call.name != "if"))
        if truth in (None, wanted)
    ]
    return evaluator.branch(branches, condition)


def _case(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    if len(call.args) != 1:
        return v.Runtime(call)
    subject = evaluator.values(call.args, scope)
    return evaluator.select(clauses_of(call.blocks, "do"), subject, scope, call.args[0])


def _cond(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    branches = []
    for clause in clauses_of(call.blocks, "do"):
        for condition in clause.patterns:
            truth = v.truth(evaluator.value(condition, scope))
            if truth is not False:
                branches.append(Bound(clause.body, evaluator.after(condition, scope)))
            if truth:
                return evaluator.branch(branches, call)
    return evaluator.branch(branches, call)


def _split_guard(head: t.Term) -> tuple[list[t.Term], t.Term | None]:
    match head:
        case t.Binary("when", pattern, guard):
            return [pattern], guard
    return [head], None


def _with(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    inner, results, strays = scope, [], []
    undecided = None
    for step in call.args:
        match step:
            case t.Binary("<-", head, source):
                value = evaluator.value(source, inner)
                attempt = partial(evaluator.matches, *_split_guard(head), scope=inner)
                strays += [option for option in v.options(value) if not attempt([option])[0]]
                verdict, inner = attempt([value])
                if verdict is False:
                    break
                undecided = undecided if verdict else source
            case _:
                inner = evaluator.after(step, inner)
    else:
        with evaluator.depending_on(undecided):
            results.append(evaluator.value(call.blocks.get("do", t.Invalid(at=call.at)), inner))
    if strays and (fallbacks := clauses_of(call.blocks, "else")):
        with evaluator.depending_on(undecided):
            strays = [evaluator.select(fallbacks, [v.either(strays, call)], scope, call)]
    return v.either([*results, *strays], call)


def comprehension_parts(call: t.Call) -> tuple[Sequence[t.Term], dict[str, t.Term]]:
    """The generators and filters of a `for`, and its options."""
    given = keywords(call.args[-1]) if call.args else None
    return (call.args[:-1], given) if given else (call.args, {})


def iterations(
    evaluator: Evaluation, steps: Sequence[t.Term], scope: Scope, body: Callable[[Scope], v.Value]
) -> list[v.Value]:
    """What `body` gives for each turn of a `for`; `Some` where a turn may not happen."""
    if not steps:
        return [body(scope)]
    step, rest = steps[0], steps[1:]
    turns: list[tuple[bool | None, Scope]] = []
    match step:
        case t.Binary("<-", head, source):
            for item in v.elements(evaluator.value(source, scope), source):
                verdict, inner = evaluator.matches(*_split_guard(head), [v.bare(item)], scope)
                turns.append((None if verdict and isinstance(item, v.Some) else verdict, inner))
        case _:
            turns.append((v.truth(evaluator.value(step, scope)), evaluator.after(step, scope)))
    results: list[v.Value] = []
    for verdict, inner in turns:
        if verdict is not False:
            with evaluator.depending_on(None if verdict else step):
                turn = evaluator.repeating(step, partial(iterations, evaluator, rest, inner, body))
            results += [item if verdict else v.some(item, step) for item in v.elements(turn, step)]
    return results


def _for(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    steps, given = comprehension_parts(call)
    if "reduce" in given:
        total = evaluator.value(given["reduce"], scope)
        clauses = clauses_of(call.blocks, "do")
        for turn in iterations(evaluator, steps, scope, lambda inner: inner):
            if not isinstance(inner := v.bare(turn), Scope):
                return v.Runtime(call)
            stepped = evaluator.select(clauses, [total], inner, call)
            total = v.repeated(total, stepped, call) if isinstance(turn, v.Some) else stepped
        return total
    body = call.blocks.get("do", t.Invalid(at=call.at))
    results = iterations(evaluator, steps, scope, partial(evaluator.value, body))
    if "uniq" in given:
        results = v.elements(evaluator.call("Enum", "uniq", [results], scope, call), call)
    if "into" not in given:
        return results
    target = evaluator.value(given["into"], scope)
    return evaluator.call("Enum", "into", [results, target], scope, call)


def guarded_body(
    evaluator: Evaluation, blocks: Mapping[str, t.Term], scope: Scope, term: t.Term
) -> v.Value:
    """The value of a `try`, or of a function's body with its `rescue`, `catch` and `else`."""
    if "do" not in blocks:
        return v.Runtime(term)
    result = evaluator.value(blocks["do"], scope)
    if "else" in blocks:
        result = evaluator.select(clauses_of(blocks, "else"), [result], scope, term)
    results = [result]
    for clause in (*clauses_of(blocks, "rescue"), *clauses_of(blocks, "catch")):
        raised: list[v.Value] = [v.Runtime(pattern) for pattern in clause.patterns]
        inner = evaluator.matches(clause.patterns, None, raised, scope)[1]
        with evaluator.depending_on(term):
            results.append(evaluator.value(clause.body, inner))
    return v.either(results, term)


def _quote(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    if "do" not in call.blocks:
        return v.Runtime(call)
    return macros.as_argument(macros.quote(call, scope, partial(evaluator.value, scope=scope)))


def _match(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    if len(call.args) != 2:
        return v.Runtime(call)
    value = evaluator.value(call.args[1], scope)
    verdict = evaluator.matches(*_split_guard(call.args[0]), [value], scope)[0]
    return v.Runtime(call) if verdict is None else verdict


def _never(evaluator: Evaluation, call: t.Call, scope: Scope) -> v.Value:
    return v.NEVER


SPECIAL: dict[str, Callable[[Evaluation, t.Call, Scope], v.Value]] = {
    "if": _if,
    "unless": _if,
    "case": _case,
    "cond": _cond,
    "with": _with,
    "for": _for,
    "try": lambda evaluator, call, scope: guarded_body(evaluator, call.blocks, scope, call),
    "quote": _quote,
    "match?": _match,
    **dict.fromkeys(("raise", "reraise", "throw", "exit"), _never),
}

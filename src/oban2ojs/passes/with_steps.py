"""Turns the steps of a `with` that fall through to its `else` into steps that return early.

The steps share one variable, which can only have the widest of their types. Here each gets its
own, and as much of the `else` as its type can reach.
"""

from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import rewrite
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.patterns import Matcher

# How many statements each step may add, before repeating the `else` reads worse than nesting.
_ALLOWANCE = 4


def flattened(function: ir.Function, models: parts.Models) -> ir.Function:
    if not any(map(_is_start, facts.walk(function.body))):
        return function

    def inside(node: Any) -> Any:
        blocks = {name: getattr(node, name) for name in facts.BLOCK_FIELDS if hasattr(node, name)}
        changed = {name: _block(block, models) for name, block in blocks.items()}
        is_same = all(changed[name] is block for name, block in blocks.items())
        return node if is_same else replace(node, **changed)

    done: ir.Function = inside(rewrite(function, inside))
    return done


def _is_start(node: facts.Node) -> bool:
    return isinstance(node, ir.Declare) and node.var.synthetic and "step" in node.var.name


def _block(block: ir.Block, models: parts.Models) -> ir.Block:
    for at, start in enumerate(block):
        if not (isinstance(start, ir.Declare) and _is_start(start)):
            continue
        ends = (end for end, one in enumerate(block, 1) if _is_step(one, start.var))
        if (end := next(ends, 0)) > at and facts.leaves(block[end:]):
            form = _With(start.var, block[end:], models)
            if (steps := form.steps(block[at + 1 : end])) and form.is_worth_it:
                return (*block[:at], *steps)
    return block


def _is_step(node: facts.Node, shared: ir.Var) -> bool:
    return isinstance(node, ir.Match) and node.subjects == (shared,) and node.value is not None


def _size(block: ir.Block) -> int:
    return sum(isinstance(node, ir.Statement | ir.Clause) for node in facts.walk(block))


class _With:
    def __init__(self, shared: ir.Var, otherwise: ir.Block, models: parts.Models) -> None:
        self._shared, self._otherwise = shared, otherwise
        self._matcher = Matcher(models, lambda value: value.type)
        self._room = _size(otherwise)
        self._unreached = {clause for one in otherwise for clause in self._clauses(one)}

    @property
    def is_worth_it(self) -> bool:
        """The author's clauses must all stay, even one that no step can reach."""
        # A closure is known by its variable, so its copies must not differ.
        closures = (one for one in facts.walk(self._otherwise) if isinstance(one, ir.Closure))
        return self._room >= 0 and not self._unreached and self._shared not in facts.walk(closures)

    def steps(self, block: ir.Block) -> ir.Block | None:
        """None if it is not in the form that lowering gives."""
        last = block[-1] if block else None
        if not (isinstance(last, ir.Match) and _is_step(last, self._shared)):
            return block if facts.leaves(block) and self._shared not in facts.walk(block) else None
        if len(last.clauses) != 1 or last.otherwise or self._shared in facts.walk(block[:-1]):
            return None
        [clause] = last.clauses
        rest = self.steps(clause.body)
        if rest is None or not last.value:
            return None
        [pattern], type = clause.patterns, last.value.type
        own = ir.Var("result", uses=2, synthetic=True, type=type)
        left = type if clause.guard else self._matcher.split(pattern, type).left
        otherwise = self._specialized(own, type if left == ty.NEVER else left)
        self._room += _ALLOWANCE - _size(otherwise) * (left != ty.NEVER)
        step = ir.Destructure(
            own, pattern, clause.guard, otherwise, last.value, type=type, is_total=left == ty.NEVER
        )
        return (*block[:-1], step, *rest)

    def _clauses(self, statement: ir.Statement) -> tuple[ir.Clause, ...]:
        is_else = isinstance(statement, ir.Match) and statement.subjects == (self._shared,)
        return statement.clauses if is_else and isinstance(statement, ir.Match) else ()

    def _specialized(self, own: ir.Var, type: ty.Type) -> ir.Block:
        block: list[ir.Statement] = []
        for statement in self._otherwise:
            if isinstance(statement, ir.Match) and self._clauses(statement):
                block += self._reached(statement, type)
            else:
                block.append(statement)
        holder = ir.If(ir.Literal(True), tuple(block))
        return rewrite(holder, lambda node: own if node is self._shared else node).then

    def _reached(self, match: ir.Match, type: ty.Type) -> ir.Block:
        clauses = []
        for clause in match.clauses:
            taken, left, _ = self._matcher.split(clause.patterns[0], type)
            if taken != ty.NEVER:
                self._unreached.discard(clause)
                clauses.append(replace(clause, types=(type,)))
                type = type if clause.guard else left
            if type == ty.NEVER:
                return (replace(match, clauses=tuple(clauses), otherwise=(), is_total=True),)
        if not clauses:
            return match.otherwise
        is_total = match.is_total and len(clauses) == len(match.clauses)
        return (replace(match, clauses=tuple(clauses), is_total=is_total),)

"""Removes what cannot run and what nothing reads, which Go refuses and Python's linters flag."""

from __future__ import annotations

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ir.facts import is_pure, leaves, operands
from oban2ojs.ir.rewrite import negation

_SegmentPattern = ir.Capture | ir.Wildcard | ir.Equals


def without_dead_code(
    body: ir.Block, params: tuple[ir.Var, ...]
) -> tuple[ir.Block, tuple[ir.Var, ...]]:
    """What is left of the body, and the variables that it reads from outside."""
    needed: dict[ir.Var, None] = {}
    while True:
        sweep = _Sweep(needed)
        tidied = sweep.block(body)
        # A loop may read, on its next turn, what looked unread on the way backwards.
        mistaken = [var for var in sweep.dropped if var in sweep.read]
        if sweep.reshaped and not mistaken:
            body = tidied  # More of it may now be out of reach.
        elif not mistaken:
            inside = sweep.bound.union(params)
            return tidied, tuple(var for var in reversed(sweep.read) if var not in inside)
        needed |= dict.fromkeys(mistaken)


class _Sweep:
    """Goes through the statements backwards, so it meets each read before its binding."""

    def __init__(self, needed: dict[ir.Var, None]) -> None:
        self.read = dict(needed)
        self.bound: set[ir.Var] = set()
        self.dropped: list[ir.Var] = []
        # A `try` had nothing to handle, or a statement turned out to leave its block.
        self.reshaped = False

    def block(self, block: ir.Block) -> ir.Block:
        kept: list[ir.Statement] = []
        for statement in reversed(_reachable(block)):
            if _is_blank(statement) and (not kept or _is_blank(kept[-1])):
                continue
            match tidied := self._statement(statement):
                case ir.Try(body, (), None, after) if not _has_code(after):
                    kept += reversed(body)
                    self.reshaped = True
                case None:
                    pass
                case _:
                    self.reshaped |= bool(kept) and leaves((tidied,))
                    kept.append(tidied)
        if kept and _is_blank(kept[-1]):
            kept.pop()
        return tuple(reversed(kept))

    def _reads(self, *values: ir.Expr | None) -> None:
        pending = [value for value in values if value is not None]
        while pending:
            value = pending.pop()
            if isinstance(value, ir.Var):
                self.read[value] = None
            elif isinstance(value, ir.Closure):
                pending += value.captures
            else:
                pending += operands(value)

    def _statement(self, statement: ir.Statement) -> ir.Statement | None:
        match statement:
            case ir.Declare(var) | ir.Collect(var):
                self.bound.add(var)
                return statement if var in self.read else None
            case ir.Assign(var, value) | ir.Append(var, value):
                self.bound.add(var)
                if var not in self.read:
                    self.dropped.append(var)
                    return self._evaluate(value)
                self._reads(value)
            case ir.Evaluate(value):
                return self._evaluate(value)
            case ir.Return(value) | ir.Raise(value):
                self._reads(value)
            case ir.TailCall(args):
                self._reads(*args)
            case ir.If():
                return self._if(statement)
            case ir.Match(subjects, clauses, otherwise, value):
                otherwise = self.block(otherwise)
                clauses = tuple(self._clause(clause) for clause in clauses)
                self._subjects(subjects, value)
                return ir.Match(subjects, clauses, otherwise, value)
            case ir.Destructure(subject, pattern, guard, otherwise, value):
                otherwise = self.block(otherwise)
                self._reads(guard)
                pattern = self._pattern(pattern)
                self._subjects((subject,), value)
                return ir.Destructure(subject, pattern, guard, otherwise, value)
            case ir.Loop(var, source, body):
                self.bound.add(var)
                body = self.block(body)
                self._reads(source)
                return ir.Loop(var, source, body)
            case ir.Try():
                return self._try(statement)
        return statement

    def _evaluate(self, value: ir.Expr) -> ir.Statement | None:
        while isinstance(value, ir.TupleOf | ir.ListOf | ir.Truthy | ir.Not | ir.Default):
            impure = [part for part in operands(value) if not is_pure(part)]
            if len(impure) != 1 or _checks_operand(value):
                break
            value = impure[0]
        if is_pure(value):
            return None
        self._reads(value)
        return ir.Evaluate(value)

    def _if(self, statement: ir.If) -> ir.Statement | None:
        otherwise, then = self.block(statement.otherwise), self.block(statement.then)
        if not then and not otherwise:
            return self._evaluate(statement.test)
        self._reads(statement.test)
        if not then:
            return ir.If(negation(statement.test), otherwise)
        return ir.If(statement.test, then, otherwise)

    def _subjects(self, subjects: tuple[ir.Var | ir.JobField, ...], value: ir.Expr | None) -> None:
        self._reads(value, *subjects)
        if value is not None and isinstance(subjects[0], ir.Var):
            self.bound.add(subjects[0])

    def _clause(self, clause: ir.Clause) -> ir.Clause:
        body = self.block(clause.body)
        self._reads(clause.guard)
        return ir.Clause(self._patterns(clause.patterns), clause.guard, body)

    def _try(self, statement: ir.Try) -> ir.Try:
        after, catch = self.block(statement.after), statement.catch
        if catch is not None:
            self.bound |= {catch.kind, catch.value}
            catch = replace(catch, body=self.block(catch.body))
        rescues = []
        for rescue in statement.rescues:
            body = self.block(rescue.body)
            var = rescue.var if rescue.var in self.read else None
            if var is not None:
                self.bound.add(var)
            rescues.append(ir.Rescue(rescue.modules, var, body))
        return ir.Try(self.block(statement.body), tuple(rescues), catch, after, statement.returns)

    def _patterns(self, patterns: tuple[ir.Pattern, ...]) -> tuple[ir.Pattern, ...]:
        return tuple(reversed([self._pattern(pattern) for pattern in reversed(patterns)]))

    def _rest(self, pattern: ir.Capture | ir.Wildcard) -> ir.Capture | ir.Wildcard:
        tidied = self._pattern(pattern)
        assert isinstance(tidied, ir.Capture | ir.Wildcard)
        return tidied

    def _segment(self, part: _SegmentPattern) -> _SegmentPattern:
        if not isinstance(part, ir.Equals):
            return self._rest(part)
        self._reads(part.value)
        return part

    def _pattern(self, pattern: ir.Pattern) -> ir.Pattern:
        match pattern:
            case ir.Capture(var, inner):
                self.bound.add(var)
                inner = inner and self._pattern(inner)
                return ir.Capture(var, inner) if var in self.read else inner or ir.Wildcard()
            case ir.Equals(value):
                self._reads(value)
            case ir.TuplePattern(items):
                return ir.TuplePattern(self._patterns(items))
            case ir.ListPattern(items, tail):
                rest = self._rest(tail) if tail else None
                return ir.ListPattern(self._patterns(items), rest)
            case ir.MapPattern(entries, struct):
                keys = [key for key, _ in entries]
                self._reads(*keys)
                values = self._patterns(tuple(value for _, value in entries))
                return ir.MapPattern(tuple(zip(keys, values, strict=True)), struct)
            case ir.PrefixPattern(prefix, suffix):
                return ir.PrefixPattern(prefix, self._rest(suffix))
            case ir.BinaryPattern(parts):
                backwards = [(self._segment(part), layout) for part, layout in reversed(parts)]
                return ir.BinaryPattern(tuple(reversed(backwards)))
            case ir.Both(left, right):
                return ir.Both(*self._patterns((left, right)))
        return pattern


def _reachable(block: ir.Block) -> ir.Block:
    for position, statement in enumerate(block[:-1]):
        if leaves((statement,)):
            return block[: position + 1]
    return block


def _checks_operand(value: ir.Expr) -> bool:
    if isinstance(value, ir.ListOf):
        return value.tail is not None
    return isinstance(value, ir.Truthy) and value.strict


def _has_code(block: ir.Block) -> bool:
    return not all(isinstance(statement, ir.Comment) for statement in block)


def _is_blank(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Comment) and not statement.text

"""Copies one function's statements, with the types of their values.

A variable has one type for all that it is given, so a body is walked until no type grows. Code
that the types rule out is copied too, but adds to none of them.
"""

from collections.abc import Sequence
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import is_leaf, walk
from oban2ojs.ir.rewrite import changed, copied
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import join, union
from oban2ojs.passes.inference.patterns import Matcher, left_of, only_raises
from oban2ojs.passes.inference.values import Facts, Values, World, merged

_CAUGHT = union(map(ty.Named, ("error", "throw", "exit")))


class Body(Values):
    def __init__(self, world: World, function: ir.Function, params: Sequence[Type]) -> None:
        super().__init__(world)
        self._matcher = Matcher(world.model, self._compared)
        self._params = tuple(map(self.variable, function.params))
        self.unmatched: list[tuple[ir.Expr, Type]] = []  # a value, and what a dead clause wants
        for param, type in zip(self._params, params, strict=True):
            self.give(param, type)
        self.has_grown = True
        while self.has_grown:
            self.start()
            self._result: Type = NEVER
            self.unmatched.clear()
            body = self.block(function.body)
        self.function = changed(
            function,
            params=self._params,
            body=body,
            defaults=tuple(map(self.value, function.defaults)),
            result=lattice.bounded(self._result),
        )

    def closure(self, node: ir.Closure) -> ir.Closure:
        outer = self.facts, self._result
        params = tuple(map(self.variable, node.params))
        types = tuple(map(self.held, params))
        self.facts, self._result = None if NEVER in types else self._lasting(), NEVER
        body = self.block(node.body)
        type = ty.Function(types, self._result)
        self.facts, self._result = outer
        captures, snapshot = (
            tuple(map(self.variable, one)) for one in (node.captures, node.snapshot)
        )
        return changed(
            node, params=params, body=body, captures=captures, snapshot=snapshot, type=type
        )

    def _lasting(self) -> Facts:
        """The facts that still hold when code runs later, or again."""
        return self.facts and {var: type for var, type in self.facts.items() if not var.mutable}

    def block(self, block: ir.Block) -> ir.Block:
        return tuple(map(self._statement, block))

    def _evaluated(self, node: ir.Expr) -> ir.Expr:
        value = self.value(node)
        if value.type == NEVER:
            self.facts = None
        return value

    def _assign(self, var: ir.Var, type: Type) -> None:
        self.give(var, type)
        if self.facts is not None and (var.mutable or var in self.facts):
            self.facts = {**self.facts, var: lattice.meet(lattice.bounded(type), var.type)}

    def _statement(self, node: ir.Statement) -> ir.Statement:
        match node:
            case ir.Assign(var, ir.Closure() as closure) if not var.mutable:
                var = self.variable(var)
                return ir.Assign(var, self.hold_closure(var, closure))
            case ir.Assign(var, value):
                value = self._evaluated(value)
                self._assign(self.variable(var), value.type)
                return ir.Assign(self.variable(var), value)
            case ir.Declare(var):
                return ir.Declare(self.variable(var))
            case ir.Collect(var):
                self.give(self.variable(var), ty.List(NEVER))
                return ir.Collect(self.variable(var))
            case ir.Append(var, value):
                value = self._evaluated(value)
                self.give(self.variable(var), ty.List(value.type))
                return ir.Append(self.variable(var), value)
            case ir.Evaluate(value):
                return ir.Evaluate(self._evaluated(value))
            case ir.If(test, then, otherwise):
                noted = len(self.refuted)
                test, self.facts, failed = self.test(test)
                if self.facts is None and only_raises(then):
                    self._excuse(test, noted)
                then = self.block(then)
                after, self.facts = self.facts, failed
                otherwise = self.block(otherwise)
                self.facts = merged(after, self.facts)
                return ir.If(test, then, otherwise)
            case ir.Match():
                return self._match(node)
            case ir.Destructure():
                return self._destructure(node)
            case ir.Loop(var, source, body):
                source = self._evaluated(source)
                after = self.facts = self._lasting()
                self.give(item := self.variable(var), parts.items(source.type))
                self.facts = None if item.type == NEVER else after
                body = self.block(body)
                self.facts = after
                return ir.Loop(item, source, body)
            case ir.Try():
                return self._try(node)
            case ir.Comment():
                return node
        return self._leaving(node)

    def _leaving(self, node: ir.Statement) -> ir.Statement:
        match node:
            case ir.Return(value):
                node = ir.Return(value := self._evaluated(value))
                if self.facts is not None:
                    self._result = join(self._result, value.type)
            case ir.Raise(value, kind):
                node = ir.Raise(self.value(value), kind)
            case ir.TailCall(args):
                node = ir.TailCall(args := tuple(map(self._evaluated, args)))
                for param, arg in zip(self._params, args, strict=True):
                    self.give(param, arg.type)
        self.facts = None
        return node

    def _try(self, node: ir.Try) -> ir.Try:
        start = self._lasting()
        body = self.block(node.body)
        after = self.facts

        def handler(block: ir.Block, *bound: tuple[ir.Var | None, Type]) -> ir.Block:
            nonlocal after
            self.facts = start
            for var, type in bound:
                if var:
                    self.give(self.variable(var), type)
            block = self.block(block)
            after = merged(after, self.facts)
            return block

        rescues = tuple(
            ir.Rescue(
                one.modules, one.var and self.variable(one.var), handler(one.body, (one.var, ANY))
            )
            for one in node.rescues
        )
        catch = node.catch and ir.Catch(
            self.variable(node.catch.kind),
            self.variable(node.catch.value),
            handler(node.catch.body, (node.catch.kind, _CAUGHT), (node.catch.value, ANY)),
        )
        self.facts = start
        last = self.block(node.after)
        self.facts = after
        return ir.Try(body, rescues, catch, last, node.returns)

    def _subjects(
        self, subjects: Sequence[ir.Var | ir.JobField], value: ir.Expr | None
    ) -> tuple[list[Any], list[Type], ir.Expr | None]:
        if value is not None and isinstance(subjects[0], ir.Var):
            value = self._evaluated(value)
            self._assign(self.variable(subjects[0]), value.type)
        reads = [self.value(one) for one in subjects]
        copies = [one.var if isinstance(one, ir.Narrowed) else one for one in reads]
        return copies, [one.type for one in reads], value

    def _match(self, node: ir.Match) -> ir.Match:
        subjects, types, value = self._subjects(node.subjects, node.value)
        clauses, is_reached, is_total = [], self.facts is not None, False
        after: Facts = None
        for place, clause in enumerate(node.clauses):
            was_reached, given = self.facts is not None, tuple(types)
            if is_reached and not was_reached:
                for subject, pattern in zip(subjects, clause.patterns, strict=True):
                    self._rule_out(subject, pattern)
            patterns, guard, others, types = self._head(
                subjects, types, clause.patterns, clause.guard
            )
            if others is not None and _completes_lists(node.clauses[: place + 1]):
                types = [lattice.keep(types[0], lambda case: not isinstance(case, ty.List))]
                passed, self.facts = self.facts, others
                others, self.facts = self.knowing(subjects[0], types[0]), passed
            clauses.append(ir.Clause(patterns, guard, self.block(clause.body), given))
            after, self.facts = merged(after, self.facts), others
            is_total = was_reached and others is None
        if is_reached and self.facts is None and not only_raises(node.otherwise):
            self.refuted += subjects
        otherwise = self.block(node.otherwise)
        self.facts = merged(after, self.facts)
        is_total &= only_raises(otherwise)
        return ir.Match(tuple(subjects), tuple(clauses), otherwise, value, is_total)

    def _destructure(self, node: ir.Destructure) -> ir.Destructure:
        subjects, types, value = self._subjects((node.subject,), node.value)
        is_reached = self.facts is not None
        (pattern,), guard, others, _ = self._head(subjects, types, (node.pattern,), node.guard)
        passed, self.facts = self.facts, others
        is_total = is_reached and others is None
        if is_total and not only_raises(node.otherwise):
            self.refuted += subjects
        otherwise = self.block(node.otherwise)
        self.facts = passed
        return changed(
            node,
            subject=subjects[0],
            pattern=pattern,
            guard=guard,
            otherwise=otherwise,
            value=value,
            type=types[0],
            is_total=is_total and only_raises(otherwise),
        )

    def _head(
        self,
        subjects: list[ir.Expr],
        types: list[Type],
        patterns: tuple[ir.Pattern, ...],
        guard: ir.Expr | None,
    ) -> tuple[tuple[ir.Pattern, ...], ir.Expr | None, Facts, list[Type]]:
        """Leaves the facts of a match, and gives those of a miss, with the subjects' types then."""
        before = self.facts
        splits = list(map(self._matcher.split, patterns, types))
        for subject, pattern, split in zip(subjects, patterns, splits, strict=True):
            if before is not None and split.taken == NEVER:
                self._rule_out(subject, pattern)
            self.facts = self.knowing(subject, split.taken)
        for var, type in (pair for split in splits for pair in split.bound):
            self.give(self.variable(var), type)
        copies = tuple(map(self._pattern, patterns))
        is_missed = self.facts is None
        failed: Facts = None
        if guard:
            noted = len(self.refuted)
            guard, self.facts, failed = self.test(guard)
            if failed is None:
                self._excuse(guard, noted)
        passed, left = self.facts, types if is_missed else left_of(types, splits)
        self.facts = None if left is None else before
        for subject, type in zip(subjects, left or (), strict=False):
            self.facts = self.knowing(subject, type)
        others, self.facts = merged(self.facts, failed), passed
        if others is not None:
            types = [
                others.get(one, type) if isinstance(one, ir.Var) else type
                for one, type in zip(subjects, types, strict=True)
            ]
        return copies, guard, others, types

    def _excuse(self, guard: ir.Expr, noted: int) -> None:
        """A guard that always passes says nothing against a type, unless it offers a choice."""
        if not any(isinstance(one, ir.Logic) and one.operator == "or" for one in walk([guard])):
            del self.refuted[noted:]

    def _rule_out(self, subject: ir.Expr, pattern: ir.Pattern) -> None:
        self.refuted.append(subject)
        self.unmatched.append((subject, self._matcher.split(pattern, ANY).taken))

    def _compared(self, value: ir.Expr) -> Type:
        """A variable here may be bound further left in the same pattern, and have no type yet."""
        type = self.value(value).type
        return (
            ANY
            if type == NEVER or not isinstance(value, ir.Literal | ir.Atom | ir.Constant)
            else type
        )

    def _pattern(self, part: Any) -> Any:
        match part:
            case ir.Capture(var, inner):
                return ir.Capture(self.variable(var), self._pattern(inner))
            case _ if type(part) is tuple:
                return tuple(map(self._pattern, part))
            case _ if isinstance(part, ir.Pattern):
                return copied(part, self._pattern)
        return self.value(part) if isinstance(part, ir.Expr) else part


def _completes_lists(clauses: Sequence[ir.Clause]) -> bool:
    """Whether the last clause is the second of `[]` and `[head | tail]`."""

    def shape(clause: ir.Clause) -> int | None:
        match clause:
            case ir.Clause((ir.ListPattern((), None),), None):
                return 0
            case ir.Clause((ir.ListPattern((head,), tail),), None) if tail and is_leaf(head):
                return 1
        return None

    return shape(clauses[-1]) is not None and {0, 1} <= set(map(shape, clauses))

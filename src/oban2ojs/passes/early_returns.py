"""Flattens the nests of `with` and `case`, so that each step that fails returns at once.

Where `with_steps` leaves a `with` alone, its `else` is repeated if it is one short statement, and
becomes a local function otherwise.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.bindings import bindings
from oban2ojs.ir.facts import BLOCK_FIELDS, Node, blocks, leaves, returned, walk
from oban2ojs.ir.rewrite import map_children, negation, with_type
from oban2ojs.passes import with_steps
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.patterns import binds

_SHORTEST_NEST = 2
_SHALLOWEST_CASE = 2
_BRIEF = 3  # statements
_LONG = 7  # statements
_SHORT = 6  # nodes
_Failure = Callable[[ir.Var | None], ir.Block]


def with_early_returns(function: ir.Function, models: parts.Models) -> ir.Function:
    flat = with_steps.flattened(function, models)
    if flat is not function:
        # The printer gives each step a name that no other variable has.
        for var in set(walk(flat.body)) - set(walk(function.body)):
            if isinstance(var, ir.Var):
                var.name = "step"
    return replace(flat, body=_Flattening(flat).block(flat.body))


class _Flattening:
    def __init__(self, function: ir.Function) -> None:
        self._may_call = not function.recursive
        self._nodes = list(walk([*function.params, *function.body]))
        self._names = {node.name for node in self._nodes if isinstance(node, ir.Var)}

    def block(self, block: ir.Block) -> ir.Block:
        for place, statement in enumerate(block):
            if (flat := self._flattened(statement, block[place + 1 :])) is not None:
                block = _with_definition_first(block[:place], flat)
                break
        block = tuple(new for statement in block for new in _with_main_clause_last(statement))
        return tuple(map(self._inside, self._with_own_subjects(block)))

    def _inside(self, node: Any) -> Any:
        own = {
            name: self.block(getattr(node, name)) for name in BLOCK_FIELDS if hasattr(node, name)
        }
        head = replace(node, **dict.fromkeys(own, ())) if own else node
        head = map_children(
            head, lambda child: self._inside(child) if _has_blocks(child) else child
        )
        return replace(head, **own) if own else head

    def _flattened(self, first: ir.Statement, rest: ir.Block) -> ir.Block | None:
        steps = _steps(first)
        if len(steps) < _SHORTEST_NEST or not leaves(rest):
            return None
        subjects = {one.subjects[0] for one in steps if isinstance(one, ir.Match) and one.value}
        shared = next((var for var in subjects if isinstance(var, ir.Var) and var.mutable), None)
        if shared and not self._is_only_for(shared, steps, rest):
            return None
        rest = _without_certain_test(rest)
        inside = list(walk(rest))
        if len(rest) == 1 and len(inside) <= _SHORT and isinstance(rest[0], ir.Return | ir.Raise):
            return self._spread(first, shared, lambda var: _renamed(rest, shared, var))
        if not (self._may_call and _can_be_function(rest)):
            return None
        if any(var is not shared and var in inside for var, _ in bindings([first])):
            return None
        params: tuple[ir.Var, ...] = ()
        if shared and shared in inside:
            params = (replace(shared, name=self._fresh("unmatched"), mutable=False),)
        result = lattice.union(value.type for value in returned(rest))
        bound = {var for var, _ in bindings(rest)} | {shared}
        free = dict.fromkeys(one for one in inside if isinstance(one, ir.Var) and one not in bound)
        body = _renamed(rest, shared, params[0]) if params else rest
        kind = ty.Function(tuple(param.type for param in params), result)
        local = ir.Var(self._fresh("otherwise"), ir.Kind.FUNCTION, len(steps), type=kind)

        def failure(var: ir.Var | None) -> ir.Block:
            given = tuple(filter(None, [var])) if params else ()
            return (ir.Return(with_type(ir.Apply(local, given), result)),)

        closure = with_type(ir.Closure(params, body, tuple(free)), kind)
        return (ir.Assign(local, closure), ir.Comment(""), *self._spread(first, shared, failure))

    def _is_only_for(self, var: ir.Var, steps: list[ir.If | ir.Match], rest: ir.Block) -> bool:
        """Whether every step sets the variable, and only the `else` reads it."""
        sets = sum(
            isinstance(one, ir.Match) and one.subjects[0] is var and bool(one.value)
            for one in steps
        )
        declared = sum(isinstance(one, ir.Declare) and one.var is var for one in self._nodes)
        in_rest = list(walk(rest)).count(var)
        is_set_in_rest = any(one is var for one, _ in bindings(rest))
        is_whole = self._nodes.count(var) == sets + declared + in_rest
        return is_whole and not is_set_in_rest and (sets == len(steps) or not in_rest)

    def _spread(self, step: ir.Statement, shared: ir.Var | None, failure: _Failure) -> ir.Block:
        match step:
            case ir.If(test, body):
                head: ir.Statement = ir.If(negation(test), failure(None))
            case ir.Match((subject,), (ir.Clause((pattern,), guard, body, types),), (), value):
                own = None
                if value and subject is shared:
                    subject = own = replace(shared, mutable=False, type=value.type)
                    own.uses += 1  # as the argument of the `else`
                type = types[0] if types else ty.ANY
                head = ir.Destructure(subject, pattern, guard, failure(own), value, type=type)
        *start, last = body
        return (head, *(body if leaves(body) else (*start, *self._spread(last, shared, failure))))

    def _with_own_subjects(self, block: ir.Block) -> ir.Block:
        """Gives a step the name that its pattern binds it to, in place of one that is made up."""
        for place, node in enumerate(block):
            match node:
                case ir.Destructure(ir.Var() as subject, ir.Capture(var, inner), _, _, value) if (
                    inner and value and self._can_take_name(node, subject, var)
                ):
                    named = replace(subject, name=var.name, synthetic=False)
                    named.uses += var.uses
                    head = _renamed((replace(node, pattern=inner),), subject, named)
                    narrowed = _renamed((*head, *block[place + 1 :]), var, named, var.type)
                    return (*block[:place], narrowed[0], *self._with_own_subjects(narrowed[1:]))
        return block

    def _can_take_name(self, node: ir.Destructure, subject: ir.Var, var: ir.Var) -> bool:
        subjects = [one.subjects for one in self._nodes if isinstance(one, ir.Match)]
        subjects += [(one.subject,) for one in self._nodes if isinstance(one, ir.Destructure)]
        namesakes = {one for one in walk(node.otherwise) if isinstance(one, ir.Var)}
        is_plain = not (var.captured or var.mutable or any(var in one for one in subjects))
        is_free = all(one.name != var.name for one in namesakes) and var.kind is not ir.Kind.JOB
        return subject.synthetic and not subject.mutable and is_plain and is_free

    def _fresh(self, name: str) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def _without_certain_test(block: ir.Block) -> ir.Block:
    match block:
        case [ir.Match(_, [ir.Clause(patterns, None, body)], _, None, True)]:
            return block if any(map(binds, patterns)) else body
        case [ir.Destructure(_, pattern, None, _, None, is_total=True), *rest] if not binds(
            pattern
        ):
            return tuple(rest)
    return block


def _with_definition_first(before: ir.Block, flat: ir.Block) -> ir.Block:
    """The comments above a `with` are about its first step, so its `else` goes above them."""
    start = len(before)
    if isinstance(flat[0], ir.Assign):
        while start and isinstance(before[start - 1], ir.Comment | ir.Declare):
            start -= 1
        return (*before[:start], *flat[:2], *before[start:], *flat[2:])
    return (*before, *flat)


def _with_main_clause_last(node: ir.Statement) -> ir.Block:
    """Where one clause of a `case` goes on branching and the others leave, those come first."""
    if not isinstance(node, ir.Match) or len(node.subjects) > 1 or not leaves(node.otherwise):
        return (node,)
    deep = [clause for clause in node.clauses if _depth(clause.body)]
    if len(deep) != 1 or _depth(node.otherwise):
        return (node,)
    size = sum(isinstance(one, ir.Statement) for one in walk(deep[0].body))
    if _depth(deep[0].body) < _SHALLOWEST_CASE and (size < _LONG or deep[0] is not node.clauses[0]):
        return (node,)
    (main,), (subject,) = deep, node.subjects
    place = node.clauses.index(main)
    earlier, later = node.clauses[:place], node.clauses[place + 1 :]
    are_brief = all(len(clause.body) <= _BRIEF for clause in later) and len(later) <= 1
    if not are_brief or not all(leaves(clause.body) for clause in (*earlier, *later)):
        return (node,)
    rest = node.otherwise
    if node.is_total and len(later) == 1:
        rest = _taken(subject, later[0], rest, None, is_total=True)
    elif later:
        rest = (replace(node, clauses=later, value=None),)
    first = (ir.Match((subject,), earlier, (), node.value),) if earlier else ()
    value = None if earlier else node.value
    head, *body = _taken(subject, main, rest, value, node.is_total and not later)
    return (*first, head, *(new for one in body for new in _with_main_clause_last(one)))


def _taken(
    subject: ir.Var | ir.JobField,
    clause: ir.Clause,
    otherwise: ir.Block,
    value: ir.Expr | None,
    is_total: bool,
) -> ir.Block:
    type = clause.types[0] if clause.types else ty.ANY
    head = ir.Destructure(
        subject, clause.patterns[0], clause.guard, otherwise, value, False, type, is_total
    )
    return (head, *clause.body)


def _depth(block: ir.Block) -> int:
    """How many branches and loops lie one inside another."""

    def inner(node: Node) -> list[ir.Block]:
        clauses = node.clauses if isinstance(node, ir.Match) else ()
        return [*blocks(node), *(clause.body for clause in clauses)]

    nests = (node for node in block if isinstance(node, ir.If | ir.Match | ir.Loop | ir.Try))
    return max((1 + max(map(_depth, inner(node))) for node in nests), default=0)


def _has_blocks(node: Node) -> bool:
    is_branch = isinstance(node, ir.Clause | ir.Rescue | ir.Catch)
    return is_branch or isinstance(node, ir.Closure)


def _steps(statement: ir.Statement) -> list[ir.If | ir.Match]:
    """The tests of a nest from which only a failure comes out. Empty for any other statement."""
    match statement:
        case ir.If(_, body, ()) | ir.Match((_,), (ir.Clause(body=body),), ()) if body:
            inner = [] if leaves(body) else _steps(body[-1])
            return [statement, *inner] if inner or leaves(body) else []
    return []


def _can_be_function(block: ir.Block) -> bool:
    nodes = list(walk(block))
    if any(isinstance(node, ir.TailCall | ir.Continue | ir.Rethrow | ir.Closure) for node in nodes):
        return False
    bound = {var for var, _ in bindings(block)}
    names = {var.name for var in bound}
    outer = (node for node in nodes if isinstance(node, ir.Var) and node not in bound)
    declared = {node.var for node in nodes if isinstance(node, ir.Declare)}
    is_contained = all(var in declared for var in bound if var.mutable)
    return is_contained and not any(var.name in names for var in outer)


def _renamed(
    block: ir.Block, old: ir.Var | None, new: ir.Var | None, type: ty.Type | None = None
) -> ir.Block:
    """With `type`, each read becomes one of that narrower type."""

    def change(node: Node) -> Node:
        if new and isinstance(node, ir.Narrowed) and node.var is old:
            return with_type(ir.Narrowed(new), lattice.meet(node.type, new.type))
        if new and node is old:
            return with_type(ir.Narrowed(new), type) if type else new
        return map_children(node, change)

    return tuple(map_children(statement, change) for statement in block)

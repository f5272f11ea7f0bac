"""Marks the lists that a loop may change in place, since nothing else can see them.

Where a list is an array, `[x | acc]` and `[head | tail]` copy it, once in every round.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir.facts import Node, blocks, children, leaves, walk
from oban2ojs.ir.rewrite import map_children


class _Changes(NamedTuple):
    """What a loop does to one list."""

    pushes: set[ir.Expr]  # each `[x | list]`
    tails: dict[ir.Var, int]  # each `tail` of a pattern, and how many items come before it


def with_lists_in_place(function: ir.Function) -> ir.Function:
    pushes: set[Node] = set()
    tails: dict[ir.Var, int] = {}
    owned = []
    rounds = list(_rounds(function.body)) if function.loops else []
    for place in range(len(function.params) if rounds else 0):
        changes = _changes(function, place, rounds)
        if changes and (changes.pushes or changes.tails):
            owned.append(place)
            pushes |= changes.pushes
            tails |= changes.tails
    for block in (function.body, *(one for node in walk(function.body) for one in blocks(node))):
        for start, loop in pairwise(block):
            if isinstance(start, ir.Assign) and start.var.mutable and isinstance(loop, ir.Loop):
                pushes |= _pushes_in_loop(start, loop)

    def change(node: Node) -> Node:
        match node:
            case ir.Capture(var) if var in tails:
                return ir.Wildcard()
            case ir.Var() if node in tails:
                return ir.Shortened(tails[node])
            case ir.ListOf() if node in pushes:
                return replace(map_children(node, change), in_place=True)
        return map_children(node, change)

    return replace(map_children(function, change), owned=tuple(owned))


def _pushes_in_loop(start: ir.Assign, loop: ir.Loop) -> set[ir.Expr]:
    """Each `[x | acc]` of a reduction that starts with a new list and does nothing else with it."""
    acc = start.var
    if not isinstance(start.value, ir.ListOf) or start.value.tail:
        return set()
    nodes = list(walk([loop]))
    values = [node.value for node in nodes if isinstance(node, ir.Assign) and node.var is acc]
    pushes = {value for value in values if _pushed_onto(value) is acc}
    only_grows = all(value in pushes or value is acc for value in values)
    # `acc = [x | acc]` mentions `acc` twice, so any further mention is another use.
    return pushes if only_grows and nodes.count(acc) == 2 * len(values) else set()


def _changes(function: ir.Function, place: int, nodes: list[Node]) -> _Changes | None:
    """None unless the rounds of a tail-recursive function only grow or walk that parameter."""
    param = function.params[place]
    given = [node.args[place] for node in nodes if isinstance(node, ir.TailCall)]
    names, tails = {param}, {}
    expected = len(given)  # how often the rounds may name the list or a tail of it
    for node in nodes:
        for patterns in _tests_of(param, node):
            expected += 1
            for pattern in patterns:
                match pattern:
                    case ir.Capture(var, None):
                        names.add(var)
                        expected += 1
                    case ir.ListPattern(items, ir.Capture(var)) if var in given:
                        tails[var] = len(items)
                        expected += 1
                    case ir.Capture() | ir.Both():
                        return None
    pushes = {value for value in given if _pushed_onto(value) in names}
    if not all(value in names or value in tails or value in pushes for value in given):
        return None
    if sum(node in names or node in tails for node in nodes) != expected:
        return None
    # Walking in place makes no tails, so no code may read one or reuse the list's name.
    everywhere = [node for node in walk(function.body) if isinstance(node, ir.Var)]
    is_read = any(everywhere.count(var) != 1 + given.count(var) for var in tails)
    namesakes = {var for var in everywhere if var.name == param.name} - names - tails.keys()
    return None if is_read or (tails and namesakes) else _Changes(pushes, tails)


def _tests_of(param: ir.Var, node: Node) -> Iterator[list[ir.Pattern]]:
    """The patterns that a statement tries on the parameter, for each time it is the subject."""
    if isinstance(node, ir.Match):
        for column, subject in enumerate(node.subjects):
            if subject is param:
                yield [clause.patterns[column] for clause in node.clauses]


def _pushed_onto(value: ir.Expr) -> ir.Expr | None:
    return value.tail if isinstance(value, ir.ListOf) and len(value.items) == 1 else None


def _rounds(block: ir.Block) -> Iterator[Node]:
    """Every node, less those of the branches that end the function."""
    if leaves(block) and not any(isinstance(node, ir.TailCall) for node in walk(block)):
        return
    for statement in block:
        match statement:
            case ir.If(test, then, otherwise):
                yield from (*walk([test]), *_rounds(then), *_rounds(otherwise))
            case ir.Match(_, clauses, otherwise):
                yield statement
                heads: list[Node] = [
                    part for part in children(statement) if isinstance(part, ir.Expr)
                ]
                for clause in clauses:
                    heads += [*clause.patterns, *filter(None, [clause.guard])]
                    yield from _rounds(clause.body)
                yield from (*walk(heads), *_rounds(otherwise))
            case ir.Return() | ir.Raise():
                pass
            case _:
                yield from walk([statement])

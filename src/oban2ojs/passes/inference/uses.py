"""What callers make of each function's value, and returns that need give no more than that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import Use
from oban2ojs.ir.facts import Node, children, walk
from oban2ojs.ir.rewrite import changed, map_children
from oban2ojs.passes.dead_code import without_dead_code
from oban2ojs.passes.names import name_variables

_NIL = ir.Literal(None)
_OUTCOMES = frozenset({"ok", "error", "cancel", "discard", "snooze"})


def uses(functions: Mapping[ir.Ref, ir.Function], given: Mapping[ir.Ref, Use]) -> dict[ir.Ref, Use]:
    """`given` is what outside callers need."""
    found: dict[ir.Ref, Use] = defaultdict(lambda: Use.IGNORED, given)
    # A call that is not returned is no tail call, and would let the stack grow.
    found |= {ref: Use.VALUE for ref, one in functions.items() if one.recursive}
    pending = list(functions)
    while pending:
        function = functions[pending.pop()]
        for call, use in calls(function, found[function.ref]):
            if isinstance(call, ir.Call) and use > found[call.target]:
                found[call.target] = use
                pending.append(call.target)
    return found


def calls(function: ir.Function, use: Use) -> Iterator[tuple[ir.Call | ir.PortCall, Use]]:
    """Each call in a function whose own value is used so."""
    reads: dict[ir.Var, Use] = defaultdict(lambda: Use.IGNORED)
    assigned: list[tuple[ir.Var, ir.Call | ir.PortCall]] = []
    holes: set[ir.Hole] = set()
    # A node, the use of its value, and the use of what a `Return` there gives.
    pending: list[tuple[Node, Use, Use]] = [(node, Use.VALUE, use) for node in function.body]
    while pending:
        node, own, returned = pending.pop()
        inside = [(child, Use.VALUE, returned) for child in children(node)]
        match node:
            case ir.Var():
                reads[node] = max(reads[node], own)
            case ir.Declare():
                inside = []
            case ir.Assign(var, ir.Call() | ir.PortCall() as call):
                assigned.append((var, call))
                inside = [(arg, Use.VALUE, returned) for arg in call.args]
            case ir.Assign(_, value):
                inside = [(value, Use.VALUE, returned)]
            case ir.Evaluate(value):
                inside = [(value, Use.IGNORED, returned)]
            case ir.Return(value):
                inside = [(value, returned, returned)]
            case ir.Call() | ir.PortCall():
                yield node, own
            case ir.Closure(_, body):
                inside = [(step, Use.VALUE, own) for step in body]
            case ir.LibraryCall(("Enum" | "Stream", "each", 2), (source, ir.Closure() as callback)):
                inside = [(source, Use.VALUE, returned), (callback, Use.IGNORED, returned)]
            case ir.Hole() if node not in holes:
                # Whoever fills it needs the values of what it calls.
                holes.add(node)
                needed = ir.Call | ir.PortCall | ir.Var | ir.Hole
                parts = (one for one in walk(node.inside) if isinstance(one, needed))
                inside = [(one, Use.VALUE, Use.VALUE) for one in parts]
            case ir.Constant(_, value):
                inside = [(value, Use.VALUE, returned)]
        pending += inside
    yield from ((call, reads[var]) for var, call in assigned)


def without_lost_values(function: ir.Function, pins: Mapping[ir.Ref, ir.Signature]) -> ir.Function:
    """A call is a hole if its value is needed now, and was not when the callee was written."""
    lost = {
        call
        for call, use in (calls(function, function.use) if pins else ())
        if call.target in pins and use > pins[call.target].use
    }

    def kept(node: Any) -> Any:
        if node not in lost:
            return map_children(node, kept)
        what = f"the value of {node.target}, whose kept signature does not give it"
        hole = ir.Hole(what, f"Convert with --retype {node.target}", function.span)
        # The arguments may be all that reads a variable.
        return ir.Apply(hole, tuple(map(kept, node.args)))

    return map_children(function, kept) if lost else function


def with_plain_returns(function: ir.Function) -> ir.Function:
    """Returns nil in place of a value that means nothing to any caller."""
    use = function.use

    def plain(node: Any) -> Any:
        if isinstance(node, ir.Expr):
            return node
        node = map_children(node, plain)
        changes = {
            name: tuple(step for one in block for step in _returning(one, use))
            for name in ("body", "then", "otherwise")
            if (block := getattr(node, name, ())) and any(_is_needless(one, use) for one in block)
        }
        return changed(node, **changes) if changes else node

    if use is Use.VALUE or (simpler := plain(function)) is function:
        return function
    # Dropping a value may leave variables unread, and their counts must follow.
    copies = {
        node: ir.Var(node.name, node.kind, mutable=node.mutable, synthetic=node.synthetic)
        for node in walk([*simpler.params, *simpler.body])
        if isinstance(node, ir.Var)
    }

    def renewed(node: Any) -> Any:
        if isinstance(node, ir.Closure):
            node = ir.Closure(node.params, node.body, node.captures)
        return copies[node] if isinstance(node, ir.Var) else map_children(node, renewed)

    simpler = map_children(simpler, renewed)
    body, _ = without_dead_code(simpler.body, simpler.params)
    name_variables(simpler.params, body)
    renamed: ir.Function = changed(simpler, body=body)
    return renamed


def _returning(statement: ir.Statement, use: Use) -> ir.Block:
    if isinstance(statement, ir.Return) and _is_needless(statement, use):
        return ir.Evaluate(statement.value), ir.Return(_NIL)
    return (statement,)


def _is_needless(statement: ir.Statement, use: Use) -> bool:
    match statement.value if isinstance(statement, ir.Return) else _NIL:
        case ir.Literal(None) | ir.Hole():
            return False
        case _ if use is Use.IGNORED:
            return True
        case ir.Atom(name):
            return name != "discard"
        case ir.TupleOf((ir.Atom(tag), _)):
            return tag not in _OUTCOMES
        case ir.LibraryCall(("Logger", name, _)):
            return name != "metadata"
        case ir.LibraryCall(("Stream", "run", 1) | ("Enum", "each", 2) | ("Oban", "insert_all", _)):
            return True
    return False

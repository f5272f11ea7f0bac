"""Types one function of the application, following only the calls that feed the wanted values."""

from collections import defaultdict
from collections.abc import Iterable

from oban2ojs import ir
from oban2ojs.ir.facts import Node, walk
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference.values import World


class Slice:
    """A World in which every other call gives a value of any type."""

    def __init__(self, world: World, function: ir.Function, wanted: Iterable[ir.Expr]) -> None:
        self._world, feeding = world, _feeding(function, wanted)
        self._followed = {one.target for one in feeding if isinstance(one, ir.Call | ir.PortCall)}
        self.variables = {one for one in feeding if isinstance(one, ir.Var)}
        self.model, self.struct, self.constant = world.model, world.struct, world.constant

    def result(self, call: ir.Call | ir.PortCall | ir.CastJob) -> Type:
        is_followed = not isinstance(call, ir.CastJob) and call.target in self._followed
        return self._world.result(call) if is_followed else ANY


def _feeding(function: ir.Function, wanted: Iterable[ir.Expr]) -> set[Node]:
    sources: dict[ir.Expr, list[Node]] = defaultdict(list)
    for node in walk(function.body):
        match node:
            case ir.Assign(var, value) | ir.Append(var, value) | ir.Loop(var, value):
                sources[var].append(value)
            case ir.LibraryCall(_, args):
                held = [*args, *(one for arg in args for one in sources.get(arg, ()))]
                for closure in (one for one in held if isinstance(one, ir.Closure)):
                    for param in closure.params:
                        sources[param] += args
            case ir.TailCall(args):
                for param, arg in zip(function.params, args, strict=True):
                    sources[param].append(arg)
            case ir.Match() | ir.Destructure():
                subjects = node.subjects if isinstance(node, ir.Match) else (node.subject,)
                heads = (
                    [one.patterns for one in node.clauses]
                    if isinstance(node, ir.Match)
                    else [(node.pattern,)]
                )
                sources[subjects[0]] += [node.value] if node.value else []
                for part in walk(pattern for head in heads for pattern in head):
                    if isinstance(part, ir.Capture):
                        sources[part.var] += subjects
    found: set[Node] = set()
    pending: list[Node] = list(wanted)
    while pending:
        for node in walk([pending.pop()]):
            found.add(node)
            if isinstance(node, ir.Var | ir.Constant):
                pending += [node.value] if isinstance(node, ir.Constant) else sources.pop(node, ())
    return found

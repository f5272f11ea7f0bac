"""Where a value in a worker's code may come from. Order and conditions are ignored."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from oban2ojs import ir
from oban2ojs.ir.facts import Node, children, returned, walk


class Origins:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function]) -> None:
        """`functions` are all that one worker can reach."""
        self._functions = functions
        self._given: dict[Node, list[Node]] = defaultdict(list)
        self.nodes = list[Node]()
        for function in functions.values():
            for node in walk(function.body):
                self.nodes.append(node)
                for variable, value in self._bindings(node, function):
                    self._given[variable].append(value)

    def of(
        self, values: Iterable[Node], stop_at: tuple[type, ...] = (), known: Container[Node] = ()
    ) -> set[Node]:
        """The values and every node that goes into them, but not into `stop_at` or `known`."""
        found: set[Node] = set()
        pending = list(values)
        while pending:
            if (node := pending.pop()) not in found and node not in known:
                found.add(node)
                pending += () if isinstance(node, stop_at) else self._parts(node)
        return found

    def run_by(self, closures: Iterable[ir.Closure]) -> set[ir.Ref]:
        """The ports that calling these closures can call."""
        found: set[Node] = set()
        traced: set[Node] = set()
        pending: list[Node] = list(closures)
        while pending:
            if (node := pending.pop()) in found:
                continue
            found.add(node)
            pending += children(node)
            if isinstance(node, ir.Call):
                pending += self._functions[node.target].body
            elif isinstance(node, ir.Var):
                origins = self.of([node], (ir.PortCall, ir.Closure), traced)
                traced |= origins
                pending += (one for one in origins if isinstance(one, ir.Closure))
        return {node.target for node in found if isinstance(node, ir.PortCall)}

    def closures_in(
        self, values: Iterable[Node], stop_at: tuple[type, ...] = ()
    ) -> list[ir.Closure]:
        """The closures that these values may hold."""
        return [node for node in self.of(values, stop_at) if isinstance(node, ir.Closure)]

    def _parts(self, node: Node) -> list[Node]:
        match node:
            case ir.Var():
                return self._given.get(node, [])
            case ir.Constant():
                return [node.value]
            case ir.Closure():
                return [*returned(node.body)]
            case ir.Call(target):
                return [*returned(self._functions[target].body)]
            case ir.LibraryCall(target, args) if target.module != "Stream":
                # The library has called a closure by the time that it returns.
                return [
                    part
                    for arg in args
                    for part in (returned(arg.body) if isinstance(arg, ir.Closure) else [arg])
                ]
        return children(node)

    def _bindings(self, node: Node, function: ir.Function) -> Iterator[tuple[Node, Node]]:
        match node:
            case ir.Assign(variable, value) | ir.Append(variable, value) | ir.Loop(variable, value):
                yield variable, value
            case ir.Call(target, args):
                yield from zip(self._functions[target].params, args, strict=True)
            case ir.TailCall(args):
                yield from zip(function.params, args, strict=True)
            case ir.Destructure(subject, pattern):
                yield from _matched(subject, node.value, [pattern])
            case ir.Match(subjects, clauses):
                for position, one in enumerate(subjects):
                    yield from _matched(one, node.value, [c.patterns[position] for c in clauses])
            case ir.LibraryCall(_, args) | ir.PortCall(_, args):
                # A closure's parameters come from the other arguments, or from the port.
                others = [node] if isinstance(node, ir.PortCall) else args
                for closure in (one for arg in args for one in (arg, *self._given.get(arg, ()))):
                    for param in closure.params if isinstance(closure, ir.Closure) else ():
                        yield from ((param, other) for other in others if other is not closure)


def _matched(
    subject: ir.Expr, value: ir.Expr | None, patterns: list[ir.Pattern]
) -> Iterator[tuple[Node, Node]]:
    if value is not None:
        yield subject, value
    yield from ((one.var, subject) for one in walk(patterns) if isinstance(one, ir.Capture))

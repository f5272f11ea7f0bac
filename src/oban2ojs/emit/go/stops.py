"""Where Go must look at its context, so that a job which is over stops computing.

Ports, effects and sleeps look by themselves. Code that cannot run long gets no look.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set

from oban2ojs import ir
from oban2ojs.ir import facts
from oban2ojs.stdlib import library

_LONGEST_SHORT_RANGE = 10_000
_WALKERS = ("Enum", "Stream")


class Stops:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function]) -> None:
        self._functions = functions
        self._walked: dict[ir.Ref, list[int]] = {}
        # Functions, loops and closures that start each turn with a look.
        self.turns: set[ir.Function | ir.Loop | ir.Closure] = set()
        # Ranges and streams that look as they give items, and `f.(f)`, which looks first.
        self.calls: set[ir.LibraryCall | ir.Apply] = set()

    def mark(self, member: ir.Function | ir.Constant) -> bool:
        """Notes the places in one function, and returns whether it needs the context."""
        roots = (
            (*member.params, *member.body) if isinstance(member, ir.Function) else [member.value]
        )
        nodes = list(facts.walk(roots))
        unwalked = {part for node in nodes for part in _unwalked(node)}
        calls = {
            node
            for node in nodes
            if isinstance(node, ir.LibraryCall | ir.Apply)
            and ((_is_endless(node) and node not in unwalked) or _applies_itself(node))
        }
        around = Counter(node for node in nodes if isinstance(node, ir.Var))
        turns: set[ir.Function | ir.Loop | ir.Closure] = {
            turn for turn in _turns(nodes) if self._multiplies(turn, around)
        }
        if isinstance(member, ir.Function) and (member.loops or member.recursive):
            turns.add(member)
        self.calls |= calls
        self.turns |= turns
        cleans_up = any((isinstance(n, ir.Try) and n.after) or is_resource(n) for n in nodes)
        return bool(calls or turns or cleans_up)

    def _multiplies(self, turn: ir.Loop | ir.Closure, around: Counter[ir.Var]) -> bool:
        """Whether each turn walks all of something again, and not just its own item's parts."""
        outer = around - _variables([turn])
        return not _starts_a_port(turn.body) and any(
            _variables([source]).keys() <= outer.keys() for source in self._sources(turn.body)
        )

    def _sources(self, body: ir.Block) -> Iterator[ir.Expr]:
        """What is walked, here or by the functions that it is given to."""
        for node in facts.walk(body):
            if (source := _source(node)) and not _calls_a_port(source):
                yield source
            elif isinstance(node, ir.Call):
                yield from (node.args[position] for position in self._walked_by(node.target))

    def _walked_by(self, ref: ir.Ref) -> list[int]:
        """The positions of the parameters that a function walks."""
        if ref not in self._walked:
            self._walked[ref] = []  # a recursive function has a look of its own
            function = self._functions[ref]
            walked = _variables(list(self._sources(function.body)))
            self._walked[ref] = [at for at, param in enumerate(function.params) if param in walked]
        return self._walked[ref]


def _variables(nodes: Iterable[facts.Node]) -> Counter[ir.Var]:
    return Counter(node for node in facts.walk(nodes) if isinstance(node, ir.Var))


def is_resource(node: facts.Node) -> bool:
    return isinstance(node, ir.LibraryCall) and node.target[:2] == ("Stream", "resource")


def bouncing_calls(functions: Iterable[ir.Function]) -> set[ir.Call]:
    """The tail calls by which these call each other in a circle.

    Elixir can make them for ever. Go would overflow its stack, which ends the whole process.
    """
    tails = {one.ref: set(_tail_calls(one.body)) for one in functions if one.recursive}
    while ends := [ref for ref in tails if not any(call.target in tails for call in tails[ref])]:
        tails = {ref: calls for ref, calls in tails.items() if ref not in ends}
    return {call for calls in tails.values() for call in calls if call.target in tails}


def _tail_calls(body: ir.Block) -> Set[ir.Call]:
    tries = [node for node in facts.walk(body) if isinstance(node, ir.Try)]
    returned = {value for value in facts.returned(body) if isinstance(value, ir.Call)}
    return returned.difference(facts.walk(tries))


def _is_endless(node: ir.LibraryCall | ir.Apply) -> bool:
    match node:
        case ir.LibraryCall(
            ("Range", "new", _), (ir.Literal(int(first)), ir.Literal(int(last)), *_)
        ):
            return abs(last - first) > _LONGEST_SHORT_RANGE
        case ir.LibraryCall(target):
            return library.has(target, "endless")
    return False


def _unwalked(node: facts.Node) -> tuple[ir.Expr, ...]:
    """The operands that are not iterated here, whatever they are."""
    match node:
        case ir.PortCall(_, args) | ir.LibraryCall(("String", _, _), args):
            return args
        case ir.LibraryCall(target, args) if library.has(target, "bounds"):
            return args
        case ir.LibraryCall(target, (_, *bounds)) if library.has(target, "slices"):
            return tuple(bounds)
        case ir.Binary("in", _, ir.LibraryCall(("Range", _, _)) as bounds):
            return (bounds,)
    return ()


def _applies_itself(node: ir.LibraryCall | ir.Apply) -> bool:
    match node:
        case ir.Apply(ir.Var() as function, args):
            return function in facts.walk(args)
        case ir.LibraryCall(("Kernel", "apply", 2), (ir.Var() as function, arguments)):
            return function in facts.walk([arguments])
    return False


def _turns(nodes: list[facts.Node]) -> Iterator[ir.Loop | ir.Closure]:
    """What runs once for each item of something."""
    named = {node.var: node.value for node in nodes if isinstance(node, ir.Assign)}
    for node in filter(_source, nodes):
        if isinstance(node, ir.Loop):
            yield node
        elif isinstance(node, ir.LibraryCall):
            values = (named.get(arg, arg) if isinstance(arg, ir.Var) else arg for arg in node.args)
            yield from (value for value in values if isinstance(value, ir.Closure))


def _source(node: facts.Node) -> ir.Expr | None:
    """What a loop walks, or a library function that calls back for each item."""
    match node:
        case ir.Loop(_, source) if not _is_written_out(source):
            return source
        case ir.LibraryCall((module, _, _), (source, *others)) if module in _WALKERS:
            if ir.Kind.FUNCTION in map(facts.kind_of, others) and not _is_written_out(source):
                return source
    return None


def _is_written_out(source: ir.Expr) -> bool:
    source = source.value if isinstance(source, ir.Constant) else source
    return isinstance(source, ir.ListOf) and source.tail is None


def _starts_a_port(body: ir.Block) -> bool:
    """Whether the statements call a port before any branch can skip it."""
    for statement in body:
        value = getattr(statement, "test" if isinstance(statement, ir.If) else "value", None)
        if value and _calls_a_port(value):
            return True
        if isinstance(statement, ir.If | ir.Match | ir.Destructure | ir.Try):
            break
    return False


def _calls_a_port(value: ir.Expr) -> bool:
    match value:
        case ir.PortCall():
            return True
        case ir.Closure():
            return False
        case ir.Logic(_, left):
            return _calls_a_port(left)
    return any(map(_calls_a_port, facts.operands(value)))

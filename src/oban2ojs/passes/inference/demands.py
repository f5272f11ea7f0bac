"""What code insists on: values for which it has no branch, so that any other fails the job."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, children, conjuncts, operands, walk
from oban2ojs.ir.rewrite import changed
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import conditions, parts, signatures
from oban2ojs.passes.inference.lattice import union
from oban2ojs.passes.inference.patterns import Matcher, only_raises
from oban2ojs.passes.inference.values import constant_type

_Head = tuple[tuple[ir.Pattern, ...], ir.Expr | None]
_TAKEN_BY: dict[str, Type] = {"String": ty.BINARY, "MapSet": ty.MAP_SET}


def _written(value: ir.Expr) -> Type:
    return constant_type(value) if isinstance(value, ir.Literal | ir.Atom) else ANY


def _heads(node: Node) -> list[_Head]:
    """The clauses of a statement that raises if none of them matches."""
    match node:
        case ir.Destructure(_, pattern, guard, otherwise) if only_raises(otherwise):
            return [((pattern,), guard)]
        case ir.Match(_, clauses, otherwise) if only_raises(otherwise):
            return [(one.patterns, one.guard) for one in clauses]
    return []


def of_ports(
    functions: Mapping[ir.Ref, ir.Function], models: parts.Models
) -> dict[ir.PortCall, Type]:
    """For each call whose value is matched at once, where nothing could rescue a mismatch."""
    matcher, found = Matcher(models, _written), {}
    for node in _unrescued(functions):
        if isinstance(node, ir.Match | ir.Destructure) and isinstance(node.value, ir.PortCall):
            taken = [matcher.split(patterns[0], ANY).taken for patterns, _ in _heads(node)]
            found[node.value] = union(taken) if taken else ANY
    return found


def _unrescued(functions: Mapping[ir.Ref, ir.Function]) -> Iterator[Node]:
    nodes = {ref: list(walk(one.body)) for ref, one in functions.items()}
    tries = (n for one in nodes.values() for n in one if isinstance(n, ir.Try))
    pending: list[Node] = [node for one in tries if one.rescues or one.catch for node in one.body]
    rescued: set[Node] = set()
    while pending:
        if (node := pending.pop()) not in rescued:
            rescued.add(node)
            pending += children(node)
            pending += functions[node.target].body if isinstance(node, ir.Call) else ()
    # A closure may be called under anyone's rescue.
    closures = (n for one in nodes.values() for n in one if isinstance(n, ir.Closure))
    rescued.update(walk(closures))
    return (node for one in nodes.values() for node in one if node not in rescued)


def _first(function: ir.Function) -> tuple[Sequence[ir.Expr], list[_Head]]:
    """What a function's clauses match, and their heads, if it raises for all else."""
    first = next((one for one in function.body if not isinstance(one, ir.Comment)), None)
    match first:
        case ir.Match(subjects, value=None):
            return subjects, _heads(first)
        case ir.Destructure(subject, value=None):
            return [subject], _heads(first)
    return [], []


def of_parameters(function: ir.Function, models: parts.Models) -> dict[ir.Expr, Type]:
    """The parameters for which every clause asks for a struct."""
    subjects, heads = _first(function)
    matcher = Matcher(models, _written)
    taken = {
        subject: union(matcher.split(patterns[place], ANY).taken for patterns, _ in heads)
        for place, subject in enumerate(subjects)
    }
    return {subject: type for subject, type in taken.items() if isinstance(type, ty.Struct)}


def of_first_uses(function: ir.Function) -> dict[ir.Expr, Type]:
    """The parameters that go straight to a function of the library which takes only one type."""
    found: dict[ir.Expr, Type] = {}
    for statement in function.body:
        match statement:
            case ir.Assign(_, value) | ir.Evaluate(value) | ir.Return(value):
                found = dict(_first_operands(value)) | found
            case ir.Match(value=given) | ir.Destructure(value=given) if given:
                return dict(_first_operands(given)) | found
            case ir.If(test):
                return dict(_first_operands(test)) | found
            case _ if not isinstance(statement, ir.Comment | ir.Declare | ir.Collect):
                break
    return found


def _first_operands(value: ir.Expr) -> Iterator[tuple[ir.Expr, Type]]:
    match value:
        case ir.LibraryCall((module, name, _), (first, *_)) if module in _TAKEN_BY:
            if name not in ("new", "valid?"):
                yield first, _TAKEN_BY[module]
        case ir.LibraryCall((_, "from_iso8601" | "from_iso8601!", _), (first, *_)):
            yield first, ty.BINARY
        case ir.Logic() | ir.Attempt() | ir.Closure():
            return
    for part in operands(value):
        yield from _first_operands(part)


def of_args(perform: ir.Function, models: parts.Models) -> dict[str, Type]:
    """The keys that every clause of `perform` asks for, with the types that they accept."""
    subjects, heads = _first(perform)
    clauses = [
        _keys(pattern, guard, models)
        for patterns, guard in heads
        for subject, pattern in zip(subjects, patterns, strict=True)
        if isinstance(subject, ir.JobField) and subject.name == "args"
    ]
    shared = [key for key in (clauses[0] if clauses else ()) if all(key in one for one in clauses)]
    return {key: union(one[key] for one in clauses) for key in shared}


def _keys(
    pattern: ir.Pattern | None, guard: ir.Expr | None, models: parts.Models
) -> dict[str, Type]:
    while isinstance(pattern, ir.Capture):
        pattern = pattern.pattern
    tests: dict[ir.Var, list[ir.LibraryCall]] = defaultdict(list)
    outer = (one.test if isinstance(one, ir.Attempt) else one for one in conjuncts(guard))
    for test in (part for one in outer for part in conjuncts(one)):
        if isinstance(test, ir.LibraryCall) and isinstance(test.args[0], ir.Var):
            tests[test.args[0]].append(test)
    found = {}
    for key, inner in pattern.entries if isinstance(pattern, ir.MapPattern) else ():
        type = Matcher(models, _written).split(inner, ty.JSON).taken
        for test in tests[inner.var] if isinstance(inner, ir.Capture) else ():
            given = changed(test, args=(ir.Var("", type=type), *test.args[1:]))
            type = passed.if_true if (passed := conditions.verdict(models, given)) else type
        if isinstance(name := parts.key_of(key), str) and type != NEVER:
            # An id or a count, which Go can then hold as its own.
            found[name] = ty.INT if type is ty.INTEGER else type
    return {name: signatures.general(type, ty.JSON) for name, type in found.items()}

"""What each function or constant mentions, from which its Go signature follows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.emit.go import logs
from oban2ojs.emit.go.stops import Stops
from oban2ojs.ir import facts
from oban2ojs.stdlib import library

Member = ir.Function | ir.Constant


@dataclass(slots=True)
class Usage:
    """What a function or a constant mentions directly."""

    members: list[Member] = field(default_factory=list)
    needs_context: bool = False
    logs: bool = False  # through `slog`, unless its worker sets metadata
    sets_log_metadata: bool = False
    applied: set[ir.Var] = field(default_factory=set)  # the variables whose functions it calls
    # The functions that it calls other than for its own value.
    awaited: set[Member] = field(default_factory=set)
    # The closures that have a name only because the IR keeps statements out of expressions.
    unnamed: dict[ir.Var, ir.Closure] = field(default_factory=dict)


def usage_of(member: Member, functions: Mapping[ir.Ref, ir.Function], stops: Stops) -> Usage:
    usage = Usage(needs_context=stops.mark(member))
    plain_logs: set[ir.Expr] = set()
    body = member.body if isinstance(member, ir.Function) else (ir.Evaluate(member.value),)
    last = set(facts.returned(body))
    for node in facts.walk(body):
        match node:
            case ir.Assign(var, ir.Closure(snapshot=()) as closure) if (
                var.synthetic and var.uses == 1 and not var.mutable
            ):
                usage.unnamed[var] = closure
            case ir.Constant():
                usage.members.append(node)
            case ir.Call():
                usage.members.append(functions[node.target])
                if node not in last:
                    usage.awaited.add(functions[node.target])
            case ir.Evaluate(value=value) | ir.Return(value=value) if logs.as_slog(value):
                plain_logs.add(value)
            case ir.LibraryCall() if node in plain_logs:
                usage.logs = True
            case ir.LibraryCall():
                usage.needs_context |= library.has(node.target, "context")
                usage.sets_log_metadata |= logs.sets_metadata(node)
            case ir.Apply(ir.Var() as function):
                usage.applied.add(function)
                usage.needs_context = True
            case ir.Hole() | ir.PortCall() | ir.Apply():
                usage.needs_context = True
    return usage


def reached(start: Iterable[Member], onward: Callable[[Member], Iterable[Member]]) -> set[Member]:
    found = set(start)
    pending = list(found)
    while pending:
        fresh = set(onward(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found

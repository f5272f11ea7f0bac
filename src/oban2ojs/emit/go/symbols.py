"""The Go names and signatures of a program's functions, which every handler file must agree on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.emit.go import literals, logs
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.stops import Stops, bouncing_calls
from oban2ojs.emit.names import ModuleNames
from oban2ojs.ir import facts
from oban2ojs.parsing.go import parse
from oban2ojs.stdlib import library

# The packages that a handler may import, other than ports. "{}" is the project's module.
PACKAGES = {
    "atom": "{}/internal/atom",
    "context": "context",
    "ex": "{}/internal/ex",
    "policies": "{}/internal/policies",
    "runtime": "{}/internal/runtime",
    "slog": "log/slog",
}
# `go vet` insists on the standard library's signature for methods with these names.
_STANDARD_METHODS = frozenset(
    {"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune", "UnmarshalJSON"}
    | {"UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte"}
)
_ANY = (go.ANY, "interface{}")

Member = ir.Function | ir.Constant


@dataclass(slots=True)
class Method:
    worker: str
    name: str
    takes_context: bool = False
    result: str = go.ANY


@dataclass(slots=True)
class Usage:
    """What a function or a constant mentions directly."""

    members: list[Member] = field(default_factory=list)
    ports: set[ir.Ref] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    needs_context: bool = False
    logs: bool = False  # through `slog`, unless its worker sets metadata
    sets_log_metadata: bool = False


class Symbols:
    def __init__(
        self, program: ir.Program, workers: ModuleNames, kept: Collection[str], code: Iterable[str]
    ) -> None:
        """`kept` are the workers whose handlers are edited, and `code` the user's files there."""
        self.workers = workers
        self.functions = {f.ref: f for body in program.workers.values() for f in body.functions}
        self.methods: dict[Member, Method] = {}
        self.stops = Stops(self.functions)
        # Calls that are returned to be made by `ex.Trampoline`, and the functions that hold them.
        self.bounces: set[ir.Call] = set()
        self.bouncing: set[ir.Ref] = set()
        self._kept = kept
        self._written = {
            key: method.signature for text in code for key, method in parse(text).methods.items()
        }
        for body in program.workers.values():
            self._name_members(body)
        self.usage = {member: self._usage(member) for member in self.methods}
        self.with_log_metadata = {
            self.methods[member].worker
            for member, usage in self.usage.items()
            if usage.sets_log_metadata
        }
        for member, usage in self.usage.items():
            usage.needs_context |= (
                usage.logs and self.methods[member].worker in self.with_log_metadata
            )
        self._choose_signatures(program)
        self._types = {workers.pascal(module) for module in program.workers}

    def args_type(self, worker: str) -> str:
        name = self.workers.pascal(worker)
        return f"{name}_Args" if f"{name}Args" in self._types else f"{name}Args"

    def is_missing(self, function: ir.Function) -> bool:
        """Whether the function's handler was edited, and does not have it as others call it."""
        method = self.methods[function]
        if method.worker not in self._kept:
            return False
        written = self._written.get((self.workers.pascal(method.worker), method.name))
        return written not in {(len(function.params) + method.takes_context, one) for one in _ANY}

    def _name_members(self, body: ir.WorkerBody) -> None:
        names: dict[Member, str] = {body.perform: "Perform"}
        if body.timeout:
            names[body.timeout] = "Timeout"
        for function in (*body.callbacks, *body.producers):
            names[function] = literals.exported(function.identifier)
        for function in body.helpers:
            names[function] = literals.unexported(function.identifier)
        for constant in body.constants:
            names[constant] = literals.unexported(constant.name)
        taken = {"Timeout", *_STANDARD_METHODS}
        for member, name in names.items():
            if member is not body.timeout:
                if isinstance(member, ir.Constant) and name in taken:
                    name += "Value"
                name = unused_name(name, taken)
            self.methods[member] = Method(body.module, name)

    def _usage(self, member: Member) -> Usage:
        usage = Usage(needs_context=self.stops.mark(member))
        plain_logs: set[ir.Expr] = set()
        roots = (
            (*member.params, *member.body) if isinstance(member, ir.Function) else (member.value,)
        )
        for node in facts.walk(roots):
            match node:
                case ir.Var():
                    usage.variables.add(node.name)
                case ir.Constant():
                    usage.members.append(node)
                case ir.Call():
                    usage.members.append(self.functions[node.target])
                case ir.PortCall():
                    usage.ports.add(node.target)
                    usage.needs_context = True
                case ir.Evaluate(value=value) | ir.Return(value=value) if logs.as_slog(value):
                    plain_logs.add(value)
                case ir.LibraryCall() if node in plain_logs:
                    usage.logs = True
                case ir.LibraryCall():
                    usage.needs_context |= library.has(node.target, "context")
                    usage.sets_log_metadata |= logs.sets_metadata(node)
                case ir.Hole():
                    usage.needs_context = True
        return usage

    def _choose_signatures(self, program: ir.Program) -> None:
        callers: dict[Member, list[Member]] = {member: [] for member in self.methods}
        # Code in other files calls these, so their signatures must not follow their bodies.
        shared: set[Member] = {f for body in program.workers.values() for f in body.producers}
        for member, usage in self.usage.items():
            for callee in usage.members:
                callers[callee].append(member)
                if self.methods[callee].worker != self.methods[member].worker:
                    shared.add(callee)
        pending = [m for m, usage in self.usage.items() if usage.needs_context or m in shared]
        reached = set(pending)
        while pending:
            member = pending.pop()
            if not job_parameter(member):
                self.methods[member].takes_context = True
                pending += (caller for caller in callers[member] if caller not in reached)
                reached.update(callers[member])
        for body in program.workers.values():
            private = [function for function in body.helpers if function not in shared]
            self.bounces |= (bounces := bouncing_calls(private))
            for function in private:
                if _returns_bool(function):
                    self.methods[function].result = go.BOOL
                if bounces and bounces.intersection(facts.walk(function.body)):
                    self.bouncing.add(function.ref)
            for constant in body.constants:
                self.methods[constant].result = _constant_type(constant.value)


def job_parameter(member: Member) -> ir.Var | None:
    """The job that a function is given, which carries the context."""
    params = member.params if isinstance(member, ir.Function) else ()
    return next((param for param in params if param.kind is ir.Kind.JOB), None)


def unused_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _returns_bool(function: ir.Function) -> bool:
    results = set(facts.returned(function.body))
    # The value of a `try` passes through `any`.
    tries = (node for node in facts.walk(function.body) if isinstance(node, ir.Try))
    is_tried = not results.isdisjoint(facts.returned(tuple(tries)))
    return bool(results) and not is_tried and facts.is_predicate(function)


def _constant_type(value: ir.Expr) -> str:
    match value:
        case ir.Literal(value=bool()):
            return go.BOOL
        case ir.Literal(value=int(number)) if abs(number) < 2**63:
            return go.INT
        case ir.Literal(value=str()):
            return go.STRING
    return go.ANY

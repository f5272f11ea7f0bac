"""The Go names and signatures of a program's functions, which every handler file must agree on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from oban2ojs import ir
from oban2ojs.emit.go import (
    associations,
    callbacks,
    constants,
    fallible,
    holding,
    literals,
    logs,
    shapes,
)
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.args import ArgsStruct, keys_read
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.shapes import Shape
from oban2ojs.emit.go.stops import Stops, bouncing_calls
from oban2ojs.emit.go.usage import Member, reached, usage_of
from oban2ojs.emit.names import ModuleNames
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.modules import shared_modules
from oban2ojs.ir.rewrite import with_type
from oban2ojs.parsing.go import parse
from oban2ojs.stdlib import library

# `go vet` insists on the standard library's signature for methods with these names.
_STANDARD_METHODS = frozenset(
    {"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune", "UnmarshalJSON"}
    | {"UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte"}
)

Signature = tuple[tuple[str, ...], str]  # the Go types of its parameters, and its results


@dataclass(slots=True)
class Method:
    """In a shared module it is a plain function."""

    module: str
    name: str
    takes_context: bool = False
    parameters: list[str] = field(default_factory=list)  # the Go types of the Elixir's own
    shape: Shape = shapes.UNTYPED
    args: ArgsStruct | None = None  # its last parameter, if the runtime calls it

    @property
    def signature(self) -> Signature:
        args = [self.args.name] if self.args else []
        return (*[go.CONTEXT] * self.takes_context, *self.parameters, *args), self.shape.results


class Symbols:
    def __init__(
        self,
        program: ir.Program,
        models: Models,
        workers: ModuleNames,
        kept: Collection[str],
        code: Iterable[str],
        has_untyped: bool,
        still_shared: Collection[Member] = (),
    ) -> None:
        """`kept` are the modules whose files are edited, and `code` the user's files there.
        `has_untyped` says that some port is untyped."""
        self.workers, self.models = workers, models
        plain = shared_modules(program)
        self.modules: dict[str, ir.Module] = {**program.workers, **plain}
        self._prefixes = ModuleNames(plain)
        self._plain = plain.keys()
        self.functions = {f.ref: f for body in self.modules.values() for f in body.functions}
        self.methods: dict[Member, Method] = {}
        self.members: dict[str, list[Member]] = {}  # by module, in the order of its file
        self.unread_associations = associations.unread(self.functions.values())
        self.stops = Stops(self.functions)
        # Calls that are returned to be made by `ex.Trampoline`, and the functions that hold them.
        self.bounces: set[ir.Call] = set()
        self.bouncing: set[ir.Ref] = set()
        self.callbacks: dict[ir.Var, ty.Function] = {}
        # Untyped code may take any closure that it meets for a `func(any) any`.
        self.closures_return_errors = not has_untyped and not any(
            function.is_untyped for function in self.functions.values()
        )
        # Code in other files calls these, so their signatures must not follow their bodies.
        self.shared: set[Member] = set(still_shared)
        # The parameters that take what a call gave, each as a result and an error.
        self.results: dict[ir.Var, Shape] = {}
        self._kept = kept
        self._written = {
            key: one.signature for text in code for key, one in parse(text).functions.items()
        }
        self._types = {workers.pascal(module) for module in program.workers}
        self._raising: set[Member] = set()
        self._entries: set[Member] = set()
        self._timeouts: set[Member] = set()
        self._schemas = {module for module, body in program.workers.items() if body.args_schema}
        members: list[Member] = [*self.functions.values()]
        members += (constant for body in self.modules.values() for constant in body.constants)
        self.usage = {member: usage_of(member, self.functions, self.stops) for member in members}
        self.unnamed = {
            var: one for usage in self.usage.values() for var, one in usage.unnamed.items()
        }
        called = {member for usage in self.usage.values() for member in usage.members}
        for body in program.workers.values():
            self._name_members(body, called)
        # What a variable must not hide.
        self.plain_names = self._name_plain(plain.values())
        self.running_jobs = {
            param
            for one in self.methods
            if isinstance(one, ir.Function) and not one.is_untyped
            for param in one.params
            if param.kind is ir.Kind.JOB
        }
        self.rescued = self._under_a_try()
        callers: dict[Member, list[Member]] = {member: [] for member in self.methods}
        for member, usage in self.usage.items():
            for callee in usage.members:
                callers[callee].append(member)
        self.with_log_metadata = self._with_log_metadata(callers)
        for member, usage in self.usage.items():
            usage.needs_context |= (
                usage.logs and self.methods[member].module in self.with_log_metadata
            )
        self._choose_signatures(program, callers)
        # The attributes that are constants, with the members that read each.
        self.readers: dict[ir.Constant, set[Member]] = {
            member: set()
            for member in members
            if isinstance(member, ir.Constant) and constants.value_of(member.value)
        }
        for member, usage in self.usage.items():
            for constant in self.readers.keys() & usage.members:
                self.readers[constant].add(member)

    def receiver_type(self, module: str) -> str:
        """Empty for a shared module."""
        return "" if module in self._plain else self.workers.pascal(module)

    def args_type(self, worker: str) -> str:
        name = self.workers.pascal(worker)
        return f"{name}_Args" if f"{name}Args" in self._types else f"{name}Args"

    def is_missing(self, function: ir.Function) -> bool:
        """Whether the function's file was edited, and does not have it as others call it."""
        method = self.methods[function]
        if method.module not in self._kept:
            return False
        return self._written.get(self._key(method)) != method.signature

    def changed(self, earlier: Mapping[tuple[str, str], Signature]) -> set[Member]:
        """The methods that had these signatures, by type and name, and now have others."""
        return {
            member
            for member, method in self.methods.items()
            if earlier.get(self._key(method), method.signature) != method.signature
        }

    def _key(self, method: Method) -> tuple[str, str]:
        return self.receiver_type(method.module), method.name

    def closure_of(self, value: ir.Expr) -> ir.Closure | None:
        """If it is written where it is used."""
        value = value.var if isinstance(value, ir.Narrowed) else value
        found = self.unnamed.get(value) if isinstance(value, ir.Var) else value
        return found if isinstance(found, ir.Closure) else None

    def constant_name(self, constant: ir.Constant) -> str | None:
        """At the package's level. None for one that the only method to read it declares."""
        if len(self.readers[constant]) == 1:
            return None
        return self.variable_name(constant)

    def variable_name(self, constant: ir.Constant) -> str:
        worker, name = self._key(self.methods[constant])
        if not worker:
            return name
        # Without the underscore, it could be the name of another worker's.
        is_ambiguous = any(other != worker and other.startswith(worker) for other in self._types)
        return f"{worker[0].lower()}{worker[1:]}{'_' * is_ambiguous}{name[0].upper()}{name[1:]}"

    def args_of(self, function: ir.Function) -> tuple[ir.Var, ArgsStruct] | None:
        """The job that a function is given, and a struct that its args are sure to fit."""
        own = self.methods[function]
        for member in [function] if own.args else self.members[own.module]:
            struct = self.methods[member].args
            if struct and (job := _job_with(function, ty.Job(struct.type))):
                return job, struct
        return None

    def parameter_type(self, var: ir.Var) -> str:
        if var in self.results:
            return self.results[var].results.strip("()")
        if var in self.callbacks:
            return shapes.parameter_type(self.callbacks[var], self.models)
        return go.JOB if var.kind is ir.Kind.JOB else self.models.holder(var.type)

    def can_raise(self, body: ir.Block) -> bool:
        return fallible.can_raise(body, self._raises)

    def _under_a_try(self) -> set[Member]:
        """The functions that have a `try`, and those that they reach."""
        trying = (
            function
            for function in self.functions.values()
            if any(isinstance(node, ir.Try) for node in facts.walk(function.body))
        )
        return reached(trying, lambda member: self.usage[member].members)

    def _with_log_metadata(self, callers: dict[Member, list[Member]]) -> set[str]:
        """The modules whose code may log in a job that has set metadata."""
        setting = (member for member, usage in self.usage.items() if usage.sets_log_metadata)
        around = {self.methods[member].module for member in reached(setting, callers.__getitem__)}
        members = (member for module in around for member in self.members[module])
        running = reached(members, lambda member: self.usage[member].members)
        return {self.methods[member].module for member in running}

    def reaches_ports(self, closure: ir.Closure) -> bool:
        """Whether it matters in which context the closure runs."""
        return any(
            isinstance(node, ir.PortCall | ir.Apply)
            or (isinstance(node, ir.LibraryCall) and library.has(node.target, "context"))
            or (
                isinstance(node, ir.Call)
                and self.methods[self.functions[node.target]].takes_context
            )
            for node in facts.walk(closure.body)
            if not logs.as_slog(node)
        )

    def loop_of(self, call: ir.LibraryCall) -> ir.Closure | None:
        """The body of a call that becomes a loop, so that errors can return and types stay."""
        closure = self._as_body(call)
        if not closure:
            return None
        is_typed = isinstance(self.models.holder(call.args[0].type), holding.Slice | holding.Many)
        return closure if is_typed or self.can_raise(closure.body) else None

    def _as_body(self, call: ir.LibraryCall) -> ir.Closure | None:
        closure = self.closure_of(call.args[-1]) if call.args else None
        return closure if closure and fallible.may_loop(call, closure) else None

    def _raises(self, node: facts.Node) -> bool:
        if isinstance(node, ir.LibraryCall):
            closure = self._as_body(node)
            return bool(closure and self.can_raise(closure.body))
        return isinstance(node, ir.Call) and self.functions[node.target] in self._raising

    def _name_members(self, body: ir.WorkerBody, called: set[Member]) -> None:
        names: dict[Member, str] = {}
        for function in body.entries:
            entry = function
            if not function.is_untyped and (function in called or function.loops):
                # The runtime's signature would not suit its other callers.
                entry = _calling(function)
                self.usage[entry] = usage_of(entry, self.functions, self.stops)
            self._entries.add(entry)
            names[entry] = literals.exported(function.identifier)
            if function is body.perform:
                names[entry] = "Perform"
            elif function is body.timeout:
                names[entry] = "Timeout"
                self._timeouts |= {entry, function}
            names.setdefault(function, literals.unexported(function.identifier))
        for function in body.producers:
            names[function] = literals.exported(function.identifier)
        for function in body.helpers:
            names[function] = literals.unexported(function.identifier)
        for constant in body.constants:
            names[constant] = literals.unexported(constant.name)
        taken = {"Timeout", *_STANDARD_METHODS}
        for member, name in names.items():
            if not (name == "Timeout" and member in self._timeouts):
                if isinstance(member, ir.Constant) and name in taken:
                    name += "Value"
                name = unused_name(name, taken)
            self.methods[member] = Method(body.module, name)
        self.members[body.module] = list(names)

    def _name_plain(self, modules: Iterable[ir.Module]) -> set[str]:
        """Each starts with its module's name, since all share the handlers' package."""
        wishes: dict[Member, tuple[str, str, str]] = {}
        for module in modules:
            own = self.members[module.module] = [*module.functions, *module.constants]
            for member in own:
                prefix = self._prefixes.pascal(module.module)
                if not (isinstance(member, ir.Function) and member.public):
                    prefix = prefix[0].lower() + prefix[1:]
                word = member.identifier if isinstance(member, ir.Function) else member.name
                wishes[member] = module.module, prefix, literals.exported(word)
        homes: dict[str, set[str]] = defaultdict(set)
        for name, prefix, word in wishes.values():
            homes[prefix + word].add(name)
        for type in self._types:
            homes[type].add("")
            homes[f"{type}Args"].add("")
        for member, method in self.methods.items():
            if isinstance(member, ir.Constant):
                type, word = self._key(method)
                homes[f"{type[0].lower()}{type[1:]}{word[0].upper()}{word[1:]}"].add("")
        taken: set[str] = set()
        for member, (name, prefix, word) in wishes.items():
            wish = prefix + "_" * (len(homes[prefix + word]) > 1) + word
            wish += "Value" * (isinstance(member, ir.Constant) and wish in taken)
            self.methods[member] = Method(name, unused_name(wish, taken))
        return taken

    def _choose_signatures(self, program: ir.Program, callers: dict[Member, list[Member]]) -> None:
        shared = self.shared
        shared |= {f for body in program.workers.values() for f in body.producers}
        for member, usage in self.usage.items():
            for callee in usage.members:
                if self.methods[callee].module != self.methods[member].module:
                    shared.add(callee)
        for body in self.modules.values():
            private = [function for function in body.helpers if function not in shared]
            self.bounces |= (bounces := bouncing_calls(private))
            if bounces:
                self.bouncing |= {
                    f.ref for f in private if bounces.intersection(facts.walk(f.body))
                }
        typed = {
            function
            for function in self.methods
            if isinstance(function, ir.Function)
            and not (function.is_untyped or function.ref in self.bouncing)
        }
        self.callbacks = callbacks.find(program, self.functions, typed - shared - self._entries)
        applied = {var for usage in self.usage.values() for var in usage.applied}
        for var in self.callbacks.keys() & self.unnamed.keys():
            del (self.unnamed if var in applied else self.callbacks)[var]
        outcomes = self._outcomes(typed, shared, callers)
        fixed = shared | outcomes | (self._entries - self._timeouts)
        self._find_raising(typed, fixed, callers)
        self._pass_contexts(shared | (fixed & typed), callers)
        for member, method in self.methods.items():
            if isinstance(member, ir.Constant):
                held = self.models.holder(member.value.type)
                method.shape = shapes.plain(member.value.type, held, raises=False)
            elif member not in typed:
                method.parameters = [_untyped(param) for param in member.params]
            else:
                self._sign(member, method, member in shared)
                method.shape = shapes.OUTCOME if member in outcomes else method.shape

    def _outcomes(
        self, typed: set[ir.Function], shared: set[Member], callers: dict[Member, list[Member]]
    ) -> set[Member]:
        """The functions after which the job does nothing more, so that they may note its result."""
        awaited = {member for usage in self.usage.values() for member in usage.awaited}
        entries = (self._entries - self._timeouts) & typed
        found: set[Member] = {f for f in typed - shared - awaited - self._timeouts if callers[f]}
        while others := {f for f in found if set(callers[f]) - found - entries}:
            found -= others
        return found | entries

    def _find_raising(
        self, typed: set[ir.Function], fixed: set[Member], callers: dict[Member, list[Member]]
    ) -> None:
        self._raising = fixed & typed
        pending: list[Member] = list(typed)
        while pending:
            member = pending.pop()
            is_open = isinstance(member, ir.Function) and member in typed
            if is_open and member not in self._raising and self.can_raise(_body(member)):
                self._raising.add(member)
                pending += callers[member]

    def _pass_contexts(self, always: set[Member], callers: dict[Member, list[Member]]) -> None:
        pending = [m for m, usage in self.usage.items() if usage.needs_context or m in always]
        for member in reached(pending, lambda one: () if context_job(one) else callers[one]):
            self.methods[member].takes_context = not context_job(member)

    def _sign(self, function: ir.Function, method: Method, is_shared: bool) -> None:
        raises, holder = function in self._raising, self.models.holder
        # The body of a `try` has one result at most.
        spreads = not is_shared and not any(
            isinstance(n, ir.Try) for n in facts.walk(function.body)
        )
        method.shape = shapes.shape_of(function.signature, self.models, raises, spreads)
        for param in () if is_shared or function.loops else function.params:
            if shape := shapes.held_apart(param.type, self.models):
                self.results[param] = shape
        method.parameters = list(map(self.parameter_type, function.params))
        if not is_shared and any(map(_grows_a_list, facts.walk(function.body))):
            # Converting the whole list for each new item would take quadratic time.
            method.parameters = list(map(_as_list, method.parameters))
            method.shape = shapes.shape_of(function.signature, self.models, raises, spreads=False)
            method.shape = replace(method.shape, held=_as_list(method.shape.held))
        if function in self._timeouts:
            is_span = function in self._entries and function.result is ty.INT
            is_span &= all(map(constants.is_duration, facts.returned(function.body)))
            held = holding.DURATION if is_span else holder(function.result)
            method.shape = shapes.plain(function.result, held, raises)
        job = function.params[0].type if function in self._entries else None
        readers = [f for f in self.members[method.module] if _job_with(f, job)] if job else []
        keys = [key for reader in readers for key in keys_read(_body(reader))]
        if (
            isinstance(job, ty.Job)
            and isinstance(job.args, ty.Args)
            and (keys or job.args != ty.Args())
        ):
            name = self.args_type(method.module)
            if method.name != "Perform" or method.module in self._schemas:
                name = f"{name}_{method.name}"
            method.args = ArgsStruct(name, job.args, keys, self.models)


def context_job(member: Member) -> ir.Var | None:
    """The job that an untyped function is given, which carries the context."""
    params = member.params if isinstance(member, ir.Function) and member.is_untyped else ()
    return next((param for param in params if param.kind is ir.Kind.JOB), None)


def _job_with(member: Member, type: ty.Type) -> ir.Var | None:
    params = member.params if isinstance(member, ir.Function) else ()
    return next((one for one in params if one.kind is ir.Kind.JOB and one.type == type), None)


def _body(member: Member) -> ir.Block:
    return member.body if isinstance(member, ir.Function) else ()


def _calling(function: ir.Function) -> ir.Function:
    job = ir.Var("job", ir.Kind.JOB, uses=1, type=function.params[0].type)
    call = with_type(ir.Call(function.ref, (job,)), function.result)
    body = (ir.Return(call),)
    return replace(function, params=(job,), body=body, doc="", loops=False, recursive=False)


def _untyped(param: ir.Var) -> str:
    return go.JOB if param.kind is ir.Kind.JOB else go.ANY


def _grows_a_list(node: facts.Node) -> bool:
    return isinstance(node, ir.ListOf | ir.ListPattern) and isinstance(
        node.tail, ir.Var | ir.Narrowed | ir.Call
    )


def _as_list(held: str) -> str:
    return go.LIST if isinstance(held, holding.Slice) else held

"""IR expressions as Go expressions."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from inspect import cleandoc

from oban2ojs import ir
from oban2ojs.emit.go import literals, logic, logs, operators, pipelines, stops, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scopes import FIXED
from oban2ojs.emit.go.symbols import Member, Symbols
from oban2ojs.ir import facts
from oban2ojs.stdlib import library

JOB = "*runtime.Job"
_JOB_FIELDS = {
    "args": ("Args", go.ANY),
    "meta": ("Meta", go.ANY),
    "id": ("ID", go.ANY),
    "tags": ("Tags", go.ANY),
    "attempt": ("Attempt", go.INT),
    "max_attempts": ("MaxAttempts", go.INT),
    "priority": ("Priority", go.INT),
    "queue": ("Queue", go.STRING),
    "worker": ("Worker", go.STRING),
}


class Expressions(ABC):
    """Translates the expressions of one method, and knows what its variables have become."""

    def __init__(
        self,
        worker: str,
        symbols: Symbols,
        ports: Mapping[ir.Ref, str],
        variables: Collection[ir.Ref],
    ) -> None:
        """`ports` has the qualified Go name of each port that the worker calls, and `variables`
        those that the user has declared with `var`."""
        self.worker = worker
        self.symbols = symbols
        self.ports = ports
        self.variables = variables
        self.receiver = go.Variable("w", symbols.workers.pascal(worker), FIXED)
        self.context = go.Variable("ctx", "context.Context", FIXED)
        self.bound: dict[ir.Var, go.Expr] = {}
        # Closures that have a name only because the IR keeps statements out of expressions.
        self.unnamed: dict[ir.Var, ir.Closure] = {}
        # What must stand before the statement now being translated.
        self.preamble: go.Block = []
        # What each enclosing `catch` caught.
        self.caught: list[go.Variable] = []

    @abstractmethod
    def closure(self, node: ir.Closure) -> go.Expr: ...

    def declare(self, var: ir.Var, type: str = go.ANY) -> go.Variable:
        name = literals.unexported(var.name)
        variable = go.Variable(name, JOB if var.kind is ir.Kind.JOB else type, var.name)
        self.bound[var] = variable
        return variable

    def each(self, nodes: Iterable[ir.Expr]) -> list[go.Expr]:
        return [self.value(node) for node in nodes]

    def test(self, node: ir.Expr) -> go.Expr:
        return truthy(self.value(node))

    def value(self, node: ir.Expr) -> go.Expr:
        match node:
            case ir.Var():
                return (
                    self.closure(self.unnamed[node]) if node in self.unnamed else self.bound[node]
                )
            case ir.Narrowed(inner) | ir.Checked(inner):
                return self.value(inner)
            case ir.Literal(value=str(text)):
                return values.concatenation(values.pieces(text))
            case ir.Literal():
                return values.scalar(node.value)
            case ir.Atom():
                return values.atom(node.name)
            case ir.LibraryCall():
                return self._library_call(node)
            case ir.Call():
                return self._function_call(node)
            case ir.Constant():
                return self._call(node, ())
            case ir.PortCall():
                return self._port_call(node)
            case ir.Field():
                return go.call("ex.Field", self.value(node.subject), values.string(node.name))
            case ir.Interpolation():
                return values.concatenation(
                    [p for part in _joined(node.parts) for p in self._text(part)]
                )
            case ir.Binary():
                return operators.binary(
                    node.operator, self.value(node.left), self.value(node.right)
                )
            case ir.Closure():
                return self.closure(node)
            case ir.Apply():
                return self._apply(node)
            case ir.Hole():
                return go.call("ex.Hole", self.not_ported(node.what, node.source))
            case ir.Logic() | ir.Not() | ir.Truthy() | ir.Default() | ir.Attempt():
                return self._logic(node)
            case ir.JobField() | ir.JobStruct() | ir.CastJob() | ir.NewJob():
                return self._job(node)
            case ir.OrElse() | ir.Shortened():
                raise AssertionError("made by passes that do not run for Go")
        return self._collection(node)

    def stop_if_done(self) -> go.Statement:
        return go.Simple("", go.call("ex.StopIfDone", self.context))

    def _library_call(self, node: ir.LibraryCall) -> go.Expr:
        context: list[go.Expr] = [self.context] * library.has(node.target, "context")
        arguments = self.each(node.args)
        if stops.is_resource(node):
            # It may poll for ever without giving an item, and its last function is an `after`.
            arguments[1:] = map(self._stoppable, arguments[1:])
        call = operators.library_call(node.target, context + arguments)
        if node not in self.symbols.stops.calls:
            return call
        if node.target.module != "Kernel":
            return self._stoppable(call)
        self._look_first()
        return call

    def _stoppable(self, source: go.Expr) -> go.Expr:
        return go.call("ex.Stoppable", self.context, source, pure=True)

    def _look_first(self) -> None:
        """Once, however many calls of the statement ask for it."""
        match self.preamble:
            case [*_, go.Simple(value=go.Call(function=go.Name(text="ex.StopIfDone")))]:
                return
        self.preamble.append(self.stop_if_done())

    def _function_call(self, node: ir.Call) -> go.Expr:
        call = self._call(self.symbols.functions[node.target], node.args)
        if node in self.symbols.bounces:
            later = go.Func([], go.ANY, [go.Simple("return", call)])
            return go.call("ex.TailCall", later, pure=True)
        return go.call("ex.Trampoline", call) if node.target in self.symbols.bouncing else call

    def _port_call(self, node: ir.PortCall) -> go.Expr:
        port, args = self.ports[node.target], self.each(node.args)
        if node.target in self.variables:
            # ex.Port knows a function by its name, which a variable's value does not have.
            direct = go.call(port, self.context, *args)
            call = go.call("ex.Checked", values.string(str(node.target)), direct)
        else:
            call = go.call("ex.Port", self.context, go.Name(port), *args)
        call.gives = pipelines.result_name(node.target.name.rstrip("!"))
        return call

    def not_ported(self, what: str, source: str) -> go.Expr:
        self.preamble += [go.Comment(f"TODO: port this by hand.\n{cleandoc(source)}")]
        return go.call("ex.NotPorted", values.string(what), pure=True)

    def _text(self, part: str | ir.Expr) -> list[go.Expr]:
        if isinstance(part, str):
            return values.pieces(part) if part else []
        return operators.text(self.value(part))

    def _logic(self, node: ir.Logic | ir.Not | ir.Truthy | ir.Default | ir.Attempt) -> go.Expr:
        match node:
            case ir.Logic():
                join = logic.both if node.operator == "and" else logic.either
                return join(self.test(node.left), self.test(node.right))
            case ir.Not():
                return logic.negate(self.test(node.operand))
            case ir.Truthy():
                operand = self.value(node.operand)
                if node.strict and operand.type != go.BOOL:
                    return go.call("ex.Boolean", operand, type=go.BOOL)
                return truthy(operand)
            case ir.Default():
                return go.call(
                    "ex.Or", self.value(node.value), self.value(node.fallback), pure=True
                )
        guard = go.Func([], go.BOOL, [go.Simple("return", self.test(node.test))])
        return go.call("ex.Guard", guard, type=go.BOOL, pure=True)

    def _collection(
        self, node: ir.ListOf | ir.TupleOf | ir.MapOf | ir.MapUpdate | ir.ExceptionOf | ir.BinaryOf
    ) -> go.Expr:
        match node:
            case ir.ListOf():
                return self._list(node)
            case ir.TupleOf(items=(ir.Atom(name=tag), payload)) if tag in values.TAGGED:
                type, field = values.TAGGED[tag]
                return go.Composite(type, [self.value(payload)], [go.Name(field)])
            case ir.TupleOf(items=(first, _)) if _may_be_tag(first):
                return go.call("ex.Pair", *self.each(node.items), pure=True)
            case ir.TupleOf():
                return go.Composite("ex.Tuple", self.each(node.items))
            case ir.MapOf(struct=None):
                return self._pairs("ex.NewMap", [], node.entries, "ex.Map")
            case ir.MapOf(struct=str(module)):
                return self._pairs("ex.NewStruct", [values.string(module)], node.entries, "ex.Map")
            case ir.MapUpdate():
                update = self._pairs("ex.Update", [self.value(node.base)], node.entries, "ex.Map")
                update.pure = False
                return update
            case ir.ExceptionOf():
                return self.named_pairs(
                    "ex.NewException", [values.string(node.module)], node.fields, go.ANY
                )
        assert isinstance(node, ir.BinaryOf)
        return values.concatenation(
            [
                go.Call(go.Postfix(segment(layout), ".Pack"), [self.value(part)], go.STRING)
                for part, layout in node.parts
            ]
        )

    def _list(self, node: ir.ListOf) -> go.Expr:
        if node.tail is not None:
            items, tail = self.each(node.items), self.value(node.tail)
            if len(items) == 1:
                return go.call("ex.Cons", items[0], tail, type=go.LIST)
            return operators.binary("++", go.Composite(go.LIST, items), tail)
        if entries := logs.keyword_entries(node):
            return self.named_pairs("ex.Keyword", [], entries, go.LIST)
        return go.Composite(go.LIST, self.each(node.items))

    def named_pairs(
        self, name: str, leading: list[go.Expr], entries: Iterable[tuple[str, ir.Expr]], type: str
    ) -> go.Call:
        """A call whose last arguments are names, each followed by its value."""
        return self._pairs(name, leading, ((ir.Literal(key), item) for key, item in entries), type)

    def _pairs(
        self,
        name: str,
        leading: list[go.Expr],
        entries: Iterable[tuple[ir.Expr, ir.Expr]],
        type: str,
    ) -> go.Call:
        pairs = self.each(part for entry in entries for part in entry)
        return go.Call(go.Name(name), leading + pairs, type, pure=True, pairs_from=len(leading))

    def _job(self, node: ir.JobField | ir.JobStruct | ir.CastJob | ir.NewJob) -> go.Expr:
        if isinstance(node, ir.NewJob):
            policy = self.symbols.workers.pascal(node.worker) if node.worker else "Tables.Bare()"
            arguments = self.each(filter(None, (node.args, node.options)))
            name = "runtime.NewBatch" if node.batch else "runtime.ObanNew"
            return go.Call(
                go.Name(name), [go.Name(f"policies.{policy}"), *arguments], gives="newJob"
            )
        job = self.value(node.job)
        if isinstance(node, ir.JobStruct):
            return go.Call(go.Postfix(job, ".Struct"), [], pure=True)
        if isinstance(node, ir.CastJob):
            cast = f"ex.CastArgs[{self.symbols.args_type(self.worker)}]"
            return go.Call(
                go.Postfix(job, ".WithArgs"), [go.call(cast, go.Postfix(job, ".Args"))], JOB
            )
        if node.name in _JOB_FIELDS:
            field, type = _JOB_FIELDS[node.name]
            return go.Postfix(job, f".{field}", type)
        return go.Call(go.Postfix(job, ".Field"), [values.string(node.name)], pure=True)

    def _call(self, member: Member, args: tuple[ir.Expr, ...]) -> go.Expr:
        method = self.symbols.methods[member]
        receiver: go.Expr = self.receiver
        if method.worker != self.worker:
            receiver = go.Composite(self.symbols.workers.pascal(method.worker), [])
            if isinstance(member, ir.Function) and self.symbols.is_missing(member):
                note = (
                    f"Add {method.name} to the edited handler of {method.worker}, and call it here."
                )
                return go.call("ex.Hole", self.not_ported(str(member.ref), note))
        context: list[go.Expr] = [self.context] * method.takes_context
        arguments = context + self.each(args)
        pure = isinstance(member, ir.Constant) and facts.is_pure(member.value)
        call = go.Call(go.Postfix(receiver, f".{method.name}"), arguments, method.result, pure)
        if isinstance(member, ir.Function):
            call.gives = pipelines.result_name(member.identifier)
        return call

    def _apply(self, node: ir.Apply) -> go.Expr:
        function, arguments = self.value(node.function), self.each(node.args)
        if node in self.symbols.stops.calls:
            self._look_first()
        if function.type == f"func({', '.join([go.ANY] * len(arguments))}) any":
            return go.Call(function, arguments)
        return go.call("ex.Call", function, *arguments)


def truthy(value: go.Expr) -> go.Expr:
    return value if value.type == go.BOOL else go.call("ex.Truthy", value, type=go.BOOL, pure=True)


def segment(layout: ir.Segment) -> go.Expr:
    if layout.size is None:
        return go.Name("ex.CodePoint" if layout.kind == "utf8" else "ex.AllBytes")
    kind = "Bytes" if layout.kind == "binary" else "Signed" if layout.signed else "Unsigned"
    return go.Name(f"ex.{kind}({layout.size})" + ".LittleEndian()" * layout.little_endian)


def _joined(parts: tuple[str | ir.Expr, ...]) -> list[str | ir.Expr]:
    """The parts of a string, with an atom such as `__MODULE__` written into the text around it."""
    joined: list[str | ir.Expr] = []
    for part in parts:
        text = part.name if isinstance(part, ir.Atom) else part
        if isinstance(text, str) and joined and isinstance(joined[-1], str):
            joined[-1] += text
        else:
            joined.append(text)
    return joined


def _may_be_tag(first: ir.Expr) -> bool:
    """Whether a pair that starts with this could be one of those that `ex` holds as a struct."""
    if isinstance(first, ir.Atom | ir.Literal):
        return False
    return facts.kind_of(first) in (ir.Kind.ANY, ir.Kind.ATOM)

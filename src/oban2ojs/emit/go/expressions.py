"""IR expressions as Go expressions."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import (
    calls,
    constants,
    holding,
    lists,
    literals,
    logic,
    loops,
    natives,
    operators,
    shapes,
    stops,
    times,
    values,
)
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope, settled
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.known import is_statement
from oban2ojs.stdlib import library

_LAZY = ("each", "filter", "flat_map", "map", "reject")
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


class Expressions(Scope):
    def test(self, node: ir.Expr) -> go.Expr:
        is_boolean = self.holder(node.type) == go.BOOL
        value = self.exact(node) if is_boolean else self.typed(node)
        if value.type == go.ANY and not lattice.overlaps(node.type, ty.FALSE):
            if isinstance(node, ir.Var | ir.Narrowed) and not lattice.overlaps(node.type, ty.NIL):
                return go.TRUE
            return logic.negate(logic.is_exactly(value, go.NIL))
        return logic.truthy(value)

    def typed(self, node: ir.Expr) -> go.Expr:
        if made := calls.invocation(self, node):
            return calls.value_of(self, made)
        if closure := self.symbols.closure_of(node):
            if self.symbols.closures_return_errors and self.symbols.reaches_ports(closure):
                return go.call(
                    "ex.Closure", self.context, calls.taking_context(self, closure), pure=True
                )
            return self._function_value(closure)
        match node:
            case ir.Var():
                return self._read(node, node)
            case ir.Narrowed(var):
                return self._read(var, node)
            case ir.Checked():
                return self._checked(node)
            case ir.Literal(value=str(text)):
                return values.concatenation(values.pieces(text))
            case ir.Literal():
                return values.scalar(node.value)
            case ir.Atom():
                return values.atom(node.name)
            case ir.LibraryCall():
                return natives.library_call(self, node) or self._library_call(node)
            case ir.Constant():
                return self._attribute(node)
            case ir.Field():
                return natives.field(self, node)
            case ir.Interpolation():
                parts = self.ordered(partial(self._text, one) for one in _joined(node.parts) if one)
                return values.concatenation([p for part in parts for p in logic.terms(part, "+")])
            case ir.Binary():
                return self._binary(node)
            case ir.Apply():
                return self._apply(node)
            case ir.Hole():
                return go.call("ex.Hole", self.not_ported(node.what, node.source))
            case ir.Logic() | ir.Not() | ir.Truthy() | ir.Default() | ir.Attempt():
                return self._logic(node)
            case ir.JobField() | ir.JobStruct() | ir.CastJob() | ir.NewJob():
                return self._job(node)
            case ir.OrElse() | ir.Shortened() | ir.Call() | ir.PortCall() | ir.Closure():
                raise AssertionError("taken above, or made by passes that do not run for Go")
            case ir.Planned():
                raise AssertionError("a query is compiled as it is lowered")
        return self._collection(node)

    def _attribute(self, node: ir.Constant) -> go.Expr:
        if is_statement(node):
            return go.Name(self.symbols.variable_name(node))
        value = constants.value_of(node.value)
        if not value:
            return calls.method_call(self, node, ()).call
        if name := self.symbols.constant_name(node):
            return go.Name(name, value.type)
        local = go.Variable(literals.unexported(node.name), value.type, is_const=True)
        return self.constants.setdefault(node, local)

    def _function_value(self, closure: ir.Closure) -> go.Expr:
        raises = self.symbols.closures_return_errors and self.symbols.can_raise(closure.body)
        return self.closure(
            closure, [go.ANY] * len(closure.params), shapes.plain(ty.ANY, go.ANY, raises)
        )

    def _read(self, var: ir.Var, node: ir.Expr) -> go.Expr:
        if split := self.split_of(node):
            return settled(split.whole, node.type)
        view = self.views.get(var)
        if view and view.type == self.holder(node.type):
            return view
        return settled(self.bound[var], node.type)

    def _checked(self, node: ir.Checked) -> go.Expr:
        value = self.typed(node.value)
        if lattice.fits(node.value.type, node.type):
            return value
        return holding.expected(value, node.source, node.type)

    def _binary(self, node: ir.Binary) -> go.Expr:
        both = (node.left, node.right)
        if made := times.comparison(self, node) or lists.operation(self, node):
            return made
        if node.operator == "*" and node.type is node.left.type is node.right.type is ty.INT:
            factors = self.ordered(partial(self.converted, side, go.INT) for side in both)
            return go.Binary("*", factors[0], factors[1], go.INT)
        held = {self.holder(side.type) for side in both}
        if node.operator == "<>" or (node.operator in ("<", "<=", ">", ">=") and len(held) == 1):
            left, right = self.ordered(partial(self.exact, side) for side in both)
        else:
            left, right = self.ordered(partial(self.typed, side) for side in both)
        if node.operator == "==" and held <= {go.INT, "null.Int"}:
            # Neither is a float, which is all that `==` takes more than `===` does.
            return operators.binary("===", left, right)
        if node.operator == "!=" and held <= {go.INT, "null.Int"}:
            return operators.binary("!==", left, right)
        return operators.binary(node.operator, left, right)

    def _library_call(self, node: ir.LibraryCall) -> go.Expr:
        if self.can_hoist and (closure := self.symbols.loop_of(node)):
            return loops.enum_call(self, node, closure)
        context: list[go.Expr] = [self.context] * library.has(node.target, "context")
        only_calls = library.has(node.target, "eager") or node.target.module == "Stream"
        operands = [
            partial(self._function_value, closure)
            if only_calls and (closure := self.symbols.closure_of(arg))
            else partial(calls.library_argument, self, node, arg)
            for arg in node.args
        ]
        if _calls_back(node) and (closure := self.symbols.closure_of(node.args[-1])):
            operands[-1] = partial(self._callback, closure)
        arguments = self.ordered(operands)
        if stops.is_resource(node):
            # It may poll for ever without giving an item, and its last function is an `after`.
            arguments[1:] = map(self._stoppable, arguments[1:])
        call = operators.library_call(node.target, context + arguments)
        if node not in self.symbols.stops.calls:
            return call
        if node.target.module != "Kernel":
            return self._stoppable(call)
        self.look_first()
        return call

    def _callback(self, closure: ir.Closure) -> go.Expr:
        """The library converts what it takes and gives. A list may be an accumulator, and stays."""
        held = [self.holder(param.type) for param in closure.params]
        held[1:] = (go.ANY if holding.item_of(one) else one for one in held[1:])
        type = closure.type.result if isinstance(closure.type, ty.Function) else ty.ANY
        result = go.ANY if holding.item_of(self.holder(type)) else self.holder(type)
        raises = self.symbols.can_raise(closure.body)
        return self.closure(closure, held, shapes.plain(type, result, raises))

    def _stoppable(self, source: go.Expr) -> go.Expr:
        return go.call("ex.Stoppable", self.context, source, pure=True)

    def _text(self, part: str | ir.Expr) -> go.Expr:
        if isinstance(part, str):
            return values.concatenation(values.pieces(part))
        is_scalar = self.holder(part.type) in (go.STRING, go.INT)
        return values.concatenation(
            natives.text(self.exact(part) if is_scalar else self.typed(part), part.type)
        )

    def _logic(self, node: ir.Logic | ir.Not | ir.Truthy | ir.Default | ir.Attempt) -> go.Expr:
        match node:
            case ir.Logic():
                return self._short_circuit(node)
            case ir.Not():
                return logic.negate(self.test(node.operand))
            case ir.Truthy(operand) if node.strict and self.holder(operand.type) != go.BOOL:
                value = self.value(operand)
                return (
                    value if value.type == go.BOOL else go.call("ex.Boolean", value, type=go.BOOL)
                )
            case ir.Truthy():
                return self.test(node.operand)
            case ir.Default():
                both = (node.value, node.fallback)
                return natives.default(*self.ordered(partial(self.typed, one) for one in both))
        guard = go.Func([], go.BOOL, [go.Simple("return", self.guard(node.test))])
        return go.call("ex.Guard", guard, type=go.BOOL, pure=True)

    def _short_circuit(self, node: ir.Logic) -> go.Expr:
        left = self.test(node.left)
        before, right = self.apart(partial(self.test, node.right))
        if not go.code(before) or not self.can_hoist:
            self.preamble += before
            return (logic.both if node.operator == "and" else logic.either)(left, right)
        holds = go.Variable("holds", go.BOOL)
        is_open = holds if node.operator == "and" else go.Not(holds)
        self.preamble.append(go.Define([holds], left))
        self.preamble.append(go.If(is_open, [*before, go.Assign([holds], [right])]))
        return holds

    def _collection(
        self, node: ir.ListOf | ir.TupleOf | ir.MapOf | ir.MapUpdate | ir.ExceptionOf | ir.BinaryOf
    ) -> go.Expr:
        match node:
            case ir.MapOf() if facts.is_not_loaded(node):
                return go.call("ex.NotLoaded", pure=True)
            case ir.MapOf(struct=str()) if made := self.model(node, self.holder(node.type)):
                return made
            case ir.MapUpdate() if made := natives.update(self, node):
                return made
            case ir.ListOf():
                return self._list(node)
            case ir.TupleOf():
                return values.tuple_of(self.each(node.items))
            case ir.MapOf(struct=None):
                return self._pairs("ex.NewMap", [], node.entries, "ex.Map")
            case ir.MapOf(struct=str(module)):
                return self._pairs("ex.NewStruct", [values.string(module)], node.entries, "ex.Map")
            case ir.MapUpdate():
                entries = self.entry_operands(node.entries, holding.term)
                arguments = self.ordered([partial(self.value, node.base), *entries])
                return go.Call(go.Name("ex.Update"), arguments, "ex.Map", pairs_from=1)
            case ir.ExceptionOf():
                return self.named_pairs(
                    "ex.NewException", [values.string(node.module)], node.fields, go.ANY
                )
        assert isinstance(node, ir.BinaryOf)
        return values.concatenation(self.ordered(partial(self._packed, *one) for one in node.parts))

    def _packed(self, part: ir.Expr, layout: ir.Segment) -> go.Expr:
        return go.Call(go.Postfix(values.segment(layout), ".Pack"), [self.value(part)], go.STRING)

    def _list(self, node: ir.ListOf) -> go.Expr:
        if node.tail is not None:
            *items, tail = self.each((*node.items, node.tail))
            if len(items) == 1:
                return go.call("ex.Cons", items[0], tail, type=go.LIST)
            return operators.binary("++", go.Composite(go.LIST, items), tail)
        if entries := facts.keyword_entries(node):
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
        """These constructors convert typed values by themselves."""
        pairs = self.ordered(self.entry_operands(entries, lambda value: value))
        return go.Call(go.Name(name), leading + pairs, type, pure=True, pairs_from=len(leading))

    def entry_operands(
        self, entries: Iterable[tuple[ir.Expr, ir.Expr]], held: Callable[[go.Expr], go.Expr]
    ) -> Iterator[Callable[[], go.Expr]]:
        """For `ordered`: each key, and its value as `held` gives it."""

        def value(node: ir.Expr) -> go.Expr:
            return held(self.typed(node))

        for key, item in entries:
            yield from (partial(self.value, key), partial(value, item))

    def _job(self, node: ir.JobField | ir.JobStruct | ir.CastJob | ir.NewJob) -> go.Expr:
        if isinstance(node, ir.NewJob):
            policy = self.symbols.workers.pascal(node.worker) if node.worker else "Tables.Bare()"
            if made := calls.new_job(self, node, policy):
                return made
            arguments = self.each(filter(None, (node.args, node.options)))
            name = "runtime.NewBatch" if node.batch else "runtime.ObanNew"
            return go.Call(
                go.Name(name), [go.Name(f"policies.{policy}"), *arguments], gives="newJob"
            )
        if isinstance(node, ir.JobField) and node.name == "args" and node.job in self.job_args:
            return self.job_args[node.job]
        job = self.value(node.job)
        if isinstance(node, ir.JobStruct):
            return go.Call(go.Postfix(job, ".Struct"), [], pure=True)
        if isinstance(node, ir.CastJob):
            cast = f"ex.CastArgs[{self.symbols.args_type(self.module)}]"
            return go.Call(
                go.Postfix(job, ".WithArgs"), [go.call(cast, go.Postfix(job, ".Args"))], go.JOB
            )
        # A job that untyped code made up may lack these.
        if node.name in facts.JOB_TIMES and node.job in self.symbols.running_jobs:
            return go.Postfix(job, f".{literals.exported(node.name)}", holding.TIME)
        if node.name in _JOB_FIELDS:
            field, type = _JOB_FIELDS[node.name]
            return go.Postfix(job, f".{field}", type)
        return go.Call(go.Postfix(job, ".Field"), [values.string(node.name)], pure=True)

    def _apply(self, node: ir.Apply) -> go.Expr:
        function, *arguments = self.each((node.function, *node.args))
        if node in self.symbols.stops.calls:
            self.look_first()
        if function.type == f"func({', '.join([go.ANY] * len(arguments))}) any":
            return go.Call(function, arguments)
        return go.call("ex.Call", function, *arguments)


def _calls_back(node: ir.LibraryCall) -> bool:
    """Whether a closure that is its last argument is only ever called, and never handed on."""
    if stops.is_resource(node) or len(node.args) < 2:
        return False
    module, name, _ = node.target
    return library.has(node.target, "eager") or (module == "Stream" and name in _LAZY)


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

"""IR statements as Go statements."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import (
    calls,
    exits,
    failures,
    holding,
    literals,
    logs,
    loops,
    matches,
    natives,
    pipelines,
    shapes,
    values,
)
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.app import App
from oban2ojs.emit.go.expressions import Expressions
from oban2ojs.emit.go.naming import FIXED
from oban2ojs.emit.go.shapes import Shape, Split
from oban2ojs.emit.go.symbols import Method, Symbols
from oban2ojs.ir import facts


class Translator(Expressions):
    """Translates one method."""

    _parameters: tuple[go.Variable, ...] = ()  # those that a tail call assigns
    _accumulators: frozenset[ir.Var] = frozenset()  # what a loop assigns
    _changing: frozenset[ir.Var] = frozenset()  # what is assigned after it was read

    def __init__(self, module: str, symbols: Symbols, app: App) -> None:
        super().__init__(module, symbols, app)
        self._apart: dict[ir.Var, tuple[Shape, list[go.Variable]]] = {}

    def method(self, function: ir.Function, method: Method) -> go.Func:
        self.may_be_rescued = function in self.symbols.rescued
        parameters: list[go.Variable] = []
        for param, held in zip(function.params, method.parameters, strict=True):
            shape = self.symbols.results.get(param)
            parameters += (
                self._declare_apart(param, shape) if shape else [self.declare(param, held)]
            )
        start: go.Block = []
        if not function.loops and (found := self.symbols.args_of(function)):
            job, struct = found
            args, self.job_args[job] = (
                go.Variable("args", struct.name),
                go.Postfix(self.bound[job], ".Args"),
            )
            self.typed_args[self.job_args[job]] = (args, struct)
            if method.args:
                parameters.append(args)
            else:
                cast = go.call(
                    f"runtime.ArgsOf[{struct.name}]", self.bound[job], type=args.type, pure=True
                )
                start.append(go.Define([args], cast))
        turns = (node for node in facts.walk(function.body) if isinstance(node, ir.Loop))
        assigned = (node for node in facts.walk(turns) if isinstance(node, ir.Assign))
        self._accumulators = frozenset(node.var for node in assigned)
        self._changing = frozenset(_read_before_assigned(function.body))
        self._parameters = tuple(parameters) if function.loops else ()
        with self.giving(method.shape):
            body = start + self.look(function) + self.block(function.body)
        # Its calls of itself, in tail position, become turns of a loop.
        return go.Func(parameters, method.shape.results, [go.For(body)] if function.loops else body)

    def _declare_apart(self, var: ir.Var, shape: Shape) -> list[go.Variable]:
        name = literals.unexported(var.name)
        value = go.Variable(name, shape.held) if shape.held else None
        err = go.Variable("failure", holding.ERROR)
        self.splits[var] = Split(shape, value, err)
        self._apart[var] = shape, [*filter(None, [value]), err]
        return self._apart[var][1]

    def constant(self, constant: ir.Constant, shape: Shape) -> go.Func:
        with self.giving(shape):
            return go.Func([], shape.results, self.block((ir.Return(constant.value),)))

    def closure(self, node: ir.Closure, parameters: list[str], shape: Shape) -> go.Expr:
        originals = {var: self.bound[var] for var in node.snapshot if var in self.bound}
        for var, original in originals.items():
            # Each turn of a Go loop has variables of its own, except for those that it assigns.
            if var.mutable or original in self._parameters:
                self.preamble.append(go.Define([self.declare(var, original.type)], original))
            if isinstance(held := self.bound[var], go.Variable):
                held.origin = None
        outer, declared = self.context, []
        if len(parameters) > len(node.params):
            self.context = go.Variable("ctx", go.CONTEXT, FIXED)
            declared.append(self.context)
        declared += map(self.declare, node.params, parameters[len(declared) :])
        # Nothing is known of a closure's callers.
        may_be_rescued, self.may_be_rescued = self.may_be_rescued, True
        with self.giving(shape):
            func = go.Func(declared, shape.results, self.look(node) + self.block(node.body))
        self.may_be_rescued = may_be_rescued
        is_own_context, self.context = self.context is not outer, outer
        self.bound.update(originals)
        return func if is_own_context else _forwarded(func, self.receiver) or func

    def block(self, statements: ir.Block) -> go.Block:
        outer = self.preamble, self.views, self.splits
        self.views, self.splits = dict(self.views), dict(self.splits)
        block: go.Block = []
        for statement in statements:
            self.preamble = []
            translated = self._statement(statement)
            block += self.preamble + translated
        self.preamble, self.views, self.splits = outer
        return block

    def assign(self, var: ir.Var, node: ir.Expr) -> go.Block:
        if var in self._apart:
            shape, targets = self._apart[var]
            return [go.Assign(list(targets), calls.apart(self, node, shape).items)]
        if var.mutable:
            variable = self._variable(var)
            is_test = variable.type == go.BOOL
            value = self.test(node) if is_test else self.converted(node, variable.type)
            return [go.Assign([variable], [self._staged(value)])]
        if isinstance(node, ir.Closure) and var in self.symbols.callbacks:
            function = calls.callback(self, node, self.symbols.callbacks[var])
            return [go.Define([self.declare(var, function.type)], function)]
        made, split = calls.invocation(self, node), self.split_of(node)
        if made and not calls.is_plain(made.shape):
            split = calls.without_raised(self, calls.opened(self, made, var))
            return matches.hold(self, var, split)
        if split:
            self.splits[var] = split
            return []
        if made:
            value = made.call
        elif isinstance(node, ir.ListOf | ir.MapOf) and _is_literal_type(self.holder(var.type)):
            value = self.converted(node, self.holder(var.type))
        else:
            value = self.typed(node)
        if isinstance(node, ir.LibraryCall) and _is_loops_own(value, self.preamble):
            assert isinstance(value, go.Variable)
            value.name = value.name if var.synthetic else literals.unexported(var.name)
            self.bound[var] = value
            return []
        stages = pipelines.unnest(value)
        self.preamble += stages
        definition = self.define(var, value)
        variable = self._variable(var)
        if definition and not var.synthetic and _is_one_chain(stages, variable):
            # `user := find(); user = preload(user)`, under the name that the author chose.
            for stage in stages:
                for target in filter(None, stage.targets):
                    target.name = variable.name
        return definition

    def _staged(self, value: go.Expr) -> go.Expr:
        self.preamble += pipelines.unnest(value)
        return value

    def _variable(self, var: ir.Var) -> go.Variable:
        variable = self.bound[var]
        assert isinstance(variable, go.Variable)
        return variable

    def _statement(self, node: ir.Statement) -> go.Block:
        match node:
            case ir.Comment():
                return [go.Comment(node.text.removeprefix(" "))]
            case ir.Declare(var=var):
                return [go.Define([one], None) for one in self._mutable(var)]
            case ir.Assign(var=var) if var in self.symbols.unnamed:
                return []
            case ir.Assign():
                return self.assign(node.var, node.value)
            case ir.Evaluate(value=value):
                return self._evaluate(value)
            case ir.Return():
                return self._return(node.value)
            case ir.TailCall():
                return self._tail_call(node)
            case ir.Raise():
                return [self.fail(failures.raised(self, node))]
            case ir.Rethrow():
                return [self.fail(self.caught[-1])]
            case ir.If():
                test = self._staged(self.test(node.test))
                return [go.If(test, self.block(node.then), self.block(node.otherwise))]
            case ir.Match():
                return matches.match(self, node)
            case ir.Destructure():
                return matches.destructure(self, node)
            case ir.Try():
                return failures.attempt(self, node)
            case ir.Loop():
                return [loops.loop(self, node)]
            case ir.Collect(var=var):
                item = holding.item_of(self.holder(var.type)) or go.ANY
                return [go.Define([self.declare(var, holding.slice_of(item))], None)]
            case ir.Append():
                items = self._variable(node.var)
                added = self.converted(node.value, holding.item_of(items.type) or go.ANY)
                return [loops.append(items, self._staged(added))]
        return [go.Simple("continue")]

    def _mutable(self, var: ir.Var) -> list[go.Variable]:
        # Held apart, it must not change once a match has found which of the two it is.
        is_set_once = var not in self._accumulators | self._changing
        if is_set_once and (shape := shapes.held_apart(var.type, self.symbols.models)):
            return self._declare_apart(var, shape)
        held = go.BOOL if var.kind is ir.Kind.BOOLEAN else self.holder(var.type)
        # Converting the whole list in each turn would take quadratic time.
        is_grown = holding.item_of(held) and var in self._accumulators
        return [self.declare(var, go.ANY if is_grown else held)]

    def _evaluate(self, node: ir.Expr) -> go.Block:
        if log := self._slog(node):
            return [go.Simple("", log)]
        made = calls.invocation(self, node, is_read=False)
        if made and not calls.is_plain(made.shape):
            calls.without_raised(self, calls.opened(self, made))
            return []
        return go.effects(self._staged(made.call if made else self.typed(node)))

    def _return(self, node: ir.Expr) -> go.Block:
        if isinstance(node, ir.Hole):
            return [go.panic(self.not_ported(node.what, node.source))]
        if log := self._slog(node):
            self.preamble.append(go.Simple("", log))
            node = ir.Atom("ok")
        return self.turn(node) if self.turn else exits.give(self, node)

    def _slog(self, node: ir.Expr) -> go.Expr | None:
        log = logs.as_slog(node)
        if not log or self.module in self.symbols.with_log_metadata:
            return None
        entries = ((ir.Literal(key), item) for key, item in log.attributes)
        message, *pairs = self.ordered(
            [
                lambda: values.concatenation(natives.text(self.exact(log.message))),
                *self.entry_operands(entries, partial(logs.attribute, self.reasons)),
            ]
        )
        return go.Call(
            go.Name(log.function), [message, *pairs], "", pairs_from=1 if pairs else None
        )

    def _tail_call(self, node: ir.TailCall) -> go.Block:
        pairs = list(zip(node.args, self._parameters, strict=True))
        arguments = self.ordered(partial(self.converted, arg, param.type) for arg, param in pairs)
        changes = [
            (parameter, value)
            for parameter, value in zip(self._parameters, arguments, strict=True)
            if value is not parameter
        ]
        assignment = go.Assign([p for p, _ in changes], [value for _, value in changes])
        return [assignment, go.Simple("continue")]


def _read_before_assigned(body: ir.Block) -> Iterator[ir.Var]:
    """The variables that may be given a value after they were matched on or read."""
    read: set[ir.Var] = set()
    targets: Counter[ir.Var] = Counter()
    for node in facts.walk(body):
        match node:
            case ir.Declare(var):
                targets[var] += 1
            case ir.Assign(var, value):
                targets[var] += 1
                if var in read or var in facts.walk([value]):
                    yield var
            case ir.Match((ir.Var() as var, *_)) | ir.Destructure(ir.Var() as var) if node.value:
                yield var
            case ir.Var() if targets[node]:
                targets[node] -= 1
            case ir.Var():
                read.add(node)


def _forwarded(func: go.Func, receiver: go.Variable) -> go.Expr | None:
    """The worker's own method, if the closure only hands its parameters to that."""
    match func.body:
        case [go.Simple("return", go.Call(function=go.Postfix() as method) as call)]:
            if method.target is receiver and (call.type, call.arguments) == (
                func.result,
                func.parameters,
            ):
                return go.Postfix(receiver, method.text, func.type)
    return None


def _is_literal_type(held: str) -> bool:
    return isinstance(held, holding.Slice) or (isinstance(held, holding.Pointer) and held.is_record)


def _is_loops_own(value: go.Expr, preamble: go.Block) -> bool:
    """Whether it is the variable that the loop just before has filled."""
    match preamble[-2:]:
        case [go.Define(targets=[filled]), go.For()]:
            return filled is value
    return False


def _is_one_chain(stages: list[go.Define], last: go.Variable) -> bool:
    """Whether each stage feeds the next, has no better name, and is of the last one's type."""
    variables = [variable for stage in stages for variable in stage.targets if variable]
    fed = (
        stage.value and any(part is variable for part in go.walk(stage.value))
        for variable, stage in zip(variables, stages[1:], strict=False)
    )
    return all(fed) and all(
        v.type == last.type and v.name in ("result", "value", "items") for v in variables
    )

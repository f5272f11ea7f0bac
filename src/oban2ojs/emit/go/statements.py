"""IR statements as Go statements."""

from collections import Counter

from oban2ojs import ir
from oban2ojs.emit.go import failures, logs, matches, operators, pipelines, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.expressions import Expressions, truthy
from oban2ojs.ir import facts


class Translator(Expressions):
    """Translates one method."""

    _result = go.ANY  # the result type of the innermost function
    _parameters: tuple[go.Variable, ...] = ()  # those that a tail call assigns
    _rebound: frozenset[str] = frozenset()  # names that the current block binds more than once

    def method(self, function: ir.Function, result: str) -> go.Func:
        if not function.loops:
            func = self.function(function.params, function.body, result)
            func.body[:0] = self._look(function)
            return func
        # Its calls of itself, in tail position, become turns of a loop.
        self._parameters = tuple(map(self.declare, function.params))
        self._result = result
        turn = self._look(function) + self.block(function.body)
        return go.Func(list(self._parameters), result, [go.For(turn)])

    def _look(self, turn: ir.Function | ir.Loop | ir.Closure) -> go.Block:
        return [self.stop_if_done()] if turn in self.symbols.stops.turns else []

    def function(self, params: tuple[ir.Var, ...], body: ir.Block, result: str) -> go.Func:
        parameters = [self.declare(param) for param in params]
        outer = self._result
        self._result = result
        block = self.block(body, params)
        self._result = outer
        return go.Func(parameters, result, block)

    def closure(self, node: ir.Closure) -> go.Expr:
        originals = {var: self.bound[var] for var in node.snapshot}
        for var, original in originals.items():
            # Each turn of a Go loop has variables of its own, except for those that it assigns.
            if var.mutable or original in self._parameters:
                self.preamble.append(go.Define([self.declare(var, original.type)], original))
            if isinstance(held := self.bound[var], go.Variable):
                held.origin = None
        func = self.function(node.params, node.body, go.ANY)
        func.body[:0] = self._look(node)
        self.bound.update(originals)
        return _forwarded(func, self.receiver) or func

    def block(self, statements: ir.Block, declared: tuple[ir.Var, ...] = ()) -> go.Block:
        outer = self.preamble, self._rebound
        self._rebound = _rebound(statements, declared)
        block: go.Block = []
        for statement in statements:
            self.preamble = []
            translated = self._statement(statement)
            block += self.preamble + translated
        self.preamble, self._rebound = outer
        return block

    def assign(self, var: ir.Var, node: ir.Expr) -> go.Statement:
        value = self.value(node)
        stages = pipelines.unnest(value)
        self.preamble += stages
        if var.mutable:
            variable = self._variable(var)
            return go.Assign([variable], [truthy(value) if variable.type == go.BOOL else value])
        rebound = var.name in self._rebound
        variable = self.declare(var, go.ANY if rebound else value.type)
        if not var.synthetic and _is_one_chain(stages, variable):
            # `user := find(); user = preload(user)`, under the name that the author chose.
            for stage in stages:
                for target in filter(None, stage.targets):
                    target.name = variable.name
        return go.Define([variable], value)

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
                type = go.BOOL if var.kind is ir.Kind.BOOLEAN else go.ANY
                return [go.Define([self.declare(var, type)], None)]
            case ir.Assign(var=var, value=ir.Closure(snapshot=()) as closure) if (
                var.synthetic and var.uses == 1 and not var.mutable
            ):
                self.unnamed[var] = closure
                return []
            case ir.Assign():
                return [self.assign(node.var, node.value)]
            case ir.Evaluate(value=value):
                return [go.Simple("", self._slog(value) or self._staged(self.value(value)))]
            case ir.Return():
                return self._return(node.value)
            case ir.TailCall():
                return self._tail_call(node)
            case ir.Raise():
                return [go.panic(failures.raised(self, node))]
            case ir.Rethrow():
                return [go.panic(self.caught[-1])]
            case ir.If():
                test = self._staged(self.test(node.test))
                return [go.If(test, self.block(node.then), self.block(node.otherwise))]
            case ir.Match():
                return matches.match(self, node)
            case ir.Destructure():
                return matches.destructure(self, node)
            case ir.Try():
                return failures.attempt(self, node)
        return [self._iteration(node)]

    def _iteration(self, node: ir.Loop | ir.Continue | ir.Collect | ir.Append) -> go.Statement:
        match node:
            case ir.Loop():
                source = self.value(node.source)
                targets: list[go.Variable | None] = [None, self.declare(node.var)]
                if source.type != go.LIST:
                    source, targets = go.call("ex.Iterate", source), targets[1:]
                source = self._staged(source)
                turn = self._look(node) + self.block(node.body, (node.var,))
                return go.For(turn, targets, source)
            case ir.Collect():
                return go.Define([self.declare(node.var, go.LIST)], None)
            case ir.Append():
                items, item = self._variable(node.var), self._staged(self.value(node.value))
                longer = go.call("append", items, item, type=go.LIST, pure=True)
                return go.Assign([items], [longer])
        return go.Simple("continue")

    def _return(self, node: ir.Expr) -> go.Block:
        if isinstance(node, ir.Hole):
            return [go.panic(self.not_ported(node.what, node.source))]
        if log := self._slog(node):
            return [go.Simple("", log), go.Simple("return", values.atom("ok"))]
        value = self._staged(self.value(node))
        return [go.Simple("return", truthy(value) if self._result == go.BOOL else value)]

    def _slog(self, node: ir.Expr) -> go.Expr | None:
        log = logs.as_slog(node)
        if not log or self.worker in self.symbols.with_log_metadata:
            return None
        message = values.concatenation(operators.text(self.value(log.message)))
        call = self.named_pairs(log.function, [message], log.attributes, "")
        call.pure = False
        if not log.attributes:
            call.pairs_from = None
        return call

    def _tail_call(self, node: ir.TailCall) -> go.Block:
        changes = [
            (parameter, value)
            for parameter, value in zip(self._parameters, self.each(node.args), strict=True)
            if value is not parameter
        ]
        assignment = go.Assign([p for p, _ in changes], [value for _, value in changes])
        return [assignment, go.Simple("continue")]


def _forwarded(func: go.Func, receiver: go.Variable) -> go.Expr | None:
    """The worker's own method, if the closure only hands its parameters to that."""
    match func.body:
        case [go.Simple("return", go.Call(function=go.Postfix() as method) as call)]:
            if method.target is receiver and (call.type, call.arguments) == (
                go.ANY,
                func.parameters,
            ):
                return go.Postfix(receiver, method.text, func.type)
    return None


def _rebound(statements: ir.Block, declared: tuple[ir.Var, ...]) -> frozenset[str]:
    """These are declared `any`, so that one Go variable can hold each of their values."""
    names = Counter(var.name for var in declared)
    for statement in statements:
        match statement:
            case ir.Assign(var=var) | ir.Declare(var=var) | ir.Collect(var=var):
                names[var.name] += 1
            case ir.Match(subjects=(ir.Var() as var,), value=value) if value:
                names[var.name] += 1
            case ir.Destructure(pattern=pattern):
                parts = facts.walk([pattern])
                names.update(part.var.name for part in parts if isinstance(part, ir.Capture))
    return frozenset(name for name, count in names.items() if count > 1)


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

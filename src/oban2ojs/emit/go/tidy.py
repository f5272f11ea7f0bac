"""Cleans up after the printer itself: its unread variables, constant tests and needless `else`.

What was dead in the Elixir is gone already: see `passes.dead_code`.
"""

from collections import Counter

from oban2ojs.emit.go import logic
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.layout import fits, one_line

_INLINE_WIDTH = 60
_INIT_WIDTH = 72


def tidy(func: go.Func) -> None:
    """Rewrites the function until nothing is left to remove; one removal may allow another."""
    reads = _reads(func)
    while True:
        func.body = _Tidier(reads).function(func)
        before, reads = reads, _reads(func)
        if reads == before:
            return


def _reads(func: go.Func) -> Counter[go.Variable]:
    """Appending to a list does not count as reading it."""
    reads: Counter[go.Variable] = Counter()
    for expr in go.walk(func):
        match expr:
            case go.Variable():
                reads[expr] += 1
            case go.Call(go.Name("append"), [go.Variable() as items, _]):
                reads[items] -= 1
    return +reads


class _Tidier:
    def __init__(self, reads: Counter[go.Variable]) -> None:
        self._reads = reads

    def function(self, func: go.Func) -> go.Block:
        body = self.block(func.body)
        match body[-1:]:
            case [go.Simple("return", None)]:
                body.pop()
        return body

    def block(self, statements: go.Block) -> go.Block:
        result: go.Block = []
        for statement in statements:
            for expr in go.parts(statement)[0]:
                self._closures(expr)
            for replacement in self._statement(statement):
                self._append(result, replacement)
            if not isinstance(statement, go.Comment) and go.leaves(result):
                break
        return result

    def _append(self, block: go.Block, statement: go.Statement) -> None:
        """Joins a declaration with the statement after it, where that reads better."""
        if isinstance(statement, go.Simple) and self._hands_on_error(block, statement):
            return
        match block[-1:], statement:
            case [go.Define(value=None) as define], go.Assign(targets=[target], values=[value]) if (
                define.targets == [target] and all(part is not target for part in go.walk(value))
            ):
                define.value = value
                return
            case [go.Define(value=None) as define], go.If(
                init=None, then=[go.Assign() as first], otherwise=[go.Assign() as second]
            ) if define.targets == first.targets == second.targets and go.is_constant(
                second.values[0]
            ):
                if (first.values[0], second.values[0]) == (go.TRUE, go.FALSE):
                    define.value = statement.test
                    return
                define.value, statement.otherwise = second.values[0], []
            case [
                go.Define(
                    targets=[*others, go.Variable(type="error") as err], value=go.Call()
                ) as define
            ], go.If(init=None) if not any(others) and self._is_only_read_in(statement, err):
                assert define.value
                if fits(define.value, _INIT_WIDTH) and not statement.otherwise:
                    statement.init = define
                    block.pop()
            case [go.Define(targets=[go.Variable(type="error") as err], value=value)], go.Simple(
                "return", returned
            ) if value and returned is err and self._reads[err] == 1:
                statement.value = value
                block.pop()
            case [go.If(test, [go.Simple("return", go.TRUE | go.FALSE as first)], [], None)], (
                go.Simple("return", go.TRUE | go.FALSE as second)
            ) if first is not second:
                statement.value = test if first is go.TRUE else logic.negate(test)
                block.pop()
            case [
                go.Define(targets=[go.Variable(inlinable=True) as only], value=go.Call() as value)
            ], _:
                short = len(one_line(value)) <= _INLINE_WIDTH and value.type == only.type
                if short and self._reads[only] == 1 and _inline(statement, only, value):
                    block.pop()
        if isinstance(statement, go.If | go.Switch | go.For):
            for expr in go.parts(statement)[0]:
                _parenthesize_receivers(expr)
        block.append(statement)

    def _hands_on_error(self, block: go.Block, last: go.Simple) -> bool:
        """Makes `return err` of `if err != nil { return err }` and `return nil`."""
        end = len(block)
        while end and isinstance(blank := block[end - 1], go.Comment) and not blank.text:
            end -= 1
        match block[max(end - 1, 0) : end], last:
            case [go.If(go.Binary("!=", err, go.NIL), [go.Simple("return", first)], []) as check], (
                go.Simple("return", go.NIL)
            ) if first is err and err.type == "error":
                block[end - 1 :] = [check.init] if check.init else []
                block.append(go.Simple("return", err))
                return True
        return False

    def _is_only_read_in(self, statement: go.Statement, variable: go.Variable) -> bool:
        return _reads(go.Func([], "", [statement]))[variable] == self._reads[variable]

    def _closures(self, expr: go.Expr) -> None:
        if isinstance(expr, go.Func):
            expr.body = self.function(expr)
        for operand in go.operands(expr):
            self._closures(operand)

    def _read(self, targets: list[go.Variable | None]) -> list[go.Variable | None]:
        return [target if target in self._reads else None for target in targets]

    def _statement(self, statement: go.Statement) -> go.Block:
        match statement:
            case go.Define():
                statement.targets = self._read(statement.targets)
                if not any(statement.targets):
                    return go.effects(statement.value)
            case go.Assign(targets=targets, values=values):
                statement.targets = self._read(targets)
                if targets == values:
                    return []
                if len(targets) == len(values) and any(statement.targets):
                    pairs = zip(statement.targets, values, strict=True)
                    kept = [(one, value) for one, value in pairs if one or not go.is_pure(value)]
                    statement.targets = [one for one, _ in kept]
                    statement.values = [value for _, value in kept]
                if not any(statement.targets):
                    return [one for value in values for one in go.effects(value)]
            case go.Simple(keyword=""):
                return go.effects(statement.value)
            case go.If():
                return self._if(statement)
            case go.Switch():
                for case in statement.cases:
                    case.body = self.block(case.body)
                [statement.binding] = self._read([statement.binding])
                if not statement.cases[-1].values and not statement.cases[-1].body:
                    statement.cases.pop()
            case go.For():
                statement.targets = self._read(statement.targets)
                statement.body = self.block(statement.body)
                _drop_last_continue(statement.body)
        return [statement]

    def _if(self, statement: go.If) -> go.Block:
        then = statement.then = self.block(statement.then)
        otherwise = statement.otherwise = self.block(statement.otherwise)
        if statement.init:
            statement.init.targets = self._read(statement.init.targets)
            if not any(statement.init.targets):
                effects = go.effects(statement.init.value)
                statement.init = None
                return effects + self._if(statement)
        elif statement.test is go.TRUE or statement.test is go.FALSE:
            return then if statement.test is go.TRUE else otherwise
        elif not then and not otherwise:
            return go.effects(statement.test)
        if otherwise and (not then or (not statement.in_chain and _is_early_exit(otherwise, then))):
            statement.test = logic.negate(statement.test)
            then, otherwise = statement.then, statement.otherwise = otherwise, then
        if not otherwise or not go.leaves(then):
            return [statement]
        statement.otherwise = []
        init = statement.init
        if init and set(go.walk(go.Func([], "", otherwise))).intersection(init.targets):
            statement.init = None
            return [init, statement, *otherwise]
        return [statement, *otherwise]


def _is_early_exit(block: go.Block, rest: go.Block) -> bool:
    """Whether `block` reads best first, with `rest` following it unindented."""
    if not go.leaves(block):
        return False
    if not go.leaves(rest):
        return True
    return _size(block) <= 2 and _size(rest) > 2 * _size(block)


def _size(block: go.Block) -> int:
    return sum(1 + sum(map(_size, go.parts(statement)[1])) for statement in go.code(block))


def _inline(statement: go.Statement, variable: go.Variable, value: go.Expr) -> bool:
    """Puts `value` in the place of `variable`, if reading that is the first thing to happen."""
    holder: go.Expr | go.Statement = statement
    if isinstance(holder, go.If) and holder.init:
        holder = holder.init
    while True:
        first = go.operands(holder) if isinstance(holder, go.Expr) else go.parts(holder)[0]
        if isinstance(holder, go.Call) and isinstance(holder.function, go.Name):
            first = first[1:]
        if (
            not first
            or isinstance(holder, go.For)
            or (isinstance(holder, go.Switch) and not holder.subject)
        ):
            return False
        if first[0] is not variable:
            holder = first[0]
            continue
        match holder:
            case go.Call(function=go.Name()):
                holder.arguments[0] = value
            case go.Postfix():
                holder.target = value
            case go.Binary():
                holder.left = value
            case go.Switch():
                holder.subject = value
            case _:
                return False
        return True


def _parenthesize_receivers(expr: go.Expr) -> None:
    """In a statement's header, Go would read the brace of `Other{}.method()` as the block's."""
    if isinstance(expr, go.Postfix) and isinstance(expr.target, go.Composite):
        expr.target = go.call("", expr.target, type=expr.target.type, pure=True)
    for operand in [expr.function] if isinstance(expr, go.Call) else go.operands(expr):
        _parenthesize_receivers(operand)


def _drop_last_continue(body: go.Block) -> None:
    match body[-1:]:
        case [go.Simple(keyword="continue")]:
            body.pop()

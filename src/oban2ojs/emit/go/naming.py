"""Names a function's variables: the author's name wherever Go's scoping lets it stand.

A name is reused when nothing in the new variable's scope still reads the old one. In an inner
block the new variable then shadows the old, and in the same block it becomes an assignment.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count

from oban2ojs.emit.go import literals
from oban2ojs.emit.go import syntax as go

# The origin of a variable whose name is reserved for it, such as `ctx`.
FIXED = "<fixed>"


@dataclass(eq=False, slots=True)
class _Scope:
    outer: "_Scope | None"
    end: int = 0
    holders: dict[str, go.Variable] = field(default_factory=dict)

    def holder(self, name: str) -> go.Variable | None:
        scope: _Scope | None = self
        while scope and name not in scope.holders:
            scope = scope.outer
        return scope.holders[name] if scope else None


@dataclass(slots=True)
class _Declaration:
    variables: list[go.Variable]
    scope: _Scope
    position: int
    statement: go.Define | None


def assign_names(func: go.Func, reserved: Collection[str]) -> None:
    """Renames variables in place. None gets a name in `reserved`."""
    survey = _Survey()
    survey.expression(func, _Scope(None))
    for declaration in survey.declarations:
        reused = [_name(v, declaration, survey, reserved) for v in declaration.variables]
        if declaration.statement:
            declaration.statement.fresh = not all(reused)


def _name(
    variable: go.Variable,
    declaration: _Declaration,
    survey: "_Survey",
    reserved: Collection[str],
) -> bool:
    """Returns whether the variable takes over one that its block already has."""
    scope, statement = declaration.scope, declaration.statement
    if variable.name == "_":
        return False
    if variable.origin == FIXED:
        scope.holders[variable.name] = variable
        return False
    wanted = variable.name + "Value" if variable.name in reserved else variable.name
    for name in _candidates(wanted):
        holder = scope.holder(name)
        if holder in declaration.variables:
            continue
        if holder:
            uses = survey.uses[holder]
            if bisect_right(uses, declaration.position) < bisect_right(uses, scope.end):
                continue
        reused = name in scope.holders
        if holder and reused:
            is_free = holder not in survey.captured or holder.origin == (variable.origin or "")
            if not (is_free and holder.type == variable.type and statement and statement.value):
                continue
            if holder.is_const or variable.is_const:
                continue
            if statement.value is holder:
                continue  # `go vet` refuses `x = x`.
        variable.name, scope.holders[name] = name, variable
        return reused
    raise AssertionError


def _candidates(name: str) -> Iterator[str]:
    stem = name.rstrip("_")
    yield name
    if name == "ok":
        yield from ("matched", "found")
    yield from (prefix + literals.exported(stem) for prefix in ("new", "next", "other", "last"))
    yield stem + "Value"
    yield from (f"{stem}{number}" for number in count(2))


class _Survey:
    """Numbers declarations and uses in the order of the text."""

    def __init__(self) -> None:
        self.declarations: list[_Declaration] = []
        self.uses: dict[go.Variable, list[int]] = defaultdict(list)
        # A closure or a pointer may read these at any later time.
        self.captured: set[go.Variable] = set()
        self._position = 0
        self._function: go.Func | None = None
        self._homes: dict[go.Variable, go.Func | None] = {}

    def expression(self, expr: go.Expr, scope: _Scope) -> None:
        if isinstance(expr, go.Variable):
            self._position += 1
            self.uses[expr].append(self._position)
            if self._homes.get(expr) is not self._function:
                self.captured.add(expr)
        elif (
            isinstance(expr, go.Prefix)
            and expr.operator == "&"
            and isinstance(expr.operand, go.Variable)
        ):
            self.captured.add(expr.operand)
            self.expression(expr.operand, scope)
        elif isinstance(expr, go.Func):
            outer, self._function = self._function, expr
            self._block(expr.body, scope, [*expr.parameters])
            self._function = outer
        else:
            for operand in go.operands(expr):
                self.expression(operand, scope)

    def _declare(
        self, targets: list[go.Variable | None], scope: _Scope, statement: go.Define | None = None
    ) -> None:
        variables = [target for target in targets if target]
        self._homes.update(dict.fromkeys(variables, self._function))
        if variables:
            self.declarations.append(_Declaration(variables, scope, self._position, statement))

    def _block(self, block: go.Block, outer: _Scope, variables: list[go.Variable | None]) -> _Scope:
        scope = _Scope(outer)
        self._declare(variables, scope)
        for statement in block:
            self._statement(statement, scope)
        scope.end = self._position
        return scope

    def _statement(self, statement: go.Statement, outer: _Scope) -> None:
        exprs, blocks = go.parts(statement)
        scope = _Scope(outer) if blocks else outer
        if isinstance(statement, go.If) and statement.init:
            self._statement(statement.init, scope)
            exprs = [statement.test]
        elif isinstance(statement, go.Assign):
            exprs = [*exprs, *filter(None, statement.targets)]
        for expr in exprs:
            self.expression(expr, scope)
        if isinstance(statement, go.Define):
            self._declare(statement.targets, scope, statement)
        binding = statement.binding if isinstance(statement, go.Switch) else None
        self._declare([binding], scope)
        for block in blocks:
            inner = self._block(
                block, scope, statement.targets if isinstance(statement, go.For) else []
            )
            if binding:
                # Go declares it anew in each case, so no variable of a case may take its name.
                self.expression(binding, inner)
                inner.end = self._position
        if blocks:
            scope.end = self._position

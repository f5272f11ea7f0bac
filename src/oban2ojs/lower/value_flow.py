"""The values that the source shows an expression to take, through variables and calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from oban2ojs import ir
from oban2ojs.ir.facts import COMPARISONS, TYPE_TESTS, returned, walk


class Flow:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function]) -> None:
        self._functions = functions
        self._given: dict[ir.Var, list[ir.Expr]] = defaultdict(list)
        # A test may keep some of a variable's values away from the code that reads it.
        self._tested: set[ir.Expr] = set()
        for function in functions.values():
            self._read(function)

    def _read(self, function: ir.Function) -> None:
        for node in walk(function.body):
            match node:
                case ir.Var() | ir.Literal() | ir.Atom():
                    pass
                case ir.Assign(var, value):
                    self._given[var].append(value)
                case ir.Call(target, args) if target in self._functions:
                    for param, arg in zip(self._functions[target].params, args, strict=True):
                        self._given[param].append(arg)
                case ir.Capture(var, ir.MapPattern(_, str(struct))):
                    self._given[var].append(ir.MapOf((), struct))
                case ir.Destructure(ir.Var() as var, ir.MapPattern(_, str(struct))) if (
                    node in function.body
                ):
                    self._given[var].append(ir.MapOf((), struct))
                case ir.Match(subjects):
                    self._tested.update(subjects)
                case ir.Binary(operator, left, right) if operator in (*COMPARISONS, "in"):
                    self._tested.update((left, right))
                case ir.Truthy(operand):
                    self._tested.add(operand)
                case ir.LibraryCall(("Kernel", name, _), (operand, *_)) if name in TYPE_TESTS:
                    self._tested.add(operand)

    def values(self, value: ir.Expr) -> list[ir.Expr]:
        """The expressions that its value may come from. Those out of sight are left out."""
        found: list[ir.Expr] = []
        pending, seen = [value], set()
        while pending:
            if (value := pending.pop()) in seen:
                continue
            seen.add(value)
            match value:
                case ir.Var():
                    pending += () if value in self._tested else self._given.get(value, ())
                case ir.Constant():
                    pending.append(value.value)
                case ir.Default(first, fallback):
                    pending += (fallback, first)
                case ir.Call(target) if target in self._functions:
                    pending += returned(self._functions[target].body)
                case _:
                    found.append(value)
        return found

    def items(self, value: ir.Expr) -> list[ir.Expr]:
        """The same for the items of a list."""
        found, pending, seen = [], [value], set()
        while pending:
            new = [one for one in self.values(pending.pop()) if one not in seen]
            seen.update(new)
            for one in new:
                match one:
                    case ir.ListOf(items, tail):
                        found += [each for item in items for each in self.values(item)]
                        pending += [tail] if tail else []
                    case ir.Binary("++", left, right):
                        pending += (left, right)
                    case ir.LibraryCall(("Keyword", "merge", 2), both):
                        pending += both
                    case ir.LibraryCall(("Keyword", "put" | "put_new", 3), (rest, key, item)):
                        found.append(ir.TupleOf((key, item)))
                        pending.append(rest)
        return found

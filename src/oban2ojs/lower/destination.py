"""Where the value of an expression goes."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.lower.spelling import VALUE


class Use(enum.Enum):
    RETURN = enum.auto()
    DISCARD = enum.auto()
    ASSIGN = enum.auto()
    APPEND = enum.auto()


@dataclass(slots=True)
class Destination:
    use: Use
    name: str = VALUE  # for a variable that holds the value
    var: ir.Var | None = None  # what is assigned or appended to
    tail: bool = False  # a call here is the last thing that the named function does
    fresh: bool = False  # nothing reads `var` yet, so it may hold a value on the way
    assignments: int = 0
    values: list[ir.Expr] = field(default_factory=list)

    def name_or(self, fallback: str) -> str:
        return fallback if self.name == VALUE else self.name

    def assign(self, value: ir.Expr) -> ir.Assign:
        if self.var is None:
            self.var = ir.Var(self.name, mutable=True, synthetic=True)
        self.assignments += 1
        self.values.append(value)
        return ir.Assign(self.var, value)


DISCARD = Destination(Use.DISCARD)
RETURN = Destination(Use.RETURN)
TAIL = Destination(Use.RETURN, tail=True)

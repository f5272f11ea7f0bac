"""Patterns. A variable that is never read has been replaced by Wildcard."""

from __future__ import annotations

from typing import TypeAlias

from oban2ojs.ir.expressions import Expr, Segment, Var
from oban2ojs.ir.node import node


@node
class Wildcard:
    pass


@node
class Capture:
    """Binds the value, if it also matches `pattern`, which a list's tail never has."""

    var: Var
    pattern: Pattern | None = None


@node
class Equals:
    """Matches by `===`: a constant, or a value that is pinned or bound further left."""

    value: Expr


@node
class TuplePattern:
    items: tuple[Pattern, ...]


@node
class ListPattern:
    items: tuple[Pattern, ...]
    tail: Capture | Wildcard | None = None  # None: no further items


@node
class MapPattern:
    """Matches any map or struct that has these keys, or only a struct of the given module."""

    entries: tuple[tuple[Expr, Pattern], ...]  # keys are constant, or pinned variables
    struct: str | None = None


@node
class PrefixPattern:
    """`"prefix" <> rest`."""

    prefix: str
    rest: Capture | Wildcard


@node
class BinaryPattern:
    parts: tuple[tuple[Capture | Wildcard | Equals, Segment], ...]


@node
class Both:
    """`left = right` in a pattern, where neither side is a plain variable."""

    left: Pattern
    right: Pattern


Pattern: TypeAlias = (
    Wildcard | Capture | Equals | TuplePattern | ListPattern | MapPattern | PrefixPattern
    | BinaryPattern | Both
)  # fmt: skip

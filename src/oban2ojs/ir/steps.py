"""A pattern as a flat list of steps: tests, and bindings of the parts that passed them.

`passes.patterns` makes them. The steps are in order, and each may rely on the tests before it.
"""

from __future__ import annotations

from typing import TypeAlias

from oban2ojs.ir.expressions import Expr, Segment, Var
from oban2ojs.ir.node import node


@node
class Part:
    """A value that is matched: the subject itself, or something inside it."""

    path: Path | None  # None for the subject
    var: Var | None  # the variable that is bound to all of it
    is_ignored: bool  # by `_`
    is_tested: bool
    is_compared: bool  # its only test is to equal a value
    binds: bool  # it, or something inside it, is bound


@node
class Payload:
    """The second element of `{tag, payload}`."""

    whole: Part
    tag: str


@node
class Element:
    """Of a tuple, of a list, or of a binary that was split."""

    whole: Part
    index: int


@node
class Tail:
    whole: Part
    start: int


@node
class Entry:
    """The value under a key of a map."""

    whole: Part
    key: Expr


@node
class Suffix:
    whole: Part
    prefix: str


Path: TypeAlias = Payload | Element | Tail | Entry | Suffix


@node
class Bind:
    part: Part
    var: Var


@node
class IsSame:
    """By `===`. It is false for an Entry that is missing."""

    part: Part
    value: Expr


@node
class IsTagged:
    part: Part
    tag: str
    payload: Part


@node
class IsTuple:
    part: Part
    elements: tuple[Part, ...]


@node
class IsList:
    part: Part
    length: int
    is_exact: bool  # otherwise it may be longer
    binds: bool  # an item or the tail is bound


@node
class IsStruct:
    part: Part
    module: str
    keys: tuple[Expr, ...]  # that it must have as well


@node
class IsMap:
    part: Part


@node
class HasKeys:
    """Only a map has any."""

    part: Part
    keys: tuple[Expr, ...]
    only: Part | None = None  # the entry, if the pattern has just one and binds it


@node
class HasPrefix:
    part: Part
    prefix: str


@node
class Splits:
    """The binary has this layout. `segments` is the list of them, which Elements then read."""

    part: Part
    layout: tuple[Segment, ...]
    segments: Part


Step: TypeAlias = (
    Bind | IsSame | IsTagged | IsTuple | IsList | IsStruct | IsMap | HasKeys | HasPrefix | Splits
)

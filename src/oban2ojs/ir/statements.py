"""Statements. Every path through a function or closure ends in Return, Raise or TailCall."""

from __future__ import annotations

import typing
from typing import TypeAlias

from oban2ojs.ir import types as ty
from oban2ojs.ir.expressions import Expr, JobField, Var
from oban2ojs.ir.node import node
from oban2ojs.ir.patterns import Pattern


@node
class Comment:
    text: str  # one line of the author's, without its `#`; empty for a blank line


@node
class Declare:
    """Introduces a mutable variable in this block. It is assigned before any read."""

    var: Var


@node
class Assign:
    """Sets a mutable variable, or introduces any other in this block. Some code reads it."""

    var: Var
    value: Expr


@node
class Evaluate:
    value: Expr  # for its effect, or because it may raise


@node
class Return:
    value: Expr


@node
class TailCall:
    """Starts the function again with these arguments. Never in a Loop, Try or Closure."""

    args: tuple[Expr, ...]


@node
class Raise:
    """`raise`, `throw` or `exit`. Like `raise/1`, an error may be given as a string or module."""

    value: Expr
    kind: typing.Literal["error", "throw", "exit"] = "error"


@node
class If:
    test: Expr  # BOOLEAN
    then: Block
    otherwise: Block = ()  # a lone If here is an `elif`


@node
class Clause:
    patterns: tuple[Pattern, ...]  # one per subject
    guard: Expr | None  # BOOLEAN, and does not raise
    body: Block
    types: tuple[ty.Type, ...] = ()  # once inferred: what the clauses above leave of each subject


@node
class Match:
    """Runs the first clause that matches, or `otherwise`; then goes on to the next statement.

    No clause matches everything: such a clause has become `otherwise`.
    """

    subjects: tuple[Var | JobField, ...]
    clauses: tuple[Clause, ...]
    otherwise: Block = ()
    value: Expr | None = None  # if given, assigned to the only subject first, as by Assign
    is_total: bool = False  # by their types, what reaches the last clause matches it


@node
class Destructure:
    """Binds a pattern's variables for the rest of the block, or runs `otherwise`, which leaves."""

    subject: Var | JobField
    pattern: Pattern
    guard: Expr | None
    otherwise: Block
    value: Expr | None = None  # as in Match
    any_error: bool = False  # `otherwise` raises what nothing can rescue, so any error will do
    type: ty.Type = ty.ANY  # of the subject
    is_total: bool = False  # by its type, the subject matches and the guard holds


@node
class Loop:
    """Runs the body for each element of an enumerable. Holds no Return."""

    var: Var
    source: Expr
    body: Block


@node
class Continue:
    """Goes on with the innermost Loop. Never crosses a Try."""


@node
class Collect:
    """Introduces an empty list, which nothing reads until the last Append to it has run."""

    var: Var


@node
class Append:
    var: Var
    value: Expr


@node
class Rescue:
    modules: tuple[str, ...]  # exception modules; empty for any exception
    var: Var | None
    body: Block


@node
class Catch:
    """Takes whatever no Rescue took: an error, a throw or an exit."""

    kind: Var  # the atom :error, :throw or :exit
    value: Var
    body: Block


@node
class Rethrow:
    """In a Catch: lets what was caught go on."""


@node
class Try:
    body: Block
    rescues: tuple[Rescue, ...] = ()
    catch: Catch | None = None
    after: Block = ()  # holds no Return
    returns: bool = False  # every path returns or raises; otherwise it holds no Return


Statement: TypeAlias = (
    Comment | Declare | Assign | Evaluate | Return | TailCall | Raise | If | Match | Destructure
    | Loop | Continue | Collect | Append | Rethrow | Try
)  # fmt: skip
Block: TypeAlias = tuple[Statement, ...]

"""What lies beyond the translated code: in the application, behind its ports."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs.ir.expressions import Ref
from oban2ojs.model.source import Span


class Effect(enum.Enum):
    """What a function does that plain computation does not. The value completes "It ..."."""

    DATABASE = "uses the database"
    TRANSACTION = "runs a transaction"
    PROCESS_STATE = "keeps state in its process"
    BEAM = "needs the BEAM"
    ENQUEUE = "enqueues jobs"
    LIBRARY = "calls an outside library"
    UNSEEN = "calls code that the source does not show"


class Cause(NamedTuple):
    """One call that has an effect."""

    call: str  # as in `Phoenix.PubSub.broadcast/3`
    caller: Ref


class Footprint(NamedTuple):
    """All that one function reaches in the application, itself included."""

    functions: int = 0
    lines: int = 0
    effects: Mapping[Effect, tuple[Cause, ...]] = {}  # the nearest causes first
    libraries: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # as in `:shop, :mailer`, or `$VARIABLE`


class Definition(NamedTuple):
    span: Span
    source: str  # its clauses, less the strings that look like secrets


class Behind(NamedTuple):
    """What one port stands for, and how its callers use it."""

    definitions: tuple[Definition, ...]  # a delegate has two, and a variable module any number
    footprint: Footprint
    reads: tuple[str, ...]  # the fields of its value that callers read, as Elixir patterns
    rescued: tuple[str, ...]  # exception modules; `_` stands for any

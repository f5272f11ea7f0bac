"""What stays in the running application until its port is written, and how it is called there."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs.ir.expressions import Ref


class Runs(enum.StrEnum):
    """How a worker's jobs run before any port is written."""

    ALONE = "alone"
    WITH_ELIXIR = "with_elixir"
    BLOCKED = "blocked"


class Shared(NamedTuple):
    """Ports that share some state, and so must all be written or all be in Elixir."""

    state: str  # completes "They share ..."
    ports: tuple[Ref, ...]


class Ties(NamedTuple):
    """What holds the parts of one worker together."""

    # Ports that only the worker's own Elixir can call. The reason completes "The port ...".
    whole: Mapping[Ref, str] = {}
    shared: tuple[Shared, ...] = ()


class Exported(NamedTuple):
    """A function that the application exports."""

    ref: Ref
    is_guess: bool = False  # the worker imports it, perhaps from elsewhere


class OneOf(NamedTuple):
    """A function of whichever of these modules is the first argument."""

    modules: tuple[str, ...]
    name: str


class CopiedQuery(NamedTuple):
    """A function of the copy of a module's queries."""

    owner: str
    name: str


class NotCallable(NamedTuple):
    reason: str  # completes "The port ..."


class Offers(NamedTuple):
    """All that the application is to answer."""

    ports: Mapping[Ref, Exported | OneOf | CopiedQuery | NotCallable] = {}
    queries: Mapping[str, str] = {}  # by module: the body of its copy, as Elixir
    entries: tuple[Ref, ...] = ()  # what runs a worker whole
    inserts: tuple[Ref, ...] = ()  # Oban's functions that handlers call
    # The workers whose jobs handlers make, and whether each has a `new/2` of its own.
    jobs: Mapping[str, bool] = {}
    settings: tuple[tuple[str, str], ...] = ()  # each application and key, as in settings.json

"""Generated files, and who may change each once it is on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Owner(StrEnum):
    TOOL = "tool"  # refreshed on every run; an edit stops the run
    USER = "user"  # handlers, modules, tests, settings: kept whole once edited
    PORTS = "ports"  # kept once edited, and new stubs are added
    APPLICATION = "application"  # the user's own Elixir, edited in place


@dataclass(frozen=True, slots=True)
class OutputFile:
    path: str  # relative to the output folder, with forward slashes
    text: str
    owner: Owner = Owner.TOOL
    # The Elixir files that this one was made from, for `diff FILE`.
    sources: tuple[str, ...] = ()
    # For a handler: its worker's module.
    worker: str | None = None
    # For a shared module: its name in the Elixir.
    module: str | None = None
    # For one in Python: the definitions to add, with their imports, for edited code to call.
    left: str = ""
    # For a Go ports file: its function names, and a file that holds only those asked for.
    stubs: tuple[str, ...] = ()
    render_stubs: Callable[[frozenset[str]], str] | None = None

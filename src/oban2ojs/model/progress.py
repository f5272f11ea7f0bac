"""How far the user has come in a generated project."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    """A top-level name of a generated project."""

    home: str  # a Python module, or the folder of a Go package
    name: str  # a Go method is `Type.Method`


class Places(NamedTuple):
    ports: Mapping[str, Place]  # as in `Shop.Orders.get/1`
    entries: Mapping[str, list[Place]]  # by worker: the functions that the runtime calls
    shared: Mapping[str, Place]  # by shared module: its home, and how its functions' names start


@dataclass(frozen=True, slots=True)
class HandlerProgress:
    path: str
    text: str
    edited: bool
    stale: bool  # its Elixir has changed since it was generated or reviewed
    unwritten_ports: tuple[str, ...]
    holes: tuple[str, ...]
    stale_modules: tuple[str, ...] = ()  # the shared ones that it reaches, by their Elixir names

    @property
    def ready(self) -> bool:
        return not self.unwritten_ports and not self.holes


@dataclass(frozen=True, slots=True)
class Progress:
    target: str
    package: str
    handlers: dict[str, HandlerProgress]  # by worker module
    unwritten_ports: frozenset[str]  # as in `Shop.Orders.get/1`
    bridged: bool  # it was converted from a source that had the bridge

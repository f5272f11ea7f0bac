"""How far the user has come in a generated project."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class HandlerProgress:
    path: str
    text: str
    edited: bool
    stale: bool  # its Elixir has changed since it was generated or reviewed
    unwritten_ports: tuple[str, ...]
    holes: tuple[str, ...]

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

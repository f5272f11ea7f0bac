"""How the IR's classes are declared."""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

_Node = TypeVar("_Node")


@dataclass_transform(eq_default=False, frozen_default=True)
def node(cls: type[_Node]) -> type[_Node]:
    """Frozen for the type checker only: generating more methods would triple the import time."""
    return dataclass(eq=False, repr=False)(cls)

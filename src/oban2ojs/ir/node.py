"""How the IR's classes are declared."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform

_Node = TypeVar("_Node")
# The annotations of the commonest fields that hold no node. Looking into any other only costs time.
_PLAIN = frozenset({"str", "str | None", "bool", "int", "Kind", "Ref", "Span", "ty.Type"})


@dataclass_transform(eq_default=False, frozen_default=True)
def node(cls: type[_Node]) -> type[_Node]:
    """Frozen for the type checker only: generating more methods would triple the import time."""
    return dataclass(eq=False, repr=False, slots=True)(cls)


def _field_names(cls: Any) -> tuple[str, ...]:
    return tuple(one.name for one in fields(cls))


def _inner_fields(cls: Any) -> tuple[str, ...]:
    """The fields that may hold other nodes."""
    return tuple(one.name for one in fields(cls) if one.type not in _PLAIN)


field_names: Callable[[type], tuple[str, ...]] = cache(_field_names)
inner_fields: Callable[[type], tuple[str, ...]] = cache(_inner_fields)

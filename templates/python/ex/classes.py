"""The bases of the classes in models.py. Their instances are the Elixir values themselves."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Annotated,
    ClassVar,
    Self,
    TypeAlias,
    dataclass_transform,
)

from .conformance import RECORDS, checked_as, described
from .conversion import elixir_times, native_times, with_decimals
from .errors import EXCEPTION, NoField, key_error
from .kernel import field, update
from .values import MISSING, MODELS, Atom, Struct, Term, module

Unloaded: TypeAlias = Annotated[Term, "nil | %Ecto.Association.NotLoaded{}"]
"""What an association holds if it is nil or was not preloaded. Reading a field of it raises."""


class _Attribute:
    """Reads one key. Its annotation is looked at only then, when every class has been defined."""

    def __init__(self, owner: type, name: str, key: str, default: Term) -> None:
        self._owner, self._name = owner, name
        self.key, self.default = Atom(key), default

    @cached_property
    def type(self) -> Term:
        written = self._owner.__annotations__[self._name]
        return described(
            eval(written, vars(sys.modules[self._owner.__module__]))
            if isinstance(written, str)
            else written
        )

    def read(self, instance: dict[Term, Term]) -> Term:
        if self.key not in instance:
            raise NoField(key_error(self.key, instance).value)
        if not isinstance(instance, Struct):
            return instance[self.key]
        source = f"the field :{self.key} of a %{instance.module_name}{{}}"
        # A long list must not be checked again at every read.
        given, checked = vars(instance).get(self._name, (MISSING, None))
        if given is not instance[self.key]:
            checked = checked_as(instance[self.key], self.type, source)
            vars(instance)[self._name] = instance[self.key], checked
        return checked

    def __get__(self, instance: dict[Term, Term] | None, owner: object) -> Term:
        return self if instance is None else native_times(self.read(instance), self.type)

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError(f"{self._name} cannot be set: other code shares this value")


class _Fields:
    __slots__ = ()
    _attributes: ClassVar[dict[str, _Attribute]]

    @classmethod
    def _declare(cls, keys: dict[str, str]) -> None:
        cls._attributes = {
            name: _Attribute(cls, name, keys.get(name, name), vars(cls).get(name))
            for name in vars(cls).get("__annotations__", ())
        }
        for name, attribute in cls._attributes.items():
            setattr(cls, name, attribute)

    def replace(self, /, **fields: Term) -> Self:
        """A copy with other values in these fields."""
        if unknown := sorted(fields.keys() - self._attributes.keys()):
            raise TypeError(f"{type(self).__name__} has no field {unknown[0]}")
        changes = {self._attributes[name].key: elixir_times(one) for name, one in fields.items()}
        changed: Self = update(self, changes)
        return changed

    @classmethod
    def _entries(cls, given: dict[str, Term]) -> dict[Term, Term]:
        if unknown := sorted(given.keys() - cls._attributes.keys()):
            raise TypeError(f"{cls.__name__} has no field {unknown[0]}")
        return {
            one.key: elixir_times(given.get(name, one.default))
            for name, one in cls._attributes.items()
        }


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Model(Struct, _Fields):
    """One of the application's structs. Every `Struct` of its name is an instance."""

    __slots__ = ()
    _module: ClassVar[Atom]
    _precise: ClassVar[list[str]]  # the times that always have six decimals
    _marks: ClassVar[dict[Atom, bool]]

    def __init_subclass__(
        cls,
        struct: str,
        keys: dict[str, str] | None = None,
        microseconds: str = "",
        is_exception: bool = False,
    ) -> None:
        """`keys` has the fields that Python spells differently, by attribute."""
        cls._module = module(struct)
        cls._declare(keys or {})
        cls._precise = microseconds.split()
        cls._marks = {EXCEPTION: True} if is_exception else {}
        MODELS[cls._module] = cls

    def __init__(self, /, *whole: Term, **fields: Term) -> None:
        if whole:  # as in `Struct(name, fields)`
            super().__init__(*whole)
            return
        precise = {name: with_decimals(fields[name]) for name in self._precise if name in fields}
        super().__init__(self._module, self._entries(fields | precise) | self._marks)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record(dict[Term, Term], _Fields):
    """A map with these atom keys."""

    __slots__ = ()

    def __init_subclass__(cls, keys: dict[str, str] | None = None) -> None:
        cls._declare(keys or {})
        RECORDS[frozenset(one.key for one in cls._attributes.values())] = cls

    def __init__(self, /, **fields: Term) -> None:
        if missing := sorted(self._attributes.keys() - fields.keys()):
            raise TypeError(f"{type(self).__name__} needs the field {missing[0]}")
        super().__init__(self._entries(fields))


class _NotLoaded(Struct):
    """Raises for the fields of the struct that it stands in for, `name` among them."""

    @property
    def name(self) -> Term:
        return field(self, "name")

    def __getattr__(self, name: str) -> Term:
        raise NoField(key_error(Atom(name), self).value)


MODELS[module("Ecto.Association.NotLoaded")] = _NotLoaded
NOT_LOADED: Unloaded = _NotLoaded("Ecto.Association.NotLoaded", {})


def attribute(value: Term, name: str) -> Term:
    """`value.name` as an Elixir value, where `value` may be a model, whose fields are checked."""
    if isinstance(value, Model):
        for one in value._attributes.values():
            if one.key is Atom(name):
                return one.read(value)
    return field(value, name)


if TYPE_CHECKING:
    from enum import Enum

    AtomEnum = Enum
else:

    class _AtomEnumType(type):
        def __init__(cls, name, bases, body):
            names = [member for member in body if not member.startswith("_")]
            cls.__members__ = {member: Atom(body[member]) for member in names}
            for member, atom in cls.__members__.items():
                setattr(cls, member, atom)

        def __call__(cls, value):
            if isinstance(value, str | Atom) and Atom(str(value)) in cls:
                return Atom(str(value))
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")

        def __getitem__(cls, name):
            return cls.__members__[name]

        def __iter__(cls) -> Iterator[Atom]:
            return iter(cls.__members__.values())

        def __instancecheck__(cls, value):
            return value in cls

    class AtomEnum(metaclass=_AtomEnumType):
        """An enum whose members are atoms: `OrderState.PAID is Atom.paid`."""

"""The Elixir values that Python has no type for: atoms, tagged tuples, structs and map keys."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeAlias, final

Term: TypeAlias = Any
"""Any Elixir value. Elixir is dynamically typed, so the type checker is told to trust it."""

MISSING: Term = object()
"""Stands for an absent key or argument, where nil would be a value like any other."""


class _AtomType(type):
    def __getattr__(cls, name: str) -> "Atom":
        # Tools probe classes for private names and must not be answered with an atom.
        if name.startswith("_"):
            raise AttributeError(name)
        return Atom(name)


@final
class Atom(metaclass=_AtomType):
    """`:ok` is `Atom.ok` or `Atom("ok")`. There is one object per name; `str` gives the name."""

    __slots__ = ("_name",)
    __match_args__ = ("_name",)
    _interned: ClassVar[dict[str, "Atom"]] = {}
    _name: str

    def __new__(cls, name: str) -> "Atom":
        if (known := cls._interned.get(name)) is not None:
            return known
        created = super().__new__(cls)
        created._name = name
        return cls._interned.setdefault(name, created)

    def __reduce__(self) -> tuple[type["Atom"], tuple[str]]:
        return Atom, (self._name,)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Atom.{self._name}" if self._name.isidentifier() else f"Atom({self._name!r})"


# Every class has a method of this name, which would hide the atom.
Atom.mro = Atom("mro")  # type: ignore[method-assign,assignment]

STRUCT = Atom("__struct__")
_CONSTANTS = {"nil": None, "true": True, "false": False}


def atom(name: str) -> Term:
    """The atom of that name, which for three names is None, True or False."""
    return _CONSTANTS[name] if name in _CONSTANTS else Atom(name)


def atom_name(value: Atom | bool | None) -> str:
    if isinstance(value, Atom):
        return str(value)
    return "nil" if value is None else str(value).lower()


def module(name: str) -> Atom:
    """The atom that an alias such as `Shop.Order` stands for."""
    return Atom(f"Elixir.{name}")


class _Tagged(tuple[Term, Term]):
    __slots__ = ()
    _tag: ClassVar[Atom]

    def __new__(cls, value: Term, /) -> Self:
        return super().__new__(cls, (cls._tag, value))

    def __getnewargs__(self) -> tuple[Term]:
        return (self[1],)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self[1]!r})"


class _Failure(_Tagged):
    __match_args__ = ("reason",)

    @property
    def reason(self) -> Term:
        return self[1]


class Ok(_Tagged):
    """`{:ok, value}`"""

    __match_args__ = ("value",)
    _tag = Atom.ok

    @property
    def value(self) -> Term:
        return self[1]


class Error(_Failure):
    """`{:error, reason}`"""

    _tag = Atom.error


class Cancel(_Failure):
    """`{:cancel, reason}`"""

    _tag = Atom.cancel


class Discard(_Failure):
    """`{:discard, reason}`"""

    _tag = Atom.discard


class Snooze(_Tagged):
    """`{:snooze, period}`"""

    __match_args__ = ("period",)
    _tag = Atom.snooze

    @property
    def period(self) -> Term:
        return self[1]


_TAGGED = {kind._tag: kind for kind in (Ok, Error, Cancel, Discard, Snooze)}


def pair(first: Term, second: Term) -> Term:
    """`{first, second}`, as `Ok`, `Error` and so on when `first` is their tag."""
    if isinstance(first, Atom) and first in _TAGGED:
        return _TAGGED[first](second)
    return first, second


def tuple_of(items: Iterable[Term]) -> Term:
    elements = tuple(items)
    return pair(*elements) if len(elements) == 2 else elements


class Struct(dict[Term, Term]):
    """`%Shop.Order{id: 1}` is `Struct("Shop.Order", {Atom.id: 1})`: a map, as in Elixir."""

    __slots__ = ()
    __match_args__ = ("name", "fields")

    def __init__(self, name: str | Atom, fields: Mapping[Term, Term]) -> None:
        super().__init__(fields)
        self[STRUCT] = module(name) if isinstance(name, str) else name

    @property
    def name(self) -> str:
        return str(self[STRUCT]).removeprefix("Elixir.")

    @property
    def fields(self) -> dict[Term, Term]:
        return {name: value for name, value in self.items() if name is not STRUCT}

    def __repr__(self) -> str:
        return f"Struct({self.name!r}, {self.fields!r})"


def new_struct(name: str, /, **fields: Term) -> Struct:
    return Struct(name, {Atom(field): value for field, value in fields.items()})


def struct_name(value: Term) -> str:
    """The struct's module without its `Elixir.` prefix, or "" for any other value."""
    return value.name if isinstance(value, Struct) else ""


def as_map(entries: dict[Term, Term]) -> Term:
    """A dict that was just built, as a `Struct` if it holds `__struct__`."""
    name = entries.get(STRUCT)
    return Struct(name, entries) if isinstance(name, Atom) else entries


class Key:
    """A map key that a dict would refuse (a list) or confuse with another (True, 1 and 1.0)."""

    __slots__ = ("_identity", "value")

    def __init__(self, value: Term) -> None:
        self.value = value
        self._identity = _identity(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"key({self.value!r})"


def _identity(value: Term) -> Hashable:
    if isinstance(value, dict):
        return dict, frozenset((name, _identity(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return isinstance(value, list), tuple(map(_identity, value))
    return type(value).__name__, value


_PLAIN_KEYS = frozenset({str, bytes, int, Atom, type(None)})


def key(value: Term) -> Term:
    """The form in which a dict holds `value` as a key."""
    return value if type(value) in _PLAIN_KEYS else Key(value)


def unkey(stored: Term) -> Term:
    return stored.value if isinstance(stored, Key) else stored


def binary(data: bytes) -> Term:
    """Bytes as a binary: a `str` whenever they are valid UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def raw(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value

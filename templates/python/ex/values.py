"""The Elixir values that Python has no type for: atoms, tagged tuples, structs and map keys."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from importlib import import_module, util
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    final,
)

Term: TypeAlias = Any
"""Any Elixir value. Elixir is dynamically typed, so the type checker is told to trust it."""

Json: TypeAlias = bool | int | float | str | Sequence["Json"] | Mapping[str, "Json"] | None

_Payload_co = TypeVar("_Payload_co", covariant=True)

MISSING: Term = object()
"""Stands for an absent key or argument, where nil would be a value like any other."""


class _AtomType(type):
    def __getattr__(cls, name: str) -> Term:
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

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """What a member of an enum has. As properties, they would hide `Atom.value`."""
            if name not in ("name", "value"):
                raise AttributeError(name)
            return self._name if name == "value" else self._name.upper()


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


def module(name: str) -> Term:
    """The atom that an alias such as `Shop.Order` stands for."""
    return Atom(f"Elixir.{name}")


class _Tagged(tuple[Term, Term], Generic[_Payload_co]):
    __slots__ = ()
    _tag: ClassVar[Atom]

    def __new__(cls, value: _Payload_co, /) -> Self:
        return super().__new__(cls, (cls._tag, value))

    @property
    def _payload(self) -> _Payload_co:
        payload: _Payload_co = self[1]
        return payload

    def __getnewargs__(self) -> tuple[Term]:
        return (self[1],)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self[1]!r})"


class _Failure(_Tagged[_Payload_co]):
    __match_args__ = ("reason",)

    @property
    def reason(self) -> _Payload_co:
        return self._payload


class Ok(_Tagged[_Payload_co]):
    """`{:ok, value}`"""

    __match_args__ = ("value",)
    _tag = Atom.ok

    @property
    def value(self) -> _Payload_co:
        return self._payload


class Error(_Failure[_Payload_co]):
    """`{:error, reason}`"""

    _tag = Atom.error


class Cancel(_Failure[_Payload_co]):
    """`{:cancel, reason}`"""

    _tag = Atom.cancel


class Discard(_Failure[_Payload_co]):
    """`{:discard, reason}`"""

    _tag = Atom.discard


class Snooze(_Tagged[_Payload_co]):
    """`{:snooze, period}`"""

    __match_args__ = ("period",)
    _tag = Atom.snooze

    @property
    def period(self) -> _Payload_co:
        return self._payload


Outcome: TypeAlias = Ok[Any] | Error[Any] | Cancel[Any] | Discard[Any] | Snooze[Any] | Atom | None
"""What decides how a job ends. None completes it."""

_TAGGED: dict[Atom, Term] = {kind._tag: kind for kind in (Ok, Error, Cancel, Discard, Snooze)}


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
    __match_args__ = ("module_name", "fields")

    def __new__(cls, name: Term = None, /, *_fields: Term, **_named: Term) -> Self:
        chosen: type[Self] = cls
        if cls is Struct:
            chosen = model_of(module(name) if isinstance(name, str) else name) or cls
        return super().__new__(chosen)

    def __init__(self, name: str | Atom, fields: Mapping[Term, Term]) -> None:
        super().__init__(fields)
        self[STRUCT] = module(name) if isinstance(name, str) else name

    @property
    def module_name(self) -> str:
        return str(self[STRUCT]).removeprefix("Elixir.")

    @property
    def name(self) -> Term:
        """The module's name, unless the struct is a model with a field of this name."""
        return self.module_name

    @property
    def fields(self) -> dict[Term, Term]:
        return {name: value for name, value in self.items() if name is not STRUCT}

    def __repr__(self) -> str:
        """As Elixir shows it, which hides the redacted fields."""
        from .inspection import inspect  # inspection.py needs this module

        return inspect(self)

    def __str__(self) -> str:
        """A date or a time reads as it does in Elixir's interpolation."""
        from .iso import CALENDAR_STRUCTS, calendar_text  # iso.py needs this module

        return calendar_text(self, " ") if self.module_name in CALENDAR_STRUCTS else repr(self)


MODELS: dict[Atom, type[Struct]] = {}


def model_of(name: Atom) -> Term:
    """The class in models.py for the structs of this module, or None."""
    load_models()
    return MODELS.get(name)


@cache
def load_models() -> None:
    project = __name__.rpartition(".ex.")[0]
    if project and util.find_spec(f"{project}.models"):
        import_module(f"{project}.models")


class _OfLibrary(Struct):
    """Every `Struct` with the name of a subclass is an instance of it."""

    __slots__ = ()
    _module: ClassVar[Atom]

    def __init_subclass__(cls) -> None:
        cls._module = module(cls.__name__)
        MODELS[cls._module] = cls


class MapSet(_OfLibrary):
    """`%MapSet{}`, which the module `map_set` works on."""


class _Calendar(_OfLibrary):
    __slots__ = ()

    def native(self) -> Term:
        """As Python's own, which becomes this very value again if it goes back to a handler."""
        from .conversion import native_times  # conversion.py needs this module

        return native_times(self, self.module_name)


class Date(_Calendar):
    """`%Date{}`"""


class Time(_Calendar):
    """`%Time{}`"""


class NaiveDateTime(_Calendar):
    """`%NaiveDateTime{}`"""


class DateTime(_Calendar):
    """`%DateTime{}`, which has a precision where a `datetime` has none."""

    @staticmethod
    def of(moment: datetime | None) -> Term:
        """With six decimals, as Oban and `utc_now` give a time."""
        from .conversion import normalize, with_decimals

        return normalize(with_decimals(moment))


def new_struct(name: str, /, **fields: Term) -> Struct:
    return Struct(name, {Atom(field): value for field, value in fields.items()})


def struct_name(value: Term) -> str:
    """The struct's module without its `Elixir.` prefix, or "" for any other value."""
    return value.module_name if isinstance(value, Struct) else ""


def as_map(entries: dict[Term, Term]) -> Term:
    """A dict that was just built, as a `Struct` if it holds `__struct__`."""
    name = entries.get(STRUCT)
    return Struct(name, entries) if isinstance(name, Atom) else entries


def changed(mapping: dict[Term, Term], changes: dict[Term, Term]) -> Term:
    """A copy with these entries. A record that gains no key stays of its class."""
    entries = {**mapping, **changes}
    if (
        STRUCT in entries
        or len(entries) > len(mapping)
        or not hasattr(type(mapping), "_attributes")
    ):
        return as_map(entries)
    record = dict.__new__(type(mapping))
    record.update(entries)
    return record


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

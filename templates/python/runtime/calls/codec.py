"""Elixir values as the bytes of a message."""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from ...ex import Atom, Struct, Term, normalize
from ...ex.foreign import ENUMERABLE, Handle, Tail
from ...ex.values import STRUCT, Key, as_map, atom, key, pair
from ..instances import PartlyKnown, Unknown
from .endpoint import CallFailed

DEEPEST = 200
_TOO_DEEP = f"a message has more than {DEEPEST} levels of nesting"
_SIZED, _INTEGER, _FLOAT = struct.Struct(">BI"), struct.Struct(">Bq"), struct.Struct(">Bd")
_CLOSURE, _HANDLE = struct.Struct(">BQB"), struct.Struct(">BQhI")
_SMALL = [bytes((ord("c"), number)) for number in range(256)]
_CONSTANTS = {None: b"n", True: b"t", False: b"f"}
_STREAMS = (Atom("Elixir.Stream"), Atom("Elixir.File.Stream"))
_CHANGESET = Atom("Elixir.Ecto.Changeset")
GIVEN = Atom("__given__")
"""In a changeset from `Worker.new`: its worker, args and options, for Elixir to make its own."""

arrived: set[Atom] = set()
"""The modules of the structs that the application has sent."""


class Parties(Protocol):
    """Gives numbers to the values that stay on their own side."""

    def name(self, value: object) -> bytes:
        """The bytes for a handle or a closure."""

    def starter(self, stream: Struct) -> Callable[[], Term]: ...

    def closure(self, number: int) -> Term: ...

    def handle(self, number: int, arity: int, text: str) -> Handle: ...


def closure_bytes(number: int, arity: int) -> bytes:
    return _CLOSURE.pack(ord("k"), number, arity)


def handle_bytes(number: int) -> bytes:
    return b"h" + number.to_bytes(8)


def printed_bytes(text: str) -> bytes:
    return _SIZED.pack(ord("o"), len(data := text.encode())) + data


def encode(message: list[Term], parties: Parties) -> bytearray:
    out = bytearray()
    try:
        _write(out, ord("l"), message, DEEPEST, parties)
    except (UnicodeError, OverflowError, struct.error):
        raise CallFailed("a value has no form in Elixir") from None
    return out


def _write(out: bytearray, tag: int, items: Term, room: int, parties: Parties) -> None:
    """Writes a collection. The common items are spelt out in the loop, for speed."""
    if not room:
        raise CallFailed(_TOO_DEEP)
    if tag:
        out += _SIZED.pack(tag, len(items))
    for item in items:
        kind = type(item)
        if kind is int and 0 <= item < 256:
            out += _SMALL[item]
        elif kind is str:
            data = item.encode()
            out += _SIZED.pack(115, len(data))
            out += data
        elif kind is Atom:
            out += _atom(item)
        elif item is None or kind is bool:
            out += _CONSTANTS[item]
        elif kind is int:
            out += _integer(item)
        elif isinstance(item, list):
            _write(out, 112 if item and type(item[-1]) is Tail else 108, item, room - 1, parties)
        elif isinstance(item, tuple):
            _write(out, 117, item, room - 1, parties)
        elif isinstance(item, dict):
            _write(out, *_map(out, item, parties), room - 1, parties)
        elif kind is Tail or kind is Key:
            _write(out, 0, [item.value], room, parties)
        elif (data := _other(item, parties)) is not None:
            out += data
        else:
            _write(out, 0, [_normalized(item)], room, parties)


def _map(out: bytearray, value: dict[Term, Term], parties: Parties) -> tuple[int, Term]:
    """The tag and the items. A map with atom keys has those written here, and needs no tag."""
    if isinstance(value, PartlyKnown):
        value = {name: item for name, item in value.items() if not isinstance(item, Unknown)}
    elif (module := value.get(STRUCT)) is _CHANGESET and GIVEN in value:
        return ord("j"), value[GIVEN]
    elif module in _STREAMS and isinstance(value, Struct) and ENUMERABLE not in value:
        return ord("z"), [parties.starter(value)]
    if type(next(iter(value), None)) is Atom and (keys := _keys(tuple(value))):
        out += keys
        return 0, value.values()
    return ord("m"), [part for entry in value.items() for part in entry]


@lru_cache(maxsize=4096)
def _keys(names: tuple[Term, ...]) -> bytes:
    if any(type(name) is not Atom for name in names):
        return b""
    block = b"".join(_atom(name)[1:] for name in names)
    return _SIZED.pack(ord("r"), len(block)) + block


@lru_cache(maxsize=4096)
def _atom(name: Atom) -> bytes:
    data = str(name).encode()
    return b"a" + len(data).to_bytes(2) + data


def _integer(number: int) -> bytes:
    if number.bit_length() < 64:
        return _INTEGER.pack(105, number)
    digits = abs(number).to_bytes((number.bit_length() + 7) // 8)
    return _SIZED.pack(ord("-" if number < 0 else "+"), len(digits)) + digits


def _other(value: object, parties: Parties) -> bytes | None:
    if type(value) is float:
        return _FLOAT.pack(ord("d"), normalize(value))
    if type(value) is bytes:
        return _SIZED.pack(115, len(value)) + value
    return parties.name(value) if isinstance(value, Handle) or callable(value) else None


def _normalized(value: object) -> Term:
    """Written code may pass on Python's own values, such as a `datetime`."""
    if (normal := normalize(value)) is value:
        raise CallFailed(f"a {type(value).__name__} has no form in Elixir")
    return normal


def decode(data: bytes, parties: Parties) -> Term:
    """Raises ValueError for bytes that are no message."""
    try:
        (message,), end = _read(data, 0, 1, DEEPEST + 1, parties)
    except (IndexError, TypeError, struct.error) as fault:
        raise ValueError("a message was not understood") from fault
    if end != len(data):
        raise ValueError("a message was not understood")
    return message


def _read(data: bytes, at: int, count: int, room: int, parties: Parties) -> tuple[list[Term], int]:
    """Reads `count` values. The tags are written as numbers, for speed."""
    if not room:
        raise ValueError(_TOO_DEEP)
    items: list[Term] = []
    add, sized = items.append, _SIZED.unpack_from
    for _ in range(count):
        tag = data[at]
        if tag == 99:  # c
            add(data[at + 1])
            at += 2
        elif tag == 115:  # s
            start, at = at + 5, at + 5 + sized(data, at)[1]
            try:
                add(data[start:at].decode())
            except UnicodeDecodeError:
                add(data[start:at])
        elif tag == 97:  # a
            start, at = at + 3, at + 3 + (data[at + 1] << 8) + data[at + 2]
            add(_named(data[start:at]))
        elif tag == 110:  # n
            add(None)
            at += 1
        elif tag == 105:  # i
            add(_INTEGER.unpack_from(data, at)[1])
            at += 9
        elif tag == 114:  # r
            start, at = at + 5, at + 5 + sized(data, at)[1]
            names = _names(data[start:at])
            values, at = _read(data, at, len(names), room - 1, parties)
            add(_record(names, values))
        elif tag in b"lupm":
            values, at = _read(data, at + 5, sized(data, at)[1], room - 1, parties)
            add(values if tag == 108 else _collection(tag, values))
        else:
            value, at = _rare(data, at, parties)
            add(value)
    return items, at


@lru_cache(maxsize=4096)
def _named(name: bytes) -> Term:
    return atom(name.decode())


@lru_cache(maxsize=4096)
def _names(block: bytes) -> tuple[Term, ...]:
    names, at = [], 0
    while at < len(block):
        start, at = at + 2, at + 2 + (block[at] << 8) + block[at + 1]
        names.append(key(_named(block[start:at])))
    return tuple(names)


def _record(names: tuple[Term, ...], values: list[Term]) -> Term:
    if STRUCT not in names or type(module := values[names.index(STRUCT)]) is not Atom:
        return dict(zip(names, values, strict=True))
    arrived.add(module)
    record = Struct.__new__(Struct, module)
    record.update(zip(names, values, strict=True))
    return record


def _collection(tag: int, items: list[Term]) -> Term:
    if tag == ord("u"):
        return pair(*items) if len(items) == 2 else tuple(items)
    if tag == ord("p"):
        return [*items[:-1], Tail(items[-1])]
    return as_map(dict(zip(map(key, items[::2]), items[1::2], strict=True)))


def _rare(data: bytes, at: int, parties: Parties) -> tuple[Term, int]:
    match chr(data[at]):
        case "t" | "f" as letter:
            return letter == "t", at + 1
        case "d" if (number := _FLOAT.unpack_from(data, at)[1]) - number == 0:
            return number, at + _FLOAT.size
        case "+" | "-" as sign:
            end = at + 5 + _SIZED.unpack_from(data, at)[1]
            return int.from_bytes(data[at + 5 : end]) * (-1 if sign == "-" else 1), end
        case "k":
            return parties.closure(_CLOSURE.unpack_from(data, at)[1]), at + _CLOSURE.size
        case "h" if (fields := _HANDLE.unpack_from(data, at))[2] < 256:
            start, end = at + _HANDLE.size, at + _HANDLE.size + fields[3]
            return parties.handle(fields[1], fields[2], data[start:end].decode()), end
    raise ValueError("a message was not understood")

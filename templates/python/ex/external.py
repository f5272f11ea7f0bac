"""Erlang's external term format, and its portable hash."""

import io
import struct
import zlib

from .errors import NotPorted, argument_error, bad_argument
from .guards import is_atom, is_binary, is_integer
from .order import entries
from .values import Term, as_map, atom, atom_name, binary, key, raw, tuple_of

_GOLDEN = 0x9E3779B9
_MASK = 0xFFFFFFFF
# The tags of the format that are followed by a length, and the length's size.
_LENGTH_BYTES = {100: 2, 104: 1, 105: 4, 107: 2, 108: 4, 109: 4, 110: 1, 111: 4} | {
    115: 1,
    116: 4,
    118: 2,
    119: 1,
}
_NOT_DATA = (77, 88, 89, 90, 99, 101, 102, 103, 112, 113, 114, 120)


def _take(source: io.BytesIO, count: int) -> bytes:
    if len(data := source.read(count)) < count:
        raise ValueError("the term is cut short")
    return data


def _term(source: io.BytesIO) -> Term:
    tag = _take(source, 1)[0]
    size = int.from_bytes(_take(source, _LENGTH_BYTES.get(tag, 0)))
    match tag:
        case 70:
            return struct.unpack(">d", _take(source, 8))[0]
        case 80:
            return _term(io.BytesIO(zlib.decompress(source.read()[4:])))
        case 97:
            return _take(source, 1)[0]
        case 98:
            return int.from_bytes(_take(source, 4), signed=True)
        case 100 | 115 | 118 | 119:
            return atom(_take(source, size).decode("utf-8" if tag >= 118 else "latin-1"))
        case 104 | 105:
            return tuple_of([_term(source) for _ in range(size)])
        case 106 | 107:
            return list(_take(source, size))
        case 108:
            items = [_term(source) for _ in range(size)]
            if _term(source) != []:
                raise NotPorted("an improper list")
            return items
        case 109:
            return binary(_take(source, size))
        case 110 | 111:
            sign = -1 if _take(source, 1)[0] else 1
            return sign * int.from_bytes(_take(source, size), "little")
        case 116:
            return as_map({key(_term(source)): _term(source) for _ in range(size)})
        case _ if tag in _NOT_DATA:
            raise NotPorted("a term that holds a function, process, reference or bitstring")
    raise ValueError(f"no term has the tag {tag}")


def binary_to_term(data: Term, _options: Term = None) -> Term:
    try:
        if is_binary(data) and raw(data).startswith(b"\x83"):
            return _term(io.BytesIO(raw(data)[1:]))
    except (ValueError, zlib.error):
        pass
    raise bad_argument(1, "invalid external representation of a term")


def _mix(a: int, b: int, c: int) -> tuple[int, int, int]:
    """The mixing step of Bob Jenkins's hash."""
    a, b, c = a & _MASK, b & _MASK, c & _MASK
    for first, second, third in ((13, 8, 13), (12, 16, 5), (3, 10, 15)):
        a = ((a - b - c) ^ (c >> first)) & _MASK
        b = ((b - c - a) ^ (a << second)) & _MASK
        c = ((c - a - b) ^ (b >> third)) & _MASK
    return a, b, c


def _words(state: int, kind: int, first: int, second: int = 0) -> int:
    return _mix(kind * _GOLDEN + first, kind * _GOLDEN + second, state)[2]


def _hash_binary(state: int, data: bytes) -> int:
    a, b, c = _GOLDEN, _GOLDEN, (13 * _GOLDEN + state) & _MASK
    if not data:
        return c
    whole = len(data) - len(data) % 12
    for first, second, third in struct.iter_unpack("<3I", data[:whole]):
        a, b, c = _mix(a + first, b + second, c + third)
    first, second, third = struct.unpack("<3I", data[whole:].ljust(12, b"\0"))
    return _mix(a + first, b + second, c + len(data) + (third << 8))[2]


def _hash_atom(state: int, name: str) -> int:
    code = 0
    for byte in b"".join(letter.encode("latin-1" if letter <= "ÿ" else "utf-8") for letter in name):
        code = (code << 4) + byte
        code = (code ^ (code >> 24 & 0xF0)) & 0x0FFFFFFF
    return _words(state, 3, code) if state else code


def _hash_integer(state: int, value: int) -> int:
    if -(2**27) <= value < 2**27:
        return _words(_words(state, 1, -value) if value < 0 else state, 1, value)
    for shift in range(0, value.bit_length(), 64):
        digit = abs(value) >> shift
        state = _words(state, 10 if value < 0 else 11, digit, digit >> 32)
    return state


def _hash_list(state: int, items: list[Term]) -> int:
    pending = b""
    for item in items:
        is_byte = is_integer(item) and 0 <= item < 256
        pending += bytes([item]) if is_byte else b""
        if pending and (len(pending) == 4 or not is_byte):
            state, pending = _words(state, 4, int.from_bytes(pending)), b""
        if not is_byte:
            state = _hash(state, item)
    if pending:
        state = _words(state, 4, int.from_bytes(pending))
    return _words(state, 2, 2) if state else 3468870702


def _hash(state: int, value: Term) -> int:
    if is_atom(value):
        return _hash_atom(state, atom_name(value))
    match value:
        case int():
            return _hash_integer(state, value)
        case float():
            return _words(state, 12, *struct.unpack(">2I", struct.pack(">d", value + 0.0)))
        case str() | bytes():
            return _hash_binary(state, raw(value))
        case list():
            return _hash_list(state, value)
        case tuple():
            state = _words(state, 9, len(value))
            for element in value:
                state = _hash(state, element)
            return state
        case dict():
            state, pairs = _words(state, 16, len(value)), 0
            for name, item in entries(value):
                pairs ^= _hash(_hash(0, name), item)
            return _words(state, 19, pairs) if value else state
    raise NotPorted(":erlang.phash2 of a function or a Python object")


def phash2(value: Term, limit: Term = 2**27) -> int:
    if not (is_integer(limit) and 1 <= limit <= 2**32):
        raise argument_error()
    return _hash(0, value) % int(limit)

"""Which codec each of the database's types has. As in Postgrex, its send function decides."""

import struct
from collections.abc import Callable, Iterator
from functools import partial

from ..ex.errors import NotPorted, argument_error
from ..ex.values import Atom, Term, new_struct, struct_name, tuple_of
from .codecs import BY_SENDER, Codec, refused

# Runs some SQL, and gives the columns of its one row.
LookUp = Callable[[str], list[bytes]]

_TYPE = """
SELECT t.typname::text, p.proname::text, t.typbasetype::text, t.typelem::text, r.rngsubtype::text
FROM pg_catalog.pg_type t
LEFT JOIN pg_catalog.pg_proc p ON p.oid = t.typsend
LEFT JOIN pg_catalog.pg_range r ON r.rngtypid = t.oid
WHERE t.oid = {:d}
"""
_EMPTY, _HAS_LOWER, _HAS_UPPER, _NO_LOWER, _NO_UPPER = 1, 2, 4, 8, 16

_known: dict[int, Codec] = {}


def codec(oid: int, look_up: LookUp) -> Codec:
    if oid in _known:
        return _known[oid]
    name, sender, base, element, bound = map(bytes.decode, look_up(_TYPE.format(oid)))
    if base != "0":
        found = codec(int(base), look_up)
    elif sender == "array_send" and not name.endswith("record"):
        found = _array(int(element), codec(int(element), look_up))
    elif sender == "range_send":
        found = _range(codec(int(bound), look_up))
    elif sender in ("array_send", "record_send"):
        # Each value names the types of its own fields, so this codec holds on to the connection.
        record = Codec(partial(_unknown, name), partial(_read_record, look_up))
        return record if sender == "record_send" else _array(int(element), record)
    else:
        found = BY_SENDER.get(sender) or Codec(partial(_unknown, name), partial(_unknown, name))
    return _known.setdefault(oid, found)


def _unknown(name: str, *_value: Term) -> Term:
    raise NotPorted(f"a value of PostgreSQL's type {name}")


def _sized(item: Codec, value: Term) -> bytes:
    if value is None:
        return struct.pack("!i", -1)
    data = item.encode(value)
    return struct.pack("!i", len(data)) + data


def _read_sized(item: Codec, data: bytes, at: int, modifier: int) -> tuple[Term, int]:
    (size,), at = struct.unpack_from("!i", data, at), at + 4
    return (None, at) if size < 0 else (item.decode(data[at : at + size], modifier), at + size)


def _read_all(item: Codec, data: bytes, at: int, modifier: int) -> Iterator[Term]:
    while at < len(data):
        value, at = _read_sized(item, data, at, modifier)
        yield value


def _array(oid: int, item: Codec) -> Codec:
    def encode(value: Term) -> bytes:
        if not isinstance(value, list):
            raise refused(value, "a list")
        lengths, items = [len(value)], value
        while items and isinstance(items[0], list):
            if any(not isinstance(one, list) or len(one) != len(items[0]) for one in items):
                raise argument_error("nested lists must have lists with matching lengths")
            lengths.append(len(items[0]))
            items = [inner for one in items for inner in one]
        head = struct.pack("!iiI", len(lengths), 0, oid)
        head += b"".join(struct.pack("!ii", length, 1) for length in lengths)
        return head + b"".join(_sized(item, one) for one in items)

    def decode(data: bytes, modifier: int) -> Term:
        (depth,) = struct.unpack_from("!i", data)
        lengths = struct.unpack_from(f"!{2 * depth}i", data, 12)[::2]
        items = list(_read_all(item, data, 12 + 8 * depth, modifier))
        for length in reversed(lengths[1:]):
            items = [items[at : at + length] for at in range(0, len(items), length)]
        return items

    return Codec(encode, decode)


def _range(bound: Codec) -> Codec:
    def encode(value: Term) -> bytes:
        if struct_name(value) != "Postgrex.Range":
            raise refused(value, "%Postgrex.Range{}")
        if value[Atom.lower] is value[Atom.upper] is Atom.empty:
            return bytes([_EMPTY])
        flags = _HAS_LOWER * value[Atom.lower_inclusive] | _HAS_UPPER * value[Atom.upper_inclusive]
        data = b""
        for end, absent in ((value[Atom.lower], _NO_LOWER), (value[Atom.upper], _NO_UPPER)):
            if end is None or isinstance(end, Atom):
                flags |= absent
            else:
                data += _sized(bound, end)
        return bytes([flags]) + data

    def decode(data: bytes, _modifier: int) -> Term:
        flags, ends = data[0], _read_all(bound, data, 1, -1)
        lower, upper = (
            Atom.empty if flags & _EMPTY else Atom.unbound if flags & absent else next(ends)
            for absent in (_NO_LOWER, _NO_UPPER)
        )
        return new_struct(
            "Postgrex.Range",
            lower=lower,
            upper=upper,
            lower_inclusive=bool(flags & _HAS_LOWER),
            upper_inclusive=bool(flags & _HAS_UPPER),
        )

    return Codec(encode, decode)


def _read_record(look_up: LookUp, data: bytes, _modifier: int) -> Term:
    fields, at = [], 4
    while at < len(data):
        (oid,) = struct.unpack_from("!I", data, at)
        value, at = _read_sized(codec(oid, look_up), data, at + 4, -1)
        fields.append(value)
    return tuple_of(fields)

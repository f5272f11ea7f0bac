"""Elixir's values in PostgreSQL's binary forms, taken and refused as Postgrex does it."""

import math
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from ..ex import clock, json_codec
from ..ex.chars import float_text
from ..ex.errors import FunctionClauseError, Raised, argument_error, failure
from ..ex.guards import is_binary, is_float, is_integer, is_number
from ..ex.inspection import inspect
from ..ex.iso import DAY, SECOND, position
from ..ex.values import Atom, Term, binary, new_struct, raw, struct_name

_EPOCH = 730_485 * DAY  # the year 2000
_NOT_FINITE = {Atom.NaN: math.nan, Atom.inf: math.inf, Atom("-inf"): -math.inf}
_NEGATIVE, _NAN, _INFINITY, _NEGATIVE_INFINITY = 0x4000, 0xC000, 0xD000, 0xF000


class Codec(NamedTuple):
    encode: Callable[[Term], bytes]
    decode: Callable[[bytes, int], Term]  # also takes the column's type modifier


def refused(value: Term, expected: str) -> Raised:
    message = (
        f"Postgrex expected {expected}, got {inspect(value)}. Please make sure the value you are "
        "passing matches the definition in your table or in your query or convert the value "
        "accordingly."
    )
    return failure("DBConnection.EncodeError", message=message)


def _checked(
    expected: str,
    fits: Callable[[Term], bool],
    encode: Callable[[Term], bytes],
    decode: Callable[[bytes, int], Term],
) -> Codec:
    def checking(value: Term) -> bytes:
        if not fits(value):
            raise refused(value, expected)
        return encode(value)

    return Codec(checking, decode)


def _integer(size: int, signed: bool = True) -> Codec:
    least = -(256**size // 2) if signed else 0
    most = least + 256**size - 1
    return _checked(
        f"an integer in {least}..{most}",
        lambda value: is_integer(value) and least <= value <= most,
        lambda value: value.to_bytes(size, signed=signed),
        lambda data, _: int.from_bytes(data, signed=signed),
    )


def _float(layout: str) -> Codec:
    def encode(value: Term) -> bytes:
        number = _NOT_FINITE[value] if isinstance(value, Atom) else float(value)
        try:
            return struct.pack(layout, number)
        except OverflowError:
            return struct.pack(layout, math.copysign(math.inf, number))

    def decode(data: bytes, _modifier: int) -> Term:
        (number,) = struct.unpack(layout, data)
        if math.isfinite(number):
            return number
        return Atom.NaN if math.isnan(number) else Atom(str(number))

    def fits(value: Term) -> bool:
        return is_number(value) or (isinstance(value, Atom) and value in _NOT_FINITE)

    return _checked("a float", fits, encode, decode)


def _bytes(expected: str, fits: Callable[[int], bool]) -> Codec:
    return _checked(
        expected,
        lambda value: is_binary(value) and fits(len(raw(value))),
        raw,
        lambda data, _: binary(data),
    )


def _json(version: bytes) -> Codec:
    return Codec(
        lambda value: version + json_codec.encode(value, canonical=False).encode(),
        lambda data, _: json_codec.from_json(data[len(version) :]),
    )


def _write_numeric(value: Term) -> bytes:
    if is_integer(value):
        sign, coefficient, exponent = -1 if value < 0 else 1, abs(value), 0
    elif is_float(value):
        is_negative, digits, power = Decimal(float_text(value)).as_tuple()
        sign, coefficient, exponent = 1 - 2 * is_negative, _joined(digits, 10), int(power)
    elif struct_name(value) == "Decimal":
        sign, coefficient, exponent = value[Atom.sign], value[Atom.coef], value[Atom.exp]
    else:
        raise FunctionClauseError("Postgrex.DefaultTypes.encode_params/3")
    if isinstance(coefficient, Atom):
        infinity = _INFINITY if sign > 0 else _NEGATIVE_INFINITY
        return struct.pack("!hhHh", 0, 0, infinity if coefficient is Atom.inf else _NAN, 0)
    # Digits of four places each, in line with the decimal point.
    rest, groups = coefficient * 10 ** (exponent % 4), []
    while rest:
        rest, group = divmod(rest, 10_000)
        groups.append(group)
    head = (len(groups), len(groups) - 1 + exponent // 4, _NEGATIVE * (sign < 0), max(-exponent, 0))
    return struct.pack(f"!HhHH{len(groups)}H", *head, *reversed(groups))


def _read_numeric(data: bytes, _modifier: int) -> Term:
    count, weight, sign, scale = struct.unpack_from("!HhHH", data)
    if sign > _NEGATIVE:
        special = Atom.NaN if sign == _NAN else Atom.inf
        return new_struct("Decimal", sign=1 - 2 * (sign > _INFINITY), coef=special, exp=0)
    whole = _joined(struct.unpack_from(f"!{count}H", data, 8), 10_000)
    shift = (weight + 1 - count) * 4 + scale
    coefficient = whole * 10**shift if shift >= 0 else whole // 10**-shift
    return new_struct("Decimal", sign=-1 if sign else 1, coef=coefficient, exp=-scale)


def _joined(digits: tuple[int, ...], base: int) -> int:
    total = 0
    for digit in digits:
        total = total * base + digit
    return total


def _calendar(kind: str, *also: str) -> Codec:
    size, unit = (4, DAY) if kind == "Date" else (8, 1)
    epoch, taken = 0 if kind == "Time" else _EPOCH, (*also, kind)

    def encode(value: Term) -> bytes:
        if kind == "DateTime" and (value[Atom.utc_offset] or value[Atom.std_offset]):
            raise argument_error(f"{inspect(value)} is not in UTC")
        return ((position(value, kind) - epoch) // unit).to_bytes(size, signed=True)

    def decode(data: bytes, modifier: int) -> Term:
        count = int.from_bytes(data, signed=True)
        if abs(count) >= 2**63 - 1:
            raise argument_error(f'got "{"-" * (count < 0)}infinity" from PostgreSQL')
        if kind == "Time" and count == DAY:
            raise argument_error("cannot convert {24, 0, 0} to time, reason: :invalid_time")
        return clock.at_position(count * unit + epoch, kind, 6 if modifier < 0 else modifier)

    expected = " or ".join(f"%{name}{{}}" for name in taken)
    return _checked(expected, lambda value: struct_name(value) in taken, encode, decode)


def _write_interval(value: Term) -> bytes:
    microseconds = value[Atom.secs] * SECOND + value[Atom.microsecs]
    return struct.pack("!qii", microseconds, value[Atom.days], value[Atom.months])


def _read_interval(data: bytes, _modifier: int) -> Term:
    microseconds, days, months = struct.unpack("!qii", data)
    seconds = abs(microseconds) // SECOND * (-1 if microseconds < 0 else 1)
    rest = microseconds - seconds * SECOND
    return new_struct("Postgrex.Interval", months=months, days=days, secs=seconds, microsecs=rest)


def _write_inet(value: Term) -> bytes:
    address, mask = value[Atom.address], value[Atom.netmask]
    family, data = (2, bytes(address)) if len(address) == 4 else (3, struct.pack("!8H", *address))
    bits = 8 * len(data) if mask is None else mask
    return bytes([family, bits, mask is not None, len(data)]) + data


def _read_inet(data: bytes, _modifier: int) -> Term:
    _, bits, is_cidr, size = data[:4]
    address = struct.unpack("!4B" if size == 4 else "!8H", data[4:])
    mask = bits if is_cidr or bits != 8 * size else None
    return new_struct("Postgrex.INET", address=address, netmask=mask)


def _of_struct(
    name: str, encode: Callable[[Term], bytes], decode: Callable[[bytes, int], Term]
) -> Codec:
    return _checked(f"%{name}{{}}", lambda value: struct_name(value) == name, encode, decode)


_TEXTS = "bpcharsend byteasend charsend citextsend enum_send textsend unknownsend varcharsend"
_OIDS = "cidsend oidsend regclasssend regconfigsend regprocsend regtypesend xidsend"

BY_SENDER = {
    **dict.fromkeys(_TEXTS.split(), _bytes("a binary", lambda _: True)),
    **dict.fromkeys(_OIDS.split(), _integer(4, signed=False)),
    **dict.fromkeys(
        ("cidr_send", "inet_send"), _of_struct("Postgrex.INET", _write_inet, _read_inet)
    ),
    "boolsend": _checked(
        "a boolean",
        lambda value: isinstance(value, bool),
        lambda value: bytes([value]),
        lambda data, _: data != b"\0",
    ),
    "date_send": _calendar("Date"),
    "float4send": _float("!f"),
    "float8send": _float("!d"),
    "int2send": _integer(2),
    "int4send": _integer(4),
    "int8send": _integer(8),
    "interval_send": _of_struct("Postgrex.Interval", _write_interval, _read_interval),
    "json_send": _json(b""),
    "jsonb_send": _json(b"\1"),
    "namesend": _bytes("a binary string of less than 64 bytes", lambda size: size < 64),
    "numeric_send": Codec(_write_numeric, _read_numeric),
    "time_send": _calendar("Time"),
    "timestamp_send": _calendar("NaiveDateTime", "DateTime"),
    "timestamptz_send": _calendar("DateTime"),
    "uuid_send": _bytes("a binary of 16 bytes", lambda size: size == 16),
    "void_send": _checked(
        "the atom :void", lambda value: value is Atom.void, lambda _: b"", lambda *_: Atom.void
    ),
}

"""Functions that cut or mend a binary by its bytes."""

import codecs

from .errors import argument_error, require
from .guards import is_binary, is_integer
from .values import MISSING, Atom, Term, binary, raw, struct_name

_CONTINUATIONS = bytes(range(0x80, 0xC0))


def _from(value: Term, start: Term, size: Term) -> bytes:
    require(is_binary(value) and is_integer(start) and is_integer(size) and size >= 0)
    return raw(value)[start:]


def binary_slice(value: Term, start: Term, size: Term = MISSING) -> Term:
    if size is not MISSING:
        return binary(_from(value, start, size)[:size])
    require(is_binary(value) and struct_name(start) == "Range")
    if start[Atom.step] < 0:
        raise argument_error("binary_slice/2 does not accept ranges with negative steps")
    end = start[Atom.last] + 1
    return binary(raw(value)[start[Atom.first] : end or None : start[Atom.step]])


def byte_slice(value: Term, start: Term, size: Term) -> Term:
    """Less the characters that either end cuts through."""
    data = _from(value, start, size).lstrip(_CONTINUATIONS)[:size]
    head = data.rstrip(_CONTINUATIONS)
    if not head or not 0xC0 <= head[-1] <= 0xF7:
        return binary(head)
    is_whole = len(data) - len(head) == 1 + (head[-1] >= 0xE0) + (head[-1] >= 0xF0)
    return binary(data if is_whole else head[:-1])


def replace_invalid(value: Term, replacement: Term = "\ufffd") -> Term:
    require(is_binary(value) and is_binary(replacement))
    rest, parts = memoryview(raw(value)), []
    while True:
        try:
            codecs.utf_8_decode(rest, "strict", True)
        except UnicodeDecodeError as problem:
            parts.append(rest[: problem.start])
            rest = rest[problem.end :]
        else:
            return binary(raw(replacement).join([*parts, rest]))


def encode_unsigned(value: Term) -> Term:
    if not (is_integer(value) and value >= 0):
        raise argument_error()
    return binary(value.to_bytes(max((value.bit_length() + 7) // 8, 1)))


def decode_unsigned(data: Term) -> Term:
    if not is_binary(data):
        raise argument_error()
    return int.from_bytes(raw(data))

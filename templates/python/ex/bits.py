"""`<<...>>`: building binaries and taking them apart, in whole bytes."""

from typing import Literal, NamedTuple

from .errors import argument_error
from .guards import is_binary, is_integer
from .values import Term, binary, raw


class Segment(NamedTuple):
    kind: Literal["integer", "binary", "utf8"]
    size: int | None = None  # in bytes
    signed: bool = False
    order: Literal["big", "little"] = "big"


def build_binary(*parts: tuple[Term, Segment]) -> Term:
    return binary(b"".join(_encode(value, segment) for value, segment in parts))


def _encode(value: Term, segment: Segment) -> bytes:
    match segment:
        case Segment("integer", int(size)) if is_integer(value):
            return int(value % 256**size).to_bytes(size, segment.order)
        case Segment("binary", size) if is_binary(value) and len(raw(value)) >= (size or 0):
            return raw(value)[:size]
        case Segment("utf8") if is_integer(value) and _is_code_point(value):
            return chr(value).encode()
    raise argument_error("construction of binary failed")


def _is_code_point(value: int) -> bool:
    return 0 <= value < 0xD800 or 0xE000 <= value <= 0x10FFFF


def split_binary(value: Term, *segments: Segment) -> Term:
    """The value of each segment, or None unless `value` is exactly those segments."""
    if not is_binary(value):
        return None
    rest, parts = raw(value), []
    for segment in segments:
        size = _size(segment, rest)
        part = _decode(rest[:size], segment) if size <= len(rest) else None
        if part is None:
            return None
        parts.append(part)
        rest = rest[size:]
    return None if rest else parts


def _size(segment: Segment, rest: bytes) -> int:
    if segment.kind == "utf8":
        return 1 + sum(rest[:1] >= lead for lead in (b"\xc0", b"\xe0", b"\xf0"))
    return len(rest) if segment.size is None else segment.size


def _decode(data: bytes, segment: Segment) -> Term:
    if segment.kind == "integer":
        return int.from_bytes(data, segment.order, signed=segment.signed)
    part = binary(data)
    if segment.kind == "utf8":
        return ord(part) if isinstance(part, str) else None
    return part

"""The String.Chars protocol: `to_string` and interpolation."""

from decimal import Decimal

from . import foreign
from .errors import EXCEPTION, NotPorted, argument_error, failure, protocol_error
from .guards import is_atom, is_integer
from .iso import CALENDAR_STRUCTS, calendar_text
from .values import MISSING, Atom, Struct, Term, atom_name, binary, raw

DEFAULT_PORTS = {"ftp": 21, "sftp": 22, "tftp": 69, "http": 80, "https": 443, "ldap": 389} | {
    "ws": 80,
    "wss": 443,
}
_OPAQUE_STRUCTS = ("MapSet", "Range", "Regex", "Stream", "Date.Range", "File.Stat", "URI")


def float_text(value: float) -> str:
    """The shortest digits that read back, with an exponent when that is shorter: 1.0e5."""
    if value == 0:
        return repr(value)
    mantissa, _, exponent = repr(abs(value)).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    point = len(digits) - len(fraction) + int(exponent or 0)
    digits = digits.rstrip("0")
    if point <= 0:
        plain = "0." + "0" * -point + digits
    else:
        plain = f"{digits[:point].ljust(point, '0')}.{digits[point:] or 0}"
    scientific = f"{digits[0]}.{digits[1:] or 0}e{point - 1}"
    use_plain = len(plain) <= len(scientific) and abs(value) < 2**53
    return "-" * (value < 0) + (plain if use_plain else scientific)


def to_decimal(value: Struct) -> Decimal:
    sign = "-" if value[Atom.sign] < 0 else ""
    coefficient = value[Atom.coef]
    exponent = f"E{value[Atom.exp]}" if is_integer(coefficient) else ""
    return Decimal(f"{sign}{coefficient}{exponent}")


def uri_text(uri: Struct) -> str:
    scheme, host, port, path = uri[Atom.scheme], uri[Atom.host], uri[Atom.port], uri[Atom.path]
    if host is not None and path and not path.startswith("/"):
        raise argument_error(":path in URI must be empty or an absolute path if URL has a :host")
    authority = uri[Atom.authority]
    if host is not None:
        authority = f"[{host}]" if ":" in host else host
        if uri[Atom.userinfo] is not None:
            authority = f"{uri[Atom.userinfo]}@{authority}"
        if port is not None and port != DEFAULT_PORTS.get(scheme):
            authority += f":{port}"
    parts = (
        ("{}:", scheme),
        ("//{}", authority),
        ("{}", path),
        ("?{}", uri[Atom.query]),
        ("#{}", uri[Atom.fragment]),
    )
    return "".join(layout.format(part) for layout, part in parts if part is not None)


def is_codepoint(value: Term) -> bool:
    return is_integer(value) and 0 <= value <= 0x10FFFF and not 0xD800 <= value <= 0xDFFF


def _encoded(item: Term) -> bytes:
    if isinstance(item, list):
        return b"".join(map(_encoded, item))
    if isinstance(item, str | bytes):
        return raw(item)
    if isinstance(item, foreign.Tail):
        return _encoded(item.value)
    if not is_integer(item):
        raise argument_error("cannot convert the given list to a string.")
    # A bad code point is reported with bad bytes, once every item has proved to be of a right type.
    return chr(item).encode() if is_codepoint(item) else b"\xff"


def _chardata(items: list[Term]) -> Term:
    if isinstance(joined := binary(_encoded(items)), bytes):
        raise failure("UnicodeConversionError", encoded="", message="invalid encoding")
    return joined


def by_protocol(protocol: str, question: str, value: Term, description: str = "") -> Term:
    """For a value that the library has no text for. The application may have implemented it."""
    if not isinstance(value, Struct) or value.module_name in _OPAQUE_STRUCTS or EXCEPTION in value:
        raise protocol_error(protocol, value, description)
    if (answer := foreign.application.protocol(question, value)) is MISSING:
        raise NotPorted(f"{protocol} for {value.module_name}")
    return answer


def _struct_text(value: Struct) -> Term:
    if value.module_name in CALENDAR_STRUCTS:
        return calendar_text(value, " ")
    if value.module_name == "Decimal":
        return str(to_decimal(value))
    if value.module_name == "URI":
        return uri_text(value)
    return by_protocol("String.Chars", "to_string", value)


def to_string(value: Term) -> Term:
    if isinstance(value, str | bytes):
        return value
    if is_atom(value):
        return "" if value is None else atom_name(value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, list):
        return _chardata(value)
    if isinstance(value, Struct):
        return _struct_text(value)
    raise protocol_error("String.Chars", value)


def text(value: Term) -> str:
    """`#{value}` inside an f-string."""
    result = to_string(value)
    if not isinstance(result, str):
        raise NotPorted("interpolating a binary that is not UTF-8")
    return result


def join_binaries(parts: list[Term], separator: Term = "") -> Term:
    try:
        return separator.join(parts)
    except TypeError:
        # Some part is not UTF-8 by itself, though the whole may be.
        return binary(raw(separator).join(map(raw, parts)))

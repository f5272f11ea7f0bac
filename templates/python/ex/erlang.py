"""Conversions from :erlang, :binary, :unicode and IO."""

import unicodedata

from .arithmetic import rounded
from .chars import float_text, text
from .errors import NotPorted, Raised, argument_error, failure
from .foreign import Tail
from .guards import is_binary, is_float, is_integer
from .inspection import inspect
from .kernel import byte_size
from .values import Atom, Term, atom, binary, raw

_UTF8 = (Atom.utf8, Atom.unicode)


def iodata(data: Term) -> bytes:
    if is_binary(data):
        return raw(data)
    if isinstance(data, Tail):
        return iodata(data.value)
    if not isinstance(data, list):
        raise argument_error()
    return b"".join(
        bytes([item]) if is_integer(item) and 0 <= item < 256 else iodata(item) for item in data
    )


def iodata_to_binary(data: Term) -> Term:
    return binary(iodata(data))


def binary_copy(value: Term, count: Term = 1) -> Term:
    if not (is_binary(value) and is_integer(count) and count >= 0):
        raise argument_error()
    return binary(raw(value) * count)


def binary_to_list(value: Term) -> list[Term]:
    byte_size(value)
    return list(raw(value))


def binary_to_atom(name: Term, encoding: Term = Atom.utf8) -> Term:
    if not isinstance(name, str):
        raise argument_error()
    if encoding is Atom.latin1:
        name = raw(name).decode("latin-1")
    if len(name) > 255:
        raise failure("SystemLimitError", message="a system limit has been reached")
    return atom(name)


def float_to_binary(value: Term, options: Term) -> str:
    if not is_float(value):
        raise argument_error()
    match options:
        case [Atom.short]:
            return float_text(value)
        case [(Atom.decimals, int(places))]:
            return _decimals(value, places)
        case [(Atom.decimals, int(places)), Atom.compact] | [
            Atom.compact,
            (Atom.decimals, int(places)),
        ] if places:
            digits = _decimals(value, places).rstrip("0")
            return digits + "0" * digits.endswith(".")
    raise NotPorted(f":erlang.float_to_binary with {inspect(options)}")


def _decimals(value: float, places: int) -> str:
    if not (0 <= places <= 15 and abs(value) < 2**53):
        raise NotPorted(":erlang.float_to_binary beyond 15 decimals or 2^53")
    # Erlang scales the fraction in floating point before it rounds.
    whole, fraction = divmod(abs(value), 1)
    scaled = int(whole) * 10**places + rounded(fraction * 10**places)
    digits = str(scaled).rjust(places + 1, "0")
    return "-" * str(value).startswith("-") + (
        f"{digits[:-places]}.{digits[-places:]}" if places else digits
    )


def characters_to_binary(data: Term, source: Term = Atom.utf8, target: Term = Atom.utf8) -> Term:
    if source not in (*_UTF8, Atom.latin1) or target not in _UTF8:
        raise NotPorted(f"converting characters from {inspect(source)} to {inspect(target)}")
    if not isinstance(data, str | bytes | list):
        raise argument_error()
    try:
        return iodata(data).decode("latin-1") if source is Atom.latin1 else text(data)
    except Raised:
        raise NotPorted("converting characters that are not valid Unicode") from None


def characters_to_nfc_binary(data: Term) -> Term:
    return unicodedata.normalize("NFC", characters_to_binary(data))


def characters_to_nfd_binary(data: Term) -> Term:
    return unicodedata.normalize("NFD", characters_to_binary(data))

"""Elixir literals, laid out as `mix format` leaves them."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

Value: TypeAlias = (
    "bool | int | float | str | tuple[Value, ...] | list[Value] | Mapping[str, Value] | None"
)

_WIDTH = 98


class Fields(dict[str, Value]):
    """A map whose keys are atoms."""


def literal(value: Value, indent: int = 0) -> str:
    """Lists and maps get a line for each item; `indent` is that of the line they start on."""
    match value:
        case None:
            return "nil"
        case bool():
            return str(value).lower()
        case int() | float():
            return f"{value:_}" if abs(value) >= 100_000 else str(value)
        case str():
            return _string(value)
        case tuple():
            return f"{{{', '.join(map(literal, value))}}}"
        case list():
            return _block("[", (literal(item, indent + 2) for item in value), "]", indent)
    last = next(reversed(list(value)), None)
    pairs = (
        _pair(
            f"{key}:" if isinstance(value, Fields) else f"{_string(key)} =>",
            literal(item, indent + 2),
            indent + 2,
            key == last,
        )
        for key, item in value.items()
    )
    return _block("%{", pairs, "}", indent)


def _block(opening: str, items: Iterable[str], closing: str, indent: int) -> str:
    lines = ",\n".join(" " * (indent + 2) + item for item in items)
    return f"{opening}\n{lines}\n{' ' * indent}{closing}" if lines else opening + closing


def _pair(key: str, value: str, indent: int, is_last: bool) -> str:
    line = f"{key} {value}"
    if "\n" in value or indent + len(line) + (not is_last) <= _WIDTH:
        return line
    return f"{key}\n{' ' * (indent + 2)}{value}"


def _string(text: str) -> str:
    return '"' + "".join(map(_character, text)).replace("#{", "\\#{") + '"'


def _character(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    if " " <= character <= "~":
        return character
    return "".join(f"\\x{byte:02X}" for byte in character.encode(errors="surrogatepass"))

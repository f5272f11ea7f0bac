"""JSON as Jason reads and writes it."""

import json
import math
import re

from .chars import by_protocol, float_text, text, to_decimal
from .definitions import STRUCTS
from .errors import NotPorted, Raised, failure, protocol_error
from .inspection import inspect
from .iso import CALENDAR_STRUCTS, calendar_text
from .order import entries
from .values import Atom, Struct, Term, binary, raw

_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_ESCAPES = dict(zip('"\\\b\t\n\f\r', '"\\btnfr', strict=True))
_SPACE = re.compile(rb"[ \t\r\n]*")
_STRING_BODY = re.compile(rb'(?:[^"\\\x00-\x1f]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
# Each accepts the start of a token too, so that an error is placed at the first wrong byte.
_NUMBER = re.compile(rb"-?(?:(?:0|[1-9]\d*)(?:\.(?!\d)|(?:\.\d+)?(?:[eE][+-]?\d*)?))?")
_NO_ENCODER = "Jason.Encoder protocol must always be explicitly implemented"
_WORDS = {b"true": True, b"false": False, b"null": None}


def _quote(value: str | bytes) -> str:
    if isinstance(value, bytes):
        raise failure("Jason.EncodeError", message=f"invalid byte in {inspect(value)}")
    escaped = _NEEDS_ESCAPE.sub(
        lambda found: "\\" + _ESCAPES.get(found[0], f"u{ord(found[0]):04X}"), value
    )
    return f'"{escaped}"'


def _key(name: Term) -> Term:
    if name is None:
        return "nil"
    return name if isinstance(name, bytes) else text(name)


def _enclose(brackets: str, parts: list[str], indent: str | None) -> str:
    if indent is None or not parts:
        return brackets[0] + ",".join(parts) + brackets[1]
    lines = ",".join(f"\n{indent}  {part}" for part in parts)
    return f"{brackets[0]}{lines}\n{indent}{brackets[1]}"


def _field(value: Struct, name: str) -> Term:
    if Atom(name) not in value:
        raise NotPorted(f"the field :{name} of a %{value.module_name}{{}}, which its JSON holds")
    return value[Atom(name)]


def encode(value: Term, canonical: bool, indent: str | None = None) -> str:
    """Keys stay in map order, as in Jason, unless `canonical`. An `indent` makes it pretty."""
    inner = None if indent is None else indent + "  "
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, str | bytes | Atom):
        return _quote(_key(value))
    if isinstance(value, list):
        return _enclose("[]", [encode(item, canonical, inner) for item in value], indent)
    if isinstance(value, Struct) and value.module_name in CALENDAR_STRUCTS:
        return _quote(calendar_text(value, "T"))
    if isinstance(value, Struct) and value.module_name == "Decimal":
        return _quote(format(to_decimal(value), "f"))
    kept = STRUCTS.get(value.module_name, {}).get("encoded") if isinstance(value, Struct) else None
    if isinstance(kept, list):
        pairs = [(Atom(name), _field(value, name)) for name in kept]
    elif isinstance(value, dict) and not isinstance(value, Struct):
        pairs = list(entries(value))
    elif kept is None:
        written: str = by_protocol("Jason.Encoder", "json", value, _NO_ENCODER)
        is_final = not canonical and indent is None
        return written if is_final else encode(from_json(raw(written)), canonical, indent)
    else:
        raise protocol_error("Jason.Encoder", value, _NO_ENCODER)
    members = [(_key(name), encode(item, canonical, inner)) for name, item in pairs]
    if canonical:
        members = sorted(dict(members).items(), key=lambda member: raw(member[0]))
    colon = ":" if indent is None else ": "
    return _enclose("{}", [_quote(name) + colon + item for name, item in members], indent)


def to_json(value: Term) -> str:
    """The one encoding that Python, Go and Elixir all give: no spaces, keys sorted."""
    return encode(value, canonical=True)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def error(self, token: Term = None) -> Raised:
        return failure(
            "Jason.DecodeError", position=self.position, token=token, data=binary(self.data)
        )

    def scan(self, pattern: re.Pattern[bytes]) -> bytes:
        found = pattern.match(self.data, self.position)
        token = found[0] if found else b""
        self.position += len(token)
        return token

    def accept(self, token: bytes) -> bool:
        self.scan(_SPACE)
        found = self.data.startswith(token, self.position)
        self.position += len(token) * found
        return found

    def expect(self, token: bytes) -> None:
        if not self.accept(token):
            raise self.error()

    def value(self) -> Term:
        if self.accept(b'"'):
            return self.string()
        if self.accept(b"["):
            return self.array()
        if self.accept(b"{"):
            return self.object()
        for word, meaning in _WORDS.items():
            if self.accept(word):
                return meaning
        return self.number()

    def array(self) -> list[Term]:
        items: list[Term] = []
        while not self.accept(b"]"):
            if items:
                self.expect(b",")
            items.append(self.value())
        return items

    def object(self) -> dict[Term, Term]:
        members: dict[Term, Term] = {}
        while not self.accept(b"}"):
            if members:
                self.expect(b",")
            self.expect(b'"')
            name = self.string()
            self.expect(b":")
            members.setdefault(name, self.value())
        return members

    def string(self) -> str:
        start = self.position
        body = self.scan(_STRING_BODY)
        try:
            written = body.decode()
        except UnicodeDecodeError as problem:
            self.position = start + problem.start
            raise self.error() from None
        if not self.data.startswith(b'"', self.position):
            self.position += self.data.startswith(b"\\", self.position)
            raise self.error()
        self.position += 1
        if "\\" not in written:
            return written
        decoded: str = json.loads(f'"{written}"')
        if re.search("[\ud800-\udfff]", decoded):
            self.position = start
            raise self.error(written)
        return decoded

    def number(self) -> Term:
        token = self.scan(_NUMBER)
        if not token[-1:].isdigit():
            raise self.error()
        if token.lstrip(b"-").isdigit():
            return int(token)
        if math.isinf(float(token)):
            self.position -= len(token)
            raise self.error(token.decode())
        return float(token)


def from_json(data: str | bytes) -> Term:
    """Integers keep every digit and stay apart from floats. Raises Jason.DecodeError."""
    reader = _Reader(raw(data))
    try:
        value = reader.value()
    except RecursionError:
        raise NotPorted("JSON nested deeper than Python's stack") from None
    reader.scan(_SPACE)
    if reader.position < len(reader.data):
        raise reader.error()
    return value

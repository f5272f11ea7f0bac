"""Base. Decoding is as strict as Elixir's: the alphabet, its case and the padding all count."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass

from .errors import argument_error, require
from .guards import is_binary, need_options, truthy
from .values import Atom, Ok, Term, binary, raw


@dataclass(frozen=True)
class _Encoding:
    alphabet: bytes
    block: int
    to_text: Callable[[bytes], bytes]
    from_text: Callable[[bytes], bytes]

    def encode(self, data: Term, options: Term = ()) -> str:
        require(is_binary(data))
        chosen = need_options(options, "case", "padding")
        text = self.to_text(raw(data)).decode()
        if self.block != 4 and chosen.get("case") is Atom.lower:
            text = text.lower()
        return text if truthy(chosen.get("padding", True)) else text.rstrip("=")

    def decode(self, text: Term, options: Term = ()) -> Term:
        require(is_binary(text))
        chosen = need_options(options, "case", "padding", "ignore")
        data = raw(text)
        if chosen.get("ignore") is Atom.whitespace:
            data = data.translate(None, b" \t\r\n")
        if self.block != 4 and "case" in chosen:
            data = {Atom.lower: data.swapcase(), Atom.mixed: data.upper()}.get(chosen["case"], data)
        body = data.rstrip(b"=")
        padded = body + b"=" * (-len(body) % self.block)
        well_padded = data == padded or (data == body and not truthy(chosen.get("padding", True)))
        if not (well_padded and re.fullmatch(b"[%s]*" % self.alphabet, body)):
            return Atom.error
        try:
            return Ok(binary(self.from_text(padded)))
        except ValueError:
            return Atom.error

    def decode_or_raise(self, text: Term, options: Term = ()) -> Term:
        if (result := self.decode(text, options)) is Atom.error:
            raise argument_error("non-alphabet character found, or incorrect padding")
        return result.value


_BASE16 = _Encoding(b"0-9A-F", 2, base64.b16encode, base64.b16decode)
_BASE32 = _Encoding(b"A-Z2-7", 8, base64.b32encode, base64.b32decode)
_BASE64 = _Encoding(b"A-Za-z0-9+/", 4, base64.b64encode, base64.b64decode)
_URL64 = _Encoding(b"A-Za-z0-9_-", 4, base64.urlsafe_b64encode, base64.urlsafe_b64decode)

encode16, decode16, decode16_or_raise = _BASE16.encode, _BASE16.decode, _BASE16.decode_or_raise
encode32, decode32, decode32_or_raise = _BASE32.encode, _BASE32.decode, _BASE32.decode_or_raise
encode64, decode64, decode64_or_raise = _BASE64.encode, _BASE64.decode, _BASE64.decode_or_raise
url_encode64, url_decode64, url_decode64_or_raise = (
    _URL64.encode,
    _URL64.decode,
    _URL64.decode_or_raise,
)

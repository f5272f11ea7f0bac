"""Spellings of a name that job types, files and identifiers share."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def snake(name: str) -> str:
    """`Shop.HTTPJob` as `shop_http_job`: only a-z, 0-9 and single inner underscores."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", _WORD_START.sub("_", plain).lower()))


def pascal(name: str) -> str:
    """`Shop.HTTPJob` as `ShopHTTPJob`, and `order_id` as `OrderId`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", plain))


def fingerprint(text: str) -> str:
    """A short suffix that depends on `text` alone, so it stays the same as neighbours change."""
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"[:6]


def distinct(names: Iterable[str], spell: Callable[[str], str], joint: str) -> dict[str, str]:
    """Spells each name. Those that would come out alike all get a fingerprint."""
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(spell(name), []).append(name)
    return {
        name: spelling if len(group) == 1 else spelling + joint + fingerprint(name)
        for spelling, group in groups.items()
        for name in group
    }

"""Timex's two kinds of format, rewritten for `Calendar.strftime`."""

import re

_DEFAULT = {
    "YYYY": "%Y", "YY": "%-y", "0YY": "%y", "M": "%-m", "0M": "%m", "D": "%-d", "0D": "%d",
    "Mshort": "%b", "Mfull": "%B", "WDshort": "%a", "WDfull": "%A", "h24": "%H", "0h24": "%H",
    "h12": "%-I", "0h12": "%I", "m": "%M", "0m": "%M", "s": "%S", "0s": "%S", "AM": "%p",
    "am": "%P", "ISOdate": "%Y-%m-%d",
}  # fmt: skip
_STRFTIME = {
    **{same: f"%{same}" for same in (*"YymdHIMSaAbBpPj", "-d", "-m", "-H", "-I")},
    "e": "%_d", "F": "%Y-%m-%d", "T": "%H:%M:%S", "R": "%H:%M", "D": "%m/%d/%y",
}  # fmt: skip
DIRECTIVES = {False: _DEFAULT, True: _STRFTIME}
_SPLITTERS = {False: re.compile(r"\{(\w*)\}"), True: re.compile(r"%(-?\w)")}


def as_strftime(written: str, is_strftime: bool) -> str | None:
    """None if it has anything that the library lacks, or that Timex would reject."""
    parts = _SPLITTERS[is_strftime].split(written)
    texts, names, known = parts[::2], parts[1::2], DIRECTIVES[is_strftime]
    if not names or set(names) - known.keys() or re.search("[%{}]", "".join(texts)):
        return None
    return "".join(known[part] if place % 2 else part for place, part in enumerate(parts))


def has_names(layout: str) -> bool:
    """Whether Timex would translate any of it into the current locale."""
    return bool(re.search("%[aAbBpP]", layout))

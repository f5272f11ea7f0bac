"""Decimal.new, so that amounts can be put in a job's args. Its arithmetic is left to ports."""

import re
from decimal import Decimal

from .conversion import normalize
from .errors import NotPorted, failure, require
from .guards import is_integer
from .inspection import inspect
from .values import Term, struct_name

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_SPECIAL = re.compile(r"[+-]?(nan|inf|infinity|[\d.]+e[+-]?\d+)", re.ASCII | re.IGNORECASE)


def new(value: Term) -> Term:
    if struct_name(value) == "Decimal":
        return value
    require(is_integer(value) or isinstance(value, str))
    if is_integer(value) or _NUMBER.fullmatch(value):
        return normalize(Decimal(value))
    if _SPECIAL.fullmatch(value):
        raise NotPorted(f"Decimal.new({inspect(value)})")
    raise failure("Decimal.Error", message=f"number parsing syntax: {inspect(value)}")

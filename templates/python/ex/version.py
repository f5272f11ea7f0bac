"""Version.compare, for versions as text or as structs."""

import re

from .errors import failure, require
from .guards import is_binary
from .values import Atom, Term, raw, struct_name

_NUMBER = rb"(?:0|[1-9]\d*)"
_PRE = rb"(?:" + _NUMBER + rb"|\d*[a-zA-Z-][a-zA-Z\d-]*)"
_VERSION = re.compile(
    rb"(%b)\.(%b)\.(%b)(?:-(%b(?:\.%b)*))?" % (_NUMBER, _NUMBER, _NUMBER, _PRE, _PRE)
    + rb"(?:\+[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)*)?"
)


def _rank(version: Term) -> Term:
    if struct_name(version) == "Version":
        release = [version[part] for part in (Atom.major, Atom.minor, Atom.patch)]
        pre = version[Atom.pre]
    else:
        require(is_binary(version))
        if not (found := _VERSION.fullmatch(raw(version))):
            raise failure("Version.InvalidVersionError", version=version)
        release = list(map(int, found.group(1, 2, 3)))
        parts = found[4].decode().split(".") if found[4] else []
        pre = [int(part) if part.isdigit() else part for part in parts]
    return release, not pre, [(isinstance(part, str), part) for part in pre]


def compare(left: Term, right: Term) -> Term:
    first, second = _rank(left), _rank(right)
    return Atom.eq if first == second else Atom.gt if first > second else Atom.lt

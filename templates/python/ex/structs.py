"""`struct/2` and `struct!/2`."""

from .enumerable import iterate
from .errors import NotPorted, key_error, require
from .guards import is_pair
from .inspection import inspect
from .values import MISSING, STRUCT, Atom, Struct, Term, key


def _fill(template: Term, fields: Term, strict: bool) -> Term:
    if isinstance(template, Atom):
        raise NotPorted(f"the fields and defaults of %{inspect(template)}{{}}")
    require(isinstance(template, Struct))
    filled = dict(template)
    for entry in () if fields is MISSING else iterate(fields):
        require(is_pair(entry))
        name, value = entry
        if key(name) in filled:
            filled[name] = value
        elif strict:
            raise key_error(name, template)
    return Struct(template[STRUCT], filled)


def struct(template: Term, fields: Term = MISSING) -> Term:
    return _fill(template, fields, strict=False)


def struct_or_raise(template: Term, fields: Term = MISSING) -> Term:
    return _fill(template, fields, strict=True)

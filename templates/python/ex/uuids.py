"""Ecto.UUID."""

import re
from uuid import UUID, uuid4

from .errors import argument_error, failure
from .guards import is_binary
from .inspection import inspect
from .values import Atom, Ok, Term, binary, module, raw

_WRITTEN = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_HYPHENATED = re.compile(rb".{8}(-.{4}){3}-.{12}", re.DOTALL)


def _is_written(value: Term) -> bool:
    return isinstance(value, str) and bool(_WRITTEN.fullmatch(value))


def _is_raw(value: Term) -> bool:
    return is_binary(value) and len(raw(value)) == 16


def generate() -> str:
    return str(uuid4())


def bingenerate() -> Term:
    return binary(uuid4().bytes)


def cast(value: Term) -> Term:
    if _is_written(value):
        return Ok(value.lower())
    return load(value) if _is_raw(value) else Atom.error


def cast_or_raise(value: Term) -> Term:
    if isinstance(result := cast(value), Ok):
        return result.value
    message = f"cannot cast {inspect(value)} to Ecto.UUID"
    raise failure("Ecto.CastError", message=message, type=module("Ecto.UUID"), value=value)


def dump(value: Term) -> Term:
    return Ok(binary(UUID(value).bytes)) if _is_written(value) else Atom.error


def dump_or_raise(value: Term) -> Term:
    if isinstance(result := dump(value), Ok):
        return result.value
    raise argument_error(f"cannot dump given UUID to binary: {inspect(value)}")


def load(value: Term) -> Term:
    if _is_raw(value):
        return Ok(str(UUID(bytes=raw(value))))
    if is_binary(value) and _HYPHENATED.fullmatch(raw(value)):
        raise argument_error(f"trying to load string UUID as Ecto.UUID: {inspect(value)}")
    return Atom.error


def load_or_raise(value: Term) -> Term:
    if isinstance(result := load(value), Ok):
        return result.value
    raise argument_error(f"cannot load given binary as UUID: {inspect(value)}")

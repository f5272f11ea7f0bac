"""Module names: Macro.camelize, Macro.underscore, Module.concat and Module.split."""

import re

from .errors import argument_error, require
from .guards import is_atom, need_text
from .inspection import inspect
from .values import MISSING, Atom, Term, atom_name


def _camelize_part(part: str) -> str:
    joined = re.sub(
        r"_+([a-z0-9]|\Z|(?=(.)))", _after_underscore, part.lstrip("_"), flags=re.DOTALL
    )
    return re.sub("^[a-z]", lambda first: first[0].upper(), joined)


def _after_underscore(found: re.Match[str]) -> str:
    return "_" if found[2] else found[1].upper()


def camelize(name: Term) -> str:
    return ".".join(map(_camelize_part, need_text(name).split("/")))


def underscore(name: Term) -> str:
    written = ".".join(module_split(name)) if isinstance(name, Atom) else need_text(name)
    spaced = re.sub(r"(?<=[^.])(?=[A-Z][^A-Z0-9._])|(?<=[^A-Z_.])(?=[A-Z])", "_", written)
    return spaced.encode().lower().decode().replace(".", "/")


def module_concat(first: Term, second: Term = MISSING) -> Term:
    parts = first if second is MISSING else [first, second]
    require(isinstance(parts, list))
    names = [
        atom_name(part) if is_atom(part) else need_text(part) for part in parts if part is not None
    ]
    kept = [name.removeprefix("Elixir.").removeprefix(".") for name in names]
    return Atom(".".join(["Elixir", *(kept[1:] if names[:1] == ["Elixir"] else kept)]))


def module_split(name: Term) -> list[Term]:
    written = atom_name(name) if is_atom(name) else need_text(name)
    if not written.startswith("Elixir."):
        raise argument_error(f"expected an Elixir module, got: {inspect(name)}")
    return written.split(".")[1:]

"""Displays for Elixir's data: atoms, strings, tuples, lists, maps, structs and binaries."""

import keyword
from collections.abc import Mapping, Sequence

from oban2ojs import ir
from oban2ojs.emit.python import hints, literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.catalog import DataClass
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.namespace import Imports, Project
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.shapes import TAGGED, atom_keys, is_a, may_be, type_of
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.models import ModelField
from oban2ojs.model.naming import pascal
from oban2ojs.passes.known import is_plain_key

_IMPORTED_CLASSES = {"Atom", "Job", "Struct", "Term", *(name for name, _ in TAGGED.values())}


def is_word(name: str) -> bool:
    """Whether it can be written as an attribute or a keyword argument."""
    return name.isascii() and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)


def literal(value: object) -> Expr:
    text = literals.constant(value)
    if type(value) is int and len(text.lstrip("-")) > 4 and "x" not in text:
        text = f"{value:_}"
    return py.Literal(text)


def atom(file: Imports, name: str, wanted: Hint = hints.ANY) -> Expr:
    """A member of the enum that is wanted, if there is one."""
    if member := enum_member(file, name, wanted):
        return member
    if name.startswith("Elixir."):
        return module(file, name.removeprefix("Elixir."))
    kind = file.ex("Atom")
    return py.Attribute(kind, name) if is_word(name) else call(kind, py.string(name))


def enum_member(file: Imports, name: str, wanted: Hint) -> Expr | None:
    for enum in file.project.catalog.enums:
        if enum.name in hints.enum_names(wanted) and name in enum.atoms:
            return py.Attribute(file.model(enum.name), enum.members()[name])
    return None


def module(file: Imports, name: str) -> Expr:
    return call(file.ex("module"), py.string(name))


def record_of(project: Project, value: ir.MapOf) -> DataClass | None:
    keys = atom_keys(value)
    is_plain = len(keys) == len(value.entries) and value.struct is None
    return project.catalog.records.get(frozenset(keys)) if is_plain else None


def model_of(project: Project, value: ir.MapOf) -> DataClass | None:
    """The class that makes just this struct."""
    keys, found = atom_keys(value), project.catalog.models.get(value.struct or "")
    is_whole = found and len(keys) == len(value.entries) and set(keys) == found.types.keys()
    return found if is_whole else None


def model_default(field: ModelField) -> ir.Expr | None:
    """The default that a model's class gives the field, if it can write that in place."""
    match default := field.default or ir.Literal(None):
        case ir.ListOf((), None) | ir.MapOf(()):
            return default
        case ir.Literal() | ir.Atom() if may_be(field.type, type_of(default), ty.NOT_LOADED):
            return default
    return None


def is_same_constant(left: ir.Expr, right: ir.Expr | None) -> bool:
    match left, right:
        case ir.Literal(one), ir.Literal(other):
            return repr(one) == repr(other)  # since 1, 1.0 and True are equal
        case ir.Atom(one), ir.Atom(other):
            return one == other
        case ir.MapOf((), one), ir.MapOf((), other):
            return one == other
        case ir.ListOf((), None), ir.ListOf((), None):
            return True
    return False


def has_plain_keywords(value: ir.Expr) -> bool:
    """Whether it is a keyword list that can be written as keyword arguments."""
    entries = keyword_entries(value)
    return bool(entries) and all(map(is_word, entries or ()))


def keyword_entries(value: ir.Expr) -> dict[str, ir.Expr] | None:
    """A keyword list that is written out, if it has no key twice."""
    entries = facts.keyword_entries(value)
    found = dict(entries or ())
    return (
        found if entries is not None and len(found) == len(entries) and "*" not in found else None
    )


def tagged(first: ir.Expr) -> tuple[str, str] | None:
    return TAGGED.get(first.name) if isinstance(first, ir.Atom) else None


def tuple_of(scope: Scope, items: Sequence[ir.Expr], codes: list[Expr]) -> Expr:
    """For a tuple that is not a pair with a known tag."""
    if len(items) == 2:
        first = scope.known.origin(items[0])
        is_constant = isinstance(first, ir.Literal | ir.Atom) and not tagged(first)
        if (
            not is_constant
            and may_be(type_of(items[0]), *map(ty.Named, TAGGED))
            and facts.kind_of(first) in (ir.Kind.ANY, ir.Kind.ATOM)
        ):
            return call(scope.file.ex("pair"), *codes)
    return py.Tuple(codes)


def named(values: Mapping[str, Expr]) -> list[Expr]:
    """Keyword arguments."""
    return [
        py.Keyword(name, code)
        if is_word(name)
        else py.Unpacked(py.Dict([(py.string(name), code)]), "**")
        for name, code in values.items()
    ]


def struct_builder(scope: Scope, module: str, fields: Sequence[str]) -> str:
    """The name of a function at the top of the file that lists the struct's fields once."""
    file, shape = scope.file, (module, tuple(sorted(fields)))
    if shape not in file.structs:
        wishes = (pascal(".".join(module.split(".")[-size:])) for size in (1, 2))
        # Such names as `Job` and `Error` are the runtime's, even before they are imported.
        free = [wish for wish in wishes if wish[:1].isalpha() and wish not in _IMPORTED_CLASSES]
        file.structs[shape] = file.define(*free, f"Struct{pascal(module)}")
    return file.structs[shape]


def stored_key(scope: Scope, key: ir.Expr, code: Expr) -> Expr:
    """The key in the form in which a dict holds it."""
    is_plain = is_plain_key(key) or is_a(type_of(key), ty.BINARY, ty.INTEGER, ty.ATOM, ty.NIL)
    return code if is_plain else call(scope.file.ex("key"), code)


def may_be_struct(keys: Sequence[ir.Expr]) -> bool:
    return any(isinstance(key, ir.Atom) and key.name == "__struct__" for key in keys)


def segment(scope: Scope, layout: ir.Segment) -> Expr:
    arguments: list[Expr] = [py.string(layout.kind)]
    arguments += [] if layout.size is None else [py.number(layout.size)]
    arguments += [py.Keyword("signed", py.TRUE)] if layout.signed else []
    arguments += [py.Keyword("order", py.string("little"))] if layout.little_endian else []
    return call(scope.file.ex("Segment", "bits"), *arguments)

"""Displays for Elixir's data: atoms, strings, tuples, lists, maps, structs and binaries."""

import keyword
from collections.abc import Mapping, Sequence

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir.facts import kind_of
from oban2ojs.model.naming import pascal
from oban2ojs.passes.known import is_plain_key

# The pairs that have a class of their own, and the attribute that holds their second element.
TAGGED = {
    "ok": ("Ok", "value"),
    "error": ("Error", "reason"),
    "cancel": ("Cancel", "reason"),
    "discard": ("Discard", "reason"),
    "snooze": ("Snooze", "period"),
}
_IMPORTED_CLASSES = {"Atom", "Job", "Struct", "Term", *(name for name, _ in TAGGED.values())}


def is_word(name: str) -> bool:
    """Whether it can be written as an attribute or a keyword argument."""
    return name.isascii() and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)


def literal(value: object) -> Expr:
    text = literals.constant(value)
    if type(value) is int and len(text.lstrip("-")) > 4 and "x" not in text:
        text = f"{value:_}"
    return py.Literal(text)


def atom(scope: Scope, name: str) -> Expr:
    if name.startswith("Elixir."):
        return module(scope, name.removeprefix("Elixir."))
    kind = scope.file.ex("Atom")
    return py.Attribute(kind, name) if is_word(name) else call(kind, py.string(name))


def module(scope: Scope, name: str) -> Expr:
    return call(scope.file.ex("module"), py.string(name))


def field_path(value: ir.Expr) -> tuple[ir.Expr, list[Expr]]:
    """`a.b.c` as `a`, and the quoted names."""
    names: list[Expr] = []
    while isinstance(value, ir.Field):
        names.insert(0, py.string(value.name))
        value = value.subject
    return value, names


def tagged(first: ir.Expr) -> tuple[str, str] | None:
    return TAGGED.get(first.name) if isinstance(first, ir.Atom) else None


def tuple_of(scope: Scope, items: Sequence[ir.Expr], codes: list[Expr]) -> Expr:
    """For a tuple that is not a pair with a known tag."""
    if len(items) == 2:
        first = scope.known.origin(items[0])
        is_constant = isinstance(first, ir.Literal | ir.Atom) and not tagged(first)
        if not is_constant and kind_of(first) in (ir.Kind.ANY, ir.Kind.ATOM):
            return call(scope.file.ex("pair"), *codes)
    return py.Tuple(codes)


def keyword_names(keys: Sequence[ir.Expr]) -> list[str] | None:
    """The keys as keyword arguments, if all of them can be."""
    names = [key.name for key in keys if isinstance(key, ir.Atom) and is_word(key.name)]
    return names if len(set(names)) == len(keys) else None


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
    is_plain = is_plain_key(key) or kind_of(key) in (ir.Kind.STRING, ir.Kind.INTEGER, ir.Kind.ATOM)
    return code if is_plain else call(scope.file.ex("key"), code)


def may_be_struct(keys: Sequence[ir.Expr]) -> bool:
    return any(isinstance(key, ir.Atom) and key.name == "__struct__" for key in keys)


def segment(scope: Scope, layout: ir.Segment) -> Expr:
    arguments: list[Expr] = [py.string(layout.kind)]
    arguments += [] if layout.size is None else [py.number(layout.size)]
    arguments += [py.Keyword("signed", py.TRUE)] if layout.signed else []
    arguments += [py.Keyword("order", py.string("little"))] if layout.little_endian else []
    return call(scope.file.ex("Segment", "bits"), *arguments)

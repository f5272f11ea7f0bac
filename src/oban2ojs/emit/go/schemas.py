"""Oban Pro's `args_schema` as Go structs, whose tags tell `ex.CastArgs` how to cast each field."""

import json
from collections.abc import Callable

from oban2ojs import ir
from oban2ojs.emit.go import comments, layout, literals, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.literals import unused_name

# JSON holds every other type as a string.
_TYPES = {
    "boolean": "bool",
    "float": "float64",
    "id": "int",
    "integer": "int",
    "map": "map[string]any",
}


def declarations(
    name: str, schema: ir.ArgsSchema, value: Callable[[ir.Expr], go.Expr]
) -> list[str]:
    """The struct, and then one for each embedded schema."""
    rows, embedded = [], []
    taken = {"ElixirStruct", "ElixirDefaults"}
    for field in schema.fields:
        field_name = unused_name(literals.exported(field.name), taken)
        if field.embedded:
            inner = f"{name}_{field_name}"
            embedded += declarations(inner, field.embedded, value)
            go_type = ("[]" if field.type == "embeds_many" else "*") + inner
        else:
            go_type = _go_type(field)
        rows.append((field_name, go_type, literals.string(_tag(field))))
    doc = comments.doc(comments.wrapped(f"{name} is the args_schema of {schema.struct}."))
    fields = "".join(f"\t{line}\n" for line in literals.columns(rows))
    struct = f"type {name} struct {{\n{fields}}}" if fields else f"type {name} struct{{}}"
    naming = (
        "// ElixirStruct names the struct that the args are cast to.\n"
        f"func ({name}) ElixirStruct() string {{\n\treturn {literals.string(schema.struct)}\n}}"
    )
    return ["\n".join([*doc, struct]), naming, *_defaults(name, schema, value), *embedded]


def _defaults(name: str, schema: ir.ArgsSchema, value: Callable[[ir.Expr], go.Expr]) -> list[str]:
    """A method for the defaults that no tag can hold."""
    given = {
        field.name: value(field.default)
        for field in schema.fields
        if field.default is not None and _default(field.type, field.default) is None
    }
    if not given:
        return []
    table = go.Composite("map[string]any", list(given.values()), list(map(values.string, given)))
    func = go.Func([], table.type, [go.Simple("return", table)])
    method = layout.function(f"({name}) ElixirDefaults", func)
    return [f"// ElixirDefaults gives the defaults that JSON cannot hold.\n{method}"]


def _go_type(field: ir.ArgsField) -> str:
    *arrays, kind = field.type.split(":")
    go_type = "[]" * len(arrays) + _TYPES.get(kind, "string")
    # A zero must not pass for a value that was left out.
    return go_type if field.required or go_type.startswith(("[]", "map")) else "*" + go_type


def _tag(field: ir.ArgsField) -> str:
    tags = {
        "json": field.name + ("" if field.required else ",omitzero"),
        "cast": field.type + ",required" * field.required,
    }
    if field.values:
        tags["enum"] = ",".join(field.values)
    if field.default is not None:
        tags |= _default(field.type, field.default) or {}
    return " ".join(f"{key}:{json.dumps(value, ensure_ascii=False)}" for key, value in tags.items())


def _default(kind: str, value: ir.Expr) -> dict[str, str] | None:
    try:
        data = _data(value, atoms=kind.endswith("enum"))
    except _NotDataError:
        return None
    if data is None:
        return {}
    bare = kind in ("string", "enum")
    return {"default": str(data) if bare else json.dumps(data, ensure_ascii=False)}


class _NotDataError(Exception):
    """A default that JSON cannot hold."""


def _data(value: ir.Expr, atoms: bool) -> object:
    match value:
        case ir.Constant():
            return _data(value.value, atoms)
        case ir.Literal(value=bool() | int() | float() | str() | None as scalar):
            return scalar
        case ir.Atom() if atoms:
            return value.name
        case ir.ListOf(tail=None):
            return [_data(item, atoms) for item in value.items]
        case ir.MapOf(struct=None):
            entries = {
                _data(k, False): _data(v, False)
                for k, v in value.entries
                if isinstance(k, ir.Literal)
            }
            if len(entries) == len(value.entries) and all(isinstance(key, str) for key in entries):
                return entries
    raise _NotDataError

"""Oban Pro's `args_schema`."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.walk import keywords, statements
from oban2ojs.lower.nodes import Untranslatable, atom, string
from oban2ojs.model import terms as t
from oban2ojs.passes import limits

_TYPES = frozenset({
    "binary", "binary_id", "boolean", "date", "enum", "float", "id", "integer", "map",
    "naive_datetime", "naive_datetime_usec", "string", "time", "time_usec", "utc_datetime",
    "utc_datetime_usec", "uuid",
})  # fmt: skip


def read_schema(index: Index, module: Module) -> ir.ArgsSchema | None:
    """Raises Untranslatable if the args cannot be cast as Pro casts them."""
    if any("structured" in (keywords(use.options) or ()) for use in module.uses if use.options):
        raise Untranslatable("args that Oban Pro's `structured` option casts")
    for term, scope in module.statements:
        if isinstance(term, t.Call) and term.name == "args_schema" and "do" in term.blocks:
            return _schema(index, scope, module.name, term.blocks["do"])
    return None


def _schema(index: Index, scope: Scope, struct: str, body: t.Term) -> ir.ArgsSchema:
    fields = tuple(_field(index, scope, struct, term) for term in statements(body))
    if len({field.name for field in fields}) < len(fields):
        raise Untranslatable("an args_schema that names a field twice")
    return ir.ArgsSchema(struct, fields)


def _field(index: Index, scope: Scope, struct: str, term: t.Term) -> ir.ArgsField:
    if not isinstance(term, t.Call) or not term.args or not isinstance(term.args[0], t.Atom):
        raise Untranslatable("an args_schema that is worked out at compile time")
    name = term.args[0].name
    options = {
        key: index.fold(value, scope) for key, value in (keywords(term.args[-1]) or {}).items()
    }
    required = options.get("required") is True
    if term.name in ("embeds_one", "embeds_many") and "do" in term.blocks:
        inner = f"{struct}.{name.title().replace('_', '')}"
        embedded = _schema(index, scope, inner, term.blocks["do"])
        return ir.ArgsField(name, term.name, required, embedded=embedded)
    kind = _type(term.args[1]) if len(term.args) > 1 else "string"
    members = options.get("values", [])
    if term.name != "field" or kind is None or not isinstance(members, list):
        raise Untranslatable(f"the field `{name}` of the args_schema, whose type only Elixir has")
    names = tuple(member.name for member in members if isinstance(member, v.Atom))
    if len(names) < len(members):
        raise Untranslatable(f"the field `{name}` of the args_schema, whose values are not atoms")
    default = _data(options["default"], name) if "default" in options else None
    if default and (why := limits.exceeded((default,))):
        raise Untranslatable(why)
    return ir.ArgsField(name, kind, required, default, names)


def _type(term: t.Term) -> str | None:
    match term:
        case t.Atom(name) if name in _TYPES:
            return name
        case t.Alias("Ecto.Enum" | "Ecto.UUID" as name):
            return name.removeprefix("Ecto.").lower()
        case t.Tuple((t.Atom("array"), t.Atom() | t.Alias() as item)) if inner := _type(item):
            return f"array:{inner}"
    return None


def _data(value: v.Value, field: str) -> ir.Expr:
    match value:
        case None | int() | float():
            return ir.Literal(value)
        case str():
            return string(value)
        case v.Atom(name):
            return atom(name)
        case list():
            return ir.ListOf(tuple(_data(item, field) for item in value))
        case dict():
            return ir.MapOf(
                tuple((_data(k, field), _data(item, field)) for k, item in value.items())
            )
    raise Untranslatable(f"the field `{field}` of the args_schema, whose default is not constant")

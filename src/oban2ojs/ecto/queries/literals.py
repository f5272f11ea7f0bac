"""Names, literals and types, spelt as Ecto's PostgreSQL adapter spells them."""

import re
from decimal import Decimal

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.elixir import values as v

_COLUMN_TYPES = {
    **dict.fromkeys(("id", "integer"), "bigint"),
    **dict.fromkeys(("binary_id", "uuid"), "uuid"),
    **dict.fromkeys(("time", "time_usec"), "time"),
    **dict.fromkeys(("naive_datetime", "naive_datetime_usec"), "timestamp"),
    **dict.fromkeys(("utc_datetime", "utc_datetime_usec"), "timestamp"),
    **{name: name for name in ("boolean", "date", "decimal", "float")},
    "string": "varchar",
    "binary": "bytea",
    "map": "jsonb",
}
_WRITTEN_AS = {"id": int, "integer": int, "float": float, "boolean": bool, "string": str}


def quoted(name: str) -> str:
    if '"' in name or "\0" in name:
        raise Inexact(f"the name {name!r} in a query")
    return f'"{name}"'


def qualified(alias: str, column: str) -> str:
    # After a dot, even a reserved word needs no quotes.
    return f"{alias}.{column if re.fullmatch('[a-z_][a-z0-9_]*', column) else quoted(column)}"


def literal(value: q.Plain) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int():
            return str(value)
        case float():
            return f"{value!r}::float"
        case str() if "\0" not in value:
            return "'" + value.replace("'", "''") + "'"
        case tuple() if not isinstance(value, v.Atom):
            return array(list(map(literal, value)))
    raise Inexact(f"the literal {value!r} in a query")


def array(items: list[str]) -> str:
    return f"ARRAY[{', '.join(items)}]" if items else "'{}'"


def dumped(value: q.Plain, type: ir.FieldType) -> str:
    """A literal beside a field. Ecto does not cast it, so it must be of the field's type."""
    match type, value:
        case ("any", _) | (_, None):
            return literal(value)
        case "decimal", int() | float() if not isinstance(value, bool):
            return format(Decimal(repr(value)), "f")
        case str(), _ if _WRITTEN_AS.get(type) is value.__class__:
            return literal(value)
        case ir.EnumType(mappings), v.Atom(name) if name in dict(mappings):
            return literal(dict(mappings)[name])
        case ir.ContainerType("array", item), tuple() if not isinstance(value, v.Atom):
            return array([dumped(one, item) for one in value])
        case ir.InexactType(what), _:
            raise Inexact(what)
    raise Inexact(f"the literal {value!r} in a query, which is not of its field's type")


def column_type(type: ir.FieldType) -> str:
    match type:
        case ir.InexactType(what):
            raise Inexact(what)
        case ir.ContainerType("array", item):
            return f"{column_type(item)}[]"
        case ir.EnumType(mappings):
            return "varchar" if isinstance(mappings[0][1], str) else "bigint"
        case ir.ContainerType():
            return "jsonb"
        case str() if type in _COLUMN_TYPES:
            return _COLUMN_TYPES[type]
    raise Inexact("`type/2` with a type that has no column")

"""schemas.json, from which a project's database library knows the application's schemas."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from oban2ojs import ir


def text(tables: Mapping[str, ir.Table]) -> str:
    """One line for each field and association. What has its usual value is left out."""
    version = next((table.ecto for table in tables.values()), ())
    schemas = ",\n".join(_schema(tables[name]) for name in sorted(tables))
    return f'{{\n  "ecto": {json.dumps(version)},\n  "schemas": {{\n{schemas}\n  }}\n}}\n'


def _schema(table: ir.Table) -> str:
    described = _unusual(table) | {
        "fields": [_field(one) for one in table.fields],
        "associations": [_association(one) for one in table.associations],
        "autogenerate": [_generated(one) for one in table.autogenerate],
        "autoupdate": [_generated(one) for one in table.autoupdate],
    }
    parts = []
    for key, value in described.items():
        if isinstance(value, list) and value:
            lines = ",\n".join(f"        {json.dumps(one)}" for one in value)
            parts.append(f'      "{key}": [\n{lines}\n      ]')
        elif value and key not in ("name", "ecto"):
            parts.append(f'      "{key}": {json.dumps(value)}')
    return f"    {json.dumps(table.name)}: {{\n" + ",\n".join(parts) + "\n    }"


def _unusual(described: NamedTuple) -> dict[str, object]:
    usual = described._field_defaults
    pairs = described._asdict().items()
    return {key: value for key, value in pairs if key not in usual or usual[key] != value}


def _field(field: ir.TableField) -> dict[str, object]:
    described = _unusual(field) | {"type": ir.plain_type(field.type)}
    if field.column == field.name:
        del described["column"]
    return described | ({"default": _value(field.default)} if field.default else {})


def _association(association: ir.Association) -> dict[str, object]:
    described = _unusual(association)
    for key in ("where", "join_where", "defaults", "join_defaults"):
        if pairs := getattr(association, key):
            described[key] = [[name, _value(value)] for name, value in pairs]
    return described


def _generated(generated: ir.Generated) -> dict[str, object]:
    return {"fields": generated.fields, "type": ir.plain_type(generated.type)}


def _value(value: ir.Expr) -> object:
    """An object stands for what JSON lacks, and its one key says which."""
    match value:
        case ir.Literal(plain):
            return plain
        case ir.Atom(name):
            return {"atom": name}
        case ir.ListOf(items):
            return [_value(one) for one in items]
        case ir.TupleOf(items):
            return {"tuple": [_value(one) for one in items]}
        case ir.MapOf(pairs):
            return {"map": [[_value(key), _value(item)] for key, item in pairs]}
        case ir.LibraryCall(ir.Ref("Decimal"), (written,)):
            return {"decimal": _value(written)}
    raise AssertionError(f"a schema holds {type(value).__name__}, which is not a constant")

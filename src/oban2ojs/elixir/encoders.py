"""How the application's structs become JSON."""

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.model import terms as t


def encoded_fields(index: Index, name: str | None) -> list[v.Value] | None:
    """The fields that a struct's derived encoder keeps. None if it is not known to have one."""
    module = index.module(name) if name else None
    if module is None or module.struct is None:
        return None
    fields: list[v.Value] = [v.Atom(field) for field in module.struct]
    for statement, scope in module.statements:
        if isinstance(statement, t.Attribute) and statement.name == "derive" and statement.value:
            derived = index.fold(statement.value, scope)
            for entry in derived if isinstance(derived, list) else [derived]:
                protocol, *rest = entry if isinstance(entry, tuple) else [entry]
                if v.module_name(protocol) in ("Jason.Encoder", "JSON.Encoder"):
                    given = rest[0] if rest else []
                    only = v.lookup(given, v.Atom("only"), fields, statement)
                    excluded = v.lookup(given, v.Atom("except"), [], statement)
                    if isinstance(only, list) and isinstance(excluded, list):
                        kept = [field for field in only if field not in excluded]
                        return kept if v.is_known([only, excluded]) else None
    return None

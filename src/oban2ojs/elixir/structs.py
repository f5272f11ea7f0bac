"""The fields of `defstruct`, `defexception` and Ecto schemas."""

from collections.abc import Mapping

from oban2ojs.elixir import values as v
from oban2ojs.elixir.macros import reify
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import children, keywords, statements
from oban2ojs.model import terms as t

Fields = dict[str, Bound | None]

_SINGLE = frozenset({"field", "has_one", "has_many", "many_to_many", "embeds_one"})


def declared_fields(fields: v.Value, term: t.Term, scope: Scope) -> Fields:
    """`fields` is the evaluated argument of `defstruct` or `defexception`."""
    found: Fields = {}
    for field in v.elements(fields, term):
        match field:
            case v.Atom(name):
                found[name] = None
            case (v.Atom(name), _) if isinstance(field, v.PlacedTuple):
                found[name] = Bound(children(field.term)[-1], scope)
            case (v.Atom(name), default):
                found[name] = Bound(reify(default, term.at), scope)
    return found


def schema_fields(body: t.Term, scope: Scope) -> Fields:
    found: Fields = {}
    match scope.attributes.get("primary_key"):
        case None:
            found["id"] = None
        case Bound(t.Tuple((t.Atom(name), *_))):
            found[name] = None
    for statement in statements(body):
        if not isinstance(statement, t.Call):
            continue
        given = (keywords(statement.args[-1]) if statement.args else None) or {}
        match statement.name, statement.args:
            case "embeds_one", (t.Atom(name), target, *_) if _is_on(given, "defaults_to_struct"):
                if statement.blocks and isinstance(target, t.Alias):
                    target = t.Alias(f"Elixir.{scope.module}.{target.name}", at=target.at)
                found[name] = Bound(t.Map((), target, None, at=statement.at), scope)
            case macro, (t.Atom(name), *_) if macro in _SINGLE:
                found[name] = Bound(given["default"], scope) if "default" in given else None
            case "embeds_many", (t.Atom(name), *_):
                found[name] = Bound(t.List((), at=statement.at), scope)
            case "belongs_to", (t.Atom(name), *_):
                found[name] = found[_named(given.get("foreign_key"), f"{name}_id")] = None
            case "timestamps", _:
                names = [_named(given.get(name), name) for name in ("inserted_at", "updated_at")]
                found |= {name: None for name in names if name != "false"}
    return found


def _is_on(options: Mapping[str, t.Term], name: str) -> bool:
    return _named(options.get(name), "") == "true"


def _named(term: t.Term | None, default: str) -> str:
    return term.name if isinstance(term, t.Atom) else default

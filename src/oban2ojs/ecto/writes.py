"""A Repo's work on records. The runtime does it, so this only checks that it can be exact."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.ecto import reads
from oban2ojs.ecto.host import Host, Inexact, OutOfSight
from oban2ojs.ecto.preloads import check_preloads, preloaded
from oban2ojs.ecto.sighted import in_sight, keywords_in, options_in
from oban2ojs.ecto.tables import Tables
from oban2ojs.ir.facts import walk

_STALE = ("allow_stale", "stale_error_field", "stale_error_message")
_UPSERT = ("on_conflict", "conflict_target")
_OPTIONS = {
    "insert": ("mode", "returning", *_STALE, *_UPSERT),
    "update": ("mode", "returning", *_STALE, "force"),
    "insert_or_update": ("mode", "returning", *_STALE, *_UPSERT, "force"),
    "delete": ("mode", "returning", *_STALE),
    "insert_all": ("mode", "returning", *_UPSERT, "placeholders"),
    "preload": ("force",),
    "reload": (),
}
_FOR_ALL = ("prefix", "timeout")
# Before these versions, Ecto ignores the option.
_SINCE = {"allow_stale": (3, 12), "placeholders": (3, 6)}
_OPERATIONS = ("set", "inc", "push", "pull")

NAMES = frozenset(_OPTIONS) | {f"{name}!" for name in _OPTIONS.keys() - {"insert_all", "preload"}}


def call(host: Host, tables: Tables, name: str, args: Sequence[ir.Expr]) -> ir.Expr:
    action = name.removesuffix("!")
    count = 2 if action in ("insert_all", "preload") else 1
    if not count <= len(args) <= count + 1:
        raise Inexact(f"Repo.{name}/{len(args)}")
    given = list(args[:count])
    if action == "preload":
        check_preloads(given[1])
    elif action == "insert_all":
        _schema_of(given[0])
    if _holds_query(*given):
        raise Inexact(f"a query that is given to Repo.{name}")
    options = [
        ir.TupleOf((ir.Atom(key), _option(host, tables, action, key, value)))
        for key, value in options_in(args[count:], name).items()
    ]
    given += [ir.ListOf(tuple(options))] if options else []
    return ir.LibraryCall(ir.Ref("Ecto.Repo", name, len(given)), tuple(given))


def _holds_query(*values: ir.Expr) -> bool:
    return any(isinstance(part, ir.Planned) for part in walk(values))


def _option(host: Host, tables: Tables, action: str, key: str, value: ir.Expr) -> ir.Expr:
    if key not in (*_OPTIONS[action], *_FOR_ALL):
        raise Inexact(f"the option `{key}` of Repo.{action}")
    since = (3, 11) if (action, key) == ("delete", "returning") else _SINCE.get(key, ())
    if tables.version < since:
        raise Inexact(f"the option `{key}` of Repo.{action}, which this version of Ecto lacks")
    match key, value:
        case "mode", ir.Atom("savepoint" | "transaction"):
            pass
        case "on_conflict", ir.Atom() | ir.TupleOf((ir.Atom(), _)):
            pass
        case "on_conflict", ir.Planned():
            return reads.on_conflict(host, tables, value)
        case "on_conflict", _:
            for operation, _ in keywords_in(value, "a computed `on_conflict`"):
                if operation not in _OPERATIONS:
                    raise Inexact(f"`{operation}` in `on_conflict`")
        case "mode", _:
            raise OutOfSight("a computed `mode`")
        case "conflict_target", ir.TupleOf((ir.Atom(form), _)) if form != "unsafe_fragment":
            raise Inexact(f"`{form}` as a `conflict_target`")
        case "returning", ir.TupleOf():
            raise Inexact("a fragment as `returning`")
    if _holds_query(value):
        raise Inexact(f"a query inside the option `{key}`")
    return value


def _schema_of(source: ir.Expr) -> str | None:
    """The schema that `insert_all` is given, or None for a bare table."""
    match in_sight(source):
        case ir.Atom(name) | ir.TupleOf((_, ir.Atom(name))):
            return name.removeprefix("Elixir.")
        case ir.Literal(str()):
            return None
    raise OutOfSight("a computed table in Repo.insert_all")


def needed(tables: Tables, call: ir.LibraryCall, schemas: set[str]) -> set[str]:
    """The schemas that the call reads, if its first argument may hold structs of `schemas`."""
    action = call.target.name.removesuffix("!")
    if action == "assoc_loaded?":
        return set()
    if action == "insert_all":
        schema = _schema_of(call.args[0])
        return _stored(tables, schema) if schema else set()
    held = set(filter(tables.is_schema, schemas))
    found = set(held)
    for name in sorted(held):
        if action == "preload":
            found |= preloaded(tables, name, call.args[1], may_lack=True)
        elif action == "build_assoc":
            found |= _built(tables, name, in_sight(call.args[1]))
        elif action == "reload":
            found |= tables.loadable(name)
        elif action == "delete":
            found |= _deleted(tables, name, is_returned=len(call.args) > 1)
        else:
            found |= _written(tables, name, held)
    return found


def _built(tables: Tables, name: str, association: ir.Expr) -> set[str]:
    names = [one.name for one in tables.table(name).associations]
    if isinstance(association, ir.Atom):
        names = [association.name] if association.name in names else []
    related = (tables.association(name, one).related for one in names)
    return {tables.table(one).name for one in related if one}


def _stored(tables: Tables, name: str) -> set[str]:
    return {name}.union(*(tables.exact(one.type) for one in tables.table(name).stored))


def _written(tables: Tables, name: str, held: set[str]) -> set[str]:
    """An association can be written only if a struct of its schema is among those `held`."""
    found = _stored(tables, name)
    for table in map(tables.table, found):
        for generated in (*table.autogenerate, *table.autoupdate):
            tables.exact(generated.type)
        # These versions treat an embed's ids and timestamps, or such a field, differently.
        if table.name != name and tables.version < ((3, 8) if table.autoupdate else (3, 5)):
            raise Inexact(f"a write of the embed {table.name}, in this version of Ecto")
        if tables.version == (3, 14, 0) and any(one.writable != "always" for one in table.stored):
            raise Inexact(f"`writable` in {table.name}, in this version of Ecto")
    for one in tables.table(name).associations:
        if one.inexact and held - found:
            raise Inexact(one.inexact)
        if one.related in held and one.join_schema:
            found |= _written(tables, one.join_schema, set())
        elif one.related in held and one.on_replace.startswith("delete"):
            found |= _deleted(tables, one.related)
    return found


def _deleted(tables: Tables, name: str, is_returned: bool = False) -> set[str]:
    table, found = tables.table(name), {name}
    for field in table.stored:
        if is_returned or field.is_key or field.read_after_writes:
            found |= tables.exact(field.type)
    for one in table.associations:
        if one.inexact:
            raise Inexact(one.inexact)
        if one.on_delete != "nothing" and not one.join_table:
            other = tables.table(one.join_schema or one.related)
            key = other.field(one.join_keys[0] if one.join_schema else one.related_key)
            found |= {other.name} | (tables.exact(key.type) if key else set())
    return found

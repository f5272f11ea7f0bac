"""`Repo.preload` and `Repo.reload`."""

from collections.abc import Iterator
from itertools import groupby
from typing import TypeAlias

from ..ex.errors import argument_error, failure, require
from ..ex.guards import truthy
from ..ex.inspection import inspect
from ..ex.order import equal
from ..ex.values import Atom, Struct, Term, changed, key, struct_name
from .record_building import assoc_loaded, association_of
from .record_sql import (
    Options,
    Parameters,
    column_of,
    field_value,
    join_table,
    narrowed,
    options_of,
    pinned,
    qualified,
    quoted,
    run,
    struct_of,
)
from .schemas import (
    META,
    Association,
    Schema,
    complete,
    ecto_version,
    embed_of,
    schema_named,
    schema_of,
)

_Group: TypeAlias = tuple[Term, list[Term]]  # a key, and the structs that belong to it

_KEY_CASTS = {
    "id": "::bigint",
    "integer": "::bigint",
    "binary_id": "::uuid",
    "uuid": "::uuid",
    "string": "::varchar",
}


def preload(given: Term, preloads: Term, keywords: Term = ()) -> Term:
    if given is None:
        return None
    if isinstance(given, list):
        return _preload_each(given, preloads, options_of(keywords))
    require(isinstance(given, dict))
    return _preload_each([given], preloads, options_of(keywords))[0]


def _named(preloads: Term) -> Iterator[tuple[Atom, Term]]:
    """Each association, and what is to be preloaded in its rows."""
    if isinstance(preloads, list):
        for one in preloads:
            yield from _named(one)
    else:
        yield preloads if isinstance(preloads, tuple) else (preloads, [])


def _preload_each(structs: list[Term], preloads: Term, options: Options) -> list[Term]:
    structs = [complete(one) if isinstance(one, Struct) else one for one in structs]
    sample = next((one for one in structs if one is not None), None)
    pending = list(_named(preloads))
    if sample is None or not pending:
        return structs
    schema = schema_of(sample)
    _need_all_of(schema, structs)
    prefix = options.get(Atom.prefix, sample.get(META, {}).get(Atom.prefix))
    direct: dict[Atom, list[Term]] = {}
    throughs = []
    for name, inner in pending:
        if str(name) in schema.associations:
            if path := association_of(schema, name).through:
                throughs.append(association_of(schema, name))
                for step in reversed(path):
                    inner = (Atom(step), inner)
                pending.append(inner)
            else:
                direct.setdefault(name, []).append(inner)
        elif str(name) in schema.fields and embed_of(schema.fields[str(name)].type):
            structs = _in_embeds(structs, name, inner, options)
        else:
            raise argument_error(
                f"schema {schema.name} does not have association or embed {inspect(name)}"
            )
    for name, inner in direct.items():
        structs = _associated(structs, schema, association_of(schema, name), inner, prefix, options)
    for through in throughs:
        structs = [one and _with_through(one, schema, through) for one in structs]
    return structs


def _need_all_of(schema: Schema, structs: list[Term]) -> None:
    for one in structs:
        require(one is None or isinstance(one, Struct))
        if one is not None and struct_name(one) != schema.name:
            raise argument_error(
                "expected a homogeneous list containing the same struct, "
                f"got: {schema.name} and {struct_name(one)}"
            )


def _wrapped(value: Term) -> list[Term]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _in_embeds(structs: list[Term], name: Atom, inner: Term, options: Options) -> list[Term]:
    if not list(_named(inner)):
        raise argument_error(f"cannot preload embedded field {inspect(name)} alone")
    embeds = [embed for one in structs if one for embed in _wrapped(one[name])]
    done = iter(_preload_each(embeds, inner, options))

    def refilled(held: Term) -> Term:
        return [next(done) for _ in held] if isinstance(held, list) else held and next(done)

    return [one and changed(one, {name: refilled(one[name])}) for one in structs]


def _associated(
    structs: list[Term],
    owner: Schema,
    association: Association,
    inner: Term,
    prefix: Term,
    options: Options,
) -> list[Term]:
    name, owner_key = Atom(association.name), Atom(association.owner_key)
    groups: list[_Group] = []
    missing = {}
    for one in filter(None, structs):
        if assoc_loaded(one[name]) and not truthy(options.get(Atom.force)):
            groups.append((key(one[owner_key]), one[name] if association.is_many else [one[name]]))
        elif one[owner_key] is not None:
            missing[key(one[owner_key])] = one[owner_key]
    if missing:
        groups += reversed(_fetch(owner, association, [*missing.values()], prefix, options))
    # Structs that share a key all get the last group for it, so Ecto's order matters at each level.
    children = [child for _, group in groups for child in reversed(group)]
    done = iter(_preload_each(children, inner, options))
    by_key = {held: [next(done) for _ in group][::-1] for held, group in groups}

    def value_for(one: Term) -> Term:
        found = by_key.get(key(one[owner_key]), [])
        return found if association.is_many else next(iter(found), None)

    return [one and changed(one, {name: value_for(one)}) for one in structs]


def _fetch(
    owner: Schema, association: Association, keys: list[Term], prefix: Term, options: Options
) -> list[_Group]:
    related, params = schema_named(association.related), Parameters()
    source, own_prefix = association.related_source or related.source, related.prefix or prefix
    tables = f"{qualified(own_prefix, source)} AS t0"
    column, kind = column_of(related, association.related_key)
    if association.kind == "many_to_many":
        join, column = _join(association, column, prefix, params)
        keyed, key_field = owner, owner.fields[association.owner_key]
        kind, tables = key_field.type, tables + join
        cast = _KEY_CASTS.get(str(kind), "")
        wanted = params.add([pinned(kind, one) for one in keys])
        condition, column = f"{column} = ANY({wanted}{cast and f'{cast}[]'})", column + cast
    else:
        keyed, key_field, column = related, related.fields[association.related_key], f"t0.{column}"
        values = [pinned(kind, one) for one in keys]
        wanted = params.add(values[0]) if len(values) == 1 else f"ANY({params.add(values)})"
        condition = f"{column} = {wanted}"
    sql = (
        f"SELECT {_selected(related)}, {column} FROM {tables} "
        f"WHERE {narrowed(condition, association.where, related, 't0', params)}"
    )
    if association.is_many:
        sql += f" ORDER BY {', '.join([column, *_order(association, related)])}"
    fields = [field for field in related.stored if field.load_in_query]
    found = [
        (
            key(field_value(keyed, key_field, held)),
            struct_of(related, fields, row, source, own_prefix),
        )
        for *row, held in run(sql, params, options, writes=False).rows
    ]
    if not association.is_many:
        return [(held, [one]) for held, one in found]
    return [(held, [one for _, one in pairs]) for held, pairs in groupby(found, lambda p: p[0])]


def _join(
    association: Association, related_column: str, prefix: Term, params: Parameters
) -> tuple[str, str]:
    """The join of a `many_to_many`, and its column that points at the owner."""
    schema, table = join_table(association, prefix)
    to_owner, to_related = (column_of(schema, name)[0] for name in association.join_keys)
    on = narrowed(
        f"t0.{related_column} = j1.{to_related}", association.join_where, schema, "j1", params
    )
    return f" INNER JOIN {table} AS j1 ON {on}", f"j1.{to_owner}"


def _selected(schema: Schema) -> str:
    return ", ".join(f"t0.{quoted(one.column)}" for one in schema.stored if one.load_in_query)


def _order(association: Association, related: Schema) -> Iterator[str]:
    for direction, name in association.preload_order:
        yield f"t0.{column_of(related, name)[0]} {direction.upper().replace('_', ' ')}"


def _with_through(struct: Term, schema: Schema, through: Association) -> Term:
    found, _ = _reached([struct], schema, through)
    value = found if through.is_many else next(iter(found), None)
    return changed(struct, {Atom(through.name): value})


def _reached(structs: list[Term], schema: Schema, step: Association) -> tuple[list[Term], Schema]:
    """The structs that an association leads to, each once, and their schema."""
    if step.through:
        for name in step.through:
            structs, schema = _reached(structs, schema, association_of(schema, Atom(name)))
        return structs, schema
    related = schema_named(step.related)
    distinct: dict[Term, Term] = {}
    children = [child for one in structs for child in _wrapped(one[Atom(step.name)])]
    identities = [[one[Atom(field.name)] for field in related.primary_key] for one in children]
    if not related.primary_key or any(identity[0] is None for identity in identities):
        raise argument_error(
            f"cannot preload through association `{step.name}` on `{schema.name}` "
            "without a primary key"
        )
    for identity, child in zip(identities, children, strict=True):
        distinct.setdefault(key(identity), child)
    return list(distinct.values()), related


def reload(given: Term, keywords: Term = ()) -> Term:
    if given == [] and ecto_version() >= (3, 14):
        return []
    is_list = isinstance(given, list) and bool(given)
    structs = given if is_list else [given]
    name, found = _current_rows(structs, options_of(keywords))
    if is_list:
        return [next((row for row in found if equal(row[name], one[name])), None) for one in given]
    if len(found) > 1:
        message = f"expected at most one result but got {len(found)} in query"
        raise failure("Ecto.MultipleResultsError", message=message)
    return next(iter(found), None)


def reload_or_raise(given: Term, keywords: Term = ()) -> Term:
    result = reload(given, keywords)
    if result is None:
        message = "expected at least one result but got none in query"
        raise failure("Ecto.NoResultsError", message=message)
    if isinstance(result, list) and None in result:
        lost = inspect(given[result.index(None)])
        message = f"could not reload {lost}, maybe it doesn't exist or was deleted"
        raise failure("RuntimeError", message=message)
    return result


def _current_rows(structs: list[Term], options: Options) -> tuple[Atom, list[Term]]:
    """The name of the primary key, and the rows that these structs have now."""
    if not all(isinstance(one, Struct) and schema_of(one).source for one in structs):
        raise argument_error(f"expected a struct or a list of structs, received {inspect(structs)}")
    if len(set(map(struct_name, structs))) > 1:
        raise argument_error("expected an homogeneous list, received different struct types")
    schema, meta = schema_of(structs[0]), complete(structs[0])[META]
    names = [Atom(field.name) for field in schema.primary_key]
    if len(names) != 1:
        raise argument_error(
            f"Ecto.Repo.reload/2 requires the schema {schema.name} "
            f"to have exactly one primary key, got: {inspect(names)}"
        )
    keys = [one[names[0]] for one in structs]
    if None in keys:
        raise argument_error(
            "Ecto.Repo.reload/2 expects existent structs, found a `nil` primary key"
        )
    source = meta[Atom.source] if ecto_version() >= (3, 12, 4) else schema.source
    prefix = schema.prefix or meta[Atom.prefix] or options.get(Atom.prefix)
    column, kind = column_of(schema, str(names[0]))
    table = qualified(prefix, source)
    sql = f"SELECT {_selected(schema)} FROM {table} AS t0 WHERE t0.{column} = ANY($1)"
    rows = run(sql, Parameters([[pinned(kind, one) for one in keys]]), options, writes=False).rows
    fields = [field for field in schema.stored if field.load_in_query]
    return names[0], [struct_of(schema, fields, row, source, prefix) for row in rows]

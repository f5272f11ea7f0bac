"""The Repo's functions that run a query. Each becomes a statement, and a call that runs it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ecto import forms
from oban2ojs.ecto.host import Host, Inexact
from oban2ojs.ecto.preloads import preloaded
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import literals, pinned, rows, statements
from oban2ojs.ecto.queries.expressions import Parameter
from oban2ojs.ecto.queries.levels import Level
from oban2ojs.ecto.sighted import in_sight, options_in
from oban2ojs.ecto.tables import Tables
from oban2ojs.elixir import values as v
from oban2ojs.ir.facts import walk

# How many arguments each takes before its options, and the library's function that runs it.
_FUNCTIONS = {
    "aggregate": (3, "one!"),
    "all": (1, "all"),
    "all_by": (2, "all"),
    "delete_all": (1, "delete_all"),
    "exists?": (1, "exists?"),
    "get": (2, "one"),
    "get!": (2, "one!"),
    "get_by": (2, "one"),
    "get_by!": (2, "one!"),
    "one": (1, "one"),
    "one!": (1, "one!"),
    "stream": (1, "stream"),
    "update_all": (2, "update_all"),
}
NAMES = frozenset(_FUNCTIONS)
_AGGREGATES = ("avg", "count", "max", "min", "sum")
_PURPOSES = {"update_all": "update", "delete_all": "deletion", "exists?": "check"}


def call(host: Host, tables: Tables, name: str, args: Sequence[ir.Expr]) -> ir.Expr:
    count, runner = _FUNCTIONS[name]
    if name == "aggregate" and (len(args) == 2 or isinstance(in_sight(args[-1]), ir.ListOf)):
        count = max(len(args) - 1, 2)
    if not count <= len(args) <= count + 1:
        raise Inexact(f"Repo.{name}/{len(args)}")
    query, options = pinned.queryable(tables, args[0]), options_in(args[count:], name)
    if (prefix := options.pop("prefix", None)) and query.prefix is None:
        query = forms.with_prefix(query, prefix)
    for key in sorted(options.keys() - {"timeout", "max_rows" if name == "stream" else "mode"}):
        raise Inexact(f"the option `{key}` of Repo.{name}")
    query = _asked(tables, query, name, args[1:count])
    if query.preload and name == "stream":
        raise Inexact("a preload in a stream")
    statement = statements.compiled(tables, query, name if name.endswith("e_all") else "all")
    parts = [statement.sql, _types(statement), statement.shape]
    if (statement.shape is None and not query.select) or name == "exists?":
        parts.pop()
    made = _library("Ecto.Query", "statement", *map(_term, parts))
    table = query.source.name if isinstance(query.source, q.Table) else "nested"
    values = ir.ListOf(tuple(one.given.value for one in statement.parameters))
    given = [host.constant(f"{table}_{_PURPOSES.get(name, 'query')}", made)]
    given += [values, _keywords(options)] if options else [values] * bool(values.items)
    host.checks_nil([one.given.value for one in statement.parameters if one.given.is_compared])
    result = _library("Ecto.Repo", runner, *given)
    if not _has_separate(query.preload):
        return result
    preloads = _preloads(query.preload)
    preloaded(tables, statement.level.bound(0).schema or "", preloads)
    options |= {"prefix": prefix} if prefix else {}
    return _library("Ecto.Repo", "preload", result, preloads, *[_keywords(options)] * bool(options))


def on_conflict(host: Host, tables: Tables, value: ir.Expr) -> ir.Expr:
    """The table, the schema, the alias, the statement and the values of an upsert's query."""
    query = pinned.queryable(tables, value)
    if query.joins or query.select or query.with_ctes or not isinstance(query.source, q.Table):
        raise Inexact("a query as `on_conflict` that does more than update")
    statement, schema = statements.compiled(tables, query, "on_conflict"), query.source.schema
    made = _library("Ecto.Query", "statement", ir.Literal(statement.sql), _term(_types(statement)))
    return ir.TupleOf((
        ir.Literal(query.source.name),
        ir.Atom(f"Elixir.{schema}") if schema else ir.Literal(None),
        ir.Literal(statement.level.bound(0).alias),
        host.constant(f"{query.source.name}_on_conflict", made),
        ir.ListOf(tuple(one.given.value for one in statement.parameters)),
    ))  # fmt: skip


def _types(statement: statements.Statement) -> rows.Shape:
    return [_parameter_type(statement.level, one) for one in statement.parameters]


def _library(module: str, name: str, *args: ir.Expr) -> ir.Expr:
    return ir.LibraryCall(ir.Ref(module, name, len(args)), args)


def _keywords(options: dict[str, ir.Expr]) -> ir.Expr:
    return ir.ListOf(tuple(ir.TupleOf((ir.Atom(key), one)) for key, one in options.items()))


def _term(shape: rows.Shape) -> ir.Expr:
    match shape:
        case v.Atom(name):
            return ir.Atom(name)
        case None | str() | int() | float():
            return ir.Literal(shape)
    return ir.ListOf(tuple(map(_term, shape)))


def _asked(tables: Tables, query: q.Query, name: str, args: Sequence[ir.Expr]) -> q.Query:
    """The query that the Repo's function runs."""
    match name.removesuffix("!"):
        case "get":
            keys = forms.primary_key(tables, query)
            if len(keys) != 1:
                raise Inexact(f"Repo.{name} of a schema that has not exactly one primary key")
            return _filtered(query, q.Op("==", (*keys, pinned.parameter(args[0], keys[0], True))))
        case "get_by" | "all_by":
            return _filtered(query, pinned.equalities(args[0], 0))
        case "update_all":
            changes = pinned.updates(args[0], len(query.joins) + 1)
            return replace(query, update=query.update + changes)
        case "exists?":
            one = q.Const(1)
            others_asked = tuple((how, replace(it, select=one)) for how, it in query.combinations)
            query = replace(query, select=one, preload=(), order_by=(), distinct=None)
            return replace(query, limit=one, with_ties=False, combinations=others_asked)
        case "aggregate":
            return _aggregated(
                replace(query, preload=()), *(pinned.atom(it, "an aggregate") for it in args)
            )
    return query


def _filtered(query: q.Query, test: q.Node) -> q.Query:
    return query if q.is_true(test) else replace(query, where=(*query.where, q.Filter("and", test)))


def _aggregated(query: q.Query, function: str, name: str | None = None) -> q.Query:
    if query.group_by or function not in _AGGREGATES or (name is None and function != "count"):
        raise Inexact("this use of Repo.aggregate")
    fields = (q.Field(0, name),) if name else ()
    if query.combinations or any(
        one is not None for one in (query.distinct, query.limit, query.offset)
    ):
        inner = replace(query, select=fields[0]) if fields else query
        query = q.Query(q.Subquery(inner), prefix=query.prefix)
    return replace(query, select=q.Op(function, fields), order_by=())


def _parameter_type(level: Level, parameter: Parameter) -> rows.Shape:
    given, type = parameter.given, rows.described(level, parameter.type)
    if parameter.columns:
        columns = (
            [v.Atom(name), rows.described(level, one), literals.column_type(one)]
            for name, one in parameter.columns
        )
        type = ["values", *columns]
    elif isinstance(given.wanted, q.Within) and given.wanted.kind == "in":
        assert isinstance(type, list)
        type = ["in", type[1]]
    elif not given.is_compared and given.wanted != "negated":
        type = ["nullable", type]
    return ["subquery", type] if parameter.is_in_subquery else type


def _has_separate(preloads: Sequence[q.Preload]) -> bool:
    return any(one.binding is None or _has_separate(one.inner) for one in preloads)


def _preloads(preloads: Sequence[q.Preload]) -> ir.Expr:
    """`Repo.preload` passes through what a join has loaded."""
    return ir.ListOf(
        tuple(
            ir.TupleOf((ir.Atom(one.name), _preloads(one.inner)))
            if one.inner
            else ir.Atom(one.name)
            for one in preloads
            if _has_separate([one])
        )
    )


def _named(call: ir.LibraryCall, *kinds: str) -> Iterator[tuple[str, Sequence[ir.Expr]]]:
    """The schemas that a statement's lists of these kinds name, and what follows each name."""
    for node in walk([in_sight(call.args[0])]):
        match node:
            case ir.ListOf((ir.Literal(kind), ir.Literal(str(schema)), *rest)) if kind in kinds:
                yield schema, rest


def loaded(call: ir.LibraryCall) -> set[str]:
    """The schemas whose structs a compiled query gives."""
    return {schema for schema, _ in _named(call, "struct")}


def struct_given(call: ir.LibraryCall) -> str | None:
    """Its schema, if the call gives just one struct, or a list of them."""
    match in_sight(call.args[0]):
        case ir.LibraryCall(_, (_, _, ir.ListOf((ir.Literal("struct" | "joined"), *_)))):
            return None if call.target.name.endswith("e_all") else next(_named(call, "struct"))[0]
    return None


def needed(tables: Tables, call: ir.LibraryCall) -> set[str]:
    """Those, and the embedded schemas that its values need."""
    types: list[ir.FieldType] = [
        ir.EmbedType(schema, False) for schema, _ in _named(call, "embeds_one", "embeds_many")
    ]
    for schema, rest in _named(call, "struct"):
        fields = [one for one in tables.table(schema).stored if one.load_in_query]
        if rest and isinstance(rest[0], ir.ListOf):
            names = {one.value for one in rest[0].items if isinstance(one, ir.Literal)}
            fields = [one for one in tables.table(schema).stored if one.name in names]
        types += (one.type for one in fields)
    return loaded(call).union(*map(tables.exact, types))

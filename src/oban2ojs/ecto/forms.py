"""The macros and functions of Ecto.Query. Each adds to a query that the source shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact, OutOfSight
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import pinned, selects
from oban2ojs.ecto.queries.clauses import CLAUSES, JOIN_OPTIONS, Clauses, pairs_of
from oban2ojs.ecto.sighted import keywords_in
from oban2ojs.ecto.tables import Tables
from oban2ojs.model import terms as t

_STRUCTS = {q.Query: "Ecto.Query", q.Subquery: "Ecto.SubQuery", q.Dynamic: "Ecto.Query.DynamicExpr"}
_EXCLUDED: dict[str, Any] = {
    **dict.fromkeys(("distinct", "select", "limit", "offset", "lock")),
    **dict.fromkeys(("where", "order_by", "group_by", "having", "preload", "update"), ()),
    **dict.fromkeys(("windows", "combinations", "with_ctes"), ()),
}
_REVERSED = dict(zip(pinned.DIRECTIONS, (
    "desc", "desc_nulls_last", "desc_nulls_first", "asc", "asc_nulls_last", "asc_nulls_first",
), strict=True))  # fmt: skip


def struct_of(planned: ir.Planned) -> str | None:
    built = q.unpacked(planned)
    return _STRUCTS[type(built)] if built else None


def build(host: Host, tables: Tables, call: t.Call) -> ir.Planned:
    return q.packed(_built(host, tables, call))


def _built(host: Host, tables: Tables, call: t.Call) -> q.Built:
    first, *rest = call.args
    match call.name:
        case "dynamic":
            reader = Clauses(host, tables, None).reader
            reader.bind(first if rest else t.List((), at=call.at))
            return q.Dynamic(selects.selected(reader, call.args[-1]))
        case "from":
            return _from(host, tables, first, rest)
        case "subquery":
            query = pinned.subquery(tables, host.evaluate(first)).query
            for options in map(host.evaluate, rest):
                given = dict(keywords_in(options, "computed options of `subquery`"))
                query = with_prefix(query, given["prefix"]) if "prefix" in given else query
            return q.Subquery(query)
    query = pinned.queryable(tables, host.evaluate(first))
    clauses = Clauses(host, tables, query)
    if call.name in CLAUSES and len(rest) in (1, 2):
        if len(rest) == 2:
            clauses.reader.bind(rest[0])
        return clauses.add(call.name, rest[-1])
    if call.name == "join" and len(rest) in (2, 3, 4):
        qualifier, *given_terms = rest
        has_bindings = isinstance(given_terms[0], t.List)
        if has_bindings:
            clauses.reader.bind(given_terms.pop(0))
        joined, *options_given = given_terms
        chosen = pairs_of(clauses.reader, options_given[0]) if options_given else []
        name = pinned.atom(host.evaluate(qualifier), "a kind of join")
        return clauses.join(name, joined, dict(chosen))
    if call.name == "with_cte" and len(rest) == 2:
        return clauses.with_cte(rest[0], dict(pairs_of(clauses.reader, rest[1])))
    return _function(tables, query, call.name, [host.evaluate(arg) for arg in rest])


def _from(host: Host, tables: Tables, head: t.Term, rest: Sequence[t.Term]) -> q.Query:
    names, source = (
        (head.left, head.right)
        if isinstance(head, t.Binary) and head.operator == "in"
        else (t.List((), at=head.at), head)
    )
    match source:
        case t.Call(None, "fragment"):
            query = q.Query(Clauses(host, tables, None).fragment(source))
        case t.Call(None, "values", (rows, types)):
            query = q.Query(pinned.values(tables, host.evaluate(rows), host.evaluate(types)))
        case _:
            query = pinned.queryable(tables, host.evaluate(source))
    clauses = Clauses(host, tables, query)
    clauses.reader.bind(names)
    pending = pairs_of(clauses.reader, rest[0]) if rest else []

    def options() -> dict[str, t.Term]:
        found: dict[str, t.Term] = {}
        while pending and pending[0][0] in JOIN_OPTIONS:
            key, term = pending.pop(0)
            # Several `on` are all required.
            found[key] = t.Binary("and", found[key], term, at=term.at) if key in found else term
        return found

    clauses.describe_source(options())
    while pending:
        key, term = pending.pop(0)
        if key.endswith("join"):
            clauses.join(key.removesuffix("join").rstrip("_") or "inner", term, options())
        else:
            clauses.add(key, term)
    return clauses.query


def with_prefix(query: q.Query, prefix: ir.Expr) -> q.Query:
    name = pinned.plain(prefix, "a prefix")
    if not isinstance(name, str | None):
        raise OutOfSight("a prefix that is not text")
    return replace(query, prefix=name)


def _function(tables: Tables, query: q.Query, name: str, args: list[ir.Expr]) -> q.Query:
    match name, args:
        case "exclude", [what]:
            for part in pinned.wrapped(what, "a computed `exclude`"):
                query = excluded(query, pinned.atom(part, "an `exclude`"))
            return query
        case "put_query_prefix", [prefix]:
            return with_prefix(query, prefix)
        case "recursive_ctes", [ir.Literal(bool(is_recursive))]:
            return replace(query, is_recursive=is_recursive)
        case "first" | "last", [] | [ir.Literal(None)]:
            ordered = _reversed(tables, query) if name == "last" else query
            order_by = ordered.order_by or _by_key(tables, query, "asc")
            return replace(query, order_by=order_by, limit=q.Const(1), with_ties=False)
        case "first" | "last", [key]:
            order_by = query.order_by + pinned.orders(key, len(query.joins) + 1)
            return _function(tables, replace(query, order_by=order_by), name, [])
        case "reverse_order", []:
            return _reversed(tables, query)
    raise Inexact(f"Ecto.Query.{name}/{len(args) + 1}")


def excluded(query: q.Query, part: str) -> q.Query:
    if part == "join":
        return replace(query, joins=(), aliases=tuple(one for one in query.aliases if not one[1]))
    if part not in _EXCLUDED:
        raise Inexact(f"`exclude` of `{part}`")
    query = replace(query, **{part: _EXCLUDED[part]})
    return replace(query, with_ties=False) if part == "limit" else query


def primary_key(tables: Tables, query: q.Query) -> list[q.Field]:
    if not isinstance(query.source, q.Table) or query.source.schema is None:
        raise Inexact("a query that needs a primary key, and has no schema")
    return [q.Field(0, one.name) for one in tables.table(query.source.schema).primary_key]


def _by_key(tables: Tables, query: q.Query, direction: str) -> tuple[q.Order, ...]:
    return tuple(q.Order(direction, key) for key in primary_key(tables, query))


def _reversed(tables: Tables, query: q.Query) -> q.Query:
    turned = tuple(q.Order(_REVERSED[one.direction], one.operand) for one in query.order_by)
    return replace(query, order_by=turned or _by_key(tables, query, "desc"))

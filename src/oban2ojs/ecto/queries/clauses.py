"""Adds a clause to a query, whether it is written as a keyword of `from` or as a macro."""

from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import pinned, selects
from oban2ojs.ecto.queries.terms import Reader
from oban2ojs.ecto.tables import Tables
from oban2ojs.model import terms as t

_COMBINATIONS = ("union", "union_all", "except", "except_all", "intersect", "intersect_all")
CLAUSES = frozenset({
    "distinct", "group_by", "having", "limit", "lock", "offset", "or_having", "or_where",
    "order_by", "preload", "prepend_order_by", "select", "select_merge", "update", "where",
    "windows", "with_ties", *_COMBINATIONS,
})  # fmt: skip
JOIN_OPTIONS = ("on", "as", "prefix", "hints")
_QUALIFIERS = (
    "inner", "left", "right", "full", "cross", "inner_lateral", "left_lateral", "cross_lateral",
)  # fmt: skip


def pairs_of(reader: Reader, term: t.Term) -> list[tuple[str, t.Term]]:
    """Keywords, of which a key may come twice."""
    if not isinstance(term, t.List) or term.tail:
        raise reader.refused(term)
    found = []
    for item in term.items:
        if not isinstance(item, t.Tuple) or len(item.items) != 2:
            raise reader.refused(item)
        found.append((reader.atom(item.items[0], "a key"), item.items[1]))
    return found


class Clauses:
    def __init__(self, host: Host, tables: Tables, query: q.Query | None) -> None:
        """With no query, it reads a `dynamic` or a source."""
        self._host, self._tables = host, tables
        self.query = query or q.Query(q.Table(""))
        self.reader = Reader(host, tables, len(query.joins) + 1 if query else None)

    def _put(self, **changes: Any) -> q.Query:
        self.query = replace(self.query, **changes)
        return self.query

    def add(self, name: str, term: t.Term) -> q.Query:
        query, reader = self.query, self.reader
        match name:
            case "where" | "or_where" | "having" | "or_having":
                test, kind = self._test(term, 0), name.removeprefix("or_")
                added = (
                    () if q.is_true(test) else (q.Filter("and" if kind == name else "or", test),)
                )
                return self._put(**{kind: getattr(query, kind) + added})
            case "select" if query.select is None:
                return self._put(select=selects.selection(reader, term))
            case "select_merge":
                new = selects.selection(reader, term)
                return self._put(select=selects.merged(query.select or q.Row(0), new))
            case "order_by":
                return self._put(order_by=query.order_by + reader.orders(term))
            case "prepend_order_by":
                return self._put(order_by=reader.orders(term) + query.order_by)
            case "group_by":
                return self._put(group_by=query.group_by + reader.groups(term))
            case "distinct" if query.distinct is None:
                match reader.pin(term) or term:
                    case ir.Literal(True) | t.Atom("true"):
                        return self._put(distinct=True)
                    case ir.Literal(False) | t.Atom("false"):
                        return self._put(distinct=False)
                return self._put(distinct=reader.orders(term))
            case "limit":
                return self._put(limit=reader.root(term, "integer"), with_ties=False)
            case "offset":
                return self._put(offset=reader.root(term, "integer"))
            case "with_ties" if query.limit:
                return self._put(with_ties=reader.plain(term, "`with_ties`") is True)
            case "lock" if not isinstance(term, t.Unary):
                node = reader.read(term)
                is_text = isinstance(node, q.Const)
                return self._put(lock=q.Fragment((reader.text(term, ""),)) if is_text else node)
            case "update":
                return self._put(update=query.update + self._updates(term))
            case "preload":
                return self._put(preload=query.preload + self._preloads(term))
            case "windows":
                windows = ((key, reader.window(one)) for key, one in pairs_of(reader, term))
                return self._put(windows=(*query.windows, *windows))
            case _ if name in _COMBINATIONS and (value := reader.pin(term)):
                other = pinned.queryable(self._tables, value)
                return self._put(combinations=(*query.combinations, (name, other)))
        raise Inexact(f"this use of `{name}` in a query")

    def _test(self, term: t.Term, binding: int) -> q.Node:
        reader = self.reader
        if value := reader.pin(term):
            if isinstance(value, ir.Literal) and isinstance(value.value, bool):
                return q.Const(value.value)
            inner = pinned.expanded(value, reader.sources)
            return reader.checked(inner or pinned.equalities(value, binding))
        if not isinstance(term, t.List):
            return reader.read(term, "boolean")
        test: q.Node = q.TRUE
        for name, given in pairs_of(reader, term):
            field = q.Field(binding, name)
            test = q.joined_by("and", test, q.Op("==", (field, reader.compared(given, field))))
        return test

    def _updates(self, term: t.Term) -> tuple[q.Change, ...]:
        reader, found = self.reader, []
        if value := reader.pin(term):
            return pinned.updates(value, reader.sources)
        for operation, listed in pairs_of(reader, term):
            if value := reader.pin(listed):
                found += pinned.changes(operation, value, reader.sources)
                continue
            for name, given in pairs_of(reader, listed):
                if value := reader.pin(given):
                    found.append(pinned.change(operation, name, value, reader.sources))
                else:
                    node = reader.read(given, pinned.changed_type(operation, name))
                    found.append(q.Change(operation, name, node))
        return tuple(found)

    def _preloads(self, term: t.Term) -> tuple[q.Preload, ...]:
        reader = self.reader
        if value := reader.pin(term):
            return pinned.preloads(value)
        match term:
            case t.List(items, None):
                return tuple(one for item in items for one in self._preloads(item))
            case t.Tuple((key, t.Var() as source)):
                return (q.Preload(reader.atom(key, "a preload"), (), reader.binding(source)),)
            case t.Tuple((key, t.Tuple((t.Var() as source, inner)))):
                name = reader.atom(key, "a preload")
                return (q.Preload(name, self._preloads(inner), reader.binding(source)),)
            case t.Tuple((key, inner)):
                return (q.Preload(reader.atom(key, "a preload"), self._preloads(inner)),)
        return (q.Preload(reader.atom(term, "a preload")),)

    def fragment(self, term: t.Term) -> q.Fragment:
        if not isinstance(node := self.reader.read(term), q.Fragment):
            raise self.reader.refused(term)
        return node

    def _named(self, options: dict[str, t.Term], position: int) -> str | None:
        """Gives the source its name, and returns its prefix."""
        if "hints" in options:
            raise Inexact("`hints` in a query")
        if "as" in options and not _is_nil(options["as"]):
            name = self.reader.atom(options["as"], "a binding's name")
            if any(name == taken or position == at for taken, at in self.query.aliases):
                raise Inexact(f"a query that has the binding `{name}` twice")
            self._put(aliases=(*self.query.aliases, (name, position)))
        return self.reader.text(options["prefix"], "a prefix") if "prefix" in options else None

    def describe_source(self, options: dict[str, t.Term]) -> None:
        if prefix := self._named(options, 0):
            if not isinstance(self.query.source, q.Table):
                raise Inexact("a prefix on a source that is not a table")
            self._put(source=replace(self.query.source, prefix=prefix))

    def join(self, qualifier: str, term: t.Term, options: dict[str, t.Term]) -> q.Query:
        reader, position = self.reader, len(self.query.joins) + 1
        if qualifier not in _QUALIFIERS or options.keys() - set(JOIN_OPTIONS):
            raise reader.refused(term)
        name = "_"
        match term:
            case t.Binary("in", t.Var(name), joined):
                term = joined
        source, own = self._joined(reader.expand(term), position)
        prefix = self._named(options, position)
        reader.bindings[name], reader.sources = position, position + 1
        on = self._test(options["on"], position) if "on" in options else q.TRUE
        join = q.Join(qualifier, source, q.joined_by("and", own, on), prefix)
        return self._put(joins=(*self.query.joins, join))

    def _joined(self, term: t.Term, position: int) -> tuple[q.Source | q.Associated, q.Node]:
        """The source, and the test that it brings if it is a query."""
        reader = self.reader
        match term:
            case t.Call(None, "assoc", (owner, name)):
                return q.Associated(
                    reader.binding(owner), reader.atom(name, "an association")
                ), q.TRUE
            case t.Call(None, "fragment"):
                return self.fragment(term), q.TRUE
            case t.Call(None, "values", (_, _) as given):
                return pinned.values(self._tables, *map(self._host.evaluate, given)), q.TRUE
            case t.Tuple((table, schema)) if module := self._host.scope.resolve(schema):
                return pinned.table_of(self._tables, module, reader.text(table, "a table")), q.TRUE
        query = pinned.queryable(self._tables, reader.pin(term) or self._host.evaluate(term))
        if query.joins or query.prefix or not query.only_filters:
            raise Inexact("a join of a query that does more than filter")
        test: q.Node = q.TRUE
        for one in query.where:
            test = q.joined_by(one.operator, test, one.test)
        return query.source, q.rebound(test, lambda _: position)

    def with_cte(self, named: t.Term, options: dict[str, t.Term]) -> q.Query:
        reader, name = self.reader, self.reader.text(named, "a table's name")
        if "as" not in options or options.keys() - {"as", "materialized"}:
            raise Inexact("a common table expression that writes")
        value = reader.pin(options["as"])
        body = pinned.queryable(self._tables, value) if value else self.fragment(options["as"])
        kept = reader.plain(options["materialized"], "a flag") if len(options) == 2 else None
        tables = {one.name: one for one in self.query.with_ctes}
        tables[name] = q.Common(name, body, None if kept is None else kept is True)
        return self._put(with_ctes=tuple(tables.values()))


def _is_nil(term: t.Term) -> bool:
    return isinstance(term, t.Atom) and term.name == "nil"

"""A whole query as one SQL statement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import NamedTuple

from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import assoc_joins, rows
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries.expressions import Parameter, Printer, direction
from oban2ojs.ecto.queries.levels import Bound, Level, Origin
from oban2ojs.ecto.queries.literals import quoted
from oban2ojs.ecto.tables import Tables

_WIDTH = 90
# A fragment's own line breaks may be inside a string, so only these are indented.
_BREAK = "\0"
_CHANGES = {"inc": "{} + {}", "push": "array_append({}, {})", "pull": "array_remove({}, {})"}


class Statement(NamedTuple):
    sql: str
    parameters: list[Parameter]
    shape: rows.Shape
    level: Level


class _Joined(NamedTuple):
    qualifier: str
    bound: Bound
    on: q.Node


def compiled(tables: Tables, query: q.Query, operation: str) -> Statement:
    """The operation is "all", "update_all", "delete_all" or "on_conflict"."""
    compiler, level = _Compiler(), Level(tables, query)
    if operation == "all":
        sql, shape = compiler.plain_select(level, keeps_literals=bool(query.combinations))
    else:
        sql, shape = compiler.change(level, operation)
    if "oban_jobs" in sql:
        raise Inexact("a query of oban_jobs, which does not hold the jobs that run on OJS")
    return Statement(sql.replace(_BREAK, "\n"), compiler.parameters, shape, level)


def _enclosed(sql: str) -> str:
    if len(sql) < _WIDTH // 2 and f"{_BREAK} " not in sql:
        return f"({sql.replace(_BREAK, ' ')})"
    return f"({_BREAK}  {sql.replace(_BREAK, _BREAK + '  ')}{_BREAK})"


def _wrapped(start: str, items: Sequence[str]) -> str:
    lines = [f"{start} {items[0]}"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1] += ","
            lines.append(f"  {item}")
    return _BREAK.join(lines)


def _inner(level: Level, query: q.Query, prefix: str | None = None) -> Level:
    query = replace(query, prefix=prefix or query.prefix or level.query.prefix)
    if query.preload:
        raise Inexact("a preload in a subquery")
    return Level(level.tables, query, level, f"s{level.mark}", level.common, True)


class _Compiler:
    def __init__(self) -> None:
        self.parameters: list[Parameter] = []

    def _printer(self, level: Level, is_labelled: bool = True) -> Printer:
        def subquery(query: q.Query) -> tuple[str, int]:
            sql, given = self._subquery(_inner(level, query), False, is_labelled)
            return sql, len(given.sql)

        return Printer(level, self.parameters, subquery)

    def _subquery(
        self, level: Level, is_source: bool = True, is_labelled: bool = True
    ) -> tuple[str, rows.Exported]:
        common, joins = self._common(level), self._sources(level)
        select = level.query.select or q.Row(0)
        given = rows.exported(self._printer(level), select, is_source, is_labelled)
        return _enclosed(self._select(level, common, joins, given.sql)), given

    def plain_select(self, level: Level, keeps_literals: bool) -> tuple[str, rows.Shape]:
        common, joins = self._common(level), self._sources(level)
        selection = rows.Selection(self._printer(level), keeps_literals)
        columns, shape = selection.of(level.query.select or q.Row(0), level.query.preload)
        return self._select(level, common, joins, columns), shape

    def _common(self, level: Level) -> list[str]:
        tables = []
        for one in level.query.with_ctes:
            level.common |= {one.name}
            how = {None: "", True: "MATERIALIZED ", False: "NOT MATERIALIZED "}[one.is_materialized]
            if isinstance(one.body, q.Query):
                inner = replace(_inner(level, one.body), is_in_subquery=level.is_in_subquery)
                body = self._subquery(inner)[0]
            else:
                body = self._printer(level).sql(one.body)
            tables.append(f"{quoted(one.name)} AS {how}{body}")
        return [f"WITH {'RECURSIVE ' * level.query.is_recursive}{', '.join(tables)}"] * bool(tables)

    def _sources(self, level: Level) -> list[_Joined]:
        query, joined = level.query, []
        self._bind(level, 0, query.source, None)
        spare = count(len(query.joins) + 1)
        for position, join in enumerate(query.joins, 1):
            for at, source, on in self._plain_joins(level, position, join, spare):
                joined.append(
                    _Joined(join.qualifier, self._bind(level, at, source, join.prefix), on)
                )
        return joined

    def _plain_joins(
        self, level: Level, position: int, join: q.Join, spare: Iterator[int]
    ) -> Sequence[tuple[int, q.Source, q.Node]]:
        if not isinstance(source := join.source, q.Associated):
            return [(position, source, join.on)]
        owner = level.position(source.owner)
        if (schema := level.bound(owner).schema) is None:
            raise Inexact("`assoc` of a source that has no schema")
        *between, (_, table, on) = assoc_joins.expanded(
            level.tables, schema, source.name, owner, position, spare
        )
        return [*between, (position, table, q.joined_by("and", on, join.on))]

    def _bind(self, level: Level, position: int, source: q.Source, prefix: str | None) -> Bound:
        match source:
            case q.Table(name, schema, own):
                is_renamed = schema and level.tables.table(schema).source != name
                if position and own and (prefix or is_renamed):
                    raise Inexact(f"a join that puts {schema}, which has a prefix, elsewhere")
                meant = prefix or own or level.query.prefix
                named = prefix or own if name in level.common else meant
                sql = ".".join(quoted(part) for part in (named, name) if part is not None)
                letter = name[0] if name[:1].isascii() and name[:1].isalpha() else "t"
                bound = Bound(sql, f"{level.mark}{letter}{position}", Origin(schema, name, meant))
            case q.Subquery(query):
                sql, given = self._subquery(_inner(level, query, prefix))
                bound = Bound(sql, f"{level.mark}s{position}", given.origin, given.columns)
            case q.Values(given, types):
                self.parameters.append(Parameter(given, "any", level.is_in_subquery, types))
                # The runtime puts the rows, and the names of their columns, in place of these.
                slot = f"(${len(self.parameters)})"
                alias = f"{level.mark}v{position}"
                bound = Bound(f"(VALUES {slot})", alias, None, dict(types), slot)
            case _:
                bound = Bound(self._printer(level).sql(source), f"{level.mark}f{position}")
        level.sources[position] = bound
        return bound

    def _joins(self, level: Level, joins: Sequence[_Joined]) -> Iterator[str]:
        for qualifier, bound, on in joins:
            kind, _, lateral = qualifier.upper().partition("_")
            start = " ".join(
                filter(None, (kind.removeprefix("INNER"), "JOIN", lateral, str(bound)))
            )
            is_bare = kind == "CROSS" and q.is_true(on)
            yield start if is_bare else f"{start} ON {self._printer(level).sql(on)}"

    def _filters(self, level: Level, word: str, filters: Sequence[q.Filter]) -> list[str]:
        printer = self._printer(level, is_labelled=word != "WHERE")
        return [f"{word} {printer.conditions(filters, _BREAK)}"] if filters else []

    def _select(
        self, level: Level, common: list[str], joins: list[_Joined], columns: list[str]
    ) -> str:
        query, printer = level.query, self._printer(level)
        if query.update:
            raise Inexact("`update` in a query that is read")
        distinct_on = query.distinct if isinstance(query.distinct, tuple) else ()
        keys = [printer.sql(one.operand) for one in distinct_on]
        start = "SELECT DISTINCT" if query.distinct else "SELECT"
        lines = [
            *common,
            _wrapped(f"{start} ON ({', '.join(keys)})" if keys else start, columns or ["TRUE"]),
            f"FROM {level.bound(0)}",
            *self._joins(level, joins),
            *self._filters(level, "WHERE", query.where),
        ]
        lines += [f"GROUP BY {printer.listed(query.group_by)}"] if query.group_by else []
        lines += self._filters(level, "HAVING", query.having)
        if windows := [f"{quoted(name)} AS {printer.sql(one)}" for name, one in query.windows]:
            lines.append(f"WINDOW {', '.join(windows)}")
        for kind, other in query.combinations:
            sql = self.plain_select(self._beside(level, other), keeps_literals=True)[0]
            lines.append(f"{kind.replace('_', ' ').upper()} {_enclosed(sql)}")
        if orders := list(map(printer.order, query.order_by)):
            first = [key + direction(one) for key, one in zip(keys, distinct_on, strict=True)]
            shared = takewhile(lambda pair: pair[0] == pair[1], zip(first, orders, strict=False))
            lines.append(f"ORDER BY {', '.join(first + orders[len(list(shared)) :])}")
        if query.limit:
            limit = printer.sql(query.limit)
            lines.append(
                f"FETCH FIRST {limit} ROWS WITH TIES" if query.with_ties else f"LIMIT {limit}"
            )
        lines += [f"OFFSET {printer.sql(query.offset)}"] if query.offset else []
        lines += [printer.sql(query.lock)] if query.lock else []
        return _BREAK.join(lines)

    def _beside(self, level: Level, other: q.Query) -> Level:
        query = _inner(level, other).query
        return replace(level, query=query, sources={})

    def change(self, level: Level, operation: str) -> tuple[str, rows.Shape]:
        query, printer = level.query, self._printer(level)
        is_update = operation != "delete_all"
        if not query.only_filters or not isinstance(query.source, q.Table):
            raise Inexact(f"Repo.{operation} of a query that does more than filter a table")
        if bool(query.update) != is_update:
            raise Inexact(f"Repo.{operation} {'without' if is_update else 'with'} an `update`")
        lines, joins = self._common(level), self._sources(level)
        inner = list(takewhile(lambda one: one.qualifier == "inner", joins))
        if len(inner) < len(joins) and not (is_update and inner):
            raise Inexact(f"Repo.{operation} with an outer join")
        if operation == "on_conflict":
            lines.append(_wrapped("UPDATE SET", self._assignments(printer)))
        elif is_update:
            lines += f"UPDATE {level.bound(0)}", _wrapped("SET", self._assignments(printer))
        else:
            lines.append(f"DELETE FROM {level.bound(0)}")
        if inner:
            sources = ", ".join(str(one.bound) for one in inner)
            lines.append(f"{'FROM' if is_update else 'USING'} {sources}")
        lines += self._joins(level, joins[len(inner) :])
        tests = [q.Filter("and", one.on) for one in inner if not q.is_true(one.on)]
        lines += self._filters(level, "WHERE", (*tests, *query.where))
        if query.select is None:
            return _BREAK.join(lines), None
        columns, shape = rows.Selection(printer, keeps_literals=False).of(query.select)
        return _BREAK.join([*lines, _wrapped("RETURNING", columns or ["TRUE"])]), shape

    def _assignments(self, printer: Printer) -> list[str]:
        level, found = printer.level, {}
        for change in level.query.update:
            field = q.Field(0, change.field)
            declared = level.declared(field)
            if change.field in found or (declared and declared.writable != "always"):
                raise Inexact(f"this update of `{change.field}`")
            value = printer.sql(change.value)
            if change.operation in _CHANGES:
                value = _CHANGES[change.operation].format(level.column(field), value)
            found[change.field] = f"{quoted(level.column_name(field))} = {value}"
        return list(found.values())

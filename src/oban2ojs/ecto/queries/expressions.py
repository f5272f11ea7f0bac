"""A query's expressions as SQL. Parentheses stand where Ecto's do, since fragments get none."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import literals
from oban2ojs.ecto.queries.levels import ColumnType, Level, untried
from oban2ojs.ecto.queries.literals import literal, quoted

_OPERATORS = {
    **{name: name for name in ("!=", "<=", ">=", "<", ">", "+", "-", "*", "/")},
    **{name: name.upper() for name in ("and", "or", "like", "ilike")},
    "==": "=",
}


class Parameter(NamedTuple):
    given: q.Param
    type: ColumnType
    is_in_subquery: bool
    columns: tuple[tuple[str, ir.FieldType], ...] = ()  # if it holds the rows of `values`


class Printer:
    def __init__(
        self,
        level: Level,
        parameters: list[Parameter],
        subquery: Callable[[q.Query], tuple[str, int]],
    ) -> None:
        """`subquery` gives the SQL of one, and how many columns it has."""
        self.level, self._parameters, self._subquery = level, parameters, subquery

    def sql(self, node: q.Node) -> str:
        level = self.level
        match node:
            case q.Field():
                return level.column(node)
            case q.Param(_, wanted):
                self._parameters.append(
                    Parameter(node, level.type_of(wanted), level.is_in_subquery)
                )
                return f"${len(self._parameters)}"
            case q.Const(str(text), "binary"):
                return f"'\\x{text.encode().hex()}'::bytea"
            case q.Const(value, str(type)) if _is_tagged(node):
                return f"{literal(value)}::{literals.column_type(type)}"
            case q.Const(value, wanted):
                return literals.dumped(value, untried(level.type_of(wanted)))
            case q.Cast(operand, wanted):
                column_type = literals.column_type(untried(level.type_of(wanted)))
                return f"{self._operand(operand)}::{column_type}"
            case q.Fragment(parts):
                text = "".join(one if isinstance(one, str) else self.sql(one) for one in parts)
                is_select = isinstance(parts[0], str) and re.match(r"(?i)\s*select\s", parts[0])
                return f"({text})" if is_select else text
            case q.Row(binding, None):
                return level.bound(binding).alias
            case q.Aliased(name, None):
                return quoted(name)
            case q.Subquery(query):
                return self._subquery(query)[0]
            case q.Window():
                return self._window(node)
            case q.Op():
                return self._operation(node)
        raise Inexact("a map, a struct or an alias where a query needs a value")

    def listed(self, nodes: Iterable[q.Node]) -> str:
        return ", ".join(map(self.sql, nodes))

    def order(self, order: q.Order) -> str:
        return self.sql(order.operand) + direction(order)

    def conditions(self, filters: Sequence[q.Filter], line_break: str) -> str:
        first, *others = filters
        text, operator = self.sql(first.test), first.operator
        if others and not _binds_tightly(first.test):
            text = f"({text})"
        for one in others:
            if one.operator != operator and one is not others[0]:
                text = f"({text})"
            test, operator = self.sql(one.test), one.operator
            test = test if _binds_tightly(one.test) else f"({test})"
            text += f"{line_break}  {operator.upper()} {test}"
        return text

    def _operand(self, node: q.Node) -> str:
        is_loose = isinstance(node, q.Op) and (node.name == "is_nil" or _is_binary(node))
        return f"({self.sql(node)})" if is_loose else self.sql(node)

    def _beside(self, operator: str, node: q.Node) -> str:
        is_plain = operator in ("and", "or") and _binds_tightly(node)
        return self.sql(node) if is_plain else self._operand(node)

    def _operation(self, node: q.Op) -> str:
        match node.name, node.args:
            case "==", (
                q.Op("json_extract_path", (subject, *path, q.Const(str(key)))),
                q.Const(held),
            ) if isinstance(held, str | int) and self.level.tables.version >= (3, 8):
                inside = self._path(subject, path, key)
                return f"({inside} @> {literal(f'{{{_json(key)}: {_json(held)}}}')})"
            case name, (left, right) if name in _OPERATORS:
                return f"{self._beside(name, left)} {_OPERATORS[name]} {self._beside(name, right)}"
            case "in", (left, right):
                return self._membership(left, right)
            case "is_nil", (operand,):
                return f"{self.sql(operand)} IS NULL"
            case "not", (operand,):
                return f"NOT ({self.sql(operand)})"
            case "exists", (operand,):
                return f"EXISTS {self.sql(operand)}"
            case "any" | "all" as name, (q.Subquery() as operand,):
                return f"{name.upper()} {self._column_of(operand)}"
            case "distinct", (operand,):
                return f"DISTINCT {self.sql(operand)}"
            case "count", ():
                return "count(*)"
            case "filter", (aggregate, test):
                return f"{self.sql(aggregate)} FILTER (WHERE {self.sql(test)})"
            case "over", (function, window):
                return f"{self.sql(function)} OVER {self.sql(window)}"
            case "list", items:
                return literals.array(list(map(self.sql, items)))
            case "tuple", items:
                return f"({self.listed(items)})"
            case "datetime_add", (start, amount, q.Const(str(unit))):
                return self._shifted(start, "timestamp", amount, unit)
            case "date_add", (start, amount, q.Const(str(unit))):
                return f"({self._shifted(start, 'date', amount, unit)})::date"
            case "json_extract_path", (subject, *path):
                return self._path(subject, path)
            case "merge", _:
                raise Inexact("`merge` where a query needs a value")
        return f"{node.name}({self.listed(node.args)})"

    def _column_of(self, subquery: q.Subquery) -> str:
        sql, width = self._subquery(subquery.query)
        if width != 1:
            raise Inexact("a comparison with a subquery that has several fields")
        return sql

    def _membership(self, left: q.Node, right: q.Node) -> str:
        match right:
            case q.Const(()) | q.Op("list", ()):
                if any(isinstance(part, q.Param) for part in q.parts(left)):
                    raise Inexact("a pinned value that is looked for in an empty list")
                return "FALSE"
            case q.Const(tuple(values), wanted):
                item = untried(self.level.type_of(q.Within("out", wanted)))
                items = ", ".join(literals.dumped(one, item) for one in values)
                return f"{self.sql(left)} IN ({items})"
            case q.Op("list", nodes):
                return f"{self.sql(left)} IN ({self.listed(nodes)})"
            case q.Subquery():
                return f"{self.sql(left)} IN {self._column_of(right)}"
        return f"{self.sql(left)} = ANY({self.sql(right)})"

    def _shifted(self, start: q.Node, type: str, amount: q.Node, unit: str) -> str:
        is_typed = isinstance(start, q.Cast) or (isinstance(start, q.Const) and _is_tagged(start))
        moment = self.sql(start) + ("" if is_typed else f"::{type}")
        if isinstance(amount, q.Const) and amount.wanted == "any":
            return f"{moment} + interval '{literals.dumped(amount.value, 'decimal')} {unit}'"
        return f"{moment} + ({self.sql(amount)}::numeric * interval '1 {unit}')"

    def _path(self, subject: q.Node, path: Sequence[q.Node], *further: str) -> str:
        if not isinstance(subject, q.Field):
            raise Inexact("a JSON path into something that is not a field")
        steps = [one.value if isinstance(one, q.Const) else one for one in path]
        self._check_path(untried(self.level.type_of(subject)), [*steps, *further])
        column = self.sql(subject)
        return f"({column} #> ARRAY[{self.listed(path)}]::text[])" if path else column

    def _check_path(self, type: ir.FieldType, steps: Sequence[object]) -> None:
        match type, steps:
            case (_, []) | ("any" | "map" | ir.ContainerType("map"), _):
                return None
            case ir.ContainerType("array", item), [_, *rest]:
                return self._check_path(item, rest)
            case ir.EmbedType(schema, True), [int() | q.Field(), *rest]:
                return self._check_path(ir.EmbedType(schema, False), rest)
            case ir.EmbedType(schema, False), [str(name), *rest] if (
                field := self.level.tables.table(schema).field(name)
            ) and field.column == name:
                return self._check_path(field.type, rest)
        raise Inexact("a JSON path that does not follow its field's type")

    def _window(self, window: q.Window) -> str:
        clauses = (
            window.partition_by and f"PARTITION BY {self.listed(window.partition_by)}",
            window.order_by and f"ORDER BY {', '.join(map(self.order, window.order_by))}",
            window.frame and self.sql(window.frame),
        )
        return f"({' '.join(one for one in clauses if isinstance(one, str))})"


def direction(order: q.Order) -> str:
    return "" if order.direction == "asc" else " " + order.direction.replace("_", " ").upper()


def _is_binary(node: q.Op) -> bool:
    return node.name in _OPERATORS and len(node.args) == 2


def _is_tagged(node: q.Const) -> bool:
    return isinstance(node.wanted, str) and node.wanted not in ("any", "uuid")


def _binds_tightly(node: q.Node) -> bool:
    """Whether it needs no parentheses beside AND or OR."""
    if isinstance(node, q.Op) and node.name in ("not", "exists"):
        return True
    loose = (one for one in q.parts(node) if isinstance(one, q.Fragment | q.Op))
    return not any(isinstance(one, q.Fragment) or one.name in ("and", "or") for one in loose)


def _json(value: str | int) -> str:
    # As in Ecto, a backslash is left as it is.
    return '"' + value.replace('"', '\\"') + '"' if isinstance(value, str) else str(value).lower()

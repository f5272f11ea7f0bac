"""Reads the expressions of a query, and works out the type that each value must have."""

import re
from collections.abc import Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ecto.host import Host, Inexact
from oban2ojs.ecto.queries import form as q
from oban2ojs.ecto.queries import pinned
from oban2ojs.ecto.sighted import items_in
from oban2ojs.ecto.tables import Tables, field_type
from oban2ojs.elixir import macros
from oban2ojs.elixir import values as v
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t

_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_UNITS = re.compile("year|month|week|day|hour|minute|(milli|micro)?second")
_MOST_EXPANSIONS = 200
# These give a value of their first argument's type.
_CHOOSING = ("max", "min", "first_value", "last_value", "nth_value", "lag", "lead")
COUNTING = ("count", "row_number", "rank", "dense_rank", "ntile")
AGGREGATES = (*_CHOOSING, *COUNTING, "avg", "sum", "percent_rank", "cume_dist")
_RESULTS = {
    **dict.fromkeys(("is_nil", "like", "ilike"), "boolean"),
    **dict.fromkeys(COUNTING, "integer"),
    "datetime_add": "naive_datetime",
    "date_add": "date",
}
_LITERAL_TYPES = {bool: "boolean", int: "integer", float: "float", str: "string"}


class Reader:
    def __init__(self, host: Host, tables: Tables, sources: int | None) -> None:
        """`sources` is how many the query has so far, or None inside a `dynamic`."""
        self.host, self.tables, self.sources = host, tables, sources
        self.bindings: dict[str, q.Binding] = {}
        self._expansions = 0

    def refused(self, term: t.Term) -> Inexact:
        text = " ".join(self.host.index.text(term).split())
        return Inexact(f"`{text[:60]}` in a query")

    def bind(self, listed: t.Term) -> None:
        items = listed.items if isinstance(listed, t.List) else (listed,)
        count = sum(isinstance(item, t.Var) for item in items)
        is_from_end = False
        for at, item in enumerate(items):
            match item:
                case t.Var("...") | t.Call(None, "...", ()):
                    is_from_end = True
                case t.Var(name):
                    self.bindings[name] = at - count + (self.sources or 0) if is_from_end else at
                case t.Tuple((t.Var(name), t.Number(int(position)))):
                    self.bindings[name] = position
                case t.Tuple((key, t.Var(name))):
                    self.bindings[name] = q.Named(self.atom(key, "a binding's name"))
                case _:
                    raise self.refused(item)

    def pin(self, term: t.Term) -> ir.Expr | None:
        match term:
            case t.Unary("^", operand):
                return self.host.evaluate(operand)
        return None

    def plain(self, term: t.Term, what: str) -> q.Plain:
        """A literal, or a pinned value that is in sight."""
        if value := self.pin(term):
            return pinned.plain(value, what)
        if not isinstance(node := self.read(term), q.Const):
            raise self.refused(term)
        return node.value

    def atom(self, term: t.Term, what: str) -> str:
        if not isinstance(value := self.plain(term, what), v.Atom):
            raise self.refused(term)
        return value.name

    def text(self, term: t.Term, what: str) -> str:
        if not isinstance(value := self.plain(term, what), str):
            raise self.refused(term)
        return value

    def expand(self, term: t.Term) -> t.Term:
        """What an attribute, a sigil or one of the application's macros stands for."""
        index, scope = self.host.index, self.host.scope
        found: t.Term | None
        match term:
            case t.Block((only,)):
                found = only
            case t.Attribute(_, None) | t.Sigil("s" | "S" | "w" | "W", (str(),) | ()):
                found = macros.reify(index.fold(term, scope), term.at)
            case t.Call() if not self._is_field(term) and (
                macro := index.macro_called(term, scope)
            ):
                result = index.evaluator.run(macro, macros.arguments(term), term, caller=scope)
                found = macros.expansion(result, term)
            case _:
                return term
        self._expansions += 1
        if found is None or self._expansions > _MOST_EXPANSIONS:
            raise self.refused(term)
        return self.expand(found)

    def binding(self, term: t.Term) -> q.Binding:
        match term:
            case t.Var(name) if name in self.bindings:
                return self.bindings[name]
            case t.Call(None, "as" | "parent_as" as kind, (name_term,)):
                return q.Named(self.atom(name_term, "a binding's name"), kind == "parent_as")
        raise self.refused(term)

    def _is_field(self, term: t.Term) -> bool:
        match term:
            case t.Call(t.Var() | t.Call(None, "as" | "parent_as"), _, ()):
                return True
        return isinstance(term, t.Call) and (term.name, len(term.args)) == ("field", 2)

    def _field(self, call: t.Call) -> q.Field:
        if call.receiver:
            return q.Field(self.binding(call.receiver), call.name)
        binding, name = self.binding(call.args[0]), self.plain(call.args[1], "a field's name")
        if isinstance(name, v.Atom):
            return q.Field(binding, name.name)
        return q.Field(binding, self.text(call.args[1], "a field's name"), is_column=True)

    def type_of(self, term: t.Term) -> q.Wanted:
        """The type that Ecto sees in a term before it expands any macro."""
        match term:
            case t.Block((only,)):
                return self.type_of(only)
            case t.Call() if self._is_field(term):
                return self._field(term)
            case t.Call(None, "type", (_, written)):
                return self._written_type(written)
            case t.Call(None, name, (first, *_)) if name in _CHOOSING:
                return self.type_of(first)
            case t.Call(None, name):
                return _RESULTS.get(name, "any")
            case t.Binary(name) | t.Unary(name) if name in (*_COMPARISONS, "and", "or", "not"):
                return "boolean"
            case t.Binary("not in") | t.Atom("true" | "false"):
                return "boolean"
            case t.Number(number) | t.Unary("-", t.Number(number)):
                return _LITERAL_TYPES[type(number)]
            case t.String() | t.Sigil("s" | "S"):
                return "string"
            case t.Sigil("w" | "W", _, ""):
                return q.Within("array", "string")
            case t.Atom(name) if name != "nil":
                return ir.InexactType(f"a value that is compared with the atom `{name}`")
            case t.Bitstring():
                raise self.refused(term)
            case t.List(items):
                types = set(map(self.type_of, items))
                return q.Within("array", types.pop() if len(types) == 1 else "any")
            case t.Tuple(items):
                return q.Several(tuple(map(self.type_of, items)))
        return "any"

    def _written_type(self, term: t.Term) -> q.Wanted:
        match term:
            case t.Call() if self._is_field(term):
                return self._field(term)
            case t.Tuple((t.Atom("array" | "map" as kind), inner)):
                return q.Within(kind, self._written_type(inner))
        what = "a value of a query"
        if value := self.pin(term):
            return field_type(pinned.plain(value, "a type"), {}, what)
        return field_type(self.host.index.fold(term, self.host.scope), {}, what)

    def read(self, term: t.Term, wanted: q.Wanted = "any") -> q.Node:
        match term := self.expand(term):
            case t.Unary("^", operand):
                value = self.host.evaluate(operand)
                inner = pinned.expanded(value, None) if self.sources is None else None
                return inner or pinned.parameter(value, wanted)
            case t.Atom("nil"):
                return q.Const(None)
            case t.Atom(name):
                return self._literal(term, {"true": True, "false": False}.get(name, v.Atom(name)),
                                     wanted)  # fmt: skip
            case t.Number(number):
                return self._literal(term, number, wanted)
            case t.Unary("-", t.Number(number)):
                return self._literal(term, -number, wanted)
            case t.String(() | (str(),) as pieces):
                return self._literal(term, "".join(map(str, pieces)), wanted)
            case t.Var():
                return q.Row(self.binding(term))
            case t.List(items, None):
                return self._list(term, items, wanted)
            case t.Tuple(items) if isinstance(wanted, q.Several):
                return q.Op("tuple", tuple(map(self.read, items, wanted.items)))
            case t.Unary("not", operand):
                return q.Op("not", (self.read(operand, "boolean"),))
            case t.Unary("-", operand):
                return q.Op("-", (self.read(operand),))
            case t.Binary():
                return self._binary(term, wanted)
            case t.Access():
                return self._path(term, [])
            case t.Call() if self._is_field(term):
                return self._field(term)
            case t.Call(None, _, _, blocks) if not blocks:
                return self._call(term, wanted)
        raise self.refused(term)

    def _literal(self, term: t.Term, value: q.Plain, wanted: q.Wanted) -> q.Const:
        return q.Const(value, "any" if wanted == self.type_of(term) else wanted)

    def _list(self, term: t.Term, items: Sequence[t.Term], wanted: q.Wanted) -> q.Node:
        if all(map(_is_simple, items)):
            return self._literal(term, tuple(self.plain(item, "") for item in items), wanted)
        inner = wanted.inner if isinstance(wanted, q.Within) and wanted.kind == "array" else "any"
        return q.Op("list", tuple(self.read(item, inner) for item in items))

    def compared(self, term: t.Term, wanted: q.Wanted) -> q.Node:
        node = self.read(term, wanted)
        if node == q.Const(None):
            raise Inexact("a comparison with nil")
        return self.checked(replace(node, is_compared=True)) if isinstance(node, q.Param) else node

    def checked(self, node: q.Node) -> q.Node:
        """Ecto raises for a nil as the clause is added, which for a `dynamic` is later."""
        if self.sources is not None:
            for part in q.parts(node):
                if isinstance(part, q.Param) and part.is_compared:
                    self.host.refuse_nil(part.value)
        return node

    def _binary(self, term: t.Binary, wanted: q.Wanted) -> q.Node:
        name, left, right = term.operator, term.left, term.right
        if name in _COMPARISONS:
            first = self.compared(left, self.type_of(right))
            return q.Op(name, (first, self.compared(right, self.type_of(left))))
        if name in ("and", "or", "+", "-", "*", "/"):
            wanted = "boolean" if name in ("and", "or") else wanted
            return q.Op(name, (self.read(left, wanted), self.read(right, wanted)))
        if name not in ("in", "not in"):
            raise self.refused(term)
        right = self.expand(right) if isinstance(right, t.Attribute | t.Sigil) else right
        whole, item = self.type_of(right), self.type_of(left)
        if isinstance(right, t.List) and isinstance(whole, q.Within):
            first, second = self.read(left, whole.inner), self.read(right, q.Within("array", item))
        else:
            first = self.read(left, q.Within("out", whole))
            second = self.read(right, q.Within("in", item))
        test = q.Op("in", (first, second.operand if isinstance(second, q.Cast) else second))
        return test if name == "in" else q.Op("not", (test,))

    def _path(self, subject: t.Term, steps: Sequence[t.Term]) -> q.Node:
        if isinstance(subject, t.Access):
            return self._path(subject.subject, [subject.key, *steps])
        if not isinstance(subject, t.Call) or not self._is_field(subject):
            raise self.refused(subject)
        path = (
            self.read(step) if self._is_field(step) else q.Const(self.plain(step, "a JSON path"))
            for step in steps
        )
        return q.Op("json_extract_path", (self._field(subject), *path))

    def _call(self, call: t.Call, wanted: q.Wanted) -> q.Node:
        name = call.name
        match name, call.args:
            case "fragment", (sql, *args):
                return self._fragment(sql, args)
            case "type", (operand, written):
                type = self._written_type(written)
                is_pinned = isinstance(written, t.Unary) and not isinstance(operand, t.Unary)
                return q.Cast(self.read(operand, "any" if is_pinned else type), type)
            case "subquery", (query,):
                return pinned.subquery(self.tables, self.host.evaluate(query))
            case "exists" | "any" | "all", (query,):
                return q.Op(name, (pinned.subquery(self.tables, self.host.evaluate(query)),))
            case "ago" | "from_now", (count, unit):
                now = q.Param(self.host.now(call), "datetime")
                return self._shifted("datetime_add", now, count, unit, name == "ago")
            case "datetime_add" | "date_add", (start, count, unit):
                read = self.read(start, name.removesuffix("_add"))
                return self._shifted(name, read, count, unit, False)
            case "json_extract_path", (subject, t.List(steps, None)):
                return self._path(subject, steps)
            case "json_extract_path", (subject, t.Unary("^", listed)):
                steps_given = items_in(self.host.evaluate(listed), "a computed JSON path")
                path = (q.Const(pinned.plain(step, "a JSON path")) for step in steps_given)
                return q.Op(name, (self.read(subject), *path))
            case "count", (operand, t.Atom("distinct")):
                return q.Op(name, (q.Op("distinct", (self.read(operand, wanted),)),))
            case "filter", (aggregate,):
                return self.read(aggregate, wanted)
            case "filter", (aggregate, test):
                return q.Op(name, (self.read(aggregate, wanted), self.read(test, "boolean")))
            case "coalesce", (first, second):
                return q.Op(name, (self.read(first, wanted), self.read(second, wanted)))
            case "over", (function, *described) if len(described) < 2:
                if isinstance(function, t.Var):
                    function = t.Call(None, function.name, (), at=function.at)
                return q.Op(name, (self.read(function, wanted), self._over(described)))
            case "selected_as", (alias,):
                return q.Aliased(self.atom(alias, "an alias"))
            case "like" | "ilike", (first, second):
                return q.Op(name, (self.read(first, "string"), self.read(second, "string")))
            case _, args if name == "is_nil" or name in AGGREGATES:
                return q.Op(name, tuple(map(self.read, args)))
        raise self.refused(call)

    def _fragment(self, sql: t.Term, args: Sequence[t.Term]) -> q.Fragment:
        if isinstance(sql, t.Unary):
            raise self.refused(sql)
        first, *pieces = re.split(r"(?<!\\)\?", self.text(sql, "a fragment"))
        if len(pieces) != len(args):
            raise self.refused(sql)
        parts: list[str | q.Node] = [first.replace("\\?", "?")]
        for arg, piece in zip(args, pieces, strict=True):
            parts += (self._in_fragment(arg), piece.replace("\\?", "?"))
        return q.Fragment(tuple(parts))

    def _in_fragment(self, term: t.Term) -> q.Node:
        match term:
            case t.Call(None, "identifier" | "literal", (name,)):
                return q.Aliased(self.text(name, "an identifier"))
            case t.Call(None, "constant", (given,)):
                value = self.plain(given, "a constant")
                return q.Fragment((repr(value),)) if isinstance(value, float) else q.Const(value)
            case t.Call(None, "splice", (t.Unary("^", listed),)):
                items = items_in(self.host.evaluate(listed), "a `splice` of a computed list")
                if items:
                    params = (pinned.parameter(item, "any") for item in items)
                    return q.Fragment(tuple(part for one in params for part in (",", one))[1:])
        return self.read(term)

    def _shifted(
        self, name: str, start: q.Node, count: t.Term, unit: t.Term, is_back: bool
    ) -> q.Node:
        word = self.text(unit, "a unit of time")
        if not _UNITS.fullmatch(word):
            raise self.refused(unit)
        amount: q.Node
        if isinstance(count, t.Number) and not is_back:
            amount = q.Const(count.value)
        elif is_back and (value := self.pin(count)):
            amount = pinned.parameter(value, "negated")
        elif is_back:
            amount = self.read(t.Unary("-", self.expand(count), at=count.at), "decimal")
        else:
            amount = self.read(count, "decimal")
        return q.Op(name, (start, amount, q.Const(word)))

    def _over(self, described: Sequence[t.Term]) -> q.Node:
        match described:
            case [t.Atom(name)]:
                return q.Aliased(name)
        return self.window(described[0]) if described else q.Window()

    def window(self, term: t.Term) -> q.Window:
        given = keywords(self.expand(term))
        if given is None or given.keys() - {"partition_by", "order_by", "frame"}:
            raise self.refused(term)
        return q.Window(
            self.groups(given["partition_by"]) if "partition_by" in given else (),
            self.orders(given["order_by"]) if "order_by" in given else (),
            self.root(given["frame"]) if "frame" in given else None,
        )

    def root(self, term: t.Term, wanted: q.Wanted = "any") -> q.Node:
        """An expression that may also be a pinned `dynamic`."""
        value = self.pin(term)
        inner = value and pinned.expanded(value, self.sources)
        return self.checked(inner) if inner else self.read(term, wanted)

    def _listed(self, term: t.Term) -> Sequence[t.Term]:
        term = self.expand(term)
        return term.items if isinstance(term, t.List) and not term.tail else (term,)

    def _field_or_expression(self, term: t.Term) -> q.Node:
        if value := self.pin(term):
            return q.Field(0, pinned.atom(value, "a field's name"))
        term = self.expand(term)
        if isinstance(term, t.Atom):
            return q.Field(0, self.atom(term, "a field's name"))
        return self.read(term)

    def groups(self, term: t.Term) -> tuple[q.Node, ...]:
        if value := self.pin(term):
            given = pinned.wrapped(value, "a grouping that is computed")
            return tuple(self.checked(pinned.field_or_dynamic(one, self.sources)) for one in given)
        return tuple(map(self._field_or_expression, self._listed(term)))

    def orders(self, term: t.Term) -> tuple[q.Order, ...]:
        if value := self.pin(term):
            given = pinned.orders(value, self.sources)
            return tuple(q.Order(one.direction, self.checked(one.operand)) for one in given)
        found: list[q.Order] = []
        for item in map(self.expand, self._listed(term)):
            match item:
                case t.List():
                    found += self.orders(item)
                case t.Tuple((direction, operand)):
                    name = self.atom(direction, "a direction")
                    found.append(pinned.order(name, self._field_or_expression(operand)))
                case _:
                    found.append(q.Order("asc", self._field_or_expression(item)))
        return tuple(found)


def _is_simple(term: t.Term) -> bool:
    return isinstance(term, t.Number | t.String) or (
        isinstance(term, t.Atom) and term.name in ("true", "false")
    )

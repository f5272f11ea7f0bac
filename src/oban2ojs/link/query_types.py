"""The type of a query that was cut out of a body, and of the Repo call that runs it."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from oban2ojs import ir
from oban2ojs.ecto.query_shapes import UNKNOWN, Shape, shape_of
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.walk import keywords
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.lower.queries import is_form
from oban2ojs.lower.query_parts import Query
from oban2ojs.model import terms as t
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import optional, union
from oban2ojs.passes.inference.row_types import SCALARS

# The type of a call of any function, from those of its arguments.
Caller: TypeAlias = Callable[[ir.Ref, tuple[Type, ...]], Type]
Bindings: TypeAlias = dict[str, Type]

_INNER_JOINS = ("join", "inner_join", "cross_join", "inner_lateral_join", "cross_lateral_join")
# After these, even the first table's row may be missing.
_OUTER_JOINS = ("right_join", "full_join", "right", "full")


class QueryTypes:
    def __init__(
        self, index: Index, models: parts.Models, call: Caller, query: Query, inputs: Sequence[Type]
    ) -> None:
        self._index, self._models, self._call = index, models, call
        self._query, self._inputs = query, inputs

    def result(self) -> Type:
        return self._type(self._query.term)

    def _type(self, term: t.Term) -> Type:
        scope = self._query.scope
        match self._query.parts.get(term):
            case int(place):
                return self._inputs[place]
            case (earlier, places):
                given = [self._inputs[place] for place in places]
                return QueryTypes(self._index, self._models, self._call, earlier, given).result()
        match term:
            case t.Call() if is_form(self._index, scope, term):
                return self._form(term)
            case t.Call(receiver, name, args):
                # `Repo.replica().all(query)`
                named = receiver.receiver if isinstance(receiver, t.Call) else receiver
                module = (
                    scope.resolve(named) if named else self._index.callee(name, len(args), scope)
                )
                is_repo = isinstance(receiver, t.Var | t.Attribute) and receiver.name == "repo"
                called = ir.Ref(module or "Repo" * is_repo, name, len(args))
                return self._call(called, tuple(map(self._type, args)))
            case t.Atom(name) if name not in ("nil", "true", "false"):
                return ty.Named(name)
        module = scope.resolve(term)
        return ty.Named(f"Elixir.{module}") if module else ANY

    def _form(self, call: t.Call) -> Type:
        first, *rest = call.args
        if call.name == "dynamic":
            return ANY
        binding = first.left if isinstance(first, t.Binary) and first.operator == "in" else None
        shape = self._source(first.right if isinstance(first, t.Binary) and binding else first)
        match call.name, rest:
            case "from", [t.List() as clauses]:
                shape = self._from(shape, _bindings(binding, shape), clauses)
            case "subquery", _:
                shape = Shape(shape.row)
            case "select" | "select_merge", [*listed, expression]:
                bindings = _bindings(listed[0] if listed else None, shape)
                shape = self._selecting(shape, call.name, expression, bindings)
            case "join", [t.Atom(side), listed, t.Binary("in", _, table), *options] if (
                side not in _OUTER_JOINS
            ):
                row = self._joined_row(side, table, _bindings(listed, shape))
                name = (keywords(options[0]) or {}).get("as") if options else None
                shape = shape.joining(row)
                shape = shape.naming(name.name, row) if isinstance(name, t.Atom) else shape
            case "exclude", [t.Atom("select")]:
                shape = shape._replace(select=Shape().select)
            case "exclude", [t.Atom(part)] if "join" not in part:
                pass
            case ("from", [_]) | ("join" | "exclude", _):
                shape = UNKNOWN
        return shape.type

    def _source(self, term: t.Term) -> Shape:
        match term:
            case t.Unary("^", inner) | t.Tuple((_, inner)):
                return self._source(inner)
            case t.String():
                return Shape()
        return shape_of(self._models, self._type(term))

    def _from(self, shape: Shape, bindings: Bindings, clauses: t.List) -> Shape:
        last = shape.source
        for clause in clauses.items:
            match clause:
                case t.Tuple((t.Atom(kind), _)) if kind in _OUTER_JOINS:
                    return UNKNOWN
                case t.Tuple((t.Atom(kind), joined)) if kind.endswith("join"):
                    last = ANY
                    if isinstance(joined, t.Binary) and isinstance(joined.left, t.Var):
                        last = self._joined_row(kind, joined.right, bindings)
                        bindings[joined.left.name] = last
                    shape = shape.joining(last)
                case t.Tuple((t.Atom("as"), t.Atom(name))):
                    shape = shape.naming(name, last)
                case t.Tuple((t.Atom("select" | "select_merge" as kind), expression)):
                    shape = self._selecting(shape, kind, expression, bindings)
        return shape

    def _joined_row(self, kind: str, table: t.Term, bindings: Bindings) -> Type:
        match table:
            case t.Call(None, "assoc", (t.Var(owner), t.Atom(name))):
                held = parts.fetched(self._models, bindings.get(owner, ANY), ty.Named(name))
                rows = (
                    parts.items(c) if isinstance(c, ty.List) else c for c in lattice.cases(held)
                )
                found = union(one for one in rows if one not in (ty.NIL, ty.NOT_LOADED))
            case t.Alias() | t.Call(None, "subquery"):
                found = self._source(table).row
            case _:
                found = ANY
        found = ANY if found == NEVER else found
        return found if kind in _INNER_JOINS or kind in ("inner", "cross") else optional(found)

    def _selecting(self, shape: Shape, kind: str, term: t.Term, bindings: Bindings) -> Shape:
        is_fields = isinstance(term, t.List) and all(isinstance(one, t.Atom) for one in term.items)
        chosen = shape.source if is_fields else self._expression(term, bindings)
        return shape._replace(
            select=chosen if kind == "select" else self._merged(shape.row, chosen)
        )

    def _merged(self, row: Type, more: Type) -> Type:
        if not isinstance(more, ty.Record):
            return ANY
        for key, one in parts.entries_of(more):
            if not isinstance(row, ty.Struct):
                row = parts.with_entry(row, key, one)
            elif not lattice.fits(one, parts.fetched(self._models, row, key)):
                return ANY
        return row

    def _expression(self, term: t.Term, bindings: Bindings) -> Type:
        def each(terms: Sequence[t.Term]) -> list[Type]:
            return [self._expression(one, bindings) for one in terms]

        match term:
            case t.Var(name):
                return bindings.get(name, ANY)
            case t.Call(t.Var(name), field, ()) | t.Call(
                None, "field", (t.Var(name), t.Atom(field))
            ):
                column = parts.fetched(self._models, bindings.get(name, ANY), ty.Named(field))
                return ANY if column == NEVER else optional(column)
            case t.Tuple(items):
                return ty.Tuple(tuple(each(items)))
            case t.List(items, None):
                return ty.List(union(each(items)))
            case t.Map(pairs, None, None) if all(isinstance(key, t.Atom) for key, _ in pairs):
                keys = [ty.Named(key.name) for key, _ in pairs if isinstance(key, t.Atom)]
                return parts.map_of(list(zip(keys, each([one for _, one in pairs]), strict=True)))
            case t.Call(None, "count"):
                return ty.INT
            case t.Call(None, "max" | "min" | "selected_as", (inner, *_)):
                return self._expression(inner, bindings)
            case t.Call(None, "struct", (inner, _)):
                return self._expression(inner, bindings)
            case t.Call(None, "map", (t.Var(name) as inner, t.List(fields))) if isinstance(
                bindings.get(name), ty.Struct
            ):
                names = [one.name for one in fields if isinstance(one, t.Atom)]
                reads = each([t.Call(inner, one, (), at=term.at) for one in names])
                whole = parts.map_of(list(zip(map(ty.Named, names), reads, strict=True)))
                return whole if len(names) == len(fields) else ANY
            case t.Call(None, "type", (_, t.Atom(name))):
                return optional(SCALARS.get(name, ANY))
        return ANY


def _bindings(written: t.Term | None, shape: Shape) -> Bindings:
    items = written.items if isinstance(written, t.List) else [written] if written else []
    in_order = [shape.source, *(shape.joins or ())]
    found: Bindings = {}
    for item in items:
        match item:
            case t.Var(name) if name != "...":
                found[name] = in_order.pop(0) if in_order else ANY
            case t.Tuple((t.Atom(label), t.Var(name))):
                found[name] = dict(shape.named).get(label, ANY)
            case _:
                in_order.clear()
    return found

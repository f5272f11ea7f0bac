"""Finds Ecto queries in a body, and tells their own parts from the values that go into them."""

from __future__ import annotations

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.walk import children, statements, walk
from oban2ojs.ir.facts import is_pure
from oban2ojs.lower import platform, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.excerpts import quote
from oban2ojs.lower.query_parts import Input, Query
from oban2ojs.model import terms as t

ECTO_QUERY = "Ecto.Query"
_FORMS = frozenset({
    "distinct", "dynamic", "except", "except_all", "exclude", "first", "from", "group_by", "having",
    "intersect", "intersect_all", "join", "last", "limit", "lock", "offset", "or_having",
    "or_where", "order_by", "preload", "prepend_order_by", "put_query_prefix", "recursive_ctes",
    "reverse_order", "select", "select_merge", "subquery", "union", "union_all", "update", "where",
    "windows", "with_cte", "with_ties",
})  # fmt: skip


def defer(b: Builder, name: str, assignment: t.Binary) -> bool:
    """Keeps `name = query` back, so that it joins the call that runs it."""
    if not is_query(b, assignment.right):
        return False
    query = Cutter(b, assignment.right).query(assignment)
    query.inputs = [given._replace(value=b.hold(given.value, given.name)) for given in query.inputs]
    b.bind({name: query})
    return True


def is_form(index: Index, scope: Scope, term: t.Term) -> bool:
    if not isinstance(term, t.Call) or term.name not in _FORMS or not term.args:
        return False
    if term.receiver is not None:
        return scope.resolve(term.receiver) == ECTO_QUERY
    imported = _is_ectos_from(term) or any(each.module == ECTO_QUERY for each in scope.imports)
    return imported and index.callee(term.name, len(term.args), scope) in (None, ECTO_QUERY)


def _is_ectos_from(call: t.Call) -> bool:
    """A macro out of sight may have imported it. Swoosh's `from` has neither `in` nor clauses."""
    first, last = call.args[0], call.args[-1]
    has_binding = isinstance(first, t.Binary) and first.operator == "in"
    return call.name == "from" and (has_binding or first is last or isinstance(last, t.List))


def is_query(b: Builder, term: t.Term) -> bool:
    if isinstance(term, t.Var):
        return isinstance(b.variables.get(term.name), Query)
    return _gives_query(b.index, b.scope, term, set())


def _gives_query(index: Index, scope: Scope, term: t.Term, seen: set[Function]) -> bool:
    """Whether it is a query form, or calls a function of this module that ends in one."""
    if is_form(index, scope, term):
        return True
    function = _own_function(index, scope, term)
    if function is None or function in seen or not scope.imports:
        return False
    seen.add(function)
    return any(
        _gives_query(index, clause.scope, last, seen)
        for clause in function.clauses
        for last in statements(clause.blocks["do"])[-1:]
    )


def _own_function(index: Index, scope: Scope, term: t.Term) -> Function | None:
    if not isinstance(term, t.Call) or term.receiver is not None:
        return None
    module = index.module(scope.module or "")
    return module.function(term.name, len(term.args)) if module else None


class Cutter:
    """Tells the parts of a query that Ecto reads from those that Elixir evaluates."""

    def __init__(self, b: Builder, term: t.Term) -> None:
        self._b = b
        self._query = Query(term, b.scope)
        self._evaluated: dict[str, t.Term] = {}
        self._texts: dict[t.Term, str] = {}  # of each term that an input replaces
        self._quoted: set[Function] = set()

    def query(self, written: t.Term | None = None) -> Query:
        b, query, term = self._b, self._query, self._query.term
        if isinstance(term, t.Call) and not is_query(b, term):
            if isinstance(term.receiver, t.Var) and term.receiver.name in b.variables:
                self._argument(term.receiver)
            for arg in term.args:
                self._argument(arg)
        else:
            self._argument(term)
        query.quotes.append(quote(b.index, (written or term).at))
        values = b.values(self._evaluated.values())
        places: dict[str, int] = {}
        for (text, part), value in zip(self._evaluated.items(), values, strict=True):
            name = part.name if isinstance(part, t.Var | t.Attribute) else spelling.describe(value)
            same = (at for at, given in enumerate(query.inputs) if given.value is value)
            places[text] = next(same, len(query.inputs)) if is_pure(value) else len(query.inputs)
            if places[text] == len(query.inputs):
                query.inputs.append(Input(spelling.identifier(name), text, value))
        query.parts |= {part: places[text] for part, text in self._texts.items()}
        return query

    def _argument(self, term: t.Term, *, source: bool = False) -> None:
        """Ordinary Elixir, which stays in the quote if it is constant or part of the query."""
        b = self._b
        with b.deeper():
            match term:
                case t.Alias() | t.String((str(),)) if source:
                    self._starts_from(term)
                case t.Atom() | t.Number() | t.Alias() | t.String((str(),) | ()):
                    pass
                case t.List() | t.Tuple() | t.Map(_, None, None):
                    for part in children(term):
                        self._argument(part)
                case t.Var(name) if isinstance(earlier := b.variables.get(name), Query):
                    self._continue(earlier, term)
                case t.Call() if is_form(b.index, b.scope, term):
                    self._form(term)
                case t.Call(_, _, args) if is_query(b, term) or (source and self._is_theirs(term)):
                    self._quote_helpers(b.scope, term)
                    self._starts_from(term.receiver)
                    for arg in args:
                        self._argument(arg, source=arg is args[0] and term.piped)
                case _:
                    self._texts[term] = " ".join(b.index.text(term).split())
                    self._evaluated.setdefault(self._texts[term], term)

    def _is_theirs(self, call: t.Call) -> bool:
        """Whether it calls the application, which would have to be ported in any case."""
        module = self._b.scope.resolve(call.receiver)
        return module is not None and not platform.is_standard(module)

    def _starts_from(self, term: t.Term | None) -> None:
        match term:
            case t.Alias(name) | t.String((str(name),)) if not self._query.subject:
                self._query.subject = spelling.last_part(name)

    def _continue(self, earlier: Query, variable: t.Term) -> None:
        query = self._query
        query.subject = query.subject or earlier.subject
        query.quotes += [text for text in earlier.quotes if text not in query.quotes]
        query.inputs += [given for given in earlier.inputs if given not in query.inputs]
        query.helpers += earlier.helpers
        query.parts[variable] = earlier, tuple(map(query.inputs.index, earlier.inputs))

    def _form(self, call: t.Call) -> None:
        first, *rest = call.args
        bindings = _binding_names(call)
        if call.name == "dynamic":
            rest.append(first)
        elif call.name == "from" and isinstance(first, t.Binary) and first.operator == "in":
            if isinstance(first.right, t.Call) and first.right.name in (
                "assoc",
                "fragment",
                "values",
            ):
                rest.append(first.right)
            else:
                self._argument(first.right, source=True)
        else:
            self._argument(first, source=True)
        pending = rest[::-1]
        while pending:
            match term := pending.pop():
                case t.Unary("^", value):
                    self._argument(value)
                case t.Var(name) if name in bindings or name not in self._b.variables:
                    pass
                case t.Var() | t.Attribute():
                    self._argument(term)
                    # Without a pin, Ecto reads it as it compiles.
                    self._texts.pop(term, None)
                case t.Call() if is_query(self._b, term):
                    self._argument(term)
                case t.Call(None, "values", (t.Var() as rows, *types)):
                    self._argument(rows)  # Ecto evaluates this one without a pin.
                    pending += types
                case _:
                    pending += children(term)[::-1]

    def _quote_helpers(self, scope: Scope, call: t.Term) -> None:
        index = self._b.index
        pending = [(scope, call)]
        while pending:
            function = _own_function(index, *pending.pop())
            if function is None or function in self._quoted:
                continue
            self._quoted.add(function)
            for clause in function.clauses:
                self._query.helpers.append(quote(index, clause.at))
                for term in walk(clause.blocks["do"]):
                    pending.append((clause.scope, term))
                    if isinstance(term, t.Attribute) and term.name in clause.scope.attributes:
                        value = index.text(clause.scope.attributes[term.name].term)
                        self._query.helpers.append(f"@{term.name} {value}")
                    elif isinstance(term, t.Binary) and term.operator == "in":
                        self._starts_from(term.right)


def _binding_names(call: t.Call) -> set[str]:
    """The names that a query form gives its tables, which hide variables of the same name."""
    declared: list[t.Term] = []
    for position, arg in enumerate(call.args):
        items = arg.items if isinstance(arg, t.List) else (arg,)
        values = [
            item.items[-1] if isinstance(item, t.Tuple) and item.items else item for item in items
        ]
        declared += [
            item.left for item in values if isinstance(item, t.Binary) and item.operator == "in"
        ]
        if isinstance(arg, t.List) and position < len(call.args) - 1:
            declared += values
    return {part.name for term in declared for part in walk(term) if isinstance(part, t.Var)}

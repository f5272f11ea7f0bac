"""A copy of one module's queries, with the private functions and attributes that they use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import indent

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.printing import Printer, Unprintable, atom_text, module_text
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import walk
from oban2ojs.lower.query_parts import Query
from oban2ojs.lower.repos import Repos
from oban2ojs.lower.wrappers import Wrappers
from oban2ojs.model import terms as t

# An attribute that calls one of these had its value when and where the application was compiled.
_OF_THE_MOMENT = frozenset(
    {"Date", "DateTime", "File", "Mix", "NaiveDateTime", "System", "Time", ":os", ":rand"}
)


class QueryCopy:
    def __init__(self, index: Index, owner: str) -> None:
        self._index = index
        self._owner = owner
        self._directives: dict[str, None] = {}
        self._attributes: dict[Bound, tuple[str, str]] = {}
        self._helpers: dict[Function, str] = {}
        self._queries: list[str] = []

    def add(self, query: Query) -> str:
        """Gives the name of the query's function. Raises Unprintable, and then adds nothing."""
        before = dict(self._directives), dict(self._attributes), dict(self._helpers)
        params = [f"{given.name}_{place}" for place, given in enumerate(query.inputs, 1)]
        used: set[str] = set()
        try:
            body = self._query(query, params, used)
        except Unprintable:
            self._directives, self._attributes, self._helpers = before
            raise
        head = ", ".join(param if param in used else "_" for param in params)
        name = f"query_{len(self._queries) + 1}"
        self._queries.append(
            f"def {name}({head}){self._repo_guard(query, params)} do\n{indent(body, '  ')}\nend"
        )
        return name

    def text(self) -> str:
        # A macro must be defined before it is used, and after those that it uses.
        helpers = sorted(self._helpers, key=lambda one: one.kind == "defp")
        sections = (
            "\n".join(self._directives),
            "\n".join(f"{name} {value}" for name, value in self._attributes.values()),
            *(self._helpers[one] for one in helpers),
            *self._queries,
        )
        return "\n\n".join(filter(None, sections))

    def _repo_guard(self, query: Query, params: Sequence[str]) -> str:
        """A Repo that is given as a value must be one of the application's."""
        match query.term:
            case t.Call(t.Term() as receiver) if isinstance(
                place := query.parts.get(receiver), int
            ):
                known = ", ".join(map(module_text, Repos(self._index).every_repo))
                return f" when {params[place]} in [{known}]"
        return ""

    def _query(self, query: Query, params: Sequence[str], used: set[str]) -> str:
        def special(term: t.Term, scope: Scope) -> str | None:
            match query.parts.get(term):
                case int(place):
                    used.add(params[place])
                    return params[place]
                case (earlier, places):
                    return self._query(earlier, [params[place] for place in places], used)
            return self._special(special_printer, term, scope)

        special_printer = partial(Printer, special)
        self._import(query.scope)
        return special_printer(query.scope).term(query.term)

    def _printer(self, scope: Scope) -> Printer:
        self._import(scope)
        return Printer(partial(self._special, self._printer), scope)

    def _import(self, scope: Scope) -> None:
        for module, only, excluded in scope.imports:
            chosen = {"only": only} if only is not None else {"except": excluded or None}
            options = "".join(
                f"{k}: {_signatures(v)}, " for k, v in chosen.items() if v is not None
            )
            self._directives[f"import {module_text(module)}, {options}warn: false"] = None

    def _special(
        self, printer: Callable[[Scope], Printer], term: t.Term, scope: Scope
    ) -> str | None:
        match term:
            case t.Attribute(name, None):
                return self._attribute(name, scope)
            case t.Call(None, "super"):
                raise Unprintable("super")
            case t.Call(None, name) | t.FunctionRef(None, name):
                arity = term.arity if isinstance(term, t.FunctionRef) else len(term.args)
                if self._is_exported(name, arity, scope):
                    owner = t.Atom(f"Elixir.{self._owner}", at=term.at)
                    return printer(scope).term(replace(term, receiver=owner))
            case t.Call(receiver, name) if module := scope.resolve(receiver):
                if module.startswith(("Ecto.Query", "Logger")) or self._index.macro(
                    module, name, len(term.args)
                ):
                    self._directives[f"require {module_text(module)}"] = None
        return None

    def _is_exported(self, name: str, arity: int, scope: Scope) -> bool:
        """Whether a local call can go to the module itself. If it cannot, its code is copied."""
        module = self._index.module(self._owner)
        function = module.function(name, arity) if module else None
        if module is None or function is None:
            return name == "new" and self._index.callee(name, arity, scope) is None
        if function.kind == "def":
            return True
        if function not in self._helpers:
            if function.condition or Wrappers(self._index, module, {}).holes(function, False):
                raise Unprintable(f"{name}/{arity}, which a macro or a condition can change")
            self._helpers[function] = ""  # It may call itself.
            text = self._function(function)
            del self._helpers[function]
            self._helpers[function] = text
        return False

    def _function(self, function: Function) -> str:
        kind, lines = function.kind.removesuffix("p") + "p", []
        if kind == "defguardp":
            raise Unprintable(f"the guard {function.name}/{function.arity}")
        if function.defaults:
            params = [f"argument_{place}" for place in range(function.arity)]
            for place, (value, scope) in function.defaults.items():
                params[place] += f" \\\\ {self._printer(scope).term(value)}"
            lines.append(f"{kind} {function.name}({', '.join(params)})")
        lines += (self._printer(one.scope).definition(kind, one) for one in function.clauses)
        return "\n".join(lines)

    def _attribute(self, name: str, scope: Scope) -> str:
        if (bound := scope.attributes.get(name)) is None:
            raise Unprintable(f"@{name}, which nothing in sight sets")
        if bound not in self._attributes:
            calls = (one for one in walk(bound.term) if isinstance(one, t.Call))
            if any(bound.scope.resolve(one.receiver) in _OF_THE_MOMENT for one in calls):
                raise Unprintable(f"@{name}, which was set at compile time")
            value = self._printer(bound.scope).term(bound.term)
            self._attributes[bound] = f"@{name.rstrip('!?')}_{len(self._attributes) + 1}", value
        return self._attributes[bound][0]


def _signatures(signatures: frozenset[tuple[str, int]]) -> str:
    return f"[{', '.join(f'{{{atom_text(name)}, {arity}}}' for name, arity in sorted(signatures))}]"

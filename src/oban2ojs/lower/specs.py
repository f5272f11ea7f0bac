"""Reads what a `@spec` says that a function returns."""

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, specs_of
from oban2ojs.elixir.scope import Scope
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.model import terms as t
from oban2ojs.passes.inference import parts
from oban2ojs.passes.inference.lattice import bounded, cases, join, union

_BUILT_IN: dict[str, Type] = {
    **dict.fromkeys(("integer", "pos_integer", "non_neg_integer", "neg_integer"), ty.INTEGER),
    **dict.fromkeys(("no_return", "none"), NEVER),
    **dict.fromkeys(("list", "nonempty_list", "keyword"), ty.List(ANY)),
    "atom": ty.ANY_ATOM,
    "module": ty.ATOM,
    "binary": ty.BINARY,
    "boolean": ty.BOOLEAN,
    "float": ty.FLOAT,
    "number": ty.NUMBER,
}
_OF_LIBRARIES: dict[str, Type] = {
    **dict.fromkeys(("String", "Ecto.UUID"), ty.TEXT),
    "Keyword": ty.List(ANY),
}
_SINGLES: dict[str, Type] = {"nil": ty.NIL, "true": ty.TRUE, "false": ty.FALSE}


class Specs:
    def __init__(self, index: Index, models: parts.Models) -> None:
        self._index, self._models = index, models
        self._open: set[tuple[str, str]] = set()  # the types being read, which may name themselves

    def result(self, function: Function) -> Type:
        # A behaviour's own function of a callback's name hands the call to an implementation.
        module = self._index.module(function.module)
        specs = function.specs or specs_of(
            module.callbacks if module else (), function.name, function.arity
        )
        if not specs or not function.clauses:
            return ANY
        scope = function.clauses[0].scope
        return bounded(
            union(
                self._type(one.right, scope)
                if isinstance(one, t.Binary) and one.operator == "::"
                else ANY
                for one in specs
            )
        )

    def _type(self, term: t.Term, scope: Scope) -> Type:
        match term:
            case t.Binary("|", left, right):
                return join(self._type(left, scope), self._type(right, scope))
            case t.Binary("::", _, named) | t.Block((named,)):
                return self._type(named, scope)
            case t.Atom(name):
                return _SINGLES.get(name) or ty.Named(name)
            case t.Number() | t.Range():
                return ty.INTEGER
            case t.Tuple(items):
                return ty.Tuple(tuple(self._type(one, scope) for one in items))
            case t.List(items, tail):
                listed = (
                    one for one in (*items, tail) if one and getattr(one, "name", "") != "..."
                )
                return _list_of(union(self._type(one, scope) for one in listed))
            case t.Call(None, "list" | "nonempty_list", (item,)):
                return _list_of(self._type(item, scope))
            case t.Map(_, t.Term() as struct):
                module = scope.resolve(struct)
                return parts.struct_type(self._models, module) if module else ANY
            case t.Var(name) | t.Call(None, name, ()):
                return _BUILT_IN.get(name) or self._defined(scope.module, name)
            case t.Call(t.Term() as receiver, name, ()):
                return self._defined(scope.resolve(receiver), name)
        # A map is left unknown: specs say `map` for structs, and often list only some keys.
        return ANY

    def _defined(self, module: str | None, name: str) -> Type:
        if module is None or (module, name) in self._open:
            return ANY
        found = self._index.module(module)
        for definition, scope in found.types if found else ():
            match definition.read() if isinstance(definition, t.Unread) else definition:
                case t.Binary("::", t.Var(written) | t.Call(None, written, ()), meaning) if (
                    written == name
                ):
                    self._open.add((module, name))
                    type = self._type(meaning, scope)
                    self._open.remove((module, name))
                    return type
        if name != "t":
            return ANY
        return _OF_LIBRARIES.get(module) or parts.struct_type(self._models, module)


def _list_of(item: Type) -> Type:
    """The spec of a keyword list, like that of a map, often has only some of its keys."""
    keys = {case.tag for case in cases(item) if isinstance(case, ty.Tuple) and len(case.items) == 2}
    return ty.List(ANY if keys - {None, "ok", "error"} else item)

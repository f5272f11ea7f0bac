"""Gathers a module's definitions into functions: clauses, defaults, delegates and overrides."""

from collections.abc import Mapping

from oban2ojs.elixir import values as v
from oban2ojs.elixir.modules import Function, FunctionClause, Module
from oban2ojs.elixir.scope import Bound, Scope, Signature
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t

DEFINERS = frozenset(
    {"def", "defp", "defmacro", "defmacrop", "defguard", "defguardp", "defdelegate"}
)


class FunctionTable:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.specs: list[t.Term] = []
        self._overridable: set[Signature] = set()
        self.next_doc: t.Term | None = None
        self.conditions: list[t.Term] = []  # the undecided tests around the next definition

    def add(self, call: t.Call, scope: Scope, live: bool) -> None:
        """Takes one `def` or the like. One that is not `live` joins no function."""
        head, guard = _split_guard(call.args[0]) if call.args else (call, None)
        if (parts := _name_and_params(head)) is None or not call.args:
            return
        name, written = parts
        params, defaults = _split_defaults(written, scope)
        blocks: Mapping[str, t.Term] = call.blocks
        if call.name == "defdelegate":
            blocks = {"do": _delegation(call, name, params)}
        elif call.name.startswith("defguard") and guard is not None:
            blocks, guard = {"do": guard}, None
        clause = FunctionClause(name, params, guard, blocks, scope, call.at)
        if blocks:
            self._module.clauses.append(clause)
        if not live:
            return
        function = self._function(name, len(params), call.name.replace("defdelegate", "def"))
        function.defaults |= defaults
        function.written_doc, self.next_doc = function.written_doc or self.next_doc, None
        function.condition = function.condition or next(iter(self.conditions), None)
        if blocks:
            function.clauses.append(clause)
        for missing in range(1, len(function.defaults) + 1):
            self._module.shorter_forms[name, function.arity - missing] = function

    def _function(self, name: str, arity: int, kind: str) -> Function:
        existing = self._module.functions.get((name, arity))
        if existing is not None and (name, arity) not in self._overridable:
            return existing
        self._overridable.discard((name, arity))
        # The shorter forms of an overridden function call the new one.
        defaults = dict(existing.defaults) if existing else {}
        function = Function(self._module.name, name, arity, kind, [], defaults, overridden=existing)
        function.module_specs = self.specs
        self._module.functions[name, arity] = function
        return function

    def make_overridable(self, names: v.Value) -> None:
        """`names` is a list of names with arities, or a behaviour that stands for its callbacks."""
        if not isinstance(names, list):
            self._overridable |= self._module.functions.keys()
            return
        for item in names:
            match item:
                case (v.Atom(name), int(arity)):
                    self._overridable.add((name, arity))


def _split_guard(head: t.Term) -> tuple[t.Term, t.Term | None]:
    match head:
        case t.Binary("when", call, guard):
            return call, guard
    return head, None


def _name_and_params(head: t.Term) -> tuple[str, tuple[t.Term, ...]] | None:
    match head:
        case t.Call(None, name, params):
            return name, params
        case t.Var(name) | t.Atom(name):
            return name, ()
        case t.Binary(operator, left, right):
            return operator, (left, right)
        case t.Apply(_, params):  # `def unquote(name)(...)`, where the name is not known
            return "unquote", params
    return None


def _split_defaults(
    written: tuple[t.Term, ...], scope: Scope
) -> tuple[tuple[t.Term, ...], dict[int, Bound]]:
    params, defaults = [], {}
    for position, param in enumerate(written):
        if isinstance(param, t.Binary) and param.operator == "\\\\":
            defaults[position] = Bound(param.right, scope)
            param = param.left
        params.append(param)
    return tuple(params), defaults


def _delegation(call: t.Call, name: str, params: tuple[t.Term, ...]) -> t.Term:
    given = keywords(call.args[-1]) or {}
    if "to" not in given:
        return t.Invalid(at=call.at)
    renamed = given.get("as")
    target = renamed.name if isinstance(renamed, t.Atom) else name
    return t.Call(given["to"], target, params, at=call.at)

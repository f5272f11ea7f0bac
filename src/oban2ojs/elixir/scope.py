"""What names mean at one point of a source file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from oban2ojs.elixir.values import Value
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t

Signature = tuple[str, int]


class Bound(NamedTuple):
    """A term with the scope it was written in."""

    term: t.Term
    scope: Scope


class Import(NamedTuple):
    module: str
    only: frozenset[Signature] | None
    excluded: frozenset[Signature]


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    module: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    imports: tuple[Import, ...] = ()
    attributes: Mapping[str, Bound] = field(default_factory=dict)
    # The evaluator's part: variables, the running function for `super`, and a macro's call site.
    variables: Mapping[str, Value] = field(default_factory=dict)
    function: object = None
    caller: Scope | None = None

    def resolve(self, term: t.Term | None) -> str | None:
        """The module that a term names, as in `Shop.Orders` or `:timer`."""
        match term:
            case t.Alias(name, None):
                head, dot, rest = name.partition(".")
                if head == "Elixir" and rest:
                    return rest
                return self.aliases.get(head, head) + dot + rest
            case t.Alias(name, base) if parent := self.resolve(base):
                return f"{parent}.{name}"
            case t.Var("__MODULE__"):
                return self.module
            case t.Atom(name) if name not in ("nil", "true", "false"):
                return name[7:] if name.startswith("Elixir.") else f":{name}"
            case t.Attribute(name, None) if bound := self.attributes.get(name):
                return bound.scope.resolve(bound.term)
        return None

    def targets(self, term: t.Term) -> list[str]:
        """The modules that a directive names: several for `Shop.{Orders, Users}`."""
        match term:
            case t.Call(base, "{}", names) if parent := self.resolve(base):
                return [f"{parent}.{name.name}" for name in names if isinstance(name, t.Alias)]
        return [module] if (module := self.resolve(term)) else []

    def after(self, statement: t.Term) -> Scope:
        """The scope that follows an `alias`, `require` or `import`; otherwise this one."""
        match statement:
            case t.Call(None, "alias" | "require" | "import" as directive, (target, *rest)):
                given = (keywords(rest[0]) if rest else None) or {}
                modules = self.targets(target)
            case _:
                return self
        if directive == "import":
            only = _signatures(given.get("only"))
            excluded = _signatures(given.get("except")) or frozenset()
            added = [Import(module, only, excluded) for module in modules]
            return replace(self, imports=(*self.imports, *added))
        if isinstance(short := given.get("as"), t.Alias):
            return self.with_aliases({short.name: modules[0]} if modules else {})
        if directive == "alias":
            return self.with_aliases({module.rpartition(".")[2]: module for module in modules})
        return self

    def with_aliases(self, aliases: Mapping[str, str]) -> Scope:
        return replace(self, aliases={**self.aliases, **aliases})

    def with_attribute(self, name: str, value: t.Term) -> Scope:
        return replace(self, attributes={**self.attributes, name: Bound(value, self)})

    def with_variables(self, variables: Mapping[str, Value]) -> Scope:
        if not variables:
            return self
        return Scope(
            self.module,
            self.aliases,
            self.imports,
            self.attributes,
            {**self.variables, **variables},
            self.function,
            self.caller,
        )


def _signatures(term: t.Term | None) -> frozenset[Signature] | None:
    if not isinstance(term, t.List):
        return None
    found = set()
    for item in term.items:
        match item:
            case t.Tuple((t.Atom(name), t.Number(int(arity)))):
                found.add((name, arity))
    return frozenset(found)

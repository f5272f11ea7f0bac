"""Modules and functions, as the compiler would see them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from oban2ojs.elixir.scope import Bound, Scope, Signature
from oban2ojs.model import terms as t


@dataclass(slots=True, eq=False)
class FunctionClause:
    name: str
    params: tuple[t.Term, ...]
    guard: t.Term | None
    blocks: Mapping[str, t.Term]
    scope: Scope
    at: t.Place


@dataclass(slots=True, eq=False)
class Function:
    module: str
    name: str
    arity: int
    kind: str  # def, defp, defmacro, defmacrop, defguard or defguardp
    clauses: list[FunctionClause] = field(default_factory=list)
    defaults: dict[int, Bound] = field(default_factory=dict)  # by position
    written_doc: t.Term | None = None
    module_specs: list[t.Term] = field(default_factory=list)
    overridden: Function | None = None  # what `super` calls
    # A compile-time test around some of its clauses that the source does not decide.
    condition: t.Term | None = None

    @property
    def doc(self) -> str | None:
        return _text(self.written_doc)

    @property
    def specs(self) -> list[t.Term]:
        return specs_of(self.module_specs, self.name, self.arity)

    @property
    def is_macro(self) -> bool:
        return self.kind.startswith("defmacro")

    @property
    def is_private(self) -> bool:
        return self.kind.endswith("p")

    def defaulted(self, given: int) -> list[int]:
        """The positions that take their default when the caller gives `given` arguments."""
        positions = sorted(self.defaults)
        return positions[len(positions) - (self.arity - given) :]

    def given_positions(self, given: int) -> list[int]:
        """The positions that those arguments go to."""
        defaulted = self.defaulted(given)
        return [position for position in range(self.arity) if position not in defaulted]


@dataclass(slots=True, eq=False)
class Use:
    """A `use`, whether written in the module or injected by another."""

    module: str
    options: t.Term | None
    scope: Scope
    at: t.Place
    origin: t.Place  # the line of the module itself that led to it
    expanded: bool = False  # it names a macro of the application, whose code was read


@dataclass(slots=True, eq=False)
class Module:
    """A module, or the code of a file outside any module when `name` is empty."""

    name: str
    at: t.Place
    live: bool = True  # false under a condition that does not hold in this environment
    written_doc: t.Term | None = None
    functions: dict[Signature, Function] = field(default_factory=dict)
    struct: dict[str, Bound | None] | None = None  # fields and their defaults
    is_exception: bool = False
    types: list[Bound] = field(default_factory=list)  # the value of each `@type`
    callbacks: list[t.Term] = field(default_factory=list)  # the value of each `@callback`
    uses: list[Use] = field(default_factory=list)
    # Every clause written or injected, with those overridden or left out by a condition.
    clauses: list[FunctionClause] = field(default_factory=list)
    # The rest of the body: attributes being set, calls to libraries' macros, a script's code.
    statements: list[Bound] = field(default_factory=list)
    shorter_forms: dict[Signature, Function] = field(default_factory=dict)  # made by defaults

    @property
    def doc(self) -> str | None:
        return _text(self.written_doc)

    def function(self, name: str, arity: int) -> Function | None:
        return self.functions.get((name, arity)) or self.shorter_forms.get((name, arity))


def specs_of(written: Iterable[t.Term], name: str, arity: int) -> list[t.Term]:
    """Those among the values of `@spec` or `@callback` that describe this function."""

    def describes(spec: t.Term) -> bool:
        match spec.left if isinstance(spec, t.Binary) and spec.operator == "when" else spec:
            case t.Binary("::", t.Call(None, described, args)):
                return (described, len(args)) == (name, arity)
            case t.Binary("::", t.Var(described)):
                return (described, 0) == (name, arity)
        return False

    return list(filter(describes, map(_read, written)))


def _read(term: t.Term) -> t.Term:
    return term.read() if isinstance(term, t.Unread) else term


def _text(written: t.Term | None) -> str | None:
    if written is None or not isinstance(term := _read(written), t.String | t.Sigil):
        return None
    return "".join(part for part in term.parts if isinstance(part, str))

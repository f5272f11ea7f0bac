"""A port's arguments that are written out, and so become part of its function in the package app.

A module needs no parameter. A keyword list or a map takes its one value, or a struct of several.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import holding, literals, logs, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.models import Models
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

_Place = tuple[ir.Ref, int]  # a port, and the position of a parameter


class Keys(NamedTuple):
    names: tuple[str, ...]  # in their order, which Elixir can see in a keyword list
    kind: str  # "keywords", "atoms" or "strings"


class Module(NamedTuple):
    name: str
    suffix: str  # what tells it from the others that the port is given
    is_model: bool = False  # it comes first, as for `Repo.get`


class Entries(NamedTuple):
    keys: Keys
    held: tuple[str, ...]  # the Go type of each value

    @property
    def is_struct(self) -> bool:
        return len(self.held) > 1

    @property
    def fields(self) -> list[str]:
        taken: set[str] = set()
        return [literals.unused_name(literals.exported(key), taken) for key in self.keys.names]

    def term(self, given: go.Expr) -> go.Expr:
        """The Elixir value, from the Go parameter."""
        names, kind = self.keys
        items: list[go.Expr] = [go.Postfix(given, f".{one}") for one in self.fields]
        items = items if self.is_struct else [given]
        keys = (values.atom(one) if kind == "atoms" else values.string(one) for one in names)
        pairs: list[go.Expr] = [part for pair in zip(keys, items, strict=True) for part in pair]
        name, type = ("ex.Keyword", go.LIST) if kind == "keywords" else ("ex.NewMap", "ex.Map")
        return go.Call(go.Name(name), pairs, type, pure=True, pairs_from=0)


Argument = Module | Entries | None


class WrittenOut:
    def __init__(self, program: ir.Program, models: Models) -> None:
        self._program, self._models = program, models
        self._modules: dict[_Place, set[str | None]] = defaultdict(set)
        self._types: dict[tuple[_Place, Keys], list[list[ty.Type]]] = defaultdict(list)
        counts: dict[_Place, Counter[Keys]] = defaultdict(Counter)
        for place, argument in _arguments(program):
            self._modules[place].add(_module(argument))
            if found := entries_of(argument):
                keys, items = found
                self._types[place, keys].append([item.type for item in items])
                if len(items) > 1:
                    counts[place][keys] += 1
        # The struct is named after the parameter, so only the commonest keys can have one.
        self._structs = {place: count.most_common(1)[0][0] for place, count in counts.items()}

    def of(self, call: ir.PortCall) -> tuple[Argument, ...]:
        return tuple(self._argument((call.target, at), arg) for at, arg in enumerate(call.args))

    def _argument(self, place: _Place, value: ir.Expr) -> Argument:
        ref, position = place
        if module := _module(value):
            # A function of that same module needs no name of its own for it.
            if position == 0 and module in self._models.pointers and module != ref.module:
                return Module(module, self._models.name(module), is_model=True)
            return Module(module, _suffix(module, self._modules[place]))
        found = entries_of(value)
        wanted = self._models.holder(self._program.ports[ref].signature.params[position])
        if not found or isinstance(wanted, holding.Native):
            return None
        keys, items = found
        if len(items) > 1 and keys != self._structs.get(place):
            return None
        columns = zip(*self._types[place, keys], [item.type for item in items], strict=True)
        return Entries(keys, tuple(self._models.holder(lattice.union(one)) for one in columns))


def entries_of(value: ir.Expr) -> tuple[Keys, list[ir.Expr]] | None:
    """Of a keyword list or a plain map whose keys are written out, and can be names in Go."""
    pairs, kind = logs.keyword_entries(value) or [], "keywords"
    if isinstance(value, ir.MapOf) and not value.struct:
        pairs = [(k.name, item) for k, item in value.entries if isinstance(k, ir.Atom)]
        kind = "atoms" if pairs else "strings"
        pairs = pairs or [
            (key.value, item)
            for key, item in value.entries
            if isinstance(key, ir.Literal) and isinstance(key.value, str)
        ]
        if len(pairs) < len(value.entries):
            return None
    names = tuple(name for name, _ in pairs)
    is_named = all(name.isascii() and name.rstrip("?!").isidentifier() for name in names)
    if not names or not is_named or len(set(names)) < len(names):
        return None
    return Keys(names, kind), [item for _, item in pairs]


def port_calls(program: ir.Program) -> Iterator[ir.PortCall]:
    bodies = (one.body for module in program.workers.values() for one in module.functions)
    nodes = facts.walk(statement for body in bodies for statement in body)
    return (node for node in nodes if isinstance(node, ir.PortCall))


def _arguments(program: ir.Program) -> Iterator[tuple[_Place, ir.Expr]]:
    for call in port_calls(program):
        yield from (((call.target, at), arg) for at, arg in enumerate(call.args))


def _module(value: ir.Expr) -> str | None:
    is_module = isinstance(value, ir.Atom) and value.name.startswith("Elixir.")
    return value.name.removeprefix("Elixir.") if is_module and isinstance(value, ir.Atom) else None


def _suffix(module: str, given: set[str | None]) -> str:
    others = [f".{other}" for other in given - {module} if other]
    if given <= {module}:
        return ""
    segments = module.split(".")
    endings = (segments[start:] for start in reversed(range(len(segments))))
    own = (e for e in endings if not any(other.endswith("." + ".".join(e)) for other in others))
    return "For" + "".join(map(literals.exported, next(own, segments)))

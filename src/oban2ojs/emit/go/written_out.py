"""Arguments that are written out, and so become part of a function in the package app.

A module needs no parameter. A keyword list or a map takes its one value, or a struct of several.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import holding, literals, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.models import Models
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.ir.modules import functions_of
from oban2ojs.passes.inference import lattice

_Place = tuple[ir.Ref, int]  # a port or a worker's `new`, and the position of a parameter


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
    suffix: str = ""  # what a reader of the call could not see without it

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
        items = [given] if len(items) == 1 else items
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
        calls: Counter[_Place] = Counter()
        for place, argument in _arguments(program):
            calls[place] += 1
            self._modules[place].add(_module(argument))
            if found := entries_of(argument):
                keys, items = found
                self._types[place, keys].append([item.type for item in items])
                counts[place][keys] += 1
        self._suffixes = {
            place: _suffixes(count, all_written=count.total() == calls[place])
            for place, count in counts.items()
        }

    def of(self, call: ir.PortCall) -> tuple[Argument, ...]:
        return tuple(self._argument((call.target, at), arg) for at, arg in enumerate(call.args))

    def of_job(self, job: ir.NewJob) -> tuple[Argument, ...]:
        places = list(_places(job))
        if not places:
            return ()
        found = [self._entries(place, value) for place, value in places]
        if isinstance(job.args, ir.MapOf) and not (job.args.entries or job.args.struct):
            found[0] = Entries(Keys((), "strings"), ())
        elif found[0] and len(self._suffixes[places[0][0]]) == 1:
            found[0] = found[0]._replace(suffix="")
        return tuple(found)

    def _argument(self, place: _Place, value: ir.Expr) -> Argument:
        ref, position = place
        if module := _module(value):
            # A function of that same module needs no name of its own for it.
            if position == 0 and module in self._models.pointers and module != ref.module:
                return Module(module, self._models.name(module), is_model=True)
            return Module(module, _suffix(module, self._modules[place]))
        wanted = self._models.holder(self._program.ports[ref].signature.params[position])
        return None if isinstance(wanted, holding.Native) else self._entries(place, value)

    def _entries(self, place: _Place, value: ir.Expr) -> Entries | None:
        found = entries_of(value)
        if not found or found[0] not in self._suffixes.get(place, ()):
            return None
        keys = found[0]
        columns = zip(*self._types[place, keys], strict=True)
        held = tuple(self._models.holder(lattice.union(one)) for one in columns)
        return Entries(keys, held, self._suffixes[place][keys])


def _suffixes(counts: Counter[Keys], all_written: bool) -> dict[Keys, str]:
    """For the functions of one parameter. Keys that no name would tell apart get none."""
    sharing = Counter(name for keys in counts for name in keys.names)
    found: dict[Keys, str] = {}
    for keys, _ in counts.most_common():
        own = [name for name in keys.names if len(keys.names) == 1 or sharing[name] == 1]
        rarest = sorted(keys.names, key=sharing.__getitem__)
        names = [literals.exported(one).removeprefix("With") for one in own[:1] or rarest[:2]]
        if (suffix := "With" + "And".join(names)) not in found.values():
            found[keys] = suffix
    commonest = counts.most_common(1)[0][0]
    if all_written and len(commonest.names) > 1 and counts.keys() <= {commonest, *found}:
        found[commonest] = ""
    return found


def entries_of(value: ir.Expr) -> tuple[Keys, list[ir.Expr]] | None:
    """Of a keyword list or a plain map whose keys are written out, and can be names in Go."""
    pairs, kind = facts.keyword_entries(value) or [], "keywords"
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
    return (node for node in _nodes(program) if isinstance(node, ir.PortCall))


def _nodes(program: ir.Program) -> Iterator[facts.Node]:
    bodies = (one.body for one in functions_of(program))
    return facts.walk(statement for body in bodies for statement in body)


def _arguments(program: ir.Program) -> Iterator[tuple[_Place, ir.Expr]]:
    return (found for node in _nodes(program) for found in _places(node))


def _places(node: facts.Node) -> Iterator[tuple[_Place, ir.Expr]]:
    match node:
        case ir.PortCall(target, args):
            yield from (((target, at), arg) for at, arg in enumerate(args))
        case ir.NewJob(str(worker), args, options, batch=False):
            given = enumerate(filter(None, (args, options)))
            yield from (((ir.Ref(worker, "new", 0), at), arg) for at, arg in given)


def _module(value: ir.Expr) -> str | None:
    is_module = isinstance(value, ir.Atom) and value.name.startswith("Elixir.")
    return value.name.removeprefix("Elixir.") if is_module and isinstance(value, ir.Atom) else None


def _suffix(module: str, given: set[str | None]) -> str:
    if given <= {module}:
        return ""
    return "For" + literals.exported(shortest_ending(module, filter(None, given)))


def shortest_ending(module: str, among: Iterable[str]) -> str:
    """The last segments of a module's name, as many as tell it from the others."""
    others = [f".{other}" for other in among if other != module]
    segments = module.split(".")
    endings = (".".join(segments[start:]) for start in reversed(range(len(segments))))
    return next((e for e in endings if not any(one.endswith(f".{e}") for one in others)), module)

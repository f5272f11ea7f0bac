"""What handlers expect of the values that ports return, traced back from their patterns.

A pattern that does not match takes another branch without a word, so the generated library checks
each port's value against what is found here.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from oban2ojs import ir
from oban2ojs.ir.facts import Node, returned, walk
from oban2ojs.ir.modules import functions_of
from oban2ojs.stdlib import library

# Enough for real code, and they keep a function that walks a tree from giving endless paths.
_LONGEST_PATH = 6
_MOST_PATHS = 8
_DEEPEST_CALL = 24
_COLLECTIONS = ("Enum", "Kernel", "List", "Stream")


class Step(NamedTuple):
    """One move into a value: to each item, to an atom or string key, or to a tuple's element."""

    kind: Literal["each", "atom", "string", "element"]
    name: str = ""  # the key, or the atom that leads the tuple
    position: int = 0


class Need(NamedTuple):
    """What one pattern or read takes a value for."""

    kind: Literal["struct", "atoms", "strings", "tuple", "fields"]  # `x.name` raises by itself
    keys: tuple[str, ...] = ()
    name: str = ""  # the struct, or the atom that leads the tuple


Path = tuple[Step, ...]
_Part = tuple[ir.Expr, Path]
Expectations = dict[ir.Ref, dict[Path, set[Need]]]

_EACH = Step("each")


def expectations(program: ir.Program) -> Expectations:
    functions = {one.ref: one for one in functions_of(program)}
    return _Trace(functions).to_ports() if program.ports else {}


class _Trace:
    def __init__(self, functions: dict[ir.Ref, ir.Function]) -> None:
        self._functions = functions
        # A variable holds the part of each of these values that the path leads to.
        self._sources: dict[ir.Expr, list[_Part]] = defaultdict(list)
        self._passed: dict[ir.Expr, list[ir.Expr]] = defaultdict(list)  # by parameter
        self._ends: dict[_Part, list[_Part]] = {}
        self._returns: dict[tuple[ir.Ref, Path], list[_Part]] = {}
        self._depth = 0
        self._pending: deque[tuple[ir.Expr, Path, Need]] = deque()
        self._callbacks: list[tuple[ir.Expr, ir.Expr]] = []  # a function, and its collection
        for function in functions.values():
            for node in walk(function.body):
                self._note(node, function)
        for callback, items in self._callbacks:
            for closure in self._closures(callback):
                self._give(closure.params[:1], (items,), (_EACH,))

    def to_ports(self) -> Expectations:
        found: Expectations = defaultdict(lambda: defaultdict(set))
        seen: dict[tuple[ir.Expr, Need], set[Path]] = defaultdict(set)
        while self._pending:
            value, path, need = self._pending.popleft()
            paths = seen[value, need]
            if path in paths or len(paths) == _MOST_PATHS or len(path) > _LONGEST_PATH:
                continue
            paths.add(path)
            if (value, path) not in self._ends:
                self._ends[value, path] = self._traced([value], path)
            for end, inner in self._ends[value, path]:
                if isinstance(end, ir.PortCall):
                    found[end.target][inner].add(need)
                else:
                    self._pending += ((given, inner, need) for given in self._passed[end])
        return found

    def _traced(self, values: Iterable[ir.Expr], start: Path) -> list[_Part]:
        """Where that part of them comes from, as far back as port calls and parameters."""
        pending, ends = deque((value, start) for value in values), []
        seen: dict[ir.Expr, set[Path]] = defaultdict(set)
        while pending:
            value, path = pending.popleft()
            paths = seen[value]
            if path in paths or len(paths) == _MOST_PATHS or len(path) > _LONGEST_PATH:
                continue
            paths.add(path)
            if isinstance(value, ir.PortCall) or value in self._passed:
                ends.append((value, path))
            pending += self._origins(value, path)
        return ends

    def _through_call(self, call: ir.Call, path: Path) -> Iterator[_Part]:
        """What a function hands back of its parameters comes from this call and no other."""
        function, key = self._functions[call.target], (call.target, path)
        if key not in self._returns and self._depth < _DEEPEST_CALL:
            self._returns[key] = []  # for its calls of itself
            self._depth += 1
            self._returns[key] = self._traced(returned(function.body), path)
            self._depth -= 1
        given: dict[ir.Expr, ir.Expr] = dict(zip(function.params, call.args, strict=False))
        yield from ((given.get(end, end), inner) for end, inner in self._returns.get(key, ()))

    def _note(self, node: Node, function: ir.Function) -> None:
        match node:
            case ir.Assign(var, value):
                self._sources[var].append((value, ()))
            case ir.Append(var, value):
                self._sources[var].append((ir.ListOf((value,)), ()))
            case ir.Loop(var, items):
                self._sources[var].append((items, (_EACH,)))
            case ir.Match(subjects, clauses, _, value):
                self._sources[subjects[0]] += [(value, ())] if value else []
                for clause in clauses:
                    for subject, pattern in zip(subjects, clause.patterns, strict=True):
                        self._match(pattern, subject, ())
            case ir.Destructure(subject, pattern, _, _, value):
                self._sources[subject] += [(value, ())] if value else []
                self._match(pattern, subject, ())
            case ir.Call(target, args):
                for param, arg in zip(self._functions[target].params, args, strict=False):
                    self._passed[param].append(arg)
            case ir.TailCall(args):
                self._give(function.params, args)
            case ir.LibraryCall():
                self._note_library_call(node)
            case ir.Field(subject, name):
                self._need(subject, (), Need("fields", (name,)))

    def _note_library_call(self, call: ir.LibraryCall) -> None:
        match call.target[:2], call.args:
            case ("Kernel", "is_struct"), (value, ir.Atom(name)):
                self._need(value, (), Need("struct", (), name.removeprefix("Elixir.")))
            case ("Kernel", "is_map"), (value,):
                self._need(value, (), Need("atoms"))
            case ("Access" | "Map", "get" | "fetch" | "has_key?"), (value, key, *_):
                self._need_keys(value, (), [key])
            case ("Map", "fetch!"), (value, ir.Atom(name)):
                self._need(value, (), Need("fields", (name,)))
            case ("Enum" | "Stream", _), (items, *others):
                self._callbacks += ((other, items) for other in others)

    def _give(self, params: tuple[ir.Var, ...], args: tuple[ir.Expr, ...], path: Path = ()) -> None:
        for param, arg in zip(params, args, strict=False):
            self._sources[param].append((arg, path))

    def _closures(self, value: ir.Expr) -> list[ir.Closure]:
        held = [value, *self._passed.get(value, ())]
        held += (source for source, path in self._sources.get(value, ()) if not path)
        return [one for one in held if isinstance(one, ir.Closure)]

    def _need(self, value: ir.Expr, path: Path, need: Need) -> None:
        self._pending.append((value, path, need))

    def _need_keys(self, value: ir.Expr, path: Path, keys: list[ir.Expr]) -> None:
        steps = [step for key in keys if (step := _key_step(key))]
        by_string = any(step.kind == "string" for step in steps)
        names = tuple(step.name for step in steps)
        self._need(value, path, Need("strings" if by_string else "atoms", names))

    def _match(self, pattern: ir.Pattern | None, value: ir.Expr, path: Path) -> None:
        match pattern:
            case ir.Capture(var, inner):
                self._sources[var].append((value, path))
                self._match(inner, value, path)
            case ir.Both(left, right):
                self._match(left, value, path)
                self._match(right, value, path)
            case ir.TuplePattern(items):
                tag = _tag(items[0].value) if items and isinstance(items[0], ir.Equals) else ""
                self._need(value, path, Need("tuple", (), tag))
                for position, item in enumerate(items):
                    self._match(item, value, (*path, Step("element", tag, position)))
            case ir.ListPattern(items, tail):
                self._match(tail, value, path)
                for item in items:
                    self._match(item, value, (*path, _EACH))
            case ir.MapPattern(entries, struct):
                if struct:
                    keys = tuple(key.name for key, _ in entries if isinstance(key, ir.Atom))
                    self._need(value, path, Need("struct", keys, struct))
                else:
                    self._need_keys(value, path, [key for key, _ in entries])
                for key, item in entries:
                    if step := _key_step(key):
                        self._match(item, value, (*path, step))

    def _origins(self, value: ir.Expr, path: Path) -> Iterator[_Part]:
        """Where the part of `value` that `path` leads to comes from."""
        first, rest = (path[0] if path else None), path[1:]
        match value:
            case ir.Var():
                yield from ((one, (*inner, *path)) for one, inner in self._sources.get(value, ()))
            case ir.Call():
                yield from self._through_call(value, path)
            case ir.Apply(function):
                yield from self._results(function, path)
            case ir.Narrowed(inner_value) | ir.Checked(inner_value):
                yield inner_value, path
            case ir.Default(one, other):
                yield from ((one, path), (other, path))
            case ir.Field(subject, name):
                yield subject, (Step("atom", name), *path)
            case ir.ListOf(items, tail) if first == _EACH:
                yield from ((item, rest) for item in items)
                yield from [(tail, path)] if tail else []
            case ir.TupleOf(items) if first and first.kind == "element":
                if first.position < len(items) and first.name in ("", _tag(items[0])):
                    yield items[first.position], rest
            case ir.MapOf(entries) if first:
                yield from ((item, rest) for key, item in entries if _key_step(key) == first)
            case ir.MapUpdate(base, entries) if all(_key_step(key) != first for key, _ in entries):
                yield base, path
            case ir.LibraryCall():
                yield from self._through_library(value, path)

    def _through_library(self, call: ir.LibraryCall, path: Path) -> Iterator[_Part]:
        module, name, _ = call.target
        of_items = module in _COLLECTIONS and path[:1] == (_EACH,)
        match call.args:
            case (subject, key, *_) if module in ("Access", "Map") and name in ("get", "fetch!"):
                yield from [(subject, (step, *path))] if (step := _key_step(key)) else []
            case (items, *_) if library.has(call.target, "one_item"):
                yield items, (_EACH, *path)
            case (items, *_) if of_items and library.has(call.target, "same_items"):
                yield items, path
            case (_, function) if of_items and name in ("map", "flat_map"):
                yield from self._results(function, path[1:] if name == "map" else path)

    def _results(self, function: ir.Expr, path: Path) -> list[_Part]:
        return [
            (one, path) for closure in self._closures(function) for one in returned(closure.body)
        ]


def _tag(value: ir.Expr) -> str:
    return value.name if isinstance(value, ir.Atom) else ""


def _key_step(key: ir.Expr) -> Step | None:
    match key:
        case ir.Atom(name):
            return Step("atom", name)
        case ir.Literal(str(name)):
            return Step("string", name)
    return None

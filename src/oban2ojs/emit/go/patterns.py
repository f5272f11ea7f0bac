"""A clause's steps as the header of one `if`, and the variables that its body then declares.

The header may open one value with a comma-ok form. Everything else is tested through accessors
that give `ex.Missing` instead of failing, so that any clause can stand in an `else if`.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from oban2ojs import ir
from oban2ojs.emit.go import holding, layout, logic, operators, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.ir import facts
from oban2ojs.ir import steps as s

_OPENERS = {"ok": ("ex.AsOk", "payload"), "error": ("ex.AsError", "reason")}
_TUPLE_OPENERS = {2: "ex.AsPair", 3: "ex.AsTriple"}

# Values that several clauses test, by their map and the text of their key.
Shared = Mapping[tuple[go.Expr, str], go.Variable]


class TermMatcher:
    """Takes the steps on Elixir values."""

    def __init__(
        self, scope: Scope, guard: ir.Expr | None, shared: Shared = MappingProxyType({})
    ) -> None:
        self._shared = shared
        self._scope = scope
        self._guarded = {n for n in facts.walk([guard] if guard else []) if isinstance(n, ir.Var)}
        self._tests: list[go.Expr] = []
        self._captures: list[ir.Var] = []
        self._values: dict[s.Part, go.Expr] = {}
        self._slices: dict[s.Part, go.Expr] = {}  # the lists and tuples that Go can index
        self._opened: set[ir.Var | None] = set()  # those that the opening declares
        # An opening runs before every test, so none may follow a test that makes a read safe.
        self._can_open = True
        self.opening: go.Define | None = None

    @property
    def test(self) -> go.Expr:
        return logic.both(*self._tests)

    @property
    def guard_needs_bindings(self) -> bool:
        """Whether the guard reads a variable that is, so far, only an accessor call."""
        return any(
            isinstance(self._scope.bound[var], go.Call)
            for var in self._captures
            if var in self._guarded
        )

    def bindings(self) -> go.Block:
        """Declares the captured variables. Until then, a read of one repeats its accessor."""
        block: go.Block = []
        for var in self._captures:
            block += self._scope.define(var, self._scope.bound[var])
        return block

    def _step(self, step: s.Step, value: go.Expr) -> None:
        match step:
            case s.Bind(_, var) if var not in self._opened:
                self._scope.bound[var] = value
                self._scope.splits.pop(var, None)
                self._captures.append(var)
            case s.IsSame(part, wanted):
                if isinstance(part.path, s.Entry) and isinstance(wanted, ir.Literal | ir.Atom):
                    key = layout.one_line(self._scope.value(part.path.key))
                    value = self._shared.get((self._value(part.path.whole), key), value)
                self._tests.append(operators.binary("===", value, self._scope.value(wanted)))
            case s.IsTagged():
                self._tagged(step, value)
            case s.IsTuple():
                self._tuple(step, value)
            case s.IsList():
                self._list(step, value)
            case s.IsStruct(_, module):
                name = go.call("ex.StructName", value, type=go.STRING, pure=True)
                self._tests.append(go.Binary("==", name, values.string(module)))
            case s.IsMap():
                self._require("ex.IsMap", value)
            case s.HasKeys(_, _, s.Part(s.Entry(_, key)) as only) if self._can_open:
                self._open(access("ex.Fetch", value, self._scope.value(key)), [(only, "value")])
            case s.HasKeys(_, keys) if keys:
                self._require("ex.HasKeys", value, *self._scope.each(keys))
            case s.HasPrefix(_, prefix):
                self._require("ex.HasPrefix", value, values.string(prefix))
            case s.Splits(_, layouts, segments):
                self._values[segments] = access("ex.Unpack", value, *map(values.segment, layouts))
                self._list(
                    s.IsList(segments, len(layouts), True, segments.binds), self._values[segments]
                )

    def _value(self, part: s.Part) -> go.Expr:
        if part not in self._values:
            assert part.path is not None
            self._values[part] = self._read(part, part.path, self._value(part.path.whole))
        return self._values[part]

    def _read(self, part: s.Part, path: s.Path, whole: go.Expr) -> go.Expr:
        items = self._slices.get(path.whole)
        match path:
            case s.Payload(_, tag):
                return access("ex.Tagged", whole, values.atom(tag))
            case s.Element(_, index):
                # The header's opening runs before the length is tested, so it must not index.
                may_open = self._can_open and part.is_tested and not part.is_compared
                if items and not may_open:
                    return go.Postfix(items, f"[{index}]")
                return access("ex.Item", items or whole, values.scalar(index))
            case s.Tail(_, start):
                if items:
                    return go.Postfix(items, f"[{start}:]", go.LIST)
                return access("ex.ItemsFrom", whole, values.scalar(start))
            case s.Entry(_, key):
                return _lookup(whole, self._scope.value(key))
            case s.Suffix(_, prefix):
                return access("ex.AfterPrefix", whole, values.string(prefix))

    def _require(self, name: str, *arguments: go.Expr) -> None:
        self._tests.append(go.call(name, *arguments, type=go.BOOL, pure=True))

    def _start(self, opener: go.Expr, *targets: go.Variable | None) -> None:
        ok = go.Variable("ok", go.BOOL)
        self.opening = go.Define([*targets, ok], opener)
        self._tests.insert(0, ok)
        self._can_open = False

    def _open(self, opener: go.Expr, parts: Iterable[tuple[s.Part, str]]) -> None:
        """Opens a value into its parts, each with the name to use if the author gave none."""
        targets = []
        for part, name in parts:
            targets.append(self._scope.declare(part.var) if part.var else go.Variable(name))
            self._values[part] = targets[-1]
            self._opened.add(part.var)
        self._start(opener, *targets)

    def _tagged(self, step: s.IsTagged, value: go.Expr) -> None:
        tag, payload = step.tag, step.payload
        if self._can_open and tag in values.TAGGED and payload.is_ignored:
            self._start(go.Postfix(holding.boxed(value), f".({values.TAGGED[tag][0]})"), None)
        elif self._can_open and tag in _OPENERS:
            opener, name = _OPENERS[tag]
            self._open(access(opener, value), [(payload, name)])
        elif self._can_open and payload.binds:
            self._open(access("ex.AsTagged", value, values.atom(tag)), [(payload, "payload")])
        elif not payload.is_tested:
            self._require("ex.HasTag", value, values.atom(tag))

    def _tuple(self, step: s.IsTuple, value: go.Expr) -> None:
        size = len(step.elements)
        if not self._can_open or not size:
            self._require("ex.IsTupleOf", value, values.scalar(size))
            self._slices.pop(step.part, None)
        elif size in _TUPLE_OPENERS:
            names = ("tag" if step.elements[0].is_compared else "first", "second", "third")
            self._open(access(_TUPLE_OPENERS[size], value), zip(step.elements, names, strict=False))
        else:
            self._slices[step.part] = elements = go.Variable("elements", go.LIST)
            self._start(access("ex.TupleOf", value, values.scalar(size)), elements)

    def _list(self, step: s.IsList, value: go.Expr) -> None:
        if value.type != go.LIST and not step.length and step.is_exact:
            self._require("ex.IsEmptyList", value)
            return
        if value.type != go.LIST and self._can_open and step.binds:
            items = go.Variable("items", go.LIST)
            self._start(go.Postfix(holding.boxed(value), f".({go.LIST})"), items)
            value = items
        if is_slice := value.type == go.LIST:
            self._slices[step.part] = value
        else:
            self._slices.pop(step.part, None)
        length = go.call("len" if is_slice else "ex.ListLength", value, type=go.INT, pure=True)
        operator, bound = ("==", step.length) if step.is_exact else (">", step.length - 1)
        self._tests.append(go.Binary(operator, length, values.scalar(bound)))


def _lookup(value: go.Expr, key: go.Expr) -> go.Expr:
    match value:
        case go.Call(function=go.Name(text="ex.Lookup" | "ex.LookupIn"), arguments=path):
            return access("ex.LookupIn", *path, key)
    return access("ex.Lookup", value, key)


def access(name: str, *arguments: go.Expr) -> go.Expr:
    return go.call(name, *arguments, pure=True)

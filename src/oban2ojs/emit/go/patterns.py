"""A clause's patterns as the header of one `if`, and the variables that its body then declares.

The header may open one value with a comma-ok form. Everything else is tested through accessors
that give `ex.Missing` instead of failing, so that any clause can stand in an `else if`.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from oban2ojs import ir
from oban2ojs.emit.go import layout, logic, operators, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.expressions import Expressions, segment
from oban2ojs.ir import facts

_OPENERS = {"ok": "ex.AsOk", "error": "ex.AsError"}
_TUPLE_OPENERS = {
    2: ("ex.AsPair", ("first", "second")),
    3: ("ex.AsTriple", ("first", "second", "third")),
}

# Values that several clauses test, by their map and the text of their key.
Shared = Mapping[tuple[go.Expr, str], go.Variable]


class Matcher:
    def __init__(
        self, scope: Expressions, guard: ir.Expr | None, shared: Shared = MappingProxyType({})
    ) -> None:
        self._shared = shared
        self._scope = scope
        self._guarded = {n for n in facts.walk([guard] if guard else []) if isinstance(n, ir.Var)}
        self._tests: list[go.Expr] = []
        self._captures: list[ir.Var] = []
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
            value = self._scope.bound[var]
            block.append(go.Define([self._scope.declare(var, value.type)], value))
        return block

    def match(self, pattern: ir.Pattern | None, value: go.Expr) -> None:
        match pattern:
            case ir.Capture(var=var):
                self._scope.bound[var] = value
                self._captures.append(var)
                self.match(pattern.pattern, value)
            case ir.Equals():
                self._tests.append(operators.binary("===", value, self._scope.value(pattern.value)))
            case ir.TuplePattern(items=(ir.Equals(value=ir.Atom(name=tag)), payload)):
                self._tagged(tag, payload, value)
            case ir.TuplePattern():
                self._tuple(pattern, value)
            case ir.ListPattern():
                self._list(pattern, value)
            case ir.MapPattern():
                self._map(pattern, value)
            case ir.PrefixPattern():
                prefix = values.string(pattern.prefix)
                self._require("ex.HasPrefix", value, prefix)
                self.match(pattern.rest, _access("ex.AfterPrefix", value, prefix))
            case ir.BinaryPattern(parts=parts):
                unpacked = _access("ex.Unpack", value, *(segment(layout) for _, layout in parts))
                self._list(ir.ListPattern(tuple(part for part, _ in parts)), unpacked)
            case ir.Both():
                self.match(pattern.left, value)
                self.match(pattern.right, value)

    def _require(self, name: str, *arguments: go.Expr) -> None:
        self._tests.append(go.call(name, *arguments, type=go.BOOL, pure=True))

    def _start(self, opener: go.Expr, *targets: go.Variable | None) -> None:
        ok = go.Variable("ok", go.BOOL)
        self.opening = go.Define([*targets, ok], opener)
        self._tests.insert(0, ok)

    def _open(self, opener: go.Expr, parts: Iterable[tuple[ir.Pattern, str]]) -> None:
        """Opens a value into its parts, each with the name to use if the author gave none."""
        inner: list[tuple[ir.Pattern | None, go.Variable]] = []
        for pattern, name in parts:
            if isinstance(pattern, ir.Capture):
                inner.append((pattern.pattern, self._scope.declare(pattern.var)))
            else:
                inner.append((pattern, go.Variable(name)))
        self._start(opener, *(variable for _, variable in inner))
        for rest, variable in inner:
            self.match(rest, variable)

    def _tagged(self, tag: str, payload: ir.Pattern, value: go.Expr) -> None:
        if not self.opening and tag in values.TAGGED and isinstance(payload, ir.Wildcard):
            self._start(go.Postfix(logic.boxed(value), f".({values.TAGGED[tag][0]})"), None)
        elif not self.opening and tag in _OPENERS:
            self._open(
                _access(_OPENERS[tag], value), [(payload, "payload" if tag == "ok" else "reason")]
            )
        elif not self.opening and _captures(payload):
            self._open(_access("ex.AsTagged", value, values.atom(tag)), [(payload, "payload")])
        else:
            if is_irrefutable(payload):
                self._require("ex.HasTag", value, values.atom(tag))
            self.match(payload, _access("ex.Tagged", value, values.atom(tag)))

    def _tuple(self, pattern: ir.TuplePattern, value: go.Expr) -> None:
        size = values.scalar(len(pattern.items))
        if self.opening or not pattern.items:
            self._require("ex.IsTupleOf", value, size)
            for index, item in enumerate(pattern.items):
                self.match(item, _access("ex.Item", value, values.scalar(index)))
        elif len(pattern.items) in _TUPLE_OPENERS:
            opener, names = _TUPLE_OPENERS[len(pattern.items)]
            if isinstance(pattern.items[0], ir.Equals):
                names = ("tag", *names[1:])
            self._open(_access(opener, value), zip(pattern.items, names, strict=True))
        else:
            elements = go.Variable("elements", go.LIST)
            self._start(_access("ex.TupleOf", value, size), elements)
            self._indexed(pattern.items, elements)

    def _list(self, pattern: ir.ListPattern, value: go.Expr) -> None:
        count = len(pattern.items)
        if value.type != go.LIST and not count and not pattern.tail:
            self._require("ex.IsEmptyList", value)
            return
        if value.type != go.LIST and not self.opening and _captures(pattern):
            items = go.Variable("items", go.LIST)
            self._start(go.Postfix(logic.boxed(value), f".({go.LIST})"), items)
            value = items
        native = value.type == go.LIST
        length = go.call("len" if native else "ex.ListLength", value, type=go.INT, pure=True)
        operator, bound = (">", count - 1) if pattern.tail else ("==", count)
        self._tests.append(go.Binary(operator, length, values.scalar(bound)))
        if native:
            self._indexed(pattern.items, value)
            self.match(pattern.tail, go.Postfix(value, f"[{count}:]", go.LIST))
            return
        for index, item in enumerate(pattern.items):
            self.match(item, _access("ex.Item", value, values.scalar(index)))
        self.match(pattern.tail, _access("ex.ItemsFrom", value, values.scalar(count)))

    def _indexed(self, patterns: tuple[ir.Pattern, ...], items: go.Expr) -> None:
        for index, pattern in enumerate(patterns):
            # The header's opening runs before the length is tested, so it must not index.
            opens = (
                not self.opening
                and not is_irrefutable(pattern)
                and not isinstance(pattern, ir.Equals)
            )
            item = (
                _access("ex.Item", items, values.scalar(index))
                if opens
                else go.Postfix(items, f"[{index}]")
            )
            self.match(pattern, item)

    def _map(self, pattern: ir.MapPattern, value: go.Expr) -> None:
        if pattern.struct:
            name = go.call("ex.StructName", value, type=go.STRING, pure=True)
            self._tests.append(go.Binary("==", name, values.string(pattern.struct)))
        elif not pattern.entries:
            self._require("ex.IsMap", value)
        entries = [(self._scope.value(key), item) for key, item in pattern.entries]
        # The constants tell the clauses apart, so they come first.
        constants = [entry for entry in entries if is_constant(entry[1])]
        for key, item in constants:
            shared = self._shared.get((value, layout.one_line(key)))
            self.match(item, shared or _lookup(value, key))
        entries = [entry for entry in entries if entry not in constants]
        free = [key for key, item in entries if is_irrefutable(item)]
        match entries:
            case [(key, ir.Capture() as only)] if not self.opening and not constants:
                self._open(_access("ex.Fetch", value, key), [(only, "value")])
                return
        if free:
            self._require("ex.HasKeys", value, *free)
        for key, item in entries:
            self.match(item, _lookup(value, key))


def is_constant(pattern: ir.Pattern) -> bool:
    return isinstance(pattern, ir.Equals) and isinstance(pattern.value, ir.Literal | ir.Atom)


def is_irrefutable(pattern: ir.Pattern) -> bool:
    return isinstance(pattern, ir.Wildcard) or (
        isinstance(pattern, ir.Capture) and not pattern.pattern
    )


def _captures(pattern: ir.Pattern) -> bool:
    return any(isinstance(node, ir.Capture) for node in facts.walk([pattern]))


def _lookup(value: go.Expr, key: go.Expr) -> go.Expr:
    match value:
        case go.Call(function=go.Name(text="ex.Lookup" | "ex.LookupIn"), arguments=path):
            return _access("ex.LookupIn", *path, key)
    return _access("ex.Lookup", value, key)


def _access(name: str, *arguments: go.Expr) -> go.Expr:
    return go.call(name, *arguments, pure=True)

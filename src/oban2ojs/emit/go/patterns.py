"""A clause's steps as the header of one `if`, and the variables that its body then declares.

The header may open one value with a comma-ok form. Everything else is tested through accessors
that give `ex.Missing` instead of failing, so that any clause can stand in an `else if`.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from oban2ojs import ir
from oban2ojs.emit.go import holding, layout, literals, logic, operators, results, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Split
from oban2ojs.ir import facts
from oban2ojs.ir import steps as s
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.patterns import Reading, steps

_READING = Reading(is_safe=True)
_OPENERS = {"ok": ("ex.AsOk", "payload"), "error": ("ex.AsError", "reason")}
_TUPLE_OPENERS = {2: "ex.AsPair", 3: "ex.AsTriple"}

# Values that several clauses test, by their map and the text of their key.
Shared = Mapping[tuple[go.Expr, str], go.Variable]


class Matcher:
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
        self._types: dict[s.Part, ty.Type] = {}  # of those that are not held as Elixir values
        # An opening runs before every test, so none may follow a test that makes a read safe.
        self._can_open = True
        self._root: s.Part | None = None
        self._subject: ir.Var | None = None
        self.views: dict[ir.Var, go.Variable] = {}  # a subject, as the model that it has matched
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

    def match_subject(self, pattern: ir.Pattern, subject: ir.Expr, type: ty.Type) -> None:
        self._subject = None
        if split := self._scope.split_of(subject):
            self._match_split(pattern, split.narrowed(type), type)
            return
        value = self._scope.typed(subject)
        self._subject = subject if isinstance(subject, ir.Var) and not subject.mutable else None
        if value.type == go.ANY and _reads_fields(pattern):
            # As a model, its fields are checked.
            held = self._scope.holder(type)
            value = holding.convert(value, held) if isinstance(held, holding.Pointer) else value
        self._match(pattern, value, type)

    def _match(self, pattern: ir.Pattern, value: go.Expr, type: ty.Type) -> None:
        subject, needed = steps(pattern, _READING)
        self._root = subject
        self._values[subject], self._types[subject] = value, type
        for step in needed:
            value = self._value(step.part)
            if not self._typed_step(step, value):
                self._step(step, value if _takes_any_type(step, value) else holding.term(value))

    def _match_split(self, pattern: ir.Pattern, split: Split, type: ty.Type) -> None:
        shape, err = split.shape, split.err
        has_failed = go.FALSE if not err else go.TRUE if split.has_failed else _is_not_nil(err)
        match pattern:
            case ir.Capture(var, inner):
                self._scope.splits[var] = split
                self._match_split(inner or ir.Wildcard(), split, type)
            case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if err and tag in shape.failures:
                self._tests.append(has_failed)
                if len(shape.failures) > 1:
                    self._require("ex.HasTag", holding.term(err), values.atom(tag))
                reason = _access("runtime.Reason", err)
                self._scope.reasons[reason] = (tag, err)
                self._match(inner, reason, ty.ANY)
            case ir.TuplePattern((ir.Equals(ir.Atom("ok")), inner)) if split.value and shape.is_ok:
                self._tests.append(logic.negate(has_failed))
                self._match(inner, split.value, shape.type if has_failed is go.FALSE else ty.ANY)
            case _ if results.is_for_error(pattern) is False:
                self._tests.append(logic.negate(has_failed))
                self._match(pattern, _unwrapped(split.succeeded), ty.ANY if err else type)
            case _:
                self._match(pattern, _unwrapped(split), type)

    def _typed_step(self, step: s.Step, value: go.Expr) -> bool:
        """Takes the steps on models, slices and args, and says whether this was one."""
        held, models = value.type, self._scope.symbols.models
        match step:
            case s.IsTuple(_, elements) if isinstance(value, go.Values):
                return self._spread(value, elements)
            case s.IsTagged(_, tag, payload) if isinstance(value, go.Values):
                first, *others = holding.elements(value)
                if len(others) != 1:
                    return False
                self._tests.append(logic.is_exactly(first, values.atom(tag)))
                self._values[payload] = others[0]
            case s.IsStruct(part, module) if isinstance(held, holding.Pointer):
                if module == held.struct:
                    self._present(part, value)
                return module == held.struct
            case s.IsStruct(part, module) if held == go.ANY and module in models.pointers:
                pointer = models.pointers[module]
                if not self._can_open:
                    self._require(f"ex.Is[{pointer}]", value)
                    return True
                name = literals.unexported(part.var.name) if part.var else holding.name_for(pointer)
                self._values[part] = model = go.Variable(name, pointer)
                self._types[part] = ty.Struct(module)
                self._start(_access(f"ex.Match[{pointer}]", value), model)
                self._scope.stable.add(model)
                if part is self._root and self._subject:
                    self.views[self._subject] = model
                if part.var and (part.var in self._captures or part.var in self._opened):
                    self._scope.bound[part.var] = model
            case s.IsMap() if isinstance(held, holding.Pointer):
                self._tests.append(_is_not_nil(value))
            case s.IsMap() if value in self._scope.typed_args:
                pass
            case s.HasKeys(part, keys) if self._field_names(value, keys, step.only):
                self._has_fields(part, value, keys)
            case s.IsList(part, length) if isinstance(held, holding.Slice):
                self._slices[part], self._can_open = value, False
                size = go.call("len", value, type=go.INT, pure=True)
                operator, bound = ("==", length) if step.is_exact else (">", length - 1)
                self._tests.append(go.Binary(operator, size, values.scalar(bound)))
            case _:
                return False
        return True

    def _spread(self, results: go.Values, parts: tuple[s.Part, ...]) -> bool:
        items = holding.elements(results)
        if len(items) == len(parts):
            self._values.update(zip(parts, items, strict=True))
        for part, item in zip(parts, items, strict=False):
            if part.var and isinstance(item, go.Variable):
                item.name = literals.unexported(part.var.name)
        return len(items) == len(parts)

    def _field_names(self, value: go.Expr, keys: Iterable[ir.Expr], only: s.Part | None) -> bool:
        """Whether the Go struct has a field for each key."""
        keys = [*keys, only.path.key] if only and isinstance(only.path, s.Entry) else keys
        return all(self._field(value, key) for key in keys)

    def _field(self, whole: go.Expr, key: ir.Expr) -> tuple[go.Expr, ty.Type] | None:
        if isinstance(whole.type, holding.Pointer) and isinstance(key, ir.Atom):
            field = self._scope.symbols.models.fields[whole.type.struct].get(key.name)
            return field and (go.Postfix(whole, f".{field.name}", field.held), field.type)
        if whole in self._scope.typed_args and isinstance(key, ir.Literal):
            variable, struct = self._scope.typed_args[whole]
            arg = struct.fields.get(key.value) if isinstance(key.value, str) else None
            if arg:
                type = arg.type if arg.is_required else lattice.optional(arg.type)
                return arg.value(variable), type
        return None

    def _has_fields(self, part: s.Part, whole: go.Expr, keys: Iterable[ir.Expr]) -> None:
        if isinstance(whole.type, holding.Pointer):
            self._present(part, whole)
            return
        args, struct = self._scope.typed_args[whole]
        for key in keys:
            assert isinstance(key, ir.Literal)
            if test := struct.fields[str(key.value)].presence(args):
                self._tests.append(test)
            else:
                self._require("ex.HasKeys", whole, self._scope.value(key))

    def _present(self, part: s.Part, model: go.Expr) -> None:
        """Tests that a model is the struct, so that its fields may be read."""
        type = self._types.get(part, ty.ANY)
        if holding.may_be(type, ty.NIL):
            self._tests.append(_is_not_nil(model))
            self._can_open = False
        if holding.may_be(type, ty.NOT_LOADED):
            is_not_loaded = go.Call(go.Postfix(model, ".IsNotLoaded"), [], go.BOOL, pure=True)
            self._tests.append(go.Not(is_not_loaded))
        assert isinstance(model.type, holding.Pointer)
        self._types[part] = ty.Struct(model.type.struct)
        # The opening's own variables are not there yet either.
        self._can_open &= not self._tests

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
                self._open(_access("ex.Fetch", value, self._scope.value(key)), [(only, "value")])
            case s.HasKeys(_, keys) if keys:
                self._require("ex.HasKeys", value, *self._scope.each(keys))
            case s.HasPrefix(_, prefix):
                self._require("ex.HasPrefix", value, values.string(prefix))
            case s.Splits(_, layouts, segments):
                self._values[segments] = _access("ex.Unpack", value, *map(values.segment, layouts))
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
        if isinstance(path, s.Entry) and (field := self._field(whole, path.key)):
            if isinstance(whole.type, holding.Pointer):
                self._present(path.whole, whole)
            elif part.is_tested:
                # A missing key is held as nil, which a pattern may match.
                self._has_fields(path.whole, whole, [path.key])
            self._types[part] = field[1]
            return field[0]
        if items and isinstance(items.type, holding.Slice):
            if isinstance(path, s.Element):
                listed = self._types.get(path.whole)
                self._types[part] = listed.item if isinstance(listed, ty.List) else ty.ANY
                return go.Postfix(items, f"[{path.index}]", items.type.item)
            if isinstance(path, s.Tail):
                return go.Postfix(items, f"[{path.start}:]", items.type)
        whole = holding.term(whole)
        match path:
            case s.Payload(_, tag):
                return _access("ex.Tagged", whole, values.atom(tag))
            case s.Element(_, index):
                # The header's opening runs before the length is tested, so it must not index.
                may_open = self._can_open and part.is_tested and not part.is_compared
                if items and not may_open:
                    return go.Postfix(items, f"[{index}]")
                return _access("ex.Item", items or whole, values.scalar(index))
            case s.Tail(_, start):
                if items:
                    return go.Postfix(items, f"[{start}:]", go.LIST)
                return _access("ex.ItemsFrom", whole, values.scalar(start))
            case s.Entry(_, key):
                return _lookup(whole, self._scope.value(key))
            case s.Suffix(_, prefix):
                return _access("ex.AfterPrefix", whole, values.string(prefix))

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
            self._open(_access(opener, value), [(payload, name)])
        elif self._can_open and payload.binds:
            self._open(_access("ex.AsTagged", value, values.atom(tag)), [(payload, "payload")])
        elif not payload.is_tested:
            self._require("ex.HasTag", value, values.atom(tag))

    def _tuple(self, step: s.IsTuple, value: go.Expr) -> None:
        size = len(step.elements)
        if not self._can_open or not size:
            self._require("ex.IsTupleOf", value, values.scalar(size))
            self._slices.pop(step.part, None)
        elif size in _TUPLE_OPENERS:
            names = ("tag" if step.elements[0].is_compared else "first", "second", "third")
            self._open(
                _access(_TUPLE_OPENERS[size], value), zip(step.elements, names, strict=False)
            )
        else:
            self._slices[step.part] = elements = go.Variable("elements", go.LIST)
            self._start(_access("ex.TupleOf", value, values.scalar(size)), elements)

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


def _unwrapped(split: Split) -> go.Expr:
    return split.value if split.value and not split.err and not split.shape.is_ok else split.whole


def _takes_any_type(step: s.Step, value: go.Expr) -> bool:
    return isinstance(step, s.Bind | s.IsSame) and not isinstance(value, go.Values)


def _is_not_nil(value: go.Expr) -> go.Expr:
    return go.Binary("!=", value, go.NIL)


def _reads_fields(pattern: ir.Pattern | None) -> bool:
    if isinstance(pattern, ir.Capture):
        return _reads_fields(pattern.pattern)
    return isinstance(pattern, ir.MapPattern) and bool(pattern.entries) and not pattern.struct


def _lookup(value: go.Expr, key: go.Expr) -> go.Expr:
    match value:
        case go.Call(function=go.Name(text="ex.Lookup" | "ex.LookupIn"), arguments=path):
            return _access("ex.LookupIn", *path, key)
    return _access("ex.Lookup", value, key)


def _access(name: str, *arguments: go.Expr) -> go.Expr:
    return go.call(name, *arguments, pure=True)

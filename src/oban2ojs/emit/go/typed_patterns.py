"""Matches what is held in Go's own types: a call's results, models, slices and a job's args."""

from collections.abc import Iterable
from types import MappingProxyType

from oban2ojs import ir
from oban2ojs.emit.go import holding, literals, logic, results, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.patterns import Shared, TermMatcher, access
from oban2ojs.emit.go.scope import Scope
from oban2ojs.emit.go.shapes import Split
from oban2ojs.ir import steps as s
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.patterns import Reading, steps

_READING = Reading(is_safe=True)


class Matcher(TermMatcher):
    def __init__(
        self, scope: Scope, guard: ir.Expr | None, shared: Shared = MappingProxyType({})
    ) -> None:
        super().__init__(scope, guard, shared)
        self._types: dict[s.Part, ty.Type] = {}  # of the parts that are not Elixir values
        self._root: s.Part | None = None
        self._subject: ir.Var | None = None
        self.views: dict[ir.Var, go.Variable] = {}  # a subject, as the model that it has matched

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
                reason = access("runtime.Reason", err)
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
            case s.IsStruct(_, module) if held == holding.STRUCTS.get(module):
                pass
            case s.IsStruct(part, module) if held == go.ANY and module in models.pointers:
                pointer = models.pointers[module]
                if not self._can_open:
                    self._require(f"ex.Is[{pointer}]", value)
                    return True
                name = literals.unexported(part.var.name) if part.var else holding.name_for(pointer)
                self._values[part] = model = go.Variable(name, pointer)
                self._types[part] = ty.Struct(module)
                self._start(access(f"ex.Match[{pointer}]", value), model)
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
        unknown = []
        for key in keys:
            assert isinstance(key, ir.Literal)
            if test := struct.fields[str(key.value)].presence(args):
                self._tests.append(test)
            else:
                unknown.append(key)
        if unknown:
            self._require("ex.HasKeys", whole, *self._scope.each(unknown))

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
        return super()._read(part, path, holding.term(whole))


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

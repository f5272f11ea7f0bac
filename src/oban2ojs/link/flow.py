"""Follows records, closures and Multis through the translated code, whoever its callers are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from oban2ojs import ir
from oban2ojs.ecto import reads, writes
from oban2ojs.ecto.schemas import Schemas
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, blocks, operands
from oban2ojs.link import held
from oban2ojs.link.held import NOTHING, UNKNOWN, Foreign, Held, Multi, Record, Step
from oban2ojs.lower.nodes import module_named
from oban2ojs.passes.inference import lattice
from oban2ojs.stdlib import library

_Code = ir.Function | ir.Closure
_LOOKUPS = ("get", "fetch!", "get_field", "get_change", "fetch_field!", "fetch_change!")
_ONLY_STORING = ("change", "merge", "put_")  # these call no closure that they are given
_MAPPING = ("map", "flat_map")
_STEPS = "*steps"  # where a Multi keeps its functions
_CHANGES = "*changes"  # and what its steps give
# A function that walks any data, and calls itself, would else gather every path there is.
_MOST_TOLD_APART = 100


class Flow:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function], schemas: Schemas) -> None:
        self._functions, self._schemas = functions, schemas
        # Of each variable, and of what each function or closure returns.
        self._held: dict[ir.Var | _Code, Held] = defaultdict(frozenset)
        self._readers: dict[ir.Var | _Code, dict[ir.Function, None]] = defaultdict(dict)
        self._pending: dict[ir.Function, None] = {}
        self._seen: set[ir.Function] = set()
        self._current: ir.Function | None = None
        self._matched: dict[ir.Expr, ir.Pattern] = {}  # what the code at hand knows of variables
        self.arguments: dict[ir.Expr, list[Held]] = {}  # of each call

    def follow(self, roots: Iterable[ir.Function], exported: Iterable[ir.Function]) -> None:
        """May be called again with more. The `exported` are given anything."""
        for function in exported:
            for param in function.params:
                self._add(param, UNKNOWN)
        for function in roots:
            self._visit(function)
        while self._pending:
            self._current = function = next(iter(self._pending))
            del self._pending[function]
            self._block(function.body, function)

    def of(self, var: ir.Var) -> Held:
        return self._held[var]

    def _visit(self, function: ir.Function) -> None:
        if function not in self._seen:
            self._seen.add(function)
            self._pending[function] = None

    def _read(self, place: ir.Var | _Code) -> Held:
        assert self._current is not None
        self._readers[place][self._current] = None
        return self._held[place]

    def _add(self, place: ir.Var | _Code, more: Held) -> None:
        if len(self._held[place]) > _MOST_TOLD_APART:
            more = held.blurred(more)
        if more and not more <= self._held[place]:
            self._held[place] |= more
            self._pending |= self._readers[place]

    def _block(self, block: ir.Block, code: _Code) -> None:
        outer = self._matched
        for statement in block:
            match statement:
                case ir.Assign(var, value) | ir.Append(var, value) | ir.Loop(var, value):
                    self._add(var, self._value(value))
                case ir.Return(value):
                    self._add(code, self._value(value))
                case ir.Evaluate(value) | ir.Raise(value) | ir.If(value):
                    self._value(value)
                case ir.TailCall(args):
                    self._enter(code, list(map(self._value, args)))
                case ir.Destructure(subject, pattern, _, _, value):
                    self._bind(pattern, self._subject(subject, value))
                    self._block(statement.otherwise, code)
                    self._matched = {**self._matched, subject: pattern}
                    continue
                case ir.Match(subjects, clauses, _, value):
                    values = [self._subject(subject, value) for subject in subjects]
                    for clause in clauses:
                        for pattern, one in zip(clause.patterns, values, strict=True):
                            self._bind(pattern, one)
                        before = self._matched
                        self._matched = {
                            **before,
                            **dict(zip(subjects, clause.patterns, strict=True)),
                        }
                        self._block(clause.body, code)
                        self._matched = before
                case ir.Try(_, rescues, catch):
                    handlers: list[ir.Rescue | ir.Catch] = [*rescues, *([catch] if catch else [])]
                    for handler in handlers:
                        if (
                            error := handler.var
                            if isinstance(handler, ir.Rescue)
                            else handler.value
                        ):
                            self._add(error, UNKNOWN)
                        self._block(handler.body, code)
            for inner in blocks(statement):
                self._block(inner, code)
        self._matched = outer

    def _subject(self, subject: ir.Var | ir.JobField, value: ir.Expr | None) -> Held:
        if value is not None and isinstance(subject, ir.Var):
            self._add(subject, self._value(value))
        return self._value(subject)

    def _bind(self, pattern: ir.Pattern | None, value: Held) -> None:
        match pattern:
            case ir.Capture(var, inner):
                self._add(var, self._narrowed(value, inner))
                self._bind(inner, value)
            case ir.Both(left, right):
                self._bind(left, value)
                self._bind(right, value)
            case ir.ListPattern(items, tail):
                for item in (*items, tail):
                    self._bind(item, value)
            case ir.TuplePattern(items):
                tag = _tag(items[0].value) if items and isinstance(items[0], ir.Equals) else None
                for position, item in enumerate(items):
                    self._bind(item, self._part(value, (tag, position)))
            case ir.MapPattern(entries):
                for key, item in entries:
                    self._bind(item, self._part(self._narrowed(value, pattern), _key(key)))

    def _narrowed(self, value: Held, pattern: ir.Pattern | None) -> Held:
        while isinstance(pattern, ir.Capture):
            pattern = pattern.pattern
        if isinstance(pattern, ir.MapPattern) and self._is_schema(pattern.struct):
            inside = (one for one in value if one[0] and isinstance(one[1], Record))
            return held.just(Record(str(pattern.struct))).union(
                one for one in inside if one[0][0] != held.ANYWHERE
            )
        return value

    def _is_schema(self, name: str | None) -> bool:
        model = self._schemas.model(name) if name else None
        return model is not None and any(field.declared for field in model.fields)

    def _part(self, value: Held, step: Step) -> Held:
        return held.part(value, step, self._of_record) if value else NOTHING

    def _of_record(self, schema: str, step: Step) -> Held:
        model = self._schemas.model(schema)
        if isinstance(step, tuple) or model is None:
            return NOTHING
        if step is None or (step == "changes" and not model.field(step)):
            return UNKNOWN
        field = model.field(step)
        if field is None:
            return held.just(Record(schema)) if step == "data" else NOTHING
        parts = (one for one in lattice.parts(field.type) if one != ty.NOT_LOADED)
        related = [Record(one.name) for one in parts if isinstance(one, ty.Struct)]
        # Such as a virtual field, or an association through others.
        is_open = field.column is None and not related
        return UNKNOWN if is_open else held.just(*related)

    def _value(self, value: ir.Expr) -> Held:
        match value:
            case ir.Var():
                pattern = None if value.mutable else self._matched.get(value)
                return self._narrowed(self._read(value), pattern)
            case ir.Literal() | ir.Atom() | ir.Constant() | ir.JobField() | ir.JobStruct():
                return NOTHING
            case ir.Closure(_, body):
                self._block(body, value)
                return held.just(value)
            case ir.Hole():
                return UNKNOWN
        given = list(map(self._value, operands(value)))
        match value:
            case ir.Field(_, name):
                return self._part(given[0], name)
            case ir.TupleOf(items):
                tag = _tag(items[0]) if items else None
                return held.together(held.under((tag, at), one) for at, one in enumerate(given))
            case ir.MapOf(entries, struct):
                own = held.just(Record(str(struct))) if self._is_schema(struct) else NOTHING
                return own | _entries(entries, given)
            case ir.MapUpdate(_, entries):
                return given[0] | _entries(entries, given[1:])
            case ir.ListOf() | ir.Default() | ir.Binary("++" | "--"):
                return held.together(given)
            case ir.NewJob():
                return held.just(Record("Oban.Job"))
            case ir.Apply():
                return self._applied(given[0], given[1:])
            case ir.Call(target) if function := self._functions.get(target):
                self.arguments[value] = given
                self._visit(function)
                return self._enter(function, given)
            case ir.Call() | ir.PortCall():
                self.arguments[value] = given
                kept = closures(held.together(given))
                for closure in kept:
                    self._enter(closure, [UNKNOWN] * len(closure.params))
                # What it returns may hold them, as a Multi does, for a later port to run.
                return held.just(Foreign(value)) | held.under(_STEPS, held.just(*kept))
            case ir.LibraryCall():
                self.arguments[value] = given
                is_ectos = library.entry(value.target).go_package == "db"
                return self._ecto(value, given) if is_ectos else self._library(value, given)
        return NOTHING

    def _enter(self, code: _Code, given: list[Held]) -> Held:
        if given and isinstance(code, ir.Function) and self._makes_changeset(code.ref):
            given = [self._as_record(given[0], code.ref.module), *given[1:]]
        for param, one in zip(code.params, given, strict=False):
            self._add(param, one)
        return self._read(code)

    def _makes_changeset(self, ref: ir.Ref) -> bool:
        return ref.name.endswith("changeset") and ref.arity > 1 and self._is_schema(ref.module)

    def _as_record(self, value: Held, schema: str) -> Held:
        """What Elixir gives a schema's own function is taken to be of that schema.

        The runtime goes by the struct's real schema, and stops if it does not know that one.
        """
        known = frozenset(one for one in value if not isinstance(one[1], Foreign))
        return value if known == value else known | held.just(Record(schema))

    def _applied(self, function: Held, given: list[Held]) -> Held:
        things = held.itself(function)
        fitting = (one for one in things if isinstance(one, ir.Closure))
        results = (self._enter(one, given) for one in fitting if len(one.params) == len(given))
        is_foreign = any(isinstance(one, Foreign) for one in things)
        return held.together(results) | (UNKNOWN if is_foreign else NOTHING)

    def _library(self, call: ir.LibraryCall, given: list[Held]) -> Held:
        (module, name, _), entry = call.target, library.entry(call.target)
        if entry.effect == "process":
            return UNKNOWN
        if not any(given):
            return NOTHING
        called = [one for part in given for one in held.itself(part) if isinstance(one, ir.Closure)]
        data = held.together(given).difference(held.just(*called))
        takes_items = module in ("Enum", "Stream") and len(given) == 2
        items = given[0] if takes_items else held.mixed(data)
        results = held.together(self._enter(one, [items] * len(one.params)) for one in called)
        if not takes_items:
            # As in a reduction, what a closure returns may come back to it.
            for one in called:
                self._enter(one, [held.mixed(results)] * len(one.params))
        # A stream runs its closures wherever it is walked.
        kept = held.under(_STEPS, held.just(*called)) if "eager" not in entry.traits else NOTHING
        if entry.result not in ("any", "list") or entry.effect in ("output", "settings"):
            return NOTHING
        if takes_items and name in _MAPPING:
            return results | kept | _closures_of(given[0])
        if not entry.traits.isdisjoint({"same_items", "one_item"}):
            return data | kept
        if module in ("Map", "Access") and name in _LOOKUPS:
            found = self._part(given[0], _key(call.args[1]))
            # Access also reads keyword lists.
            return found | self._part(given[0], (None, 1)) | held.together(given[2:])
        if module == "Oban":
            return frozenset(one for one in given[0] if one[1] != Record("Oban.Job"))
        return held.mixed(data | results) | kept

    def _ecto(self, call: ir.LibraryCall, given: list[Held]) -> Held:
        module, name, _ = call.target
        first = given[0] if given else NOTHING
        if module == "Ecto.Multi":
            return self._multi(call, given)
        if name in ("transaction", "transact", "checkout"):
            value = self._applied(first, []) | self._applied(first, [NOTHING])
            done = held.under(("ok", 1), value) if name == "transaction" else value
            changes = self._part(first, _CHANGES)
            return done | held.under(("ok", 1), changes) | _failed(held.mixed(changes) | UNKNOWN)
        inside = held.mixed(first - _closures_of(first)) | UNKNOWN
        subject = first if name == "prepare_changes" else inside
        if name in ("cast_assoc", "cast_embed"):
            subject = self._part(first, _key(call.args[1]))
        called = [] if name.startswith(_ONLY_STORING) else closures(held.together(given[1:]))
        made = held.together(
            self._enter(one, [subject, *[UNKNOWN] * len(one.params)]) for one in called
        )
        if module == "Ecto.Changeset":
            if name in _LOOKUPS:
                return self._part(first, _key(call.args[1]))
            kept = NOTHING
            if name == "prepare_changes":
                kept = held.under(_STEPS, _closures_of(given[1]))
            elif name == "merge":
                kept = given[1]
            elif name in ("cast_assoc", "cast_embed"):
                kept = held.under(_key(call.args[1]), subject | made)
            elif name in ("put_assoc", "put_embed", "put_change"):
                related = self._part(first, _key(call.args[1]) or "") | held.together(given[2:])
                kept = held.under(_key(call.args[1]), related)
            elif name == "change":
                kept |= held.together(given[1:]) | held.under(
                    None, self._part(given[-1], (None, 1))
                )
            return held.mixed(first) if name.startswith(("apply_action", "fetch")) else first | kept
        if name in reads.NAMES:
            schema = reads.struct_given(call)
            return held.just(Record(schema)) if schema else _anywhere(reads.loaded(call))
        if name == "insert_all":
            schema = module_named(call.args[0])
            return held.under((None, 1), held.just(Record(schema)) if schema else NOTHING)
        if name == "build_assoc":
            return self._part(first, _key(call.args[1]))
        if name in writes.NAMES and not name.endswith(("!", "preload", "reload")):
            return held.under((None, 1), first)
        return first if name in writes.NAMES else NOTHING

    def _multi(self, call: ir.LibraryCall, given: list[Held]) -> Held:
        assert self._current is not None
        name, own = call.target.name, held.just(Multi(self._current.ref))
        if name in ("new", "append", "prepend"):
            return own | held.together(given)
        start = int(isinstance(call.args[0], ir.Atom))  # An Oban's name may come first.
        multi, *given = given[start:]
        changes = self._part(multi, _CHANGES)
        steps = held.under(_STEPS, _closures_of(held.together(given)))
        if name == "merge":
            return own | multi | steps | self._applied(given[0], [changes])
        if name == "run":
            value = self._part(self._applied(given[1], [NOTHING, changes]), ("ok", 1))
        elif name == "write":
            record = self._applied(given[2], [changes]) | given[2].difference(
                _closures_of(given[2])
            )
            value = self._part(self._applied(given[3], [record]), ("ok", 1))
            steps |= held.under(_STEPS, _closures_of(record))
        else:
            self._applied(given[1], [changes])
            value = given[1] if name == "put" else NOTHING
        done = held.under(_CHANGES, held.under(_key(call.args[start + 1]), value))
        return own | multi | steps | done


def _anywhere(schemas: Iterable[str]) -> Held:
    return held.mixed(held.just(*map(Record, schemas)))


def closures(value: Held) -> list[ir.Closure]:
    return [thing for _, thing in value if isinstance(thing, ir.Closure)]


def _closures_of(value: Held) -> Held:
    return frozenset(one for one in value if isinstance(one[1], ir.Closure))


def _failed(value: Held) -> Held:
    return held.together(held.under(("error", position), value) for position in (1, 2, 3))


def _entries(entries: tuple[tuple[ir.Expr, ir.Expr], ...], given: list[Held]) -> Held:
    values = zip(entries, given[1::2], strict=True)
    return held.together(held.under(_key(key), one) for (key, _), one in values)


def _tag(value: Node) -> str | None:
    return value.name if isinstance(value, ir.Atom) else None


def _key(value: ir.Expr) -> str | None:
    return repr(value.value) if isinstance(value, ir.Literal) else _tag(value)

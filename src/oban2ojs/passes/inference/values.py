"""Copies the expressions of one function, each with its type."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, TypeAlias

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import JOB_TIMES, NODES, operands
from oban2ojs.ir.rewrite import changed, copied, with_type
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import conditions, lattice, library_types, operator_types, parts
from oban2ojs.passes.inference.collection_types import Arguments
from oban2ojs.passes.inference.lattice import join, union

# What tests and assignments have shown of variables at one place. None where no run can get.
Facts: TypeAlias = dict[ir.Var, Type] | None

_LITERALS: dict[type, Type] = {float: ty.FLOAT, str: ty.TEXT, bytes: ty.BINARY}
_SINGLES: dict[object, Type] = {None: ty.NIL, True: ty.TRUE, False: ty.FALSE}
_JOB_FIELDS: dict[str, Type] = {
    **dict.fromkeys(("attempt", "max_attempts", "priority"), ty.INT),
    **dict.fromkeys(("id", "queue", "worker"), ty.TEXT),
    **dict.fromkeys(JOB_TIMES, ty.UTC_DATETIME),
    "meta": ty.Dict(ty.TEXT, ty.JSON),
    "tags": ty.List(ty.TEXT),
}


class World(Protocol):
    """All that lies outside one function. It hears only of code that can run."""

    def model(self, name: str) -> ir.Model | None: ...

    def result(self, call: ir.Call | ir.PortCall | ir.CastJob) -> Type: ...

    def struct(self, name: str, fields: dict[str, Type]) -> Type:
        """The type of a struct that is given these fields."""

    def constant(self, read: ir.Constant, value: ir.Expr) -> ir.Constant:
        """What stands for a constant whose value has been given its type."""


def constant_type(node: ir.Literal | ir.Atom) -> Type:
    if isinstance(node, ir.Atom):
        return ty.Named(node.name)
    if type(node.value) is int:
        return operator_types.integer(node.value)
    return _LITERALS.get(type(node.value)) or _SINGLES[node.value]


def merged(one: Facts, other: Facts) -> Facts:
    """What holds after either."""
    if one is None or other is None:
        return other if one is None else one
    return {var: join(type, other[var]) for var, type in one.items() if var in other}


class Values(ABC):
    def __init__(self, world: World) -> None:
        self.world = world
        self.facts: Facts = {}
        self.has_grown = False  # a variable's type, since it was read
        self.refuted: list[ir.Expr] = []  # values whose types rule out what the code tests for
        self._copies: dict[ir.Var, ir.Var] = {}
        self._read: set[ir.Var] = set()
        self._closures: dict[ir.Var, ir.Closure] = {}  # as written, by the copy that holds each

    @abstractmethod
    def closure(self, node: ir.Closure) -> ir.Closure: ...

    def start(self) -> None:
        self.facts, self.has_grown, self.refuted = {}, False, []
        self._read.clear()

    def variable(self, var: ir.Var) -> ir.Var:
        if (copy := self._copies.get(var)) is None:
            copy = self._copies[var] = ir.Var(
                var.name, var.kind, var.uses, var.captured, var.mutable, var.synthetic, NEVER
            )
        return copy

    def give(self, var: ir.Var, type: Type) -> None:
        """`var` is a copy, which may hold a value of this type."""
        if self.facts is not None and (wider := lattice.bounded(join(var.type, type))) != var.type:
            var.type = wider
            self.has_grown |= var in self._read

    def hold_closure(self, var: ir.Var, node: ir.Closure) -> ir.Closure:
        """Its parameters take their types from the places that read the variable."""
        self._closures[var] = node
        closure = self.closure(node)
        var.type = closure.type
        return closure

    def held(self, var: ir.Var) -> Type:
        self._read.add(var)
        return self.facts.get(var, var.type) if self.facts else var.type

    def value(self, node: ir.Expr) -> ir.Expr:
        match node:
            case ir.Var():
                self._escape(self._closures.get(self.variable(node)))
                return self._read_of(self.variable(node))
            case ir.Constant():
                return self.world.constant(node, self.value(node.value))
            case ir.Closure():
                self._escape(node)
                return self.closure(node)
            case ir.Logic() | ir.Not() | ir.Truthy() | ir.Attempt():
                before = self.facts
                test, _, _ = self.test(node)
                self.facts = before
                return test
            case ir.JobField(job) | ir.JobStruct(job) | ir.CastJob(job):
                copy: ir.Expr = changed(node, job=self.variable(job))
            case ir.LibraryCall(_, args) | ir.Apply(_, args):
                self._verdict(call := self._call(node, args))
                return call
            case _:
                copy = copied(node, self._inside)
        is_reached = all(one.type != NEVER for one in operands(copy))
        self._verdict(copy)
        return with_type(copy, self._type(copy) if is_reached else NEVER)

    def _inside(self, part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(self._inside, part))
        return self.value(part) if type(part) in NODES else part

    def _read_of(self, var: ir.Var) -> ir.Expr:
        type = self.held(var)
        return var if type == var.type else with_type(ir.Narrowed(var), type)

    def _escape(self, closure: ir.Closure | None) -> None:
        """Code that is not in sight may call it with anything."""
        for param in closure.params if closure else ():
            self.give(self.variable(param), ANY)

    def _call(self, node: ir.LibraryCall | ir.Apply, args: tuple[ir.Expr, ...]) -> ir.Expr:
        """A closure among the operands is typed for the values that it is called with."""
        written = [node.function, *args] if isinstance(node, ir.Apply) else list(args)
        closures = {at: found for at, one in enumerate(written) if (found := self._closure_in(one))}
        values = [one if at in closures else self.value(one) for at, one in enumerate(written)]
        applied: set[int] = set()

        def apply(at: int, *given: Type) -> Type:
            if at not in closures or len(closures[at].params) != len(given):
                held = values[at].type
                fits = isinstance(held, ty.Function) and set(held.params) <= {ANY}
                return held.result if isinstance(held, ty.Function) and fits else ANY
            applied.add(at)
            for param, type in zip(closures[at].params, given, strict=True):
                self.give(self.variable(param), type)
            one = written[at]
            values[at] = (
                self._read_of(self.variable(one))
                if isinstance(one, ir.Var)
                else self.closure(closures[at])
            )
            made = values[at].type
            return made.result if isinstance(made, ty.Function) else NEVER

        if any(one.type == NEVER for one in values):
            type: Type = NEVER
        elif isinstance(node, ir.Apply):
            type = apply(0, *(one.type for one in values[1:]))
        elif node.type is not ANY:
            type = node.type  # A compiled query knows what it selects.
        else:
            given = Arguments(values, apply, self.world.model)
            type = lattice.bounded(library_types.result(node.target, given))
            self._note_change(node.target, values)
        for at in closures.keys() - applied:
            values[at] = self.value(written[at])
        if isinstance(node, ir.Apply):
            return changed(node, function=values[0], args=tuple(values[1:]), type=type)
        return changed(node, args=tuple(values), type=type)

    def _closure_in(self, value: ir.Expr) -> ir.Closure | None:
        if isinstance(value, ir.Var):
            return self._closures.get(self.variable(value))
        return value if isinstance(value, ir.Closure) else None

    def _note_change(self, target: ir.Ref, args: list[ir.Expr]) -> None:
        """The result's type forgets the struct, but a later pattern may find it again."""
        match target[:2], [one.type for one in args]:
            case ("Map", "put" | "replace" | "replace!"), [whole, ty.Named(name), type]:
                self._updated(whole, {name: type})
            case ("Map", "merge"), [whole, ty.Record(fields, False)]:
                self._updated(whole, dict(fields))

    def _type(self, node: ir.Expr) -> Type:
        match node:
            case ir.Literal() | ir.Atom():
                return constant_type(node)
            case ir.Interpolation():
                return ty.TEXT
            case ir.BinaryOf():
                return ty.BINARY
            case ir.TupleOf(items):
                return ty.Tuple(tuple(one.type for one in items))
            case ir.ListOf(items, tail):
                more = parts.items(tail.type) if tail else NEVER
                return ty.List(join(union(one.type for one in items), more))
            case ir.MapOf(entries, struct):
                if struct is None:
                    return parts.map_of([(parts.key_of(k), one.type) for k, one in entries])
                return self._struct(struct, _fields(entries))
            case ir.MapUpdate(base, entries):
                return self._update(base.type, entries)
            case ir.Field(subject, name):
                is_call = any(
                    isinstance(c, ty.Named) or c is ty.ATOM for c in lattice.cases(subject.type)
                )
                found = parts.fetched(self.world.model, subject.type, ty.Named(name))
                return ANY if is_call or found == NEVER else found
            case ir.JobField(job, "args"):
                held = self.held(job)
                return held.args if isinstance(held, ty.Job) else ANY
            case ir.JobField(_, name):
                return _JOB_FIELDS.get(name, ANY)
            case ir.Binary(operator, left, right):
                return operator_types.operation(operator, left, right)
            case ir.Default(value, fallback):
                if lattice.falsy(value.type) == NEVER:
                    self._refute(value)
                return join(lattice.truthy(value.type), fallback.type)
            case ir.Call() | ir.PortCall() | ir.CastJob():
                return NEVER if self.facts is None else self.world.result(node)
        return ANY

    def _struct(self, name: str, fields: dict[str, Type]) -> Type:
        if name == ty.NOT_LOADED.name:
            return ty.NOT_LOADED
        if self.facts is None or not self.world.model(name):
            return ty.Opaque(name, ANY)
        return self.world.struct(name, fields)

    def _update(self, base: Type, entries: tuple[tuple[ir.Expr, ir.Expr], ...]) -> Type:
        fields = _fields(entries)
        structs = self._updated(base, fields) if len(fields) == len(entries) else NEVER
        others = lattice.keep(base, lambda c: structs == NEVER or not isinstance(c, ty.Struct))
        for key, value in entries:
            others = parts.with_entry(others, parts.key_of(key), value.type)
        return join(structs, others)

    def _updated(self, whole: Type, fields: dict[str, Type]) -> Type:
        structs = (case for case in lattice.cases(whole) if isinstance(case, ty.Struct))
        return union(self._struct(one.name, fields) for one in structs)

    def _refute(self, value: ir.Expr) -> None:
        # The args are a map whatever the inserts send.
        if self.facts is not None and not isinstance(value.type, ty.Args):
            self.refuted.append(value)

    def _verdict(self, value: ir.Expr) -> conditions.Verdict | None:
        found = conditions.verdict(self.world.model, value)
        if found and (found.if_true == NEVER) != (found.if_false == NEVER):
            self._refute(found.subject)
        return found

    def test(self, node: ir.Expr) -> tuple[ir.Expr, Facts, Facts]:
        """The test with its types, and the facts for where it holds and where it does not."""
        before = self.facts
        match node:
            case ir.Not(operand):
                inner, failed, passed = self.test(operand)
                return changed(node, operand=inner, type=ty.BOOLEAN), passed, failed
            case ir.Attempt(operand):
                inner, passed, _ = self.test(operand)
                return changed(node, test=inner, type=ty.BOOLEAN), passed, before
            case ir.Logic(operator, left, right):
                first, passed, failed = self.test(left)
                self.facts = passed if operator == "and" else failed
                second, then_passed, then_failed = self.test(right)
                self.facts = before
                both = changed(node, left=first, right=second, type=ty.BOOLEAN)
                if operator == "and":
                    return both, then_passed, merged(failed, then_failed)
                return both, merged(passed, then_passed), then_failed
            case ir.Truthy(operand):
                test: ir.Expr = changed(node, operand=self.value(operand), type=ty.BOOLEAN)
            case _:
                test = self.value(node)
        found = self._verdict(test)
        if found is None or before is None:
            is_reached = test.type != NEVER
            return test, before if is_reached else None, before if is_reached else None
        return (
            test,
            self.knowing(found.subject, found.if_true),
            self.knowing(found.subject, found.if_false),
        )

    def knowing(self, subject: ir.Expr, type: Type) -> Facts:
        """The facts, and that a value has this type."""
        if self.facts is None or type == NEVER:
            return None
        var = subject.var if isinstance(subject, ir.Narrowed) else subject
        return {**self.facts, var: type} if isinstance(var, ir.Var) else self.facts


def _fields(entries: tuple[tuple[ir.Expr, ir.Expr], ...]) -> dict[str, Type]:
    return {key.name: value.type for key, value in entries if isinstance(key, ir.Atom)}

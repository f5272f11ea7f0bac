"""What the printer knows at one point of a method, which each form is a function of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import cleandoc

from oban2ojs import ir
from oban2ojs.emit.go import holding, literals, shapes, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.app import App
from oban2ojs.emit.go.args import ArgsStruct
from oban2ojs.emit.go.models import Field
from oban2ojs.emit.go.naming import FIXED
from oban2ojs.emit.go.shapes import Shape, Split
from oban2ojs.emit.go.symbols import Symbols
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

# What a closure's Return becomes once the closure is the body of a loop.
Turn = Callable[[ir.Expr], go.Block]


class Scope(ABC):
    def __init__(self, module: str, symbols: Symbols, app: App) -> None:
        self.module, self.symbols, self.app = module, symbols, app
        self.holder = symbols.models.holder
        self.receiver = go.Variable("w", symbols.receiver_type(module), FIXED)
        self.context = go.Variable("ctx", go.CONTEXT, FIXED)
        self.bound: dict[ir.Var, go.Expr] = {}
        self.splits: dict[ir.Var, Split] = {}  # these are not in `bound`
        # Models that the enclosing blocks have made of variables which hold Elixir values.
        self.views: dict[ir.Var, go.Variable] = {}
        # The errors whose reasons these are, with their tags.
        self.reasons: dict[go.Expr, tuple[str, go.Expr]] = {}
        # For the job's args, if the method has them as a struct too.
        self.typed_args: dict[go.Expr, tuple[go.Variable, ArgsStruct]] = {}
        self.job_args: dict[ir.Var, go.Expr] = {}
        # What must stand before the statement now being translated.
        self.preamble: go.Block = []
        self.can_hoist = True  # not in a guard, where nothing can stand before
        self._is_apart = False
        # Go variables that nothing assigns again, so that several of the IR's may share one.
        self.stable: set[go.Expr] = set()
        self.constants: dict[ir.Constant, go.Variable] = {}  # those that the method declares
        self.caught: list[go.Variable] = []  # by each enclosing `catch`
        self.shape = shapes.UNTYPED  # of the innermost Go function
        self.turn: Turn | None = None
        self.may_be_rescued = True  # an error that is returned here

    @abstractmethod
    def typed(self, node: ir.Expr) -> go.Expr:
        """The value, in whichever Go type it comes."""

    @abstractmethod
    def block(self, statements: ir.Block) -> go.Block: ...

    @abstractmethod
    def closure(self, node: ir.Closure, parameters: list[str], shape: Shape) -> go.Expr:
        """The first of `parameters` may be the context's type."""

    @abstractmethod
    def assign(self, var: ir.Var, node: ir.Expr) -> go.Block: ...

    @abstractmethod
    def test(self, node: ir.Expr) -> go.Expr: ...

    def value(self, node: ir.Expr) -> go.Expr:
        """The value as the library takes it."""
        return holding.term(self.typed(node))

    def converted(self, node: ir.Expr, wanted: str) -> go.Expr:
        item = holding.item_of(wanted)
        if isinstance(node, ir.ListOf) and node.tail is None and item not in (None, go.ANY):
            assert item
            items = self.ordered(partial(self.converted, one, item) for one in node.items)
            return go.Composite(wanted, items)
        if isinstance(node, ir.MapOf) and (made := self.model(node, wanted)):
            return made
        return self._viewed(node, self.typed(node), wanted)

    def given(self, node: ir.Expr, wanted: str) -> go.Expr:
        """Like `converted`, for a taker that makes Elixir values of its `any`s by itself."""
        return self.typed(node) if wanted == go.ANY else self.passed(node, wanted)

    def passed(self, node: ir.Expr, wanted: str) -> go.Expr:
        """Like `converted`, for a parameter, a result or a field, where nil has that type too."""
        is_empty = isinstance(node, ir.ListOf) and not node.items and node.tail is None
        return go.NIL if is_empty and holding.item_of(wanted) else self.converted(node, wanted)

    def model(self, node: ir.MapOf, wanted: str) -> go.Expr | None:
        """A struct or a map that is written out with just the fields of that model."""
        if not isinstance(wanted, holding.Pointer):
            return None
        fields = self.fields_set(wanted, node.entries)
        is_same = node.struct == (None if wanted.is_record else wanted.struct)
        if (
            not is_same
            or not fields
            or len(fields) < len(self.symbols.models.fields[wanted.struct])
        ):
            return None
        given = [(field, item) for field, item in fields if not self._is_unset(field, item)]
        items = self.ordered(partial(self.passed, item, field.held) for field, item in given)
        return go.Composite(wanted, items, [go.Name(field.name) for field, _ in given])

    def _is_unset(self, field: Field, value: ir.Expr) -> bool:
        """Such a field is left out, which leaves a `has_many` not loaded."""
        if facts.is_not_loaded(value):
            return isinstance(field.held, holding.Many) or value in self.symbols.unread_associations
        return isinstance(value, ir.Literal) and value.value is None

    def fields_set(
        self, model: holding.Pointer, entries: tuple[tuple[ir.Expr, ir.Expr], ...]
    ) -> list[tuple[Field, ir.Expr]] | None:
        """None unless each entry is for another field, and is sure to fit it."""
        fields = dict(self.symbols.models.fields[model.struct])
        found = []
        for key, item in entries:
            field = fields.pop(key.name, None) if isinstance(key, ir.Atom) else None
            if not field or not lattice.fits(item.type, field.type):
                return None
            found.append((field, item))
        return found

    def exact(self, node: ir.Expr) -> go.Expr:
        """Like `typed`, but as a model or one of Go's scalars wherever its type is one."""
        value, wanted = self.typed(node), self.holder(node.type)
        if value.type != go.ANY or value is go.NIL:
            return value
        if wanted in holding.SCALARS or isinstance(wanted, holding.Pointer):
            return self._viewed(node, value, wanted)
        return value

    def listed(self, node: ir.Expr) -> go.Expr:
        """Like `typed`, but a variable that is known to hold a list is a slice."""
        is_list = isinstance(node, ir.Var | ir.Narrowed) and self.holder(node.type) == go.LIST
        value = self.typed(node)
        is_boxed = value.type == go.ANY and value is not go.NIL
        return self._viewed(node, value, go.LIST) if is_list and is_boxed else value

    def _viewed(self, node: ir.Expr, value: go.Expr, wanted: str) -> go.Expr:
        """Converts the value. A variable that is read again is converted once for the block."""
        converted = holding.convert(value, wanted)
        var = node.var if isinstance(node, ir.Narrowed) else node
        is_costly = value.type == go.ANY and (
            isinstance(wanted, holding.Native) or wanted == go.LIST
        )
        is_certain = self.can_hoist and not self._is_apart and wanted == self.holder(node.type)
        if (
            not isinstance(var, ir.Var)
            or var.mutable
            or var.uses < 2
            or not (is_costly and is_certain)
        ):
            return converted
        self.views[var] = go.Variable(literals.unexported(var.name), wanted)
        self.preamble.append(go.Define([self.views[var]], converted))
        return self.views[var]

    def each(self, nodes: Iterable[ir.Expr]) -> list[go.Expr]:
        return self.ordered(partial(self.value, node) for node in nodes)

    def ordered(self, operands: Iterable[Callable[[], go.Expr]]) -> list[go.Expr]:
        """If one needs statements before it, the earlier ones are evaluated before those."""
        made = [(operand(), len(self.preamble)) for operand in operands]
        results = [value for value, _ in made]
        for at, (value, end) in reversed(list(enumerate(made))):
            if not go.is_pure(value) and not all(map(_is_harmless, self.preamble[end:])):
                name = value.gives or value.name if isinstance(value, go.Call) else ""
                results[at] = variable = go.Variable(name or "value", value.type)
                self.preamble.insert(end, go.Define([variable], value))
        return results

    def apart(self, make: Callable[[], go.Expr]) -> tuple[go.Block, go.Expr]:
        """A value that may not be evaluated at all, with the statements that it needs first."""
        outer = self.preamble, self._is_apart
        self.preamble, self._is_apart = [], True
        value, before = make(), self.preamble
        self.preamble, self._is_apart = outer
        return before, value

    def guard(self, node: ir.Expr) -> go.Expr:
        with self.in_place():
            return self.test(node)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        outer, self.can_hoist = self.can_hoist, False
        yield
        self.can_hoist = outer

    @contextmanager
    def giving(self, shape: Shape, turn: Turn | None = None) -> Iterator[None]:
        outer = self.shape, self.turn, self.can_hoist
        self.shape, self.turn, self.can_hoist = shape, turn, True
        yield
        self.shape, self.turn, self.can_hoist = outer

    def declare(self, var: ir.Var, type: str = go.ANY) -> go.Variable:
        name = literals.unexported(var.name)
        variable = go.Variable(name, go.JOB if var.kind is ir.Kind.JOB else type, var.name)
        self.bound[var] = variable
        self.splits.pop(var, None)
        return variable

    def define(self, var: ir.Var, value: go.Expr) -> go.Block:
        """Declares a variable, as a model or a scalar if that is what it holds."""
        wanted, value = self.holder(var.type), settled(value, var.type)
        is_plain = wanted in (*holding.SCALARS, holding.TIME, holding.SET, *holding.PRINTABLE)
        is_better = holding.has_model(wanted) or (is_plain and not var.synthetic)
        if value.type in (go.ANY, go.LIST) and value is not go.NIL and is_better:
            value = holding.convert(value, wanted)
        if value in self.stable:
            self.splits.pop(var, None)
            self.bound[var] = value
            return []
        variable = self.declare(var, value.type)
        if value in self.reasons:
            self.reasons[variable] = self.reasons[value]
        if value in self.typed_args:
            self.typed_args[variable] = self.typed_args[value]
        return [go.Define([variable], value)]

    def split_of(self, node: ir.Expr) -> Split | None:
        var = node.var if isinstance(node, ir.Narrowed) else node
        split = self.splits.get(var) if isinstance(var, ir.Var) else None
        return split and split.narrowed(node.type)

    def give_error(self, err: go.Expr) -> go.Statement:
        if not self.shape.held:
            return go.Simple("return", err)
        return go.Simple("return", go.Values([holding.zero(self.shape.held), err]))

    def fail(self, err: go.Expr) -> go.Statement:
        """Raises. A function that the library calls as an Elixir function can only panic."""
        return self.give_error(err) if self.shape.raises else go.panic(err)

    def look(self, turn: ir.Function | ir.Loop | ir.Closure) -> go.Block:
        if turn not in self.symbols.stops.turns:
            return []
        if self.may_be_rescued or not self.shape.raises:
            return [self.stop_if_done()]
        err = go.Variable("err", holding.ERROR)
        looked = go.Define([err], go.Call(go.Postfix(self.context, ".Err"), [], err.type))
        return [go.If(go.Binary("!=", err, go.NIL), [self.give_error(err)], init=looked)]

    def stop_if_done(self) -> go.Statement:
        return go.Simple("", go.call("ex.StopIfDone", self.context))

    def look_first(self) -> None:
        """Once, however many calls of the statement ask for it."""
        match self.preamble:
            case [*_, go.Simple(value=go.Call(function=go.Name(text="ex.StopIfDone")))]:
                return
        self.preamble.append(self.stop_if_done())

    def not_ported(self, what: str, source: str) -> go.Expr:
        self.preamble += [go.Comment(f"TODO: port this by hand.\n{cleandoc(source)}")]
        return go.call("ex.NotPorted", values.string(what), pure=True)


def settled(value: go.Expr, type: ty.Type) -> go.Expr:
    """Without the wrapper for nil or for an unloaded association, if its type rules those out."""
    held = value.type
    if type == ty.NEVER or holding.may_be(type, ty.NIL):
        return value
    if isinstance(held, holding.Nullable):
        return holding.convert(value, held.item)
    if isinstance(held, holding.Many) and not holding.may_be(type, ty.NOT_LOADED):
        return holding.convert(value, holding.slice_of(held.item))
    return value


def _is_harmless(statement: go.Statement) -> bool:
    match statement:
        case go.Define(value=value):
            return value is None or go.is_pure(value)
        case go.Simple(value=go.Call(function=go.Name(text="ex.StopIfDone"))) | go.Comment():
            return True
    return False

"""Reads and library calls that need no library, once the Go types of their operands are known."""

from functools import partial

from oban2ojs import ir
from oban2ojs.emit.go import constants, holding, lists, literals, logic, sets, texts, times, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.scope import Scope, settled
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.inference.conditions import verdict

_PRINTED_ALIKE = lattice.union([ty.INTEGER, ty.BINARY, ty.BOOLEAN, ty.ATOM])


def field(scope: Scope, node: ir.Field) -> go.Expr:
    subject = scope.exact(node.subject)
    held = subject.type
    fields = scope.symbols.models.fields[held.struct] if isinstance(held, holding.Pointer) else {}
    if found := fields.get(node.name):
        if is_present(node.subject.type):
            return settled(go.Postfix(subject, f".{found.name}", found.held), node.type)
        getter = go.Call(go.Postfix(subject, f".{found.getter}"), [], found.held)
        getter.name = literals.unexported(node.name)
        return settled(getter, node.type)
    read = go.call("ex.Field", holding.term(subject), values.string(node.name))
    read.name = literals.unexported(node.name)
    return read


def update(scope: Scope, node: ir.MapUpdate) -> go.Expr | None:
    """A changed copy of a model."""
    held = scope.holder(node.base.type)
    if (
        not isinstance(held, holding.Pointer)
        or not is_present(node.base.type)
        or not scope.can_hoist
    ):
        return None
    fields = scope.fields_set(held, node.entries)
    if not fields:
        return None
    base, *items = scope.ordered(
        partial(scope.converted, *one)
        for one in [(node.base, held), *((item, field.held) for field, item in fields)]
    )
    changed = go.Variable("changed", held.removeprefix("*"))
    scope.preamble.append(go.Define([changed], go.Prefix("*", base, changed.type)))
    for (one, _), item in zip(fields, items, strict=True):
        scope.preamble.append(go.SetField(changed, one.name, item))
    return go.Prefix("&", changed, held)


def is_present(type: ty.Type) -> bool:
    return not holding.may_be(type, ty.NIL) and not holding.may_be(type, ty.NOT_LOADED)


def library_call(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """None, with nothing evaluated, if the library must be called."""
    module, name, _ = node.target
    held = scope.holder(node.args[0].type) if node.args else ""
    match module, name, node.args:
        case "Date", "to_string" | "to_iso8601", (date,) if date.type is ty.DATE:
            return text(scope.converted(date, held))[0]
        case "Access" | "Map", "get", (subject, ir.Literal(str(key)), *rest):
            return _arg(scope, subject, key, rest)
        case "Kernel", "is_nil", (operand,):
            return logic.is_exactly(scope.typed(operand), go.NIL)
        case "Kernel", _, (operand, *_) if name in facts.TYPE_TESTS:
            return _type_test(scope, node)
        case "Kernel", "-", (operand,) if held == go.INT and node.type is ty.INT:
            if isinstance(operand, ir.Constant):
                return go.Prefix("-", scope.converted(operand, go.INT), go.INT)
        case "Kernel", "byte_size", (operand,) if held == go.STRING:
            return go.call("len", scope.converted(operand, go.STRING), type=go.INT, pure=True)
        case "Kernel", "to_string", (operand,):
            return values.concatenation(text(scope.exact(operand), operand.type))
        case ("Integer", "to_string", (operand,)) | ("Kernel", "inspect", (operand,)) if (
            held == go.INT
        ):
            return values.concatenation(text(scope.converted(operand, go.INT)))
        case "Kernel", "inspect", (operand,):
            return go.call("ex.Inspect", scope.typed(operand), type=go.STRING)
        case "Atom", "to_string", (operand,) if held == go.ATOM:
            return go.call(go.STRING, scope.converted(operand, held), type=go.STRING, pure=True)
        case "MapSet", _, _:
            return sets.library_call(scope, node)
        case "String", _, _:
            return texts.library_call(scope, node)
        case ":timer", _, (_,) if constants.is_duration(node) and node.type is ty.INT:
            return holding.milliseconds(scope.converted(node.args[0], go.INT), name)
        case "NaiveDateTime", "utc_now", () if node.type is ty.NAIVE_DATETIME:
            now = go.call("model.Now", type=holding.TIME)
            return go.Call(go.Name("model.NaiveOf"), [now], scope.holder(node.type), gives="now")
        case "DateTime", "utc_now", () if node.type is ty.UTC_DATETIME:
            return go.Call(go.Name("model.Now"), [], holding.TIME, gives="now")
        case "Date", "utc_today", () if node.type is ty.DATE:
            return go.Call(go.Name("model.Today"), [], scope.holder(ty.DATE), gives="today")
    if held in holding.MOMENTS:
        return times.library_call(scope, node)
    is_list = holding.item_of(held) or isinstance(held, holding.Many)
    return lists.library_call(scope, node) if is_list else None


def _type_test(scope: Scope, node: ir.LibraryCall) -> go.Expr | None:
    """Where the operand's type passes it, or fails it only with nil."""
    operand = node.args[0]
    found = verdict(scope.symbols.models.of, node)
    if not found or lattice.is_unknown(operand.type):
        return None
    if found.if_false == ty.NEVER and facts.is_pure(operand):
        return go.TRUE
    if found.if_false == ty.NIL and not holding.may_be(found.if_true, ty.NIL):
        return logic.negate(logic.is_exactly(scope.typed(operand), go.NIL))
    return None


def _arg(scope: Scope, subject: ir.Expr, key: str, fallback: list[ir.Expr]) -> go.Expr | None:
    if not isinstance(subject, ir.Var | ir.JobField) or subject in scope.symbols.unnamed:
        return None
    variable, struct = scope.typed_args.get(scope.typed(subject), (None, None))
    if not variable or not struct or key not in struct.fields:
        return None
    arg = struct.fields[key]
    match fallback:
        case [] | [ir.Literal(None)]:
            return arg.value(variable)
        case [
            ir.Literal() | ir.Atom() | ir.Constant() | ir.ListOf((), None) | ir.MapOf(()) as other
        ]:
            return (
                arg.value_or(variable, scope.value(other))
                if facts.is_pure(_defined(other))
                else None
            )
    return None


def _defined(value: ir.Expr) -> ir.Expr:
    return value.value if isinstance(value, ir.Constant) else value


def text(value: go.Expr, type: ty.Type = ty.ANY) -> list[go.Expr]:
    """Strings that add up to `to_string(value)`."""
    held = value.type
    if held == go.STRING:
        return logic.terms(value, "+")
    if held == go.INT:
        return [go.call("strconv.Itoa", value, type=go.STRING, pure=True)]
    if isinstance(held, holding.Enum) or (held == go.ATOM and not go.is_constant(value)):
        return [go.call(go.STRING, value, type=go.STRING, pure=True)]
    if isinstance(held, holding.Nullable) and held.item == go.STRING:
        return [go.Postfix(value, ".V", go.STRING)]
    if isinstance(held, holding.Nullable) or held in holding.PRINTABLE:
        return [go.Call(go.Postfix(value, ".String"), [], go.STRING, pure=True)]
    if held in (go.ANY, go.BOOL) and type != ty.NEVER and lattice.fits(type, _PRINTED_ALIKE):
        return [go.call("fmt.Sprint", value, type=go.STRING, pure=True)]
    return [go.call("ex.Text", holding.term(value), type=go.STRING)]


def default(value: go.Expr, fallback: go.Expr) -> go.Expr:
    """`value || fallback`."""
    held = value.type
    if isinstance(held, holding.Nullable) and held.item == fallback.type != go.BOOL:
        return go.Call(go.Postfix(value, ".Or"), [fallback], held.item, pure=True)
    if isinstance(held, holding.Pointer | holding.Enum) and held == fallback.type:
        return go.call("cmp.Or", value, fallback, type=held, pure=True)
    return go.call("ex.Or", holding.term(value), holding.term(fallback), pure=True)

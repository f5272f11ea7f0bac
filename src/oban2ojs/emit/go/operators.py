"""Elixir's operators, as Go's own where the two agree and as calls into `ex` where they do not."""

from oban2ojs import ir
from oban2ojs.emit.go import holding, logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.ir import facts
from oban2ojs.passes import operators as native
from oban2ojs.stdlib import library

RESULTS = {
    "any": go.ANY,
    "bool": go.BOOL,
    "int": go.INT,
    "float": go.FLOAT,
    "string": go.STRING,
    "binary": go.STRING,
    "list": go.LIST,
}
_GO = native.Target(
    has_big_integers=False, mixes_numbers=False, orders_by_bytes=True, compares_collections=False
)
_HELD = {
    go.BOOL: ir.Kind.BOOLEAN,
    go.INT: ir.Kind.INTEGER,
    go.FLOAT: ir.Kind.FLOAT,
    go.STRING: ir.Kind.STRING,
    go.ATOM: ir.Kind.ATOM,
}
_COMPARABLE = (go.BOOL, go.INT, go.STRING)
_FINDABLE = (go.STRING, go.INT, go.ATOM, "null.Int", "null.String")
# Up to this many constants, `x in [a, b]` reads better as `x == a || x == b`.
SHORT_LIST = 3


def library_call(target: ir.Ref, arguments: list[go.Expr]) -> go.Expr:
    """`arguments` start with the context, if the function takes it."""
    kernel = target.name if target.module == "Kernel" and target.arity == 1 else None
    if kernel == "not" and arguments[0].type == go.BOOL:
        return logic.negate(arguments[0])
    if kernel == "length" and arguments[0].type == go.LIST:
        return go.call("len", arguments[0], type=go.INT, pure=True)
    entry = library.entry(target)
    pure = kernel in facts.TYPE_TESTS or (
        target.module == "Kernel" and target.name in facts.COMPARISONS
    )
    name = f"{entry.go_package}.{entry.go_name}"
    gives = "items" if entry.result == "list" else "value"
    # An operator or `x[key]` is no stage of a pipeline.
    is_stage = target.module not in ("Kernel", "Access")
    return go.Call(go.Name(name), arguments, RESULTS[entry.result], pure, gives=gives * is_stage)


def binary(operator: str, left: go.Expr, right: go.Expr) -> go.Expr:
    if opposite := native.negated(operator):
        return logic.negate(binary(opposite, left, right))
    match operator:
        case "==" | "===" if test := _equality(operator, left, right):
            return test
        case "<>" if left.type == right.type == go.STRING:
            return values.concatenation(logic.terms(left, "+") + logic.terms(right, "+"))
        case "in" if isinstance(right, go.Composite) and _is_short_choice(left, right):
            return logic.either(*(logic.is_exactly(left, item) for item in right.items))
        case "in" if holding.item_of(right.type) == left.type in _FINDABLE:
            if go.is_pure(left) or go.is_pure(right):
                return go.call("slices.Contains", right, left, type=go.BOOL, pure=True)
        case _ if native.is_native(_GO, operator, _held(left).type, _held(right).type):
            return go.Binary(operator, left, right)
    return library_call(ir.Ref("Kernel", operator, 2), [holding.term(left), holding.term(right)])


def _held(value: go.Expr) -> native.Operand:
    kind = _HELD.get(value.type, ir.Kind.ANY)
    return native.Operand(kind, go.is_constant(value), is_nil=value is go.NIL)


def _equality(operator: str, left: go.Expr, right: go.Expr) -> go.Expr | None:
    for other, known in ((left, right), (right, left)):
        if go.is_constant(known) and native.equality(_GO, operator, ir.Kind.ANY, _held(known)):
            return logic.is_exactly(other, known)
    for one, other in ((left, right), (right, left)):
        held = one.type
        is_comparable = isinstance(held, holding.Nullable) and held.item in _COMPARABLE
        if isinstance(held, holding.Enum) and other.type == held:
            return go.Binary("==", left, right)
        if is_comparable and isinstance(held, holding.Nullable) and other.type in (held, held.item):
            return go.Binary("==", holding.convert(left, held), holding.convert(right, held))
        # Go finds no value of another type equal to one of these, and neither does Elixir.
        if held == go.ANY and one is not go.NIL and other.type in (go.STRING, go.BOOL, go.ATOM):
            return go.Binary("==", left, right)
    # Go compares two variables only if they have one type.
    if left.type == right.type and native.equality(_GO, operator, _held(left).type, _held(right)):
        return go.Binary("==", left, right)
    return None


def _is_short_choice(value: go.Expr, choices: go.Composite) -> bool:
    is_plain = isinstance(value, go.Variable | go.Postfix) and go.is_pure(value)
    is_short = bool(holding.item_of(choices.type)) and 0 < len(choices.items) <= SHORT_LIST
    return is_plain and is_short and all(map(go.is_constant, choices.items))

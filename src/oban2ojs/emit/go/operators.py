"""Elixir's operators, as Go's own where the two agree and as calls into `ex` where they do not."""

from oban2ojs import ir
from oban2ojs.emit.go import logic, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.ir import facts
from oban2ojs.stdlib import library

_RESULTS = {
    "any": go.ANY,
    "bool": go.BOOL,
    "int": go.INT,
    "float": "float64",
    "string": go.STRING,
    "binary": go.STRING,
    "list": go.LIST,
}
_ORDERINGS = ("<", "<=", ">", ">=")
# Up to this many constants, `x in [a, b]` reads better as `x == a || x == b`.
_SHORT_LIST = 3


def library_call(target: ir.Ref, arguments: list[go.Expr]) -> go.Expr:
    """`arguments` start with the context, if the function takes it."""
    kernel = target.name if target.module == "Kernel" and target.arity == 1 else None
    if kernel == "is_nil":
        return logic.is_exactly(arguments[0], go.NIL)
    if kernel == "not" and arguments[0].type == go.BOOL:
        return logic.negate(arguments[0])
    if kernel == "to_string" and arguments[0].type == go.STRING:
        return arguments[0]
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
    return go.Call(go.Name(name), arguments, _RESULTS[entry.result], pure, gives=gives * is_stage)


def binary(operator: str, left: go.Expr, right: go.Expr) -> go.Expr:
    alike = left.type == right.type
    match operator:
        case "!=" | "!==":
            return logic.negate(binary("=" + operator[1:], left, right))
        case "==" | "===" if _is_exact(operator, right):
            return logic.is_exactly(left, right)
        case "==" | "===" if _is_exact(operator, left):
            return logic.is_exactly(right, left)
        case "==" | "===" if alike and left.type in (go.INT, go.STRING, go.ATOM):
            return go.Binary("==", left, right)
        case _ if operator in _ORDERINGS and alike and left.type in (go.INT, go.STRING):
            return go.Binary(operator, left, right)
        case "<>" if alike and left.type == go.STRING:
            return values.concatenation(text(left) + text(right))
        case "in" if isinstance(right, go.Composite) and _is_short_choice(left, right):
            return logic.either(*(logic.is_exactly(left, item) for item in right.items))
    return library_call(ir.Ref("Kernel", operator, 2), [left, right])


def text(value: go.Expr) -> list[go.Expr]:
    """Strings that add up to `to_string(value)`."""
    if value.type != go.STRING:
        return [go.call("ex.Text", value, type=go.STRING)]
    return logic.terms(value, "+")


def _is_exact(operator: str, value: go.Expr) -> bool:
    """Whether comparing with this is comparing exactly with a constant; `1 == 1.0` is not."""
    return go.is_constant(value) and (operator == "===" or value.type not in (go.INT, "float64"))


def _is_short_choice(value: go.Expr, choices: go.Composite) -> bool:
    is_plain = isinstance(value, go.Variable | go.Postfix) and go.is_pure(value)
    is_short = choices.type == go.LIST and 0 < len(choices.items) <= _SHORT_LIST
    return is_plain and is_short and all(map(go.is_constant, choices.items))

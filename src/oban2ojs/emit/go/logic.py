"""Building conditions that read simply, and that `go vet` does not call redundant or suspect."""

from functools import reduce

from oban2ojs.emit.go import holding
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.layout import one_line

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def both(*tests: go.Expr) -> go.Expr:
    return _join("&&", tests, neutral=go.TRUE, decisive=go.FALSE)


def either(*tests: go.Expr) -> go.Expr:
    return _join("||", tests, neutral=go.FALSE, decisive=go.TRUE)


def negate(test: go.Expr) -> go.Expr:
    if test is go.TRUE or test is go.FALSE:
        return go.FALSE if test is go.TRUE else go.TRUE
    match test:
        case go.Not():
            return test.operand
        case go.Binary(operator="&&"):
            return either(*map(negate, terms(test, "&&")))
        case go.Binary(operator="||"):
            return both(*map(negate, terms(test, "||")))
        case go.Binary():
            return go.Binary(_OPPOSITE[test.operator], test.left, test.right)
    return go.Not(test)


def truthy(value: go.Expr) -> go.Expr:
    held = value.type
    if held == go.BOOL:
        return value
    if value is go.NIL:
        return go.FALSE
    if isinstance(held, holding.Nullable) and held.item == go.BOOL:
        return go.Postfix(value, ".V", go.BOOL)
    if isinstance(held, holding.Nullable | holding.Pointer | holding.Enum):
        return negate(is_exactly(value, go.NIL))
    if held != go.ANY and not isinstance(held, holding.Many) and go.is_pure(value):
        return go.TRUE
    return go.call("ex.Truthy", holding.term(value), type=go.BOOL, pure=True)


def is_exactly(value: go.Expr, constant: go.Expr) -> go.Expr:
    """`===` with a constant. Go's `==` does that, and cannot panic, as the types must be equal."""
    if go.is_constant(value) and value.type == constant.type != go.FLOAT:
        return go.TRUE if one_line(value) == one_line(constant) else go.FALSE
    if value.type == constant.type == go.BOOL:
        return value if constant is go.TRUE else negate(value)
    if test := _native_is_exactly(value, constant):
        return test
    if value.type == constant.type:
        return go.Binary("==", value, constant)
    # Unboxed, the atom :ok would equal the untyped constant "ok", and 1.0 would equal 1.
    return go.Binary("==", holding.boxed(value), constant)


def _native_is_exactly(value: go.Expr, constant: go.Expr) -> go.Expr | None:
    held = value.type
    if isinstance(value, go.Composite) and isinstance(held, holding.Pointer):
        return go.FALSE if go.is_pure(value) else None
    if isinstance(held, holding.Nullable) and constant is go.NIL:
        return go.Not(go.Postfix(value, ".Valid", go.BOOL))
    if isinstance(held, holding.Nullable) and held.item == constant.type:
        if constant is go.TRUE:
            return go.Postfix(value, ".V", go.BOOL)
        return go.Binary("==", value, holding.convert(constant, held))
    if isinstance(held, holding.Pointer | holding.Enum) and constant is go.NIL:
        return go.Binary("==", value, holding.zero(held))
    if isinstance(held, holding.Enum) and (own := holding.enum_constant(held, constant)):
        return go.Binary("==", value, own)
    is_other = held != constant.type and held != go.ANY and not isinstance(held, holding.Many)
    return go.FALSE if is_other and go.is_pure(value) else None


def terms(test: go.Expr, operator: str) -> list[go.Expr]:
    found: list[go.Expr] = []
    while isinstance(test, go.Binary) and test.operator == operator:
        found.append(test.right)
        test = test.left
    return [test, *reversed(found)]


def _join(
    operator: str, tests: tuple[go.Expr, ...], neutral: go.Expr, decisive: go.Expr
) -> go.Expr:
    kept: list[go.Expr] = []
    seen: set[object] = set()
    compared: set[object] = set()
    for term in (term for test in tests for term in terms(test, operator)):
        key = _key(term)
        if term is neutral or (key and key in seen):
            continue
        seen.add(key)
        # `x == 1 && x == 2` is an error to vet. A conversion keeps the meaning and passes.
        if isinstance(term, go.Binary) and term.operator == ("==" if operator == "&&" else "!="):
            while (subject := _key(term.left)) and subject in compared:
                term = go.Binary(term.operator, go.call("any", term.left, pure=True), term.right)
            compared.add(subject)
        kept.append(term)
        if term is decisive:
            if all(map(go.is_pure, kept)):
                return decisive
            break
    if not kept:
        return neutral
    return reduce(lambda left, right: go.Binary(operator, left, right), kept)


def _key(expr: go.Expr) -> object:
    """The same for two expressions that must give the same value; None if that is not known."""
    if not go.is_pure(expr):
        return None
    return one_line(expr), tuple(part for part in go.walk(expr) if isinstance(part, go.Variable))

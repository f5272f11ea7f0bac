"""A log message that no f-string can give, as `logging` takes one: a format and its values."""

from oban2ojs import ir
from oban2ojs.emit.python import shapes, strings
from oban2ojs.emit.python.scope import Scope
from oban2ojs.ir import types as ty

# What an f-string of a log may hold.
PRINTABLE = (ty.TEXT, ty.NUMBER, ty.ATOM, ty.NIL, ty.BOOLEAN, *shapes.CALENDAR)


def with_values(scope: Scope, message: ir.Expr, has_metadata: bool) -> tuple[ir.Expr, ...]:
    """The format and then its values. Empty if it is no such message."""
    joined = strings.concatenated(message)
    if not all(
        isinstance(one, ir.Interpolation | ir.Literal) and scope.is_text(one) for one in joined
    ):
        return ()
    parts = [
        one.value if isinstance(one, ir.Literal) and isinstance(one.value, str) else one
        for one in strings.pieces(joined)
    ]
    values = [part for part in parts if not isinstance(part, str)]
    if all(_suits_an_f_string(scope, value) for value in values):
        return ()
    # The logger takes a keyword list or a map with atoms for keys as metadata, if it is alone.
    is_alone = len(values) == 1 and not has_metadata
    if is_alone and not shapes.is_a(scope.type(values[0]), ty.JSON, ty.BINARY):
        return ()
    words = (
        part.replace("%", "%%") if isinstance(part, str) else "%r" if inspected(part) else "%s"
        for part in parts
    )
    return (ir.Literal("".join(words)), *(inspected(value) or value for value in values))


def inspected(value: ir.Expr) -> ir.Expr | None:
    match value:
        case ir.LibraryCall(("Kernel", "inspect", 1), (inner,)):
            return inner
    return None


def _suits_an_f_string(scope: Scope, value: ir.Expr) -> bool:
    is_plain = scope.is_text(value) or shapes.is_a(scope.type(value), *PRINTABLE)
    return is_plain or inspected(value) is not None

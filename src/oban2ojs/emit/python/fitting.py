"""Whether a type checker will take a value where an annotation stands, and which enum it wants."""

from oban2ojs import ir
from oban2ojs.emit.python import data, hints
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.scope import Scope


def expect(scope: Scope, value: ir.Expr, wanted: Hint, native: bool = False) -> bool:
    """Notes the enum for each atom that is written out in the value. False if it does not fit."""
    match value:
        case ir.Atom() if not hints.is_open(wanted):
            scope.wanted[value] = wanted
            return True
        case ir.Literal(str(word)) if hints.Option("literal", word) in wanted:
            return True
        case ir.TupleOf((first, second)) if tag := data.tagged(first):
            return _each(scope, [second], hints.inner(wanted, tag[0], 1))
        case ir.TupleOf(items):
            return _each(scope, list(items), hints.inner(wanted, "tuple", len(items)))
        case ir.ListOf(items, tail):
            found = hints.inner(wanted, "list", 1)
            are_fit = _each(scope, list(items), found and found * len(items))
            rest = tail and hints.inner(scope.sight.hint(tail), "list", 1)
            return are_fit and (not (rest and found) or hints.fits(rest[0], found[0]))
        case ir.MapOf(entries, None) if not data.record_of(scope.file.project, value):
            found = hints.inner(wanted, "Mapping", 2)
            parts = [part for entry in entries for part in entry]
            return _each(scope, parts, found and found * len(entries))
        case ir.Closure() if not hints.is_open(wanted):
            scope.wanted[value] = wanted
            return hints.fits(scope.hint(value.type), wanted)
        case ir.Default(_, fallback) | ir.OrElse(_, fallback):
            expect(scope, fallback, wanted)
    return hints.fits(scope.sight.hint(value, native), wanted)


def _each(scope: Scope, values: list[ir.Expr], wanted: tuple[Hint, ...] | None) -> bool:
    if wanted is None:
        return False
    answers = [expect(scope, value, hint) for value, hint in zip(values, wanted, strict=True)]
    return all(answers)


def expect_reason(scope: Scope, value: ir.Expr) -> None:
    """The atom that is or leads a failure's reason is a `Reason`, unless another enum is wanted."""
    if isinstance(value, ir.TupleOf) and value.items[1:] and not data.tagged(value.items[0]):
        value = value.items[0]
    if isinstance(value, ir.Atom):
        scope.wanted.setdefault(value, scope.file.project.hints.of_reason(value.name))

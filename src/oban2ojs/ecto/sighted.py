"""Reads the arguments whose value the source must show."""

from collections.abc import Iterator, Sequence

from oban2ojs import ir
from oban2ojs.ecto.host import OutOfSight

# These change only what the application logs, or how many connections it uses.
_WITHOUT_EFFECT = ("log", "telemetry_event", "telemetry_options", "stacktrace", "in_parallel")


def in_sight(value: ir.Expr) -> ir.Expr:
    return in_sight(value.value) if isinstance(value, ir.Constant) else value


def items_in(value: ir.Expr, what: str) -> list[ir.Expr]:
    listed = in_sight(value)
    if not isinstance(listed, ir.ListOf) or listed.tail:
        raise OutOfSight(what)
    return list(map(in_sight, listed.items))


def keywords_in(value: ir.Expr, what: str) -> Iterator[tuple[str, ir.Expr]]:
    for item in items_in(value, what):
        match item:
            case ir.TupleOf((ir.Atom(key), held)):
                yield key, in_sight(held)
            case _:
                raise OutOfSight(what)


def options_in(given: Sequence[ir.Expr], name: str) -> dict[str, ir.Expr]:
    """Those of a call of the Repo that have an effect."""
    options: dict[str, ir.Expr] = {}
    for listed in given:
        for key, value in keywords_in(listed, f"computed options of Repo.{name}"):
            if key not in _WITHOUT_EFFECT:
                options.setdefault(key, value)
    return options

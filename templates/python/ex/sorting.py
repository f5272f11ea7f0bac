"""The sorters that Enum takes: a function, `:asc`, `:desc`, or a module such as Date."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key

from .errors import NotPorted, case_clause_error, function_clause_error
from .inspection import inspect
from .iso import CALENDAR_STRUCTS, position
from .order import term_order
from .values import Atom, Term


def module_key(module: Term) -> Callable[[Term], Term]:
    """The sort key that stands for `module.compare/2`."""
    name = inspect(module)
    if name not in CALENDAR_STRUCTS:
        raise NotPorted(f"{name}.compare/2")
    return lambda value: position(value, name)


def _by_function(rows: list[tuple[Term, Term]], precedes: Term) -> list[Term]:
    def order(left: int, right: int) -> int:
        # Erlang always passes the earlier item first, which decides where ties go.
        first, second = sorted((left, right))
        answer = precedes(rows[first][0], rows[second][0])
        if not isinstance(answer, bool):
            raise case_clause_error(answer)
        return -1 if answer == (left == first) else 1

    return [rows[index][1] for index in sorted(range(len(rows)), key=cmp_to_key(order))]


def sort(items: Iterable[Term], function: Term, sorter: Term) -> list[Term]:
    rows = [(function(item), item) for item in items]
    match sorter:
        case Atom.asc | Atom.desc:
            direction, rank = sorter, term_order
        case Atom():
            direction, rank = Atom.asc, module_key(sorter)
        case tuple((Atom.asc | Atom.desc as direction, Atom() as module)):
            rank = module_key(module)
        case _ if callable(sorter):
            return _by_function(rows, sorter)
        case _:
            raise function_clause_error()
    if len(rows) > 1:
        rows.sort(key=lambda row: rank(row[0]), reverse=direction is Atom.desc)
    return [item for _, item in rows]

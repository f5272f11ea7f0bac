"""One statement that lets the rest of a block read a variable in Python's own way.

It never raises. A read that Elixir would fail still fails where it stands, with Elixir's error.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from oban2ojs import ir
from oban2ojs.emit.python import shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import cast
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Suite, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.bindings import bindings
from oban2ojs.ir.facts import Node, children, walk
from oban2ojs.passes.inference import lattice

_FEWEST_READS = 2


class Views:
    def __init__(self, block: ir.Block) -> None:
        self._reads: dict[ir.Var, list[ir.Field | ir.LibraryCall]] = defaultdict(list)
        self._first: dict[ir.Statement, list[ir.Var]] = defaultdict(list)
        self._served: list[ir.Expr] = []
        for statement in block:
            for var, read in _reads([statement]):
                if var not in self._reads:
                    self._first[statement].append(var)
                self._reads[var].append(read)

    def before(self, scope: Scope, statement: ir.Statement) -> Suite:
        """For the variables that no earlier statement of the block reads so."""
        repeated = [var for var in self._first[statement] if self._reads[var][_FEWEST_READS - 1 :]]
        unset = {var for var, _ in bindings([statement])} if repeated else set()
        return [
            line
            for var in repeated
            if var not in unset and not var.mutable
            for line in (self._as_mapping(scope, var) or self._as_present(scope, var))
        ]

    def close(self, scope: Scope) -> None:
        """The same nodes may be printed again, in another branch."""
        for read in self._served:
            scope.mappings.pop(read, None)
            scope.sight.of_present.pop(read, None)

    def _as_mapping(self, scope: Scope, var: ir.Var) -> Suite:
        """For a value of no known sort, in which the Elixir looks strings up."""
        lookups = [
            read
            for read in self._reads[var]
            if isinstance(read, ir.LibraryCall)
            and read not in scope.mappings
            and not shapes.is_map(scope.type(read.args[0]))
        ]
        if len(lookups) < _FEWEST_READS:
            return []
        name = py.Name(scope.fresh("fields", f"{scope.name(var).rstrip('_')}_fields"))
        self._served += lookups
        scope.mappings.update(dict.fromkeys(lookups, name))
        return [py.Assign(name, call(scope.file.ex("mapping"), scope.read(var)))]

    def _as_present(self, scope: Scope, var: ir.Var) -> Suite:
        """For a model that may be nil, whose fields the Elixir reads without a test."""
        model = lattice.keep(scope.type(var), lambda case: case is not ty.NIL)
        reads = [
            read
            for read in self._reads[var]
            if isinstance(read, ir.Field)
            and read.subject is var
            and read not in scope.sight.of_present
            and scope.sight.attribute_type(model, read.name)
        ]
        is_doubted = model != scope.type(var) and ty.NOT_LOADED not in ty.members(model)
        if not is_doubted or len(reads) < _FEWEST_READS or var not in scope.own:
            return []
        self._served += reads
        scope.sight.of_present.update(dict.fromkeys(reads, model))
        value = cast(scope.file, scope.hint(model), scope.read(var))
        return [py.Assign(scope.variable(var), value)]


def only_lookups(item: ir.Var, body: ir.Expr) -> list[ir.Expr]:
    """Empty unless the body does nothing with an item of no known sort but look strings up."""
    reads = (read for var, read in _reads([body]) if var is item)
    found: list[ir.Expr] = [read for read in reads if isinstance(read, ir.LibraryCall)]
    is_all = len(found) == sum(node is item for node in walk([body]))
    return found if is_all and len(found) >= _FEWEST_READS and not shapes.is_map(item.type) else []


def _reads(nodes: Iterable[Node]) -> Iterator[tuple[ir.Var, ir.Field | ir.LibraryCall]]:
    """Outside closures, which may run when the names have other values."""
    for node in nodes:
        match node:
            case ir.Closure() | ir.Attempt():
                continue
            case ir.Field(ir.Var() as var) | ir.LibraryCall(
                ("Access", "get", 2), (ir.Var() as var, ir.Literal(str()))
            ):
                yield var, node
        yield from _reads(children(node))

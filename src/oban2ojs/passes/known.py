"""What is certain about the values of one function."""

from collections import Counter
from collections.abc import Iterable, Mapping

from oban2ojs import ir
from oban2ojs.ir.facts import Node, is_predicate, kind_of, walk
from oban2ojs.stdlib import library

_DATA = (ir.Literal, ir.Atom, ir.ListOf, ir.TupleOf, ir.MapOf)


class Known:
    def __init__(
        self, code: Iterable[Node], module: ir.Module, functions: Mapping[ir.Ref, ir.Function]
    ) -> None:
        """`code` is in `module`, and may call any of `functions`."""
        self._casts_args = isinstance(module, ir.WorkerBody) and module.args_schema is not None
        self._functions = functions
        self._values: dict[ir.Var, ir.Expr] = {}
        self.nodes = list(walk(code))
        self.mentions = Counter(node for node in self.nodes if isinstance(node, ir.Var))
        self.matched: Counter[ir.Expr] = Counter()  # as the subject of a later statement
        for node in self.nodes:
            match node:
                case ir.Assign(var, value) if not var.mutable:
                    self._values[var] = value
                case ir.Match() | ir.Destructure():
                    subjects = node.subjects if isinstance(node, ir.Match) else (node.subject,)
                    if not node.value:
                        self.matched.update(subjects)
                    elif isinstance(subjects[0], ir.Var) and not subjects[0].mutable:
                        self._values[subjects[0]] = node.value

    def is_needed(self, var: ir.Var, besides: int = 0) -> bool:
        """Whether the variable is matched on, or read more than `besides` times."""
        return var.uses > besides or var in self.matched

    def origin(self, value: ir.Expr) -> ir.Expr:
        """The expression that a variable or constant was given, where there is just one."""
        while True:
            if isinstance(value, ir.Constant):
                value = value.value
            elif isinstance(value, ir.Var) and value in self._values:
                value = self._values[value]
            else:
                return value

    def is_dict(self, value: ir.Expr | None) -> bool:
        """Whether it is certainly a map and not a struct."""
        match value and self.origin(value):
            case ir.JobField(name="args"):
                return not self._casts_args
            case ir.JobField(name="meta"):
                return True
            case ir.MapOf(entries, None):
                return all(is_plain_key(key) for key, _ in entries)
        return False

    def is_job_map(self, value: ir.Expr) -> bool:
        return isinstance(self.origin(value), ir.JobField) and self.is_dict(value)

    def is_boolean(self, value: ir.Expr) -> bool:
        if isinstance(known := self.origin(value), ir.Call):
            return is_predicate(self._functions[known.target])
        return kind_of(value) is ir.Kind.BOOLEAN

    def is_text(self, value: ir.Expr) -> bool:
        """Whether it is certainly a binary that is UTF-8."""
        match self.origin(value):
            case ir.Literal(str()) | ir.Interpolation() | ir.JobField(name="queue" | "worker"):
                return True
            case ir.LibraryCall(target):
                return library.entry(target).result == "string"
        return False


def is_plain_key(key: ir.Expr) -> bool:
    """A constant that equals no key of another type, and that does not make the map a struct."""
    if isinstance(key, ir.Literal):
        return not isinstance(key.value, bool | float)
    return isinstance(key, ir.Atom) and key.name != "__struct__"


def sql_of(call: ir.LibraryCall, argument: ir.Expr) -> str | None:
    """Its text, if it is the SQL that this call is given."""
    if library.entry(call.target).go_package == "db" and argument is call.args[0]:
        match argument:
            case ir.Literal(str(text)):
                return text
    return None


def is_statement(constant: ir.Constant) -> bool:
    """Whether it is a query's compiled SQL, which is made once and cannot raise."""
    value = constant.value
    if not isinstance(value, ir.LibraryCall):
        return False
    entry = library.entry(value.target)
    is_plain = not (entry.effect or "context" in entry.traits)
    is_data = all(isinstance(node, _DATA) for node in walk(value.args))
    return entry.go_package == "db" and is_plain and is_data

"""What is known while one function is printed: its variables' names, and what they hold."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python.bindings import Binding, bindings, is_loose
from oban2ojs.emit.python.namespace import Namespace, function_name, legal, unused
from oban2ojs.emit.python.syntax import Assignment, Code, Suite
from oban2ojs.ir.facts import Node, children, type_of
from oban2ojs.stdlib import library


class Place(NamedTuple):
    """An expression with no effect that reads a variable, or a part of one."""

    code: Code
    root: str  # the variable
    value: ir.Expr | None = None  # what it holds, where the IR has an expression for that


class Scope:
    def __init__(self, file: Namespace, nodes: list[Node], params: tuple[ir.Var, ...]) -> None:
        """`nodes` is everything in the function, closures included."""
        self.file = file
        self.before: Suite = []  # goes above the statement that is being printed
        self.places: dict[ir.Var, Place] = {}  # pattern variables that are not assigned yet
        self.reads: list[str] = []
        self.depth = 0
        self.values: dict[ir.Var, ir.Expr] = {}
        self.matched: Counter[ir.Expr] = Counter()  # as the subject of a later statement
        self._called: set[str] = set()
        self._names: dict[ir.Var, str] = {}
        self._taken = {legal(param.name) for param in params}
        for node in nodes:
            self._learn(node)
        file.variables |= self._taken
        self._renamed = {
            name: self.fresh(f"{name}_value") for name in sorted(self._taken & self._called)
        }
        self.params = params
        self.in_loop: frozenset[str] = frozenset()  # the variables that loops around here assign
        self.hands_over = False  # a call in tail position may go through `tail_call`
        self.integers: frozenset[ir.Expr] = frozenset()  # as an `and` around here has tested
        self.pushes: set[ir.Expr] = set()  # each `[x | list]` that may change its list
        self.tails: dict[ir.Var, int] = {}  # never built: the list drops this many items instead
        self._reassigned: set[str] = set()
        self._loose: set[str] = set()  # the variables that still have to be annotated

    def _learn(self, node: Node) -> None:
        match node:
            case ir.Var():
                self._taken.add(legal(node.name))
            case ir.Call(target) if target.module == self.file.worker.module:
                self._called.add(function_name(self.file.project.functions[target]))
            case ir.Assign(var, value) if not var.mutable:
                self.values[var] = value
            case ir.Match() | ir.Destructure():
                subjects = node.subjects if isinstance(node, ir.Match) else (node.subject,)
                if not node.value:
                    self.matched.update(subjects)
                elif isinstance(subjects[0], ir.Var) and not subjects[0].mutable:
                    self.values[subjects[0]] = node.value

    def name(self, var: ir.Var) -> str:
        if var not in self._names:
            name = legal(var.name)
            self._names[var] = self._renamed.get(name, name)
        return self._names[var]

    def fresh(self, *wishes: str) -> str:
        name = unused(wishes, self._taken, self.file.top_level)
        self._taken.add(name)
        self.file.variables.add(name)
        return name

    @cached_property
    def failure(self) -> str:
        """The name for what an `except` takes."""
        return self.fresh("failure", "raised")

    def rename(self, var: ir.Var, *wishes: str) -> str:
        self._names[var] = self.fresh(*wishes)
        return self._names[var]

    def read(self, var: ir.Var) -> Code:
        place = self.places.get(var) or Place(Code(self.name(var)), self.name(var))
        self.reads.append(place.root)
        return place.code

    def is_needed(self, var: ir.Var, besides: int = 0) -> bool:
        """Whether code reads it, apart from that many reads."""
        return var.uses > besides or var in self.matched

    def origin(self, value: ir.Expr) -> ir.Expr:
        """The expression that a variable or constant was given, where there is just one."""
        while True:
            if isinstance(value, ir.Constant):
                value = value.value
            elif isinstance(value, ir.Var) and value in self.values:
                value = self.values[value]
            else:
                return value

    def is_dict(self, value: ir.Expr | None) -> bool:
        """Whether it is certainly a map and not a struct."""
        match value and self.origin(value):
            case ir.JobField(name="args"):
                return self.file.worker.args_schema is None
            case ir.JobField(name="meta"):
                return True
            case ir.MapOf(entries, None):
                return all(is_plain_key(key) for key, _ in entries)
        return False

    def has_get(self, subject: ir.Expr, key: ir.Expr) -> bool:
        """Whether `subject.get(key)` is right, and is sure to pass a type checker."""
        is_of_job = isinstance(self.origin(subject), ir.JobField)
        return is_of_job and self.is_dict(subject) and is_plain_key(key)

    def is_boolean(self, value: ir.Expr) -> bool:
        if isinstance(known := self.origin(value), ir.Call):
            return _is_predicate(self.file.project.functions[known.target])
        return type_of(value) is ir.Type.BOOLEAN

    def is_text(self, value: ir.Expr) -> bool:
        """Whether it is certainly a `str`. A binary that is not UTF-8 is `bytes`."""
        match self.origin(value):
            case ir.Literal(str()) | ir.Interpolation() | ir.JobField(name="queue" | "worker"):
                return True
            case ir.LibraryCall(target):
                return library.entry(target).result == "string"
        return False

    def nested(self, params: tuple[ir.Var, ...]) -> Scope:
        """The scope of a function defined in this one."""
        inner = copy.copy(self)
        inner.before, inner.params = [], params
        inner.in_loop, inner.hands_over = frozenset(), False
        return inner

    def start(self, body: ir.Block) -> None:
        """Prepares the variables of a body so that a type checker accepts them."""
        found: dict[str, list[Binding]] = {}
        for binding in bindings(body):
            if self.is_needed(binding.var) or binding.value:
                found.setdefault(self.name(binding.var), []).append(binding)
        params = {self.name(param): param for param in self.params}
        for name, group in found.items():
            held_job = name in params and params[name].type is ir.Type.JOB
            for var, value in dict(group).items():
                is_shared = name in params or len(group) > 1
                if isinstance(value, ir.Closure) and is_shared and not var.mutable:
                    self.rename(var, f"{name}_function")
                elif held_job and var.type is not ir.Type.JOB:
                    self.rename(var, f"{name}_value")
        self._reassigned = {name for name, group in found.items() if len(group) > 1}
        self._loose = {
            name for name, group in found.items() if name not in params and is_loose(group)
        }

    def annotation(self, name: str) -> str:
        """The annotation for an assignment to `name`, if this one needs it."""
        if name not in self._loose:
            return ""
        self._loose.remove(name)
        return self.file.ex("Term")

    def drop(self, assignment: Assignment) -> None:
        """The assignment is not printed after all, so the next one needs its annotation."""
        if assignment.annotation:
            self._loose.add(assignment.target)

    def list_annotation(self, var: ir.Var, is_empty: bool) -> str:
        name = self.name(var)
        if name in self._reassigned:
            return self.annotation(name)
        return f"list[{self.file.ex('Term')}]" if is_empty and name in self._loose else ""

    def assignment(self, var: ir.Var, value: Code) -> Suite:
        name = self.name(var)
        return [] if value.text == name else [Assignment(name, value, self.annotation(name))]

    def declare(self, name: str) -> str:
        """For a binding that cannot carry an annotation: puts one above it if need be."""
        if annotation := self.annotation(name):
            self.before.append(f"{name}: {annotation}")
        return name

    @contextmanager
    def loop(self, assigned: Iterable[ir.Var]) -> Iterator[None]:
        outer = self.in_loop
        self.in_loop = outer.union(map(self.name, assigned))
        yield
        self.in_loop = outer


def _is_predicate(function: ir.Function) -> bool:
    """Whether it returns nothing but true and false."""
    pending: list[Node] = [*function.body]
    while pending:
        node = pending.pop()
        if isinstance(node, ir.Return) and type_of(node.value) is not ir.Type.BOOLEAN:
            return False
        if not isinstance(node, ir.Expr):
            pending += children(node)
    return True


def is_plain_key(key: ir.Expr) -> bool:
    """A constant that a dict holds as it is, and that does not make the map a struct."""
    if isinstance(key, ir.Literal):
        return not isinstance(key.value, bool | float)
    return isinstance(key, ir.Atom) and key.name != "__struct__"

"""What is known while one function is printed: its variables' names, and what they hold."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import is_loose
from oban2ojs.emit.python.namespace import Namespace, function_name, legal, unused
from oban2ojs.emit.python.syntax import Expr, Suite
from oban2ojs.ir.bindings import Binding, bindings
from oban2ojs.ir.facts import Node
from oban2ojs.passes.known import Known, is_plain_key


class Place(NamedTuple):
    """An expression with no effect that reads a variable, or a part of one."""

    code: Expr
    root: str  # the variable
    value: ir.Expr | None = None  # what it holds, where the IR has an expression for that


class Scope:
    def __init__(self, file: Namespace, params: tuple[ir.Var, ...], code: Iterable[Node]) -> None:
        self.file = file
        functions = file.project.functions
        self.known = Known([*params, *code], file.worker, functions)
        self.before: Suite = []  # goes above the statement that is being printed
        self.places: dict[ir.Var, Place] = {}  # pattern variables that are not assigned yet
        self.reads: list[str] = []
        self._names: dict[ir.Var, str] = {}
        self._taken = {legal(var.name) for var in self.known.mentions}
        called = {
            function_name(functions[node.target])
            for node in self.known.nodes
            if isinstance(node, ir.Call) and node.target.module == file.worker.module
        }
        file.variables |= self._taken
        self._renamed = {name: self.fresh(f"{name}_value") for name in sorted(self._taken & called)}
        self.params = params
        self.in_loop: frozenset[str] = frozenset()  # the variables that loops around here assign
        self.hands_over = False  # a call in tail position may go through `tail_call`
        self.integers: frozenset[ir.Expr] = frozenset()  # as an `and` around here has tested
        self._reassigned: set[str] = set()
        self._loose: set[str] = set()  # the variables that still have to be annotated

    def name(self, var: ir.Var) -> str:
        if var not in self._names:
            name = legal(var.name)
            self._names[var] = self._renamed.get(name, name)
        return self._names[var]

    def variable(self, var: ir.Var) -> py.Name:
        return py.Name(self.name(var))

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

    def read(self, var: ir.Var) -> Expr:
        place = self.places.get(var) or Place(self.variable(var), self.name(var))
        self.reads.append(place.root)
        return place.code

    def has_get(self, subject: ir.Expr, key: ir.Expr) -> bool:
        """Whether `subject.get(key)` is right, and is sure to pass a type checker."""
        is_of_job = isinstance(self.known.origin(subject), ir.JobField)
        return is_of_job and self.known.is_dict(subject) and is_plain_key(key)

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
            if self.known.is_needed(binding.var) or binding.value:
                found.setdefault(self.name(binding.var), []).append(binding)
        params = {self.name(param): param for param in self.params}
        for name, group in found.items():
            held_job = name in params and params[name].kind is ir.Kind.JOB
            for var, value in dict(group).items():
                is_shared = name in params or len(group) > 1
                if isinstance(value, ir.Closure) and is_shared and not var.mutable:
                    self.rename(var, f"{name}_function")
                elif held_job and var.kind is not ir.Kind.JOB:
                    self.rename(var, f"{name}_value")
        self._reassigned = {name for name, group in found.items() if len(group) > 1}
        self._loose = {
            name for name, group in found.items() if name not in params and is_loose(group)
        }

    def annotation(self, name: str) -> Expr | None:
        """The annotation for an assignment to `name`, if this one needs it."""
        if name not in self._loose:
            return None
        self._loose.remove(name)
        return self.file.ex("Term")

    def drop(self, assignment: py.Assign) -> None:
        """The assignment is not printed after all, so the next one needs its annotation."""
        if assignment.annotation:
            assert isinstance(assignment.target, py.Name)
            self._loose.add(assignment.target.text)

    def list_annotation(self, var: ir.Var, is_empty: bool) -> Expr | None:
        name = self.name(var)
        if name in self._reassigned:
            return self.annotation(name)
        needs_type = is_empty and name in self._loose
        return py.Index(py.Name("list"), self.file.ex("Term")) if needs_type else None

    def assignment(self, var: ir.Var, value: Expr) -> Suite:
        name = self.variable(var)
        return [] if value == name else [py.Assign(name, value, self.annotation(name.text))]

    def declare(self, var: ir.Var) -> py.Name:
        """For a binding that cannot carry an annotation: puts one above it if need be."""
        name = self.variable(var)
        if annotation := self.annotation(name.text):
            self.before.append(py.Assign(name, None, annotation))
        return name

    @contextmanager
    def loop(self, assigned: Iterable[ir.Var]) -> Iterator[None]:
        outer = self.in_loop
        self.in_loop = outer.union(map(self.name, assigned))
        yield
        self.in_loop = outer

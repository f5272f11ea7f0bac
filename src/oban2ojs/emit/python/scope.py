"""What is known while one function is printed: its variables' names, and what they hold."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import annotation
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.loose import needs_annotation
from oban2ojs.emit.python.namespace import Namespace, function_name, legal, unused
from oban2ojs.emit.python.sight import Sight
from oban2ojs.emit.python.syntax import Expr, Suite
from oban2ojs.ir import types as ty
from oban2ojs.ir.bindings import Binding, bindings
from oban2ojs.ir.facts import Node
from oban2ojs.model.naming import snake
from oban2ojs.passes.known import Known

_JSON_OBJECT = ty.Dict(ty.TEXT, ty.ANY)


class Place(NamedTuple):
    """An expression with no effect that reads a variable, or a part of one."""

    code: Expr
    root: str  # the variable
    value: ir.Expr | None = None  # what it holds, where the IR has an expression for that
    type: ty.Type = ty.ANY  # as far as a type checker can tell


class Scope:
    def __init__(self, file: Namespace, params: tuple[ir.Var, ...], code: Iterable[Node]) -> None:
        self.file = file
        functions = file.project.functions
        self.known = Known([*params, *code], file.own, functions)
        self.before: Suite = []  # goes above the statement that is being printed
        self.places: dict[ir.Var, Place] = {}  # pattern variables that are not assigned yet
        self.mappings: dict[ir.Expr, py.Name] = {}  # by lookup, what it can be made in
        self.own: set[ir.Var] = set()  # the variables that this very function may assign
        self.reads: list[str] = []
        self._names: dict[ir.Var, str] = {}
        self._taken = {legal(var.name) for var in self.known.mentions}
        called = {
            function_name(functions[node.target])
            for node in self.known.nodes
            if isinstance(node, ir.Call) and node.target.module == file.own.module
        }
        file.variables |= self._taken
        self._renamed = {name: self.fresh(f"{name}_value") for name in sorted(self._taken & called)}
        self.params = params
        self.in_loop: frozenset[str] = frozenset()  # the variables that loops around here assign
        self.hands_over = False  # a call in tail position may go through `tail_call`
        self.integers: frozenset[ir.Expr] = frozenset()  # as an `and` around here has tested
        self._reassigned: set[str] = set()
        self._loose: dict[str, Hint] = {}  # the variables that still have to be annotated
        self._declared: dict[str, Hint] = {}
        self.sight = Sight(file.project)
        self.wanted: dict[ir.Expr, Hint] = {}  # the annotation that each atom has to fit
        self.result: Hint = hints.ANY
        self.result_atoms: Hint = hints.ANY  # says which enums an `Outcome` holds
        self.rescued: ir.Var | None = None  # the exception that is being handled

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

    def type(self, value: ir.Expr) -> ty.Type:
        """What printed code may rely on."""
        if isinstance(value, ir.Var | ir.Narrowed):
            var = value if isinstance(value, ir.Var) else value.var
            if var in self.places:
                self.sight.bind(var, self.places[var].type)
        found = self.sight.type(value)
        return _JSON_OBJECT if found is ty.ANY and self.known.is_job_map(value) else found

    def is_text(self, value: ir.Expr) -> bool:
        return self.known.is_text(value) or shapes.is_a(self.type(value), ty.TEXT)

    def is_boolean(self, value: ir.Expr) -> bool:
        return self.known.is_boolean(value) or shapes.is_a(self.type(value), ty.BOOLEAN)

    def is_list(self, value: ir.Expr) -> bool:
        return shapes.is_a(self.type(value), shapes.ANY_LIST)

    def hint(self, type: ty.Type) -> Hint:
        return self.file.project.hints.of(type)

    def enum_for(self, atom: ir.Atom, wanted: Hint = ()) -> Hint:
        """What it has to fit, or where anything would, the enum that its place suggests."""
        wanted = wanted or self.wanted.get(atom, hints.ANY)
        name = self.file.project.catalog.places.get(atom)
        return (hints.Option("enum", name),) if name and hints.is_open(wanted) else wanted

    def declared(self, var: ir.Var) -> Hint | None:
        """Its annotation, if it has one."""
        return self._declared.get(self.name(var))

    def nested(self, params: tuple[ir.Var, ...]) -> Scope:
        """The scope of a function defined in this one."""
        inner = copy.copy(self)
        inner.before, inner.params, inner.own = [], params, set()
        inner.in_loop, inner.hands_over, inner.rescued = frozenset(), False, None
        inner.result = inner.result_atoms = hints.ANY
        return inner

    def start(self, body: ir.Block) -> None:
        """Prepares the variables of a body so that a type checker accepts them."""
        needed = [one for one in bindings(body) if self.known.is_needed(one.var) or one.value]
        params = {self.name(param): param for param in self.params}
        self.own = {*self.params, *(var for var, _ in needed)}
        self._name_steps(needed)
        for name, group in self._by_name(needed).items():
            self._keep_apart(name, params.get(name), group)
        groups = self._by_name(needed)
        self._reassigned = {name for name, group in groups.items() if len(group) > 1}
        self._declared = {name: self.file.project.hint_of(param) for name, param in params.items()}
        self._loose = {}
        self.sight.declared.update(self.params)
        for name, group in groups.items():
            hint = self._declared.get(name) or self.hint(group[0].var.type) or hints.ANY
            if name not in params and needs_annotation(self.sight, hint, group):
                hint = hints.for_a_local(hint)
                self._loose[name] = self._declared[name] = hint
            elif len(group) > 1:
                self._declared.setdefault(name, hint)
            for var, _ in group if hints.is_open(hint) else ():
                self.sight.bind(var, ty.ANY, hints.ANY)

    def _name_steps(self, found: list[Binding]) -> None:
        """A step of a `with` has no name in Elixir. It takes that of its class or its call."""
        for var, value in dict(found).items():
            is_step = var.synthetic and var.name.endswith("step") and not var.mutable
            if is_step and var not in self._names:
                classes = [snake(one.name) for one in self.hint(var.type) if one.home == "models"]
                wishes = [*classes, f"found_{classes[0]}"] if len(classes) == 1 else ["result"]
                numbered = (f"result_{number}" for number in range(2, len(found) + 2))
                self.rename(var, *wishes, *_of_call(value, "result"), *numbered)

    def _by_name(self, found: list[Binding]) -> dict[str, list[Binding]]:
        groups: dict[str, list[Binding]] = {}
        for binding in found:
            groups.setdefault(self.name(binding.var), []).append(binding)
        return groups

    def _keep_apart(self, name: str, param: ir.Var | None, group: list[Binding]) -> None:
        """A type checker gives a variable one type, so values of another get another name."""
        first = self.file.project.hint_of(param or group[0].var) or hints.ANY
        names = {first: name}
        for var, value in dict(group).items():
            hint = self.hint(var.type) or hints.ANY
            if isinstance(value, ir.Closure) and (param or len(group) > 1) and not var.mutable:
                self.rename(var, f"{name}_function")
            elif param and param.kind is ir.Kind.JOB and var.kind is not ir.Kind.JOB:
                self.rename(var, f"{name}_value")
            elif hint in names or (param and hints.is_open(first)):
                self._names[var] = names.get(hint, name)
            else:
                numbered = (f"{name}_{number}" for number in range(2, len(group) + 2))
                names[hint] = self.rename(var, *_wishes(var, value, hint), *numbered)

    def annotation(self, name: str) -> Expr | None:
        """The annotation for an assignment to `name`, if this one needs it."""
        return annotation(self.file, self._loose.pop(name)) if name in self._loose else None

    def annotate(self, var: ir.Var) -> None:
        """For a list of dicts, which a type checker would not take for a list of Mappings."""
        if not self.declared(var):
            self._loose[self.name(var)] = self._declared[self.name(var)] = self.hint(var.type)

    def widen(self, var: ir.Var, type: ty.Type) -> None:
        """A pattern takes all that a type checker sees in its subject, and cannot have a cast."""
        name, seen = self.name(var), self.hint(type)
        if name in self._loose and not hints.fits(seen, self._loose[name]):
            self._loose[name] = self._declared[name] = seen

    def drop(self, assignment: py.Assign) -> None:
        """The assignment is not printed after all, so the next one needs its annotation."""
        if assignment.annotation:
            assert isinstance(assignment.target, py.Name)
            self._loose[assignment.target.text] = self._declared[assignment.target.text]

    def list_annotation(self, var: ir.Var, is_open: bool) -> Expr | None:
        """With `is_open`, its first items do not show what it holds."""
        name = self.name(var)
        if name in self._reassigned:
            return self.annotation(name)
        if not (is_open and name in self._loose):
            self._declared.pop(name, None)
            return None
        is_unknown = hints.is_open(self._loose[name])
        return (
            annotation(self.file, self.hint(shapes.ANY_LIST))
            if is_unknown
            else self.annotation(name)
        )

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


def _wishes(var: ir.Var, value: ir.Expr | ir.Pattern | None, hint: Hint) -> list[str]:
    """Names that say what is different about it."""
    if var.synthetic and isinstance(value, ir.Call | ir.PortCall | ir.LibraryCall):
        return _of_call(value, var.name)
    is_of_class = len(hint) == 1 and hint[0].home == "models"
    return [*([snake(hint[0].name)] if is_of_class else []), f"new_{var.name}"]


def _of_call(value: ir.Expr | ir.Pattern | None, noun: str) -> list[str]:
    if not isinstance(value, ir.Call | ir.PortCall | ir.LibraryCall):
        return []
    called = snake(value.target.name)
    return [f"{called}_{noun}"] if called[:1].isalpha() else []

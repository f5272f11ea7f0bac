"""The maps, atoms and exceptions in a program that models.py should have classes for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.emit.python import atom_places, class_names, shapes
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, operands, walk
from oban2ojs.ir.modules import shared_modules
from oban2ojs.model.naming import pascal
from oban2ojs.passes.inference import lattice

_FAILURES = ("error", "cancel", "discard")

# What these return of a record is a record that they were given. Others may make a plain dict.
_PASS_ON = ("Enum", "List", "Stream", "Keyword", "MapSet", "Access", "Kernel", "Map")

_MANY_KEYS = 3  # a variable with these gets a class even if no annotation names it
_OF_MAPS = ("Args", "Attrs", "Data", "Params")  # no names for the atoms inside
_MAKE_MAPS = {"into", "group_by", "frequencies", "frequencies_by", "put_in", "update_in", "pop_in"}

_READ_MAPS = {"get", "fetch", "fetch!", "values"}


@dataclass
class RecordSightings:
    """Of one set of keys."""

    wishes: list[str] = field(default_factory=list)  # none while nothing needs a class for it
    last_resort: str = ""  # for one that a handler writes out
    is_written_for_port: bool = False  # so that without a name it is a dict of strings
    order: Sequence[str] = ()
    given: list[ty.Record] = field(default_factory=list)
    read: list[ty.Record] = field(default_factory=list)


class Sightings:
    """A wish is the name that a class should get."""

    def __init__(self, program: ir.Program) -> None:
        self._ports = program.ports
        self.records: dict[frozenset[str], RecordSightings] = {}  # by keys
        self.uncertain: set[frozenset[str]] = set()  # the library may make these as plain dicts
        self.atom_sets: list[tuple[frozenset[str], str]] = []  # each with its wish
        self.tag_sets: list[tuple[frozenset[str], str]] = []
        self.reasons: set[str] = set()
        self.exceptions: set[str] = set()  # the modules that are raised or rescued
        self.places: dict[ir.Atom, str] = {}  # each with its wish
        self._assigned: dict[ir.Expr, ir.Expr] = {}
        self._merged: set[ir.Expr] = set()  # these become keyword arguments
        self.workers_by_args: dict[ty.Args, list[ir.WorkerBody]] = {}
        self.keys_read: dict[ty.Type, set[str]] = {}  # the string keys, by the type of the map
        for port in program.ports.values():
            for name, kind in zip(port.params, port.signature.params, strict=True):
                self._note_argument(port, name, kind)
            self._note(
                port.signature.result, class_names.wish_for("result", class_names.owner_of(port))
            )
        for worker in program.workers.values():
            match worker.perform.params[0].type:
                case ty.Job(ty.Args() as args) if args.fields or args.required:
                    self.workers_by_args.setdefault(args, []).append(worker)
            self._note_module(worker, worker.entries)
        for module in shared_modules(program).values():
            self._note_module(module, ())

    def _note_module(self, module: ir.Module, entries: tuple[ir.Function, ...]) -> None:
        own = re.sub("(Job|Worker)$", "", module.module.rpartition(".")[2])
        for function in module.functions:
            for param in function.params:
                self._note(param.type, class_names.wish_for(param.name, function.identifier))
            owner = own if function in entries else function.identifier
            self._note(function.result, class_names.wish_for("result", owner))
            for node in walk([*function.body, *function.defaults]):
                self._note_node(node, function.identifier)
                self.places.update(atom_places.of(node))
        for node in walk(constant.value for constant in module.constants):
            self._note_node(node, "")

    def _note_node(self, node: Node, function: str) -> None:
        if isinstance(node, ir.Assign) and node.var.uses == 1 and not node.var.mutable:
            self._assigned[node.var] = node.value
        match node:
            case ir.Field(subject):
                self._note_read(subject.type, class_names.of_subject(subject, function))
            case ir.Match(subjects, clauses):
                for clause in clauses:
                    for subject, pattern in zip(subjects, clause.patterns, strict=True):
                        self._note_pattern(pattern, subject, function)
            case ir.Destructure(subject, pattern):
                self._note_pattern(pattern, subject, function)
            case ir.NewJob(worker, args) if worker:
                self._note(args.type, f"New{worker.rpartition('.')[2]}")
            case ir.PortCall(target, args):
                port = self._ports[target]
                for name, value in zip(port.params, args, strict=True):
                    if isinstance(value, ir.MapOf | ir.Var | ir.ListOf):
                        self._note_argument(port, name, value.type)
                    self._note_written(value)
            case ir.MapOf(entries, str(struct)):
                for key, value in entries:
                    if isinstance(key, ir.Atom) and isinstance(value.type, ty.Record):
                        self._note(value.type, struct.rpartition(".")[2] + pascal(key.name))
            case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if tag in _FAILURES:
                first = (
                    inner.items[0] if isinstance(inner, ir.TuplePattern) and inner.items else inner
                )
                if isinstance(first, ir.Equals):
                    self.reasons |= shapes.enumerable_atoms(shapes.type_of(first.value))
            case ir.Assign(var, ir.MapOf(entries, None) as made) if len(entries) >= _MANY_KEYS:
                self._note(made.type, class_names.wish_for(var.name, function))
            case ir.Assign(var, ir.Atom()) if not var.synthetic:
                self._note(var.type, class_names.telling(var.name))
            case ir.Checked():
                self._note(node.type, class_names.wish_for("result", function))
            case ir.TupleOf((ir.Atom(tag), reason)) if tag in _FAILURES:
                self.reasons |= shapes.enumerable_atoms(shapes.type_of(reason)) | shapes.tags(
                    reason.type
                )
            case ir.MapOf() if isinstance(node.type, ty.Record) and not node.type.by_strings:
                seen = self.records.setdefault(keys_of(node.type), RecordSightings())
                seen.given.append(node.type)
                seen.order = seen.order or shapes.atom_keys(node)
                if node not in self._merged:
                    seen.last_resort = seen.last_resort or class_names.of_map(seen.order, function)
                if len(shapes.atom_keys(node)) != len(node.entries):
                    self.uncertain.add(keys_of(node.type))
            case ir.Rescue(modules):
                self.exceptions.update(modules)
            case ir.Raise(ir.ExceptionOf(module), "error"):
                self.exceptions.add(module)
            case ir.LibraryCall(("Access" | "Map", "get", _), (subject, key, *_)):
                self._note_keys(subject, [key])
            case ir.MapUpdate(base, entries) if _has_keys(base.type, [key for key, _ in entries]):
                self._note_changed(node.type)
            case ir.LibraryCall(("Map", "put", 3), (base, key, _)) if _has_keys(base.type, [key]):
                self._note_changed(node.type)
            case ir.LibraryCall(("Map", "merge", 2), (_, added)):
                self._merged.add(added)
                self.uncertain.update(map(keys_of, _records_in(node.type)))
            case ir.MapUpdate():
                self.uncertain.update(map(keys_of, _records_in(node.type)))
            case ir.LibraryCall(target) if not _passes_on(target):
                self.uncertain.update(map(keys_of, _records_in(node.type)))

    def _note_written(self, value: ir.Expr) -> None:
        value = value.value if isinstance(value, ir.Constant) else self._assigned.get(value, value)
        if isinstance(value, ir.MapOf) and isinstance(value.type, ty.Record):
            seen = self.records.setdefault(keys_of(value.type), RecordSightings())
            seen.is_written_for_port |= not value.type.by_strings
        if isinstance(value, ir.MapOf | ir.ListOf | ir.TupleOf):
            for part in operands(value):
                self._note_written(part)

    def _note_changed(self, type: ty.Type) -> None:
        for case in ty.members(type):
            if isinstance(case, ty.Record):
                self.records.setdefault(keys_of(case), RecordSightings()).given.append(case)

    def _note_keys(self, subject: ir.Expr, keys: Iterable[ir.Expr]) -> None:
        names = (key.value for key in keys if isinstance(key, ir.Literal))
        self.keys_read.setdefault(subject.type, set()).update(
            one for one in names if isinstance(one, str)
        )

    def _note_pattern(self, pattern: ir.Pattern, subject: ir.Expr, function: str) -> None:
        self._note_keys(subject, _top_keys(pattern))
        if any(isinstance(part, ir.MapPattern) for part in walk([pattern])):
            for record in _records_in(subject.type):
                self._note_read(record, class_names.of_subject(subject, function))

    def _note_read(self, type: ty.Type, wish: str) -> None:
        for case in ty.members(type):
            if isinstance(case, ty.Record) and case.fields and not case.by_strings:
                self._note(case, wish)
                self.records[keys_of(case)].read.append(case)

    def _note_argument(self, port: ir.Port, name: str, type: ty.Type) -> None:
        """A port has strings for atoms, so only those inside a record ask for an enum."""
        wish = class_names.wish_for(name, class_names.owner_of(port))
        self._note(type, wish, wants_enum=False)

    def _note(
        self, type: ty.Type, wish: str, is_entry: bool = False, wants_enum: bool = True
    ) -> None:
        """A type that an annotation will have to name."""
        atoms = shapes.enumerable_atoms(type)
        if wish and wants_enum and atoms and not wish.endswith(_OF_MAPS):
            self.atom_sets.append((atoms, class_names.singular(wish)))
        if wish and wants_enum and not is_entry and len(shapes.tags(type)) > 1:
            self.tag_sets.append((shapes.tags(type), f"{wish.removesuffix('Result')}Kind"))
        for case in ty.members(type):
            match case:
                case ty.Tuple((_, reason)) if case.tag in _FAILURES and not is_entry:
                    self.reasons |= shapes.enumerable_atoms(reason) | shapes.tags(reason)
                    self._note(reason, wish and f"{wish.removesuffix('Result')}Failure")
                case ty.Tuple(items):
                    for item in items[bool(case.tag) :]:
                        own = (
                            class_names.wish_for(case.tag, wish) if case.tag and is_entry else wish
                        )
                        self._note(item, own, wants_enum=wants_enum)
                case ty.List(item) if shapes.keywords(case):
                    self._note(item, wish, is_entry=True, wants_enum=wants_enum)
                case ty.List(item) | ty.Dict(_, item) | ty.Function(_, item):
                    self._note(item, class_names.singular(wish), wants_enum=wants_enum)
                case ty.Record(fields, by_strings) if fields:
                    if not by_strings and "__struct__" not in dict(fields):
                        seen = self.records.setdefault(keys_of(case), RecordSightings())
                        seen.wishes += [wish] if wish and wish not in seen.wishes else []
                        seen.given.append(case)
                    # Atoms that several fields share would take the name of just one.
                    sharing = Counter(shapes.atoms(inner) for _, inner in fields)
                    for name, inner in fields:
                        is_own = not shapes.atoms(inner) or sharing[shapes.atoms(inner)] == 1
                        self._note(inner, class_names.wish_for(name, wish), wants_enum=is_own)


def _top_keys(pattern: ir.Pattern | None) -> list[ir.Expr]:
    match pattern:
        case ir.Capture(_, inner):
            return _top_keys(inner)
        case ir.Both(left, right):
            return _top_keys(left) + _top_keys(right)
    return [key for key, _ in pattern.entries] if isinstance(pattern, ir.MapPattern) else []


def keys_of(record: ty.Record) -> frozenset[str]:
    return frozenset(name for name, _ in record.fields)


def _has_keys(type: ty.Type, keys: list[ir.Expr]) -> bool:
    """Whether it is a record that has these keys already, so that `replace` can set them."""
    names = {key.name for key in keys if isinstance(key, ir.Atom)}
    if not isinstance(type, ty.Record) or type.by_strings:
        return False
    return len(names) == len(keys) and names <= keys_of(type)


def _records_in(type: ty.Type) -> list[ty.Record]:
    return [one for one in lattice.parts(type) if isinstance(one, ty.Record) and not one.by_strings]


def _passes_on(target: ir.Ref) -> bool:
    if target.module == "Map":
        return target.name in _READ_MAPS
    return target.module in _PASS_ON and target.name not in _MAKE_MAPS

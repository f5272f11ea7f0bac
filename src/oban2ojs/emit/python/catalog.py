"""Which classes models.py has for the program's structs, maps and atoms, and their names."""

import builtins
import keyword
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from oban2ojs import ir
from oban2ojs.emit.python import literals, shapes
from oban2ojs.emit.python.former_models import Former
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, walk
from oban2ojs.ir.models import Model
from oban2ojs.model.naming import pascal, snake
from oban2ojs.passes.inference import lattice

_RUNTIME_NAMES = {
    "Date", "DateTime", "NaiveDateTime", "Time", "Schema", "TypeVar",
    "Annotated", "Args", "Atom", "AtomEnum", "Callable", "Decimal", "Integer", "Job", "Json",
    "Mapping", "Model", "NaiveDatetime", "NoReturn", "NotPorted", "NotRequired", "Outcome",
    "Reason", "Record", "Struct", "Term", "TypedDict", "Unloaded",
    *(name for name, _ in shapes.TAGGED.values()),
}  # fmt: skip
# The library makes these itself, and relies on their being plain.
_NOT_MODELS = ("Oban.Job", "Ecto.Changeset", ty.NOT_LOADED.name)
_OF_EVERY_MAP = {*dir(dict), "fields", "module_name", "self"}
_VAGUE = {
    "acc", "arg", "args", "attrs", "changes", "context", "data", "item", "key", "map", "name",
    "options", "opts", "params", "result", "type", "value",
}  # fmt: skip
REASON = "Reason"
_FAILURES = ("error", "cancel", "discard")
# What these return of a record is a record that they were given. Others may make a plain dict.
_PASS_ON = ("Enum", "List", "Stream", "Keyword", "MapSet", "Access", "Kernel", "Map")
_MAKE_MAPS = {"into", "group_by", "frequencies", "frequencies_by", "put_in", "update_in", "pop_in"}
_READ_MAPS = {"get", "fetch", "fetch!", "values"}


@dataclass
class EnumClass:
    name: str
    atoms: list[str]
    origin: str = ""  # the field, for an `Ecto.Enum`
    of_tags: bool = False  # its atoms lead tuples

    def members(self) -> dict[str, str]:
        """By atom."""
        return _spelled(self.atoms, lambda atom: (snake(atom) or "atom").upper(), ())


@dataclass
class DataClass:
    """A model or a record."""

    name: str
    types: dict[str, ty.Type]  # by key
    attributes: dict[str, str]  # by key
    model: Model | None = None


@dataclass
class _Sightings:
    """Of one set of keys."""

    wish: str = ""  # empty while nothing needs a class for it
    order: Sequence[str] = ()
    given: list[ty.Record] = field(default_factory=list)
    read: list[ty.Record] = field(default_factory=list)


class Catalog:
    def __init__(self, program: ir.Program, former: Former) -> None:
        self._former, self._ports = former, program.ports
        self._taken = {*_RUNTIME_NAMES, *dir(builtins), *former.names}
        self._sightings: dict[frozenset[str], _Sightings] = {}
        self._sets: list[tuple[frozenset[str], str]] = []
        self._tag_sets: list[tuple[frozenset[str], str]] = []
        self.reasons: set[str] = set()
        self._uncertain: set[frozenset[str]] = set()
        self.models = {
            name: self._model(model)
            for name, model in sorted(program.models.items())
            if name not in _NOT_MODELS
        }
        self.args: dict[ty.Args, DataClass] = {}  # the TypedDict for a job's args
        read = _keys_read(program)
        for args, workers in _workers_by_args(program).items():
            self._add_args(args, workers, read.get(args, set()))
        for port in program.ports.values():
            names = (*port.params, "result")
            kinds = (*port.signature.params, port.signature.result)
            for name, kind in zip(names, kinds, strict=True):
                self._note(kind, _wish(name, port.identifier))
        for worker in program.workers.values():
            self._note_worker(worker)
        self.records = {
            keys: self._record(keys, seen) for keys, seen in self._sightings.items() if seen.wish
        }
        self.enums = self._enums()

    def enum_of(self, atoms: frozenset[str], are_tags: bool = False) -> EnumClass | None:
        """The class that suits these atoms best, of those that have them all."""
        fitting = [
            one
            for one in self.enums
            if atoms
            and atoms.issubset(one.atoms)
            and (one.of_tags == are_tags or one.name == REASON)
        ]

        def rank(one: EnumClass) -> tuple[bool, bool, bool, int]:
            is_whole = len(one.atoms) == len(atoms)
            return not (one.origin and is_whole), one.name != REASON, not one.origin, len(one.atoms)

        return min(fitting, key=rank, default=None)

    def class_of(self, case: ty.Type) -> DataClass | None:
        if isinstance(case, ty.Record) and not case.by_strings:
            return self.records.get(_keys(case))
        return self.models.get(case.name) if isinstance(case, ty.Struct) else None

    def is_instance(self, case: ty.Type) -> bool:
        """Whether every value of this type is certain to be of its class."""
        is_uncertain = isinstance(case, ty.Record) and _keys(case) in self._uncertain
        return self.class_of(case) is not None and not is_uncertain

    def _claim(self, *wishes: str) -> str:
        names = [name if name[:1].isalpha() else f"The{name}" for name in wishes]
        names += (f"{names[-1]}{number}" for number in range(2, len(self._taken) + 3))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _model(self, model: Model) -> DataClass:
        parts = model.name.split(".")
        wishes = [pascal(".".join(parts[-size:])) for size in (1, 2, len(parts))]
        name = self._former.structs.get(model.name) or self._claim(*wishes)
        types = {one.name: one.type for one in model.fields}
        reserved = _OF_EVERY_MAP | ({"name"} if self._former.reads_struct_names else set())
        return DataClass(name, types, _spelled(types, _attribute, reserved), model)

    def _add_args(self, args: ty.Args, workers: list[ir.WorkerBody], read: set[str]) -> None:
        """If its keys change, an edited handler keeps the old class, and is checked by that."""
        parts = workers[0].module.split(".")
        wishes = [pascal(".".join(parts[-size:])) + "Args" for size in (1, 2, len(parts))]
        known = {*dict(args.fields), *args.required}
        if len(workers) > 1:
            wishes.insert(0, "".join(map(pascal, sorted(known)[:3])) + "Args")
        keys = {key: key in args.required for key in sorted(known | read)}
        names = {one.name for one in self.args.values()}
        kept = (
            name for name in wishes if self._former.args.get(name) == keys and name not in names
        )
        types = {key: dict(args.fields).get(key, ty.JSON) for key in keys}
        self.args[args] = DataClass(next(kept, None) or self._claim(*wishes), types, {})

    def _note_worker(self, worker: ir.WorkerBody) -> None:
        for function in worker.functions:
            for param in function.params:
                self._note(param.type, _wish(param.name, function.identifier))
            is_entry = function in worker.entries
            owner = worker.module.rpartition(".")[2] if is_entry else function.identifier
            self._note(function.result, _wish("result", owner))
            for node in walk([*function.body, *function.defaults]):
                self._note_node(node, function.identifier)
        for node in walk(constant.value for constant in worker.constants):
            self._note_node(node, "")

    def _note_node(self, node: Node, function: str) -> None:
        match node:
            case ir.Field(subject):
                self._note_read(subject.type, _name_of(subject, function))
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
                        self._note(value.type, _wish(name, port.identifier))
            case ir.MapOf(entries, str(struct)):
                for key, value in entries:
                    if isinstance(key, ir.Atom) and isinstance(value.type, ty.Record):
                        self._note(value.type, struct.rpartition(".")[2] + pascal(key.name))
            case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if tag in _FAILURES:
                first = (
                    inner.items[0] if isinstance(inner, ir.TuplePattern) and inner.items else inner
                )
                if isinstance(first, ir.Equals):
                    self.reasons |= enumerable_atoms(shapes.type_of(first.value))
            case ir.Checked():
                self._note(node.type, _wish("result", function))
            case ir.TupleOf((ir.Atom(tag), reason)) if tag in _FAILURES:
                self.reasons |= enumerable_atoms(shapes.type_of(reason)) | tags(reason.type)
            case ir.MapOf() if isinstance(node.type, ty.Record) and not node.type.by_strings:
                seen = self._sightings.setdefault(_keys(node.type), _Sightings())
                seen.given.append(node.type)
                seen.order = seen.order or atom_keys(node)
                if len(atom_keys(node)) != len(node.entries):
                    self._uncertain.add(_keys(node.type))
            case ir.MapUpdate():
                self._uncertain.update(map(_keys, _records_in(node.type)))
            case ir.LibraryCall(target) if not _passes_on(target):
                self._uncertain.update(map(_keys, _records_in(node.type)))

    def _note_pattern(self, pattern: ir.Pattern, subject: ir.Expr, function: str) -> None:
        if any(isinstance(part, ir.MapPattern) for part in walk([pattern])):
            for record in _records_in(subject.type):
                self._note_read(record, _name_of(subject, function))

    def _note_read(self, type: ty.Type, wish: str) -> None:
        for case in ty.members(type):
            if isinstance(case, ty.Record) and case.fields and not case.by_strings:
                self._note(case, wish)
                self._sightings[_keys(case)].read.append(case)

    def _note(self, type: ty.Type, wish: str, is_entry: bool = False) -> None:
        """A type that an annotation will have to name."""
        if atoms := enumerable_atoms(type):
            self._sets.append((atoms, wish))
        if not is_entry and len(tags(type)) > 1:
            self._tag_sets.append((tags(type), f"{wish.removesuffix('Result')}Kind"))
        for case in ty.members(type):
            match case:
                case ty.Tuple((_, reason)) if case.tag in _FAILURES:
                    self.reasons |= enumerable_atoms(reason) | tags(reason)
                    self._note(reason, f"{wish.removesuffix('Result')}Failure")
                case ty.Tuple(items):
                    for item in items[bool(case.tag) :]:
                        self._note(item, _wish(case.tag, wish) if case.tag and is_entry else wish)
                case ty.List(item) if shapes.keywords(case):
                    self._note(item, wish, is_entry=True)
                case ty.List(item) | ty.Dict(_, item) | ty.Function(_, item):
                    self._note(item, wish.removesuffix("s") if item != ty.NEVER else wish)
                case ty.Record(fields, by_strings) if fields:
                    if not by_strings and "__struct__" not in dict(fields):
                        seen = self._sightings.setdefault(_keys(case), _Sightings())
                        seen.wish = seen.wish or wish
                        seen.given.append(case)
                    for name, inner in fields:
                        self._note(inner, _wish(name, wish))

    def _record(self, keys: frozenset[str], seen: _Sightings) -> DataClass:
        types = {}
        for key in seen.order if set(seen.order) == keys else sorted(keys):
            joined = lattice.union(dict(one.fields)[key] for one in seen.given)
            # Code that knows more of a field than its class does must still pass a type checker.
            is_agreed = all(lattice.fits(joined, dict(one.fields)[key]) for one in seen.read)
            types[key] = joined if is_agreed else ty.ANY
        namesakes = [other for other, one in self._sightings.items() if one.wish == seen.wish]
        rarest = sorted(keys, key=lambda key: (sum(key in other for other in namesakes), key))
        longer = [f"{seen.wish}With{pascal(key)}" for key in rarest]
        name = self._former.records.get(keys) or self._claim(seen.wish, *longer)
        return DataClass(name, types, _spelled(types, _attribute, _OF_EVERY_MAP))

    def _enums(self) -> list[EnumClass]:
        declared = [
            EnumClass("", list(one.values), f"{name}.{one.name}")
            for name, owner in self.models.items()
            for one in (owner.model.fields if owner.model else ())
            if one.values
        ]
        for one in declared:
            module, _, name = one.origin.rpartition(".")
            wish = self.models[module].name + pascal(name)
            one.name = self._former.declared.get(one.origin) or self._claim(wish)
        former = {name: set(atoms) for name, atoms in self._former.enums.items()}
        reasons = self.reasons | former.pop(REASON, set())
        found = [EnumClass(REASON, sorted(reasons))] if reasons else []
        known = [reasons, *(set(one.atoms) for one in declared)]
        values = _grouped([one for one in self._sets if not any(one[0] <= set_ for set_ in known)])
        leading = _grouped([one for one in self._tag_sets if not one[0] <= reasons])
        for groups in (values, leading):
            for wish, atoms in groups.items():
                name = wish if wish in former else self._claim(wish, f"{wish}Name")
                atoms |= former.pop(name, set())
                found.append(EnumClass(name, sorted(atoms), of_tags=groups is leading))
        return [*found, *declared]


def _grouped(sets: list[tuple[frozenset[str], str]]) -> dict[str, set[str]]:
    """Sets that go by one name share a class, and so does one that may flow into a wider one."""
    groups: dict[str, set[str]] = {}
    for atoms, wish in sorted(sets, key=lambda one: -len(one[0])):
        if wish in groups or not any(atoms <= group for group in groups.values()):
            groups.setdefault(wish, set()).update(atoms)
    return groups


def _workers_by_args(program: ir.Program) -> dict[ty.Args, list[ir.WorkerBody]]:
    found: dict[ty.Args, list[ir.WorkerBody]] = {}
    for worker in program.workers.values():
        match worker.perform.params[0].type:
            case ty.Job(ty.Args() as args) if args.fields or args.required:
                found.setdefault(args, []).append(worker)
    return found


def _keys_read(program: ir.Program) -> dict[ty.Type, set[str]]:
    """The string keys that code matches or looks up, by the type of the map."""
    found: dict[ty.Type, set[str]] = {}

    def note(subject: ir.Expr, keys: Iterable[ir.Expr]) -> None:
        names = (key.value for key in keys if isinstance(key, ir.Literal))
        found.setdefault(subject.type, set()).update(one for one in names if isinstance(one, str))

    functions = (function for worker in program.workers.values() for function in worker.functions)
    for node in walk(statement for function in functions for statement in function.body):
        match node:
            case ir.LibraryCall(("Access" | "Map", "get", _), (subject, key, *_)):
                note(subject, [key])
            case ir.Destructure(subject, pattern):
                note(subject, _top_keys(pattern))
            case ir.Match(subjects, clauses):
                for clause in clauses:
                    for subject, pattern in zip(subjects, clause.patterns, strict=True):
                        note(subject, _top_keys(pattern))
    return found


def _top_keys(pattern: ir.Pattern | None) -> list[ir.Expr]:
    match pattern:
        case ir.Capture(_, inner):
            return _top_keys(inner)
        case ir.Both(left, right):
            return _top_keys(left) + _top_keys(right)
    return [key for key, _ in pattern.entries] if isinstance(pattern, ir.MapPattern) else []


def atom_keys(value: ir.MapOf) -> list[str]:
    return list(dict.fromkeys(key.name for key, _ in value.entries if isinstance(key, ir.Atom)))


def enumerable_atoms(type: ty.Type) -> frozenset[str]:
    """A module is no member of an enum, and `:ok` and `:error` would tie every set together."""
    names = shapes.atoms(type)
    return frozenset(name for name in names if not name.startswith("Elixir.")) - {"ok", "error"}


def tags(type: ty.Type) -> frozenset[str]:
    """The atoms that lead its tuples, other than those of pairs with a class of their own."""
    tuples = (
        one for one in ty.members(type) if isinstance(one, ty.Tuple) and not shapes.tag_of(one)
    )
    return enumerable_atoms(lattice.union(one.items[0] for one in tuples if one.tag))


def _keys(record: ty.Record) -> frozenset[str]:
    return frozenset(name for name, _ in record.fields)


def _records_in(type: ty.Type) -> list[ty.Record]:
    return [one for one in lattice.parts(type) if isinstance(one, ty.Record) and not one.by_strings]


def _passes_on(target: ir.Ref) -> bool:
    if target.module == "Map":
        return target.name in _READ_MAPS
    return target.module in _PASS_ON and target.name not in _MAKE_MAPS


def _name_of(subject: ir.Expr, function: str) -> str:
    var = subject.var if isinstance(subject, ir.Narrowed) else subject
    return _wish(var.name if isinstance(var, ir.Var | ir.Field) else "result", function)


def _wish(name: str, owner: str) -> str:
    is_vague = name.rstrip("_0123456789") in _VAGUE or len(name) < 3
    return (pascal(owner.removesuffix("_or_raise")) if is_vague else "") + pascal(name)


def _attribute(key: str) -> str:
    name = literals.identifier(key).lstrip("_")
    return name if name.isascii() and name.isidentifier() else f"field_{snake(name)}"


def _spelled(
    keys: Iterable[str], spell: Callable[[str], str], reserved: Iterable[str]
) -> dict[str, str]:
    """A distinct Python name for each. Those that need no change of spelling choose first."""
    taken, names = set(reserved), dict.fromkeys(keys, "")
    for key in sorted(names, key=lambda key: spell(key).lower() != key):
        name = spell(key) if spell(key)[0].isalpha() else f"N{spell(key)}"
        while name in taken or keyword.iskeyword(name):
            name += "_"
        taken.add(name)
        names[key] = name
    return names

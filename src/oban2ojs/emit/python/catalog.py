"""Which classes models.py has for the program's structs, maps and atoms, and their names."""

import builtins
from dataclasses import dataclass

from oban2ojs import ir
from oban2ojs.emit.python import class_names, shapes
from oban2ojs.emit.python.atom_places import REASON
from oban2ojs.emit.python.former_models import Former
from oban2ojs.emit.python.sightings import RecordSightings, Sightings, keys_of
from oban2ojs.ir import types as ty
from oban2ojs.ir.models import Model
from oban2ojs.model.naming import pascal, snake
from oban2ojs.passes.inference import lattice

_RUNTIME_NAMES = {
    "CaseClauseError", "CondClauseError", "Exited", "FunctionClauseError", "MatchError", "Raised",
    "Thrown", "TryClauseError", "WithClauseError",
    "Date", "DateTime", "NaiveDateTime", "Time", "Schema", "TypeVar",
    "Annotated", "Args", "Atom", "AtomEnum", "Callable", "Decimal", "Integer", "Job", "Json",
    "Literal", "MapSet", "Mapping", "Model", "NaiveDatetime", "NoReturn", "NotPorted",
    "NotRequired", "Outcome", "Reason", "Record", "Struct", "Term", "TypedDict", "Unloaded",
    *(name for name, _ in shapes.TAGGED.values()),
}  # fmt: skip

# The library has classes of its own for these.
_NOT_MODELS = ("Oban.Job", ty.NOT_LOADED.name)

_OF_EVERY_MAP = {*dir(dict), "fields", "module_name", "replace", "self"}

_FEW_KEYS = 2  # args that several workers share are named after these


@dataclass
class EnumClass:
    name: str
    atoms: list[str]
    origin: str = ""  # the field, for an `Ecto.Enum`
    of_tags: bool = False  # its atoms lead tuples
    is_partial: bool = False  # it has only the atoms that handlers name, so no annotation has it

    def is_meant_by(self, atoms: frozenset[str], wish: str) -> bool:
        """A few of its atoms may as well be another enum's, unless they go by its field's name."""
        is_namesake = pascal(self.origin.rpartition(".")[2]) in wish
        return atoms == set(self.atoms) or (is_namesake and atoms.issubset(self.atoms))

    def members(self) -> dict[str, str]:
        """By atom."""
        return class_names.spelled(self.atoms, lambda atom: (snake(atom) or "atom").upper(), ())


@dataclass
class DataClass:
    """A model or a record."""

    name: str
    types: dict[str, ty.Type]  # by key
    attributes: dict[str, str]  # by key
    model: Model | None = None


class Catalog:
    def __init__(self, program: ir.Program, former: Former) -> None:
        self._former, self._seen = former, Sightings(program)
        self._taken = {*_RUNTIME_NAMES, *dir(builtins), *former.names}
        self.places = self._seen.places
        self.reasons = self._seen.reasons | {k.name for k, v in self.places.items() if v == REASON}
        self.models = {
            name: self._model(model)
            for name, model in sorted(program.models.items())
            if name not in _NOT_MODELS
        }
        self.args: dict[ty.Args, DataClass] = {}  # the TypedDict for a job's args
        for args, workers in self._seen.workers_by_args.items():
            self._add_args(args, workers, self._seen.keys_read.get(args, set()))
        self.records = {
            keys: self._record(keys, seen, name)
            for keys, seen in self._seen.records.items()
            if (name := former.records.get(keys) or self._record_name(keys, seen))
        }
        self.enums = self._enums()
        # The library makes Elixir's own from Python's errors, and gives them default messages.
        self.exceptions = {
            module: former.exceptions.get(module)
            or self._claim(*class_names.endings(module, "Exception"))
            for module in sorted(self._seen.exceptions)
            if "." in module and not module.startswith("Enum.")
        }

    def model_named(self, type: ty.Type) -> DataClass | None:
        """For the type of one module."""
        is_module = isinstance(type, ty.Named) and type.name.startswith("Elixir.")
        return self.models.get(ty.text(type)) if is_module else None

    def enum_of(self, atoms: frozenset[str], are_tags: bool = False) -> EnumClass | None:
        """The class that suits these atoms best, of those that have them all."""
        fitting = [
            one
            for one in self.enums
            if atoms
            and atoms.issubset(one.atoms)
            and (one.of_tags == are_tags or one.name == REASON)
            and not one.is_partial
        ]

        def rank(one: EnumClass) -> tuple[bool, bool, bool, int]:
            is_whole = len(one.atoms) == len(atoms)
            return not (one.origin and is_whole), one.name != REASON, not is_whole, len(one.atoms)

        return min(fitting, key=rank, default=None)

    def class_of(self, case: ty.Type) -> DataClass | None:
        if isinstance(case, ty.Record) and not case.by_strings:
            return self.records.get(keys_of(case))
        return self.models.get(case.name) if isinstance(case, ty.Struct) else None

    def is_instance(self, case: ty.Type) -> bool:
        """Whether every value of this type is certain to be of its class."""
        is_uncertain = isinstance(case, ty.Record) and keys_of(case) in self._seen.uncertain
        return self.class_of(case) is not None and not is_uncertain

    def has_renamed_name(self, type: ty.Type) -> bool:
        classes = filter(None, map(self.class_of, lattice.parts(type)))
        return any(one.attributes.get("name", "name") != "name" for one in classes)

    def _claim(self, *wishes: str) -> str:
        names = [name if name[:1].isalpha() else f"The{name}" for name in wishes]
        names += [f"{names[-1]}{number}" for number in range(2, len(self._taken) + 3)]
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _model(self, model: Model) -> DataClass:
        name = self._former.structs.get(model.name) or self._claim(*class_names.endings(model.name))
        types = {one.name: one.type for one in model.fields}
        reserved = _OF_EVERY_MAP | ({"name"} if self._former.reads_struct_names else set())
        return DataClass(
            name, types, class_names.spelled(types, class_names.attribute, reserved), model
        )

    def _add_args(self, args: ty.Args, workers: list[ir.WorkerBody], read: set[str]) -> None:
        """If its keys change, an edited handler keeps the old class, and is checked by that."""
        wishes = [f"{ending}Args" for ending in class_names.endings(workers[0].module)]
        known = {*dict(args.fields), *args.required}
        if len(workers) > 1 and len(known) <= _FEW_KEYS:
            wishes.insert(0, f"{class_names.of_keys(known)}Args")
        elif len(workers) > 1:
            wishes.insert(0, f"{class_names.shared_ending(one.module for one in workers)}Args")
        keys = {key: key in args.required for key in sorted(known | read)}
        names = {one.name for one in self.args.values()}
        kept = (
            name for name in wishes if self._former.args.get(name) == keys and name not in names
        )
        types = {key: dict(args.fields).get(key, ty.JSON) for key in keys}
        self.args[args] = DataClass(next(kept, None) or self._claim(*wishes), types, {})

    def _record(self, keys: frozenset[str], seen: RecordSightings, name: str) -> DataClass:
        types = {}
        for key in seen.order if set(seen.order) == keys else sorted(keys):
            joined = lattice.union(dict(one.fields)[key] for one in seen.given)
            # Code that knows more of a field than its class does must still pass a type checker.
            is_agreed = all(lattice.fits(joined, dict(one.fields)[key]) for one in seen.read)
            types[key] = joined if is_agreed else ty.ANY
        return DataClass(
            name, types, class_names.spelled(types, class_names.attribute, _OF_EVERY_MAP)
        )

    def _record_name(self, keys: frozenset[str], seen: RecordSightings) -> str:
        """Empty if it needs none."""
        if sum(wish.startswith("New") for wish in seen.wishes) > 1:
            return self._claim(f"NewJobWith{class_names.of_keys(seen.order[:_FEW_KEYS] or keys)}")
        if not seen.wishes:
            is_wanted = seen.last_resort and not seen.is_written_for_port
            others = (f"{pascal(key)}Fields" for key in seen.order)
            return self._claim(seen.last_resort, *others) if is_wanted else ""
        namesakes = [
            other for other, one in self._seen.records.items() if seen.wishes[0] in one.wishes
        ]
        own = (
            key
            for key in sorted(keys, key=lambda key: (len(key), key))
            if sum(key in other for other in namesakes) == 1
        )
        wishes = [*seen.wishes, *(f"{seen.wishes[0]}With{pascal(key)}" for key in own)]
        free = [wish for wish in wishes if wish not in self._taken and wish[0].isalpha()]
        name = free[0] if free else seen.last_resort
        return name and self._claim(name)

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
        values = _grouped(
            [
                (atoms, wish)
                for atoms, wish in self._seen.atom_sets
                if not atoms <= reasons
                and not any(one.is_meant_by(atoms, wish) for one in declared)
            ]
        )
        leading = _grouped([one for one in self._seen.tag_sets if not one[0] <= reasons])
        for groups in (values, leading):
            for wish, atoms in groups.items():
                if wish not in former and wish in self._taken:
                    continue
                name = wish if wish in former else self._claim(wish)
                atoms |= former.pop(name, set())
                found.append(EnumClass(name, sorted(atoms), of_tags=groups is leading))
        named: dict[str, set[str]] = {}
        for atom, wish in self.places.items():
            named.setdefault(wish, set()).add(atom.name)
        for wish, atoms in named.items():
            if wish in former or wish not in self._taken:
                name = wish if wish in former else self._claim(wish)
                members = sorted(atoms | former.pop(name, set()))
                found.append(EnumClass(name, members, is_partial=True))
        return [*found, *declared]


def _grouped(sets: list[tuple[frozenset[str], str]]) -> dict[str, set[str]]:
    """Sets that go by one name share a class, and so does one that may flow into a wider one."""
    groups: dict[str, set[str]] = {}
    for atoms, wish in sorted(sets, key=lambda one: -len(one[0])):
        if wish in groups or not any(atoms <= group for group in groups.values()):
            groups.setdefault(wish, set()).update(atoms)
    return groups

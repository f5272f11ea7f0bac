"""What a Python type checker can tell of each value, which may be less than inference can.

Printed code relies on no more than this, so that it passes the checker.
"""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python.annotations import generic_hints, is_left_to_port, result_hint
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.namespace import Project
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

# The library's functions, and the forms that need one, are annotated to give any value.
_UNSEEN = (
    ir.LibraryCall, ir.JobField, ir.JobStruct, ir.Apply, ir.Closure, ir.NewJob, ir.MapUpdate,
    ir.Checked, ir.Hole, ir.ExceptionOf, ir.BinaryOf, ir.CastJob,
)  # fmt: skip


class Sight:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._types: dict[ir.Var, ty.Type] = {}
        self._hints: dict[ir.Var, Hint] = {}
        self.declared: set[ir.Var] = set()  # parameters, and what holds the result of a call
        self.of_present: dict[ir.Expr, ty.Type] = {}  # by read, its subject as a cast shows it
        self.results: dict[ir.Var, Hint] = {}  # of the local functions
        self.tests: list[tuple[ir.Var, ty.Type]] = []  # so far, and of a kind that it follows

    def bind(self, var: ir.Var, type: ty.Type, hint: Hint | None = None) -> None:
        """The variable has no annotation, and is given a value that is seen to have this type."""
        if self._project.hints.of(type) != hints.ANY and lattice.fits(var.type, type):
            self._types[var] = type
        if hint is not None:
            self._hints[var] = hint

    def test(self, value: ir.Expr | None, type: ty.Type) -> None:
        var = value.var if isinstance(value, ir.Narrowed) else value
        if isinstance(var, ir.Var):
            self.tests.append((var, type))

    def type(self, value: ir.Expr) -> ty.Type:
        match value:
            case ir.Var() if value in self._types:
                return self._types[value]
            case ir.Narrowed(var):
                return self.narrowed(var, value.type)
            case ir.Field(_, name):
                whole = self.attribute_type(self.owner(value), name)
                return whole or shapes.type_of(value)
        return shapes.type_of(value)

    def owner(self, read: ir.Field) -> ty.Type:
        return self.of_present.get(read) or self.type(read.subject)

    def narrowed(self, value: ir.Expr, known: ty.Type) -> ty.Type:
        """The type of a value of which inference knows more, by the tests on the way here."""
        declared = self.type(value)
        if known in (ty.NEVER, ty.ANY):
            return declared
        if hints.is_open(self.hint(value)):
            return known
        tests = [type for var, type in self.tests if var is value]

        def answers(case: ty.Type) -> list[bool]:
            return [lattice.fits(case, type) for type in tests]

        possible = [answers(case) for case in lattice.cases(known)]
        # Failing a test for `list` or `dict` leaves JSON's Sequence and Mapping to a checker.
        has_passed = any(map(all, zip(*possible, strict=True)))
        is_json = ty.JSON in ty.members(declared) and not has_passed
        found = lattice.keep(
            declared,
            lambda case: answers(case) in possible or (is_json and case in shapes.JSON_CONTAINERS),
        )
        return found if lattice.fits(known, found) else declared

    def is_declared(self, value: ir.Expr) -> bool:
        """Whether a signature gives its type, so that a checker can tell when no case is left."""
        if isinstance(value, ir.Var):
            return value in self.declared and not hints.is_open(self.hint(value))
        return isinstance(value, ir.Call | ir.PortCall) and not hints.is_open(self.hint(value))

    def entry_type(self, whole: ty.Type, key: ir.Expr) -> ty.Type:
        """Only a class has a type for each key."""
        catalog = self._project.catalog

        def seen(case: ty.Type) -> ty.Type:
            is_object = isinstance(case, ty.Args) or (
                isinstance(case, ty.Record) and not catalog.class_of(case)
            )
            return lattice.as_dict(case) if is_object and case not in catalog.args else case

        return shapes.value_of(
            whole if whole is ty.ANY else ty.Union(frozenset(map(seen, ty.members(whole)))), key
        )

    def attribute_type(self, type: ty.Type, key: str) -> ty.Type | None:
        """None unless every alternative has this key as an attribute, or raises as Elixir would."""
        catalog, cases = self._project.catalog, ty.members(type)
        if ty.NOT_LOADED in cases:
            cases = [case for case in cases if case not in (ty.NOT_LOADED, ty.NIL)]
        owners = [catalog.class_of(case) for case in cases if catalog.is_instance(case)]
        found = [one for one in owners if one and key in one.types]
        if not cases or len(found) < len(cases) or len({one.attributes[key] for one in found}) > 1:
            return None
        return lattice.union(one.types[key] for one in found)

    def has_attribute(self, type: ty.Type, key: str) -> bool:
        return ty.NOT_LOADED not in ty.members(type) and bool(self.attribute_type(type, key))

    def owners(self, type: ty.Type, keys: Sequence[ir.Expr]) -> list[ty.Type]:
        """The alternatives that have these keys, if each has them as attributes of its class."""
        names = [key.name for key in keys if isinstance(key, ir.Atom)]
        if not names or len(names) < len(keys) or any(name.startswith("__") for name in names):
            return []
        found = lattice.keep(type, lambda case: _may_have(case, names))
        are_known = all(self.attribute_type(found, name) for name in names)
        return ty.members(found) if are_known else []

    def attribute_name(self, type: ty.Type, key: str) -> str:
        owners = filter(None, map(self._project.catalog.class_of, ty.members(type)))
        return next(owners).attributes[key]

    def is_open_parameter(self, var: ir.Var) -> bool:
        return var in self.declared and hints.is_open(self._project.hint_of(var))

    def has_class(self, type: ty.Type) -> bool:
        return self._project.catalog.class_of(type) is not None

    def has_models(self, type: ty.Type) -> bool:
        models = self._project.catalog.models
        return any(isinstance(one, ty.Struct) and one.name in models for one in ty.members(type))

    def hint(self, value: ir.Expr, native: bool = False) -> Hint:
        project = self._project
        match value:
            case ir.Var() if value in self._hints:
                return self._hints[value]
            case ir.Narrowed(var) if self._hints.get(var) in (hints.ANY, hints.OUTCOME):
                return self._hints[var]
            case ir.Narrowed(var):
                return hints.with_enums_of(self.hint(var), project.hints.of(self.type(value)))
            case ir.JobField(job, "args") if (own := self.hint(job))[0].args:
                return own[0].args[0]
            case ir.Checked(ir.PortCall(target)) if is_left_to_port(project, value):
                is_generic = generic_hints(project, project.program.ports[target]) is not None
                return project.hints.of(value.type) if is_generic else hints.ANY
            case ir.Apply(ir.Var() as function) if function in self.results:
                return self.results[function]
            case ir.Call(target):
                return result_hint(project, target, project.functions[target].signature, False)
            case ir.PortCall(target):
                signature = project.program.ports[target].signature
                generic = generic_hints(project, project.program.ports[target])
                if generic or shapes.makes_exception(target, signature):
                    return hints.ANY
                is_converted = shapes.has_times(signature.result) and not native
                return hints.ANY if is_converted else result_hint(project, target, signature, True)
            case ir.Field(_, name):
                found = self.attribute_type(self.owner(value), name)
                is_seen = found and (native or not shapes.has_times(found))
                return project.hints.of(found, native) if found and is_seen else hints.ANY
        return hints.ANY if isinstance(value, _UNSEEN) else project.hints.of(self.type(value))


def _may_have(case: ty.Type, keys: list[str]) -> bool:
    """A struct may have more keys than its model lists."""
    match case:
        case ty.Record(fields, by_strings):
            return not by_strings and dict(fields).keys() >= set(keys)
        case ty.Dict(key):
            return shapes.may_be(key, ty.ATOM)
        case ty.Args() | ty.NOT_LOADED:
            return False
    return shapes.is_keyed(case) or lattice.is_unknown(case) or isinstance(case, ty.Job)

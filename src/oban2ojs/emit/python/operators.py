"""Elixir's operators: Python's own where the operands make them mean the same, else `ex`'s."""

from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.python import shapes
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import COMPARISONS, kind_of
from oban2ojs.passes import operators as native
from oban2ojs.passes.inference import lattice
from oban2ojs.stdlib import library

_PYTHON = native.Target(
    has_big_integers=True, mixes_numbers=True, orders_by_bytes=False, compares_collections=True
)
TYPE_TESTS: dict[str, ty.Type] = {
    "is_integer": ty.INTEGER,
    "is_float": ty.FLOAT,
    "is_boolean": ty.BOOLEAN,
    "is_binary": ty.BINARY,
    "is_list": shapes.ANY_LIST,
    "is_map": ty.Dict(ty.ANY, ty.ANY),
}
_CLASSES = {"is_float": "float", "is_boolean": "bool", "is_list": "list", "is_map": "dict"}
DISPLAYS = (ir.Literal, ir.Atom, ir.ListOf, ir.TupleOf, ir.MapOf, ir.Closure)


class Operand(NamedTuple):
    code: Expr
    value: ir.Expr | None = None  # None if the IR has no expression for it
    type: ty.Type = ty.ANY

    @property
    def kind(self) -> ir.Kind:
        written = kind_of(self.value) if self.value else ir.Kind.ANY
        return shapes.kind(self.type) if written is ir.Kind.ANY else written


def library_function(scope: Scope, target: ir.Ref) -> Expr:
    function = library.entry(target)
    if function.python_module == "ex":
        return scope.file.ex(function.python_name)
    return py.Attribute(scope.file.module(function.python_module), function.python_name)


def operation(scope: Scope, operator: str, left: Operand, right: Operand) -> Expr:
    if opposite := native.negated(operator):
        return py.negation(operation(scope, opposite, left, right))
    return _native(scope, operator, left, right) or call(
        library_function(scope, ir.Ref("Kernel", operator, 2)), left.code, right.code
    )


def _native(scope: Scope, operator: str, left: Operand, right: Operand) -> Expr | None:
    if operator == "in":
        return _membership(scope, left, right)
    is_native = native.is_native(_PYTHON, operator, left.kind, right.kind)
    if operator not in COMPARISONS:
        return py.Arithmetic(left.code, operator, right.code) if is_native else None
    # A linter takes a comparison of two constants, or of a name with itself, for a slip.
    if isinstance(left.value, DISPLAYS) and isinstance(right.value, DISPLAYS):
        return None
    if left.code == right.code:
        return None
    if operator not in ("==", "==="):
        # Code points are in the order of their UTF-8 bytes.
        is_native |= any(_both(left, right, type) for type in (ty.TEXT, ty.NUMBER))
        return py.Comparison(left.code, operator, right.code) if is_native else None
    if left.kind is ir.Kind.BOOLEAN and right.code == py.TRUE:
        return left.code
    if left.kind is ir.Kind.BOOLEAN and right.code == py.FALSE:
        return py.negation(left.code)
    test = _equality(scope, operator, left, right) or _equality(scope, operator, right, left)
    if not test and _equals_alike(left.type, right.type, operator == "==="):
        is_one = isinstance(right.value, ir.Atom) or right.code in (py.NONE, py.TRUE, py.FALSE)
        is_one |= left.code in (py.NONE, py.TRUE, py.FALSE)
        test = (
            "is" if is_one and not isinstance(left.code, py.Literal) else None if is_one else "=="
        )
    for one, other in ((left, right), (right, left)):
        if test and other.code == py.NONE:
            scope.sight.test(one.value, ty.NIL)
    return py.Comparison(left.code, test, right.code) if test else None


def _both(left: Operand, right: Operand, type: ty.Type) -> bool:
    return shapes.is_a(left.type, type) and shapes.is_a(right.type, type)


def _equals_alike(left: ty.Type, right: ty.Type, is_strict: bool) -> bool:
    """Whether Python's `==` agrees with Elixir's. To Python, 1 is also 1.0 and True."""
    unmistakable: list[ty.Type] = [ty.BINARY, ty.ATOM, ty.NIL]
    if shapes.is_a(left, *unmistakable) or shapes.is_a(right, *unmistakable):
        return True
    sorts: list[ty.Type] = (
        [ty.BOOLEAN, ty.INTEGER, ty.FLOAT] if is_strict else [ty.BOOLEAN, ty.NUMBER]
    )
    return any(
        shapes.is_a(left, sort, *unmistakable) and shapes.is_a(right, sort, *unmistakable)
        for sort in sorts
    )


def _equality(scope: Scope, operator: str, other: Operand, known: Operand) -> str | None:
    if known.value is None:
        return None
    # A type checker refuses to compare values that it can see are never equal.
    if other.kind not in (ir.Kind.ANY, known.kind) or isinstance(other.value, DISPLAYS):
        return None
    operand = native.describe(scope.known.origin(known.value))
    if not operand.is_constant:
        operand = operand._replace(type=known.kind)
    found = native.equality(_PYTHON, operator, other.kind, operand)
    return found and {"identical": "is", "equal": "=="}[found]


def _membership(scope: Scope, item: Operand, collection: Operand) -> Expr | None:
    is_list = shapes.is_a(collection.type, shapes.ANY_LIST) and collection.code != py.List([])
    if is_list and _equals_alike(item.type, shapes.item_of(collection.type), is_strict=True):
        return py.Comparison(item.code, "in", collection.code)
    listed = collection.value and scope.known.origin(collection.value)
    if not isinstance(listed, ir.ListOf) or listed.tail or not listed.items:
        return None
    if all(_is_exact(member, item) for member in listed.items):
        return py.Comparison(item.code, "in", collection.code)
    return None


def _is_exact(member: ir.Expr, item: Operand) -> bool:
    match member:
        case ir.Atom() | ir.Literal(str() | None):
            return item.kind in (ir.Kind.ANY, kind_of(member))
    return kind_of(member) is item.kind is ir.Kind.INTEGER


def within(scope: Scope, item: Operand, first: Expr, last: Expr) -> Expr:
    between = py.Between(first, item.code, last)
    if item.kind is ir.Kind.INTEGER:
        return between
    return py.all_of([type_test(scope, "is_integer", item), between])


def type_test(scope: Scope, name: str, subject: Operand) -> Expr:
    """One of TYPE_TESTS, in a form that a type checker follows."""
    file = scope.file
    present = lattice.keep(subject.type, lambda case: case != ty.NIL)
    if present != subject.type and shapes.is_a(present, TYPE_TESTS[name]):
        scope.sight.test(subject.value, ty.NIL)
        return py.Comparison(subject.code, "is not", py.NONE)
    if name == "is_integer" and shapes.may_be(subject.type, ty.BOOLEAN):
        if file.is_taken("type"):
            return call(file.ex(name), subject.code)
        scope.sight.test(subject.value, ty.INTEGER)
        return py.Comparison(call("type", subject.code), "is", py.Name("int"))
    kind: Expr = py.Name(_CLASSES.get(name, "int" if name == "is_integer" else "str"))
    if name == "is_binary" and (subject.type is ty.ANY or ty.BINARY in ty.members(subject.type)):
        kind = py.Arithmetic(kind, "|", file.standard("builtins", "bytes"))
    scope.sight.test(subject.value, TYPE_TESTS[name])
    return call("isinstance", subject.code, kind)


def instance_test(scope: Scope, module: str, subject: Operand) -> Expr | None:
    """Whether it is a struct of this module, if that has a class."""
    if not (kind := struct_class(scope, module)):
        return None
    scope.sight.test(subject.value, shapes.of_struct(module))
    return call("isinstance", subject.code, kind)


def struct_class(scope: Scope, module: str) -> Expr | None:
    if shapes.of_struct(module) in shapes.CALENDAR:
        return scope.file.ex(module)
    model = scope.file.project.catalog.models.get(module)
    return scope.file.model(model.name) if model else None

"""Prints a call of the library, or Python's own way to say the same."""

from oban2ojs import ir
from oban2ojs.emit.python import calls, data, hints, logic, shapes
from oban2ojs.emit.python import expressions as printer
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.closures import (
    forwarded_call,
    is_flat,
    returned,
)
from oban2ojs.emit.python.operators import (
    DISPLAYS,
    TYPE_TESTS,
    instance_test,
    type_test,
)
from oban2ojs.emit.python.references import callee
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.known import is_plain_key
from oban2ojs.stdlib import library

# They give the fields of a struct as they are, which nothing has checked yet.
_READ_FIELDS = (
    "get", "get_lazy", "fetch", "fetch!", "from_struct", "take", "values", "to_list", "pop",
)  # fmt: skip
# The library marks these with `@plain`.
CALENDARS = ("Date", "DateTime", "NaiveDateTime", "Time")
_TAKE_UNITS = ("add", "diff", "truncate", "to_unix", "from_unix", "from_unix!")
_TAKE_NATIVES = (*_TAKE_UNITS, "compare", "after?", "before?", "to_date", "to_iso8601", "to_string")
_READ_SETTINGS = ("get_env", "fetch_env", "fetch_env!")


def library_call(scope: Scope, value: ir.LibraryCall) -> Expr:
    if idiom := _idiom(scope, value):
        return idiom
    module, name, _ = value.target
    arguments = _arguments(scope, value)
    code = call(callee(scope, value), *arguments)
    reads_fields = module == "Map" and name in _READ_FIELDS and value.type not in (ty.ANY, ty.NEVER)
    if reads_fields and scope.sight.has_models(value.args[0].type):
        return printer.checked(scope, code, value.type, f"a struct that is given to {value.target}")
    return code


def _arguments(scope: Scope, value: ir.LibraryCall) -> list[Expr]:
    (module, name, _), args = value.target, value.args
    if module in CALENDARS and name in _TAKE_NATIVES:
        unit = _plain_name(args[-1]) if args[1:] and name in _TAKE_UNITS else ""
        given = [printer.natively(scope, one) for one in (args[:-1] if unit else args)]
        return [*given, py.Keyword("unit", py.string(unit))] if unit else given
    if module == "Application" and name in _READ_SETTINGS and all(map(_plain_name, args[:2])):
        given = [
            *(py.string(_plain_name(one)) for one in args[:2]),
            *printer.expressions(scope, args[2:]),
        ]
        return data.named(dict(zip(("app", "key", "default"), given, strict=False)))
    has_metadata = module == "Logger" and len(args) > {"log": 2, "metadata": 0}.get(name, 1)
    if has_metadata and data.has_plain_keywords(args[-1]):
        given = [_argument(scope, value, one) for one in args[:-1]]
        return given + calls.keyword_arguments(scope, args[-1])
    return [_argument(scope, value, one) for one in args]


def _argument(scope: Scope, called: ir.LibraryCall, value: ir.Expr) -> Expr:
    if isinstance(value, ir.Closure):
        return printer.closure(scope, value, library.entry(called.target).python_name.rstrip("_"))
    if isinstance(value, ir.Interpolation) and called.target.module == "Logger":
        return printer.interpolation(scope, value.parts, is_logged=True)
    return printer.expression(scope, value)


def _plain_name(value: ir.Expr) -> str:
    """The name of an atom or a module, if the library can tell which of the two it is."""
    name = value.name if isinstance(value, ir.Atom) else ""
    plain = name.removeprefix("Elixir.")
    return plain if plain[:1].isupper() == (plain != name) else ""


def _idiom(scope: Scope, value: ir.LibraryCall) -> Expr | None:
    """Python's own way to write a library call, where that means the same."""
    first = scope.type(value.args[0]) if value.args else ty.ANY
    is_list, is_map = shapes.is_a(first, shapes.ANY_LIST), shapes.is_map(first)
    match value.target[:2], value.args:
        case ("Kernel", "is_nil"), [subject] if not isinstance(subject, ir.Literal):
            return logic.is_nil(scope, subject)
        case ("Kernel", "not"), [test] if scope.is_boolean(test):
            return py.negation(printer.expression(scope, test))
        case ("Kernel", "is_struct"), [subject, ir.Atom(name)] if name.startswith("Elixir."):
            module, given = name.removeprefix("Elixir."), printer.operand(scope, subject)
            return instance_test(scope, module, given) or call(
                scope.file.ex("is_struct_of"), given.code, py.string(module)
            )
        case ("Kernel", name), [subject] if name in TYPE_TESTS and not isinstance(
            subject, DISPLAYS
        ):
            return type_test(scope, name, printer.operand(scope, subject))
        case ("Kernel", "length") | ("Enum", "count"), [items] if is_list:
            return call("len", printer.expression(scope, items))
        case ("Enum", "empty?"), [items] if is_list and not isinstance(items, DISPLAYS):
            return py.Comparison(printer.expression(scope, items), "==", py.List([]))
        case ("Kernel", "map_size") | ("Enum", "count"), [subject] if is_map:
            return call("len", printer.expression(scope, subject))
        case ("Kernel", "-"), [number] if shapes.is_a(first, ty.INTEGER):
            return py.Negative(printer.expression(scope, number))
        case ("Kernel", "to_string"), [subject] if shapes.is_a(first, ty.INTEGER, ty.TEXT, ty.ATOM):
            return call("str", printer.expression(scope, subject))
        case ("Kernel", "elem"), [subject, ir.Literal(int(at))] if _has_element(first, at):
            return py.Index(printer.expression(scope, subject), py.number(at))
        case ("Map", "get" | "fetch!"), [subject, ir.Atom(name)] if scope.sight.has_attribute(
            first, name
        ):
            return printer.read_field(scope, printer.expression(scope, subject), first, name)
        case ("Map", "put"), [subject, key, item]:
            return printer.replaced(scope, subject, [(key, item)])
        case ("Access" | "Map", "get"), [subject, key, *_] if is_map and _is_key(scope, key, first):
            target, *arguments = printer.expressions(scope, value.args)
            return py.method(target, "get", *arguments)
        case ("Enum", name), [source, ir.Closure([_]) as function] if is_flat(scope, function):
            return _comprehension(scope, name, source, function)
    return None


def _has_element(type: ty.Type, at: int) -> bool:
    def has(case: ty.Type) -> bool:
        return isinstance(case, ty.Tuple) and at in range(len(case.items))

    return at is not True and at is not False and shapes.each(type, has)


def _is_key(scope: Scope, key: ir.Expr, map_type: ty.Type) -> bool:
    """Whether a dict holds it as it is, and a type checker takes it for one of this map's."""
    if isinstance(map_type, ty.Args) and (args := scope.file.project.catalog.args.get(map_type)):
        return isinstance(key, ir.Literal) and key.value in args.types
    keys = lattice.union(lattice.as_dict(case).key for case in lattice.cases(map_type))
    is_plain = is_plain_key(key) or shapes.is_a(scope.type(key), ty.BINARY, ty.INTEGER, ty.ATOM)
    is_open = not shapes.is_a(keys, ty.TEXT, ty.INTEGER)
    is_taken = is_open or hints.fits(scope.sight.hint(key), scope.hint(keys))
    return is_plain and is_taken and keys != ty.NEVER


def _comprehension(scope: Scope, name: str, source: ir.Expr, function: ir.Closure) -> Expr | None:
    if name not in ("map", "filter", "reject", "any?", "all?"):
        return None
    (param,), body = function.params, returned(function)
    if param.synthetic and forwarded_call(scope, function):
        return None
    items = printer.iteration(scope, source)
    scope.sight.bind(param, shapes.item_of(scope.type(source)))
    item = scope.name(param) if param.uses or name in ("filter", "reject") else "_"
    start = len(scope.reads)
    code = printer.expression(scope, body) if name == "map" else logic.truth(scope, body)
    # The comprehension's own variable is nothing for a closure around it to copy.
    scope.reads[start:] = [read for read in scope.reads[start:] if read != item]
    each = py.Each(py.Name(item), items)
    match name:
        case "map":
            return py.Comprehension(code, [each])
        case "filter" | "reject":
            test = code if name == "filter" else py.negation(code)
            return py.Comprehension(each.target, [each, test])
    return call(name[:-1], py.Comprehension(code, [each], is_list=False))

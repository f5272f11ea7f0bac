"""Prints a call of the library, or Python's own way to say the same."""

from oban2ojs import ir
from oban2ojs.emit.python import calls, data, hints, literals, log_messages, logic, shapes, views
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
from oban2ojs.ir.facts import JOB_TIMES
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.known import is_plain_key, sql_of
from oban2ojs.stdlib import library

# They give the fields of a struct as they are, which nothing has checked yet.
_READ_FIELDS = (
    "get", "get_lazy", "fetch", "fetch!", "from_struct", "take", "values", "to_list", "pop",
)  # fmt: skip
# The library marks these with `@plain`.
CALENDARS = ("Date", "DateTime", "NaiveDateTime", "Time")
_TAKE_UNITS = ("add", "diff", "truncate", "to_unix", "from_unix", "from_unix!")
_TAKE_NATIVES = (*_TAKE_UNITS, "compare", "after?", "before?", "to_date", "to_iso8601", "to_string")
_ATOM_PARAMETERS = ("app", "key", "kind", "unit")
_PARAMETERS: dict[tuple[str, str], tuple[str, ...]] = {
    (module, name): parameters
    for module, names, parameters in (
        ("Application", "get_env fetch_env fetch_env!", ("app", "key", "default")),
        ("Keyword", "get fetch fetch! has_key?", ("", "key", "default")),
        ("Exception", "format", ("kind", "reason", "stacktrace")),
        ("System", "monotonic_time system_time", ("unit",)),
    )
    for name in names.split()
}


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
    if named := _with_names(scope, value):
        return named
    if entries := _new_entries(value):
        first = printer.expression(scope, args[0])
        return [first, *data.named({k: printer.expression(scope, v) for k, v in entries.items()})]
    if module == "Logger":
        return _logged(scope, value)
    return [_argument(scope, value, one) for one in args]


def _logged(scope: Scope, value: ir.LibraryCall) -> list[Expr]:
    count = {"log": 2, "metadata": 0}.get(value.target.name, 1)
    given, metadata = value.args[:count], value.args[count:]
    if not all(map(data.has_plain_keywords, metadata)):
        return [_argument(scope, value, one) for one in value.args]
    parts = log_messages.with_values(scope, given[0], bool(metadata)) if count == 1 else ()
    message = printer.expressions(scope, parts) or [_argument(scope, value, one) for one in given]
    named = (calls.keyword_arguments(scope, one, is_logged=True) for one in metadata)
    return [*message, *next(named, [])]


def _argument(scope: Scope, called: ir.LibraryCall, value: ir.Expr) -> Expr:
    if sql := sql_of(called, value):
        return py.Literal(literals.verbatim(sql))
    if isinstance(value, ir.Closure):
        return printer.closure(scope, value, library.entry(called.target).python_name.rstrip("_"))
    if isinstance(value, ir.Interpolation) and called.target.module == "Logger":
        return printer.interpolation(scope, value.parts, is_logged=True)
    if isinstance(value, ir.LibraryCall) and called.target.module == "Logger":
        return printer.shown(scope, value)
    return printer.expression(scope, value)


def _with_names(scope: Scope, value: ir.LibraryCall) -> list[Expr]:
    """The arguments with strings for their atoms, if those are all written out."""
    given = list(zip(_PARAMETERS.get(value.target[:2], ()), value.args, strict=False))
    if not all(_plain_name(one) for name, one in given if name in _ATOM_PARAMETERS):
        return []
    codes = (
        py.string(_plain_name(one)) if name in _ATOM_PARAMETERS else printer.expression(scope, one)
        for name, one in given
    )
    return [
        py.Keyword(name, code) if name else code
        for (name, _), code in zip(given, codes, strict=True)
    ]


def _new_entries(value: ir.LibraryCall) -> dict[str, ir.Expr]:
    """What it adds to a map or a keyword list, if keyword arguments can say that."""
    match value.target[:2], value.args:
        case ("Map" | "Keyword", "put" | "put_new"), [_, ir.Atom(name), item]:
            entries = {name: item}
        case ("Map", "merge"), [_, ir.MapOf(pairs, None)]:
            entries = {key.name: item for key, item in pairs if isinstance(key, ir.Atom)}
            entries = entries if len(entries) == len(pairs) else {}
        case _:
            return {}
    return entries if all(map(data.is_word, entries)) else {}


def _plain_name(value: ir.Expr) -> str:
    """The name of an atom or a module, if the library can tell which of the two it is."""
    name = value.name if isinstance(value, ir.Atom) else ""
    plain = name.removeprefix("Elixir.")
    return plain if plain[:1].isupper() == (plain != name) else ""


def _idiom(scope: Scope, value: ir.LibraryCall) -> Expr | None:
    """Python's own way to write a library call, where that means the same."""
    if mapping := scope.mappings.get(value):
        return py.method(mapping, "get", printer.expression(scope, value.args[1]))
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
        case ("DateTime", "to_date"), [ir.JobField(job, name)] if name in JOB_TIMES:
            return call(callee(scope, value), py.Attribute(scope.read(job), name))
        case ("Kernel", "-"), [number] if shapes.is_a(first, ty.INTEGER):
            return py.Negative(printer.expression(scope, number))
        case ("Kernel", "to_string") | ("Atom", "to_string"), [ir.Atom(name)]:
            return py.string(name)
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
            if isinstance(first, ty.Record):
                return _entry_of(scope, value, first)
            target, *arguments = printer.expressions(scope, value.args)
            return py.method(target, "get", *arguments)
        case ("Enum", name), [source, ir.Closure([_]) as function] if is_flat(scope, function):
            return _comprehension(scope, name, source, function)
    return None


def _entry_of(scope: Scope, value: ir.LibraryCall, record: ty.Record) -> Expr | None:
    """To a type checker, each of its keys may have any of its values, or none."""
    key = value.args[1]
    is_there = (
        record.by_strings and isinstance(key, ir.Literal) and key.value in dict(record.fields)
    )
    is_read = is_there and len(value.args) == 2
    default = value.args[2].type if value.args[2:] else ty.NEVER if is_read else ty.NIL
    seen = scope.hint(lattice.as_dict(record).value), scope.hint(default)
    if not all(hints.fits(one, scope.hint(value.type)) for one in seen):
        return None
    target, *arguments = printer.expressions(scope, value.args)
    return py.Index(target, arguments[0]) if is_read else py.method(target, "get", *arguments)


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
    is_open = not shapes.has_plain_keys(ty.Dict(keys, ty.ANY))
    seen = scope.sight.hint(key), scope.hint(scope.type(key))
    is_taken = is_open or all(hints.fits(one, scope.hint(keys)) for one in seen)
    return is_plain and is_taken and keys != ty.NEVER


def _comprehension(scope: Scope, name: str, source: ir.Expr, function: ir.Closure) -> Expr | None:
    if name not in ("map", "filter", "reject", "any?", "all?"):
        return None
    (param,), body = function.params, returned(function)
    if param.synthetic and forwarded_call(scope, function):
        return None
    if name == "map" and (lookups := views.only_lookups(param, body)):
        items: Expr = call(scope.file.ex("mappings"), printer.expression(scope, source))
        scope.mappings.update(dict.fromkeys(lookups, scope.variable(param)))
    else:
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

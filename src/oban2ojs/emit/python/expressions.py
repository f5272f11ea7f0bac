"""Prints the IR's expressions."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, hints, shapes, strings
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import cast, check, is_left_to_port
from oban2ojs.emit.python.catalog import DataClass, atom_keys
from oban2ojs.emit.python.closures import (
    closure_result,
    copied,
    definition,
    forwarded_call,
    is_flat,
    parameter_names,
    parameters,
    returned,
)
from oban2ojs.emit.python.fitting import expect
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.operators import (
    DISPLAYS,
    TYPE_TESTS,
    Operand,
    instance_test,
    operation,
    type_test,
    within,
)
from oban2ojs.emit.python.references import callee, clause_owner, not_ported, without_defaults
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import kind_of
from oban2ojs.passes.fallbacks import is_harmless
from oban2ojs.passes.guards import bounds, tested_integers
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.known import is_plain_key
from oban2ojs.stdlib import library

# They give the fields of a struct as they are, which nothing has checked yet.
_READ_FIELDS = (
    "get",
    "get_lazy",
    "fetch",
    "fetch!",
    "from_struct",
    "take",
    "values",
    "to_list",
    "pop",
)
_CALENDARS = ("Date", "DateTime", "NaiveDateTime", "Time")
_TAKE_UNITS = ("add", "diff", "truncate", "to_unix", "from_unix", "from_unix!")
_TAKE_NATIVES = (*_TAKE_UNITS, "compare", "after?", "before?", "to_date", "to_iso8601", "to_string")
_READ_SETTINGS = ("get_env", "fetch_env", "fetch_env!")
_ORDERS = {"gt": "after?", "lt": "before?"}
_MAY_COUNT = (ir.Kind.INTEGER, ir.Kind.ANY)
_JOB_ATTRIBUTES = frozenset(
    ("args", "meta", "attempt", "max_attempts", "id", "queue", "priority", "worker", "tags")
)


def expressions(scope: Scope, values: Sequence[ir.Expr]) -> list[Expr]:
    return [expression(scope, value) for value in values]


def operand(scope: Scope, value: ir.Expr) -> Operand:
    type = ty.INTEGER if value in scope.integers else scope.type(value)
    return Operand(expression(scope, value), value, type)


def fitted(scope: Scope, value: ir.Expr, wanted: Hint, native: bool = False) -> Expr:
    """For a place with this annotation. With `native`, it takes Python's own times as well."""
    fits = expect(scope, value, wanted, native)
    code = _native(scope, value) if native else expression(scope, value)
    if not fits and native and scope.type(value) in shapes.CALENDAR:
        return py.method(code, "native")
    return code if fits else cast(scope.file, wanted, code)


def _native(scope: Scope, value: ir.Expr) -> Expr:
    match value:
        case ir.Field(subject, name) if scope.sight.attribute_type(scope.type(subject), name):
            attribute = scope.sight.attribute_name(scope.type(subject), name)
            return py.Attribute(expression(scope, subject), attribute)
        case ir.PortCall():
            return _port_call(scope, value)
    return expression(scope, value)


def for_effect(scope: Scope, value: ir.Expr) -> Expr:
    return _port_call(scope, value) if isinstance(value, ir.PortCall) else expression(scope, value)


def expression(scope: Scope, value: ir.Expr) -> Expr:
    file = scope.file
    match value:
        case ir.Var():
            return scope.read(value)
        case ir.Narrowed(var):
            return scope.read(var)
        case ir.Checked(inner) if is_left_to_port(file.project, value):
            return expression(scope, inner)
        case ir.Checked(inner, source):
            return _checked(scope, expression(scope, inner), value.type, source)
        case ir.Literal(str(text)):
            return strings.joined([text])
        case ir.Literal():
            return data.literal(value.value)
        case ir.Atom(name):
            return data.atom(file, name, scope.wanted.get(value, hints.ANY))
        case ir.Constant():
            return file.constants[value]
        case ir.Field():
            return _field(scope, value)
        case ir.LibraryCall():
            return _idiom(scope, value) or _library_call(scope, value)
        case ir.Call(target, args):
            function = file.project.functions[target]
            given = zip(without_defaults(args, function.defaults), function.params, strict=False)
            arguments = [fitted(scope, one, scope.hint(param.type)) for one, param in given]
            return call(callee(scope, value), *arguments)
        case ir.PortCall(target):
            code, result = (
                _port_call(scope, value),
                file.project.program.ports[target].signature.result,
            )
            return call(file.ex("elixir_times"), code) if shapes.has_times(result) else code
        case ir.Interpolation(parts):
            return _interpolation(scope, parts)
        case ir.ListOf():
            return _list(scope, value)
        case ir.TupleOf((first, second)) if tag := data.tagged(first):
            reason = (
                second.items[0]
                if isinstance(second, ir.TupleOf)
                and second.items[1:]
                and not data.tagged(second.items[0])
                else second
            )
            if isinstance(reason, ir.Atom) and tag[1] == "reason" and reason not in scope.wanted:
                scope.wanted[reason] = file.project.hints.of_reason(reason.name)
            return call(file.ex(tag[0]), expression(scope, second))
        case ir.TupleOf(items):
            return data.tuple_of(scope, items, expressions(scope, items))
        case ir.MapOf():
            return _map(scope, value)
        case ir.MapUpdate(base, entries):
            return call(file.ex("update"), expression(scope, base), _dict(scope, entries))
        case ir.ExceptionOf():
            return py.Attribute(exception(scope, value, is_raised=False), "value")
        case ir.BinaryOf(parts):
            pairs = [[expression(scope, part), data.segment(scope, form)] for part, form in parts]
            return call(file.ex("build_binary", "bits"), *map(py.Tuple, pairs))
        case ir.JobField(job, name) if name in _JOB_ATTRIBUTES:
            return py.Attribute(scope.read(job), name)
        case ir.JobField(job, name):
            return py.method(scope.read(job), "field", py.string(name))
        case ir.JobStruct(job):
            return py.method(scope.read(job), "struct")
        case ir.CastJob(job):
            return call(file.ex("cast_args", "schema"), scope.read(job), py.Name(file.args_class))
        case ir.Binary():
            return _binary(scope, value)
        case ir.Logic("or", left, right):
            return py.any_of(expressions(scope, (left, right)))
        case ir.Logic(_, left, right):
            return _conjunction(scope, left, right)
        case ir.Not(test):
            return py.negation(expression(scope, test))
        case ir.Truthy(subject, strict):
            return _truth(scope, subject, strict)
        case ir.Default(first, fallback) | ir.OrElse(first, fallback):
            return _default(scope, first, fallback)
        case ir.Attempt(test):
            return call(file.ex("holds"), _lambda(scope, (), test))
        case ir.Apply(function, args):
            return _apply(scope, function, args)
        case ir.NewJob():
            return _new_job(scope, value)
        case ir.Closure():
            return _closure(scope, value, "function")
        case ir.Hole():
            return call(file.ex("raising"), not_ported(scope, value))
    raise AssertionError("only a TailCall holds a Shortened")


def exception(scope: Scope, value: ir.ExceptionOf, is_raised: bool = True) -> Expr:
    """What `raise` takes."""
    file = scope.file
    match value.module, dict(value.fields):
        case (
            ("MatchError" | "CaseClauseError" | "WithClauseError" | "TryClauseError"),
            {"term": term},
        ):
            return call(file.ex(value.module), expression(scope, term))
        case "CondClauseError", _:
            return call(file.ex("CondClauseError"))
    if (owner := clause_owner(value)) is not None:
        return call(file.ex("FunctionClauseError"), *owner)
    match value.fields:
        case ():
            arguments = []
        case [("message", message)] if shapes.is_a(scope.type(message), ty.BINARY):
            arguments = [expression(scope, message)]
            if value.module == "RuntimeError" and _is_text(scope, message) and is_raised:
                return call("RuntimeError", *arguments)
            if value.module == "RuntimeError":
                return call(file.ex("error"), *arguments)
        case _:
            pairs = tuple(ir.TupleOf((ir.Atom(name), item)) for name, item in value.fields)
            arguments = [expression(scope, ir.ListOf(pairs))]
    return call(file.ex("error"), data.module(file, value.module), *arguments)


def _checked(scope: Scope, code: Expr, type: ty.Type, source: str) -> Expr:
    kind = check(scope.file, type)
    return call(scope.file.ex("checked"), code, kind, py.string(source))


def _field(scope: Scope, value: ir.Field) -> Expr:
    whole = scope.type(value.subject)
    return read_field(scope, expression(scope, value.subject), whole, value.name)


def read_field(scope: Scope, subject: Expr, whole: ty.Type, name: str) -> Expr:
    """`subject.name`, as an Elixir value."""
    found = scope.sight.attribute_type(whole, name)
    if found and not shapes.has_times(found):
        return py.Attribute(subject, scope.sight.attribute_name(whole, name))
    if scope.sight.has_models(whole):
        return call(scope.file.ex("attribute"), subject, py.string(name))
    function = scope.file.ex("field")
    is_chain = isinstance(subject, py.Call) and subject.function == function
    first = subject.arguments if isinstance(subject, py.Call) and is_chain else [subject]
    return call(function, *first, py.string(name))


def _port_call(scope: Scope, value: ir.PortCall) -> Expr:
    project, args = scope.file.project, list(value.args)
    signature = project.program.ports[value.target].signature
    if signature.is_untyped:
        return call(callee(scope, value), *expressions(scope, args))
    options = shapes.keywords(signature.params[-1]) if args else None
    last = args.pop() if options else None
    arguments = [_argument(scope, *both) for both in zip(args, signature.params, strict=False)]
    if last and options:
        if (entries := data.keyword_entries(last)) is None:
            whole = call(scope.file.ex("spread"), expression(scope, last))
            arguments.append(py.Unpacked(whole, "**"))
        else:
            wanted = project.hints.of_options(options)
            for key, one in entries.items():
                expect(scope, one, project.hints.of(options.get(key, ty.ANY)))
            named = {key: fitted(scope, one, wanted, native=True) for key, one in entries.items()}
            arguments += data.named(named)
    return call(callee(scope, value), *arguments)


def _argument(scope: Scope, value: ir.Expr, type: ty.Type) -> Expr:
    project = scope.file.project
    if type is ty.ANY:
        expect(scope, value, scope.hint(value.type))
    if isinstance(value, ir.Atom) and project.hints.is_model_module(ty.Named(value.name)):
        wanted = project.hints.of_argument(type)
        if hints.is_open(wanted) or any(one.name == "type" for one in wanted):
            return scope.file.model(project.catalog.models[value.name.removeprefix("Elixir.")].name)
    return fitted(scope, value, project.hints.of_argument(type), native=True)


def _is_text(scope: Scope, value: ir.Expr) -> bool:
    return scope.known.is_text(value) or shapes.is_a(scope.type(value), ty.TEXT)


def _is_boolean(scope: Scope, value: ir.Expr) -> bool:
    return scope.known.is_boolean(value) or shapes.is_a(scope.type(value), ty.BOOLEAN)


def _is_list(scope: Scope, value: ir.Expr) -> bool:
    return shapes.is_a(scope.type(value), shapes.ANY_LIST)


def _interpolation(scope: Scope, parts: Sequence[str | ir.Expr], is_logged: bool = False) -> Expr:
    pieces: list[str | Expr] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, ir.Literal) and isinstance(part.value, str):
            pieces.append(part.value)
        else:
            pieces.append(_piece(scope, part, is_logged))
    return strings.joined(pieces)


def _piece(scope: Scope, part: ir.Expr, is_logged: bool) -> Expr:
    if isinstance(part, ir.LibraryCall) and part.target == ("Kernel", "to_string", 1):
        return _piece(scope, part.args[0], is_logged=False)
    type, is_text, code = scope.type(part), _is_text(scope, part), expression(scope, part)
    printable: list[ty.Type] = [ty.TEXT, ty.INTEGER, ty.ATOM]
    printable += [ty.NIL, ty.BOOLEAN, ty.FLOAT] if is_logged else []
    if is_text or (shapes.is_a(type, *printable) and strings.fits_in_field(code)):
        return code
    if shapes.is_a(type, ty.TEXT, ty.NIL) and type != ty.NIL:
        return py.any_of([code, py.string("")])
    return call(scope.file.ex("text"), code)


def _named(scope: Scope, value: ir.Expr) -> list[Expr] | None:
    """A keyword list as keyword arguments, for a function that takes Python's own times."""
    entries = data.keyword_entries(value)
    if not entries or not all(map(data.is_word, entries)):
        return None
    for one in entries.values():
        expect(scope, one, scope.hint(one.type))
    return data.named({name: _native(scope, one) for name, one in entries.items()})


def _list(scope: Scope, value: ir.ListOf) -> Expr:
    entries = data.keyword_entries(value)
    if entries and all(map(data.is_word, entries)):
        named = {name: expression(scope, one) for name, one in entries.items()}
        return call(scope.file.ex("keywords"), *data.named(named))
    items = expressions(scope, value.items)
    if value.tail is None:
        return py.List(items)
    rest = expression(scope, value.tail)
    if _is_list(scope, value.tail) and not value.in_place:
        return py.List([*items, py.Unpacked(rest)])
    if len(items) == 1:
        return call(scope.file.ex("push" if value.in_place else "cons"), items[0], rest)
    return call(scope.file.ex("append"), py.List(items), rest)


def _map(scope: Scope, value: ir.MapOf) -> Expr:
    keys, project = [key for key, _ in value.entries], scope.file.project
    if found := data.record_of(project, value) or data.model_of(project, value):
        return _instance(scope, found, value)
    if value.struct is None:
        display = _dict(scope, value.entries)
        return (
            call(scope.file.ex("as_map", "values"), display)
            if data.may_be_struct(keys)
            else display
        )
    return _struct(scope, value.struct, value.entries)


def _instance(scope: Scope, kind: DataClass, value: ir.MapOf) -> Expr:
    fields = kind.model.fields if kind.model else ()
    defaults = {field.name: data.model_default(field) for field in fields}
    given = {}
    for key, (_, item) in zip(atom_keys(value), value.entries, strict=True):
        if not data.is_same_constant(item, defaults.get(key)):
            wanted = scope.file.project.hints.of(kind.types[key], native=True)
            given[kind.attributes[key]] = fitted(scope, item, wanted, native=True)
    return call(scope.file.model(kind.name), *data.named(given))


def _struct(scope: Scope, module: str, entries: Sequence[tuple[ir.Expr, ir.Expr]]) -> Expr:
    names = [
        key.name
        for key, _ in entries
        if isinstance(key, ir.Atom) and key.name.split() == [key.name]
    ]
    if len(set(names)) < len(entries):
        return call(scope.file.ex("Struct"), py.string(module), _dict(scope, entries))
    fields = dict(zip(names, (item for _, item in entries), strict=True))
    given = {
        name: expression(scope, item)
        for name, item in fields.items()
        if not (isinstance(item, ir.Literal) and item.value is None)
    }
    return call(data.struct_builder(scope, module, names), *data.named(given))


def _dict(scope: Scope, entries: Sequence[tuple[ir.Expr, ir.Expr]]) -> Expr:
    return py.Dict(
        [
            (data.stored_key(scope, key, expression(scope, key)), expression(scope, item))
            for key, item in entries
        ]
    )


def _binary(scope: Scope, value: ir.Binary) -> Expr:
    match value:
        case ir.Binary(
            "==" | "===" | "!=" | "!==",
            ir.LibraryCall((module, "compare", 2), both),
            ir.Atom(order),
        ) if module in _CALENDARS and order in _ORDERS:
            test = _library_call(scope, ir.LibraryCall(ir.Ref(module, _ORDERS[order], 2), both))
            return py.negation(test) if value.operator[0] == "!" else test
    if value.operator == "<>":
        parts = strings.concatenated(value)
        if all(_is_text(scope, part) for part in parts):
            return _interpolation(scope, strings.pieces(parts))
    if value.operator == "++" and _is_list(scope, value.left) and _is_list(scope, value.right):
        return py.List([*_spread(scope, value.left), *_spread(scope, value.right)])
    is_plain = (
        isinstance(value.left, ir.Var | ir.Narrowed | ir.JobField)
        and kind_of(value.left) in _MAY_COUNT
    )
    if value.operator == "in" and is_plain and (ends := bounds(value.right)):
        return within(scope, operand(scope, value.left), *expressions(scope, ends))
    if value.operator in ("==", "===", "!=", "!==", "in"):
        _compare_with(scope, value.right, value.left)
        _compare_with(scope, value.left, value.right)
    if (
        isinstance(value.right, ir.Literal)
        and value.right.value is None
        and "=" in value.operator[1:]
        and value.operator[0] in "=!"
    ):
        left = Operand(_native(scope, value.left), value.left, scope.type(value.left))
        return operation(scope, value.operator, left, operand(scope, value.right))
    return operation(scope, value.operator, operand(scope, value.left), operand(scope, value.right))


def _compare_with(scope: Scope, written: ir.Expr, other: ir.Expr) -> None:
    """An atom is printed as a member of the enum that it is compared with."""
    for one in written.items if isinstance(written, ir.ListOf) else [written]:
        if isinstance(one, ir.Atom):
            scope.wanted[one] = scope.sight.hint(other)


def _conjunction(scope: Scope, left: ir.Expr, right: ir.Expr) -> Expr:
    first, outer = expression(scope, left), scope.integers
    scope.integers = outer.union(tested_integers(left))
    second = expression(scope, right)
    scope.integers = outer
    return py.all_of([first, second])


def _default(scope: Scope, first: ir.Expr, fallback: ir.Expr) -> Expr:
    if _has_plain_truth(scope.type(first), fallback):
        return py.any_of(expressions(scope, (first, fallback)))
    is_read = isinstance(first, ir.Var | ir.Narrowed)
    if is_read and not shapes.may_be(scope.type(first), ty.FALSE):
        return py.Choice(_truth(scope, first), *expressions(scope, (first, fallback)))
    if is_harmless(scope.known, first, fallback):
        values = [fallback]
        while isinstance(first, ir.Default | ir.OrElse) and is_harmless(
            scope.known, first.value, first.fallback
        ):
            values.insert(0, first.fallback)
            first = first.value
        return call(scope.file.ex("or_else"), *expressions(scope, [first, *values]))
    code = expression(scope, first)
    if is_read:
        test, otherwise = _truth(scope, first), expression(scope, fallback)
        if _is_boolean(scope, first):
            return py.any_of([test, otherwise])
        return py.Choice(test, code, otherwise)
    later = ir.Closure((), (ir.Return(fallback),))
    return call(scope.file.ex("or_call"), code, _closure(scope, later, "fallback"))


def _has_plain_truth(type: ty.Type, fallback: ir.Expr) -> bool:
    """Whether Python's `or` will do: it also replaces "", 0 and [], unless by the same."""
    match fallback:
        case ir.Literal(str("")):
            same: ty.Type = ty.TEXT
        case ir.Literal(int(0) as zero) if zero is not False:
            same = ty.INTEGER
        case ir.ListOf((), None):
            same = shapes.ANY_LIST
        case ir.MapOf((), None):
            same = ty.Dict(ty.ANY, ty.ANY)
        case _:
            same = ty.NEVER
    return shapes.each(
        type, lambda case: shapes.is_never_empty(case) or shapes.is_a(case, ty.NIL, ty.FALSE, same)
    )


def _spread(scope: Scope, items: ir.Expr) -> list[Expr]:
    if isinstance(items, ir.ListOf) and items.tail is None:
        return expressions(scope, items.items)
    return [py.Unpacked(expression(scope, items))]


def _truth(scope: Scope, value: ir.Expr, strict: bool = False) -> Expr:
    type = scope.type(value)
    if _is_boolean(scope, value):
        return expression(scope, value)
    if strict or isinstance(value, ir.Literal | ir.Atom):
        return call(scope.file.ex("boolean" if strict else "truthy"), expression(scope, value))
    if shapes.is_a(type, ty.BOOLEAN, ty.NIL):
        return py.Comparison(expression(scope, value), "is", py.TRUE)
    if shapes.may_be(type, ty.FALSE) or isinstance(value, DISPLAYS):
        return call(scope.file.ex("truthy"), expression(scope, value))
    return py.negation(_is_nil(scope, value))


def _is_nil(scope: Scope, value: ir.Expr) -> Expr:
    code = _native(scope, value)
    if isinstance(code, py.Comprehension | py.List | py.Dict | py.Tuple | py.Literal | py.Strings):
        return call(scope.file.ex("is_nil"), code)
    scope.sight.test(value, ty.NIL)
    return py.Comparison(code, "is", py.NONE)


def _apply(scope: Scope, function: ir.Expr, args: Sequence[ir.Expr]) -> Expr:
    known = scope.known.origin(function)
    if isinstance(known, ir.Closure) and len(known.params) == len(args) and known is not function:
        given = zip(args, known.params, strict=True)
        arguments = [fitted(scope, one, scope.hint(param.type)) for one, param in given]
        return call(expression(scope, function), *arguments)
    return call(scope.file.ex("call"), *expressions(scope, (function, *args)))


def _new_job(scope: Scope, value: ir.NewJob) -> Expr:
    file = scope.file
    adapter, name = ("runtime.pro", "new_batch") if value.batch else ("runtime.oban", "new")
    policy = file.project.handlers.slug(value.worker).upper() if value.worker else "TABLES.bare"
    arguments = [expression(scope, value.args)]
    if value.options:
        named = None if value.batch else _named(scope, value.options)
        arguments += named or [expression(scope, value.options)]
    function = py.Attribute(file.module(adapter), name)
    return call(function, py.Attribute(file.module("policies"), policy), *arguments)


def _library_call(scope: Scope, value: ir.LibraryCall) -> Expr:
    module, name, _ = value.target
    purpose = library.entry(value.target).python_name.rstrip("_")
    arguments: list[Expr] = []
    for place, argument in enumerate(value.args, 1):
        is_last = place == len(value.args)
        is_metadata = (
            module == "Logger" and is_last and (place > 1 + (name == "log") or name == "metadata")
        )
        if module in _CALENDARS and name in _TAKE_NATIVES:
            is_unit = is_last and place > 1 and name in _TAKE_UNITS and _plain_name(argument)
            arguments.append(
                py.Keyword("unit", py.string(is_unit)) if is_unit else _native(scope, argument)
            )
        elif (
            module == "Application"
            and name in _READ_SETTINGS
            and all(map(_plain_name, value.args[:2]))
        ):
            given = py.string(_plain_name(argument)) if place <= 2 else expression(scope, argument)
            arguments.append(py.Keyword(("app", "key", "default")[place - 1], given))
        elif is_metadata and (named := _named(scope, argument)):
            arguments += named
        elif module == "Logger" and isinstance(argument, ir.Interpolation):
            arguments.append(_interpolation(scope, argument.parts, is_logged=True))
        elif isinstance(argument, ir.Closure):
            arguments.append(_closure(scope, argument, purpose))
        else:
            arguments.append(expression(scope, argument))
    code = call(callee(scope, value), *arguments)
    reads_fields = module == "Map" and name in _READ_FIELDS and value.type not in (ty.ANY, ty.NEVER)
    if reads_fields and scope.sight.has_models(value.args[0].type):
        return _checked(scope, code, value.type, f"a struct that is given to {value.target}")
    return code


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
            return _is_nil(scope, subject)
        case ("Kernel", "not"), [test] if _is_boolean(scope, test):
            return py.negation(expression(scope, test))
        case ("Kernel", "is_struct"), [subject, ir.Atom(name)] if name.startswith("Elixir."):
            module, given = name.removeprefix("Elixir."), operand(scope, subject)
            return instance_test(scope, module, given) or call(
                scope.file.ex("is_struct_of"), given.code, py.string(module)
            )
        case ("Kernel", name), [subject] if name in TYPE_TESTS and not isinstance(
            subject, DISPLAYS
        ):
            return type_test(scope, name, operand(scope, subject))
        case ("Kernel", "length") | ("Enum", "count"), [items] if is_list:
            return call("len", expression(scope, items))
        case ("Enum", "empty?"), [items] if is_list and not isinstance(items, DISPLAYS):
            return py.Comparison(expression(scope, items), "==", py.List([]))
        case ("Kernel", "map_size") | ("Enum", "count"), [subject] if is_map:
            return call("len", expression(scope, subject))
        case ("Kernel", "-"), [number] if shapes.is_a(first, ty.INTEGER):
            return py.Negative(expression(scope, number))
        case ("Kernel", "to_string"), [subject] if shapes.is_a(first, ty.INTEGER, ty.TEXT, ty.ATOM):
            return call("str", expression(scope, subject))
        case ("Kernel", "elem"), [subject, ir.Literal(int(at))] if _has_element(first, at):
            return py.Index(expression(scope, subject), py.number(at))
        case ("Map", "get" | "fetch!"), [subject, ir.Atom(name)] if _has_field(scope, first, name):
            return read_field(scope, expression(scope, subject), first, name)
        case ("Access" | "Map", "get"), [subject, key, *_] if is_map and _is_key(scope, key, first):
            target, *arguments = expressions(scope, value.args)
            return py.method(target, "get", *arguments)
        case ("Enum", name), [source, ir.Closure([_]) as function] if is_flat(scope, function):
            return _comprehension(scope, name, source, function)
    return None


def _has_element(type: ty.Type, at: int) -> bool:
    def has(case: ty.Type) -> bool:
        return isinstance(case, ty.Tuple) and at in range(len(case.items))

    return at is not True and at is not False and shapes.each(type, has)


def _has_field(scope: Scope, type: ty.Type, name: str) -> bool:
    return ty.NOT_LOADED not in ty.members(type) and bool(scope.sight.attribute_type(type, name))


def _is_key(scope: Scope, key: ir.Expr, map_type: ty.Type) -> bool:
    """Whether a dict holds it as it is, and a type checker takes it for one of this map's."""
    keys = lattice.union(lattice.as_dict(case).key for case in lattice.cases(map_type))
    is_plain = is_plain_key(key) or shapes.is_a(scope.type(key), ty.BINARY, ty.INTEGER, ty.ATOM)
    if isinstance(map_type, ty.Args) and map_type in scope.file.project.catalog.args:
        return (
            isinstance(key, ir.Literal)
            and key.value in scope.file.project.catalog.args[map_type].types
        )
    is_open = not shapes.is_a(keys, ty.TEXT, ty.INTEGER) and keys != ty.NEVER
    return (
        is_plain
        and (is_open or hints.fits(scope.sight.hint(key), scope.hint(keys)))
        and keys != ty.NEVER
    )


def _comprehension(scope: Scope, name: str, source: ir.Expr, function: ir.Closure) -> Expr | None:
    if name not in ("map", "filter", "reject", "any?", "all?"):
        return None
    (param,), body = function.params, returned(function)
    if param.synthetic and forwarded_call(scope, function):
        return None
    items = iteration(scope, source)
    scope.sight.bind(param, shapes.item_of(scope.type(source)))
    item = scope.name(param) if param.uses or name in ("filter", "reject") else "_"
    start = len(scope.reads)
    code = expression(scope, body) if name == "map" else _truth(scope, body)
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


def iteration(scope: Scope, source: ir.Expr) -> Expr:
    """What a `for` walks."""
    code = expression(scope, source)
    is_list = _is_list(scope, source) and code != py.List([])  # which has no item type
    return code if is_list else call(scope.file.ex("iterate"), code)


def _closure(scope: Scope, function: ir.Closure, purpose: str) -> Expr:
    if forwarded := forwarded_call(scope, function):
        return callee(scope, forwarded)
    if is_flat(scope, function):
        code = _lambda(scope, function.params, returned(function), function.snapshot)
        # mypy cannot match a lambda that has defaults with a `Callable`.
        is_matched = py.STAR in code.parameters and function in scope.wanted
        return cast(scope.file, scope.wanted[function], code) if is_matched else code
    # A lambda inside a lambda is hard to read, so the outer one gets a name.
    name = scope.fresh("_".join([purpose, *(param.name for param in function.params[:1])]))
    inner = scope.nested(function.params)
    start, inner.result = len(scope.reads), closure_result(scope, function)
    result = py.Return(fitted(inner, returned(function), inner.result))
    scope.before.append(definition(scope, name, function, [*inner.before, result], start))
    return py.Name(name)


def _lambda(
    scope: Scope, params: Sequence[ir.Var], body: ir.Expr, snapshot: Sequence[ir.Var] = ()
) -> py.Lambda:
    start = len(scope.reads)
    code = expression(scope, body)
    names = parameter_names(scope, params)
    return py.Lambda(parameters(names, copied(scope, names, snapshot, start)), code)

"""Prints the IR's expressions."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import (
    calls,
    data,
    hints,
    library_calls,
    log_messages,
    logic,
    shapes,
    strings,
)
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import cast, check, is_left_to_port
from oban2ojs.emit.python.catalog import DataClass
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
from oban2ojs.emit.python.fitting import expect, expect_reason
from oban2ojs.emit.python.hints import Hint
from oban2ojs.emit.python.operators import (
    Operand,
)
from oban2ojs.emit.python.references import callee, clause_owner, not_ported
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import JOB_TIMES, is_not_loaded

_REPR = py.Name("repr")
_PRINTABLE: tuple[ty.Type, ...] = (ty.TEXT, ty.INTEGER, ty.ATOM, *shapes.CALENDAR)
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
    code = natively(scope, value) if native else expression(scope, value)
    if not fits and native and scope.type(value) in shapes.CALENDAR:
        return py.method(code, "native")
    if (
        not fits
        and not isinstance(code, py.List)
        and hints.fits_as_copy(scope.sight.hint(value, native), wanted)
    ):
        return call("list", code)
    return code if fits else cast(scope.file, wanted, code)


def natively(scope: Scope, value: ir.Expr) -> Expr:
    match value:
        case ir.Field(subject, name):
            whole = scope.sight.of_present.get(value) or scope.type(subject)
            if scope.sight.attribute_type(whole, name):
                attribute = scope.sight.attribute_name(whole, name)
                return py.Attribute(expression(scope, subject), attribute)
        case ir.PortCall(target) if shapes.has_times(scope.file.project.signatures[target].result):
            return calls.port_call(scope, value)
    return expression(scope, value)


def shown(scope: Scope, value: ir.Expr) -> Expr:
    """For a log, where Python's `repr` will do for `inspect`."""
    inner = log_messages.inspected(value)
    return call(_REPR, expression(scope, inner)) if inner else natively(scope, value)


def for_effect(scope: Scope, value: ir.Expr) -> Expr:
    return (
        calls.port_call(scope, value)
        if isinstance(value, ir.PortCall)
        else expression(scope, value)
    )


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
            return checked(scope, expression(scope, inner), value.type, source)
        case ir.Literal(str(text)):
            return strings.joined([text])
        case ir.Literal():
            return data.literal(value.value)
        case ir.Atom(name):
            return data.atom(file, name, scope.enum_for(value))
        case ir.Constant():
            return file.constants[value]
        case ir.Field(subject, name):
            whole = scope.sight.of_present.get(value) or scope.type(subject)
            return read_field(scope, expression(scope, subject), whole, name)
        case ir.LibraryCall():
            return library_calls.library_call(scope, value)
        case ir.Call():
            return calls.own_call(scope, value)
        case ir.PortCall(target):
            code = calls.port_call(scope, value)
            if shapes.makes_exception(target, file.project.signatures[target]):
                return py.Attribute(code, "value")
            has_times = shapes.has_times(file.project.signatures[target].result)
            return call(file.ex("elixir_times"), code) if has_times else code
        case ir.Interpolation(parts):
            return interpolation(scope, parts)
        case ir.ListOf():
            return _list(scope, value)
        case ir.TupleOf((first, second)) if tag := data.tagged(first):
            if tag[1] == "reason":
                expect_reason(scope, second)
            return call(file.ex(tag[0]), expression(scope, second))
        case ir.TupleOf(items):
            return data.tuple_of(scope, items, expressions(scope, items))
        case ir.MapOf():
            return _map(scope, value)
        case ir.MapUpdate(base, entries):
            return replaced(scope, base, entries) or call(
                file.ex("update"), expression(scope, base), _dict(scope, entries)
            )
        case ir.ExceptionOf():
            return py.Attribute(exception(scope, value, is_raised=False), "value")
        case ir.BinaryOf(parts):
            pairs = [[expression(scope, part), data.segment(scope, form)] for part, form in parts]
            return call(file.ex("build_binary", "bits"), *map(py.Tuple, pairs))
        case ir.JobField(job, name) if name in _JOB_ATTRIBUTES:
            return py.Attribute(scope.read(job), name)
        case ir.JobField(job, name) if name in JOB_TIMES:
            return py.method(file.ex("DateTime"), "of", py.Attribute(scope.read(job), name))
        case ir.JobField(job, name):
            return py.method(scope.read(job), "field", py.string(name))
        case ir.JobStruct(job):
            return py.method(scope.read(job), "struct")
        case ir.CastJob(job):
            return call(file.ex("cast_args", "schema"), scope.read(job), py.Name(file.args_class))
        case ir.Binary():
            return logic.binary(scope, value)
        case ir.Logic("or", left, right):
            return py.any_of(expressions(scope, (left, right)))
        case ir.Logic(_, left, right):
            return logic.conjunction(scope, left, right)
        case ir.Not(test):
            return py.negation(expression(scope, test))
        case ir.Truthy(subject, strict):
            return logic.truth(scope, subject, strict)
        case ir.Default(first, fallback) | ir.OrElse(first, fallback):
            return logic.default(scope, first, fallback)
        case ir.Attempt(test):
            return call(file.ex("holds"), _lambda(scope, (), test))
        case ir.Apply(function, args):
            return calls.apply(scope, function, args)
        case ir.NewJob():
            return calls.new_job(scope, value)
        case ir.Closure():
            return closure(scope, value, "function")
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
    if name := file.project.catalog.exceptions.get(value.module):
        fields = {key: expression(scope, one) for key, one in value.fields}
        return call(file.model(name), *data.named(fields))
    match value.fields:
        case ():
            arguments = []
        case [("message", message)] if shapes.is_a(scope.type(message), ty.BINARY):
            arguments = [expression(scope, message)]
            if value.module == "RuntimeError" and scope.is_text(message) and is_raised:
                return call("RuntimeError", *arguments)
            if value.module == "RuntimeError":
                return call(file.ex("error"), *arguments)
        case _:
            pairs = tuple(ir.TupleOf((ir.Atom(name), item)) for name, item in value.fields)
            arguments = [expression(scope, ir.ListOf(pairs))]
    return call(file.ex("error"), data.module(file, value.module), *arguments)


def checked(scope: Scope, code: Expr, type: ty.Type, source: str) -> Expr:
    kind = check(scope.file, type)
    return call(scope.file.ex("checked"), code, kind, py.string(source))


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


def replaced(
    scope: Scope, base: ir.Expr, entries: Sequence[tuple[ir.Expr, ir.Expr]]
) -> Expr | None:
    """A model or a record with other values in some of its fields."""
    sight, whole = scope.sight, scope.type(base)
    changes = {key.name: item for key, item in entries if isinstance(key, ir.Atom)}
    if len(changes) < len(entries) or not all(sight.has_attribute(whole, key) for key in changes):
        return None
    subject = expression(scope, base)
    fields = {
        sight.attribute_name(whole, key): expression(scope, one) for key, one in changes.items()
    }
    return py.method(subject, "replace", *data.named(fields))


def interpolation(scope: Scope, parts: Sequence[str | ir.Expr], is_logged: bool = False) -> Expr:
    pieces: list[str | Expr] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, ir.Literal) and isinstance(part.value, str):
            pieces.append(part.value)
        elif isinstance(part, ir.Atom):
            pieces.append(part.name)
        else:
            pieces.append(_piece(scope, part, is_logged))
    match pieces:
        case [py.Call() | py.Logic() | py.Name() | py.Attribute() | py.Index() as only] if (
            not isinstance(parts[0], str)
        ):
            is_text = scope.is_text(parts[0]) or _gives_text(scope, only)
            return only if is_text else call("str", only)
    return strings.joined(pieces)


def _gives_text(scope: Scope, code: Expr) -> bool:
    """Of what `_piece` makes of a value that is not text."""
    is_call = isinstance(code, py.Call) and code.function in (_REPR, scope.file.ex("text"))
    return is_call or (isinstance(code, py.Logic) and code.operands[-1] == py.string(""))


def _piece(scope: Scope, part: ir.Expr, is_logged: bool) -> Expr:
    if isinstance(part, ir.LibraryCall) and part.target == ("Kernel", "to_string", 1):
        return _piece(scope, part.args[0], is_logged=False)
    if is_logged and log_messages.inspected(part):
        return shown(scope, part)
    type, is_text, code = scope.type(part), scope.is_text(part), expression(scope, part)
    printable = log_messages.PRINTABLE if is_logged else _PRINTABLE
    if is_text or (shapes.is_a(type, *printable) and strings.fits_in_field(code)):
        return code
    if shapes.is_a(type, ty.TEXT, ty.NIL) and type != ty.NIL:
        return py.any_of([code, py.string("")])
    return call(scope.file.ex("text"), code)


def _list(scope: Scope, value: ir.ListOf) -> Expr:
    if data.has_plain_keywords(value) and (entries := data.keyword_entries(value)):
        named = {name: expression(scope, one) for name, one in entries.items()}
        return call(scope.file.ex("keywords"), *data.named(named))
    items = spread(scope, value.items)
    if value.tail is None:
        return py.List(items)
    rest = expression(scope, value.tail)
    if scope.is_list(value.tail) and not value.in_place:
        return py.List([*items, py.Unpacked(rest)])
    if len(value.items) == 1:
        return call(scope.file.ex("push" if value.in_place else "cons"), items[0], rest)
    return call(scope.file.ex("append"), py.List(items), rest)


def spread(scope: Scope, items: tuple[ir.Expr, ...]) -> list[Expr]:
    """For a display that has other items too."""
    listed = ir.ListOf(items)
    is_long = len(items) > 1 and data.has_plain_keywords(listed)
    return [py.Unpacked(_list(scope, listed))] if is_long else expressions(scope, items)


def _map(scope: Scope, value: ir.MapOf) -> Expr:
    keys, project = [key for key, _ in value.entries], scope.file.project
    if is_not_loaded(value):
        return scope.file.ex("NOT_LOADED")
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
    for key, (_, item) in zip(shapes.atom_keys(value), value.entries, strict=True):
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


def iteration(scope: Scope, source: ir.Expr) -> Expr:
    """What a `for` walks."""
    code = expression(scope, source)
    is_list = scope.is_list(source) and code != py.List([])  # which has no item type
    return code if is_list else call(scope.file.ex("iterate"), code)


def closure(scope: Scope, function: ir.Closure, purpose: str) -> Expr:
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
    scope.before.append(
        definition(scope, name, function, inner.result, [*inner.before, result], start)
    )
    return py.Name(name)


def _lambda(
    scope: Scope, params: Sequence[ir.Var], body: ir.Expr, snapshot: Sequence[ir.Var] = ()
) -> py.Lambda:
    start = len(scope.reads)
    code = expression(scope, body)
    names = parameter_names(scope, params)
    return py.Lambda(parameters(names, copied(scope, names, snapshot, start)), code)

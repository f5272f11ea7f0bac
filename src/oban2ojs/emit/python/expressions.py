"""Prints the IR's expressions."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, strings
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.closures import (
    copied,
    definition,
    forwarded_call,
    is_flat,
    parameter_names,
    parameters,
    returned,
)
from oban2ojs.emit.python.operators import Operand, operation, within
from oban2ojs.emit.python.references import callee, clause_owner, not_ported, without_defaults
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir.facts import kind_of
from oban2ojs.model.naming import snake
from oban2ojs.passes.fallbacks import is_harmless
from oban2ojs.passes.guards import bounds, tested_integers
from oban2ojs.stdlib import library

_MAY_COUNT = (ir.Kind.INTEGER, ir.Kind.ANY)
_JOB_ATTRIBUTES = frozenset(
    ("args", "meta", "attempt", "max_attempts", "id", "queue", "priority", "worker", "tags")
)


def expressions(scope: Scope, values: Sequence[ir.Expr]) -> list[Expr]:
    return [expression(scope, value) for value in values]


def operand(scope: Scope, value: ir.Expr) -> Operand:
    return Operand(expression(scope, value), value, value in scope.integers)


def expression(scope: Scope, value: ir.Expr) -> Expr:
    file = scope.file
    match value:
        case ir.Var():
            return scope.read(value)
        case ir.Narrowed(inner) | ir.Checked(inner):
            return expression(scope, inner)
        case ir.Literal(str(text)):
            return strings.joined([text])
        case ir.Literal():
            return data.literal(value.value)
        case ir.Atom(name):
            return data.atom(scope, name)
        case ir.Constant():
            return file.constants[value]
        case ir.Field():
            subject, names = data.field_path(value)
            return call(file.ex("field"), expression(scope, subject), *names)
        case ir.LibraryCall():
            return _idiom(scope, value) or _library_call(scope, value)
        case ir.Call(target, args):
            given = without_defaults(args, file.project.functions[target].defaults)
            return call(callee(scope, value), *expressions(scope, given))
        case ir.PortCall(_, args):
            return call(callee(scope, value), *expressions(scope, args))
        case ir.Interpolation(parts):
            return _interpolation(scope, parts)
        case ir.ListOf():
            return _list(scope, value)
        case ir.TupleOf((first, second)) if tag := data.tagged(first):
            return call(file.ex(tag[0]), expression(scope, second))
        case ir.TupleOf(items):
            return data.tuple_of(scope, items, expressions(scope, items))
        case ir.MapOf():
            return _map(scope, value)
        case ir.MapUpdate(base, entries):
            return call(file.ex("update"), expression(scope, base), _dict(scope, entries))
        case ir.ExceptionOf():
            return py.Attribute(exception(scope, value), "value")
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


def exception(scope: Scope, value: ir.ExceptionOf) -> Expr:
    """What `raise` takes."""
    file = scope.file
    match value.module, dict(value.fields):
        case (
            ("MatchError" | "CaseClauseError" | "WithClauseError" | "TryClauseError"),
            {"term": term},
        ):
            return call(file.ex(snake(value.module)), expression(scope, term))
        case "CondClauseError", _:
            return call(file.ex("cond_clause_error"))
    if (owner := clause_owner(value)) is not None:
        return call(file.ex("function_clause_error"), *owner)
    match value.fields:
        case ():
            arguments = []
        case [("message", message)] if kind_of(message) is ir.Kind.STRING:
            arguments = [expression(scope, message)]
            if value.module == "RuntimeError":
                return call(file.ex("error"), *arguments)
        case _:
            pairs = tuple(ir.TupleOf((ir.Atom(name), item)) for name, item in value.fields)
            arguments = [expression(scope, ir.ListOf(pairs))]
    return call(file.ex("error"), data.module(scope, value.module), *arguments)


def _interpolation(scope: Scope, parts: Sequence[str | ir.Expr]) -> Expr:
    pieces: list[str | Expr] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, ir.Literal) and isinstance(part.value, str):
            pieces.append(part.value)
        else:
            code = expression(scope, part)
            is_plain = kind_of(part) is ir.Kind.INTEGER and strings.fits_in_field(code)
            pieces.append(
                code if is_plain or scope.known.is_text(part) else call(scope.file.ex("text"), code)
            )
    return strings.joined(pieces)


def _list(scope: Scope, value: ir.ListOf) -> Expr:
    pairs = [item.items for item in value.items if isinstance(item, ir.TupleOf)]
    if not value.tail and pairs and [len(pair) for pair in pairs] == [2] * len(value.items):
        names = data.keyword_names([pair[0] for pair in pairs])
        if names:
            values = expressions(scope, [pair[1] for pair in pairs])
            return call(
                scope.file.ex("keywords"), *data.named(dict(zip(names, values, strict=True)))
            )
    items = expressions(scope, value.items)
    if value.tail is None:
        return py.List(items)
    rest = expression(scope, value.tail)
    if kind_of(value.tail) is ir.Kind.LIST:
        return py.List([*items, py.Unpacked(rest)])
    if len(items) == 1:
        return call(scope.file.ex("push" if value.in_place else "cons"), items[0], rest)
    return call(scope.file.ex("append"), py.List(items), rest)


def _map(scope: Scope, value: ir.MapOf) -> Expr:
    keys = [key for key, _ in value.entries]
    if value.struct is None:
        display = _dict(scope, value.entries)
        return (
            call(scope.file.ex("as_map", "values"), display)
            if data.may_be_struct(keys)
            else display
        )
    return _struct(scope, value.struct, value.entries)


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
    if value.operator == "<>":
        parts = strings.concatenated(value)
        if all(map(scope.known.is_text, parts)):
            return _interpolation(scope, strings.pieces(parts))
    if value.operator == "++" and kind_of(value.left) is kind_of(value.right) is ir.Kind.LIST:
        return py.List([*_spread(scope, value.left), *_spread(scope, value.right)])
    is_plain = isinstance(value.left, ir.Var | ir.JobField) and kind_of(value.left) in _MAY_COUNT
    if value.operator == "in" and is_plain and (ends := bounds(value.right)):
        return within(scope, operand(scope, value.left), *expressions(scope, ends))
    return operation(scope, value.operator, operand(scope, value.left), operand(scope, value.right))


def _conjunction(scope: Scope, left: ir.Expr, right: ir.Expr) -> Expr:
    first, outer = expression(scope, left), scope.integers
    scope.integers = outer.union(tested_integers(left))
    second = expression(scope, right)
    scope.integers = outer
    return py.all_of([first, second])


def _default(scope: Scope, first: ir.Expr, fallback: ir.Expr) -> Expr:
    if is_harmless(scope.known, first, fallback):
        values = [fallback]
        while isinstance(first, ir.Default | ir.OrElse) and is_harmless(
            scope.known, first.value, first.fallback
        ):
            values.insert(0, first.fallback)
            first = first.value
        return call(scope.file.ex("or_else"), *expressions(scope, [first, *values]))
    code = expression(scope, first)
    if isinstance(first, ir.Var):
        test, otherwise = _truth(scope, first), expression(scope, fallback)
        if scope.known.is_boolean(first):
            return py.any_of([test, otherwise])
        return py.Choice(test, code, otherwise)
    later = ir.Closure((), (ir.Return(fallback),))
    return call(scope.file.ex("or_call"), code, _closure(scope, later, "fallback"))


def _spread(scope: Scope, items: ir.Expr) -> list[Expr]:
    if isinstance(items, ir.ListOf) and items.tail is None:
        return expressions(scope, items.items)
    return [py.Unpacked(expression(scope, items))]


def _truth(scope: Scope, value: ir.Expr, strict: bool = False) -> Expr:
    code = expression(scope, value)
    if scope.known.is_boolean(value):
        return code
    return call(scope.file.ex("boolean" if strict else "truthy"), code)


def _apply(scope: Scope, function: ir.Expr, args: Sequence[ir.Expr]) -> Expr:
    known = scope.known.origin(function)
    if isinstance(known, ir.Closure) and len(known.params) == len(args) and known is not function:
        return call(expression(scope, function), *expressions(scope, args))
    return call(scope.file.ex("call"), *expressions(scope, (function, *args)))


def _new_job(scope: Scope, value: ir.NewJob) -> Expr:
    file = scope.file
    adapter, name = ("runtime.pro", "new_batch") if value.batch else ("runtime.oban", "new")
    policy = file.project.handlers.slug(value.worker).upper() if value.worker else "TABLES.bare"
    arguments = expressions(scope, (value.args, value.options) if value.options else (value.args,))
    function = py.Attribute(file.module(adapter), name)
    return call(function, py.Attribute(file.module("policies"), policy), *arguments)


def _library_call(scope: Scope, value: ir.LibraryCall) -> Expr:
    arguments = [
        _closure(scope, argument, library.entry(value.target).python_name.rstrip("_"))
        if isinstance(argument, ir.Closure)
        else expression(scope, argument)
        for argument in value.args
    ]
    return call(callee(scope, value), *arguments)


def _idiom(scope: Scope, value: ir.LibraryCall) -> Expr | None:
    """Python's own way to write a library call, where that means the same."""
    match value.target[:2], value.args:
        case ("Kernel", "is_nil"), [subject] if not isinstance(subject, ir.Literal):
            return py.Comparison(expression(scope, subject), "is", py.NONE)
        case ("Kernel", "not"), [test] if scope.known.is_boolean(test):
            return py.negation(expression(scope, test))
        case ("Kernel", "is_struct"), [subject, ir.Atom(name)] if name.startswith("Elixir."):
            module = py.string(name.removeprefix("Elixir."))
            return call(scope.file.ex("is_struct_of"), expression(scope, subject), module)
        case ("Kernel", "length") | ("Enum", "count"), [items] if kind_of(items) is ir.Kind.LIST:
            return call("len", expression(scope, items))
        case ("Kernel", "map_size"), [subject] if scope.known.is_dict(subject):
            return call("len", expression(scope, subject))
        case ("Kernel", "-"), [number] if kind_of(number) is ir.Kind.INTEGER:
            return py.Negative(expression(scope, number))
        case ("Access" | "Map", "get"), [subject, key, *_] if scope.has_get(subject, key):
            target, *arguments = expressions(scope, value.args)
            return py.method(target, "get", *arguments)
        case ("Enum", name), [source, ir.Closure([_]) as function] if is_flat(scope, function):
            return _comprehension(scope, name, source, function)
    return None


def _comprehension(scope: Scope, name: str, source: ir.Expr, function: ir.Closure) -> Expr | None:
    if name not in ("map", "filter", "reject", "any?", "all?"):
        return None
    (param,), body = function.params, returned(function)
    if param.synthetic and forwarded_call(scope, function):
        return None
    items = iteration(scope, source)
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
    is_list = kind_of(source) is ir.Kind.LIST and code != py.List([])  # which has no item type
    return code if is_list else call(scope.file.ex("iterate"), code)


def _closure(scope: Scope, function: ir.Closure, purpose: str) -> Expr:
    if forwarded := forwarded_call(scope, function):
        return callee(scope, forwarded)
    if is_flat(scope, function):
        return _lambda(scope, function.params, returned(function), function.snapshot)
    # A lambda inside a lambda is hard to read, so the outer one gets a name.
    name = scope.fresh("_".join([purpose, *(param.name for param in function.params[:1])]))
    inner = scope.nested(function.params)
    start = len(scope.reads)
    result = py.Return(expression(inner, returned(function)))
    scope.before.append(definition(scope, name, function, [*inner.before, result], start))
    return py.Name(name)


def _lambda(
    scope: Scope, params: Sequence[ir.Var], body: ir.Expr, snapshot: Sequence[ir.Var] = ()
) -> Expr:
    start = len(scope.reads)
    code = expression(scope, body)
    names = parameter_names(scope, params)
    return py.Lambda(parameters(names, copied(scope, names, snapshot, start)), code)

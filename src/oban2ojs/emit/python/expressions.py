"""Prints the IR's expressions."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, literals, strings
from oban2ojs.emit.python.closures import (
    copied,
    definition,
    forwarded_call,
    is_flat,
    parameter_names,
    returned,
)
from oban2ojs.emit.python.fallbacks import is_harmless
from oban2ojs.emit.python.guards import bounds, tested_integers, without_raising
from oban2ojs.emit.python.operators import Operand, operation, within
from oban2ojs.emit.python.references import callee, clause_owner, not_ported, without_defaults
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import (
    LAMBDA,
    OR,
    PRIMARY,
    TERNARY,
    UNARY,
    Code,
    Compound,
    Return,
    TooDeep,
    all_of,
    any_of,
    call,
    comparison,
    list_display,
    negation,
    tuple_display,
    unpacked,
)
from oban2ojs.ir.facts import type_of
from oban2ojs.model.naming import snake
from oban2ojs.stdlib import library

# Python's parser takes 200 open brackets, and a level of the IR opens up to three.
_DEEPEST = 64
_MAY_COUNT = (ir.Type.INTEGER, ir.Type.ANY)
_JOB_ATTRIBUTES = frozenset(
    ("args", "meta", "attempt", "max_attempts", "id", "queue", "priority", "worker", "tags")
)


def expression(scope: Scope, value: ir.Expr) -> Code:
    scope.depth += 1
    if scope.depth > _DEEPEST:
        raise TooDeep
    code = _expression(scope, value)
    scope.depth -= 1
    return code


def expressions(scope: Scope, values: Sequence[ir.Expr]) -> list[Code]:
    return [expression(scope, value) for value in values]


def operand(scope: Scope, value: ir.Expr) -> Operand:
    return Operand(expression(scope, value), value, value in scope.integers)


def _expression(scope: Scope, value: ir.Expr) -> Code:
    file = scope.file
    match value:
        case ir.Var():
            return scope.read(value)
        case ir.Literal(str(text)):
            return strings.joined([text])
        case ir.Literal():
            return data.literal(value.value)
        case ir.Atom(name):
            return data.atom(scope, name)
        case ir.Constant():
            return Code(file.constants[value])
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
            return Code(f"{exception(scope, value).text}.value")
        case ir.BinaryOf(parts):
            pairs = [(expression(scope, part), data.segment(scope, form)) for part, form in parts]
            texts = (tuple_display([code.text for code in pair]) for pair in pairs)
            return call(file.ex("build_binary", "bits"), *texts)
        case ir.JobField(job, name) if name in _JOB_ATTRIBUTES:
            return Code(f"{scope.read(job).text}.{name}")
        case ir.JobField(job, name):
            return call(f"{scope.read(job).text}.field", literals.string(name))
        case ir.JobStruct(job):
            return call(f"{scope.read(job).text}.struct")
        case ir.CastJob(job):
            return call(file.ex("cast_args", "schema"), scope.read(job), file.args_class)
        case ir.Binary():
            return _binary(scope, value)
        case ir.Logic("or", left, right):
            return any_of(expressions(scope, (left, right)))
        case ir.Logic(_, left, right):
            return _conjunction(scope, left, right)
        case ir.Not(test):
            return negation(expression(scope, test))
        case ir.Truthy(subject, strict):
            return _truth(scope, subject, strict)
        case ir.Default(first, fallback):
            return _default(scope, first, fallback)
        case ir.Attempt(test) if safe := without_raising(test):
            return expression(scope, safe)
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


def exception(scope: Scope, value: ir.ExceptionOf) -> Code:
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
        case [("message", message)] if type_of(message) is ir.Type.STRING:
            arguments = [expression(scope, message)]
            if value.module == "RuntimeError":
                return call(file.ex("error"), *arguments)
        case _:
            pairs = tuple(ir.TupleOf((ir.Atom(name), item)) for name, item in value.fields)
            arguments = [expression(scope, ir.ListOf(pairs))]
    return call(file.ex("error"), data.module(scope, value.module), *arguments)


def _interpolation(scope: Scope, parts: Sequence[str | ir.Expr]) -> Code:
    pieces: list[str | Code] = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part, ir.Literal) and isinstance(part.value, str):
            pieces.append(part.value)
        else:
            code = expression(scope, part)
            is_plain = type_of(part) is ir.Type.INTEGER and strings.fits_in_field(code)
            pieces.append(
                code if is_plain or scope.is_text(part) else call(scope.file.ex("text"), code)
            )
    return strings.joined(pieces)


def _list(scope: Scope, value: ir.ListOf) -> Code:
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
        return list_display(items)
    rest = expression(scope, value.tail)
    if type_of(value.tail) is ir.Type.LIST:
        return list_display([*items, unpacked(rest)])
    if len(items) == 1:
        return call(scope.file.ex("push" if value in scope.pushes else "cons"), items[0], rest)
    return call(scope.file.ex("append"), list_display(items), rest)


def _map(scope: Scope, value: ir.MapOf) -> Code:
    keys = [key for key, _ in value.entries]
    if value.struct is None:
        display = _dict(scope, value.entries)
        return (
            call(scope.file.ex("as_map", "values"), display)
            if data.may_be_struct(keys)
            else display
        )
    return _struct(scope, value.struct, value.entries)


def _struct(scope: Scope, module: str, entries: Sequence[tuple[ir.Expr, ir.Expr]]) -> Code:
    names = [
        key.name
        for key, _ in entries
        if isinstance(key, ir.Atom) and key.name.split() == [key.name]
    ]
    if len(set(names)) < len(entries):
        return call(scope.file.ex("Struct"), literals.string(module), _dict(scope, entries))
    fields = dict(zip(names, (item for _, item in entries), strict=True))
    given = {
        name: expression(scope, item)
        for name, item in fields.items()
        if not (isinstance(item, ir.Literal) and item.value is None)
    }
    return call(data.struct_builder(scope, module, names), *data.named(given))


def _dict(scope: Scope, entries: Sequence[tuple[ir.Expr, ir.Expr]]) -> Code:
    texts = (
        f"{data.stored_key(scope, key, expression(scope, key)).at(OR)}: "
        f"{expression(scope, item).text}"
        for key, item in entries
    )
    return Code(f"{{{', '.join(texts)}}}")


def _binary(scope: Scope, value: ir.Binary) -> Code:
    if value.operator == "<>":
        parts = strings.concatenated(value)
        if all(map(scope.is_text, parts)):
            return _interpolation(scope, strings.pieces(parts))
    if value.operator == "++" and type_of(value.left) is type_of(value.right) is ir.Type.LIST:
        return list_display([*_spread(scope, value.left), *_spread(scope, value.right)])
    is_plain = isinstance(value.left, ir.Var | ir.JobField) and type_of(value.left) in _MAY_COUNT
    if value.operator == "in" and is_plain and (ends := bounds(value.right)):
        return within(scope, operand(scope, value.left), *expressions(scope, ends))
    return operation(scope, value.operator, operand(scope, value.left), operand(scope, value.right))


def _conjunction(scope: Scope, left: ir.Expr, right: ir.Expr) -> Code:
    first, outer = expression(scope, left), scope.integers
    scope.integers = outer.union(tested_integers(left))
    second = expression(scope, right)
    scope.integers = outer
    return all_of([first, second])


def _default(scope: Scope, first: ir.Expr, fallback: ir.Expr) -> Code:
    if is_harmless(scope, first, fallback):
        values = [fallback]
        while isinstance(first, ir.Default) and is_harmless(scope, first.value, first.fallback):
            values.insert(0, first.fallback)
            first = first.value
        return call(scope.file.ex("or_else"), *expressions(scope, [first, *values]))
    code = expression(scope, first)
    if isinstance(first, ir.Var):
        test, otherwise = _truth(scope, first), expression(scope, fallback)
        if scope.is_boolean(first):
            return any_of([test, otherwise])
        return Code(f"{code.text} if {test.text} else {otherwise.text}", TERNARY)
    later = ir.Closure((), (ir.Return(fallback),))
    return call(scope.file.ex("or_call"), code, _closure(scope, later, "fallback"))


def _spread(scope: Scope, items: ir.Expr) -> list[Code]:
    if isinstance(items, ir.ListOf) and items.tail is None:
        return expressions(scope, items.items)
    return [unpacked(expression(scope, items))]


def _truth(scope: Scope, value: ir.Expr, strict: bool = False) -> Code:
    code = expression(scope, value)
    if scope.is_boolean(value):
        return code
    return call(scope.file.ex("boolean" if strict else "truthy"), code)


def _apply(scope: Scope, function: ir.Expr, args: Sequence[ir.Expr]) -> Code:
    known = scope.origin(function)
    if isinstance(known, ir.Closure) and len(known.params) == len(args) and known is not function:
        return call(expression(scope, function).at(PRIMARY), *expressions(scope, args))
    return call(scope.file.ex("call"), *expressions(scope, (function, *args)))


def _new_job(scope: Scope, value: ir.NewJob) -> Code:
    file = scope.file
    adapter, name = ("runtime.pro", "new_batch") if value.batch else ("runtime.oban", "new")
    policy = file.project.handlers.slug(value.worker).upper() if value.worker else "TABLES.bare"
    arguments = expressions(scope, (value.args, value.options) if value.options else (value.args,))
    return call(f"{file.module(adapter)}.{name}", f"{file.module('policies')}.{policy}", *arguments)


def _library_call(scope: Scope, value: ir.LibraryCall) -> Code:
    arguments = [
        _closure(scope, argument, library.entry(value.target).python_name.rstrip("_"))
        if isinstance(argument, ir.Closure)
        else expression(scope, argument)
        for argument in value.args
    ]
    return call(callee(scope, value), *arguments)


def _idiom(scope: Scope, value: ir.LibraryCall) -> Code | None:
    """Python's own way to write a library call, where that means the same."""
    match value.target[:2], value.args:
        case ("Kernel", "is_nil"), [subject] if not isinstance(subject, ir.Literal):
            return comparison(expression(scope, subject), "is", Code("None"))
        case ("Kernel", "not"), [test] if scope.is_boolean(test):
            return negation(expression(scope, test))
        case ("Kernel", "is_struct"), [subject, ir.Atom(name)] if name.startswith("Elixir."):
            module = literals.string(name.removeprefix("Elixir."))
            return call(scope.file.ex("is_struct_of"), expression(scope, subject), module)
        case ("Kernel", "length") | ("Enum", "count"), [items] if type_of(items) is ir.Type.LIST:
            return call("len", expression(scope, items))
        case ("Kernel", "map_size"), [subject] if scope.is_dict(subject):
            return call("len", expression(scope, subject))
        case ("Kernel", "-"), [number] if type_of(number) is ir.Type.INTEGER:
            return Code(f"-{expression(scope, number).at(PRIMARY)}", UNARY)
        case ("Access" | "Map", "get"), [subject, key, *_] if scope.has_get(subject, key):
            target, *arguments = expressions(scope, value.args)
            return call(f"{target.text}.get", *arguments)
        case ("Enum", name), [source, ir.Closure([_]) as function] if is_flat(scope, function):
            return _comprehension(scope, name, source, function)
    return None


def _comprehension(scope: Scope, name: str, source: ir.Expr, function: ir.Closure) -> Code | None:
    if name not in ("map", "filter", "reject", "any?", "all?"):
        return None
    (param,), body = function.params, returned(function)
    if param.synthetic and forwarded_call(scope, function):
        return None
    items = iteration(scope, source).at(OR)
    item = scope.name(param) if param.uses or name in ("filter", "reject") else "_"
    start = len(scope.reads)
    code = expression(scope, body) if name == "map" else _truth(scope, body)
    # The comprehension's own variable is nothing for a closure around it to copy.
    scope.reads[start:] = [read for read in scope.reads[start:] if read != item]
    match name:
        case "map":
            return Code(f"[{code.text} for {item} in {items}]")
        case "filter" | "reject":
            test = code if name == "filter" else negation(code)
            return Code(f"[{item} for {item} in {items} if {test.at(OR)}]")
    return call(name[:-1], f"{code.text} for {item} in {items}")


def iteration(scope: Scope, source: ir.Expr) -> Code:
    """What a `for` walks."""
    code = expression(scope, source)
    is_list = type_of(source) is ir.Type.LIST and code.text != "[]"  # which has no item type
    return code if is_list else call(scope.file.ex("iterate"), code)


def _closure(scope: Scope, function: ir.Closure, purpose: str) -> Code:
    if forwarded := forwarded_call(scope, function):
        return Code(callee(scope, forwarded))
    if is_flat(scope, function):
        return _lambda(scope, function.params, returned(function), function.snapshot)
    # A lambda inside a lambda is hard to read, so the outer one gets a name.
    name = scope.fresh("_".join([purpose, *(param.name for param in function.params[:1])]))
    inner = scope.nested(function.params)
    start = len(scope.reads)
    result = Return(expression(inner, returned(function)))
    header = definition(scope, name, function, start)
    scope.before.append(Compound(header, [*inner.before, result]))
    return Code(name)


def _lambda(
    scope: Scope, params: Sequence[ir.Var], body: ir.Expr, snapshot: Sequence[ir.Var] = ()
) -> Code:
    start = len(scope.reads)
    code = expression(scope, body)
    names = parameter_names(scope, params)
    copies = [f"{name}={name}" for name in copied(scope, names, snapshot, start)]
    parameters = ", ".join([*names, "*", *copies] if copies else names)
    return Code(f"lambda {parameters}: {code.text}", LAMBDA)

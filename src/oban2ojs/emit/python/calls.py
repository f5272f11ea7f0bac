"""Prints calls of translated functions, ports and closures, and `Worker.new`."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.emit.python import data, hints, shapes, spelling
from oban2ojs.emit.python import expressions as printer
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.fitting import expect
from oban2ojs.emit.python.port_strings import Paths, inside
from oban2ojs.emit.python.references import callee, without_defaults
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty


def own_call(scope: Scope, value: ir.Call) -> Expr:
    project = scope.file.project
    function = project.functions[value.target]
    given = zip(without_defaults(value.args, function.defaults), function.params, strict=False)
    arguments = [printer.fitted(scope, one, project.hint_of(param)) for one, param in given]
    return call(callee(scope, value), *arguments)


def port_call(scope: Scope, value: ir.PortCall) -> Expr:
    """Its result has Python's own times."""
    signature = scope.file.project.signatures[value.target]
    if signature.is_untyped:
        return call(callee(scope, value), *printer.expressions(scope, value.args))
    options = shapes.options(signature.params)
    paths = scope.file.project.strings[value.target]
    strings = [inside(paths, str(at)) for at in range(len(value.args))]
    positional = value.args[:-1] if options else value.args
    arguments = [
        _argument(scope, *each) for each in zip(positional, signature.params, strings, strict=False)
    ]
    arguments += _options(scope, value.args[-1], options, strings[-1]) if options else []
    return call(callee(scope, value), *arguments)


def _argument(scope: Scope, value: ir.Expr, type: ty.Type, strings: Paths) -> Expr:
    project = scope.file.project
    value, wanted = (
        spelling.of_value(value, strings),
        spelling.parameter_hint(project.hints, type, strings),
    )
    takes_class = hints.is_open(wanted) or any(one.name == "type" for one in wanted)
    if (
        takes_class
        and (model := project.catalog.model_named(shapes.type_of(value)))
        and isinstance(value, ir.Atom)
    ):
        return scope.file.model(model.name)
    expect(scope, value, scope.hint(value.type))
    return printer.fitted(scope, value, wanted, native=True)


def _options(
    scope: Scope, value: ir.Expr, options: dict[str, ty.Type], strings: Paths
) -> list[Expr]:
    if (entries := data.keyword_entries(value)) is None:
        return [py.Unpacked(call(scope.file.ex("spread"), printer.expression(scope, value)), "**")]
    wanted = spelling.options_hint(scope.file.project.hints, options, strings)
    entries = {key: spelling.of_value(one, inside(strings, key)) for key, one in entries.items()}
    for key, one in entries.items():
        expect(scope, one, scope.hint(options.get(key, ty.ANY)))
    return data.named(
        {key: printer.fitted(scope, one, wanted, native=True) for key, one in entries.items()}
    )


def keyword_arguments(scope: Scope, value: ir.Expr, is_logged: bool = False) -> list[Expr]:
    """For a keyword list that is written out, given to what takes Python's own times."""
    entries = data.keyword_entries(value) or {}
    for one in entries.values():
        expect(scope, one, scope.hint(one.type))
    printed = printer.shown if is_logged else printer.natively
    return data.named({name: printed(scope, one) for name, one in entries.items()})


def apply(scope: Scope, function: ir.Expr, args: Sequence[ir.Expr]) -> Expr:
    known = scope.known.origin(function)
    if isinstance(known, ir.Closure) and len(known.params) == len(args) and known is not function:
        given = zip(args, known.params, strict=True)
        arguments = [printer.fitted(scope, one, scope.hint(param.type)) for one, param in given]
        return call(printer.expression(scope, function), *arguments)
    return call(scope.file.ex("call"), *printer.expressions(scope, (function, *args)))


def new_job(scope: Scope, value: ir.NewJob) -> Expr:
    file = scope.file
    adapter, name = ("runtime.pro", "new_batch") if value.batch else ("runtime.oban", "new")
    policy = file.project.handlers.slug(value.worker).upper() if value.worker else "TABLES.bare"
    arguments = [printer.expression(scope, value.args)]
    if value.options and data.has_plain_keywords(value.options) and not value.batch:
        arguments += keyword_arguments(scope, value.options)
    elif value.options:
        arguments.append(printer.expression(scope, value.options))
    function = py.Attribute(file.module(adapter), name)
    return call(function, py.Attribute(file.module("policies"), policy), *arguments)

"""The file of one translated module: a worker's handler, or a shared module."""

from oban2ojs import ir, resources
from oban2ojs.emit.python import hints, layout, literals, strings
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.annotations import annotation, parameter, result_hint
from oban2ojs.emit.python.args_class import args_classes
from oban2ojs.emit.python.closures import parameter_names
from oban2ojs.emit.python.expressions import expression, fitted
from oban2ojs.emit.python.held_strings import HeldStrings
from oban2ojs.emit.python.namespace import Namespace, Project, function_name, legal
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.shapes import type_of
from oban2ojs.emit.python.statements import function_body
from oban2ojs.emit.python.syntax import Suite, call
from oban2ojs.emit.python.unread import without_unread_names
from oban2ojs.ir.facts import Node, is_pure, kind_of, walk
from oban2ojs.passes.fallbacks import with_fallbacks_folded
from oban2ojs.passes.guards import with_safe_guards
from oban2ojs.passes.in_place import with_lists_in_place
from oban2ojs.passes.known import Known, is_statement
from oban2ojs.passes.ok_as_nil import with_ok_restored
from oban2ojs.stdlib import library


def module_text(project: Project, module: ir.Module) -> str:
    worker = module if isinstance(module, ir.WorkerBody) else None
    code: list[Node] = [node for one in module.functions for node in (*one.params, *one.body)]
    code += (constant.value for constant in module.constants)
    variables = {legal(node.name) for node in walk(code) if type(node) is ir.Var}
    file = Namespace(project, module, variables)
    definitions: Suite = []
    held = HeldStrings(project, module)
    for constant in map(held.constant, module.constants):
        definitions += [py.Comment(literals.comment(constant.doc))] if constant.doc else []
        definitions.append(_constant(file, constant))
    if worker and worker.args_schema:
        definitions += args_classes(Scope(file, (), ()), worker.args_schema)
    for function in module.functions:
        is_callback = worker is not None and function in (worker.perform, *worker.callbacks)
        definitions += _function(
            file, _after_passes(file, held.function(project.functions[function.ref])), is_callback
        )
    structs: Suite = [_struct_type(file, *shape) for shape in file.structs]
    lines = list(layout.lines(structs + definitions))
    file.drop_unused_imports("\n".join(lines))
    return resources.render(
        "python/module.py.j2",
        docstring=literals.docstring(
            f"{module.module}, from {module.functions[0].span.file}\n\n{module.doc}"
        ),
        imports=file.import_lines(),
        definitions=lines,
    )


def _after_passes(file: Namespace, function: ir.Function) -> ir.Function:
    function = with_lists_in_place(function)
    known = Known(function.body, file.own, file.project.functions)
    return with_safe_guards(with_fallbacks_folded(function, known))


def _struct_type(file: Namespace, module: str, fields: tuple[str, ...]) -> py.Assign:
    value = call(file.ex("struct_type"), py.string(module), strings.joined([" ".join(fields)]))
    return py.Assign(py.Name(file.structs[module, fields]), value)


def _constant(file: Namespace, constant: ir.Constant) -> py.Statement:
    """One that could raise is a function, so that it stops the jobs that read it and no others."""
    scope = Scope(file, (), [constant.value])
    if as_written := _as_written(scope, constant):
        target = file.constants[constant] = py.Name(file.define(constant.name.upper()))
        return py.Assign(target, as_written)
    hint = scope.hint(type_of(constant)) or hints.ANY
    value = fitted(scope, with_ok_restored(constant.value, file.project.signatures), hint)
    if scope.before or not all(_is_safe_at_import(file, node) for node in scope.known.nodes):
        name = file.define(constant.name, f"get_{constant.name}")
        file.constants[constant] = call(py.Name(name))
        return py.Function(
            name,
            [],
            annotation(file, hints.ANY if hint == hints.NONE else hint),
            [*scope.before, py.Return(value)],
        )
    target = file.constants[constant] = py.Name(file.define(constant.name.upper()))
    is_plain = isinstance(constant.value, ir.Literal | ir.Atom) or (
        isinstance(value, py.Call) and hints.is_open(scope.sight.hint(constant.value))
    )
    return py.Assign(target, value, None if is_plain else annotation(file, hint))


def _as_written(scope: Scope, constant: ir.Constant) -> py.Expr | None:
    """A statement, or a text of several lines."""
    match constant.value:
        case ir.Literal(str(text)) if "\n" in text.strip():
            return py.Literal(literals.verbatim(text))
    return expression(scope, constant.value) if is_statement(constant) else None


def _is_safe_at_import(file: Namespace, node: Node) -> bool:
    match node:
        case ir.Constant():
            return isinstance(file.constants[node], py.Name)
        case ir.LibraryCall(target, args):
            return _cannot_raise(target, args)
        case ir.Binary(operator, left, right) if library.entry(("Kernel", operator, 2)).safe_with:
            return _cannot_raise(ir.Ref("Kernel", operator, 2), (left, right))
        case ir.Interpolation(parts):
            printable = (ir.Kind.STRING, ir.Kind.INTEGER, ir.Kind.ATOM)
            return all(isinstance(part, str) or kind_of(part) in printable for part in parts)
    return isinstance(node, ir.Expr) and is_pure(node)


def _cannot_raise(target: ir.Ref, args: tuple[ir.Expr, ...]) -> bool:
    wanted = library.entry(target).safe_with
    return wanted is not None and all(kind_of(arg).value == wanted for arg in args)


def _function(file: Namespace, function: ir.Function, is_callback: bool) -> Suite:
    scope = Scope(file, function.params, function.body)
    above: Suite = []
    names = parameter_names(scope, function.params)
    parameters = [
        py.Parameter(name, parameter(file, file.project.hint_of(param)))
        for name, param in zip(names, function.params, strict=True)
    ]
    first = len(parameters) - len(function.defaults)
    for place, default in enumerate(function.defaults, first):
        value = fitted(scope, default, scope.hint(function.params[place].type))
        # A linter objects to a list, a dict or a call as a default.
        if isinstance(value, py.List | py.Dict):
            value = file.ex("EMPTY_LIST" if isinstance(value, py.List) else "EMPTY_MAP")
        elif isinstance(value, py.Call):
            wish = f"{function.identifier}_{function.params[place].name}".upper()
            above.append(py.Assign(name := py.Name(file.define(wish)), value))
            value = name
        parameters[place].default = value
    scope.result = result_hint(file.project, function.ref, function.signature, is_port=False)
    scope.result_atoms = file.project.hints.of(function.result)
    is_unread = is_callback and not function.recursive and scope.result == hints.ANY
    result = (
        py.Name("object")
        if is_unread and function.ref not in file.project.valued
        else annotation(file, scope.result)
    )
    decorators = [file.ex("recursive")] if function.recursive else []
    body = function_body(scope, function)
    if function.doc.strip():
        body.insert(0, py.Evaluate(py.Literal(literals.docstring(function.doc))))
    printed = py.Function(function_name(function), parameters, result, body, decorators)
    return [*above, without_unread_names(printed)]

"""One worker's handler file."""

from oban2ojs import ir, resources
from oban2ojs.emit.python import literals, strings
from oban2ojs.emit.python.args_class import args_classes
from oban2ojs.emit.python.closures import parameter_names
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.namespace import Namespace, Project, function_name, legal
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.statements import function_body
from oban2ojs.emit.python.syntax import (
    Assignment,
    Code,
    Compound,
    Return,
    Suite,
    TooDeep,
    call,
    lines,
)
from oban2ojs.ir.facts import Node, is_pure, type_of, walk
from oban2ojs.stdlib import library

_EMPTY = {"[]": "EMPTY_LIST", "{}": "EMPTY_MAP"}


def handler_text(project: Project, worker: ir.WorkerBody) -> str:
    nodes = {
        function: list(walk([*function.params, *function.defaults, *function.body]))
        for function in worker.functions
    }
    constants = {constant: list(walk([constant.value])) for constant in worker.constants}
    variables = {
        legal(node.name)
        for found in (*nodes.values(), *constants.values())
        for node in found
        if type(node) is ir.Var
    }
    file = Namespace(project, worker, variables)
    definitions: Suite = []
    for constant, found in constants.items():
        definitions += _constant(Scope(file, found, ()), constant, found)
    if worker.args_schema:
        definitions += args_classes(Scope(file, [], ()), worker.args_schema)
    printed = list(lines(definitions))
    for function, found in nodes.items():
        printed += _function(Scope(file, found, function.params), function)
    structs = list(lines([_struct_type(file, *shape) for shape in file.structs]))
    return resources.render(
        "python/handler.py.j2",
        docstring=literals.docstring(f"{worker.module}\n\n{worker.doc}"),
        imports=file.import_lines(),
        definitions=structs + printed,
    )


def _struct_type(file: Namespace, module: str, fields: tuple[str, ...]) -> Assignment:
    arguments = literals.string(module), strings.joined([" ".join(fields)])
    value = call(file.ex("struct_type"), *arguments)
    return Assignment(file.structs[module, fields], value)


def _constant(scope: Scope, constant: ir.Constant, nodes: list[Node]) -> Suite:
    """One that could raise is a function, so that it stops the jobs that read it and no others."""
    file = scope.file
    try:
        value = expression(scope, constant.value)
    except TooDeep:
        value = call(file.ex("raising"), _too_deep(scope, f"@{constant.name}"))
    is_plain = not scope.depth and not scope.before
    if not (is_plain and all(_is_safe_at_import(file, node) for node in nodes)):
        name = file.define(constant.name, f"get_{constant.name}")
        file.constants[constant] = f"{name}()"
        body: Suite = [*scope.before, Return(value)]
        return [Compound(f"def {name}() -> {file.ex('Term')}", body)]
    name = file.constants[constant] = file.define(constant.name.upper())
    is_scalar = isinstance(constant.value, ir.Literal | ir.Atom)
    return [Assignment(name, value, "" if is_scalar else file.ex("Term"))]


def _is_safe_at_import(file: Namespace, node: Node) -> bool:
    match node:
        case ir.Constant():
            return not file.constants[node].endswith("()")
        case ir.LibraryCall(target, args):
            return _cannot_raise(target, args)
        case ir.Binary(operator, left, right) if library.entry(("Kernel", operator, 2)).safe_with:
            return _cannot_raise(ir.Ref("Kernel", operator, 2), (left, right))
        case ir.Interpolation(parts):
            printable = (ir.Type.STRING, ir.Type.INTEGER, ir.Type.ATOM)
            return all(isinstance(part, str) or type_of(part) in printable for part in parts)
    return isinstance(node, ir.Expr) and is_pure(node)


def _cannot_raise(target: ir.Ref, args: tuple[ir.Expr, ...]) -> bool:
    wanted = library.entry(target).safe_with
    return wanted is not None and all(type_of(arg).value == wanted for arg in args)


def _function(scope: Scope, function: ir.Function) -> list[str]:
    file = scope.file
    above: Suite = []
    names = parameter_names(scope, function.params)
    kinds = (_annotation(file, param) for param in function.params)
    parameters = [f"{name}: {kind}" for name, kind in zip(names, kinds, strict=True)]
    first = len(parameters) - len(function.defaults)
    for place, default in enumerate(function.defaults, first):
        value = expression(scope, default).text
        # A linter objects to a list, a dict or a call as a default.
        if value in _EMPTY:
            value = file.ex(_EMPTY[value])
        elif isinstance(default, ir.Atom) and "(" in value:
            name = file.define(f"{function.identifier}_{function.params[place].name}".upper())
            above.append(Assignment(name, Code(value)))
            value = name
        parameters[place] += f" = {value}"
    is_callback = function in (file.worker.perform, *file.worker.callbacks)
    result = "object" if is_callback and not function.recursive else file.ex("Term")
    header = f"def {function_name(function)}({', '.join(parameters)}) -> {result}"
    docstring: Suite = [literals.docstring(function.doc)] if function.doc.strip() else []
    decorators: Suite = [f"@{file.ex('recursive')}"] if function.recursive else []

    def printed(body: Suite) -> list[str]:
        return list(lines([*above, *decorators, Compound(header, [*docstring, *body])]))

    try:
        with file.undoing_imports_on_error():
            return printed(function_body(scope, function))
    except (TooDeep, RecursionError):
        return printed([f"raise {_too_deep(scope, str(function.ref))}"])


def _annotation(file: Namespace, param: ir.Var) -> str:
    return file.member("runtime", "Job") if param.type is ir.Type.JOB else file.ex("Term")


def _too_deep(scope: Scope, name: str) -> str:
    what = literals.string(f"{name}, which nests more deeply than Python allows")
    return call(scope.file.ex("NotPorted"), what).text

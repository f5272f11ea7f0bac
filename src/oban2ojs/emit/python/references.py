"""How printed code names what it calls, and what it could not translate."""

from collections.abc import Sequence
from textwrap import dedent, indent

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.data import is_same_constant
from oban2ojs.emit.python.namespace import function_name, port_name
from oban2ojs.emit.python.operators import library_function
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, call


def callee(scope: Scope, value: ir.Call | ir.PortCall | ir.LibraryCall) -> Expr:
    file, target = scope.file, value.target
    if isinstance(value, ir.LibraryCall):
        return library_function(scope, target)
    if isinstance(value, ir.PortCall):
        port = file.project.program.ports[target]
        return py.Attribute(file.ports(port.ref.module), port_name(port.identifier))
    name = function_name(file.project.functions[target])
    is_own = target.module == file.own.module
    return py.Name(name) if is_own else py.Attribute(file.translated(target.module), name)


def without_defaults(args: Sequence[ir.Expr], defaults: Sequence[ir.Expr]) -> Sequence[ir.Expr]:
    for default in reversed(defaults):
        if not is_same_constant(args[-1], default):
            break
        args = args[:-1]
    return args


def not_ported(scope: Scope, hole: ir.Hole) -> Expr:
    """The error for a hole, whose Elixir is quoted above the statement."""
    first, _, rest = hole.source.partition("\n")
    quoted = indent(f"{first}\n{dedent(rest)}", "    ")
    scope.before.append(py.Comment(literals.comment(f"Not translated:\n{quoted}")))
    return call(scope.file.ex("NotPorted"), py.string(hole.what))


def clause_owner(value: ir.ExceptionOf) -> list[Expr] | None:
    """For a FunctionClauseError, the argument that names its function, unless that is anonymous."""
    match value.module, dict(value.fields):
        case "FunctionClauseError", {
            "module": ir.Atom(module),
            "function": ir.Atom(name),
            "arity": ir.Literal(int(arity)),
        } if "." not in name:
            return [py.string(str(ir.Ref(module.removeprefix("Elixir."), name, arity)))]
        case "FunctionClauseError", fields if not fields:
            return []
    return None

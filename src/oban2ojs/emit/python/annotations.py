"""Prints types as annotations."""

from functools import reduce

from oban2ojs import ir
from oban2ojs.emit.python import hints, layout, repos, shapes, type_text
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.hints import Hint, Option
from oban2ojs.emit.python.namespace import Imports, Project
from oban2ojs.emit.python.syntax import Expr, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.models import Signature, Use
from oban2ojs.passes.inference import lattice
from oban2ojs.passes.ok_as_nil import given_result

SCHEMA_VARIABLE = "Schema"


def annotation(file: Imports, hint: Hint) -> Expr:
    options = [_option(file, one) for one in hint or hints.ANY if one.home != "literal"]
    if words := [py.string(one.name) for one in hint if one.home == "literal"]:
        options.insert(0, py.Index(file.standard("typing", "Literal"), py.together(words)))
    return reduce(lambda left, right: py.Arithmetic(left, "|", right), options)


def _option(file: Imports, option: Option) -> Expr:
    match option:
        case Option("builtins", "None"):
            return py.NONE
        case Option("models" | "enum" | "args", name):
            return file.model(name)
        case Option("variable", name):
            return py.Name(name)
        case Option("runtime", name, args):
            job = file.member("runtime", name)
            return py.Index(job, annotation(file, args[0])) if args else job
        case Option("ex", name, args):
            whole = file.ex(name)
            is_bare = not args or args[0] in (hints.ANY, ())
            return whole if is_bare else py.Index(whole, annotation(file, args[0]))
    whole = file.standard(option.home, option.name)
    parts = [annotation(file, one) for one in option.args]
    if option.name == "Callable":
        parts = [py.List(parts[:-1]), parts[-1]]
    if option.name == "tuple" and not parts:
        parts = [py.Tuple([])]
    return py.Index(whole, py.together(parts)) if parts else whole


def exact(file: Imports, type: ty.Type) -> Expr:
    """One that `ex` can check a value by."""
    written = annotation(file, file.project.hints.of(type, native=True))
    if file.project.hints.is_exact(type):
        return written
    parts = [written, py.string(type_text.written(type))]
    return py.Index(file.standard("typing", "Annotated"), py.together(parts))


def check(file: Imports, type: ty.Type) -> Expr:
    """What `ex.checked` is given."""
    if file.project.hints.is_exact(type) and ty.DECIMAL not in lattice.parts(type):
        return annotation(file, file.project.hints.of(type))
    return py.string(type_text.written(type))


def parameter(file: Imports, hint: Hint) -> Expr:
    """To a type checker an `int` is a `float`, and a linter objects to both in a signature."""
    has_float = any(one.name == "float" for one in hint)
    return annotation(file, tuple(one for one in hint if one.name != "int" or not has_float))


def cast(file: Imports, hint: Hint, value: Expr) -> Expr:
    """For a value whose type a type checker cannot work out."""
    written = py.string(layout.text(annotation(file, hint)))
    return call(file.standard("typing", "cast"), written, value)


def result_hint(project: Project, ref: ir.Ref, signature: Signature, is_port: bool) -> Hint:
    if signature.is_untyped:
        return hints.ANY
    if is_port and shapes.makes_exception(ref, signature):
        return (Option("ex", "Raised"),)
    found = project.hints.of(given_result(signature), native=is_port)
    if signature.use is Use.OUTCOME:
        is_plain = found in (hints.ANY, hints.NONE, ())
        return hints.OUTCOME if is_plain or not is_port else found
    # mypy refuses to take the value of a function that only returns None.
    return hints.ANY if not found or (found == hints.NONE and ref in project.valued) else found


def generic_hints(project: Project, port: ir.Port) -> tuple[Hint, Hint] | None:
    """For a Repo's function that is only asked about models: its first parameter and result."""
    result = project.repo_results.get(port.ref)
    first = port.signature.params[0] if result else ty.ANY
    variable: Hint = (Option("variable", SCHEMA_VARIABLE),)
    if result is None or len(ty.members(first)) < 2:
        return None
    given = {
        repos.SCHEMA: variable,
        ty.List(repos.SCHEMA): (Option("builtins", "list", (variable,)),),
    }
    hint = given.get(result, (*variable, *hints.NONE))
    if shapes.each(first, project.catalog.model_named):
        return (Option("builtins", "type", (variable,)),), hint
    return (variable, hint) if shapes.each(first, project.catalog.class_of) else None


def is_left_to_port(project: Project, value: ir.Checked) -> bool:
    """Whether `@port` makes this very check, and a type checker will not object to its absence."""
    call = value.value
    if not isinstance(call, ir.PortCall) or call.target not in project.repo_results:
        return False
    port = project.program.ports[call.target]
    is_known = value.type == repos.result_of(project.repo_results[port.ref], call, project.catalog)
    declared = result_hint(project, port.ref, port.signature, is_port=True)
    return is_known and bool(
        generic_hints(project, port) or hints.fits(declared, project.hints.of(value.type))
    )

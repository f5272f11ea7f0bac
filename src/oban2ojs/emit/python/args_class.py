"""Oban Pro's `args_schema` as a typed class."""

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.namespace import unused
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.model.naming import pascal

_SCALARS = {
    "id": "int",
    "integer": "int",
    "float": "float",
    "boolean": "bool",
    "string": "str",
    "uuid": "str",
    "binary_id": "str",
}


def args_classes(scope: Scope, schema: ir.ArgsSchema) -> Suite:
    """The classes of its embeds, and then `Args`."""
    suite: Suite = []
    scope.file.args_class = _define(scope, schema, "Args", suite)
    return suite


def _define(scope: Scope, schema: ir.ArgsSchema, wish: str, suite: Suite) -> str:
    file = scope.file
    embeds = {
        field.name: _define(scope, field.embedded, f"{wish}{pascal(field.name)}", suite)
        for field in schema.fields
        if field.embedded
    }
    argument, taken = file.ex("Arg", "schema"), set[str]()
    body: Suite = []
    declarations = []
    for field in schema.fields:
        given = {
            "required": py.TRUE if field.required else None,
            "values": py.Literal(literals.constant(field.values)) if field.values else None,
            "default": field.default and expression(scope, field.default),
            "embeds": py.Name(embeds[field.name]) if field.embedded else None,
        }
        options = [py.Keyword(key, value) for key, value in given.items() if value]
        declarations.append((field, py.Index(argument, _annotation(scope, field)), options))
    # Named last, so that no field hides an import which a later line of the class reads.
    for field, kind, options in declarations:
        name = unused([literals.identifier(field.name).lstrip("_") or "arg"], taken, file.top_level)
        taken.add(name)
        options += [py.Keyword("key", py.string(field.name))] if name != field.name else []
        body.append(py.Assign(py.Name(name), call(kind, py.string(field.type), *options)))
    name = file.define(wish)
    struct = py.Keyword("struct", py.string(schema.struct))
    suite.append(py.Class(call(py.Name(name), file.ex("Schema", "schema"), struct), body))
    return name


def _annotation(scope: Scope, field: ir.ArgsField) -> Expr:
    kind = field.type.removeprefix("array:")
    is_term = kind not in _SCALARS and kind != "enum"
    item = (
        py.Name(_SCALARS[kind])
        if kind in _SCALARS
        else scope.file.ex("Term" if is_term else "Atom")
    )
    is_list = kind != field.type or kind == "embeds_many"
    whole = py.Index(py.Name("list"), item) if is_list else item
    is_optional = not field.required and not field.default and kind != "embeds_many"
    return py.Arithmetic(whole, "|", py.NONE) if is_optional and (is_list or not is_term) else whole

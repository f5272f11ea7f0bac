"""Oban Pro's `args_schema` as a typed class."""

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.emit.python.expressions import expression
from oban2ojs.emit.python.namespace import unused
from oban2ojs.emit.python.scope import Scope
from oban2ojs.emit.python.syntax import Assignment, Compound, Suite, call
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
        options = [literals.string(field.type)]
        options += ["required=True"] if field.required else []
        options += [f"values={literals.constant(field.values)}"] if field.values else []
        options += [f"default={expression(scope, field.default).text}"] if field.default else []
        options += [f"embeds={embeds[field.name]}"] if field.embedded else []
        declarations.append((field, f"{argument}[{_annotation(scope, field)}]", options))
    # Named last, so that no field hides an import which a later line of the class reads.
    for field, kind, options in declarations:
        name = unused([literals.identifier(field.name).lstrip("_") or "arg"], taken, file.top_level)
        taken.add(name)
        options += [f"key={literals.string(field.name)}"] if name != field.name else []
        body.append(Assignment(name, call(kind, *options)))
    name = file.define(wish)
    bases = call(name, file.ex("Schema", "schema"), f"struct={literals.string(schema.struct)}")
    suite.append(Compound(f"class {bases.text}", body))
    return name


def _annotation(scope: Scope, field: ir.ArgsField) -> str:
    kind = field.type.removeprefix("array:")
    text = _SCALARS.get(kind) or scope.file.ex("Atom" if kind == "enum" else "Term")
    if kind != field.type or kind == "embeds_many":
        text = f"list[{text}]"
    is_optional = not field.required and not field.default and kind != "embeds_many"
    return f"{text} | None" if is_optional and not text.endswith("Term") else text

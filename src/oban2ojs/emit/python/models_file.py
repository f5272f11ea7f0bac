"""models.py: the classes for the application's structs, and for the maps and atoms of handlers."""

from oban2ojs import ir, resources
from oban2ojs.emit.python import annotations, data, layout, literals
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.catalog import DataClass, EnumClass
from oban2ojs.emit.python.former_models import OLDER_CODE, Former
from oban2ojs.emit.python.namespace import Imports, Project
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir import types as ty
from oban2ojs.ir.models import ModelField
from oban2ojs.parsing.python import mentioned_names


def models_text(project: Project, former: Former) -> str:
    catalog = project.catalog
    classes = [*catalog.models.values(), *catalog.records.values()]
    names = {one.name for one in classes} | {one.name for one in catalog.enums}
    names.update(catalog.exceptions.values())
    names.update(one.name for one in catalog.args.values())
    fields = (name for one in classes for name in one.attributes.values())
    keys = (key for one in catalog.args.values() for key in one.types)
    file = Imports(project, names | former.names.keys(), [*fields, *keys], up=".")
    definitions: Suite = [_enum(file, one) for one in catalog.enums]
    definitions += (_args(file, one, args) for args, one in catalog.args.items())
    definitions += (_data_class(file, one) for one in classes)
    definitions += (_exception(file, *both) for both in catalog.exceptions.items())
    left = "\n\n\n".join(source for name, source in former.names.items() if name not in names)
    for name in sorted(mentioned_names(left.encode()) & former.imports.keys()):
        file.keep_import(*former.imports[name], name)
    return resources.render(
        "python/models.py.j2",
        imports=file.import_lines(),
        older_code=OLDER_CODE if former.reads_struct_names else "",
        has_fields=bool(classes or left or catalog.args),
        definitions=list(layout.lines(definitions)),
        left=left,
    )


def _enum(file: Imports, enum: EnumClass) -> py.Class:
    body: Suite = [_docstring(enum.origin)] if enum.origin else []
    body += (py.Assign(py.Name(name), py.string(atom)) for atom, name in enum.members().items())
    return py.Class(call(py.Name(enum.name), file.ex("AtomEnum")), body)


def _exception(file: Imports, module: str, name: str) -> py.Class:
    head = call(py.Name(name), file.ex("Raised"), py.Keyword("struct", py.string(module)))
    return py.Class(head, [_docstring(f"`raise {module}`")])


def _args(file: Imports, one: DataClass, args: ty.Args) -> py.Statement:
    name, kinds = one.name, {}
    for key, type in one.types.items():
        kinds[key] = annotations.exact(file, type)
        if key not in args.required:
            kinds[key] = py.Index(file.standard("typing", "NotRequired"), kinds[key])
    base = file.standard("typing", "TypedDict")
    if all(map(data.is_word, kinds)):
        fields: Suite = [py.Assign(py.Name(key), None, kind) for key, kind in kinds.items()]
        return py.Class(call(py.Name(name), base), fields)
    entries = py.Dict([(py.string(key), kind) for key, kind in kinds.items()])
    return py.Assign(py.Name(name), call(base, py.string(name), entries))


def _data_class(file: Imports, one: DataClass) -> py.Class:
    options: dict[str, object] = {"struct": one.model.name} if one.model else {}
    if keys := {name: key for key, name in one.attributes.items() if name != key}:
        options["keys"] = keys
    body: Suite = []
    if one.model:
        options |= {"is_exception": True} if one.model.is_exception else {}
        table = f", in the table {one.model.table}" if one.model.table else ""
        if one.model.span:
            body += [_docstring(f"From {one.model.span.file}{table}."), py.BLANK]
        body += (_field(file, one, field) for field in one.model.fields)
        if precise := [field for field in one.model.fields if field.declared.endswith("_usec")]:
            options["microseconds"] = " ".join(one.attributes[field.name] for field in precise)
    else:
        for key, type in one.types.items():
            kind = annotations.annotation(file, file.project.hints.of(type, native=True))
            body.append(py.Assign(py.Name(one.attributes[key]), None, kind))
    given = [py.Keyword(name, py.Literal(literals.constant(v))) for name, v in options.items()]
    base = file.ex("Model" if one.model else "Record")
    return py.Class(call(py.Name(one.name), base, *given), body)


def _field(file: Imports, owner: DataClass, field: ModelField) -> py.Assign:
    kind = annotations.exact(file, field.type)
    return py.Assign(py.Name(owner.attributes[field.name]), _default(file, field), kind)


def _default(file: Imports, field: ModelField) -> Expr | None:
    match data.model_default(field):
        case ir.Literal(value):
            return data.literal(value)
        case ir.Atom(name):
            return data.atom(file, name, file.project.hints.of(field.type))
        case ir.ListOf():
            return file.ex("EMPTY_LIST")
        case ir.MapOf(_, struct):
            return file.ex("NOT_LOADED" if struct else "EMPTY_MAP")
    return None


def _docstring(text: str) -> py.Statement:
    return py.Evaluate(py.Literal(literals.docstring(text)))

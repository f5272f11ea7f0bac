"""Reads Ecto's schemas, and plain structs, as models."""

from oban2ojs import ir
from oban2ojs.ecto.constants import constant
from oban2ojs.ecto.declarations import Declaration, Declarations, Member
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import not_loaded
from oban2ojs.ir.types import ANY, Type
from oban2ojs.passes.inference.lattice import optional, union
from oban2ojs.passes.inference.row_types import SCALARS


class Schemas:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._declarations = Declarations(index)
        self._models: dict[str, ir.Model | None] = {}

    def model(self, name: str) -> ir.Model | None:
        if name not in self._models:
            if declared := self._declarations.of(name):
                self._models[name] = self._schema(declared)
            else:
                module = self._index.module(name)
                self._models[name] = self._plain(module) if module else None
        return self._models[name]

    def _plain(self, module: Module) -> ir.Model | None:
        if not module.struct:
            return None
        # Nothing enforces the types of a plain struct's fields.
        fields = (
            ir.ModelField(name, ANY, default=default and _default(self._index.fold(*default)))
            for name, default in module.struct.items()
        )
        span = self._index.span(module.at)
        return ir.Model(module.name, tuple(fields), span, is_exception=module.is_exception)

    def _schema(self, declared: Declaration) -> ir.Model:
        fields = {one.name: self._member(one) for one in declared.members}
        table = declared.source if isinstance(declared.source, str) else None
        return ir.Model(declared.name, tuple(fields.values()), self._index.span(declared.at), table)

    def _member(self, member: Member) -> ir.ModelField:
        macro, name, target, _ = member
        if macro == "field":
            return _field(member)
        # The related schema's fields are read only if some code meets it.
        related = v.module_name(target)
        one = ty.Struct(related) if related and self._declarations.declares(related) else ANY
        held = ty.List(one) if macro.endswith("many") else one
        if macro in ir.ASSOCIATIONS:
            type = union((held, ty.NIL, ty.NOT_LOADED))
            return ir.ModelField(name, type, macro, default=not_loaded())
        default = ir.ListOf(()) if macro == "embeds_many" else None
        return ir.ModelField(name, optional(held), macro, name, default)


def _field(member: Member) -> ir.ModelField:
    _, name, kind, options = member
    values = _enum_values(options.get("values"))
    declared, type = _column_type(kind, values)
    is_virtual = options.get("virtual") is True
    source = options.get("source")
    if type is ty.DECIMAL and isinstance(options.get("default"), int | float):
        type = ANY  # Ecto writes such a number, and leaves it in the struct.
    return ir.ModelField(
        name,
        # Ecto never loads a virtual field, so code may put anything there.
        ANY if is_virtual else optional(type),
        declared,
        None if is_virtual else str(source.name) if isinstance(source, v.Atom) else name,
        _default(options.get("default")),
        () if is_virtual or type is ANY or "enum" not in declared else values,
        options.get("primary_key") is True,
    )


def _enum_values(listed: v.Value) -> tuple[str, ...]:
    """Nothing unless all are known."""
    atoms = (
        [one[0] if isinstance(one, tuple) and one else one for one in listed]
        if isinstance(listed, list)
        else []
    )
    names = tuple(one.name for one in atoms if isinstance(one, v.Atom))
    return names if len(names) == len(atoms) else ()


def _column_type(kind: v.Value, values: tuple[str, ...]) -> tuple[str, Type]:
    match kind:
        case v.Atom("Elixir.Ecto.Enum"):
            return "enum", union(map(ty.Named, values)) if values else ANY
        case v.Atom(written):
            name = written.removeprefix("Elixir.")
            return name, SCALARS.get(name, ANY)
        case (v.Atom("array"), item):
            declared, type = _column_type(item, values)
            return f"array:{declared}", ty.List(optional(type))
    return "", ANY


def _default(value: v.Value) -> ir.Expr | None:
    return constant(value) if _is_simple(value) else None


def _is_simple(value: v.Value) -> bool:
    """Whether both targets can write it as the default of a model's field."""
    if isinstance(value, list):
        return all(map(_is_simple, value))
    return value == {} or not isinstance(value, dict | tuple | None)

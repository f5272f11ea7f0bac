"""Reads Ecto's schemas, and plain structs, as models."""

from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.walk import keywords, statements
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import not_loaded
from oban2ojs.ir.types import ANY, Type
from oban2ojs.model import terms as t
from oban2ojs.passes.inference.lattice import optional, union

SCALARS: dict[str, Type] = {
    **dict.fromkeys(("id", "integer"), ty.INT),
    **dict.fromkeys(("string", "binary_id", "Ecto.UUID"), ty.TEXT),
    **dict.fromkeys(("time", "time_usec"), ty.TIME),
    **dict.fromkeys(("naive_datetime", "naive_datetime_usec"), ty.NAIVE_DATETIME),
    **dict.fromkeys(("utc_datetime", "utc_datetime_usec"), ty.UTC_DATETIME),
    "binary": ty.BINARY,
    "boolean": ty.BOOLEAN,
    "date": ty.DATE,
    "decimal": ty.DECIMAL,
    "float": ty.FLOAT,
}
_SCHEMAS = ("schema", "embedded_schema", "typed_schema", "typed_embedded_schema")
# A dependency that brings in one of these may also set the types of keys and timestamps.
_SCHEMA_USES = ("Ecto.Schema", "TypedEctoSchema")

Options = dict[str, v.Value]


class Schemas:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._models: dict[str, ir.Model | None] = {}

    def model(self, name: str) -> ir.Model | None:
        if name not in self._models:
            self._models[name] = None
            module = self._index.module(name)
            if module is None and "." in name:
                self.model(name.rpartition(".")[0])  # It may be an embed with a `do` block.
            elif module:
                self._models[name] = self._read(module)
        return self._models[name]

    def _read(self, module: Module) -> ir.Model | None:
        for statement, scope in module.statements:
            if (
                isinstance(statement, t.Call)
                and statement.name in _SCHEMAS
                and "do" in statement.blocks
            ):
                is_plain = any(one.module in _SCHEMA_USES for one in module.uses)
                reader = _Reader(self._index, scope, is_plain, self._models)
                return reader.model(
                    module.name, statement, is_embedded="embedded" in statement.name
                )
        if not module.struct:
            return None
        # Nothing enforces the types of a plain struct's fields.
        fields = (
            ir.ModelField(name, ANY, default=default and _constant(self._index.fold(*default)))
            for name, default in module.struct.items()
        )
        span = self._index.span(module.at)
        return ir.Model(module.name, tuple(fields), span, is_exception=module.is_exception)


class _Reader:
    def __init__(
        self, index: Index, scope: Scope, is_plain: bool, embeds: dict[str, ir.Model | None]
    ) -> None:
        self._index, self._scope, self._is_plain, self._embeds = index, scope, is_plain, embeds

    def model(
        self, name: str, schema: t.Call, is_embedded: bool, key: v.Value = v.UNSET
    ) -> ir.Model:
        usual_key: v.Value = (v.Atom("id"), v.Atom("binary_id" if is_embedded else "id"), [])
        fields = []
        match self._attribute("primary_key", usual_key) if key is v.UNSET else key:
            case (v.Atom(key_name), kind, options):
                fields.append(
                    self._field(key_name, kind, _options(options) | {"primary_key": True})
                )
        for statement in statements(schema.blocks["do"]):
            if isinstance(statement, t.Call) and statement.receiver is None:
                fields += self._declared(name, statement)
        table = (
            None
            if is_embedded
            else self._index.fold(schema.args[0], self._scope)
            if schema.args
            else None
        )
        return ir.Model(
            name,
            tuple({one.name: one for one in fields}.values()),
            self._index.span(schema.at),
            table if isinstance(table, str) else None,
        )

    def _attribute(self, name: str, usual: v.Value) -> v.Value:
        bound: Bound | None = self._scope.attributes.get(name)
        if bound is None:
            return usual if self._is_plain else v.UNSET
        return self._index.fold(*bound)

    def _declared(self, owner: str, call: t.Call) -> Iterator[ir.ModelField]:
        args = list(call.args)
        listed = keywords(args[-1]) if args else None
        if listed is not None:
            args.pop()
        options = {key: self._index.fold(one, self._scope) for key, one in (listed or {}).items()}
        values = [self._index.fold(one, self._scope) for one in args]
        match call.name, values:
            case "timestamps", _:
                yield from self._timestamps(
                    options | _options(values[0]) if values else options, values
                )
            case "field", [v.Atom(name), *given]:
                has_unread_options = len(given) > 1
                kind = v.UNSET if has_unread_options else given[0] if given else v.Atom("string")
                yield self._field(name, kind, options)
            case "embeds_one" | "embeds_many", [v.Atom(name), target]:
                yield self._embed(owner, call, name, v.module_name(target), options)
            case _, [v.Atom(name), *target] if call.name in ir.ASSOCIATIONS:
                yield from self._association(call.name, name, target, options)

    def _field(self, name: str, kind: v.Value, options: Options) -> ir.ModelField:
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
            _constant(options.get("default")),
            () if is_virtual or type is ANY or "enum" not in declared else values,
            options.get("primary_key") is True,
        )

    def _timestamps(self, given: Options, unread: list[v.Value]) -> Iterator[ir.ModelField]:
        shared = self._attribute("timestamps_opts", [])
        is_known = isinstance(shared, list) and all(isinstance(one, list) for one in unread)
        options = _options(shared) | given
        kind = options.get("type", v.Atom("naive_datetime") if is_known else v.UNSET)
        for usual in ("inserted_at", "updated_at"):
            if isinstance(name := options.get(usual, v.Atom(usual)), v.Atom):
                yield self._field(name.name, kind, {"source": options.get(f"{usual}_source")})

    def _embed(
        self, owner: str, call: t.Call, name: str, target: str | None, options: Options
    ) -> ir.ModelField:
        if "do" in call.blocks and isinstance(written := call.args[1], t.Alias):
            target = f"{owner}.{written.name}"
            usual: v.Value = (v.Atom("id"), v.Atom("binary_id"), [])
            inner = _Reader(
                self._index,
                Scope(target, self._scope.aliases, attributes=self._own_attributes()),
                True,
                self._embeds,
            )
            self._embeds[target] = inner.model(
                target, call, True, options.get("primary_key", usual)
            )
        one = self._struct(target)
        is_many = call.name == "embeds_many"
        default = ir.ListOf(()) if is_many else None
        return ir.ModelField(
            name, optional(ty.List(one) if is_many else one), call.name, name, default
        )

    def _own_attributes(self) -> dict[str, Bound]:
        """An inline embed is a module of its own, which has none of the owner's settings."""
        settings = ("primary_key", "foreign_key_type", "timestamps_opts")
        return {name: one for name, one in self._scope.attributes.items() if name not in settings}

    def _association(
        self, kind: str, name: str, target: list[v.Value], options: Options
    ) -> Iterator[ir.ModelField]:
        if kind == "belongs_to" and options.get("define_field") is not False:
            key = options.get("foreign_key", v.Atom(f"{name}_id"))
            key_type = options.get("type", self._attribute("foreign_key_type", v.Atom("id")))
            if isinstance(key, v.Atom):
                own = {one: options.get(one) for one in ("source", "primary_key")}
                yield self._field(key.name, key_type, own)
        one = self._struct(v.module_name(target[0]) if len(target) == 1 else None)
        held = ty.List(one) if kind in ("has_many", "many_to_many") else one
        yield ir.ModelField(name, union((held, ty.NIL, ty.NOT_LOADED)), kind, default=not_loaded())

    def _struct(self, name: str | None) -> Type:
        """Its fields are read only if some code meets it."""
        is_own = name is not None and (name in self._embeds or self._index.declares(name))
        return ty.Struct(name) if name and is_own else ANY


def _options(value: v.Value) -> Options:
    pairs = (
        (one for one in value if isinstance(one, tuple) and len(one) == 2)
        if isinstance(value, list)
        else ()
    )
    return {key.name: item for key, item in pairs if isinstance(key, v.Atom)}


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
            return f"array:{declared}", ty.List(type)
    return "", ANY


def _constant(value: v.Value) -> ir.Expr | None:
    match value:
        case v.Withheld() | v.WithheldNumber():
            return None
        case bool() | int() | float() | str():
            return ir.Literal(value)
        case v.Atom(name):
            return ir.Atom(name)
        case list() if None not in (items := [_constant(one) for one in value]):
            return ir.ListOf(tuple(filter(None, items)))
        case dict() if not value:
            return ir.MapOf(())
    return None

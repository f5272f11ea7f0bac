"""The application's schemas as tables. Whatever is not known of one is refused, never guessed."""

from collections.abc import Iterable

from oban2ojs import ir
from oban2ojs.ecto.associations import association
from oban2ojs.ecto.constants import constant, plain
from oban2ojs.ecto.declarations import Declaration, Declarations, Member, Options
from oban2ojs.ecto.enums import Enums, enum_mappings
from oban2ojs.ecto.host import Inexact
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.model import terms as t

# Taken where mix.lock names none.
_USUAL_ECTO = (3, 13, 6)
_TIMESTAMPS = ("naive_datetime", "naive_datetime_usec", "utc_datetime", "utc_datetime_usec")
_GENERATORS = {
    ("Ecto.UUID", "generate"): "uuid",
    ("Ecto.UUID", "autogenerate"): "uuid",
    ("DateTime", "utc_now"): "utc_datetime_usec",
    ("NaiveDateTime", "utc_now"): "naive_datetime_usec",
}
_FLAGS = ("virtual", "primary_key", "read_after_writes", "load_in_query", "redact")


class Tables:
    def __init__(self, index: Index, versions: Iterable[tuple[str, tuple[int, ...]]] = ()) -> None:
        """`versions` are those of the application's dependencies."""
        locked = dict(versions)
        self._declarations = Declarations(index)
        self._enums = Enums(index, locked.get("ecto_enum", ()))
        self._tables: dict[str, ir.Table] = {}
        self.version = locked.get("ecto", _USUAL_ECTO)

    def is_schema(self, name: str) -> bool:
        return self._declarations.of(name) is not None

    def table(self, name: str) -> ir.Table:
        """Raises Inexact unless the module is a schema of the application that is wholly read."""
        if name not in self._tables:
            declared = self._declarations.of(name)
            if declared is None:
                raise Inexact(f"{name}, which is not a schema of the application")
            try:
                self._tables[name] = self._table(declared)._replace(ecto=self.version)
            except Inexact as error:
                raise Inexact(f"the schema {name}, which has {error.what}") from None
        return self._tables[name]

    def association(self, schema: str, name: str) -> ir.Association:
        """Raises Inexact unless the schema has it, and all its options are known."""
        found = self.table(schema).association(name)
        if found is None:
            raise Inexact(f"`{name}`, which is not an association of {schema}")
        if found.inexact:
            raise Inexact(found.inexact)
        return found

    def exact(self, type: ir.FieldType, seen: frozenset[str] = frozenset()) -> set[str]:
        """The embedded schemas that a value of this type needs. Raises Inexact for any part."""
        match type:
            case ir.InexactType(what):
                raise Inexact(what)
            case ir.ContainerType(_, item):
                return self.exact(item, seen)
            case ir.EmbedType(schema) if schema not in seen:
                fields = self.table(schema).stored
                return {schema}.union(*(self.exact(one.type, seen | {schema}) for one in fields))
        return set()

    def loadable(self, name: str) -> set[str]:
        """The schemas that loading a whole struct needs. Raises Inexact for any of its fields."""
        fields = (one for one in self.table(name).stored if one.load_in_query)
        return {name}.union(*(self.exact(one.type) for one in fields))

    def _table(self, declared: Declaration) -> ir.Table:
        if declared.unread:
            raise Inexact(declared.unread)
        source, prefix = declared.source, declared.prefix
        if isinstance(prefix, v.Atom):
            raise Inexact("an atom as its prefix")
        if type(source) is not str and not declared.is_embedded:
            raise Inexact("a computed table name")
        if type(prefix) is not str and prefix is not None:
            raise Inexact("a computed prefix")
        members = [one for one in declared.members if one.macro not in ir.ASSOCIATIONS]
        fields = [self._field(declared, one) for one in members]
        associations: list[ir.Association] = []
        for member in declared.members:
            if member.macro in ir.ASSOCIATIONS:
                associations.append(association(declared, member, associations))
        table = ir.Table(
            declared.name,
            source if isinstance(source, str) else None,
            tuple(fields),
            tuple(associations),
            prefix if isinstance(prefix, str) else None,
        )
        for member, field in zip(members, fields, strict=True):
            if (how := member.options.get("autogenerate")) and field.column:
                table = _with_generated(table, field, how)
        for inserted_at, updated_at, kind, how in declared.timestamps:
            what = f"the timestamps of {declared.name}"
            made = _generator(how, what) if how else _clock(kind, what)
            if names := tuple(filter(None, (inserted_at, updated_at))):
                table = table._replace(
                    autogenerate=(*table.autogenerate, ir.Generated(names, made))
                )
            if updated_at:
                table = table._replace(
                    autoupdate=(*table.autoupdate, ir.Generated((updated_at,), made))
                )
        return table

    def _field(self, declared: Declaration, member: Member) -> ir.TableField:
        name, options = member.name, member.options
        source = options.get("source") or v.Atom(name)
        writable = options.get("writable") or v.Atom("always")
        are_flags = all(isinstance(options.get(flag), bool | None) for flag in _FLAGS)
        if not (are_flags and isinstance(source, v.Atom) and isinstance(writable, v.Atom)):
            raise Inexact(f"computed options for `{name}`")
        if options.get("on_writable_violation"):
            raise Inexact("`on_writable_violation`")
        is_key = bool(options.get("primary_key"))
        return ir.TableField(
            name,
            self._type(member, f"the field `{name}` of {declared.name}"),
            None if options.get("virtual") else source.name,
            self._default(member),
            is_key,
            writable.name,
            bool(options.get("read_after_writes")),
            bool(options.get("load_in_query", True)),
            bool(options.get("redact", declared.redacts_all and not is_key)),
        )

    def _type(self, member: Member, what: str) -> ir.FieldType:
        if member.macro == "field":
            return field_type(member.target, member.options, what, self._enums)
        schema = v.module_name(member.target)
        on_replace = member.options.get("on_replace", v.Atom("raise"))
        if schema is None or not isinstance(on_replace, v.Atom):
            return ir.InexactType(f"{what}, whose options are computed")
        return ir.EmbedType(schema, member.macro == "embeds_many", on_replace.name)

    def _default(self, member: Member) -> ir.Expr | None:
        value = [] if member.macro == "embeds_many" else member.options.get("default")
        match member.options.get("defaults_to_struct"), value:
            case True, _ if (
                embedded := self._embedded(member.target)
            ) and not embedded.associations:
                fields = ((one.name, one.default or ir.Literal(None)) for one in embedded.fields)
                entries = [("__struct__", ir.Atom(f"Elixir.{embedded.name}")), *fields]
                return ir.MapOf(tuple((ir.Atom(name), one) for name, one in entries))
            case None | False, None:
                return None
            case None | False, _ if found := _decimal(value) or constant(value):
                return found
        raise Inexact(f"a computed default for `{member.name}`")

    def _embedded(self, target: v.Value) -> ir.Table | None:
        declared = self._declarations.of(v.module_name(target) or "")
        return self._table(declared) if declared and declared.is_embedded else None


def type_expr(type: ir.FieldType) -> ir.Expr:
    """The type as an argument of the runtime's `cast`, `dump` and `load`."""
    return plain(ir.plain_type(type))


def field_type(
    written: v.Value, options: Options, what: str, enums: Enums | None = None
) -> ir.FieldType:
    """`what` names the thing that has the type."""
    match written:
        case v.Atom("Elixir.Ecto.UUID"):
            return "uuid"
        case v.Atom("Elixir.Ecto.Enum"):
            return _enum(options) or ir.InexactType(f"{what}, whose values are computed")
        case v.Atom(name) if name in ir.PRIMITIVE_TYPES and name != "uuid":
            return name
        case v.Atom(name) if written is not v.UNSET:
            module = v.module_name(written) or ""
            return (enums and enums.type(module)) or ir.InexactType(
                f"{what}, whose type is {module}"
            )
        case (v.Atom("array" | "map" as kind), inner):
            item = field_type(inner, options, what, enums)
            if isinstance(item, ir.InexactType):
                return item
            return ir.ContainerType(kind, item)
    return ir.InexactType(f"{what}, whose type is computed")


def _enum(options: Options) -> ir.EnumType | None:
    mappings = enum_mappings(options.get("values"))
    embed_as = options.get("embed_as", v.Atom("values"))
    if mappings is None or not isinstance(embed_as, v.Atom):
        return None
    return ir.EnumType(mappings, embed_as.name == "dumped")


def _with_generated(table: ir.Table, field: ir.TableField, how: v.Value) -> ir.Table:
    if how is True and field.type in ("id", "binary_id"):
        return table._replace(autogenerate_id=field.name)
    what = f"the field `{field.name}` of {table.name}"
    made = "uuid" if how is True and field.type == "uuid" else _generator(how, what)
    return table._replace(autogenerate=(*table.autogenerate, ir.Generated((field.name,), made)))


def _generator(how: v.Value, what: str) -> str | ir.InexactType:
    match how:
        case (module, v.Atom(name), []) if (
            key := (v.module_name(module) or "", name)
        ) in _GENERATORS:
            return _GENERATORS[key]
    return ir.InexactType(f"the function that generates {what}")


def _clock(kind: v.Value, what: str) -> str | ir.InexactType:
    is_known = isinstance(kind, v.Atom) and kind.name in _TIMESTAMPS
    return (
        kind.name
        if isinstance(kind, v.Atom) and is_known
        else ir.InexactType(f"the type of {what}")
    )


def _decimal(value: v.Value) -> ir.Expr | None:
    match value:
        case v.Runtime(
            t.Call(t.Alias("Decimal"), "new", (t.Number(int(given)) | t.String((str(given),)),))
        ):
            return ir.LibraryCall(ir.Ref("Decimal", "new", 1), (ir.Literal(str(given)),))
    return None

"""Ecto's schemas, exactly: all that reading and writing their rows depends on."""

from typing import NamedTuple, TypeAlias

from oban2ojs.ir.expressions import Expr

# Ecto's primitive types by their own names, and "uuid" for `Ecto.UUID`.
PRIMITIVE_TYPES = (
    "id", "binary_id", "uuid", "integer", "float", "boolean", "string", "binary", "decimal", "map",
    "any", "date", "time", "time_usec", "naive_datetime", "naive_datetime_usec", "utc_datetime",
    "utc_datetime_usec",
)  # fmt: skip


class ContainerType(NamedTuple):
    kind: str  # "array" or "map"
    item: "FieldType"


class EnumType(NamedTuple):
    mappings: tuple[tuple[str, str | int], ...]  # each atom's name, and what the column holds
    embeds_dumped: bool = False  # in an embed it is what a column would hold, and not the name
    module: str = ""  # if the EctoEnum library defines it. That also writes names and stored values


class EmbedType(NamedTuple):
    schema: str
    is_many: bool
    on_replace: str = "raise"


class InexactType(NamedTuple):
    """Code that casts, loads or writes such a value stays in Elixir."""

    what: str  # as in "the field `email` of Shop.User, whose type is Shop.Encrypted"


FieldType: TypeAlias = str | ContainerType | EnumType | EmbedType | InexactType
Pairs: TypeAlias = tuple[tuple[str, Expr], ...]  # a keyword list of constants


class TableField(NamedTuple):
    name: str
    type: FieldType
    column: str | None  # None if it is virtual
    default: Expr | None = None  # a constant; None for nil
    is_key: bool = False
    writable: str = "always"  # or "insert", or "never"
    read_after_writes: bool = False
    load_in_query: bool = True
    is_redacted: bool = False


class Generated(NamedTuple):
    """Fields to which Ecto gives one new value."""

    fields: tuple[str, ...]
    type: str | InexactType  # "uuid", or the type of the time


class Association(NamedTuple):
    name: str
    kind: str  # "belongs_to", "has", "many_to_many" or "through"
    is_many: bool
    related: str = ""  # the schema, unless it is `through`
    related_source: str | None = None  # the table, if it is not the schema's own
    owner_key: str = ""
    related_key: str = ""
    through: tuple[str, ...] = ()
    join_table: str | None = None  # a `many_to_many` has this or `join_schema`
    join_schema: str | None = None
    join_keys: tuple[str, ...] = ()  # what points at the owner, then at the related row
    where: Pairs = ()
    join_where: Pairs = ()
    defaults: Pairs = ()
    join_defaults: Pairs = ()
    preload_order: tuple[tuple[str, str], ...] = ()  # direction and field
    on_replace: str = "raise"
    on_delete: str = "nothing"
    is_unique: bool = True
    inexact: str | None = None  # if set, only the name and `is_many` hold


class Table(NamedTuple):
    name: str  # the module
    source: str | None  # None for an embedded schema
    fields: tuple[TableField, ...]  # in Ecto's order, with virtual ones and embeds
    associations: tuple[Association, ...] = ()
    prefix: str | None = None
    autogenerate_id: str | None = None  # the database makes an `id`, and the adapter a `binary_id`
    autogenerate: tuple[Generated, ...] = ()
    autoupdate: tuple[Generated, ...] = ()
    ecto: tuple[int, ...] = ()  # the application's version

    @property
    def stored(self) -> tuple[TableField, ...]:
        return tuple(one for one in self.fields if one.column is not None)

    @property
    def primary_key(self) -> tuple[TableField, ...]:
        return tuple(one for one in self.stored if one.is_key)

    def field(self, name: str) -> TableField | None:
        return next((one for one in self.fields if one.name == name), None)

    def association(self, name: str) -> Association | None:
        return next((one for one in self.associations if one.name == name), None)


PlainType: TypeAlias = "str | int | bool | list[PlainType]"


def plain_type(type: FieldType) -> PlainType:
    """A type as the generated project reads it, in schemas.json and in a compiled query."""
    match type:
        case ContainerType(kind, item):
            return [kind, plain_type(item)]
        case EnumType(mappings, embeds_dumped, module):
            members: PlainType = [[name, held] for name, held in mappings]
            return ["enum", members, embeds_dumped, *filter(None, [module])]
        case EmbedType(schema, is_many, on_replace):
            return ["embeds_many" if is_many else "embeds_one", schema, on_replace]
        case InexactType(what):
            return ["inexact", what]
    return type

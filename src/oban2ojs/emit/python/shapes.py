"""Questions about a type, whose answers decide where Python's own forms mean what Elixir's do."""

from collections.abc import Callable, Sequence

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import kind_of
from oban2ojs.passes.inference import lattice

# The pairs that have a class of their own, and the attribute that holds their second element.
TAGGED = {
    "ok": ("Ok", "value"),
    "error": ("Error", "reason"),
    "cancel": ("Cancel", "reason"),
    "discard": ("Discard", "reason"),
    "snooze": ("Snooze", "period"),
}
# Handlers hold these as Elixir's structs. Ports and attributes have them as Python's own.
CALENDAR = (ty.DATE, ty.TIME, ty.NAIVE_DATETIME, ty.UTC_DATETIME)
TIMES = (*CALENDAR, ty.DECIMAL)
_OF_LIBRARY = (*TIMES, ty.MAP_SET)
MAPS = (ty.Record, ty.Dict, ty.Args)
ANY_LIST = ty.List(ty.ANY)
JSON_CONTAINERS = {ty.List(ty.JSON), ty.Dict(ty.TEXT, ty.JSON)}

_OF_KIND: dict[ir.Kind, ty.Type] = {
    ir.Kind.BOOLEAN: ty.BOOLEAN,
    ir.Kind.INTEGER: ty.INTEGER,
    ir.Kind.FLOAT: ty.FLOAT,
    ir.Kind.STRING: ty.BINARY,
    ir.Kind.ATOM: ty.ATOM,
    ir.Kind.LIST: ANY_LIST,
}


def type_of(value: ir.Expr) -> ty.Type:
    """Its type, or what its form shows. Code that cannot be reached is printed as if untyped."""
    match value:
        case ir.Atom(name):
            return ty.Named(name)
        case ir.Literal(None):
            return ty.NIL
        case ir.Literal(str()):
            return ty.TEXT
        case _ if value.type in (ty.ANY, ty.NEVER):
            return _OF_KIND.get(kind_of(value), ty.ANY)
    return value.type


def kind(type: ty.Type) -> ir.Kind:
    return next((one for one, wide in _OF_KIND.items() if is_a(type, wide)), ir.Kind.ANY)


def is_a(type: ty.Type, *wide: ty.Type) -> bool:
    return each(type, lambda case: any(lattice.fits(case, one) for one in wide))


def each(type: ty.Type, test: Callable[[ty.Type], object]) -> bool:
    """Whether the type is known, and all its alternatives pass."""
    return type not in (ty.ANY, ty.NEVER) and all(map(test, lattice.cases(type)))


def may_be(type: ty.Type, *others: ty.Type) -> bool:
    return type == ty.NEVER or any(lattice.overlaps(type, one) for one in others)


def is_map(type: ty.Type) -> bool:
    """A map, and no struct."""
    return each(type, lambda case: isinstance(case, MAPS))


def has_plain_keys(type: ty.Dict) -> bool:
    """Whether an annotation names its keys. A dict holds most others inside a `Key`."""
    return is_a(type.key, ty.TEXT, ty.INTEGER, ty.NIL)


def is_keyed(case: ty.Type) -> bool:
    """A map, or a struct."""
    return isinstance(case, (*MAPS, ty.Struct)) or case in _OF_LIBRARY


def of_struct(module: str) -> ty.Type:
    """Of the structs of this module, those that a type can name."""
    return next((one for one in _OF_LIBRARY if one.value == module), ty.Struct(module))


def tag_of(case: ty.Type) -> str | None:
    """For a pair that has a class of its own."""
    is_pair = isinstance(case, ty.Tuple) and len(case.items) == 2
    return case.tag if isinstance(case, ty.Tuple) and is_pair and case.tag in TAGGED else None


def atoms(type: ty.Type) -> frozenset[str]:
    return frozenset(case.name for case in ty.members(type) if isinstance(case, ty.Named))


def has_times(type: ty.Type) -> bool:
    """Outside structs and records, which convert their own fields."""
    match type:
        case ty.Union(parts) | ty.Tuple(parts):
            return any(map(has_times, parts))
        case ty.List(item) | ty.Dict(_, item):
            return has_times(item)
    return type in TIMES


def is_never_empty(case: ty.Type) -> bool:
    """Whether Python takes every such value for true, as Elixir does."""
    match case:
        case ty.Tuple(parts) | ty.Record(parts):
            return bool(parts)
        case ty.Named() | ty.Struct() | ty.Function():
            return True
    return case in (ty.TRUE, ty.ATOM, *_OF_LIBRARY)


def keywords(type: ty.Type) -> dict[str, ty.Type] | None:
    """The keys and values of a keyword list. `ex/signatures.py` has the same rule."""
    if not isinstance(type, ty.List) or type.item == ty.NEVER:
        return None
    found = {}
    for case in ty.members(type.item):
        if not (isinstance(case, ty.Tuple) and len(case.items) == 2 and case.tag):
            return None
        found[case.tag] = case.items[1]
    # A list of results is none, though `error:` may be one key among others.
    return None if "ok" in found or found.keys() <= TAGGED.keys() else found


def options(params: Sequence[ty.Type]) -> dict[str, ty.Type] | None:
    """The keyword arguments of a port with these parameters."""
    return keywords(params[-1]) if params else None


def item_of(type: ty.Type) -> ty.Type:
    """Of the alternatives that are lists."""
    return _gathered(type, lambda case: case.item if isinstance(case, ty.List) else ty.NEVER)


def element_of(type: ty.Type, size: int, index: int, tag: str | None = None) -> ty.Type:
    """Of the alternatives that are tuples of this size, and may have this tag."""

    def element(case: ty.Type) -> ty.Type:
        if not isinstance(case, ty.Tuple) or len(case.items) != size:
            return ty.NEVER
        return case.items[index] if not tag or may_be(case.items[0], ty.Named(tag)) else ty.NEVER

    return _gathered(type, element)


def value_of(type: ty.Type, key: ir.Expr) -> ty.Type:
    """Of the alternatives that are plain maps."""

    def value(case: ty.Type) -> ty.Type:
        match case, key:
            case (ty.Record(fields) | ty.Args(fields), ir.Atom(name) | ir.Literal(str(name))):
                return dict(fields).get(name, ty.JSON if isinstance(case, ty.Args) else ty.NEVER)
            case (ty.Record() | ty.Dict() | ty.Args(), _):
                return lattice.as_dict(case).value
        return ty.ANY if isinstance(case, ty.Struct) or case in _OF_LIBRARY else ty.NEVER

    return _gathered(type, value)


def _gathered(type: ty.Type, part: Callable[[ty.Type], ty.Type]) -> ty.Type:
    found = ty.ANY if type is ty.ANY else lattice.union(map(part, lattice.cases(type)))
    return ty.ANY if found == ty.NEVER else found


def atom_keys(value: ir.MapOf) -> list[str]:
    return list(dict.fromkeys(key.name for key, _ in value.entries if isinstance(key, ir.Atom)))


def enumerable_atoms(type: ty.Type) -> frozenset[str]:
    """A module is no member of an enum, and `:ok` and `:error` would tie every set together."""
    names = atoms(type)
    return frozenset(name for name in names if not name.startswith("Elixir.")) - {"ok", "error"}


def tags(type: ty.Type) -> frozenset[str]:
    """The atoms that lead its tuples, other than those of pairs with a class of their own."""
    tuples = (one for one in ty.members(type) if isinstance(one, ty.Tuple) and not tag_of(one))
    return enumerable_atoms(lattice.union(one.items[0] for one in tuples if one.tag))


def makes_exception(ref: ir.Ref, signature: ir.Signature) -> bool:
    """Whether it gives what `raise` takes. `ex/signatures.py` has the same rule."""
    return ref[1:] == ("exception", 1) and signature.result == ty.Struct(ref.module)

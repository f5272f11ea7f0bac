"""How types combine and compare."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type

# Past these, a type is widened. They make every chain of ever wider types end.
_DEEPEST = 7
_MOST_PARTS = 400
_MOST_ATOMS = 24
_MOST_MEMBERS = 32

_WIDER: dict[Type, Type] = {ty.INT: ty.INTEGER, ty.TEXT: ty.BINARY}
_JSON_SCALARS = (ty.NIL, ty.TRUE, ty.FALSE, ty.INTEGER, ty.FLOAT, ty.TEXT)
_JSON_OBJECT = ty.Dict(ty.TEXT, ty.JSON)
FALSY = ty.Union(frozenset({ty.NIL, ty.FALSE}))


def is_unknown(type: Type) -> bool:
    return type is ANY or isinstance(type, ty.Opaque)


def cases(type: Type) -> tuple[Type, ...]:
    """The alternatives of a type in any order, with JSON opened into its own."""
    if isinstance(type, ty.Union):
        return tuple(case for member in type.members for case in cases(member))
    return (*_JSON_SCALARS, ty.List(ty.JSON), _JSON_OBJECT) if type is ty.JSON else (type,)


def union(types: Iterable[Type]) -> Type:
    found: Type = NEVER
    for one in types:
        found = join(found, one)
    return found


@lru_cache(maxsize=65536)
def join(left: Type, right: Type) -> Type:
    """The narrowest type that holds both."""
    if left == right or right == NEVER:
        return left
    if left == NEVER:
        return right
    if isinstance(left, ty.Opaque) and isinstance(right, ty.Opaque) and left.name == right.name:
        return ty.Opaque(left.name, join(left.of, right.of))
    if is_unknown(left) or is_unknown(right):
        return ANY
    kinds: dict[object, Type] = {}
    for case in sorted({*cases(left), *cases(right)}, key=ty.text):
        kind = _kind(case)
        kinds[kind] = _merged(kinds[kind], case) if kind in kinds else case
    return _of_cases(set(kinds.values()))


def _kind(case: Type) -> object:
    """A union has one member of each kind."""
    match case:
        case ty.Tuple(items):
            return len(items), case.tag
        case ty.Record() | ty.Dict() | ty.Args():
            return ty.Dict
        case ty.List() | ty.Function() | ty.Job():
            return type(case)
        case ty.Struct(name):
            return name
    return _WIDER.get(case, case)


def _merged(left: Type, right: Type) -> Type:
    match left, right:
        case ty.List(one), ty.List(other):
            return ty.List(join(one, other))
        case ty.Tuple(ones), ty.Tuple(others):
            return ty.Tuple(tuple(map(join, ones, others)))
        case ty.Job(one), ty.Job(other):
            return ty.Job(join(one, other))
        case ty.Function(params, one), ty.Function(others, other):
            return ty.Function(params, join(one, other)) if params == others else ANY
        case ty.Record(ones, by_strings), ty.Record(others) if _same_keys(left, right):
            pairs = zip(ones, others, strict=True)
            return ty.Record(tuple((k, join(a, b)) for (k, a), (_, b) in pairs), by_strings)
        case ty.Struct(name, ones), ty.Struct(_, others):
            theirs = dict(others)
            return ty.Struct(name, tuple((k, join(a, theirs[k])) for k, a in ones if k in theirs))
        case ty.Basic(), _:
            return _WIDER.get(left, left)
    one, other = as_dict(left), as_dict(right)
    return ty.Dict(join(one.key, other.key), join(one.value, other.value))


def _same_keys(left: ty.Record, right: ty.Record) -> bool:
    names = [name for name, _ in left.fields] == [name for name, _ in right.fields]
    return names and left.by_strings == right.by_strings


def as_dict(type: Type) -> ty.Dict:
    """For a Record, a Dict or Args."""
    if isinstance(type, ty.Record):
        key = NEVER if not type.fields else ty.TEXT if type.by_strings else ty.ATOM
        return ty.Dict(key, union(one for _, one in type.fields))
    return type if isinstance(type, ty.Dict) else _JSON_OBJECT


def _of_cases(found: set[Type]) -> Type:
    atoms = {one for one in found if isinstance(one, ty.Named)}
    if ty.ATOM in found or len(atoms) > _MOST_ATOMS:
        found = found - atoms | {ty.ATOM}
    if found.issuperset(json := cases(ty.JSON)):
        found = found.difference(json) | {ty.JSON}
    if ANY in found or len(found) > _MOST_MEMBERS:
        return ANY
    return found.pop() if len(found) == 1 else ty.Union(frozenset(found))


def optional(type: Type) -> Type:
    return join(type, ty.NIL)


def keep(type: Type, wanted: Callable[[Type], bool]) -> Type:
    """The alternatives that are wanted. A type that is unknown stays so."""
    return type if is_unknown(type) else _of_cases(set(filter(wanted, cases(type))))


def truthy(type: Type) -> Type:
    return keep(type, lambda case: case not in FALSY.members)


def falsy(type: Type) -> Type:
    return FALSY if is_unknown(type) else keep(type, FALSY.members.__contains__)


@lru_cache(maxsize=65536)
def fits(narrow: Type, wide: Type) -> bool:
    """Whether every value of the first type is one of the second."""
    if narrow == wide or is_unknown(wide):
        return True
    return all(any(_case_fits(one, other) for other in cases(wide)) for one in cases(narrow))


def _case_fits(narrow: Type, wide: Type) -> bool:
    match narrow, wide:
        case (ty.List(one), ty.List(other)) | (ty.Job(one), ty.Job(other)):
            return fits(one, other)
        case ty.Tuple(ones), ty.Tuple(others):
            return len(ones) == len(others) and all(map(fits, ones, others))
        case ty.Function(params, one), ty.Function(others, other):
            return params == others and fits(one, other)
        case ty.Record(ones), ty.Record(others) if _same_keys(narrow, wide):
            return all(fits(a, b) for (_, a), (_, b) in zip(ones, others, strict=True))
        case ty.Record() | ty.Dict() | ty.Args(), ty.Dict(key, value):
            return fits(as_dict(narrow).key, key) and fits(as_dict(narrow).value, value)
        case ty.Struct(name, ones), ty.Struct(other_name, others):
            return name == other_name and all(fits(dict(ones).get(k, ANY), b) for k, b in others)
        case ty.Named(), ty.ATOM:
            return True
    return wide in (narrow, _WIDER.get(narrow))


def meet(left: Type, right: Type) -> Type:
    """A type that holds all that is of both. NEVER only if nothing can be."""
    if fits(left, right):
        return right if left is ANY else left
    if fits(right, left):
        return right
    return union(_case_meet(one, other) for one in cases(left) for other in cases(right))


def _case_meet(left: Type, right: Type) -> Type:
    if _case_fits(left, right):
        return left
    if _case_fits(right, left):
        return right
    match left, right:
        case ty.List(one), ty.List(other):
            return ty.List(meet(one, other))
        case ty.Tuple(ones), ty.Tuple(others) if len(ones) == len(others):
            return tuple_of(map(meet, ones, others))
        case ty.Tuple(), _:
            return NEVER
    return left if _kind(left) == _kind(right) else NEVER


def overlaps(left: Type, right: Type) -> bool:
    return meet(left, right) != NEVER


def tuple_of(items: Iterable[Type]) -> Type:
    made = tuple(items)
    return NEVER if NEVER in made else ty.Tuple(made)


def result_of(value: Type) -> Type:
    return join(tuple_of((ty.OK, value)), ty.tagged("error", ANY))


def mapped(type: Type, change: Callable[[Type], Type]) -> Type:
    """The type with each type directly inside it put through `change`."""
    match type:
        case ty.List(item):
            return ty.List(change(item))
        case ty.Tuple(items):
            return ty.Tuple(tuple(map(change, items)))
        case ty.Record(fields, by_strings):
            return ty.Record(tuple((name, change(one)) for name, one in fields), by_strings)
        case ty.Dict(key, value):
            return ty.Dict(change(key), change(value))
        case ty.Function(params, result):
            return ty.Function(tuple(map(change, params)), change(result))
        case ty.Job(args):
            return ty.Job(change(args))
        case ty.Struct(name, given):
            return ty.Struct(name, tuple((field, change(one)) for field, one in given))
        case ty.Opaque(name, of):
            return ty.Opaque(name, change(of))
        case ty.Union(members):
            return union(map(change, members))
    return type


def parts(type: Type) -> Iterator[Type]:
    """The type, and all inside it."""
    inner: list[Type] = []

    def note(one: Type) -> Type:
        inner.append(one)
        return one

    mapped(type, note)
    yield type
    for one in inner:
        yield from parts(one)


@lru_cache(maxsize=65536)
def bounded(type: Type, depth: int = _DEEPEST) -> Type:
    """The type, widened where it is nested too deeply, and further if it is still too large."""
    found = _cut(type, depth)
    is_large = next(islice(parts(found), _MOST_PARTS, None), None) is not None
    return bounded(found, depth - 1) if is_large and depth else found


@lru_cache(maxsize=65536)
def _cut(type: Type, depth: int) -> Type:
    if isinstance(type, ty.Basic | ty.Named):
        return type
    if depth == 0 and not isinstance(type, ty.Union):
        return ty.Struct(type.name) if isinstance(type, ty.Struct) else ANY
    inner = depth if isinstance(type, ty.Union) else depth - 1
    return mapped(type, lambda one: _cut(one, inner))


@lru_cache(maxsize=65536)
def certain(type: Type) -> Type:
    """The type, less what is only expected of it."""
    if isinstance(type, ty.Struct):
        return ty.Struct(type.name)
    if isinstance(type, ty.Opaque):
        return ty.MAP_SET if type.name == ty.MAP_SET.value else ANY
    return mapped(type, certain)

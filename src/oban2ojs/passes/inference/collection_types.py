"""The types that the library's functions of lists, maps, sets and streams give."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, ANY_ATOM, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import cases, fits, join, optional, tuple_of, union
from oban2ojs.passes.inference.operator_types import arithmetic, constant_integer
from oban2ojs.stdlib import library


class Arguments(NamedTuple):
    """Those of one call. A closure among them has no type until it has been applied."""

    values: Sequence[ir.Expr]
    apply: Callable[..., Type]  # takes a position, and the types to call that function with
    models: parts.Models

    def type(self, position: int, default: Type = ty.NIL) -> Type:
        return self.values[position].type if position < len(self.values) else default

    def key(self, position: int) -> parts.Key:
        return parts.key_of(self.values[position])


def of_enum(target: ir.Ref, args: Arguments) -> Type | None:
    """For Enum, Stream and MapSet, which differ in what holds their items."""
    module, name, arity = target
    item, last = parts.items(args.type(0, ty.List(NEVER))), arity - 1

    def holding(one: Type) -> Type:
        return ty.List(one) if module == "Enum" or name == "to_list" else ty.Opaque(module, one)

    match name, arity:
        case ("map", 2) | ("new", 2):
            return holding(args.apply(1, item))
        case "flat_map", 2:
            return holding(parts.items(args.apply(1, item)))
        case "each", 2:
            args.apply(1, item)
            return ty.OK if module == "Enum" else holding(item)
        case "filter", 2 if module != "MapSet":
            args.apply(1, item)
            return holding(item)
        case ("reject" | "take_while" | "drop_while" | "uniq_by" | "dedup_by" | "sort_by", _):
            args.apply(1, item)
            return holding(
                lattice.keep(item, lambda case: case is not ty.NIL)
                if _drops_nil(target, args)
                else item
            )
        case ("all?" | "any?" | "count", 2) | ("map_join", _):
            mapped = args.apply(last, item)
            return ty.TEXT if name == "map_join" and _joins_text(mapped, args, 3) else None
        case "join", _:
            return ty.TEXT if _joins_text(item, args, 2) else None
        case "find", 2:
            args.apply(1, item)
            return optional(item)
        case "find_value", 2:
            return optional(lattice.truthy(args.apply(1, item)))
        case "find_index", 2:
            args.apply(1, item)
            return optional(ty.INT)
        case "max_by" | "min_by", 2:
            args.apply(1, item)
            return item
        case ("max" | "min" | "random", 1) | ("fetch!", 2):
            return item
        case "at", _:
            return join(item, args.type(2))
        case "sum", 1:
            return arithmetic(item)
        case "split_with", 2 if module == "Enum":
            args.apply(1, item)
            return ty.Tuple((holding(item), holding(item)))
        case "split", 2:
            return ty.Tuple((holding(item), holding(item)))
        case "group_by", _:
            key = args.apply(1, item)
            return ty.Dict(key, ty.List(args.apply(2, item) if arity == 3 else item))
        case "frequencies", 1:
            return ty.Dict(item, ty.INT)
        case "chunk_every", 2 | 3:
            return holding(ty.List(item))
        case "with_index", _ if arity == 1 or constant_integer(args.values[1]) in (0, 1):
            return holding(tuple_of((item, ty.INT)))
        case "zip", 2:
            return holding(tuple_of((item, parts.items(args.type(1)))))
        case "concat", 1:
            return holding(parts.items(item))
        case ("concat" | "reverse" | "union", 2):
            return holding(join(item, parts.items(args.type(1))))
        case "put", 2:
            return holding(join(item, args.type(1)))
        case ("new", 0 | 1) | ("to_list", 1) | ("difference" | "intersection" | "delete", 2):
            return holding(item)
        case "into", _ if args.type(1) == ty.Record(()):
            return _from_pairs(args.apply(2, item) if arity == 3 else item)
        case "into", _ if isinstance(held := args.type(1), ty.Opaque) and held.name == "MapSet":
            return ty.Opaque(held.name, join(held.of, args.apply(2, item) if arity == 3 else item))
        case "reduce" | "reduce_while", 3:
            return _reduced(name, item, args)
    return holding(item) if library.has(target, "same_items") else None


def _drops_nil(target: ir.Ref, args: Arguments) -> bool:
    match target.name, args.values[1]:
        case "reject", ir.Closure(
            (item,), (ir.Return(ir.LibraryCall(("Kernel", "is_nil", 1), (tested,))),)
        ):
            return tested is item
    return False


def _joins_text(item: Type, args: Arguments, arity_with_joiner: int) -> bool:
    plain = union((ty.TEXT, ty.NUMBER, ANY_ATOM))
    return fits(item, plain) and (len(args.values) < arity_with_joiner or args.type(1) is ty.TEXT)


def _reduced(name: str, item: Type, args: Arguments) -> Type:
    total = lattice.bounded(args.type(1))
    while True:
        step = args.apply(2, item, total)
        more = lattice.bounded(join(total, step if name == "reduce" else parts.element(step, 1)))
        if more == total:
            return total
        total = more


def _from_pairs(pair: Type) -> Type:
    return parts.dict_of(parts.element(pair, 0), parts.element(pair, 1))


def of_map(target: ir.Ref, args: Arguments) -> Type | None:
    whole = args.type(0, ty.Record(()))
    is_plain = fits(lattice.keep(whole, lambda case: parts.is_map(case)), ty.Dict(ANY, ANY))
    pair = parts.items(whole) if is_plain else ty.Tuple((ANY, ANY))
    match target.name, target.arity:
        case "get", _:
            return parts.looked_up(args.models, whole, args.key(1), args.type(2))
        case "fetch!", _:
            return parts.fetched(args.models, whole, args.key(1))
        case "fetch", _:
            return join(
                tuple_of((ty.OK, parts.fetched(args.models, whole, args.key(1)))), ty.Named("error")
            )
        case "put", _:
            return parts.with_entry(whole, args.key(1), args.type(2))
        case "merge", 2 if isinstance(other := args.type(1), ty.Record):
            for key, value in parts.entries_of(other):
                whole = parts.with_entry(whole, key, value)
            return whole
        case "merge", 2 if is_plain and fits(args.type(1), ty.Dict(ANY, ANY)):
            return _dict(join(pair, parts.items(args.type(1))))
        case "delete" | "drop" | "take", _ if is_plain:
            return _dict(pair)
        case "filter" | "reject", _ if is_plain:
            args.apply(1, pair)
            return _dict(pair)
        case "put_new", _ if is_plain:
            return join(whole, parts.with_entry(whole, args.key(1), args.type(2)))
        case "pop", _ if is_plain:
            value = parts.looked_up(args.models, whole, args.key(1), args.type(2))
            return ty.Tuple((value, _dict(pair)))
        case "new", 0:
            return whole
        case "new", arity:
            item = parts.items(whole)
            return _from_pairs(args.apply(1, item) if arity == 2 else item)
        case "keys" | "values" as name, _:
            return ty.List(parts.element(pair, 0 if name == "keys" else 1))
        case "to_list", _:
            return ty.List(pair)
    return None


def _dict(pair: Type) -> Type:
    return ty.Dict(parts.element(pair, 0), parts.element(pair, 1))


def of_list(target: ir.Ref, args: Arguments) -> Type | None:
    whole = args.type(0)
    item = parts.items(whole)
    match target[:2]:
        case "List", "first" | "last":
            return join(item, args.type(1))
        case ("List", "delete" | "delete_at") | ("Keyword", "delete" | "drop" | "take"):
            return ty.List(item)
        case "List", "wrap" if not lattice.is_unknown(whole):
            wrapped = (case for case in cases(whole) if case is not ty.NIL)
            return ty.List(union(c.item if isinstance(c, ty.List) else c for c in wrapped))
        case "List", "flatten":
            return ty.List(_flattened(item))
        case "Keyword", "get":
            return join(parts.keyword(whole, args.key(1)), args.type(2))
        case "Keyword", "fetch!":
            return parts.keyword(whole, args.key(1))
        case "Keyword", "put" | "put_new":
            return ty.List(join(item, tuple_of((args.type(1), args.type(2)))))
        case "Keyword", "merge" if target.arity == 2:
            return ty.List(join(item, parts.items(args.type(1))))
    return None


def _flattened(item: Type) -> Type:
    if ty.JSON in ty.members(item):
        return ANY
    return union(_flattened(one.item) if isinstance(one, ty.List) else one for one in cases(item))

"""The types that the library's functions and Elixir's operators give."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import COMPARISONS
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import cases, fits, join, optional, tuple_of, union
from oban2ojs.stdlib import library

_LARGEST_INT = 2**63


def result_of(value: Type) -> Type:
    return join(tuple_of((ty.OK, value)), ty.tagged("error", ANY))


_ERROR = ty.Named("error")
_DONE = join(ty.OK, ty.tagged("error", ANY))
_ORDER = union(map(ty.Named, ("lt", "eq", "gt")))
_ANY_ATOM = union((ty.ATOM, ty.NIL, ty.BOOLEAN))
_JOB = ty.Struct("Oban.Job")
_KINDS: dict[str, Type] = {
    "any": ANY,
    "bool": ty.BOOLEAN,
    "int": ty.INT,
    "float": ty.FLOAT,
    "string": ty.TEXT,
    "binary": ty.BINARY,
    "list": ty.List(ANY),
}
# Results that the table's own kinds cannot say, by module.
_FIXED: list[tuple[Type, str, str]] = [
    (ty.OK, "Logger", "alert critical debug emergency error info log notice warn warning"),
    (ty.OK, "IO", "puts write"),
    (ty.OK, "File", "cp! mkdir! mkdir_p! rename! rm! rmdir! write!"),
    (_DONE, "File", "cp ln mkdir mkdir_p rename rm rmdir write"),
    (result_of(ty.BINARY), "File", "read"),
    (ty.List(ty.TEXT), "File", "ls!"),
    (ty.OK, "Stream", "run"),
    (ty.OK, "Process", "sleep"),
    (ty.OK, ":timer", "sleep"),
    (ty.OK, "Oban", "cancel_job"),
    (result_of(_JOB), "Oban", "insert"),
    (_JOB, "Oban", "insert!"),
    (ty.List(_JOB), "Oban", "insert_all"),
    (ty.INT, "System", "monotonic_time os_time system_time"),
    (ty.TEXT, "System", "tmp_dir!"),
    (ty.INTEGER, "Kernel", "ceil floor round trunc"),
    (ty.INTEGER, "String", "to_integer"),
    (_ANY_ATOM, "String", "to_atom to_existing_atom"),
    (optional(ty.TEXT), "String", "at first last"),
    (ty.List(ty.TEXT), "String", "codepoints graphemes"),
    (ty.List(ty.TEXT), "Path", "split"),
    (ty.List(ty.TEXT), "Module", "split"),
    (join(ty.Tuple((ty.INTEGER, ty.BINARY)), _ERROR), "Integer", "parse"),
    (join(ty.Tuple((ty.FLOAT, ty.BINARY)), _ERROR), "Float", "parse"),
    (ty.BOOLEAN, "Kernel", "not !"),
    (ty.DECIMAL, "Decimal", "new"),
    (join(ty.tagged("ok", ty.BINARY), _ERROR), "Base", "decode16 decode32 decode64 url_decode64"),
    (result_of(ty.TEXT), "Jason", "encode"),
    (ty.JSON, "JSON", "decode!"),
    (result_of(ty.JSON), "JSON", "decode"),
    (ty.DATE, "Date", "add beginning_of_month beginning_of_week end_of_month end_of_week"),
    (ty.DATE, "Date", "from_erl! from_iso8601! new! shift utc_today"),
    (result_of(ty.DATE), "Date", "from_iso8601 new"),
    (ty.DATE, "DateTime", "to_date"),
    (ty.DATE, "NaiveDateTime", "to_date"),
    (ty.UTC_DATETIME, "DateTime", "from_unix! utc_now"),
    (result_of(ty.UTC_DATETIME), "DateTime", "from_unix"),
    (
        join(ty.tagged("ok", ty.UTC_DATETIME, ty.INT), ty.tagged("error", ANY)),
        "DateTime",
        "from_iso8601",
    ),
    (ty.NAIVE_DATETIME, "DateTime", "to_naive"),
    (ty.NAIVE_DATETIME, "NaiveDateTime", "from_erl! from_iso8601! new! utc_now"),
    (result_of(ty.NAIVE_DATETIME), "NaiveDateTime", "from_iso8601 new"),
    (ty.TIME, "Time", "from_iso8601! new! utc_now"),
    *((_ORDER, module, "compare") for module in ("Date", "DateTime", "NaiveDateTime", "Time")),
    *((ty.INTEGER, module, "diff to_unix") for module in ("DateTime", "NaiveDateTime", "Time")),
]
_BY_NAME = {(module, name): type for type, module, names in _FIXED for name in names.split()}
# These give text if they are given only text.
_OF_TEXT = frozenset({"duplicate", "replace", "split"})


class Arguments(NamedTuple):
    """Those of one call. A closure among them has no type until it has been applied."""

    values: Sequence[ir.Expr]
    apply: Callable[..., Type]  # takes a position, and the types to call that function with
    models: parts.Models

    def type(self, position: int, default: Type = ty.NIL) -> Type:
        return self.values[position].type if position < len(self.values) else default

    def key(self, position: int) -> parts.Key:
        return parts.key_of(self.values[position])


def result(target: ir.Ref, args: Arguments) -> Type:
    module, name, _ = target
    found = _BY_NAME.get((module, name)) or _RULES.get(module, _other)(target, args)
    return found or _KINDS[library.entry(target).result]


def constant_integer(value: ir.Expr) -> int | None:
    match value:
        case ir.Literal(number) if type(number) is int:
            return number
        case ir.Constant():
            return constant_integer(value.value)
        case ir.LibraryCall(("Kernel", "-", 1), (operand,)):
            return None if (number := constant_integer(operand)) is None else -number
        case ir.Binary("+" | "-" | "*" as operator, left, right) if value.type is ty.INT:
            return _folded(operator, left, right)
    return None


def _folded(operator: str, left: ir.Expr, right: ir.Expr) -> int | None:
    one = constant_integer(left)
    if one is None or (other := constant_integer(right)) is None:
        return None
    return one * other if operator == "*" else one + other if operator == "+" else one - other


def integer(number: int | None) -> Type:
    return ty.INT if number is not None and abs(number) < _LARGEST_INT else ty.INTEGER


def operation(operator: str, left: ir.Expr, right: ir.Expr) -> Type:
    if operator in COMPARISONS or operator in ("in", "=~"):
        return ty.BOOLEAN
    match operator:
        case "/":
            return ty.FLOAT
        case "<>":
            return ty.TEXT if _is_text(left.type) and _is_text(right.type) else ty.BINARY
        case "++":
            return _appended(left.type, right.type)
        case "--":
            return ty.List(parts.items(left.type))
        case "**":
            return ty.NUMBER
    found = _arithmetic(left.type, right.type)
    return integer(_folded(operator, left, right)) if found is ty.INTEGER else found


def _is_text(type: Type) -> bool:
    """Whether it is text if it is a binary at all."""
    return fits(lattice.meet(type, ty.BINARY), ty.TEXT)


def _arithmetic(*operands: Type) -> Type:
    numbers = [lattice.meet(one, ty.NUMBER) for one in operands]
    if all(fits(one, ty.INTEGER) for one in numbers):
        return ty.INTEGER
    return ty.FLOAT if ty.FLOAT in numbers else ty.NUMBER


def _appended(left: Type, right: Type) -> Type:
    # `[] ++ x` is x, whatever that is.
    return ANY if lattice.is_unknown(right) else join(ty.List(parts.items(left)), right)


def _other(target: ir.Ref, args: Arguments) -> Type | None:
    first = args.type(0)
    match target:
        case ("DateTime" | "NaiveDateTime" | "Time" as module, "add" | "shift" | "truncate", _):
            own = parts.LIBRARY_STRUCTS[module]
            return own if fits(first, optional(own)) else None
        case (":timer", "hours" | "minutes" | "seconds", _):
            number = constant_integer(args.values[0])
            return _arithmetic(first) if number is None else integer(number * 3_600_000)
        case (":timer", "tc", 1):
            return tuple_of((ty.INT, args.apply(0)))
        case ("String", name, arity) if name in _OF_TEXT:
            texts = [args.type(at) for at in range(min(arity, 2 if name == "split" else 3))]
            is_text = all(one in (ty.TEXT, ty.INT) for one in texts[1:]) and _is_text(first)
            part = ty.TEXT if is_text else ty.BINARY
            return ty.List(part) if name == "split" else part
        case ("Jason", "decode!", 1):
            return ty.JSON
        case ("Jason", "decode", 1):
            return result_of(ty.JSON)
        case ("System", "get_env", _):
            return join(ty.TEXT, args.type(1))
        case ("Range", "new", _):
            ends = join(first, args.type(1))
            return ty.Opaque("Range", ty.INT if ends is ty.INT else ty.INTEGER)
        case ("Date", "range", _):
            return ty.Opaque("Range", ty.DATE)
        case ("Function", "identity", _) | ("IO", "inspect", _):
            return first
        case ("Access", "get", _):
            return parts.looked_up(args.models, first, args.key(1), args.type(2))
    return None


def _kernel(target: ir.Ref, args: Arguments) -> Type | None:
    first = args.type(0)
    match target.name, target.arity:
        case "hd", _:
            return parts.items(first)
        case "tl", _:
            return ty.List(parts.items(first))
        case "elem", _ if (position := constant_integer(args.values[1])) is not None:
            return parts.element(first, position)
        case "max" | "min", _:
            return join(first, args.type(1))
        case "div" | "rem", _:
            divisor = constant_integer(args.values[1]) or 0
            return ty.INT if first is ty.INT and divisor > 0 else ty.INTEGER
        case "abs" | "-" | "+", 1:
            number = constant_integer(args.values[0])
            return _arithmetic(first) if number is None else integer(number)
        case "to_string", _:
            has_bytes = any(one is ty.BINARY or one is ANY for one in lattice.parts(first))
            is_plain = not any(isinstance(one, ty.Struct | ty.Opaque) for one in cases(first))
            return ty.TEXT if is_plain and not has_bytes else None
        case "get_in", _ if isinstance(path := args.values[1], ir.ListOf) and not path.tail:
            for key in map(parts.key_of, path.items):
                if not isinstance(key, str | ty.Named):
                    return None
                first = parts.looked_up(args.models, first, key, ty.NIL)
            return first
        case "exit" | "throw", _:
            return NEVER
    return None


def _enum(target: ir.Ref, args: Arguments) -> Type | None:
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
            return _arithmetic(item)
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
    plain = union((ty.TEXT, ty.NUMBER, _ANY_ATOM))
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


def _map(target: ir.Ref, args: Arguments) -> Type | None:
    whole = args.type(0, ty.Record(()))
    is_plain = fits(lattice.keep(whole, lambda case: parts.is_map(case)), ty.Dict(ANY, ANY))
    pair = parts.items(whole) if is_plain else ty.Tuple((ANY, ANY))
    match target.name, target.arity:
        case "get", _:
            return parts.looked_up(args.models, whole, args.key(1), args.type(2))
        case "fetch!", _:
            return parts.fetched(args.models, whole, args.key(1))
        case "fetch", _:
            return join(tuple_of((ty.OK, parts.fetched(args.models, whole, args.key(1)))), _ERROR)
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


def _list(target: ir.Ref, args: Arguments) -> Type | None:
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


_RULES: dict[str, Callable[[ir.Ref, Arguments], Type | None]] = {
    "Kernel": _kernel,
    "Enum": _enum,
    "Stream": _enum,
    "MapSet": _enum,
    "Map": _map,
    "List": _list,
    "Keyword": _list,
}

"""The types that the library's functions give."""

from collections.abc import Callable

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import database_types, lattice, parts
from oban2ojs.passes.inference.collection_types import Arguments, of_enum, of_list, of_map
from oban2ojs.passes.inference.lattice import (
    cases,
    fits,
    join,
    optional,
    result_of,
    tuple_of,
    union,
)
from oban2ojs.passes.inference.operator_types import arithmetic, constant_integer, integer, is_text
from oban2ojs.stdlib import library

_ERROR = ty.Named("error")
_DONE = join(ty.OK, ty.tagged("error", ANY))
_ORDER = union(map(ty.Named, ("lt", "eq", "gt")))
_JOB = ty.Struct("Oban.Job")
_EMAIL = ty.Struct("Swoosh.Email")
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
    (ty.ANY_ATOM, "String", "to_atom to_existing_atom"),
    (optional(ty.TEXT), "String", "at first last"),
    (ty.List(ty.TEXT), "String", "codepoints graphemes"),
    (ty.List(ty.TEXT), "Path", "split"),
    (ty.List(ty.TEXT), "Module", "split"),
    (join(ty.Tuple((ty.INTEGER, ty.BINARY)), _ERROR), "Integer", "parse"),
    (join(ty.Tuple((ty.FLOAT, ty.BINARY)), _ERROR), "Float", "parse"),
    (ty.BOOLEAN, "Kernel", "not !"),
    (ty.DECIMAL, "Decimal", "abs add div div_int from_float max min mult negate new normalize"),
    (ty.DECIMAL, "Decimal", "rem round sub"),
    *((_ORDER, module, "compare") for module in ("Decimal", "Version")),
    (ty.INT, ":os", "system_time"),
    (ty.INTEGER, "Decimal", "to_integer"),
    (join(ty.tagged("ok", ty.TEXT), _ERROR), "Ecto.UUID", "cast load"),
    (join(ty.tagged("ok", ty.BINARY), _ERROR), "Ecto.UUID", "dump"),
    (ty.UTC_DATETIME, "Timex", "from_unix"),
    (ty.DATE, "Timex", "today"),
    (result_of(ty.TEXT), "Timex", "strftime"),
    (_EMAIL, "Swoosh.Email", "assign bcc cc from header html_body new put_bcc put_cc put_private"),
    (_EMAIL, "Swoosh.Email", "put_provider_option put_to reply_to subject text_body to"),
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


def result(target: ir.Ref, args: Arguments) -> Type:
    module, name, _ = target
    found = _BY_NAME.get((module, name)) or _RULES.get(module, _other)(target, args)
    return found or _KINDS[library.entry(target).result]


def _other(target: ir.Ref, args: Arguments) -> Type | None:
    first = args.type(0)
    match target:
        case ("DateTime" | "NaiveDateTime" | "Time" as module, "add" | "shift" | "truncate", _):
            own = parts.LIBRARY_STRUCTS[module]
            return own if fits(first, optional(own)) else None
        case ("Timex", name, _) if name.startswith(("beginning_of_", "end_of_")):
            return first if first in (ty.DATE, ty.NAIVE_DATETIME, ty.UTC_DATETIME) else None
        case (":timer", "hours" | "minutes" | "seconds", _):
            number = constant_integer(args.values[0])
            return arithmetic(first) if number is None else integer(number * 3_600_000)
        case (":timer", "tc", 1):
            return tuple_of((ty.INT, args.apply(0)))
        case ("String", name, arity) if name in _OF_TEXT:
            texts = [args.type(at) for at in range(min(arity, 2 if name == "split" else 3))]
            are_texts = all(one in (ty.TEXT, ty.INT) for one in texts[1:]) and is_text(first)
            part = ty.TEXT if are_texts else ty.BINARY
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
            return arithmetic(first) if number is None else integer(number)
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


_RULES: dict[str, Callable[[ir.Ref, Arguments], Type | None]] = {
    "Kernel": _kernel,
    "Ecto.Changeset": database_types.of_changeset,
    "Ecto.Repo": database_types.of_repo,
    "Enum": of_enum,
    "Stream": of_enum,
    "MapSet": of_enum,
    "Map": of_map,
    "List": of_list,
    "Keyword": of_list,
}

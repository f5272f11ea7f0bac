"""Oban Pro's `args_schema`: a job's args, cast field by field as Ecto casts them."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from datetime import UTC, date, datetime, time
from typing import ClassVar, Generic, TypeVar

from .conversion import normalize
from .errors import argument_error
from .guards import is_integer, is_number
from .values import MISSING, Atom, Struct, Term

_Value = TypeVar("_Value")
_Job = TypeVar("_Job")

_INTEGER = re.compile(r"[+-]?[0-9]+")
_FLOAT = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass
class Arg(Generic[_Value]):
    """One field. `type` is Ecto's name for it, such as "id", "enum" or "array:string"."""

    type: str
    _: KW_ONLY
    required: bool = False
    default: Term = None
    values: tuple[str, ...] = ()  # of an enum
    embeds: "Callable[[Term], Schema] | None" = None
    key: str = ""  # its name in the args, where Python cannot use that

    def __set_name__(self, owner: object, name: str) -> None:
        self.key = self.key or name

    def __get__(self, args: "Schema", owner: object) -> _Value:
        value: _Value = args._struct[Atom(self.key)]
        return value

    def read(self, args: dict[Term, Term]) -> Term:
        given = args.get(self.key, args.get(Atom(self.key), MISSING))
        if given is MISSING or _is_blank(given):
            value = [] if self.type == "embeds_many" else self.default
        else:
            try:
                value = self._cast(self.type, given)
            except ValueError:
                raise argument_error(f"the arg {self.key} is not a valid {self.type}") from None
        if self.required and (value is None or (self.embeds and value == [])):
            raise argument_error(f"the arg {self.key} can't be blank")
        return value

    def _cast(self, kind: str, value: Term) -> Term:
        if value is None:
            return None
        if kind == "embeds_many" or kind.startswith("array:"):
            _check(isinstance(value, list))
            inner = "embeds_one" if self.embeds else kind.removeprefix("array:")
            return [self._cast(inner, item) for item in value if not _is_blank(item)]
        if self.embeds:
            _check(isinstance(value, dict))
            return self.embeds(value)._struct
        if kind == "enum":
            _check(isinstance(value, str | Atom) and str(value) in self.values)
            return Atom(str(value))
        return _scalar(kind, value)


class Schema:
    """`Args(job.args)` casts the args, or raises. Its attributes are the typed fields."""

    _struct_name: ClassVar[str]

    def __init_subclass__(cls, struct: str) -> None:
        cls._struct_name = struct

    def __init__(self, args: Term) -> None:
        fields = [field for field in vars(type(self)).values() if isinstance(field, Arg)]
        values = {Atom(field.key): field.read(args) for field in fields}
        self._struct = Struct(self._struct_name, values)


def cast_args(job: _Job, schema: type[Schema]) -> _Job:
    """The job as Pro hands it to `process/1`: its args are a struct, with atom keys."""
    given: Term = job
    cast: _Job = replace(given, args=schema(given.args)._struct)
    return cast


def _is_blank(value: Term) -> bool:
    return isinstance(value, str) and not value.strip()


def _check(condition: object) -> None:
    if not condition:
        raise ValueError


def _written(value: Term, form: re.Pattern[str] | str) -> str:
    _check(isinstance(value, str) and re.fullmatch(form, value))
    return str(value)


def _scalar(kind: str, value: Term) -> Term:
    match kind:
        case "id" | "integer":
            return value if is_integer(value) else int(_written(value, _INTEGER))
        case "float":
            return normalize(float(value if is_number(value) else _written(value, _FLOAT)))
        case "boolean":
            return (
                value if isinstance(value, bool) else _BOOLEANS[_written(value, "true|false|1|0")]
            )
        case "string" | "binary":
            _check(isinstance(value, str))
            return value
        case "uuid" | "binary_id":
            return _written(value, _UUID).lower()
        case "map":
            _check(isinstance(value, dict))
            return value
        case "date":
            return normalize(date.fromisoformat(_written(value, f"{_DATE}([T ]{_TIME})?")[:10]))
    return _moment(kind, value)


def _moment(kind: str, value: Term) -> Term:
    match kind.removesuffix("_usec"):
        case "time":
            moment: time | datetime = time.fromisoformat(_written(value, _TIME))
        case "naive_datetime":
            moment = _date_and_time(value).replace(tzinfo=None)
        case _:
            moment = _date_and_time(value)
            moment = moment.replace(tzinfo=moment.tzinfo or UTC)
    fraction = (moment.microsecond, 6) if kind.endswith("_usec") else (0, 0)
    struct = normalize(moment)
    return Struct(struct.module_name, struct | {Atom.microsecond: fraction})


def _date_and_time(value: Term) -> datetime:
    return datetime.fromisoformat(_written(value, f"{_DATE}[T ]{_TIME}"))

"""Ecto.Changeset's validations, with its messages."""

from collections.abc import Callable

from ..ex import decimals, lists, maps, order, regex, strings
from ..ex.control import keywords
from ..ex.enumerable import iterate, member
from ..ex.errors import CaseClauseError, MatchError, argument_error, require
from ..ex.guards import is_atom, is_binary, is_number, is_pair, truthy
from ..ex.inspection import inspect
from ..ex.kernel import call
from ..ex.values import MISSING, Atom, Term, pair, raw, struct_name
from . import types
from .changeset_types import plain_type, relation_of
from .changesets import (
    get_change,
    get_field,
    is_dropped,
    is_set,
    need_field,
    option,
    read,
    updated,
    with_errors,
    worded,
)
from .schemas import ecto_version

# Each bound's words, and the results of comparing a value with it that keep to it.
_BOUNDS = {
    Atom.less_than: ("less than", (-1,)),
    Atom.greater_than: ("greater than", (1,)),
    Atom.less_than_or_equal_to: ("less than or equal to", (-1, 0)),
    Atom.greater_than_or_equal_to: ("greater than or equal to", (0, 1)),
    Atom.equal_to: ("equal to", (0,)),
    Atom.not_equal_to: ("not equal to", (-1, 1)),
}
_SIGNS = {Atom.lt: -1, Atom.eq: 0, Atom.gt: 1}
_LENGTHS = (
    ("is", "", order.same),
    ("min", "at least ", order.greater_equal),
    ("max", "at most ", order.less_equal),
)
_UNITS = {
    "string": ("be", "character"),
    "binary": ("be", "byte"),
    "list": ("have", "item"),
    "map": ("have", "item"),
}


def _recorded(changeset: Term, name: Term, validation: Term) -> Term:
    return updated(changeset, validations=[pair(name, validation), *read(changeset, "validations")])


def _error_of(entry: Term) -> Term:
    require(is_pair(entry) and is_atom(entry[0]))
    name, error = entry
    if is_binary(error):
        return pair(name, (error, []))
    require(is_pair(error) and is_binary(error[0]) and isinstance(error[1], list))
    return entry


def validate_change(changeset: Term, name: Term, *validation_and_function: Term) -> Term:
    *validation, function = validation_and_function
    changeset = _recorded(changeset, name, validation[0]) if validation else changeset
    value = get_change(changeset, name)
    need_field(changeset, name)
    errors = [] if value is None else iterate(call(function, name, value))
    return with_errors(changeset, [_error_of(one) for one in errors])


def _validate(
    changeset: Term, name: Term, validation: Term, error_for: Callable[[Term], Term]
) -> Term:
    def errors(_name: Term, value: Term) -> list[Term]:
        return [(name, error)] if (error := error_for(value)) else []

    return validate_change(changeset, name, validation, errors)


def field_missing(changeset: Term, name: Term) -> bool:
    require(name is not None)
    if not is_atom(name):
        raise argument_error(f"expected a field's name to be an atom, got: `{inspect(name)}`")
    value = get_field(changeset, name)
    empty_values = changeset[Atom.empty_values] if ecto_version() >= (3, 14) else [""]
    return (value is None or member(value, empty_values)) and bool(need_field(changeset, name))


def validate_required(changeset: Term, names: Term, options: Term = ()) -> Term:
    require(names is not None)
    names, failed = lists.wrap(names), [name for name, _ in read(changeset, "errors")]
    blank = [name for name in names if field_missing(changeset, name) and name not in failed]
    details = keywords(validation=Atom.required)
    errors = [pair(name, worded(options, "can't be blank", details)) for name in blank]
    changes = maps.drop(changeset[Atom.changes], blank)
    return with_errors(
        updated(changeset, changes=changes, required=names + changeset[Atom.required]), errors
    )


def validate_format(changeset: Term, name: Term, pattern: Term, options: Term = ()) -> Term:
    def error_for(value: Term) -> Term:
        if not is_binary(value):
            raise argument_error(
                f"validate_format/4 expects `{name}` to be a string, got: {inspect(value)}"
            )
        details = keywords(validation=Atom.format)
        return (
            None
            if regex.contains(value, pattern)
            else worded(options, "has invalid format", details)
        )

    return _validate(changeset, name, (Atom.format, pattern), error_for)


def _includes(kind: Term, value: Term, values: Term) -> bool:
    if types.is_compared_by_value(kind):
        return value is not None and any(types.equal(kind, value, one) for one in iterate(values))
    return member(value, values)


def _validate_among(
    changeset: Term,
    name: Term,
    validation: Term,
    options: Term,
    message: str,
    holds: Callable[[Term, Term], bool],
) -> Term:
    def error_for(value: Term) -> Term:
        details = keywords(validation=validation[0], enum=validation[1])
        kind = plain_type(need_field(changeset, name))
        return None if holds(kind, value) else worded(options, message, details)

    return _validate(changeset, name, validation, error_for)


def validate_inclusion(changeset: Term, name: Term, values: Term, options: Term = ()) -> Term:
    def holds(kind: Term, value: Term) -> bool:
        return _includes(kind, value, values)

    return _validate_among(changeset, name, (Atom.inclusion, values), options, "is invalid", holds)


def validate_exclusion(changeset: Term, name: Term, values: Term, options: Term = ()) -> Term:
    def holds(kind: Term, value: Term) -> bool:
        return not _includes(kind, value, values)

    return _validate_among(changeset, name, (Atom.exclusion, values), options, "is reserved", holds)


def validate_subset(changeset: Term, name: Term, values: Term, options: Term = ()) -> Term:
    def holds(kind: Term, value: Term) -> bool:
        if kind[0] != "array":
            raise MatchError(need_field(changeset, name))
        return all(_includes(kind[1], one, values) for one in iterate(value))

    return _validate_among(
        changeset, name, (Atom.subset, values), options, "has an invalid entry", holds
    )


def _measured(value: Term, unit: Term, is_relation: bool) -> tuple[str, int]:
    match value, unit:
        case list(), _:
            return "list", sum(not (is_relation and is_dropped(one)) for one in value)
        case dict(), _:
            return "map", len(value)
        case str() | bytes(), Atom.graphemes:
            return "string", strings.length(value)
        case str() | bytes(), Atom.codepoints:
            return "string", len(raw(value).decode(errors="surrogateescape"))
        case str() | bytes(), Atom.bytes:
            return "binary", len(raw(value))
    raise CaseClauseError((value, unit))


def validate_length(changeset: Term, name: Term, options: Term) -> Term:
    def error_for(value: Term) -> Term:
        unit = option(options, "count") or Atom.graphemes
        shape, length = _measured(value, unit, relation_of(changeset, name) is not None)
        for kind, words, holds in _LENGTHS:
            if truthy(count := option(options, kind)) and not holds(length, count):
                message = "should {0} {2}%{{count}} {1}(s)".format(*_UNITS[shape], words)
                details = keywords(
                    count=count, validation=Atom.length, kind=Atom(kind), type=Atom(shape)
                )
                return worded(options, message, details)
        return None

    return _validate(changeset, name, (Atom.length, options), error_for)


def _need_number(value: Term, what: str) -> None:
    if not is_number(value) and struct_name(value) != "Decimal":
        raise argument_error(
            f"expected {what} to be a decimal, integer, or float, got: {inspect(value)}"
        )


def _compare(value: Term, bound: Term) -> int:
    if is_number(value) and is_number(bound):
        return order.compare(value, bound)
    return _SIGNS[
        decimals.compare(types.as_decimal(value), types.as_decimal(bound), types.decimal_digits())
    ]


def validate_number(changeset: Term, name: Term, options: Term) -> Term:
    def error_for(value: Term) -> Term:
        _need_number(value, f"field `{name}`")
        for kind, bound in options:
            if kind is not Atom.message:
                _need_number(bound, f"option `{kind}`")
                words, keeping = _BOUNDS[kind]
                if _compare(value, bound) not in keeping:
                    number = bound if is_number(value) else types.as_decimal(bound)
                    details = keywords(validation=Atom.number, kind=kind, number=number)
                    return worded(options, f"must be {words} %{{number}}", details)
        return None

    return _validate(changeset, name, (Atom.number, options), error_for)


def validate_confirmation(changeset: Term, name: Term, options: Term = ()) -> Term:
    if (params := read(changeset, "params")) is None:
        return changeset
    other = f"{name}_confirmation"
    repeated, error = params.get(other, MISSING), None
    if repeated is MISSING and is_set(options, "required"):
        error = worded(options, "can't be blank", keywords(validation=Atom.required))
    elif repeated is not MISSING and not order.same(repeated, params.get(str(name))):
        error = worded(
            options, "does not match confirmation", keywords(validation=Atom.confirmation)
        )
    changeset = _recorded(changeset, name, (Atom.confirmation, list(options)))
    return with_errors(changeset, [(Atom(other), error)] if error else [])


def validate_acceptance(changeset: Term, name: Term, options: Term = ()) -> Term:
    changeset = _recorded(changeset, name, (Atom.acceptance, list(options)))
    params = changeset[Atom.params]
    if params is None or types.cast("boolean", params.get(str(name))) is True:
        return changeset
    error = worded(options, "must be accepted", keywords(validation=Atom.acceptance))
    return with_errors(changeset, [pair(name, error)])

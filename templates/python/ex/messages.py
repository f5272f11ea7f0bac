"""`raise`, and the message of each exception."""

from collections.abc import Callable

from . import foreign
from .errors import EXCEPTION, Raised, argument_error, require
from .guards import is_atom, is_binary, is_exception, is_keyword
from .inspection import inspect
from .values import MISSING, Atom, Struct, Term, atom_name, raw

# For the exceptions of other packages that word their own messages, by module.
WORDINGS: dict[str, Callable[[Term], str]] = {}
_TERM_MESSAGES = {
    "MatchError": "no match of right hand side value: ",
    "CaseClauseError": "no case clause matching: ",
    "WithClauseError": "no with clause matching: ",
    "TryClauseError": "no try clause matching: ",
    "BadMapError": "expected a map, got: ",
    "BadFunctionError": "expected a function, got: ",
}
_DEFAULTS: dict[str, dict[Atom, Term]] = {
    "RuntimeError": {Atom.message: "runtime error"},
    "ArgumentError": {Atom.message: "argument error"},
    "ArithmeticError": {Atom.message: "bad argument in arithmetic expression"},
    "KeyError": {Atom.key: None, Atom.term: None, Atom.message: None},
    "Enum.EmptyError": {Atom.message: "empty error"},
    "Enum.OutOfBoundsError": {Atom.message: "out of bounds error"},
    **{name: {Atom.term: None} for name in _TERM_MESSAGES},
}
_POSIX_REASONS = {
    "eacces": "permission denied",
    "eexist": "file already exists",
    "eisdir": "illegal operation on a directory",
    "enoent": "no such file or directory",
    "enospc": "no space left on device",
    "enotdir": "not a directory",
    "eperm": "not owner",
}
_TYPE_NAMES = (
    (dict, "Map"),
    (list, "List"),
    (tuple, "Tuple"),
    (str | bytes, "BitString"),
    (Atom | bool | None, "Atom"),
    (int, "Integer"),
    (float, "Float"),
)


def error(reason: Term, attributes: Term = MISSING) -> Raised:
    """What `raise reason` or `raise reason, attributes` raises."""
    if attributes is MISSING and is_exception(reason):
        return Raised(reason)
    if attributes is MISSING and is_binary(reason):
        reason, attributes = Atom("Elixir.RuntimeError"), reason
    if not isinstance(reason, Atom):
        return argument_error(
            "raise/1 and reraise/2 expect a module name, string or exception as the first "
            f"argument, got: {inspect(reason)}"
        )
    if is_binary(attributes):
        attributes = [(Atom.message, attributes)]
    require(attributes is MISSING or is_keyword(attributes))
    defaults = _DEFAULTS.get(str(reason).removeprefix("Elixir."), {})
    given = {} if attributes is MISSING else dict(attributes)
    return Raised(Struct(reason, {EXCEPTION: True, **defaults, **given}))


def _type_name(value: Term) -> str:
    if isinstance(value, Struct):
        return f"{value.module_name} (a struct)"
    return next((name for kind, name in _TYPE_NAMES if isinstance(value, kind)), "Function")


def _posix(reason: Term) -> str:
    return (
        _POSIX_REASONS.get(atom_name(reason), str(reason)) if is_atom(reason) else inspect(reason)
    )


def _json_problem(data: Term, position: int, token: Term) -> str:
    if token is not None:
        return f"unexpected sequence at position {position}: {inspect(token)}"
    if position == len(raw(data)):
        return f"unexpected end of input at position {position}"
    byte = raw(data)[position]
    shown = inspect(chr(byte)) if byte < 0x80 else "<<"
    suffix = "" if shown.startswith("<<") else f" ({shown})"
    return f"unexpected byte at position {position}: 0x{byte:X}{suffix}"


def message(exception: Term) -> Term:
    """`Exception.message/1`"""
    require(is_exception(exception))
    if wording := WORDINGS.get(exception.module_name):
        return wording(exception)
    if (worded := foreign.application.protocol("message", exception)) is not MISSING:
        return worded
    match exception.module_name, exception:
        case _, {Atom.message: str() | bytes() as written}:
            return written
        case name, {Atom.term: term} if name in _TERM_MESSAGES:
            return _TERM_MESSAGES[name] + inspect(term)
        case "KeyError", {Atom.key: missing, Atom.term: term}:
            place = "" if term is None else f" in: {inspect(term)}"
            return f"key {inspect(missing)} not found{place}"
        case "CondClauseError", _:
            return "no cond clause evaluated to a truthy value"
        case "BadBooleanError", {Atom.operator: operator, Atom.term: term}:
            return f'expected a boolean on left-side of "{operator}", got: {inspect(term)}'
        case "FunctionClauseError", {
            Atom.module: owner,
            Atom.function: Atom(name),
            Atom.arity: arity,
        }:
            return f"no function clause matching in {inspect(owner)}.{name}/{arity}"
        case "FunctionClauseError", _:
            return "no function clause matches"
        case "Protocol.UndefinedError", {Atom.protocol: protocol, Atom.value: value}:
            detail = exception.get(Atom.description)
            return (
                f"protocol {inspect(protocol)} not implemented for {inspect(value)} "
                f"of type {_type_name(value)}{f', {detail}' if detail else ''}"
            )
        case "File.Error", {Atom.action: action, Atom.path: path, Atom.reason: reason}:
            return f"could not {action} {inspect(path)}: {_posix(reason)}"
        case "Decimal.Error", {Atom.signal: signal, Atom.reason: reason}:
            return f"{signal or ''}{'' if reason is None else f': {reason}'}"
        case "Jason.DecodeError", {Atom.data: data, Atom.position: position, Atom.token: token}:
            return _json_problem(data, position, token)
    return inspect(exception)

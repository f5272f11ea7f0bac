"""Elixir's three ways to fail, and the signals that no `rescue` or `catch` may stop."""

from traceback import walk_tb
from typing import ClassVar, Self

from .values import Atom, Struct, Term, module, new_struct, struct_name

EXCEPTION = Atom("__exception__")


class NotPorted(BaseException):
    """The job reached code that nobody has written yet, or input with no exact translation."""


class WrongValue(BaseException):
    """A value from outside is not what handlers were written for, and could mislead them."""


class ShadowStop(BaseException):
    """A shadow run reached something that would change the outside world."""


class Interrupted(BaseException):
    """The job has timed out or been cancelled, for which Oban kills its process."""


class Raised(Exception):
    """`raise`. `value` is the exception struct.

    A subclass with `struct=` is the class of every exception of that module, and can be made from
    a message or from fields.
    """

    _classes: ClassVar[dict[str, type["Raised"]]] = {}
    _struct: ClassVar[str] = ""

    def __init_subclass__(cls, struct: str = "") -> None:
        if struct:
            cls._struct, Raised._classes[struct] = struct, cls

    def __new__(cls, value: Term = None, /, *_others: Term, **_fields: Term) -> Self:
        chosen: Term = Raised._classes.get(struct_name(value), cls) if cls is Raised else cls
        made: Self = super().__new__(chosen)
        return made

    def __init__(self, value: Struct | str | None = None, /, **fields: Term) -> None:
        if not isinstance(value, Struct):
            message = {} if value is None else {"message": value}
            value = exception(self._struct, **message | fields)
        super().__init__(value)
        self.value = value

    def __str__(self) -> str:
        from .messages import message  # messages.py needs this module

        return f"({self.value.module_name}) {message(self.value)}"


class NoField(Raised, AttributeError):
    """Elixir's KeyError for a field that a struct lacks. To a class pattern it is no match."""


class Thrown(BaseException):
    """`throw`, which `rescue` lets through."""

    def __init__(self, value: Term) -> None:
        super().__init__(value)
        self.value = value


class Exited(BaseException):
    """`exit`, which `rescue` lets through."""

    def __init__(self, value: Term) -> None:
        super().__init__(value)
        self.value = value


CATCHABLE = (Exception, Thrown, Exited)


def exception(name: str, /, **fields: Term) -> Struct:
    return new_struct(name, __exception__=True, **fields)


def failure(name: str, /, **fields: Term) -> Raised:
    return Raised(exception(name, **fields))


def argument_error(message: str = "argument error") -> Raised:
    return failure("ArgumentError", message=message)


def bad_argument(position: int, problem: str) -> Raised:
    """An ArgumentError worded as Erlang's built-in functions word it."""
    ordinal = ("1st", "2nd", "3rd")[position - 1]
    return argument_error(
        f"errors were found at the given arguments:\n\n  * {ordinal} argument: {problem}\n"
    )


def arithmetic_error() -> Raised:
    return failure("ArithmeticError", message="bad argument in arithmetic expression")


def key_error(name: Term, term: Term) -> Raised:
    return failure("KeyError", key=name, term=term, message=None)


def not_a_map(name: str, term: Term, printed: str) -> Raised:
    message = (
        f"key :{name} not found in: {printed}. If you are using the dot syntax, "
        "such as map.field, make sure the left-hand side of the dot is a map"
    )
    return failure("KeyError", key=Atom(name), term=term, message=message)


def is_dot_on_nil(error: BaseException) -> bool:
    """Whether a handler read a field of an association that is nil."""
    if not isinstance(error, AttributeError) or not str(error).startswith("'NoneType' object"):
        return False
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    name = frames[-1].f_globals["__name__"] if frames else ""
    return ".handlers." in name or ".modules." in name


def protocol_error(protocol: str, value: Term, description: str = "") -> Raised:
    return failure(
        "Protocol.UndefinedError", protocol=module(protocol), value=value, description=description
    )


class _TermError(Raised):
    def __init__(self, term: Term) -> None:
        super().__init__(exception(type(self).__name__, term=term))


class MatchError(_TermError):
    """The value of a `=` did not match its pattern."""


class CaseClauseError(_TermError):
    """No clause of a `case` took the value."""


class WithClauseError(_TermError):
    """No clause of a `with`'s `else` took the value."""


class TryClauseError(_TermError):
    """No clause of a `try`'s `else` took the value."""


class CondClauseError(Raised):
    def __init__(self) -> None:
        super().__init__(exception("CondClauseError"))


class FunctionClauseError(Raised):
    """No clause of `function`, written as in `Shop.Orders.get/1`, took the arguments."""

    def __init__(self, function: str = "") -> None:
        path, _, arity = function.rpartition("/")
        owner, _, name = path.rpartition(".")
        fields: dict[str, Term] = dict.fromkeys(("module", "function", "arity"))
        if owner and arity.isdigit():
            fields = {"module": module(owner), "function": Atom(name), "arity": int(arity)}
        super().__init__(exception("FunctionClauseError", **fields))


match_error = MatchError
case_clause_error = CaseClauseError
with_clause_error = WithClauseError
try_clause_error = TryClauseError
cond_clause_error = CondClauseError
function_clause_error = FunctionClauseError


def require(condition: object, function: str = "") -> None:
    """What the head of a function asks of its arguments."""
    if not condition:
        raise FunctionClauseError(function)


def rescued(error: BaseException) -> Term:
    """The exception struct that `rescue` binds. Python's own errors become their counterparts."""
    match error:
        case Raised():
            return error.value
        case RecursionError() | MemoryError():
            # Elixir would have carried on, so a rescue clause must not take this for its error.
            raise NotPorted(f"work beyond Python's limits ({error})") from error
        case AttributeError(name=str(name)) if is_dot_on_nil(error):
            return not_a_map(name, None, "nil").value
        case KeyError():
            return key_error(error.args[0] if error.args else None, None).value
        case ArithmeticError():
            return arithmetic_error().value
        case TypeError() | ValueError() | IndexError():
            return argument_error(str(error)).value
    return exception(type(error).__name__, message=str(error))


def caught(error: BaseException) -> tuple[Atom, Term]:
    """The kind and value that `catch` binds."""
    if isinstance(error, Thrown):
        return Atom.throw, error.value
    if isinstance(error, Exited):
        return Atom.exit, error.value
    return Atom.error, rescued(error)

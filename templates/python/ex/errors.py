"""Elixir's three ways to fail, and the signals that no `rescue` or `catch` may stop."""

from .values import Atom, Struct, Term, module, new_struct

EXCEPTION = Atom("__exception__")


class NotPorted(BaseException):
    """The job reached code that nobody has written yet, or input with no exact translation."""


class WrongValue(BaseException):
    """A port returned something that would send its handler down the wrong branch."""


class ShadowStop(BaseException):
    """A shadow run reached something that would change the outside world."""


class Interrupted(BaseException):
    """The job has timed out or been cancelled, for which Oban kills its process."""


class Raised(Exception):
    """`raise`. `value` is the exception struct."""

    def __init__(self, value: Struct) -> None:
        super().__init__(value)
        self.value = value

    def __str__(self) -> str:
        from .messages import message  # messages.py needs this module

        return f"({self.value.name}) {message(self.value)}"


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


def protocol_error(protocol: str, value: Term, description: str = "") -> Raised:
    return failure(
        "Protocol.UndefinedError", protocol=module(protocol), value=value, description=description
    )


def match_error(term: Term) -> Raised:
    return failure("MatchError", term=term)


def case_clause_error(term: Term) -> Raised:
    return failure("CaseClauseError", term=term)


def with_clause_error(term: Term) -> Raised:
    return failure("WithClauseError", term=term)


def try_clause_error(term: Term) -> Raised:
    return failure("TryClauseError", term=term)


def cond_clause_error() -> Raised:
    return failure("CondClauseError")


def function_clause_error(function: str = "") -> Raised:
    """No clause of `function`, written as in `Shop.Orders.get/1`, took the arguments."""
    path, _, arity = function.rpartition("/")
    owner, _, name = path.rpartition(".")
    if not (owner and arity.isdigit()):
        return failure("FunctionClauseError", module=None, function=None, arity=None)
    return failure(
        "FunctionClauseError", module=module(owner), function=Atom(name), arity=int(arity)
    )


def require(condition: object, function: str = "") -> None:
    """What the head of a function asks of its arguments."""
    if not condition:
        raise function_clause_error(function)


def rescued(error: BaseException) -> Term:
    """The exception struct that `rescue` binds. Python's own errors become their counterparts."""
    match error:
        case Raised():
            return error.value
        case RecursionError() | MemoryError():
            # Elixir would have carried on, so a rescue clause must not take this for its error.
            raise NotPorted(f"work beyond Python's limits ({error})") from error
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

"""Logger, on top of `logging`. A record's `metadata` attribute holds the Elixir metadata."""

import logging
import re
import sys
import traceback

from .chars import text, to_string
from .conversion import elixir_times
from .errors import require
from .gate import current_run
from .guards import is_atom, is_keyword
from .inspection import inspect
from .values import MISSING, Atom, Struct, Term, pair

_log = logging.getLogger(__name__.partition(".")[0])
_FIELD = re.compile("%(?:([sr])|%)")
_LEVELS = {
    Atom.debug: logging.DEBUG,
    **dict.fromkeys((Atom.info, Atom.notice), logging.INFO),
    **dict.fromkeys((Atom.warn, Atom.warning), logging.WARNING),
    Atom.error: logging.ERROR,
    **dict.fromkeys((Atom.critical, Atom.alert, Atom.emergency), logging.CRITICAL),
}


def _entries(details: Term) -> dict[Term, Term]:
    require(details == () or isinstance(details, dict) or is_keyword(details))
    return dict(details)


def _of_names(named: dict[str, Term]) -> dict[Term, Term]:
    return {Atom(name): elixir_times(value) for name, value in named.items()}


def _wording(message: Term) -> Term:
    is_report = isinstance(message, dict) and not isinstance(message, Struct)
    return (
        inspect(message) if is_report or (message and is_keyword(message)) else to_string(message)
    )


def _trace() -> str:
    """The frames that a formatted `__STACKTRACE__` left out, while their exception is handled."""
    run = current_run()
    failure, run.traced = run.traced, None
    if failure is None or failure is not sys.exception():
        return ""
    return "\n" + "".join(traceback.format_tb(failure.__traceback__)).rstrip()


def _formatted(message: Term, values: tuple[Term, ...], has_metadata: bool) -> tuple[Term, Term]:
    """The message with its values, and any metadata that is given in their place."""
    first = values[0] if values else ()
    has_entries = not has_metadata and len(values) == 1 and first and _is_metadata(first)
    if has_entries or not (values and isinstance(message, str) and _FIELD.search(message)):
        return message, first
    left = iter(values)
    shown = {"%s": text, "%r": inspect}
    return _FIELD.sub(lambda at: shown[at[0]](next(left, None)) if at[1] else "%", message), ()


def _is_metadata(value: Term) -> bool:
    is_map = isinstance(value, dict) and not isinstance(value, Struct)
    return all(map(is_atom, value)) if is_map else is_keyword(value)


def log(level: Term, message: Term, /, *values: Term, **named: Term) -> Term:
    """`%s` in the message is `#{value}`, and `%r` is `#{inspect(value)}`."""
    require(isinstance(level, Atom) and level in _LEVELS)
    if _log.isEnabledFor(_LEVELS[level]):
        message, details = _formatted(message, values, bool(named))
        found = current_run().log_metadata | _entries(details) | _of_names(named)
        if callable(message):
            message = message()
            if isinstance(message, tuple):
                message, found = message[0], found | _entries(message[1])
        suffix = "".join(f" {name}={inspect(value)}" for name, value in found.items())
        suffix += _trace()
        _log.log(_LEVELS[level], "%s%s", _wording(message), suffix, extra={"metadata": found})
    return Atom.ok


def debug(message: Term, /, *values: Term, **named: Term) -> Term:
    return log(Atom.debug, message, *values, **named)


def info(message: Term, /, *values: Term, **named: Term) -> Term:
    return log(Atom.info, message, *values, **named)


def warning(message: Term, /, *values: Term, **named: Term) -> Term:
    return log(Atom.warning, message, *values, **named)


def error(message: Term, /, *values: Term, **named: Term) -> Term:
    return log(Atom.error, message, *values, **named)


def critical(message: Term, /, *values: Term, **named: Term) -> Term:
    return log(Atom.critical, message, *values, **named)


def metadata(details: Term = MISSING, /, **named: Term) -> Term:
    """Adds to the metadata of the rest of this run, or with no argument returns it."""
    run = current_run()
    if named:
        details = _of_names(named)
    if details is MISSING:
        return [pair(name, run.log_metadata[name]) for name in sorted(run.log_metadata, key=str)][
            ::-1
        ]
    merged = run.log_metadata | _entries(details)
    run.log_metadata = {name: value for name, value in merged.items() if value is not None}
    return Atom.ok

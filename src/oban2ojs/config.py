"""`oban2ojs.toml`: names, exclusions, lint choices, and values that the source does not decide."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from oban2ojs.model.findings import Override, Refusal, Severity
from oban2ojs.model.source import Span

FILE_NAME = "oban2ojs.toml"


@dataclass(frozen=True, slots=True)
class Config:
    types: dict[str, str] = field(default_factory=dict)  # worker module to job type
    queues: dict[str, str] = field(default_factory=dict)  # Oban queue to OJS queue
    priorities: tuple[int, ...] = tuple(3 - level for level in range(10))
    exclude: tuple[str, ...] = ()
    package: str | None = None
    overrides: tuple[Override, ...] = ()
    store_results: bool = False  # `{:ok, value}` is stored on the server
    public_settings: tuple[str, ...] = ()  # those whose text may be copied into the output
    harmless_macros: tuple[str, ...] = ()  # modules and decorators that change no function
    ports: tuple[str, ...] = ()  # the modules and functions that stay in Elixir
    translated: tuple[str, ...] = ()  # those that are translated, whatever ports that leaves
    untyped: tuple[str, ...] = ()  # the modules and functions whose inferred types are wrong
    # What the source does not decide.
    env: dict[str, str | bool] = field(default_factory=dict)  # False: the variable is not set
    values: dict[str, Any] = field(default_factory=dict)  # by the expression's source text
    workers: dict[str, dict[str, Any]] = field(default_factory=dict)  # module to its options
    inserts: dict[str, list[str]] = field(default_factory=dict)  # function or place to workers
    limits: dict[str, int] = field(default_factory=dict)  # by Oban queue
    config_files: dict[str, bool] = field(default_factory=dict)  # whether each is loaded
    text: str = ""

    def span_of(self, word: str) -> Span:
        return _span_of(self.text, word)


@dataclass(frozen=True, slots=True)
class _Kind:
    description: str
    accepts: Callable[[Any], object]


def _matching(description: str, pattern: str) -> _Kind:
    return _Kind(description, lambda value: isinstance(value, str) and re.fullmatch(pattern, value))


def _integer(description: str, low: int, high: int = 2**63) -> _Kind:
    return _Kind(description, lambda value: type(value) is int and low <= value <= high)


def _list_of(description: str, kind: _Kind, lengths: Collection[int] = range(2**31)) -> _Kind:
    return _Kind(
        description,
        lambda value: (
            isinstance(value, list) and len(value) in lengths and all(map(kind.accepts, value))
        ),
    )


def _is_elixir_value(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_elixir_value, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | int) or (isinstance(value, float) and value - value == 0)


_TEXT = _matching("a string", r"(?s).+")
_TEXTS = _list_of("a list of strings", _TEXT)
_POSITIVE = _integer("a positive integer", 1)
_BOOLEAN = _Kind("true or false", lambda value: isinstance(value, bool))
_TABLE = _Kind("a table", lambda value: isinstance(value, dict))

_ENTRIES = {
    "types": _matching(
        'a job type such as "email.send"', r"(?=.{1,255}$)[a-z][a-z0-9_]*(\.[a-z][a-z0-9_]*)*"
    ),
    "queues": _matching('an OJS queue such as "order-mail"', r"[a-z0-9][a-z0-9.-]{0,127}"),
    "env": _Kind("a string, or false", lambda value: value is False or isinstance(value, str)),
    "values": _Kind("a string, number, boolean, list or table", _is_elixir_value),
    "workers": _TABLE,
    "inserts": _list_of("a list of worker modules", _TEXT, range(1, 2**31)),
    "limits": _POSITIVE,
    "config_files": _BOOLEAN,
}
_TOP_LEVEL = {
    "package": _TEXT,
    "exclude": _TEXTS,
    "store_results": _BOOLEAN,
    "public_settings": _TEXTS,
    "harmless_macros": _TEXTS,
    "priorities": _list_of("ten integers from -100 to 100", _integer("", -100, 100), [10]),
    "lint": _TABLE,
    "functions": _TABLE,
    **dict.fromkeys(_ENTRIES, _TABLE),
}
_WORKER = {
    "queue": _TEXT,
    "priority": _integer("an integer from 0 to 9", 0, 9),
    "max_attempts": _POSITIVE,
    "timeout_ms": _POSITIVE,
    "backoff": _list_of("a list of seconds", _integer("", 0), range(1, 2**31)),
    "store_result": _BOOLEAN,
}
_FUNCTIONS = dict.fromkeys(
    ("port", "translate", "untyped"),
    _list_of(
        'a list such as ["Shop.Worker", "Shop.Worker.total/1"]',
        _matching("", r"(?:[A-Z][\w.]*|:\w+)(?:\.\w+[?!]?/\d{1,3})?"),
    ),
)
_LINT = {
    "disable": _TEXTS,
    "severity": _TABLE,
    "ignore": _list_of("[[lint.ignore]] tables", _TABLE),
}
_IGNORE = dict.fromkeys(("code", "worker", "path", "reason"), _TEXT)
_SEVERITY = _matching('"error", "warning" or "info"', "|".join(Severity))


def parse_config(text: str) -> Config:
    """Raises Refusal, naming the key, for anything that is not understood."""
    import tomllib  # on demand, since most applications have no such file

    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{FILE_NAME} is not valid TOML: {error}") from None
    _check_keys(document, _TOP_LEVEL, "")
    for table, kind in _ENTRIES.items():
        _check_entries(document.get(table, {}), kind, table)
    for module, options in document.get("workers", {}).items():
        _check_keys(options, _WORKER, f'workers."{module}".')
    overrides = tuple(_overrides(document.pop("lint", {}), text))
    functions = document.pop("functions", {})
    _check_keys(functions, _FUNCTIONS, "functions.")
    document["untyped"] = functions.get("untyped", [])
    document["ports"] = functions.get("port", [])
    document["translated"] = functions.get("translate", [])
    if both := sorted({*document["ports"]}.intersection(document["translated"])):
        raise Refusal(f"{FILE_NAME}: `{both[0]}` is under both `functions.port` and `translate`")
    lists: dict[str, Any] = {
        key: tuple(value) for key, value in document.items() if isinstance(value, list)
    }
    return Config(**document | lists, overrides=overrides, text=text)


def _check_keys(table: dict[str, Any], kinds: dict[str, _Kind], prefix: str) -> None:
    for key, value in table.items():
        if key in kinds:
            _check(prefix + key, value, kinds[key])
        elif not prefix.startswith("workers") or not isinstance(value, dict):
            import difflib

            close = difflib.get_close_matches(key, kinds, 1)
            hint = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(kinds)}"
            raise Refusal(f"{FILE_NAME}: unknown key `{prefix}{key}`; {hint}")
        else:
            raise Refusal(f"{FILE_NAME}: unknown key `{prefix}{key}`; put module names in quotes")


def _check_entries(table: dict[str, Any], kind: _Kind, name: str) -> None:
    for key, value in table.items():
        if isinstance(value, dict) and not kind.accepts(value) and name != "values":
            raise Refusal(f"{FILE_NAME}: `{name}.{key}` is a table; put a name with dots in quotes")
        _check(f'{name}."{key}"', value, kind)


def _check(name: str, value: object, kind: _Kind) -> None:
    if not kind.accepts(value):
        raise Refusal(f"{FILE_NAME}: `{name}` must be {kind.description}, not {value!r}")


def _overrides(lint: dict[str, Any], text: str) -> Iterator[Override]:
    _check_keys(lint, _LINT, "lint.")
    _check_entries(lint.get("severity", {}), _SEVERITY, "lint.severity")
    for code in lint.get("disable", []):
        yield Override(_span_of(text, code), code=code)
    for code, severity in lint.get("severity", {}).items():
        yield Override(_span_of(text, code), Severity(severity), code)
    for ignore in lint.get("ignore", []):
        _check_keys(ignore, _IGNORE, "lint.ignore.")
        code, worker, path = map(ignore.get, ("code", "worker", "path"))
        if not (code or worker or path):
            raise Refusal(f"{FILE_NAME}: each [[lint.ignore]] needs a `code`, `worker` or `path`")
        yield Override(_span_of(text, path or worker or code), code=code, worker=worker, path=path)


def _span_of(text: str, word: str) -> Span:
    """The first line that holds `word`, since the TOML reader gives no positions."""
    found = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text)
    line = text.count("\n", 0, found.start() if found else 0) + 1
    return Span(FILE_NAME, line, line)

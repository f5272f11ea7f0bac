"""Marks the text in configured values that may be secret, so that no output copies it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from oban2ojs.elixir import values as v
from oban2ojs.elixir.supplied import Supplied
from oban2ojs.model import secrets
from oban2ojs.model import terms as t
from oban2ojs.model.naming import fingerprint, snake
from oban2ojs.model.source import SourceFile, parts_of

# The application or a cron entry's worker, then each key or position on the way to a value.
Path = tuple[str | int, ...]

# Oban stores these with the job, and shows them on its dashboard.
_JOB_DATA = frozenset({"args", "meta", "tags"})
_HEADER_NAME = re.compile(r"[A-Za-z]{1,14}(-[A-Za-z]{1,14}){0,4}")


class Withholding:
    def __init__(self, files: Mapping[str, SourceFile], supplied: Supplied) -> None:
        self._files = files
        self._supplied = supplied
        self._paths: dict[str, Path] = {}

    def variable(self, path: Path) -> str:
        """The environment variable that stands in for a setting."""
        name = _name(path)
        is_own = self._paths.setdefault(name, path) == path
        return name if is_own else f"{name}_{fingerprint(repr(path)).upper()}"

    def is_listed(self, path: Path) -> bool:
        listed = self._supplied.public_settings
        names = (_name(path[:length]) for length in range(1, len(path) + 1))
        return bool(listed) and any(fnmatchcase(name, one) for name in names for one in listed)

    def may_copy(self, text: str, path: Path, *, vouched: bool = False, also: str = "") -> bool:
        """`also` is another name for the text, such as the variable whose default it is."""
        keys = keys_of(path)
        if self.is_listed(path) or text in self._supplied_texts():
            return True
        if isinstance(text, v.Withheld) or not secrets.is_harmless(text, [also], vouched=True):
            return False
        if vouched or not _JOB_DATA.isdisjoint(keys) or secrets.is_harmless(text, [also]):
            return secrets.is_harmless(text, keys, vouched=True)
        return secrets.is_harmless(text, keys) or (
            secrets.is_harmless(text, keys, vouched=True) and self._is_in_code(text)
        )

    def _supplied_texts(self) -> list[object]:
        supplied = self._supplied
        return [*supplied.variables.values(), *parts_of(list(supplied.expressions.values()), str)]

    def _is_in_code(self, text: str) -> bool:
        literal = f'"{text}"'.encode(errors="surrogateescape")
        files = self._files.values()
        return any(literal in file.data for file in files if file.path.endswith(".ex"))

    def marked(self, value: v.Value, path: Path, term: t.Term) -> v.Value:
        """The value with each text that may not be copied as `Withheld`."""
        return _Marker(self, term).mark(value, path) if v.is_small(value) else value


def _name(path: Path) -> str:
    return snake("_".join(map(str, path))).upper()


def keys_of(path: Path) -> list[str]:
    return [key for key in path[1:] if isinstance(key, str)]


def inside(path: Path, key: v.Value, position: int) -> Path:
    """The path to what a pair or a map holds under `key`. A key that is secret goes by position."""
    if isinstance(key, v.Atom):
        return (*path, key.name.removeprefix("Elixir."))
    return (*path, key if type(key) is str else position)


class _Marker:
    def __init__(self, rules: Withholding, term: t.Term) -> None:
        self._rules = rules
        self._term = term
        # Alternatives share their common parts, and are compared by that.
        self._done: dict[tuple[int, Path], v.Value] = {}

    def mark(self, value: v.Value, path: Path) -> v.Value:
        if (id(value), path) not in self._done:
            self._done[id(value), path] = self._mark(value, path)
        return self._done[id(value), path]

    def _mark(self, value: v.Value, path: Path) -> v.Value:
        match value:
            case str():
                return self._text(value, path)
            case int() if type(value) is int and secrets.is_secret_number(value, keys_of(path)):
                if not self._rules.is_listed(path):
                    return v.WithheldNumber(value, self._rules.variable(path))
            case v.Charlist():
                text = "".join(chr(code) for code in value if isinstance(code, int))
                is_harmless = self._rules.may_copy(text, path)
                return value if is_harmless else v.Runtime(self._term)
            case list():
                return [self._item(item, path, place) for place, item in enumerate(value, 1)]
            case tuple():
                return self._tuple(value, path)
            case dict():
                keys = [self._key(key, path, place) for place, key in enumerate(value, 1)]
                return {
                    key: self.mark(item, inside(path, key, place))
                    for place, (key, item) in enumerate(zip(keys, value.values(), strict=True), 1)
                }
            case v.Choice(options, term, condition):
                return v.Choice(tuple(self.mark(one, path) for one in options), term, condition)
            case v.Some(item, condition):
                return v.Some(self.mark(item, path), condition)
        return value

    def _text(self, text: str, path: Path) -> str:
        if isinstance(text, v.Withheld) or self._rules.may_copy(text, path):
            return text
        return v.Withheld(text, self._rules.variable(path))

    def _key(self, key: v.Value, path: Path, place: int) -> v.Value:
        if isinstance(key, str):
            # In a map of tokens to their owners, the keys are the secrets.
            is_public = secrets.is_harmless(key, (), vouched=True) or self._rules.is_listed(path)
            return key if is_public else v.Withheld(key, "")
        return self.mark(key, (*path, place, "key")) if isinstance(key, tuple) else key

    def _item(self, item: v.Value, path: Path, place: int) -> v.Value:
        match v.bare(item):
            case tuple((v.Atom(), _)) | tuple((str(), v.Atom(), _)):
                return self.mark(item, path)
            case tuple((str(name), _)) if _is_header(name, path):
                return self.mark(item, path)
        return self.mark(item, (*path, place))

    def _tuple(self, items: tuple[v.Value, ...], path: Path) -> v.Value:
        match items:
            case (str(schedule), v.Atom(name) as worker, options) if name.startswith("Elixir."):
                own = (name.removeprefix("Elixir."),)
                marked = [self.mark(schedule, (*own, "schedule")), worker, self.mark(options, own)]
            case (v.Atom() as key, item):
                marked = [key, self.mark(item, inside(path, key, 0))]
            case (str(name), item) if _is_header(name, path):
                marked = [name, self.mark(item, (*path, name))]
            case _:
                marked = [self.mark(item, (*path, place)) for place, item in enumerate(items, 1)]
        return v.placed(marked, items.term) if isinstance(items, v.PlacedTuple) else tuple(marked)


def _is_header(name: str, path: Path) -> bool:
    return str(path[-1]).endswith("headers") and _HEADER_NAME.fullmatch(name) is not None

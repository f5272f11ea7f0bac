"""Values that the user gives for what only the running application would know."""

from collections.abc import Iterable, Mapping

from oban2ojs.elixir import values as v
from oban2ojs.model.source import SourceFile


class Supplied:
    def __init__(self) -> None:
        self.variables: dict[str, str | None] = {}  # of the system's environment; None is unset
        self.expressions: dict[str, v.Value] = {}  # by source text, without its white space
        self.public_settings: tuple[str, ...] = ()
        self.harmless_macros: tuple[str, ...] = ()
        self.ports: tuple[str, ...] = ()  # the modules and functions that stay in Elixir
        self.translated: tuple[str, ...] = ()  # those that do not, whatever ports that leaves
        self.untyped: tuple[str, ...] = ()  # the modules and functions whose types are not inferred
        self.config_files: Mapping[str, bool] = {}  # whether each is loaded
        self._written: list[str] = []

    def give(self, variables: Mapping[str, str | bool], expressions: Mapping[str, object]) -> None:
        self.variables = {
            name: text if isinstance(text, str) else None for name, text in variables.items()
        }
        self.expressions = {_squeezed(text): _value(given) for text, given in expressions.items()}
        self._written = list(expressions)

    def in_place_of(self, found: v.Value, source: str) -> v.Value:
        """The value given for the expression `source`, unless the source itself decides it."""
        given = self.expressions.get(_squeezed(source), found)
        return found if given is found or v.is_known(found) else given

    def absent_from(self, files: Iterable[SourceFile]) -> set[str]:
        """The expressions that are written nowhere in the source."""
        texts = [b"".join(file.data.split()) for file in files] if self._written else []
        return {
            written
            for written in self._written
            if not any(_squeezed(written).encode() in text for text in texts)
        }


def _squeezed(source: str) -> str:
    return "".join(source.split())


def _value(given: object) -> v.Value:
    match given:
        case {"atom": str(name), **others} if not others:
            return v.atom(name)
        case {"module": str(name), **others} if not others:
            return v.module_atom(name)
        case {"tuple": list(items), **others} if not others:
            return tuple(map(_value, items))
        case {"map": dict(pairs), **others} if not others:
            return {key: _value(item) for key, item in pairs.items()}
        case dict():
            return [(v.Atom(key), _value(item)) for key, item in given.items()]
        case list():
            return [_value(item) for item in given]
    return given

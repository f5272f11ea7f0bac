"""Source files, places in them, and values that could not be worked out."""

from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A piece of one file. Lines count from 1; offsets count bytes of the file as stored."""

    file: str
    line: int
    end_line: int = 0
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Unknown:
    """A value that only the running application knows. It never turns into a default."""

    source: str
    span: Span

    @property
    def text(self) -> str:
        """The source on one line."""
        return " ".join(self.source.split())


@dataclass(frozen=True, slots=True)
class Secret:
    """Text from the configuration that no output may hold. It is read from the environment."""

    variable: str
    text: str = field(repr=False, compare=False)  # only to tell two secrets apart
    is_integer: bool = False

    @property
    def source(self) -> str:
        return f"${self.variable}"


Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
# JSON with run-time values at any depth.
PartialJson: TypeAlias = "_Leaf | list[PartialJson] | dict[str, PartialJson]"
_Leaf: TypeAlias = bool | int | float | str | Unknown | Secret | None
_Kind = TypeVar("_Kind")


def unknowns_in(value: object) -> list[Unknown]:
    """The run-time values at any depth of a JSON-like value."""
    return parts_of(value, Unknown)


def parts_of(value: object, kind: type[_Kind]) -> list[_Kind]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [part for item in value for part in parts_of(item, kind)]
    return [value] if isinstance(value, kind) else []


@dataclass(frozen=True, slots=True)
class SourceFile:
    path: str  # relative to the scanned root, with forward slashes
    data: bytes

    def lines(self, first: int, last: int) -> list[str]:
        """The text of lines `first` to `last`, for quoting."""
        wanted = self.data.split(b"\n", last)[first - 1 : last]
        return [line.decode("utf-8-sig", "replace").rstrip("\r") for line in wanted]


@dataclass(frozen=True, slots=True)
class Sources:
    """The Elixir files under the path that the user named."""

    name: str  # of the folder or file, for projects with no mix.exs
    files: tuple[SourceFile, ...]
    test_files: tuple[SourceFile, ...] = ()  # looked at by lint, never converted
    unreadable: tuple[tuple[str, str], ...] = ()  # (path, cause)
    doctor_config: SourceFile | None = None  # .oban_doctor.exs
    lock_files: tuple[SourceFile, ...] = ()  # mix.lock
    bridged: bool = False  # they hold the bridge, or name its engine

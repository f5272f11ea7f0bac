"""What a checklist holds. Texts are plain, apart from code in backticks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

Level = Literal["low", "medium", "high"]


@dataclass(frozen=True, slots=True)
class Snippet:
    language: str
    text: str


@dataclass(frozen=True, slots=True)
class Item:
    # Ticks are kept by key, so it holds nothing that changes when code moves.
    key: str
    text: str
    snippets: tuple[Snippet, ...] = ()
    verified: bool | None = None  # None: only the user can tell


@dataclass(frozen=True, slots=True)
class Phase:
    title: str
    introduction: str
    items: tuple[Item, ...]


@dataclass(frozen=True, slots=True)
class Rating:
    effort: Level
    risk: Level
    risks: tuple[str, ...]
    rank: tuple[int, int]  # lower moves first


@dataclass(frozen=True, slots=True)
class WorkerPage:
    module: str
    anchor: str
    queue: str
    summary: str
    rating: Rating
    ready: bool
    waits_for: str
    facts: dict[str, list[str]]  # by heading
    items: tuple[Item, ...]
    references: dict[str, Snippet]  # by heading


@dataclass(frozen=True, slots=True)
class Checklist:
    name: str
    summary: str
    phases: tuple[Phase, ...]
    workers: tuple[WorkerPage, ...]  # in the order to move them
    edges: tuple[tuple[str, str], ...]  # a worker, and one that it enqueues

    def items(self) -> Iterator[Item]:
        for phase in self.phases:
            yield from phase.items
        for worker in self.workers:
            yield from worker.items


def item_key(*parts: str) -> str:
    """Safe inside an HTML comment, which may hold neither `>` nor `--`."""
    return ":".join(quote(part, errors="replace").replace("--", "-%2D") for part in parts)

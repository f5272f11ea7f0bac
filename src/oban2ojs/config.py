"""`oban2ojs.toml`."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Config:
    types: dict[str, str] = field(default_factory=dict)  # worker module to job type
    queues: dict[str, str] = field(default_factory=dict)  # Oban queue to OJS queue
    priorities: tuple[int, ...] = tuple(3 - level for level in range(10))
    exclude: tuple[str, ...] = ()
    package: str | None = None

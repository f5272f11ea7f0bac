"""Worker modules to OJS job types."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from oban2ojs.model.findings import Note
from oban2ojs.model.naming import distinct, fingerprint, snake
from oban2ojs.model.oban import Worker

_LONGEST = 255


def job_type(module: str) -> str:
    """The whole module name in snake case, so that adding a worker renames no other."""
    segments = map(snake, module.split("."))
    name = ".".join(part if part[:1].isalpha() else f"x{part}" for part in segments)
    return name if len(name) < _LONGEST - 8 else f"{name[: _LONGEST - 16]}x{fingerprint(module)}"


def name_job_types(workers: Sequence[Worker], chosen: Mapping[str, str]) -> dict[str, str]:
    modules = (worker.module for worker in workers)
    return distinct(modules, lambda module: chosen.get(module) or job_type(module), "_")


def collisions(
    workers: Sequence[Worker], chosen: Mapping[str, str], types: Mapping[str, str]
) -> Iterator[Note]:
    wanted = {module: chosen.get(module) or job_type(module) for module in types}
    claims = Counter(wanted.values())
    for worker in workers:
        if claims[name := wanted[worker.module]] > 1:
            message = (
                f"{worker.module} and another worker both map to the job type {name}; "
                f"this one is {types[worker.module]} until you name it"
            )
            yield Note("name_collision", worker.span, message, worker.module)

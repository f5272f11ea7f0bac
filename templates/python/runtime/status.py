"""`status`: for each job type, what is translated, written and still to write."""

from collections import Counter
from collections.abc import Iterator

from .project import Project, Standing
from .server import Record


def report(project: Project) -> Record:
    standings = {one.policy.type: one.standing() for one in project.job_types}
    rows = [_row(name, standings[name]) for name in sorted(standings)]
    return {"job_types": rows, "next_port": _next_port(list(standings.values()))}


def _row(name: str, standing: Standing) -> Record:
    runs = "with_elixir" if standing.in_elixir or standing.whole else "alone"
    return {
        "type": name,
        "ready": not standing.waits_for,
        "waits_for": standing.waits_for,
        "runs": "blocked" if standing.waits_for else runs,
        "translated": standing.needs.translated,
        "written": standing.needs.written,
        "in_elixir": standing.in_elixir,
        "whole": standing.whole,
    }


def _next_port(standings: list[Standing]) -> Record | None:
    """The port that frees the most job types, and of those the one that most of them need."""
    users, freed = Counter[str](), Counter[str]()
    for needs in (standing.needs for standing in standings):
        users.update(needs.stubs)
        freed.update(needs.stubs if len(needs.left) == 1 else ())
    best = min(users, key=lambda port: (-freed[port], -users[port], port), default=None)
    return {"port": best, "frees": freed[best], "needed_by": users[best]} if best else None


def lines(found: Record) -> Iterator[str]:
    rows = found["job_types"]
    for row in rows:
        yield f"{row['type']}: {'ready' if row['ready'] else 'waits for'}"
        yield from (f"    {item}" for item in row["waits_for"])
        yield from (f"  runs whole in Elixir, since {why}" for why in row["whole"])
        for title in ("translated", "written", "in Elixir"):
            if items := row[title.lower().replace(" ", "_")]:
                yield f"  {title}: {', '.join(items)}"
    if best := found["next_port"]:
        yield "write {port} next: it frees {frees} of the {needed_by} that need it".format(**best)
    yield f"{sum(row['ready'] for row in rows)} of {len(rows)} job types can run"

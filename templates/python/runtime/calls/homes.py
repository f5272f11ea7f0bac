"""Decides what of a job type runs here and what in the application."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..project import Needs, Standing


@dataclass(frozen=True)
class Facts:
    """What the conversion found out about one worker."""

    entries: list[str]  # what Elixir calls to run it whole: `perform`, then any `timeout`
    has_holes: bool
    whole: Mapping[str, str]  # the ports that only the worker's own Elixir can call, and why
    shared: list[dict[str, Any]]  # each a `state`, and the `ports` that share it


@cache
def _all_facts() -> dict[str, Facts]:
    written = json.loads(Path(__file__).with_name("workers.json").read_bytes())
    return {worker: Facts(**facts) for worker, facts in written.items()}


def facts_of(worker: str) -> Facts:
    return _all_facts().get(worker) or Facts([], False, {}, [])


def names(needs: Needs, facts: Facts) -> list[str]:
    """What the application may be asked for. Nothing, for a job type that runs alone."""
    parts = [*needs.stubs, *needs.settings]
    return [*parts, *facts.entries] if parts or (needs.holes and facts.has_holes) else []


def standing(needs: Needs, facts: Facts, obstacles: Mapping[str, str | None]) -> Standing:
    """`obstacles` are the application's answer about `names`."""
    parts = [*needs.stubs, *needs.settings]
    reasons = {name: why for name in parts if (why := facts.whole.get(name) or obstacles.get(name))}
    whole = [f"{name} {why}" for name, why in reasons.items()]
    whole += [f"{hole} is not translated" for hole in needs.holes if facts.has_holes]
    if whole and facts.entries:
        return Standing(needs, list(_not_offered(facts.entries, obstacles)), parts, whole)
    refusals = [
        *_not_offered(parts, obstacles),
        *(f"{name}, which {reasons[name]}" for name in reasons),
    ]
    waits_for = [*needs.holes, *needs.unfinished, *refusals, *splits(needs, facts)]
    return Standing(needs, sorted(waits_for), parts)


def _not_offered(wanted: list[str], obstacles: Mapping[str, str | None]) -> Iterator[str]:
    for name in wanted:
        if obstacles.get(name, "") is None:
            yield f"{name}, which the application does not offer; convert and deploy its bridge"


def splits(needs: Needs, facts: Facts) -> dict[str, list[str]]:
    """The state that would span two homes, and the written ports that take part in it."""
    found = {}
    for state, ports in ((one["state"], one["ports"]) for one in facts.shared):
        written = [port for port in ports if port in needs.written]
        left = [port for port in ports if port in needs.stubs]
        if written and left:
            verb = "shares" if len(left) == 1 else "share"
            found[f"{', '.join(left)}, which {verb} {state} with the written {written[0]}"] = (
                written
            )
    return found

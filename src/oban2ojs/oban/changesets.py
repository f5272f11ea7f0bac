"""The values that job-building code works with, as the evaluator holds them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from oban2ojs.elixir import values as v
from oban2ojs.model import terms as t
from oban2ojs.oban.graphs import Graph
from oban2ojs.oban.options import Written


@dataclass(frozen=True, slots=True)
class Changeset:
    worker: v.Value
    args: v.Value
    options: Written
    term: t.Term
    own: Written = field(default_factory=Written)  # the options that the call itself gives


@dataclass(frozen=True, slots=True)
class PerhapsChangeset(v.Runtime):
    """What `new` gives for a module that is computed, or whose source is not here."""

    changeset: Changeset


@dataclass(frozen=True, slots=True)
class Multi(v.Runtime):
    """An `Ecto.Multi`, as its last operation. The earlier ones are that one's first argument."""

    operation: str
    args: Sequence[v.Value] = field(compare=False)

    def changes(self) -> dict[v.Value, v.Value]:
        """What a later step's function receives."""
        earlier = self.args[0] if self.args else None
        unknown = v.Runtime(self.term)
        changes = (
            earlier.changes() if isinstance(earlier, Multi) else v.make_map([unknown], self.term)
        )
        match self.operation, list(self.args)[1:]:
            case "put", [key, value] if v.is_key(key):
                changes[key] = value
            case "run", [key, v.Function(run)] if v.is_key(key):
                results = v.options(run([unknown, dict(changes)]))
                found = [
                    one[1] for one in results if isinstance(one, tuple) and one[:-1] == (v.OK,)
                ]
                changes[key] = v.either([*found, unknown], self.term)
        return changes


def changed(value: v.Value, name: str, args: list[v.Value], term: t.Term) -> v.Value:
    """A changeset after a function of `Ecto.Changeset`."""
    if not isinstance(value, Changeset) or name.startswith(("get_", "fetch_", "apply_")):
        return v.Runtime(term)
    if name.startswith("validate_") or name.endswith("_constraint"):
        return value
    changes: v.Value = v.Runtime(term)
    if name in ("put_change", "force_change") and len(args) == 2:
        changes = [tuple(args)]
    elif name == "change" and len(args) == 1:
        changes = v.elements(args[0], term)
    added = Written.of(changes, term)
    return replace(
        value,
        worker=added.values.get("worker", value.worker),
        args=added.values.get("args", value.args),
        options=value.options.merged(added),
    )


def parts(value: v.Value, depth: int = 4) -> Iterator[v.Value]:
    """The single things that a value may be or hold as a list."""
    for option in v.options(value):
        if not isinstance(option, list):
            yield option
        elif depth:
            for item in option:
                yield from parts(v.bare(item), depth - 1)


def carries_jobs(value: v.Value) -> bool:
    return any(isinstance(part, Changeset | Graph) for part in parts(value))


def changesets_in(value: v.Value, *, certain: bool = False) -> list[Changeset]:
    """Every changeset that the value may be or hold. `certain` leaves out what only looks so."""
    found: list[Changeset] = []
    for part in parts(value):
        if isinstance(part, Changeset):
            found.append(part)
        elif isinstance(part, PerhapsChangeset) and not certain:
            found.append(part.changeset)
        elif isinstance(part, Graph):
            found += changesets_in([step.changeset for step in part.steps], certain=certain)
        elif isinstance(part, dict) and part.get(v.STRUCT) == v.module_atom("Oban.Job"):
            found += _of_struct(part)
        elif isinstance(part, dict) and v.Atom("changesets") in part:
            found += changesets_in(part[v.Atom("changesets")], certain=certain)
    return found


def _of_struct(job: dict[v.Value, v.Value]) -> list[Changeset]:
    """`%Oban.Job{...}` written out, which Ecto inserts with none of the worker's options."""
    origin = job.get(v.OTHER_KEYS)
    if not isinstance(origin, v.Runtime) or v.Atom("worker") not in job:
        return []
    fields = [pair for pair in job.items() if pair[0] not in (v.STRUCT, v.OTHER_KEYS)]
    options = Written.of(fields, origin.term)
    return [
        Changeset(
            job[v.Atom("worker")], job.get(v.Atom("args"), origin), options, origin.term, options
        )
    ]

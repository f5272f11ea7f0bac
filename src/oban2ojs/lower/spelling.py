"""Names for what the Elixir leaves unnamed, and ASCII spellings of the names it gives."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import count

from oban2ojs import ir
from oban2ojs.model import terms as t
from oban2ojs.model.naming import snake

# No Elixir variable starts with this, so it marks those that the translation introduces.
SYNTHETIC = "&"
VALUE = "value"

_LONGEST = 60
_QUESTION_WORDS = ("is_", "has_", "can_", "should_", "needs_", "was_", "are_")
_VERBS = (
    "get_", "fetch_", "build_", "load_", "list_", "find_", "make_", "compute_", "calculate_",
    "read_", "to_", "create_", "generate_", "extract_", "new_",
)  # fmt: skip
_RESULTS = {
    "all": "rows",
    "chunk_every": "chunks",
    "count": "total",
    "filter": "filtered",
    "flat_map": "flattened",
    "group_by": "groups",
    "inspect": "shown",
    "into": "collected",
    "join": "joined",
    "keys": "keys",
    "length": "size",
    "map": "mapped",
    "merge": "merged",
    "preload": "loaded",
    "put": "updated",
    "reject": "kept",
    "sort": "ordered",
    "sort_by": "ordered",
    "split": "parts",
    "stream": "rows",
    "uniq": "unique",
    "uniq_by": "unique",
    "utc_now": "now",
    "utc_today": "today",
    "values": "values",
    "with_index": "numbered",
}


@cache
def identifier(name: str) -> str:
    """`valid?` as `is_valid`, `get!` as `get_or_raise`. Two names may come out alike."""
    plain = snake(name)[:_LONGEST].rstrip("_") or VALUE
    if name.endswith("?") and not plain.startswith(_QUESTION_WORDS):
        return f"is_{plain}"
    if name.endswith("!"):
        plain += "_or_raise"
    return plain if plain[0].isalpha() else f"{VALUE}_{plain}"


def unique(name: str, taken: Container[str], *preferred: str) -> str:
    """`name` if it is free, else the first free one of `preferred`, else a numbered one."""
    for candidate in (name, *preferred):
        if candidate not in taken:
            return candidate
    return next(f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in taken)


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in names:
        chosen.append(unique(name, chosen, f"other_{name}"))
    return tuple(chosen)


def last_part(module: str) -> str:
    return identifier(module.rpartition(".")[2])


def singular(name: str) -> str:
    """A name for one element of the collection called `name`."""
    if name.endswith("ies") and len(name) > 4:
        return name[:-3] + "y"
    if name.endswith(("sses", "ches", "xes")):
        return name[:-2]
    if name.endswith("s") and not name.endswith(("ss", "us", "is")) and len(name) > 2:
        return name[:-1]
    return "item"


def describe(value: ir.Expr) -> str:
    """A name for a variable that holds this value."""
    match value:
        case ir.Var(name=name) | ir.Constant(name=name):
            return name
        case ir.Field(name=name) | ir.JobField(name=name):
            return identifier(name)
        case ir.JobStruct():
            return "job"
        case ir.NewJob():
            return "new_job"
        case ir.Interpolation():
            return "message"
        case ir.Atom(name) if name.startswith("Elixir."):
            return "module"
        case ir.Closure():
            return "callback"
        case ir.ListOf(items=(ir.TupleOf((ir.Atom(), _)), *_)):
            return "options"
        case ir.LibraryCall(
            (_, "get" | "fetch!" | "get_env" | "fetch_env!", _),
            (_, ir.Atom(key) | ir.Literal(str(key)), *_),
        ):
            return last_part(key)
        case ir.Call(target) | ir.PortCall(target) | ir.LibraryCall(target):
            return _result_of(target.name.rstrip("!?"))
    return VALUE


def _result_of(function: str) -> str:
    if "_query_" in function or function.startswith("all_"):
        return "rows"
    for verb in _VERBS:
        if function.startswith(verb) and function != f"{verb}by":
            return identifier(function.removeprefix(verb).partition("_by_")[0])
    return _RESULTS.get(function, "result")


def parameter(patterns: Sequence[t.Term], fallback: str = VALUE) -> ir.Var:
    """A variable for the argument that these patterns, one from each clause, are matched on."""
    names = [name for pattern in patterns for name in whole_names(pattern) if name != "_"]
    if read := [name for name in names if not name.startswith("_")]:
        return variable(read[0])
    for pattern in patterns:
        if isinstance(pattern, t.Map) and isinstance(pattern.struct, t.Alias):
            names.append(last_part(pattern.struct.name))
    return ir.Var(identifier(names[0] if names else fallback), synthetic=True)


def variable(name: str) -> ir.Var:
    return ir.Var(identifier(name), synthetic=name.startswith(SYNTHETIC))


def whole_names(pattern: t.Term) -> list[str]:
    """The variables that a pattern binds to the whole value."""
    match pattern:
        case t.Var(name) if name != "__MODULE__":
            return [name]
        case t.Binary("=", left, right):
            return whole_names(right) + whole_names(left)
    return []

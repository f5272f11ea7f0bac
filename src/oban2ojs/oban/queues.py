"""An instance's queues and their limits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Queue
from oban2ojs.model.source import Unknown
from oban2ojs.oban.facts import term_of, unknown

_READ_OPTIONS = {"limit", "local_limit", "paused"}


def read_queues(
    index: Index, entries: Iterable[v.Value], limits: Mapping[str, int], decider: t.Term
) -> tuple[tuple[Queue, ...], Unknown | None]:
    """The queues that are named, and what may add others.

    `limits` are the user's own, and `decider` is the test that chooses among a queue's versions.
    """
    versions: dict[str, list[tuple[v.Value, ...]]] = {}
    others = None
    for pair in (pair for entry in entries for pair in v.options(v.bare(entry))):
        if isinstance(pair, tuple) and isinstance(key := v.key_of(pair), v.Atom):
            versions.setdefault(key.name, []).append(pair)
        elif v.truth(pair) is not False:
            others = others or unknown(index, pair, decider)
    queues = []
    for name, pairs in versions.items():
        given = v.either([pair[1] for pair in pairs], decider) if pairs[1:] else pairs[0][1]
        queue = _queue(index, name, given, term_of(pairs[0], decider))
        queues.append(replace(queue, limit=limits.get(name, queue.limit)))
    return tuple(queues), others


def _queue(index: Index, name: str, given: v.Value, term: t.Term) -> Queue:
    options = v.each(given, lambda one: one if isinstance(one, list) else [(v.Atom("limit"), one)])

    def setting(key: str, default: v.Value) -> v.Value:
        return v.lookup(options, v.Atom(key), default, term)

    # Pro lets a queue have only a global limit, which then bounds each node too.
    global_limit = setting("global_limit", None)
    if isinstance(global_limit, list):
        global_limit = v.lookup(global_limit, v.Atom("allowed"), None, term)
    limit = setting("limit", setting("local_limit", global_limit))
    if isinstance(limit, v.Choice):
        limit = [*limit.options, v.Runtime(limit.condition)]  # so that the cause is named
    paused = setting("paused", False)
    keys = {key.name for key in map(v.key_of, v.elements(options, term)) if isinstance(key, v.Atom)}
    return Queue(
        name=name,
        limit=limit if v.is_integer(limit) and limit > 0 else unknown(index, limit, term),
        span=index.span(term),
        paused=paused if isinstance(paused, bool) else unknown(index, paused, term),
        extra_options=tuple(sorted(keys - _READ_OPTIONS)),
    )

"""The functions of a worker that translation starts from."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import partial

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, Module
from oban2ojs.elixir.walk import walk
from oban2ojs.lower import args_schema, functions, self_calls
from oban2ojs.lower.nodes import Untranslatable
from oban2ojs.lower.translation import Translation
from oban2ojs.lower.units import Unit
from oban2ojs.lower.unread_macros import unread_macros
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application, Worker

_BATCH_EVENTS = ("attempted", "cancelled", "completed", "discarded", "exhausted", "retryable")
_BATCH_CALLBACKS = [
    f"{prefix}_{event}" for prefix in ("batch", "handle") for event in _BATCH_EVENTS
]
_OBAN_CALLS = frozenset({"perform", "process", "timeout", "backoff", "new", *_BATCH_CALLBACKS})
_ENQUEUEING = frozenset({"insert", "insert!", "insert_all", "new", "new_batch"})
_THE_JOB = (0,)
_PRO_GRAPHS = re.compile(rb"\b(?:Batch|Workflow)\.|\bfetch_recorded\b")


@dataclass(slots=True)
class Roots:
    perform: ir.Ref
    timeout: ir.Ref | None
    callbacks: list[ir.Ref]
    candidates: list[ir.Ref]  # public functions that may enqueue jobs

    @property
    def entries(self) -> list[ir.Ref]:
        """What the runtime calls."""
        return [self.perform, *filter(None, [self.timeout]), *self.callbacks]


def start(
    translation: Translation, app: Application, producers: Container[Function] | None = None
) -> dict[str, Roots]:
    """Lowers every worker and all that it reaches. `producers` are known from an earlier run."""
    workers = {translation.outside.unit(one.module): one for one in app.workers}
    refusals = {unit: _prepare(translation.index, unit, worker) for unit, worker in workers.items()}
    starts = {
        unit.name: _request(translation, unit, worker, refusals[unit], producers)
        for unit, worker in workers.items()
    }
    translation.finish()
    return starts


def _prepare(index: Index, unit: Unit, worker: Worker) -> str | None:
    """Reads what calls into this worker depend on. Returns why its entry cannot be translated."""
    module = unit.module
    if module is None or worker.callback is None or not module.function(*worker.callback):
        return "a worker whose perform/1 is not in sight"
    if "Chunk" in worker.uses:
        return "Oban Pro's Chunk, which gives process/1 a list of jobs"
    try:
        unit.args_schema = args_schema.read_schema(index, module)
    except Untranslatable as refusal:
        return refusal.what
    return None


def _request(
    translation: Translation,
    unit: Unit,
    worker: Worker,
    refusal: str | None,
    producers: Container[Function] | None,
) -> Roots:
    module = unit.module
    perform = _entry(translation, unit, worker, refusal)
    if module is None:
        return Roots(perform, None, [], [])
    timeout = module.functions.get(("timeout", 1))
    is_pro = ".Pro." in worker.uses
    callbacks = [module.functions.get((name, 1)) for name in _BATCH_CALLBACKS if is_pro]
    return Roots(
        perform,
        unit.request(timeout, _THE_JOB) if timeout else None,
        [unit.request(f, _THE_JOB) for f in callbacks if f is not None and not f.is_private],
        [
            unit.request(function)
            for function in _may_enqueue(module)
            if producers is None or function in producers
        ],
    )


def _entry(translation: Translation, unit: Unit, worker: Worker, refusal: str | None) -> ir.Ref:
    source = None
    if refusal:
        lower = partial(functions.untranslated_entry, refusal)
    else:
        assert unit.module and worker.callback
        source = unit.module.function(*worker.callback)
        assert source is not None
        is_kept = translation.outside.is_kept
        stays = is_kept(unit.name) or is_kept(ir.Ref(unit.name, *worker.callback))
        if stays and source.clauses and whole(translation.index, unit):
            adapt = functions.kept_entry
        elif source.arity == 1 and unit.args_schema is None:
            if unit.module.function(self_calls.NAME, 1) is None:
                unit.on_args = self_calls.on_args(source)
            if not unit.on_args:
                return unit.request(source, _THE_JOB)
            adapt = functions.lower_adapted
        else:
            adapt = functions.lower_adapted
        lower = partial(adapt, translation.outside, source, worker.callback[1])
    ref = unit.reserve("perform", 1, with_job=True)
    translation.add(unit, ref, source, lower)
    return ref


def whole(index: Index, unit: Unit) -> tuple[ir.Ref, ...]:
    """What Elixir calls to run a worker whole. Nothing where that takes Oban Pro's own code."""
    module, worker = unit.module, unit.worker
    assert worker is not None
    if ".Pro." in worker.uses and not _is_plain_pro(index, module, worker):
        return ()
    callback = worker.callback or ("perform", 1)
    if module and not module.function(*callback) and not unread_macros(index, module):
        return ()
    timeout = [("timeout", 1)] if module and ("timeout", 1) in module.functions else []
    return tuple(ir.Ref(unit.name, *signature) for signature in (callback, *timeout))


def _is_plain_pro(index: Index, module: Module | None, worker: Worker) -> bool:
    if not (module and worker.callback and worker.uses == "Oban.Pro.Worker"):
        return False
    needs_pro = worker.encrypted or worker.structured or worker.batch_callbacks
    return not needs_pro and not index.search(module.at, _PRO_GRAPHS)


def _may_enqueue(module: Module) -> list[Function]:
    """Looks only at the names that it calls, so other public functions need no lowering."""
    public = [f for f in module.functions.values() if f.kind == "def" and f.name not in _OBAN_CALLS]
    if not public:
        return []
    callers: dict[str, set[str]] = {}
    for function in module.functions.values():
        for clause in function.clauses if function.name not in _OBAN_CALLS else ():
            for term in (term for block in clause.blocks.values() for term in walk(block)):
                if isinstance(term, t.Call | t.FunctionRef):
                    callers.setdefault(term.name, set()).add(function.name)
    found, pending = set[str](), list(_ENQUEUEING)
    while pending:
        new = callers.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return [function for function in public if function.name in found]

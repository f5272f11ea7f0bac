"""Oban Pro's features that OJS has no counterpart for, each reported where it is used."""

import re
from collections.abc import Iterator, Mapping

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.sites import SiteFinder, target_of
from oban2ojs.elixir.walk import keywords
from oban2ojs.model import terms as t
from oban2ojs.model.findings import Note
from oban2ojs.oban.declarations import Declaration, Declarations
from oban2ojs.oban.graphs import WORKFLOW_MODULES
from oban2ojs.oban.job_evaluator import JobEvaluator
from oban2ojs.oban.options import USE_OPTIONS

_BATCH_EVENTS = ("attempted", "cancelled", "completed", "discarded", "exhausted", "retryable")
_HOOKS = ("before_new", "before_process", "after_process", "on_cancelled", "on_discarded")
_OPTIONS = {
    "encrypted": ("pro_encrypted", "has its args encrypted, and OJS would store them in clear"),
    "hooks": ("pro_hook", "lists `hooks`, which the generated worker does not call"),
    "chain": ("pro_chain", "runs its jobs one at a time by `chain`, and OJS does not"),
    "deadline": ("pro_deadline", "has a `deadline`, after which OJS would still run its jobs"),
}
_CHUNK = ("pro_chunk", "processes jobs in chunks, and OJS hands over one job at a time")
_MACROS = {
    "Oban.Pro.Chunk": _CHUNK,
    "Oban.Pro.Workers.Chunk": _CHUNK,
    "Oban.Pro.Workers.Chain": _OPTIONS["chain"],
}
_FEATURE_CALLS = re.compile(
    rb"Relay|DynamicCron|Cron\.|cascade|graft|attach_hook|add_workflow|context|ignore_"
)
_CRON_MODULES = ("Oban.Pro.Plugins.DynamicCron", "Oban.Pro.Cron")


def batch_callbacks(module: Module) -> tuple[str, ...]:
    """The callbacks that a worker defines, under their current or their older names."""
    names = (f"{prefix}_{event}" for event in _BATCH_EVENTS for prefix in ("batch", "handle"))
    return tuple(name for name in names if module.function(name, 1))


def worker_notes(
    index: Index, declaration: Declaration, options: Mapping[str, v.Value]
) -> Iterator[Note]:
    if not declaration.is_pro:
        return
    name, span = declaration.module.name, index.span(declaration.term)
    if special := _MACROS.get(declaration.macro):
        yield Note(special[0], span, f"{name} {special[1]}", name)
    for option, value in options.items():
        if v.truth(value) is False or value == [] or option in (*USE_OPTIONS, "recorded"):
            continue
        if option in _OPTIONS:
            yield Note(_OPTIONS[option][0], span, f"{name} {_OPTIONS[option][1]}", name)
        elif not special:
            yield Note(
                "pro_option", span, f"Pro's option `{option}` of {name} is not carried over", name
            )
    for (hook, arity), function in declaration.module.functions.items():
        if hook in _HOOKS and function.clauses and not function.is_private:
            message = f"{name} defines the hook `{hook}/{arity}`, which nothing will call"
            yield Note("pro_hook", index.span(function.clauses[0].at), message, name)


def application_notes(evaluator: JobEvaluator, declarations: Declarations) -> Iterator[Note]:
    index = evaluator.index
    for module in declarations.modules:
        if any(use.module == "Oban.Pro.Decorator" for use in module.uses):
            yield from _decorators(index, module)
    finder = SiteFinder(evaluator, _FEATURE_CALLS)
    for path in declarations.files:
        if b"Pro" not in index.files[path].data:
            continue
        for site in finder.in_file(path):
            target = target_of(evaluator, site)
            if target and (feature := _feature(target[0] or "", target[1], site.term)):
                worker = site.module.name if site.module.name in evaluator.workers else None
                message = f"`{target[0]}.{target[1]}` {feature[1]}"
                yield Note(feature[0], index.span(site.term), message, worker)


def _decorators(index: Index, module: Module) -> Iterator[Note]:
    for statement, _ in module.statements:
        if isinstance(statement, t.Attribute) and statement.name == "job":
            following = (one.name for one in module.clauses if one.at.start > statement.at.start)
            message = (
                f"`@job` makes `{module.name}.{next(following, '')}` a job with no worker module"
            )
            yield Note("pro_decorator", index.span(statement), message)


def _feature(module: str, name: str, call: t.Term) -> tuple[str, str] | None:
    if module == "Oban.Pro.Relay":
        return "pro_relay", "hands a job's result back to its caller, which OJS does not"
    if module in _CRON_MODULES and name in ("insert", "update", "delete"):
        return "runtime_schedule", "changes schedules while the application runs"
    if module == "Oban.Pro.Worker" and name == "attach_hook":
        return "pro_hook", "adds a hook to every Pro worker, which nothing will call"
    if module not in WORKFLOW_MODULES:
        return None
    if "cascade" in name:
        return "pro_cascade", "runs a function as a step, with no worker to convert"
    if "graft" in name:
        return "pro_graft", "adds steps to a workflow that is already running"
    if name in ("put_context", "add_workflow"):
        return "pro_option", "has no counterpart in an OJS workflow"
    last = call.args[-1] if isinstance(call, t.Call) and call.args else call
    if ignoring := [option for option in keywords(last) or () if option.startswith("ignore_")]:
        return "pro_option", f"is given `{ignoring[0]}`, which only translated code passes on"
    return None

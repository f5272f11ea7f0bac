"""Making and inserting jobs from translated code."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir.encoders import encoded_fields, lacks_encoder
from oban2ojs.elixir.walk import keywords
from oban2ojs.ir.facts import operands
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import FALSE, Untranslatable, keyword, library_call, module_atom
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t

_FACADE = frozenset({"insert", "insert!", "insert_all", "cancel_job"})
_WORKFLOW = {"new_workflow": "new", "add": "add"}


def injected(outside: Outside, b: Builder, module: str, call: t.Call) -> ir.Expr | None:
    """A call of a function that Oban gives a module, if this is one."""
    signature = (call.name, len(call.args))
    if worker := outside.workers.get(module):
        source = b.index.module(module)
        if signature == ("new", 1) and source and source.function("new", 2):
            args = (*call.args, t.List((), at=call.at))
            receiver = t.Atom(f"Elixir.{module}", at=call.at)
            return b.value(t.Call(receiver, "new", args, at=call.at))
        if call.name in ("new", "new_batch") and len(call.args) in (1, 2):
            return new_job(outside, b, module, b.values(call.args), batch=call.name == "new_batch")
        if call.name in _WORKFLOW and "Workflow" in worker.uses:
            return library_call("Oban.Pro.Workflow", _WORKFLOW[call.name], *b.values(call.args))
    elif (module, *signature) == ("Oban.Job", "new", 2):
        return _bare_job(outside, b, call)
    elif call.name in _FACADE and len(call.args) in (1, 2) and _is_facade(b, module):
        if outside.has_one_oban or call.name == "cancel_job":
            return library_call("Oban", call.name, *b.values(call.args))
        # The library takes an instance's name or options, but not both.
        if len(call.args) == 1:
            return library_call("Oban", call.name, module_atom(module), b.value(call.args[0]))
    return None


def new_job(
    outside: Outside, b: Builder, module: str, args: list[ir.Expr], *, batch: bool = False
) -> ir.Expr:
    _refuse_encrypted(outside, module)
    options = args[1] if len(args) == 2 else None
    if isinstance(options, ir.ListOf) and not options.items:
        options = None
    return ir.NewJob(module, _encodable(b, args[0]), options, batch)


def _encodable(b: Builder, args: ir.Expr) -> ir.Expr:
    """Refuses a struct whose encoder is code, since only derived ones are known at run time."""
    pending, seen = [args], set()
    while pending:
        if (value := b.frame.origin(pending.pop())) in seen:
            continue
        seen.add(value)
        match value:
            case ir.MapOf(entries, str(struct)):
                fields = encoded_fields(b.index, struct)
                if fields is None and not lacks_encoder(b.index, struct):
                    raise Untranslatable(f"%{struct}{{}} in a job's args, with its own encoder")
                kept = fields or ()
                pending += (item for key, item in entries if getattr(key, "name", "") in kept)
            case ir.Constant():
                pending.append(value.value)
            case ir.ListOf() | ir.MapOf() | ir.MapUpdate() | ir.TupleOf():
                pending += operands(value)
            case ir.LibraryCall(("Map", "put" | "put_new" | "merge", _)):
                pending += value.args
    return args


def _refuse_encrypted(outside: Outside, module: str | None) -> None:
    """`module` is None where it could be any worker."""
    for name, worker in outside.workers.items():
        if worker.encrypted and module in (None, name):
            raise Untranslatable(f"a job for {name}, whose args Oban Pro would have encrypted")


def _bare_job(outside: Outside, b: Builder, call: t.Call) -> ir.Expr:
    named = (keywords(call.args[1]) or {}).get("worker")
    _refuse_encrypted(outside, b.scope.resolve(named))
    args, options = b.values(call.args)
    return ir.NewJob(None, _encodable(b, args), options)


def _is_facade(b: Builder, module: str) -> bool:
    found = b.index.module(module)
    return found is not None and any(use.module == "Oban" for use in found.uses)


def through_repo(b: Builder, target: ir.Ref, args: list[ir.Expr]) -> ir.Expr | None:
    """A new job given straight to the repo, which stores it without looking for duplicates."""
    if not target.module.endswith("Repo") or target[1:] not in (("insert", 1), ("insert!", 1)):
        return None
    job = args[0]
    if not isinstance(job, ir.NewJob) or job.batch:
        return None
    options: ir.Expr = ir.ListOf((keyword("unique", FALSE),))
    if job.options is not None:
        options = library_call("Keyword", "put", job.options, ir.Atom("unique"), FALSE)
    return library_call("Oban", target.name, ir.NewJob(job.worker, job.args, options))

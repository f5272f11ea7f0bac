"""Turns the clauses of one function into one body."""

from __future__ import annotations

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, FunctionClause
from oban2ojs.lower import calls, comments, matching, spelling
from oban2ojs.lower.builder import Builder, Frame
from oban2ojs.lower.destination import TAIL
from oban2ojs.lower.excerpts import quote
from oban2ojs.lower.nodes import atom, no_clause
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.units import Request
from oban2ojs.model import terms as t
from oban2ojs.model.source import Span
from oban2ojs.passes import limits
from oban2ojs.passes.dead_code import without_dead_code
from oban2ojs.passes.names import name_variables


def lower(request: Request, frame: Frame) -> ir.Function:
    source = request.source
    names = request.names or (spelling.VALUE,) * source.arity
    params = tuple(
        spelling.parameter(
            [clause.params[position] for clause in source.clauses],
            "job" if position in request.with_job else names[position],
        )
        for position in range(source.arity)
    )
    subjects: list[ir.Var | ir.JobStruct] = list(params)
    for position in request.with_job:
        params[position].kind = ir.Kind.JOB
        subjects[position] = ir.JobStruct(params[position])
    return _function(frame, source, params, subjects)


def lower_adapted(outside: Outside, source: Function, arity: int, frame: Frame) -> ir.Function:
    """An entry that takes more than the job, takes it cast to an `args_schema`, or hands it on."""
    job = given = ir.Var("job", ir.Kind.JOB)
    preamble: list[ir.Statement] = []
    if frame.unit.args_schema is not None:
        given = ir.Var("job", ir.Kind.JOB)
        preamble.append(ir.Assign(given, ir.CastJob(job)))
    args: list[matching.Subject | ir.JobStruct] = [ir.JobStruct(given)]
    if arity == 2:
        args.insert(0, ir.JobField(given, "args"))
    if (arity == source.arity and not frame.unit.on_args) or not source.clauses:
        return _function(frame, source, (job,), args, *preamble)
    b = Builder(frame, source.clauses[0].scope)
    b.emit(*preamble)
    b.finish(calls.translated(outside, b, source, args), TAIL)
    body, _ = without_dead_code((*b.frame.opening(), *b.out), (job,))
    name_variables((job,), body)
    return ir.Function(frame.ref, "", (job,), body, _span(b.index, source), public=True)


def kept_entry(outside: Outside, source: Function, arity: int, frame: Frame) -> ir.Function:
    """An entry that only calls the worker's own, as a port."""
    job = ir.Var("job", ir.Kind.JOB)
    args: list[ir.Expr] = [ir.JobField(job, "args"), ir.JobStruct(job)]
    ref, place = ir.Ref(source.module, source.name, arity), t.Term(at=source.clauses[0].at)
    call = outside.ports.call(None, ref, args[-arity:], place, ("args", "job")[-arity:])
    body, _ = without_dead_code((ir.Return(call),), (job,))
    return ir.Function(frame.ref, "", (job,), body, _span(frame.index, source), public=True)


def untranslated_entry(what: str, frame: Frame) -> ir.Function:
    span = frame.unit.span
    body = (ir.Return(ir.Hole(what, "", span)),)
    return ir.Function(frame.ref, "", (ir.Var("job", ir.Kind.JOB),), body, span, public=True)


def _function(
    frame: Frame,
    source: Function,
    params: tuple[ir.Var, ...],
    subjects: Sequence[matching.Subject | ir.JobStruct],
    *preamble: ir.Statement,
) -> ir.Function:
    index, unit, ref = frame.index, frame.unit, frame.ref
    span = _span(index, source) if source.clauses else unit.span
    remarks = [comments.above(index, clause.at) for clause in source.clauses]
    doc = source.doc or ""
    if len(remarks) == 1 and not doc:
        doc = "\n".join(line.text for line in remarks[0])
        remarks = [[]]

    refusal, inside = None, []
    if source.clauses:
        b = Builder(frame, source.clauses[0].scope)
        b.emit(*preamble)
        arms = [
            _arm(frame, clause, above)
            for clause, above in zip(source.clauses, remarks, strict=True)
        ]
        matching.dispatch(b, subjects, arms, no_clause(source))
        body, _ = without_dead_code((*frame.opening(), *b.out), params)
        refusal = limits.exceeded(body)
        inside = list(body)
    if source.condition or not source.clauses:
        refusal = f"{ref.name}/{ref.arity}, whose clauses depend on a test at compile time"
    if refusal:
        text = "\n\n".join(quote(index, clause.at) for clause in source.clauses)
        body = (ir.Return(ir.Hole(refusal, text, span, inside)),)
    if unit.wrappers:
        is_entry = source.name in ("perform", "process")
        body = (*map(ir.Evaluate, unit.wrappers.holes(source, is_entry)), *body)
    loops = name_variables(params, body)
    defaults = _constant_defaults(source) if len(params) == source.arity else ()
    return ir.Function(ref, "", params, body, span, defaults, doc, not source.is_private, loops)


def _arm(frame: Frame, clause: FunctionClause, above: list[ir.Comment]) -> matching.Arm:
    def body(b: Builder) -> None:
        b.emit(*above)
        b.deliver(t.Call(None, "try", (), clause.blocks, at=clause.at), TAIL)

    remarks = comments.Comments(frame.index, clause.at)
    return matching.Arm(Builder(frame, clause.scope, remarks), clause.params, clause.guard, body)


def _span(index: Index, source: Function) -> Span:
    first, last = source.clauses[0].at, source.clauses[-1].at
    together = first.file == last.file and first.end <= last.end
    return index.span(first._replace(end=last.end) if together else first)


def _constant_defaults(source: Function) -> tuple[ir.Expr, ...]:
    found: list[ir.Expr] = []
    for position in reversed(range(source.arity)):
        match source.defaults.get(position):
            case (t.Number(value) | t.String((str(value),)), _) if str(value).isascii():
                found.insert(0, ir.Literal(value))
            case (t.Atom(name), _):
                found.insert(0, atom(name))
            case (t.List((), None), _):
                found.insert(0, ir.ListOf(()))
            case (t.Map((), None, None), _):
                found.insert(0, ir.MapOf(()))
            case _:
                break
    return tuple(found)

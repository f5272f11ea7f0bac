"""Restates the steps of an `Ecto.Multi` so that each call of the Repo is in sight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact, OutOfSight
from oban2ojs.elixir.walk import statements
from oban2ojs.lower import closures, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import library_call
from oban2ojs.model import terms as t

MODULE = "Ecto.Multi"
# How many arguments stand between the name of such a step and the one that may be a function.
_QUERY_STEPS = {"all": 0, "one": 0, "exists?": 0, "delete_all": 0, "update_all": 0, "insert_all": 1}
_JOB_STEPS = {"insert": "insert_job", "insert_all": "insert_all_jobs"}
_RECORD_STEPS = ("insert", "update", "delete", "insert_or_update")


def with_plain_steps(b: Builder, call: t.Call, repo: str) -> t.Call:
    """A step that uses the Repo gets a function that calls it by name."""
    module = t.Atom(f"Elixir.{repo}", at=call.at)
    match call.name, call.args:
        case "run", (multi, name, function) if step_function := knowing_repo(function, module, 2):
            return replace(call, args=(multi, name, step_function))
        case "run", (multi, name, receiver, t.Atom(called), t.List(args, None)):
            given = (module, _variable("changes", call), *(_held(b, arg) for arg in args))
            return _run(call, given[1], t.Call(receiver, called, given, at=call.at))
        case step, (_, _, *args) if step in _QUERY_STEPS and len(args) > _QUERY_STEPS[step]:
            return _query_step(b, call, module)
        case step, (multi, name, record, *options) if step in _RECORD_STEPS:
            held = [_held(b, one) for one in options]
            changeset = _variable("changeset", call)
            write = t.Call(module, step, (changeset, *held), at=call.at)
            function = t.Fn((t.Clause((changeset,), None, write, at=call.at),), at=call.at)
            args = (multi, name, t.Atom(step, at=call.at), record, function)
            return replace(call, name="write", args=args)
        case "run", _:
            raise OutOfSight(f"{MODULE}.run/{len(call.args)} of a function that is not in sight")
    return call


def _query_step(b: Builder, call: t.Call, module: t.Term) -> t.Call:
    multi, name, *args = call.args
    changes, place = _variable("changes", call), _QUERY_STEPS[call.name]
    multi, name = _held(b, multi), _held(b, name)
    given = [
        t.Apply(arg, (changes,), at=call.at)
        if at == place and closures.as_fn(arg)
        else _held(b, arg)
        for at, arg in enumerate(args)
    ]
    done = t.Tuple(
        (t.Atom("ok", at=call.at), t.Call(module, call.name, tuple(given), at=call.at)), at=call.at
    )
    return _run(replace(call, args=(multi, name)), changes, done)


def _run(call: t.Call, changes: t.Term, body: t.Term) -> t.Call:
    clause = t.Clause((t.Var("_repo", at=call.at), changes), None, body, at=call.at)
    return replace(call, name="run", args=(*call.args[:2], t.Fn((clause,), at=call.at)))


def knowing_repo(function: t.Term, module: t.Term, arity: int) -> t.Term | None:
    """A literal function whose first parameter is a Repo, with that Repo named in its body."""
    literal = closures.as_fn(function, ("repo", "changes"))
    if literal is None or closures.arity_of(literal) != arity:
        return None
    clauses = []
    for clause in literal.clauses:
        repo, *others = clause.patterns
        if not isinstance(repo, t.Var):
            raise Inexact("a function that matches on the Repo that it is given")
        if not repo.name.startswith("_"):
            naming = t.Binary("=", repo, module, at=repo.at)
            body = t.Block((naming, *statements(clause.body)), at=clause.body.at)
            clause = replace(clause, patterns=(t.Var("_repo", at=repo.at), *others), body=body)
        clauses.append(clause)
    return replace(literal, clauses=tuple(clauses))


def with_jobs(ref: ir.Ref, args: Sequence[ir.Expr]) -> ir.Expr | None:
    """`Oban.insert(multi, name, changeset)` and its like, if the call is one of these."""
    step = _JOB_STEPS.get(ref.name) if ref.module == "Oban" else None
    is_named = len(args) > 2 and isinstance(
        args[1], ir.Atom | ir.TupleOf | ir.Literal | ir.Interpolation
    )
    return library_call(MODULE, step, *args) if step and (is_named or len(args) > 3) else None


def _variable(name: str, call: t.Call) -> t.Var:
    return t.Var(spelling.SYNTHETIC + name, at=call.at)


def _held(b: Builder, term: t.Term) -> t.Term:
    """Evaluated now, as Ecto's argument was, and not when the step runs."""
    variable = t.Var(f"{spelling.SYNTHETIC}held {term.at.start} {term.at.end}", at=term.at)
    b.bind({variable.name: b.sighted(b.value(term))})
    return variable

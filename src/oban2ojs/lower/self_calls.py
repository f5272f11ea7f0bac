"""A `perform/1` that calls itself with a made-up job becomes a function of the args alone.

Otherwise it would be translated twice: once for the running job, and once for any value.
"""

from dataclasses import replace
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.elixir.modules import Function, FunctionClause
from oban2ojs.elixir.walk import walk
from oban2ojs.ir.facts import is_pure
from oban2ojs.model import terms as t

NAME = "perform_args"
_JOB = "Oban.Job"


class OnArgs(NamedTuple):
    perform: Function
    function: Function  # with the same clauses, which take the args
    wants_struct: bool

    def args_of(self, job: ir.Expr) -> ir.Expr | None:
        """None unless the job is written out, and only its args can decide which clause runs."""
        if not isinstance(job, ir.MapOf) or (self.wants_struct and job.struct != _JOB):
            return None
        fields = {key.name: one for key, one in job.entries if isinstance(key, ir.Atom)}
        args = fields.pop("args", None)
        is_plain = len(fields) + 1 == len(job.entries) and all(map(is_pure, fields.values()))
        return args if is_plain else None


def on_args(perform: Function) -> OnArgs | None:
    """None unless it calls itself so, and reads nothing of a job but its args."""
    patterns = list(filter(None, map(_args_pattern, perform.clauses)))
    bodies = (block for clause in perform.clauses for block in clause.blocks.values())
    calls = (term for body in bodies for term in walk(body) if isinstance(term, t.Call))
    if len(patterns) < len(perform.clauses) or not any(map(_is_with_a_map, calls)):
        return None
    clauses = [replace(a, params=(b,)) for a, b in zip(perform.clauses, patterns, strict=True)]
    heads = (clause.params[0] for clause in perform.clauses)
    wants_struct = any(isinstance(head, t.Map) and head.struct for head in heads)
    return OnArgs(perform, replace(perform, clauses=clauses, kind="defp"), wants_struct)


def _is_with_a_map(call: t.Call) -> bool:
    match call:
        case t.Call(None, "perform", (t.Map(),)):
            return True
    return False


def _args_pattern(clause: FunctionClause) -> t.Term | None:
    match clause.params:
        case (t.Map(((t.Atom("args"), pattern),), struct, None),):
            return pattern if struct is None or clause.scope.resolve(struct) == _JOB else None
        case (t.Var(name) as ignored,) if name.startswith("_"):
            parts = (*clause.blocks.values(), *filter(None, [clause.guard]))
            names = {one.name for part in parts for one in walk(part) if isinstance(one, t.Var)}
            return ignored if name == "_" or name not in names else None
    return None

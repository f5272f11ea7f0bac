"""Runs the steps of an Ecto.Multi."""

from collections.abc import Callable
from functools import partial

from ..ex.enumerable import iterate
from ..ex.errors import NotPorted, Raised, failure
from ..ex.inspection import inspect
from ..ex.values import Atom, Error, Ok, Term, key, module, struct_name, unkey

# Stands for the Repo that Ecto passes to a function. Translated code never reads it.
REPO = module("Ecto.Repo")
# Ecto's own steps have other tags, so those of a Multi that Elixir made are told apart.
CALL, WRITE, MERGE = Atom.call, Atom.write, Atom.expand
_TAGS = (CALL, WRITE, MERGE, Atom.put, Atom.error)

_Atomically = Callable[[Callable[[], Term]], Term]
_Rollback = Callable[[Term], Term]


def run(multi: Term, atomically: _Atomically, rollback: _Rollback) -> Term:
    match result := _attempt(multi, atomically, rollback):
        case Error(tuple((name, reason, changes))):
            return Atom.error, name, reason, changes
        case Error(other):
            raise _problem(f"operation {inspect(other)} is rolling back unexpectedly.")
    return result


def _attempt(multi: Term, atomically: _Atomically, rollback: _Rollback) -> Term:
    if struct_name(multi) != "Ecto.Multi":
        raise failure("FunctionClauseError", module=None, function=None, arity=None)
    steps = multi[Atom.operations][::-1]
    if any(step[0] not in _TAGS for _, step in steps):
        raise NotPorted("running an Ecto.Multi that Elixir has made")
    for name, (tag, subject, *_) in steps:
        if tag is Atom.error or (tag is WRITE and not subject[Atom("valid?")]):
            return Error((name, subject, {}))
    names = set(map(key, iterate(multi[Atom.names])))
    return atomically(partial(_apply, steps, names, atomically, rollback)) if steps else Ok({})


def _apply(
    steps: list[Term], names: set[Term], atomically: _Atomically, rollback: _Rollback
) -> Term:
    changes: dict[Term, Term] = {}
    for name, (tag, subject, *rest) in steps:
        if tag is MERGE:
            match _attempt(subject(changes), atomically, rollback):
                case Ok(more):
                    changes = _merged(changes, more, names)
                case Error(tuple((failed, reason, more))):
                    rollback((failed, reason, _merged(changes, more, names)))
                case other:
                    raise failure("CaseClauseError", term=other)
            continue
        if tag is CALL:
            result = subject(REPO, changes)
        else:
            result = rest[0](subject) if tag is WRITE else Ok(subject)
        match result:
            case tuple((Atom.ok, value)):
                changes = changes | {key(name): value}
            case tuple((Atom.error, reason)):
                rollback((name, reason, changes))
            case _:
                raise _problem(
                    f"expected Ecto.Multi callback named `{inspect(name)}` to return either "
                    f"{{:ok, value}} or {{:error, value}}, got: {inspect(result)}"
                )
    return changes


def _merged(changes: dict[Term, Term], more: dict[Term, Term], names: set[Term]) -> Term:
    if common := [unkey(name) for name in more if name in names]:
        found = f"the following operations were found in both Ecto.Multi: {inspect(common)}"
        raise _problem(f"cannot merge Multi; {found}")
    names.update(more)
    return changes | more


def _problem(message: str) -> Raised:
    return failure("RuntimeError", message=message)

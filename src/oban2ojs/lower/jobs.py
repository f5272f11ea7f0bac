"""The job that a worker is given: its fields, and what its args can hold after JSON."""

from __future__ import annotations

from collections.abc import Container, Iterator

from oban2ojs import ir
from oban2ojs.lower import conf
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import EMPTY_LIST, NIL
from oban2ojs.lower.patterns import Patterns
from oban2ojs.model import terms as t

JOB = "Oban.Job"
FIELDS: dict[str, ir.Expr] = {
    "id": NIL,
    "state": ir.Literal("available"),
    "queue": ir.Literal("default"),
    "worker": NIL,
    "args": ir.MapOf(()),
    "meta": ir.MapOf(()),
    "tags": EMPTY_LIST,
    "errors": EMPTY_LIST,
    "attempt": ir.Literal(0),
    "attempted_by": NIL,
    "max_attempts": ir.Literal(20),
    "priority": NIL,
    "attempted_at": NIL,
    "cancelled_at": NIL,
    "completed_at": NIL,
    "discarded_at": NIL,
    "inserted_at": NIL,
    "scheduled_at": NIL,
    "conf": NIL,
    "conflict?": ir.Literal(False),
    "replace": NIL,
    "unique": NIL,
    "unsaved_error": NIL,
}

_Part = tuple[str | None, ir.Expr, t.Term]


def defaults(given: Container[str]) -> dict[str, ir.Expr]:
    return {name: value for name, value in FIELDS.items() if name not in given}


def field(b: Builder, subject: ir.Expr, name: str, term: t.Term) -> ir.Expr:
    """`subject.name`."""
    if isinstance(subject, ir.JobStruct) and name in FIELDS:
        b.unit.reads_conf |= name == "conf"
        return ir.JobField(subject.job, name)
    check_args_key(b, subject, ir.Atom(name), term)
    return ir.Field(subject, name)


def split_pattern(b: Builder, patterns: Patterns, subject: ir.Expr, term: t.Term) -> list[_Part]:
    """A pattern on the job as one on each field that it names, with that field."""
    if not isinstance(subject, ir.JobStruct):
        return [(None, subject, term)]
    names: list[str] = []
    fields: dict[str, t.Term] = {}
    for part in _conjuncts(term):
        match part:
            case t.Var(name) if name not in patterns.bound and name != "__MODULE__":
                names.append(name)
            case t.Map(pairs, struct, None) if _may_be_job(b, struct) and not fields:
                fields = {key.name: value for key, value in pairs if isinstance(key, t.Atom)}
                if len(fields) < len(pairs) or not fields.keys() <= FIELDS.keys():
                    return [(None, subject, term)]
            case _:
                return [(None, subject, term)]
    for name in names:
        patterns.alias(name, subject)
    return [(name, ir.JobField(subject.job, name), part) for name, part in fields.items()]


def _conjuncts(term: t.Term) -> Iterator[t.Term]:
    if isinstance(term, t.Binary) and term.operator == "=":
        yield from _conjuncts(term.left)
        yield from _conjuncts(term.right)
    else:
        yield term


def _may_be_job(b: Builder, struct: t.Term | None) -> bool:
    unnamed = struct is None or (isinstance(struct, t.Var) and struct.name == "_")
    return unnamed or b.scope.resolve(struct) == JOB


def _is_json(b: Builder, value: ir.Expr) -> bool:
    if not isinstance(value, ir.JobField):
        return False
    return value.name == "meta" or (value.name == "args" and b.unit.args_schema is None)


def can_match(b: Builder, subject: ir.Expr, pattern: ir.Pattern, term: t.Term) -> bool:
    """False, with a note, for a pattern that no job fits."""
    conf.check_pattern(b, subject, pattern)
    if isinstance(subject, ir.JobStruct) and isinstance(pattern, ir.MapPattern):
        keys = [key.value for key, _ in pattern.entries if isinstance(key, ir.Literal)]
        if not keys:
            return True
        reason = f'the job has no key "{keys[0]!s}"; its args are under `args:`'
    elif _is_json(b, subject) and (found := _not_json(pattern)):
        assert isinstance(subject, ir.JobField)
        reason = f"{subject.name} come from JSON, which has no {found}"
    else:
        return True
    b.note("unmatchable_args", term, f"A pattern in {b.frame.ref} never matches: {reason}")
    return False


def _not_json(pattern: ir.Pattern | None) -> str | None:
    """Names a part of the pattern that decoded JSON cannot hold."""
    parts: tuple[ir.Pattern | None, ...] = ()
    match pattern:
        case ir.Equals(ir.Atom(name)):
            return f"atom `:{name}`"
        case ir.TuplePattern():
            return "tuples"
        case ir.MapPattern(_, str(struct)):
            return f"struct `{struct}`"
        case ir.MapPattern(entries):
            for key, _ in entries:
                if isinstance(key, ir.Atom):
                    return f"atom key `:{key.name}`"
            parts = tuple(value for _, value in entries)
        case ir.ListPattern(items, tail):
            parts = (*items, tail)
        case ir.Capture(_, inner):
            parts = (inner,)
        case ir.Both(left, right):
            parts = (left, right)
    return next(filter(None, map(_not_json, parts)), None)


def check_args_key(b: Builder, container: ir.Expr, key: ir.Expr, term: t.Term) -> None:
    conf.check_key(b, container, key)
    if isinstance(key, ir.Atom) and isinstance(container, ir.JobField) and _is_json(b, container):
        message = (
            f"{b.frame.ref} never finds the atom key `:{key.name}`: "
            f"{container.name} come from JSON, which has only string keys"
        )
        b.note("unmatchable_args", term, message)

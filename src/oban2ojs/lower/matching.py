"""Chooses between clauses, in the plainest statements that will do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from oban2ojs import ir
from oban2ojs.ir.facts import is_irrefutable, kind_of, leaves, walk
from oban2ojs.ir.rewrite import negation
from oban2ojs.lower import folding, jobs, operators, sight, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import TRUE, WILDCARD, Untranslatable
from oban2ojs.lower.patterns import Patterns
from oban2ojs.model import terms as t

Subject = ir.Var | ir.JobField
# What a pattern is matched on: the position of a subject, and a field if that is the job.
# A variable stands for a part of a subject whose shape is known.
_Column = tuple[int, str | None] | ir.Var


@dataclass(slots=True)
class Arm:
    """A clause to be lowered. Its builder gets the pattern's variables, then the body."""

    builder: Builder
    patterns: Sequence[t.Term]
    guard: t.Term | None
    body: Callable[[Builder], None]
    settled: bool = True  # the subjects keep their values while the body runs


@dataclass(slots=True)
class _Row:
    patterns: dict[_Column, ir.Pattern]
    guard: ir.Expr | None
    body: ir.Block


def arms(b: Builder, clauses: Sequence[t.Clause], to: Destination) -> list[Arm]:
    def body_of(clause: t.Clause) -> Callable[[Builder], None]:
        return lambda inner: inner.deliver(clause.body, to)

    return [Arm(b.nested(), clause.patterns, clause.guard, body_of(clause)) for clause in clauses]


def match_value(
    b: Builder,
    value: ir.Expr,
    options: Sequence[Arm],
    otherwise: Callable[[ir.Expr], ir.Block],
    holder: ir.Var | None = None,
) -> ir.Expr:
    """Matches on any expression, and returns what holds its value afterwards."""
    if isinstance(origin := b.frame.origin(value), ir.PortCall):
        shapes = [b.index.text(arm.patterns[0]) for arm in options if _is_shape(arm.patterns[0])]
        b.frame.shapes += [(origin.target, shape) for shape in shapes]
    if b.frame.sight.holds_query(value) or (b.frame.sites and sight.is_shape(value)):
        subject = b.subject(b.sighted(value))
        dispatch(b, [subject], options, otherwise(subject))
        return subject
    if holder is None and isinstance(value, ir.Var | ir.JobField | ir.JobStruct):
        dispatch(b, [value], options, otherwise(value))
        return value
    holder = holder or ir.Var(_holder_name(value, options), kind_of(value), synthetic=True)
    dispatch(b, [holder], options, otherwise(holder), value)
    return holder


def _is_shape(pattern: t.Term) -> bool:
    return not isinstance(pattern, t.Var)


def _holder_name(value: ir.Expr, options: Sequence[Arm]) -> str:
    match [arm.patterns[0] for arm in options]:
        case [t.Atom("nil" | "false") | t.List((), None), t.Var(name)] if not name.startswith("_"):
            return spelling.identifier(name)
    is_call = isinstance(value, ir.Call | ir.PortCall)
    return "result" if is_call else spelling.describe(value)


def dispatch(
    b: Builder,
    subjects: Sequence[Subject | ir.JobStruct],
    options: Sequence[Arm],
    otherwise: ir.Block,
    value: ir.Expr | None = None,
) -> None:
    """`value`, if given, is first assigned to the only subject."""
    rows: list[_Row] = []
    catch_all: _Row | None = None
    for arm in options:
        if (row := _row(subjects, arm)) is None:
            continue
        if row.guard is None and all(map(is_irrefutable, row.patterns.values())):
            catch_all = row
            break
        rows.append(row)

    every_row = [*rows, catch_all] if catch_all else rows
    keys = dict.fromkeys(key for row in every_row for key in row.patterns)
    columns: dict[_Column, Subject] = {
        column: _subject(b, subjects[column[0]], column[1])
        for column in sorted((key for key in keys if isinstance(key, tuple)), key=str)
    }
    columns |= {key: key for key in keys if isinstance(key, ir.Var)}
    if catch_all:
        otherwise = (*_captures(columns, catch_all), *catch_all.body)
    tested = {key: columns[key] for key in columns if any(key in row.patterns for row in rows)}
    if value is not None and not tested:
        assert isinstance(subjects[0], ir.Var)
        b.emit(ir.Assign(subjects[0], value))

    if len(rows) == 1 and catch_all is None and leaves(otherwise):
        _require(b, tested, rows[0], otherwise, value)
    elif tested:
        clauses = tuple(
            ir.Clause(tuple(row.patterns.get(key, WILDCARD) for key in tested), row.guard, row.body)
            for row in rows
        )
        b.emit(ir.Match(tuple(tested.values()), clauses, otherwise, value))
    else:
        for row in reversed(rows):
            assert row.guard is not None
            otherwise = (ir.If(row.guard, row.body, otherwise),)
        b.emit(*otherwise)


def _subject(b: Builder, subject: Subject | ir.JobStruct, field: str | None) -> Subject:
    if not isinstance(subject, ir.JobStruct):
        return subject
    if field is not None:
        return ir.JobField(subject.job, field)
    struct = ir.Var("job_struct", synthetic=True)
    b.emit(ir.Assign(struct, subject))
    return struct


def _captures(columns: dict[_Column, Subject], row: _Row) -> list[ir.Statement]:
    found: list[ir.Statement] = []
    for column, whole in row.patterns.items():
        pattern: ir.Pattern | None = whole
        while isinstance(pattern, ir.Capture):
            found.append(ir.Assign(pattern.var, columns[column]))
            pattern = pattern.pattern
    return found


def _require(
    b: Builder,
    columns: dict[_Column, Subject],
    row: _Row,
    otherwise: ir.Block,
    value: ir.Expr | None,
) -> None:
    """A lone clause needs no nesting: leave unless it matches, then carry on."""
    if len(row.patterns) == 1:
        [(column, pattern)] = row.patterns.items()
        b.emit(ir.Destructure(columns[column], pattern, row.guard, otherwise, value))
    else:
        for column, pattern in row.patterns.items():
            b.emit(ir.Destructure(columns[column], pattern, None, otherwise))
        if row.guard is not None:
            b.emit(ir.If(negation(row.guard), otherwise))
    b.emit(*row.body)


def _row(subjects: Sequence[Subject | ir.JobStruct], arm: Arm) -> _Row | None:
    """None for a clause that no job can match."""
    b, lowering = arm.builder, Patterns(arm.builder)
    row = _Row({}, None, ())
    possible, found = True, folding.Matched()
    for position, (subject, term) in enumerate(zip(subjects, arm.patterns, strict=True)):
        try:
            for field, target, part in jobs.split_pattern(b, lowering, subject, term):
                pattern = lowering.whole(part, target, settled=arm.settled)
                possible &= jobs.can_match(b, target, pattern, part)
                if (seen := _by_shape(b, target, pattern, found, part)) is not None:
                    possible &= seen
                elif pattern is not WILDCARD:
                    row.patterns[position, field] = pattern
        except Untranslatable as refusal:
            b.abandon(arm.patterns)
            hole = b.hole(refusal.what, term)
            arm.body(b)
            hole.inside.extend(b.out)
            return _Row({}, None, (ir.Raise(hole),))
    row.patterns |= found.open.items()
    if found.bound:
        lowering.bound = {
            name: sight.substituted(value, found.bound) for name, value in lowering.bound.items()
        }
        lowering.conditions = [sight.substituted(one, found.bound) for one in lowering.conditions]
    b.bind(lowering.bound)
    if not possible:
        return None
    guard = TRUE if arm.guard is None else operators.guard(b, arm.guard)
    for condition in reversed(lowering.conditions):
        guard = operators.logic("and", condition, guard)
    if not isinstance(guard, ir.Literal):
        row.guard = guard
    elif not guard.value:
        return None
    arm.body(b)
    row.body = tuple(b.out)
    return row


def _by_shape(
    b: Builder, subject: ir.Expr, pattern: ir.Pattern, found: folding.Matched, term: t.Term
) -> bool | None:
    """Whether it can match, with what is left to test in `found`. None if no shape shows."""
    seen = b.frame.sight
    has_query = seen.holds_query(subject)
    if not (has_query or b.frame.sites):
        return None
    # An earlier pattern's variable is gone, so a repeat of it compares with its value.
    if any(isinstance(one, ir.Equals) and one.value in found.bound for one in walk([pattern])):
        raise Unfit(
            "a variable that stands in two patterns of a query's builder", b.index.span(term)
        )
    shape = seen.shape(subject)
    if not sight.is_shape(shape):
        # A parameter of a function that is written out is another name for its argument.
        if isinstance(pattern, ir.Capture) and pattern.pattern is None and not _may_change(subject):
            found.bound[pattern.var] = subject
            return True
        return None
    more = folding.Matched(dict(found.bound), dict(found.open))
    try:
        can_match = folding.matches(pattern, shape, more)
    except folding.Undecided:
        if has_query:
            raise Unfit("a pattern that looks inside a query", b.index.span(term)) from None
        return None
    found.bound, found.open = more.bound, more.open
    return can_match


def _may_change(subject: ir.Expr) -> bool:
    return not isinstance(subject, ir.Var) or subject.mutable

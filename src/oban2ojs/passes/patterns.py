"""Turns a pattern into the tests that it needs, in order, and the variables that it binds."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import steps as s
from oban2ojs.ir.facts import is_irrefutable, kind_of, walk

_Entry = tuple[ir.Expr, ir.Pattern]


class Reading(NamedTuple):
    """How a target reads the parts of a value."""

    # Reading a part that is not there gives a value that fails every test. Otherwise it raises.
    is_safe: bool
    # The tags of the pairs that it can test at once. None for all atoms.
    tags: Container[str] | None = None
    # Its own equality is exact for a list of strings.
    compares_lists: bool = False
    # Where any error will do for a mismatch: whether the code goes on to read this variable.
    raises_for: Callable[[ir.Var], bool] | None = None


def steps(pattern: ir.Pattern, reading: Reading) -> tuple[s.Part, list[s.Step]]:
    """The part that stands for the subject, and the steps on it."""
    subject = _part(None, pattern)
    return subject, list(_steps(pattern, subject, reading))


def is_constant(pattern: ir.Pattern) -> bool:
    return isinstance(pattern, ir.Equals) and isinstance(pattern.value, ir.Literal | ir.Atom)


def binds(pattern: ir.Pattern) -> bool:
    return any(isinstance(node, ir.Capture) for node in walk([pattern]))


def _part(path: s.Path | None, pattern: ir.Pattern) -> s.Part:
    return s.Part(
        path,
        var=pattern.var if isinstance(pattern, ir.Capture) else None,
        is_ignored=isinstance(pattern, ir.Wildcard),
        is_tested=not is_irrefutable(pattern),
        is_compared=isinstance(pattern, ir.Equals),
        binds=binds(pattern),
    )


def _inside(path: s.Path, pattern: ir.Pattern, reading: Reading) -> Iterator[s.Step]:
    return _steps(pattern, _part(path, pattern), reading)


def _steps(pattern: ir.Pattern | None, part: s.Part, reading: Reading) -> Iterator[s.Step]:
    match pattern:
        case ir.Capture(var, inner):
            yield s.Bind(part, var)
            yield from _steps(inner, part, reading)
        case ir.Equals(value):
            yield s.IsSame(part, value)
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if (
            reading.tags is None or tag in reading.tags
        ):
            payload = _part(s.Payload(part, tag), inner)
            yield s.IsTagged(part, tag, payload)
            yield from _steps(inner, payload, reading)
        case ir.TuplePattern(items):
            elements = tuple(_part(s.Element(part, at), item) for at, item in enumerate(items))
            yield s.IsTuple(part, elements)
            for item, element in zip(items, elements, strict=True):
                yield from _steps(item, element, reading)
        case ir.ListPattern():
            yield from _list(pattern, part, reading)
        case ir.MapPattern() if reading.is_safe:
            yield from _map_read_safely(pattern, part, reading)
        case ir.MapPattern():
            yield from _map(pattern, part, reading)
        case ir.PrefixPattern(prefix, rest):
            yield s.HasPrefix(part, prefix)
            yield from _inside(s.Suffix(part, prefix), rest, reading)
        case ir.BinaryPattern(parts):
            items = tuple(item for item, _ in parts)
            is_ignored = all(isinstance(item, ir.Wildcard) for item in items)
            segments = _part(None, ir.Wildcard() if is_ignored else ir.ListPattern(items))
            yield s.Splits(part, tuple(layout for _, layout in parts), segments)
            yield from _items(items, segments, reading)
        case ir.Both(left, right):
            yield from _steps(left, part, reading)
            yield from _steps(right, part, reading)


def _items(items: tuple[ir.Pattern, ...], whole: s.Part, reading: Reading) -> Iterator[s.Step]:
    for index, item in enumerate(items):
        yield from _inside(s.Element(whole, index), item, reading)


def _list(pattern: ir.ListPattern, part: s.Part, reading: Reading) -> Iterator[s.Step]:
    items, tail = pattern.items, pattern.tail
    values = tuple(item.value for item in items if isinstance(item, ir.Equals))
    is_texts = [kind_of(value) for value in values] == [ir.Kind.STRING] * len(items)
    if reading.compares_lists and is_texts and not tail:
        yield s.IsSame(part, ir.ListOf(values))
        return
    yield s.IsList(part, len(items), is_exact=not tail, binds=binds(pattern))
    yield from _items(items, part, reading)
    if tail:
        yield from _inside(s.Tail(part, len(items)), tail, reading)


def _entries(entries: list[_Entry], whole: s.Part, reading: Reading) -> Iterator[s.Step]:
    for key, inner in entries:
        yield from _inside(s.Entry(whole, key), inner, reading)


def _map(pattern: ir.MapPattern, part: s.Part, reading: Reading) -> Iterator[s.Step]:
    """Tests that each key is there, unless comparing or reading its value will show that."""
    keys = tuple(
        key
        for key, inner in pattern.entries
        if not isinstance(inner, ir.Equals) and not _raises_if_missing(key, inner, reading)
    )
    if pattern.struct:
        yield s.IsStruct(part, pattern.struct, keys)
    elif not pattern.entries:
        yield s.IsMap(part)
    elif keys:
        yield s.HasKeys(part, keys)
    yield from _entries(list(pattern.entries), part, reading)


def _raises_if_missing(key: ir.Expr, pattern: ir.Pattern, reading: Reading) -> bool:
    if reading.raises_for is None or kind_of(key) not in (ir.Kind.STRING, ir.Kind.ATOM):
        return False
    if isinstance(pattern, ir.Capture) and not pattern.pattern:
        return reading.raises_for(pattern.var)
    return isinstance(pattern, ir.MapPattern | ir.TuplePattern | ir.ListPattern)


def _map_read_safely(pattern: ir.MapPattern, part: s.Part, reading: Reading) -> Iterator[s.Step]:
    """Only a key whose value nothing tests needs a test of its own."""
    if pattern.struct:
        yield s.IsStruct(part, pattern.struct, ())
    elif not pattern.entries:
        yield s.IsMap(part)
    # The constants tell the clauses apart, so they come first.
    yield from _entries([one for one in pattern.entries if is_constant(one[1])], part, reading)
    others = [one for one in pattern.entries if not is_constant(one[1])]
    untested = tuple(key for key, inner in others if is_irrefutable(inner))
    match pattern.entries:
        case [(key, ir.Capture() as inner)]:
            only = _part(s.Entry(part, key), inner)
            yield s.HasKeys(part, untested, only)
            yield from _steps(inner, only, reading)
            return
    if untested:
        yield s.HasKeys(part, untested)
    yield from _entries(others, part, reading)

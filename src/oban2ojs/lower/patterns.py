"""Turns the patterns of one clause into IR, and gathers the variables that they bind."""

from __future__ import annotations

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.elixir import macros, values
from oban2ojs.lower import attributes, binaries, spelling, strings
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import WILDCARD, Untranslatable, library_call, string
from oban2ojs.lower.query_parts import Query
from oban2ojs.model import terms as t

_STRUCT_KEY = ir.Atom("__struct__")


class Patterns:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self.bound: dict[str, ir.Expr] = {}
        self.conditions: list[ir.Expr] = []  # what no IR pattern can say

    def whole(self, term: t.Term, subject: ir.Expr, *, settled: bool = True) -> ir.Pattern:
        """A pattern on `subject`.

        If nothing assigns the subject again (`settled`), a variable that binds all of it
        becomes another name for it.
        """
        match term:
            case t.Var(name) if settled and self.alias(name, subject):
                return WILDCARD
            case t.Binary("=", t.Var(name), other) | t.Binary("=", other, t.Var(name)) if (
                not isinstance(subject, ir.Var) or subject.name == spelling.identifier(name)
            ) and (settled and self.alias(name, subject)):
                return self.whole(other, subject)
        return self.lower(term)

    def alias(self, name: str, subject: ir.Expr) -> bool:
        if name in self.bound or name == "__MODULE__":
            return False
        named = isinstance(subject, ir.Var) and not subject.synthetic and subject.name
        if named and named != spelling.identifier(name) and name[0] not in "_&":
            return False  # The author calls it something else here.
        if name != "_":
            self.bound[name] = subject
        return True

    def lower(self, term: t.Term) -> ir.Pattern:
        with self._b.deeper():
            return self._lower(strings.desugar(term))

    def _lower(self, term: t.Term) -> ir.Pattern:
        match term:
            case t.Var("_"):
                return WILDCARD
            case t.Var(name) if name in self.bound:
                return ir.Equals(self.bound[name])
            case t.Var(name) if name != "__MODULE__":
                var = self.bound[name] = spelling.variable(name)
                return ir.Capture(var)
            case t.Tuple(items):
                return ir.TuplePattern(tuple(map(self.lower, items)))
            case t.Map(_, _, None):
                return self._map(term)
            case t.List(items, tail):
                return self._list(items, tail)
            case t.Binary("++", left, right) if isinstance(
                heads := strings.desugar(left), t.List
            ) and (heads.tail is None):
                return self._list(heads.items, right)
            case t.Binary("=", left, right):
                return _both(self.lower(left), self.lower(right))
            case t.Binary("<>", left, right):
                return self._prefix(left, right)
            case t.Bitstring(parts):
                for position, part in enumerate(parts):
                    if sized := binaries.variable_size(part):
                        return self._sized_at_run_time(term, position, *sized)
                return self._binary(binaries.segments(self._b, term))
            case t.Attribute():
                value = attributes.pinned(self._b, term)
                return ir.Equals(value) if value else self.lower(self._attribute(term))
            case t.Range(first, last, step):
                fields = {"first": first, "last": last} | ({"step": step} if step else {})
                entries = tuple((ir.Atom(key), self.lower(part)) for key, part in fields.items())
                return ir.MapPattern(entries, "Range")
            case t.Unary("+", t.Number() as number):
                return self.lower(number)
        return ir.Equals(self._constant(term))

    def _constant(self, term: t.Term) -> ir.Expr:
        match term:
            case t.Unary("^", t.Var(name) as pinned) if name in self._b.variables:
                if not isinstance(self._b.variables[name], Query):
                    return self._b.value(pinned)
            case t.Atom() | t.Number() | t.Alias() | t.Var("__MODULE__"):
                return self._b.value(term)
            case t.String(parts) | t.Sigil("D" | "T" | "N" | "U", parts):
                if strings.constant_text(parts) is not None:
                    return self._b.value(term)
        raise Untranslatable("a pattern that only a macro gives meaning to")

    def _key(self, term: t.Term) -> ir.Expr:
        match term := strings.desugar(term):
            case t.Attribute():
                return attributes.pinned(self._b, term) or self._key(self._attribute(term))
            case t.Tuple(items):
                return ir.TupleOf(tuple(map(self._key, items)))
            case t.List(items, None):
                return ir.ListOf(tuple(map(self._key, items)))
        return self._constant(term)

    def _attribute(self, term: t.Attribute) -> t.Term:
        """An attribute in a pattern is its value written out, so a map matches larger maps."""
        value = self._b.index.fold(term, self._b.scope)
        if not values.is_known(value):
            raise Untranslatable(f"@{term.name} in a pattern, with a value that is not constant")
        return macros.reify(value, term.at)

    def _written_out(self, term: t.Term) -> t.Term:
        return self._attribute(term) if isinstance(term, t.Attribute) else term

    def _map(self, term: t.Map) -> ir.Pattern:
        entries: list[tuple[ir.Expr, ir.Pattern]] = []
        struct = self._b.scope.resolve(term.struct)
        if term.struct is not None and struct is None:
            entries.append((_STRUCT_KEY, self.lower(term.struct)))
        entries += [(self._key(key), self.lower(value)) for key, value in term.pairs]
        return ir.MapPattern(tuple(entries), struct)

    def _list(self, items: tuple[t.Term, ...], tail: t.Term | None) -> ir.Pattern:
        heads = tuple(map(self.lower, items))
        match rest := tail and self.lower(tail):
            case ir.ListPattern():
                return ir.ListPattern(heads + rest.items, rest.tail)
            case None | ir.Wildcard() | ir.Capture(_, None):
                return ir.ListPattern(heads, rest) if heads or rest is None else rest
            case ir.Equals(value):
                var = ir.Var("rest", synthetic=True)
                self.conditions.append(ir.Binary("===", var, value))
                return ir.ListPattern(heads, ir.Capture(var))
            case ir.Capture(var, ir.ListPattern(more, last)):
                shape = ir.ListPattern((WILDCARD,) * len(heads) + more, last)
                return ir.Both(ir.ListPattern(heads, ir.Capture(var)), shape)
        raise Untranslatable("a list pattern whose tail is not a list")

    def _prefix(self, left: t.Term, right: t.Term) -> ir.Pattern:
        match self.lower(left), self.lower(right):
            case ir.Equals(ir.Literal(str(prefix))), ir.Wildcard() | ir.Capture(_, None) as rest:
                return ir.PrefixPattern(prefix, rest)
            case ir.Equals(ir.Literal(str(prefix))), ir.PrefixPattern(more, last):
                return ir.PrefixPattern(prefix + more, last)
            case ir.Equals(ir.Literal(str(prefix))), ir.Equals(ir.Literal(str(more))):
                return ir.Equals(ir.Literal(prefix + more))
            case ir.Equals(ir.Var() as start), ir.Wildcard() | ir.Capture(_, None) if isinstance(
                left, t.Attribute
            ) and isinstance(right, t.Var):
                return self._after_prefix(start, right)
            case head, tail:
                return ir.BinaryPattern((*_as_parts(head, sized=True), *_as_parts(tail)))
        raise AssertionError

    def _after_prefix(self, prefix: ir.Var, rest: t.Var) -> ir.Pattern:
        """`@prefix <> rest`, where the attribute is worked out as the job runs."""
        data = ir.Var("data", synthetic=True)
        self.conditions += [
            library_call("Kernel", "is_binary", data),
            library_call("String", "starts_with?", data, prefix),
        ]
        if rest.name != "_":
            self.bound[rest.name] = library_call(
                "String", "replace_prefix", data, prefix, string("")
            )
        return ir.Capture(data)

    def _sized_at_run_time(
        self, term: t.Bitstring, position: int, part: t.Term, size_name: t.Var
    ) -> ir.Pattern:
        """`<<..., part::binary-size(size), rest::binary>>`, by slicing what the rest matched."""
        b, whole = self._b, t.Var(f"{spelling.SYNTHETIC * (len(self.bound) + 1)}data", at=term.at)
        before = binaries.segments(b, replace(term, segments=term.segments[:position]))
        after = binaries.segments(b, replace(term, segments=term.segments[position + 1 :]))
        pattern = self._binary([*before, (whole, _ANY_BYTES)])
        data = self.bound[whole.name]
        size = self.bound.get(size_name.name) or b.value(size_name)
        spare = ir.Binary("-", library_call("Kernel", "byte_size", data), size)
        slices = [(part, ir.Literal(0), size), *[(rest, size, spare) for rest, _ in after]]
        if [layout for _, layout in after] not in ([], [_ANY_BYTES]):
            raise Untranslatable("segments after one whose size is a variable")
        for name, start, length in slices:
            if not isinstance(name, t.Var) or name.name in self.bound:
                raise Untranslatable("a value matched in a segment whose size is a variable")
            if name.name != "_":
                self.bound[name.name] = library_call("Kernel", "binary_part", data, start, length)
        self.conditions += [
            library_call("Kernel", "is_integer", size),
            ir.Binary(">=", size, ir.Literal(0)),
            ir.Binary(">=" if after else "==", spare, ir.Literal(0)),
        ]
        return pattern

    def _binary(self, segments: list[tuple[t.Term, ir.Segment]]) -> ir.Pattern:
        parts = [
            (_segment_pattern(self.lower(self._written_out(value))), layout)
            for value, layout in segments
        ]
        if any(layout == _ANY_BYTES for _, layout in parts[:-1]):
            raise Untranslatable("a binary pattern with an unsized segment before its end")
        match parts:
            case []:
                return ir.Equals(string(""))
            case [
                (ir.Equals(ir.Literal(str(prefix))), _),
                (ir.Capture() | ir.Wildcard() as rest, layout),
            ] if layout == _ANY_BYTES and parts[0][1].size == len(prefix.encode()):
                return ir.PrefixPattern(prefix, rest)
        return ir.BinaryPattern(tuple(parts))


_ANY_BYTES = ir.Segment("binary")
_Part = tuple[ir.Capture | ir.Wildcard | ir.Equals, ir.Segment]


def _segment_pattern(pattern: ir.Pattern) -> ir.Capture | ir.Wildcard | ir.Equals:
    match pattern:
        case ir.Wildcard() | ir.Capture(_, None) | ir.Equals():
            return pattern
    raise Untranslatable("a nested pattern inside a binary")


def _as_parts(pattern: ir.Pattern, *, sized: bool = False) -> tuple[_Part, ...]:
    """One side of `<>` as segments."""
    parts: tuple[_Part, ...]
    match pattern:
        case ir.BinaryPattern():
            parts = pattern.parts
        case ir.Equals(ir.Literal(str() | bytes() as text)):
            size = len(text if isinstance(text, bytes) else text.encode())
            parts = ((pattern, ir.Segment("binary", size)),)
        case ir.PrefixPattern(prefix, rest):
            parts = (*_as_parts(ir.Equals(ir.Literal(prefix))), (rest, _ANY_BYTES))
        case _:
            parts = ((_segment_pattern(pattern), _ANY_BYTES),)
    if sized and parts[-1][1] == _ANY_BYTES:
        raise Untranslatable("a string pattern whose prefix is not constant")
    return parts


def _both(left: ir.Pattern, right: ir.Pattern) -> ir.Pattern:
    for one, other in ((right, left), (left, right)):
        if isinstance(one, ir.Wildcard):
            return other
    for one, other in ((right, left), (left, right)):
        if isinstance(one, ir.Capture) and one.pattern is None:
            return ir.Capture(one.var, other)
    return ir.Both(left, right)

"""`for`, and the Enum functions that read better as loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.elixir.walk import keywords, statements, walk
from oban2ojs.lower import closures, matching, operators, queries, spelling
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import DISCARD, Destination, Use
from oban2ojs.lower.homes import Unfit
from oban2ojs.lower.nodes import (
    TRUE,
    Untranslatable,
    clauses_of,
    failure,
    library_call,
    split_guard,
)
from oban2ojs.model import terms as t


def element_name(b: Builder, source: t.Term) -> str:
    """A name for each element of the collection that `source` gives."""
    while isinstance(source, t.Call) and source.piped:
        if source.name not in ("filter", "reject", "sort", "sort_by", "uniq", "uniq_by", "take"):
            return "item"
        source = source.args[0]
    if isinstance(source, t.Var | t.Call | t.Attribute):
        return spelling.singular(spelling.identifier(source.name))
    return "item"


def enum_call(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    """The value of `Enum.each`, `map` or `reduce` as a loop; None where a call is better."""
    if (call.name, len(call.args)) not in (("each", 2), ("map", 2), ("reduce", 3)):
        return None
    item = element_name(b, call.args[0])
    function = closures.as_fn(call.args[-1], (item, "acc"))
    if function is None or closures.arity_of(function) != len(call.args) - 1:
        return None
    if call.name == "map" and to.use is not Use.DISCARD and _is_one_expression(function):
        return None
    clauses = clauses_of(function, len(call.args) - 1)
    source, *initial = b.values(call.args[:-1])
    if initial and b.frame.is_native and _builds_query(b, function, initial[0]):
        return _unrolled(b, call, clauses, source, initial[0])
    b.check(library_call("Enum", "to_list", source), call)
    element = spelling.parameter([clause.patterns[0] for clause in clauses], item)
    subjects, each = [element], DISCARD
    result: ir.Expr = ir.Atom("ok")
    if call.name != "each":
        start = len(b.out)
        if initial:
            name = spelling.parameter([clause.patterns[1] for clause in clauses], "acc").name
            each = _accumulator(b, to.name_or(name), initial[0])
        else:
            each = _collector(b, to)
        assert each.var is not None
        result = each.var
        subjects += [each.var] * len(initial)
        sources = [source]
        b.settle(sources, start)
        [source] = sources
    inner = b.nested()
    matching.dispatch(inner, subjects, matching.arms(inner, clauses, each), closures.NO_CLAUSE)
    b.emit(ir.Loop(element, source, tuple(inner.out)))
    return result


def _builds_query(b: Builder, function: t.Fn, initial: ir.Expr) -> bool:
    is_schema = isinstance(b.frame.sight.shape(initial), ir.Atom) and any(
        queries.is_form(b.index, b.scope, term) for term in walk(function)
    )
    return is_schema or b.frame.sight.holds_query(initial)


def _unrolled(
    b: Builder, call: t.Call, clauses: Sequence[t.Clause], source: ir.Expr, query: ir.Expr
) -> ir.Expr:
    """A reduction that builds a query, written out for each item of a list that is in sight."""
    items, frame = b.sighted(source), b.frame
    if not isinstance(items, ir.ListOf) or frame.source is None:
        what = "a query that is built in a loop over a list that the source does not show"
        raise Unfit(what, b.index.span(call), needs_caller=True)
    outer, frame.sites = frame.sites, (*frame.sites, (call.at, frame.source))
    try:
        for item in items.items:
            subjects = [b.subject(item), b.subject(b.sighted(query))]
            to, start = Destination(Use.ASSIGN, "query", fresh=True), len(b.out)
            matching.dispatch(b, subjects, matching.arms(b, clauses, to), closures.NO_CLAUSE)
            query = b.delivered(to, start)
    finally:
        frame.sites = outer
    return query


def run_at_once(b: Builder, stream: t.Term, to: Destination) -> ir.Expr | None:
    """The value of `Stream.run`, as a loop if it is given `Stream.each`."""
    match stream:
        case t.Call(t.Term() as receiver, "each") if b.scope.resolve(receiver) == "Stream":
            return enum_call(b, stream, to)
    return None


def _is_one_expression(function: t.Fn) -> bool:
    match function.clauses:
        case (t.Clause((t.Var(),), None, body),) if len(statements(body)) == 1:
            return not any(isinstance(part, t.Call) and part.blocks for part in walk(body))
    return False


def _collector(b: Builder, to: Destination) -> Destination:
    var = ir.Var(to.name_or("results"), ir.Kind.LIST, synthetic=True)
    b.emit(ir.Collect(var))
    return Destination(Use.APPEND, var=var)


def _accumulator(b: Builder, name: str, initial: ir.Expr) -> Destination:
    var = ir.Var(name, mutable=True, synthetic=True)
    b.emit(ir.Declare(var), ir.Assign(var, initial))
    return Destination(Use.ASSIGN, var=var)


def comprehension(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    qualifiers, options = list(call.args), dict(call.blocks)
    while qualifiers and (given := keywords(qualifiers[-1])):
        options |= given
        qualifiers.pop()
    if "do" not in options or not qualifiers or not _generator(qualifiers[0]):
        raise Untranslatable("a malformed for")
    body = options["do"]

    if "reduce" in options:
        clauses = clauses_of(body, 1)
        name = spelling.parameter([clause.patterns[0] for clause in clauses], "acc").name
        if not isinstance(options["reduce"], t.Number | t.Var) and not _is_empty(options["reduce"]):
            qualifiers[0] = _with_source_evaluated(b, qualifiers[0])
        each = _accumulator(b, to.name_or(name), b.value(options["reduce"]))
        total = each.var
        assert total is not None

        def reduce(inner: Builder) -> None:
            unmatched = failure("CaseClauseError", term=total)
            matching.dispatch(inner, [total], matching.arms(inner, clauses, each), unmatched)

        _qualify(b, qualifiers, reduce)
        return total

    target = (
        b.hold(b.value(options["into"]))
        if "into" in options and not _is_empty(options["into"])
        else None
    )
    each = _collector(b, to if options.keys() == {"do"} else DISCARD)
    _qualify(b, qualifiers, lambda inner: inner.deliver(body, each))
    assert each.var is not None
    result: ir.Expr = each.var
    match options.get("uniq"):
        case t.Atom("true"):
            result = library_call("Enum", "uniq", result)
        case t.Atom("false") | None:
            pass
        case _:
            raise Untranslatable("a malformed for")
    if "into" in options:
        return library_call("Enum", "into", result, target or b.value(options["into"]))
    return result


def _with_source_evaluated(b: Builder, generator: t.Term) -> t.Term:
    """The first generator's source comes before the initial value of a reduction."""
    if not isinstance(generator, t.Binary) or isinstance(generator.right, t.Var):
        return generator
    inner = b.nested()
    source = t.Var(spelling.SYNTHETIC + "items", at=generator.right.at)
    b.bind({source.name: inner.hold(inner.value(generator.right))})
    b.emit(*inner.out)
    return replace(generator, right=source)


def _is_empty(term: t.Term) -> bool:
    match term:
        case t.Map((), None, None) | t.List((), None) | t.String(()):
            return True
    return False


def _generator(term: t.Term) -> bool:
    if isinstance(term, t.Bitstring) and term.segments:
        term = term.segments[-1]
    return isinstance(term, t.Binary) and term.operator == "<-"


def _qualify(b: Builder, qualifiers: Sequence[t.Term], body: Callable[[Builder], None]) -> None:
    """Emits the generators and filters, nested, with `body` innermost."""
    if not qualifiers:
        body(b)
        return
    first, rest = qualifiers[0], qualifiers[1:]

    def proceed(inner: Builder, guard: t.Term | None) -> None:
        test = TRUE if guard is None else operators.generator_guard(inner, guard)
        passed = inner.nested()
        _qualify(passed, rest, body)
        operators.branch(inner, test, tuple(passed.out), ())

    outer = b.nested()
    outer.comments_before(first)
    with b.deeper():
        if _generator(first):
            head, source, item = _source(outer, first)
            outer.check(library_call("Enum", "to_list", source), first)
            pattern, guard = split_guard(head)
            element = spelling.parameter([pattern], item)
            inner = outer.nested()
            arm = matching.Arm(inner.nested(), (pattern,), None, lambda it: proceed(it, guard))
            matching.dispatch(inner, [element], [arm], (ir.Continue(),))
            outer.emit(ir.Loop(element, source, tuple(inner.out)))
        else:
            test = operators.condition(outer, first)
            inner = outer.nested()
            _qualify(inner, rest, body)
            operators.branch(outer, test, tuple(inner.out), ())
    b.emit(*outer.out)


def _source(b: Builder, generator: t.Term) -> tuple[t.Term, ir.Expr, str]:
    match generator:
        case t.Binary(_, head, source):
            return head, b.value(source), element_name(b, source)
        case t.Bitstring((t.Binary(_, t.Var() as byte, source),)):
            return byte, library_call(":erlang", "binary_to_list", b.value(source)), "byte"
        case t.Bitstring((t.Binary(_, t.Binary("::", t.Var() as letter, t.Var("utf8")), source),)):
            return letter, library_call("String", "to_charlist", b.value(source)), "letter"
    raise Untranslatable("a generator over segments of a binary")

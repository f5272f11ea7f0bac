"""A function's Elixir, to quote in the stub that stands for it."""

from collections.abc import Iterable, Iterator

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, FunctionClause
from oban2ojs.elixir.walk import statements, walk
from oban2ojs.lower.excerpts import quote
from oban2ojs.model import secrets
from oban2ojs.model import terms as t


def definition(index: Index, function: Function) -> ir.Definition:
    # Clauses that a `for` makes share their text.
    clauses = dict.fromkeys(_quoted(index, clause) for clause in function.clauses)
    gap = "\n\n" if any("\n" in text for text in clauses) else "\n"
    return ir.Definition(index.span(function.clauses[0].at), gap.join(clauses))


def _quoted(index: Index, clause: FunctionClause) -> str:
    text = quote(index, clause.at)
    for secret in sorted(set(_secrets(index, clause)), key=len, reverse=True):
        text = text.replace(secret, "...")
    return text


def _secrets(index: Index, clause: FunctionClause) -> Iterator[str]:
    """Strings that look like secrets. A quote must not carry them into another repository."""
    yield from secrets.generated_words(index.source(clause.at))
    bodies = clause.blocks.values()
    named = [(clause.name, last) for body in bodies for last in statements(body)[-1:]]
    named += (
        one for part in (*clause.params, *bodies) for term in walk(part) for one in _named(term)
    )
    for key, value in named:
        match value:
            case t.String((str(text),)) if secrets.is_named_secret(text, key):
                yield index.source(value).strip('"')


def _named(term: t.Term) -> Iterator[tuple[str, t.Term]]:
    """The values that a term gives a key or a variable."""
    pairs: Iterable[tuple[t.Term, ...]] = ()
    match term:
        case t.Map(pairs):
            pass
        case t.Tuple((key, value)) | t.Binary("=", key, value):
            pairs = [(key, value)]
    for key, value in pairs:
        match key:
            case t.Atom(name) | t.Var(name) | t.String((str(name),)):
                yield name, value

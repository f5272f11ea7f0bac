"""Which modules a call on a variable module goes to, where its function or the config says."""

from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.elixir.sites import SiteFinder
from oban2ojs.elixir.words import word_pattern
from oban2ojs.model import terms as t


def receivers(index: Index, function: Function, name: str) -> list[str | None]:
    """The modules that `function` calls `name` on. None stands for one that cannot be told."""
    module = index.module(function.module)
    finder = SiteFinder(index.evaluator, word_pattern(name.rstrip("?!")))
    sites = (site for one in function.clauses if module for site in finder.in_clause(module, one))
    found = [
        v.module_name(option)
        for site in sites
        if (receiver := _receiver(site.term, name)) and not site.scope.resolve(receiver)
        for option in v.options(index.fold(receiver, site.scope))
        if option is not None
    ]
    return list(dict.fromkeys(found)) or [None]


def configured_modules(index: Index, app: str, key: str, at: t.Place) -> set[str]:
    """The modules that a setting names, at any depth."""
    pending = [index.setting(app, key, None, t.Term(at=at), early=False)]
    found = set()
    while pending:
        match value := v.bare(pending.pop()):
            case v.Atom(name) if name.startswith("Elixir."):
                found.add(name.removeprefix("Elixir."))
            case v.Choice(options):
                pending += options
            case list() | tuple():
                pending += value
            case dict():
                pending += value.values()
    return found


def _receiver(term: t.Term, name: str) -> t.Term | None:
    match term:
        case t.Call(None, "apply", (receiver, t.Atom(called), _)) if called == name:
            return receiver
        case t.Call(receiver, called, args) if called == name and (args or term.parens):
            return receiver
        case t.FunctionRef(receiver, called) if called == name:
            return receiver
    return None

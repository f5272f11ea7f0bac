"""An instance's engine, and the places where the source names it."""

import re
from collections.abc import Iterator

from oban2ojs.elixir import values as v
from oban2ojs.elixir.forms import clauses_of
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.sites import SiteFinder
from oban2ojs.elixir.walk import keywords, walk
from oban2ojs.model import terms as t
from oban2ojs.model.oban import INLINE_ENGINE, WRAPPED_BY_HAND
from oban2ojs.model.source import Span, Unknown
from oban2ojs.oban.facts import unknown, value_term
from oban2ojs.oban.nodes import Options
from oban2ojs.oban.setups import Setup

_BASIC = v.module_atom("Oban.Engines.Basic")
_BRIDGE_ENGINE = re.compile(r".*\.OJS\.Engine\.(Basic|Lite|Dolphin|Smart)")
_ENGINE = re.compile(rb"engine:")


def in_force(index: Index, options: Options, term: t.Term) -> str | Unknown:
    given = options.get("engine", _BASIC)
    names = {_unwrapped(index, v.module_name(one)) for one in v.options(given)}
    return (names.pop() if len(names) == 1 else None) or unknown(index, given, term)


def _unwrapped(index: Index, name: str | None) -> str | None:
    """The engine itself, where the bridge's wrapper has been put around one."""
    if wrapped := _BRIDGE_ENGINE.fullmatch(name or ""):
        return "Oban.Pro.Engines.Smart" if wrapped[1] == "Smart" else f"Oban.Engines.{wrapped[1]}"
    module = index.module(name) if name else None
    for use in module.uses if module else ():
        if use.module.endswith(".OJS.Engine") and use.options:
            return use.scope.resolve((keywords(use.options) or {}).get("wraps"))
    return name


def places(index: Index, setup: Setup, options: Options) -> dict[Span, str | None]:
    """Where an edit would change the engine, with the module that each place stands for."""
    origins: list[tuple[t.Term, str | None]] = []
    for pair in options.pairs("engine"):
        names = map(v.module_name, v.options(pair[1] if isinstance(pair, tuple) else None))
        wrapped = all(name == INLINE_ENGINE or _unwrapped(index, name) != name for name in names)
        origins += [
            (place, name or (WRAPPED_BY_HAND if wrapped else None))
            for place, name in _origins(index, value_term(pair, setup.term), 0)
        ]
    # What another environment computes cannot be checked, so only its plain names count.
    for value in _configured(index, setup):
        origins += [(place, name) for place, name in _origins(index, value, 0) if name]
    return {
        index.span(place): WRAPPED_BY_HAND if _is_own_wrapper(index, name) else name
        for place, name in origins
    }


def choices(options: Options) -> tuple[str, ...]:
    return tuple(filter(None, map(v.module_name, v.options(options.get("engine")))))


def left_out(index: Index, setup: Setup, options: Options) -> tuple[Span, ...] | None:
    """Where the repo is given to the nodes that may get no engine. None if there are no such."""
    # A run-time test may also leave Oban with no options at all, and then it does not start.
    started = options.only([one for one in options.versions if options.of(one, "repo")])
    bare = [
        one
        for one in started.versions
        if None in v.options(options.of(one, "engine")) or not options.only([one]).pairs("engine")
    ]
    if not bare:
        return None
    repos = [options.only([one]).pairs("repo") for one in bare]
    if not all(pairs and all(isinstance(p, v.PlacedTuple) for p in pairs) for pairs in repos):
        return ()
    return tuple({index.span(value_term(p, setup.term)): 0 for pairs in repos for p in pairs})


def _is_own_wrapper(index: Index, name: str | None) -> bool:
    return name is not None and index.declares(name) and _unwrapped(index, name) != name


def _configured(index: Index, setup: Setup) -> Iterator[t.Term]:
    """The `engine:` of each `config` call for this instance, whatever its environment."""
    if not isinstance(setup.term, t.Call) or len(setup.term.args) != 3:
        return
    wanted = list(map(index.text, setup.term.args[:2]))
    finder = SiteFinder(index.evaluator, _ENGINE)
    paths = [path for path in index.settings.files if b"engine:" in index.files[path].data]
    for site in (site for path in paths for site in finder.in_file(path)):
        match site.term:
            case t.Call(_, "config", (*key, options)) if list(map(index.text, key)) == wanted:
                if engine := (keywords(options) or {}).get("engine"):
                    yield engine


def _origins(index: Index, term: t.Term, depth: int) -> list[tuple[t.Term, str | None]]:
    """The modules that an expression chooses among, followed through branches and names."""
    match term:
        case t.Alias():
            return [(term, _resolved(index, term))]
        case t.Block((*_, last)):
            return _origins(index, last, depth)
        case t.Call(None, "if" | "unless") if len(term.blocks) == 2:
            branches = list(term.blocks.values())
        case t.Call(None, "case" | "cond"):
            branches = [clause.body for clause in clauses_of(term.blocks, "do")]
        case _:
            return _through_a_name(index, term) if depth == 0 else [(term, None)]
    return [found for branch in branches for found in _origins(index, branch, depth)]


def _through_a_name(index: Index, use: t.Term) -> list[tuple[t.Term, str | None]]:
    """A name that other code reads too keeps its value, and is replaced where Oban gets it."""
    parsed, name = index.parsed(use.at.file), _name(use)
    terms = list(walk(parsed.body)) if parsed and name else []
    sources = [found for term in terms if (found := _definition(term)) and _name(found[0]) == name]
    if len(sources) != 1:
        return [(use, None)]
    head, source = sources[0]
    origins = _origins(index, source, 1)
    for_oban = [(keywords(term) or {}).get("engine") for term in terms]
    if all(
        term is head or term in for_oban or term.at == use.at
        for term in terms
        if _name(term) == name
    ):
        return origins
    return [(use, origins[0][1] if len(origins) == 1 else None)]


def _name(term: t.Term) -> str | None:
    match term:
        case t.Var(name) | t.Call(None, name, ()) | t.FunctionRef(None, name):
            return name
        case t.Attribute(name):
            return f"@{name}"
    return None


def _definition(term: t.Term) -> tuple[t.Term, t.Term] | None:
    """What a term gives a name to, and the value."""
    match term:
        case t.Binary("=", head, value):
            return head, value
        case t.Attribute(_, t.Term() as value):
            return term, value
        case t.Call(None, "defp", (head,)) if list(term.blocks) == ["do"]:
            return head, term.blocks["do"]
    return None


def _resolved(index: Index, alias: t.Alias) -> str | None:
    finder = SiteFinder(index.evaluator, re.compile(re.escape(index.text(alias).encode())))
    scopes = (site.scope for site in finder.in_file(alias.at.file) if site.term.at == alias.at)
    return next(scopes, Scope()).resolve(alias)

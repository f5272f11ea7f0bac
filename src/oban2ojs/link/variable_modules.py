"""The modules that the application lets a call on a variable module go to."""

import re
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.lower import repos
from oban2ojs.model import terms as t
from oban2ojs.model.oban import Application


def allowed(
    index: Index, app: Application, port: ir.Port, named: set[str], is_open: bool
) -> tuple[str, ...]:
    """`named` are those that the code and its settings name. If `is_open`, data may name any."""
    called = port.stands_for or port.ref
    name, arity = called.name.removeprefix("call_"), called.arity - 1
    found = {one for one in named if _may_export(index, one, name, arity)}
    if repos.REPO_WORD.search(port.source.partition(f".{name}")[0].rpartition("|>")[2]):
        found.update(repos.Repos(index).every_repo)
    if name == "new" and (is_open or not found):
        found.update(worker.module for worker in app.workers)
    exporters = list(_exporters(index, name, arity))
    behaviours = {
        one.name: {each for each in _behaviours(one) if _declares(index, each, name)}
        for one in exporters
    }
    if is_open or not found:
        # The source does not decide it. Where a behaviour asks for the function, that does.
        found.update([one for one in behaviours if behaviours[one]] or behaviours)
    # The configuration may choose another implementation of the same behaviour.
    wanted = {each for one in found for each in behaviours.get(one, ())}
    return tuple(sorted(found.union(one for one in behaviours if behaviours[one] & wanted)))


def _may_export(index: Index, module: str, name: str, arity: int) -> bool:
    """A dependency's functions are not known, nor are those that a `use` adds."""
    found = index.module(module)
    if not found or name.startswith("__") or index.exports(module, name, arity):
        return True
    unread = (use.module for use in found.uses if not use.expanded)
    return any(name == "new" or not used.startswith("Oban.") for used in unread)


def _exporters(index: Index, name: str, arity: int) -> Iterator[Module]:
    """The modules that define the function, or that `use` one which may."""
    word = name.rstrip("!?")
    definition = re.compile(rb"\bdef(?:delegate)?[ (]+%b\b" % re.escape(word.encode()))
    paths = {
        path for path in index.words.files_with(word) if definition.search(index.files[path].data)
    }
    for module in [module for path in sorted(paths) for module in index.modules_in(path)]:
        if module.function("__using__", 1):
            paths |= index.words.files_with(module.name.rpartition(".")[2])
    for module in (module for path in sorted(paths) for module in index.modules_in(path)):
        function = module.function(name, arity)
        if module.name and module.live and function and function.kind == "def":
            yield module


def _behaviours(module: Module) -> Iterator[str]:
    for statement, scope in module.statements:
        match statement:
            case t.Attribute("behaviour", named) if behaviour := scope.resolve(named):
                yield behaviour


def _declares(index: Index, behaviour: str, name: str) -> bool:
    found = index.module(behaviour)
    callback = re.compile(rb"@callback[\s(]+%b(?!\w)" % re.escape(name.encode()))
    return found is not None and bool(index.search(found.at, callback))

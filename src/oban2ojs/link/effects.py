"""The effect of a call that leaves the application's source."""

from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, Module
from oban2ojs.elixir.walk import walk as walk_terms
from oban2ojs.ir import Effect
from oban2ojs.ir.facts import walk
from oban2ojs.lower import platform, repos
from oban2ojs.lower.nodes import module_named
from oban2ojs.model import terms as t

_DATABASE = ("Ecto.Adapters", "Ecto.Migrator", "Exqlite", "MyXQL", "Postgrex")
# What only works among the processes and tables of a running node.
_ON_THE_BEAM = (
    "Absinthe.Subscription", "Broadway", "Cachex", "ConCache", "Flow", "GenStage", "Horde",
    "Nebulex", "Phoenix.Channel", "Phoenix.LiveView", "Phoenix.Presence", "Phoenix.PubSub",
    "Phoenix.Tracker", ":gen_statem", ":gproc", ":poolboy", ":syn",
)  # fmt: skip
_ENDPOINT = ("broadcast", "local_broadcast", "subscribe", "unsubscribe")
_PROCESS_STATE = {
    "Process": ("delete", "get", "get_keys", "put"),
    ":erlang": ("erase", "get", "put"),
    "Gettext": ("get_locale", "put_locale", "with_locale"),
}
_DYNAMIC_REPO = ("get_dynamic_repo", "put_dynamic_repo")
# The parts of Elixir and Erlang that talk to other programs.
_TO_OTHER_PROGRAMS = (":httpc", ":inet", ":inet_res", ":os", ":ssl", "System.cmd", "System.shell")
# These only build values, which a Repo or `Oban.insert` then runs.
_BUILDERS = ("Ecto", "Oban.Job", "Oban.Worker")
# Oban's own functions work on its table, through the Repo and so in the caller's transaction.
_OBAN_TABLE = ("Oban.Notifier", "Oban.Pro")
_OBAN_SETTINGS = ("config", "whereis")
_PLAIN = (":application", ":filename")


class Call(NamedTuple):
    effects: tuple[Effect, ...] = ()
    library: str = ""


def of_call(index: Index, called: ir.Ref) -> Call:
    """For a function that has no definition in the source: a library's, or one a macro makes."""
    module, name, _ = called
    if name in ("__struct__", "exception"):
        return Call()
    if name in _PROCESS_STATE.get(module, ()):
        return Call((Effect.PROCESS_STATE,))
    if platform.needs_beam(called) or _is_under(module, _ON_THE_BEAM):
        return Call((Effect.BEAM,))
    if module == "Oban" and name.startswith("insert"):
        return Call((Effect.ENQUEUE,))
    if (module == "Oban" and name not in _OBAN_SETTINGS) or _is_under(module, _OBAN_TABLE):
        return Call((Effect.DATABASE, Effect.LIBRARY), "Oban")
    if _is_under(module, _DATABASE):
        return Call((Effect.DATABASE,))
    if _is_repo(index, module):
        return of_repo_call(name)
    source = index.module(module)
    if source or index.declares(module):
        return _made_by_a_macro(index, source, name)
    if module.endswith(".Router.Helpers"):
        return Call((Effect.LIBRARY,), "Phoenix")
    is_inert = platform.is_standard(module) or _is_under(module, _BUILDERS + _PLAIN)
    if is_inert and not _is_under(f"{module}.{name}", _TO_OTHER_PROGRAMS):
        return Call()
    library = module.partition(".")[0]
    # A macro may define modules among the application's own.
    return Call((Effect.UNSEEN,)) if index.declares(library) else Call((Effect.LIBRARY,), library)


def _is_repo(index: Index, module: str) -> bool:
    source = index.module(module)
    return repos.is_repo(source) if source else module.endswith("Repo")


def configured_with_repo(index: Index) -> set[str]:
    """The dependencies whose settings name a Repo, in lower case and without underscores."""
    return {
        one.app.replace("_", "")
        for one in index.settings.assignments()
        for term in walk_terms(one.value.term)
        if isinstance(term, t.Alias) and _is_repo(index, one.value.scope.resolve(term) or "")
    }


def of_handing_over(index: Index, call: ir.PortCall) -> Call:
    """A dependency that is given the Repo may do anything with it."""
    if index.declares(call.target.module):
        return Call()
    modules = (module_named(node) for node in walk(call.args) if isinstance(node, ir.Atom))
    is_given = any(module and _is_repo(index, module) for module in modules)
    return Call((Effect.DATABASE, Effect.TRANSACTION)) if is_given else Call()


def is_inert_import(index: Index, caller: Function, called: ir.Ref) -> bool:
    """For a local call that several imports could stand behind, none of them with an effect."""
    if called.module != caller.module or of_call(index, called).effects != (Effect.UNSEEN,):
        return False
    imports = (one for clause in caller.clauses for one in clause.scope.imports)
    unread = {one.module for one in imports if one.only is None and not index.declares(one.module)}
    return bool(unread) and not any(
        of_call(index, called._replace(module=m)).effects for m in unread
    )


def of_repo_call(name: str) -> Call:
    if name in _DYNAMIC_REPO:
        return Call((Effect.PROCESS_STATE,))
    if name in (*repos.TRANSACTIONS, "checkout", "rollback"):
        return Call((Effect.DATABASE, Effect.TRANSACTION))
    return Call((Effect.DATABASE,))


def _made_by_a_macro(index: Index, module: Module | None, name: str) -> Call:
    """Guesses the effect from the libraries that the module names in `use`."""
    used = [use.module for use in module.uses if not index.declares(use.module)] if module else []
    if "Phoenix.Endpoint" in used:
        return Call((Effect.BEAM,)) if name.startswith(_ENDPOINT) else Call()
    if any(_is_under(one, _ON_THE_BEAM) for one in used):
        return Call((Effect.BEAM,))
    if name.startswith("__"):
        return Call()  # such as `__schema__`
    ordinary = (*_BUILDERS, "Oban")
    libraries = {
        one.partition(".")[0]
        for one in used
        if not platform.is_standard(one) and not _is_under(one, ordinary)
    }
    return Call((Effect.LIBRARY,), *libraries) if len(libraries) == 1 else Call((Effect.UNSEEN,))


def _is_under(name: str, prefixes: tuple[str, ...]) -> bool:
    return any(name == prefix or name.startswith(f"{prefix}.") for prefix in prefixes)

"""Makes one port of an Ecto query and the repo call that runs it."""

from oban2ojs import ir
from oban2ojs.lower import spelling
from oban2ojs.lower.arguments import static_module
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.outside import Outside
from oban2ojs.lower.queries import Cutter, is_form, is_query
from oban2ojs.lower.query_parts import Query
from oban2ojs.model import terms as t


def cut(outside: Outside, b: Builder, call: t.Call) -> ir.Expr | None:
    """The port for a call that builds a query, or runs one."""
    if is_form(b.index, b.scope, call):
        return _built(outside, b, Cutter(b, call).query(), call)
    if not any(is_query(b, arg) for arg in call.args):
        return None
    hooks = _hooks(outside, b, call)
    if hooks or (call.receiver and _is_repo(b, call.receiver)):
        return _port(outside, b, call.name.rstrip("!?"), Cutter(b, call).query(), call, hooks)
    return None


def runs_query(b: Builder, call: t.Call) -> bool:
    """Whether `cut` would make one port of the call and the query that it is given."""
    is_repos = call.receiver is not None and _is_repo(b, call.receiver)
    return is_repos and any(is_query(b, arg) for arg in call.args)


def _hooks(outside: Outside, b: Builder, call: t.Call) -> tuple[ir.RepoHook, ...]:
    """Where the source does not say which Repo is called, those of every Repo."""
    repos = outside.repos
    if call.receiver is None:
        module = b.index.callee(call.name, len(call.args), b.scope)
        module = module or repos.imported(b.scope, call.name)
        return repos.hooks(module, call.name) if module else ()
    module = static_module(b, call.receiver)
    return repos.hooks(module, call.name) if module or _is_repo(b, call.receiver) else ()


def unexecuted(outside: Outside, b: Builder, variable: t.Var) -> ir.Expr:
    """A query that was kept back, wanted as a value after all."""
    query = b.variables[variable.name]
    assert isinstance(query, Query)
    return _built(outside, b, query, variable)


def _built(outside: Outside, b: Builder, query: Query, term: t.Term) -> ir.Expr:
    """A query that is passed on, which any Repo may come to run."""
    return _port(outside, b, "build", query, term, outside.repos.hooks(None, "all"))


def _port(
    outside: Outside,
    b: Builder,
    verb: str,
    query: Query,
    term: t.Term,
    hooks: tuple[ir.RepoHook, ...],
) -> ir.Expr:
    names = spelling.distinct(given.name for given in query.inputs)
    meanings = [
        f"`{name}` is `{given.written}`."
        for name, given in zip(names, query.inputs, strict=True)
        if name != given.written
    ]
    action = f"{query.subject}_query" if verb == "build" else f"{verb}_{query.subject or 'rows'}"
    function = b.frame.ref.name.rstrip("!?").removesuffix("_query")
    is_entry = function in ("perform", "process") or b.unit.is_on_args(b.frame.source)
    name = action if is_entry else f"{function}_query"
    source = "\n\n".join(dict.fromkeys(["\n".join(query.quotes), *query.helpers]))
    args = [given.value for given in query.inputs]
    doc = "\n".join(meanings)
    call = outside.ports.query(b.unit.name, (name, action), names, args, term, source, doc, hooks)
    outside.queries.setdefault(call.target, query)
    return call


def _is_repo(b: Builder, receiver: t.Term) -> bool:
    if isinstance(receiver, t.Call) and receiver.receiver:  # Repo.replica()
        receiver = receiver.receiver
    if isinstance(receiver, t.Var | t.Attribute) and receiver.name == "repo":
        return True
    return "Repo" in (b.scope.resolve(receiver) or "").rpartition(".")[2]

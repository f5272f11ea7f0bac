"""Why each port remains, down to the call that is in the way."""

from collections.abc import Iterable

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function
from oban2ojs.link import cut
from oban2ojs.link.homes import Decision, Vertex
from oban2ojs.lower import repos
from oban2ojs.lower.homes import Homes, Unfit

_MOST_NAMED = 3


def reason(index: Index, decision: Decision, port: ir.Port, callers: Iterable[Function]) -> str:
    homes, called = decision.homes, port.stands_for or port.ref
    if {str(called), str(port.ref)} & homes.written:
        return "You have written it, or your code calls it."
    if {str(called), called.module}.intersection(index.supplied.ports):
        return "`oban2ojs.toml` lists it under `port`."
    module = index.module(called.module)
    function = module.function(called.name, called.arity) if module else None
    if function in homes.ported and port.kind is ir.PortKind.APPLICATION:
        assert function is not None
        # Such a function would have been written out, had its callers kept their queries.
        why = homes.ported[function]
        takes_part = function in homes.builders or (why and why.needs_caller)
        if takes_part and (causes := _of_callers(homes, callers)):
            return causes
        return f"It has {_told(why)}." if why else _beyond(decision, function)
    is_repo = repos.is_repo(module) if module else called.module.endswith("Repo")
    is_ectos = port.kind is ir.PortKind.QUERY or is_repo or called.module.startswith("Ecto")
    if (is_ectos or port.is_imported) and (causes := _of_callers(homes, callers)):
        return causes
    if port.kind is ir.PortKind.DYNAMIC:
        return "The source does not decide which module it calls."
    if port.kind is ir.PortKind.LIBRARY:
        return "The library does not have it, or not for these arguments."
    return "A macro makes it." if module else "It belongs to a dependency, or to code out of sight."


def _of_callers(homes: Homes, callers: Iterable[Function]) -> str:
    causes: dict[str, None] = {}
    for caller in callers:
        start = f"`{_name(caller)}` leaves Ecto to Elixir, as it"
        if why := homes.plain.get(caller):
            causes[f"{start} has {_told(why)}."] = None
        elif caller in homes.pinned:
            causes[f"{start} calls a port that you wrote."] = None
    return " ".join(causes)


def _beyond(decision: Decision, function: Function) -> str:
    before = cut.reached([function], decision.calls)
    ends = [one for one in before if one not in decision.calls]
    if not ends:
        return "A worker would have more ports without it."
    chain: list[Vertex] = [ends[0]]
    while (caller := before[chain[0]]) is not function and caller is not None:
        chain.insert(0, caller)
    names = [f"`{_name(one)}`" for one in chain]
    why = decision.homes.ported.get(ends[0]) if isinstance(ends[0], Function) else None
    path = f"It calls {', which calls '.join(names)}"
    text = f"{path}, which has {_told(why)}." if why else f"{path}, which is not translated."
    if others := [f"`{_name(one)}`" for one in ends[1:]]:
        more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        text += f" It also reaches {', '.join(others[:_MOST_NAMED])}{more}."
    return text


def _told(why: Unfit) -> str:
    return f"{why.what} ({why.span.file}:{why.span.line})"


def _name(vertex: Vertex) -> str:
    if isinstance(vertex, Function):
        return f"{vertex.module}.{vertex.name}/{vertex.arity}"
    return str(vertex)

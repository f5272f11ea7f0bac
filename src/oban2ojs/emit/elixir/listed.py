"""The bridge's list of all that handlers may call, with the copies of their queries."""

import re
from collections.abc import Iterator

from oban2ojs import ir, resources
from oban2ojs.emit.elixir.literals import Fields, Value, literal


def render(offers: ir.Offers, bridge: str) -> str:
    calls = sorted(dict(_calls(offers)).items())
    return resources.render(
        "elixir/ojs/calls/listed.ex.j2",
        bridge=bridge,
        calls=literal([Fields(name=name, **how) for name, how in calls], 4),
        queries={literal(owner): _heredoc(text) for owner, text in sorted(offers.queries.items())},
    )


def _calls(offers: ir.Offers) -> Iterator[tuple[str, dict[str, Value]]]:
    for ref, offer in offers.ports.items():
        yield str(ref), _port(offer)
    for ref in offers.entries:
        yield str(ref), _exported(ref) | {"is_entry": True}
    for ref in offers.inserts:
        yield str(ref), {"oban": ref.name}
    for worker, overrides_new in offers.jobs.items():
        new = ir.Ref(worker, "new", 2)
        # A handler has already been through the worker's own `new/2`.
        yield f"job {worker}", {"job_of": worker} if overrides_new else _exported(new)
    for application, key in offers.settings:
        module = f"Elixir.{key}" if key[:1].isupper() else key
        yield f"setting {application}.{key}", {"application": application, "key": module}


def _port(offer: ir.Exported | ir.OneOf | ir.CopiedQuery | ir.NotCallable) -> dict[str, Value]:
    match offer:
        case ir.Exported(ref, is_guess):
            return _exported(ref) | ({"is_guess": True} if is_guess else {})
        case ir.OneOf(modules, name):
            return {"one_of": list(modules), "function": name}
        case ir.CopiedQuery(owner, name):
            return {"query_of": owner, "function": name}
    return {"only_whole": offer.reason}


def _exported(ref: ir.Ref) -> dict[str, Value]:
    return {"module": ref.module, "function": ref.name, "arity": ref.arity}


def _heredoc(code: str) -> str:
    """The inside of a heredoc whose value is `code`."""
    return re.sub(r'\\|#(?=\{)|"(?="")|[^\n -~]', _escape, code)


def _escape(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if " " <= found[0] <= "~" else f"\\u{{{ord(found[0]):X}}}"

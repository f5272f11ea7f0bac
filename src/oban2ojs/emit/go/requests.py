"""Policies and the jobs made from them, as Go expressions."""

import textwrap
from collections.abc import Iterable

from oban2ojs.emit.go.constants import LONGEST_SECONDS
from oban2ojs.emit.go.literals import constant, exported, keyed, string, strings
from oban2ojs.emit.policies import unique_fields
from oban2ojs.emit.requests import RequestPrinter
from oban2ojs.model.plan import Backoff, Uniqueness
from oban2ojs.model.source import Secret

_FIELD_NAMES = {"timeout_ms": "TimeoutMS"}


def literal(kind: str, fields: Iterable[tuple[str, str]]) -> str:
    """A composite literal with one field a line, at no indentation."""
    lines = "\n".join(keyed(fields))
    return f"{kind}{{\n{textwrap.indent(lines, chr(9))}\n}}" if lines else f"{kind}{{}}"


def struct(kind: str, fields: Iterable[tuple[str, object]]) -> str:
    named = ((_FIELD_NAMES.get(name) or exported(name), value(given)) for name, given in fields)
    return literal(kind, named)


def value(given: object) -> str:
    match given:
        case Uniqueness():
            fields = dict(unique_fields(given))
            named = {exported(name): value(field) for name, field in fields.items()}
            named["Period"] = "runtime.Forever" if given.period is None else named["Period"]
            return literal("&runtime.Unique", named.items())
        case Backoff():
            return "&runtime.Backoff" + backoff_fields(given)
        case tuple():
            return strings(given)
        case dict():
            states = (f"{string(state)}: {strings(fields)[8:]}" for state, fields in given.items())
            return f"runtime.Replace{{{', '.join(states)}}}"
    return constant(given)


def backoff_fields(backoff: Backoff) -> str:
    curve = f"Initial: {backoff.initial}, Coefficient: {backoff.coefficient}"
    return f"{{{curve}, Longest: {backoff.longest}}}"


class Requests(RequestPrinter):
    def policy(self, module: str) -> str:
        return f"policies.{self.names.pascal(module)}"

    def _scalar(self, given: object) -> str:
        if isinstance(given, int) and not -(2**63) <= given < 2**63:
            return f'ex.BigInt("{given}")'
        return constant(given)

    def _secret(self, secret: Secret) -> str:
        return f"ex.Secret{'Integer' * secret.is_integer}({string(secret.variable)})"

    def _list(self, items: list[str]) -> str:
        return f"[]any{{{', '.join(items)}}}"

    def _map(self, items: dict[str, str]) -> str:
        pairs = (f"{string(key)}: {item}" for key, item in items.items())
        return f"map[string]any{{{', '.join(pairs)}}}"

    def _meta(self, printed: str) -> str:
        return f"runtime.WithMeta({printed})"

    def _option(self, name: str, given: object) -> str:
        match name, given:
            case "delay", int(seconds) if abs(seconds) < LONGEST_SECONDS:
                return f"runtime.WithDelay({seconds}*time.Second)"
            case "delay", _:
                return _in_obans_terms("schedule_in", self._scalar(given))
            case "at", _:
                return _in_obans_terms("scheduled_at", constant(given))
            case "tags", tuple(tags):
                return f"runtime.WithTags({', '.join(map(string, tags))})"
        return f"runtime.With{exported(name)}({value(given)})"

    def _call(
        self, policy: str, arguments: list[str], late: dict[str, str], rest: str | None
    ) -> str:
        parts = [*arguments, *map(_in_obans_terms, late, late.values())]
        parts += [f"runtime.WithObanOptions({rest})"] if rest else []
        if len(parts) == 1:
            return f"{policy}.New({parts[0]})"
        lines = textwrap.indent("".join(f"{part},\n" for part in parts), "\t")
        return f"{policy}.New(\n{lines})"


def _in_obans_terms(name: str, printed: str) -> str:
    return f"runtime.WithOban({string(name)}, {printed})"

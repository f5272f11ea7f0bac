"""Policies and the jobs made from them, as Go expressions."""

import textwrap
from collections.abc import Iterable

from oban2ojs.emit.go.literals import constant, exported, keyed, string, strings
from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.policies import unique_fields
from oban2ojs.emit.producers import Parameters, fixed_options, run_time_options
from oban2ojs.model.plan import Backoff, JobRequest, Plan, Uniqueness
from oban2ojs.model.source import Unknown

_FIELD_NAMES = {"timeout_ms": "TimeoutMS"}
# time.Duration overflows at 292 years.
_LONGEST_DELAY = 9_000_000_000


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


class Requests:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.names = ModuleNames(plan.jobs)

    def policy(self, module: str) -> str:
        return f"policies.{self.names.pascal(module)}"

    def new_job(self, request: JobRequest, parameters: Parameters, source: str = "{}") -> str:
        """Adds to `parameters` each value that is needed. `source` formats how one is read."""

        def read(wanted: str, unknown: Unknown | str, kind: str = "value") -> str:
            text = unknown if isinstance(unknown, str) else unknown.source
            return source.format(parameters.add(wanted, text, kind))

        def data(given: object, name: str) -> str:
            if isinstance(given, Unknown):
                return read(name, given)
            if isinstance(given, dict):
                pairs = (f"{string(key)}: {data(item, key)}" for key, item in given.items())
                return f"map[string]any{{{', '.join(pairs)}}}"
            if isinstance(given, list):
                return f"[]any{{{', '.join(data(item, name) for item in given)}}}"
            if isinstance(given, int) and not -(2**63) <= given < 2**63:
                return f'ex.BigInt("{given}")'
            return constant(given)

        module, args = request.module, request.args
        known = isinstance(module, str) and module in self._plan.jobs
        policy = self.policy(str(module)) if known else read("policy", module, "policy")
        fields = read("args", args, "args") if isinstance(args, Unknown) else data(args, "args")
        options = [
            f"runtime.WithMeta({data(given, name)})" if name == "meta" else _option(name, given)
            for name, given in fixed_options(request)
        ]
        options += [
            f"runtime.WithObanOptions({read(name, unknown, 'options')})"
            if name == "options"
            else f"runtime.WithOban({string(name)}, {read(name, unknown)})"
            for name, unknown in run_time_options(request)
        ]
        if not options:
            return f"{policy}.New({fields})"
        lines = textwrap.indent("".join(f"{part},\n" for part in (fields, *options)), "\t")
        return f"{policy}.New(\n{lines})"


def _option(name: str, given: object) -> str:
    match name, given:
        case "delay", int(seconds) if abs(seconds) < _LONGEST_DELAY:
            return f"runtime.WithDelay({seconds}*time.Second)"
        case "delay", _:
            return f'runtime.WithOban("schedule_in", {constant(given)})'
        case "at", _:
            return f'runtime.WithOban("scheduled_at", {constant(given)})'
        case "tags", tuple(tags):
            return f"runtime.WithTags({', '.join(map(string, tags))})"
    return f"runtime.With{exported(name)}({value(given)})"

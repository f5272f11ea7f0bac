"""Policies and the jobs made from them, as Python expressions."""

from collections.abc import Iterable

from oban2ojs.emit.names import ModuleNames
from oban2ojs.emit.policies import unique_fields
from oban2ojs.emit.producers import Parameters, fixed_options, run_time_options
from oban2ojs.emit.python.literals import constant, string
from oban2ojs.model.plan import Backoff, JobRequest, Plan, Uniqueness
from oban2ojs.model.source import Unknown


def value(given: object, qualifier: str = "") -> str:
    """An option's value. `qualifier` goes before the runtime's class names."""
    match given:
        case Uniqueness():
            return f"{qualifier}Unique({keywords(unique_fields(given))})"
        case Backoff(initial, coefficient, longest):
            return f"{qualifier}Backoff({initial}, {coefficient}, {longest})"
    return constant(given)


def keywords(fields: Iterable[tuple[str, object]]) -> str:
    return ", ".join(f"{name}={value(given)}" for name, given in fields)


class Requests:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.names = ModuleNames(plan.jobs)

    def policy(self, module: str) -> str:
        return f"policies.{self.names.slug(module).upper()}"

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
                return f"{{{', '.join(pairs)}}}"
            if isinstance(given, list):
                return f"[{', '.join(data(item, name) for item in given)}]"
            return value(given, "runtime.")

        module, args = request.module, request.args
        known = isinstance(module, str) and module in self._plan.jobs
        policy = self.policy(str(module)) if known else read("policy", module, "policy")
        arguments = [
            read("args", args, "args") if isinstance(args, Unknown) else data(args, "args")
        ]
        arguments += [f"{name}={data(given, name)}" for name, given in fixed_options(request)]
        job = f"{policy}.new({', '.join(arguments)})"
        late = [
            f"**{read(name, unknown, 'options')}"
            if name == "options"
            else f"{string(name)}: {read(name, unknown)}"
            for name, unknown in run_time_options(request)
        ]
        return f"runtime.merge({job}, {{{', '.join(late)}}})" if late else job

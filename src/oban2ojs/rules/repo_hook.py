import textwrap
from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.model.findings import Note, Severity
from oban2ojs.rule import Rule
from oban2ojs.survey import Survey

_LONGEST_QUOTE = 240


def check(survey: Survey) -> Iterator[Note]:
    # One finding for each worker and Repo, with every hook that the worker meets.
    met: dict[tuple[str, str], list[tuple[ir.Port, ir.RepoHook]]] = {}
    for port in survey.program.ports.values():
        for hook in port.hooks:
            for worker in port.callers:
                met.setdefault((worker, hook.repo), []).append((port, hook))
    workers = {worker.module: worker for worker in survey.app.workers}
    for (worker, repo), pairs in met.items():
        home = survey.plan.jobs[worker].span
        inside = [
            port.span
            for port, _ in pairs
            if port.span.file == home.file and home.start <= port.span.start < home.end
        ]
        hook = max((hook for _, hook in pairs), key=lambda hook: len(hook.names))
        names = ", ".join(dict.fromkeys(f"`{name}`" for _, one in pairs for name in one.names))
        code = textwrap.shorten(hook.source, _LONGEST_QUOTE, placeholder=" ...")
        message = (
            f"{repo} changes this worker's queries with {names} "
            f"({hook.span.file}:{hook.span.line}), and their ports must do the same: `{code}`"
        )
        yield RULE.at(min(inside, default=workers[worker].use_span), message, worker)


RULE = Rule(
    code="repo_hook",
    severity=Severity.WARNING,
    summary="The Repo changes the queries that a worker runs",
    explanation="""
        A Repo's `prepare_query`, `default_options` or overridden functions run around every call,
        often to keep a query to one tenant or to hide deleted rows. A port that runs only the query
        as the worker wrote it would read or delete other rows. Each stub quotes that code. When it
        changes, the port gets a new stub. Calls that the application answers go through the hooks.
    """,
    advice="Make each port do what the code in its stub does, as well as the query.",
    fires="""
        defmodule MyApp.Repo do
          use Ecto.Repo, otp_app: :my_app, adapter: Ecto.Adapters.Postgres

          def default_options(_operation), do: [prefix: Process.get(:tenant)]
        end

        defmodule MyApp.Purge do
          use Oban.Worker

          def perform(_job), do: {:ok, MyApp.Repo.delete_all(MyApp.Cart)}
        end
    """,
    silent="""
        defmodule MyApp.Repo do
          use Ecto.Repo, otp_app: :my_app, adapter: Ecto.Adapters.Postgres
        end

        defmodule MyApp.Purge do
          use Oban.Worker

          def perform(_job), do: {:ok, MyApp.Repo.delete_all(MyApp.Cart)}
        end
    """,
    check=check,
)

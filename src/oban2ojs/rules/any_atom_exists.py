from oban2ojs.model.findings import Severity
from oban2ojs.rule import Rule

RULE = Rule(
    code="any_atom_exists",
    severity=Severity.INFO,
    summary="`String.to_existing_atom` no longer refuses any name",
    explanation="""
        On the BEAM it raises unless some loaded code has already used the atom, which guards the
        atom table. Python and Go have no such table, so a name that would have failed the job now
        becomes an atom. Where the worker rescues that error, a port decides instead.
    """,
    advice="If the call was also checking its input, compare the name with a list of allowed ones.",
    fires="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(%{args: %{"by" => by}}), do: MyApp.bill(String.to_existing_atom(by))
        end
    """,
    silent="""
        defmodule MyApp.Invoice do
          use Oban.Worker

          def perform(%{args: %{"by" => by}}), do: MyApp.bill(by)
        end
    """,
)

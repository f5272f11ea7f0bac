"""Which functions of a worker are translated, and how it enqueues jobs."""

from oban2ojs import ir
from tests.bodies.translating import WORKER, nodes, performing, program, worker

PRO = "Oban.Pro.Worker"


def names(functions):
    return [function.identifier for function in functions]


def test_only_what_jobs_and_enqueueing_reach_is_translated():
    translated = worker("""
        def perform(_job), do: used()
        def timeout(job), do: job.attempt * 1000
        def schedule(id), do: build(id) |> Oban.insert()
        def unrelated, do: Shop.Other.new()
        defp build(id), do: new(%{id: id})
        defp used, do: :ok
    """)
    assert names(translated.functions) == ["perform", "timeout", "schedule", "build", "used"]
    assert names(translated.producers) == ["schedule"]
    assert (translated.ports, translated.enqueues) == ((), ())


def test_what_a_wrapper_injects_is_translated():
    translated = worker(
        "def run(args), do: {:ok, args}",
        use="Shop.Base",
        others="""
            defmodule Shop.Base do
              defmacro __using__(_) do
                quote do
                  use Oban.Worker
                  def perform(%{args: args}), do: run(args)
                end
              end
            end
        """,
    )
    assert names(translated.functions) == ["perform", "run"]


def test_new_goes_through_an_overridden_new():
    translated = worker("""
        def new(args, opts), do: super(args, [priority: 1] ++ opts)
        def perform(_), do: %{} |> __MODULE__.new() |> Oban.insert()
    """)
    [new] = translated.helpers
    assert [call.target for call in nodes(translated.perform, ir.Call)] == [new.ref]
    assert [job.worker for job in nodes(new, ir.NewJob)] == [WORKER]
    assert translated.enqueues == (WORKER,)


def test_a_job_given_to_the_repo_is_not_unique():
    translated = performing("args |> new() |> Shop.Repo.insert!()").workers[WORKER]
    [job] = nodes(translated.perform, ir.NewJob)
    [(key, value)] = [pair.items for pair in job.options.items]
    assert (key.name, value.value, translated.ports) == ("unique", False, ())


def test_no_job_is_made_for_an_encrypted_worker():
    translated = performing(
        """
        Shop.Vault.new(args)
        Oban.Job.new(args, worker: Shop.Vault)
        Oban.Job.new(args, worker: args["worker"])
        """,
        others="""
            defmodule Shop.Vault do
              use Oban.Pro.Worker, encrypted: [key: {Shop.Keys, :get, []}]
              def process(_), do: :ok
              def enqueue(args), do: args |> new() |> Oban.insert()
            end
        """,
    )
    functions = [function for body in translated.workers.values() for function in body.functions]
    assert not any(nodes(function, ir.NewJob) for function in functions)
    assert len(translated.workers[WORKER].holes) == 3


def test_an_args_schema_casts_the_job_and_keeps_atom_keys():
    translated = program(
        """
        args_schema do
          field :id, :id, required: true
          field :mode, :enum, values: ~w(fast slow)a, default: :slow
          embeds_one :address do
            field :city, :string
          end
        end

        def process(%Job{args: %__MODULE__{id: id, mode: :fast}}), do: {:ok, id}
        def batch_completed(_job), do: :ok
        """,
        use=PRO,
    )
    body = translated.workers[WORKER]
    identifier, mode, address = body.args_schema.fields
    assert (identifier.required, mode.values, mode.default.name) == (True, ("fast", "slow"), "slow")
    assert address.embedded.struct == "Shop.Worker.Address"
    assert len(nodes(body.perform, ir.CastJob)) == len(nodes(body.perform, ir.Return)) == 1
    assert (names(body.callbacks), translated.notes) == (["batch_completed"], ())


def test_args_that_only_elixir_can_cast_are_a_hole():
    body = worker("args_schema do\nfield :x, :term\nend\ndef process(_), do: :ok", use=PRO)
    assert "`x`" in body.holes[0].what


def test_clauses_that_json_can_never_match_are_reported_and_left_out():
    translated = program("""
        def perform(%Oban.Job{args: %{id: id}}), do: Shop.Dead.call(id)
        def perform(%Oban.Job{args: %{"unit" => [:kilo]}}), do: :cancel
        def perform(%{"id" => _}), do: :cancel
        def perform(%Oban.Job{args: args}), do: {:ok, args[:id]}
    """)
    assert [note.span.line for note in translated.notes] == [4, 5, 6, 7]
    assert translated.workers[WORKER].ports == ()


def test_an_attribute_from_the_configuration_is_not_copied_into_a_pattern():
    body = """
        @token Application.compile_env(:shop, :token)
        def perform(%{args: %{"token" => @token}}), do: 1
        def perform(%{args: %{"header" => @token <> rest}}), do: rest
    """
    translated = program(body, config='config :shop, token: "FAKE"').workers[WORKER]
    assert translated.holes == ()
    assert "FAKE" not in [node.value for node in nodes(translated.perform, ir.Literal)]
    assert not nodes(translated.perform, ir.PrefixPattern)


def test_a_duration_under_timex_is_not_elixirs():
    assert worker("use Timex\ndef perform(j), do: Duration.to_string(j)").ports != ()

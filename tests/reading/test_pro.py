import pytest

from tests.reading.apps import codes, module, read, worker


def pro_worker(name="W", options="", body="", macro="Oban.Pro.Worker"):
    return worker(name, options, f"def process(_job), do: :ok\n{body}", macro)


def with_code(body, workers=None):
    code = module(f"alias Oban.Pro.{{Batch, Workflow}}\n{body}")
    return read((workers or pro_worker("A") + pro_worker("B")) + code)


def steps_of(workflow):
    return [(step.name, step.job.worker, step.deps) for step in workflow.steps]


def test_a_literal_workflow_through_helpers():
    app = with_code("""
        def f(id) do
          Workflow.new()
          |> Workflow.add(:a, A.new(%{id: id}))
          |> finish("b", deps: :a)
          |> finish(:c, deps: [:a, "b"])
          |> Oban.insert_all()
        end
        defp finish(flow, name, options), do: Workflow.add(flow, name, B.new(%{}), options)
    """)
    (workflow,), (insert,) = app.workflows, app.inserts
    assert steps_of(workflow) == [("a", "A", ()), ("b", "B", ("a",)), ("c", "B", ("a", "b"))]
    assert insert.workflow == workflow.span
    assert {job.worker for job in insert.jobs} == {"A", "B"}


def test_the_older_spelling_on_the_worker():
    body = (
        "def f, do: new_workflow() |> add(:a, new(%{})) |> add(:b, new(%{}), deps: [:a]) |> "
        "Oban.insert_all()"
    )
    (workflow,) = read(pro_worker(body=body, macro="Oban.Pro.Workers.Workflow")).workflows
    assert steps_of(workflow) == [("a", "W", ()), ("b", "W", ("a",))]


@pytest.mark.parametrize(
    "steps",
    [
        "Enum.reduce(x, flow, &Workflow.add(&2, &1, B.new(%{}), deps: :a))",
        "if(x, do: Workflow.add(flow, :b, B.new(%{})), else: flow)",
        "Workflow.add(flow, :b, B.new(%{}), deps: x)",
        "Workflow.add(flow, :b, B.new(%{}), deps: :a, ignore_cancelled: true)",
        "Workflow.add_many(flow, :b, Enum.map(x, &B.new/1))",
    ],
)
def test_a_graph_that_depends_on_run_time_is_dynamic(steps):
    start = "flow = Workflow.add(Workflow.new(), :a, A.new(%{}))"
    body = f"def f(x) do\n{start}\nOban.insert_all({steps})\nend"
    (workflow,) = with_code(body).workflows
    assert (workflow.steps, set(workflow.workers)) == (None, {"A", "B"})


def test_a_workflow_that_is_only_returned_is_listed():
    (workflow,) = with_code("def f, do: Workflow.new() |> Workflow.add(:a, A.new(%{}))").workflows
    assert steps_of(workflow) == [("a", "A", ())]


def test_batches_and_their_callbacks():
    workers = pro_worker("A", body="def batch_completed(_), do: :ok") + pro_worker("B")
    app = with_code(
        """
        def f, do: [A.new(%{n: 1}), A.new(%{n: 2})] |> Batch.new() |> Oban.insert_all()
        def g(x), do: x |> Enum.map(&B.new/1) |> Batch.new(callback_worker: A) |> Oban.insert_all()
        def h(x), do: x |> B.new_batch() |> Oban.insert_all()
        """,
        workers,
    )
    assert app.workers[0].batch_callbacks == ("batch_completed",)
    assert [
        (one.kind, one.steps and len(one.steps), one.workers, one.callback_worker)
        for one in app.workflows
    ] == [
        ("batch", 2, ("A",), "A"),
        ("batch", None, ("B",), "A"),
        ("batch", None, ("B",), None),
    ]


def test_args_schema_and_recorded():
    schema = """
        args_schema do
          field :id, :id, required: true
          field :mode, :enum, values: ~w(fast slow)a, default: :fast
          embeds_many :lines do
            field :tags, {:array, :string}
          end
        end
    """
    app = read(pro_worker(options="recorded: true, queue: :a", body=schema))
    (found,) = app.workers
    assert (found.recorded, found.structured, found.callback) == (True, True, ("process", 1))
    assert [(key.name, key.kind, key.required) for key in found.arg_keys] == [
        ("id", "integer", True),
        ("mode", "string", False),
        ("lines", "list", False),
    ]
    assert (found.options.queue, app.notes) == ("a", ())


def test_each_feature_gets_its_own_note():
    options = "encrypted: [key: {K, :f, []}], hooks: [H], chain: [by: :worker], deadline: 9"
    app = read(pro_worker(options=options, body="def after_process(_, _, _), do: :ok"))
    assert codes(app) == ["pro_encrypted", "pro_hook", "pro_chain", "pro_deadline", "pro_hook"]
    assert (app.workers[0].encrypted, app.workers[0].options.invalid) == (True, None)


def test_a_deadline_at_the_insert_is_noted_and_not_rejected():
    app = with_code("def f, do: Oban.insert(A.new(%{}, deadline: 60))")
    assert (codes(app), app.inserts[0].jobs[0].options.invalid) == (["pro_deadline"], None)


def test_dynamic_cron_entries_have_names_zones_and_pauses():
    config = """
        config :app, Oban, plugins: [{Oban.Pro.Plugins.DynamicCron, crontab: [
          {"@daily", W, name: "nightly", timezone: "Asia/Tokyo", guaranteed: true},
          {"@hourly", W, paused: true}]}]
    """
    app = read(pro_worker(), config=config)
    assert [(one.name, one.timezone, one.active) for one in app.cron] == [
        ("nightly", "Asia/Tokyo", True),
        (None, "Etc/UTC", False),
    ]
    assert not app.notes

import pytest

from tests.reading.apps import codes, module, read, source_of, worker

PUT = "Oban.insert(W.new(%{}))"
WORKERS = worker("A.W", "queue: :a") + worker("B.W", "queue: :b")


def inserts(body, others="", **named):
    """The code stands in a file of its own, which has to be found by its text."""
    files = {"lib/w.ex": WORKERS, "lib/m.ex": module(f"alias A.W\n{body}"), "lib/o.ex": others}
    return read(files, **named).inserts


def workers_of(insert):
    return sorted({job.worker for job in insert.jobs})


@pytest.mark.parametrize(
    ("code", "call", "instance", "multi"),
    [
        ("Oban.insert(W.new(%{}))", "Oban.insert", "Oban", False),
        ("%{} |> W.new() |> Oban.insert!(timeout: 1)", "Oban.insert!", "Oban", False),
        ("Oban.insert(Other, W.new(%{}))", "Oban.insert", "Other", False),
        ("Oban.insert(x, W.new(%{}), [])", "Oban.insert", "x", False),
        ("Oban.insert(x, :job, W.new(%{}))", "Oban.insert", "Oban", True),
        ("Oban.insert(x, :job, &W.new(&1.user), [])", "Oban.insert", "Oban", True),
        ("Oban.insert(:jobs, x, :job, fn _ -> W.new(%{}) end)", "Oban.insert", ":jobs", True),
        ("Oban.insert_all([W.new(%{})])", "Oban.insert_all", "Oban", False),
        ("Oban.insert_all(%{changesets: [W.new(%{})]})", "Oban.insert_all", "Oban", False),
        ("Oban.insert_all(x, :jobs, fn _ -> [W.new(%{})] end)", "Oban.insert_all", "Oban", True),
        ("OpentelemetryOban.insert(W.new(%{}))", "Oban.insert", "Oban", False),
        ("Jobs.insert(W.new(%{}))", "Jobs.insert", "Jobs", False),
        ("Jobs.insert(x, :job, W.new(%{}))", "Jobs.insert", "Jobs", True),
        ("Oban.insert(Oban.Job.new(%{}, worker: W))", "Oban.insert", "Oban", False),
        ('Oban.insert(Oban.Job.new(%{}, worker: "A.W"))', "Oban.insert", "Oban", False),
        ("Oban.insert(B.W.new(%{}, worker: W))", "Oban.insert", "Oban", False),
        ("(alias Oban, as: Queue; Queue.insert(W.new(%{})))", "Oban.insert", "Oban", False),
        ("(import Oban; insert(W.new(%{})))", "Oban.insert", "Oban", False),
        ("App.Repo.insert!(W.new(%{}))", "App.Repo.insert!", "Oban", False),
        ('Repo.insert(%Oban.Job{worker: "A.W", args: x})', "Repo.insert", "Oban", False),
        ("Ecto.Multi.insert(x, :job, W.new(%{}))", "Ecto.Multi.insert", "Oban", True),
    ],
)
def test_each_form_of_insert(code, call, instance, multi):
    (found,) = inserts(f"def f(x), do: {code}", module("use Oban, otp_app: :app", "Jobs"))
    assert (found.call, found.instance, found.in_transaction) == (call, instance, multi)
    assert (workers_of(found), found.module, found.function) == (["A.W"], "M", "f")
    assert found.bulk == call.endswith("_all")
    assert found.bypasses_engine == ("Repo" in call or "Multi" in call)


@pytest.mark.parametrize(
    ("code", "multi"),
    [
        ("Oban.insert(x, opts)", False),
        ("Oban.insert(Other, x, y)", False),
        ("Oban.insert(x, y, timeout: 1)", False),
        ("Oban.insert(x, :job, y)", True),
    ],
)
def test_an_insert_that_cannot_be_followed_is_still_listed(code, multi):
    (found,) = inserts(f"def f(x, y, opts), do: {code}")
    assert (found.jobs, found.in_transaction) == ((), multi)


def test_a_facade_calls_its_own_insert():
    (found,) = inserts("use Oban, otp_app: :app\ndef f, do: insert(W.new(%{}))")
    assert (found.instance, workers_of(found)) == ("M", ["A.W"])


def test_other_inserts_are_not_jobs():
    body = """
        # Oban.insert(W.new(%{}))
        @doc "Oban.insert(W.new(%{}))"
        def f(x), do: {App.Repo.insert(User.new(x)), Tree.insert(W.new(x)), x.insert}
    """
    assert inserts(body) == ()


@pytest.mark.parametrize(
    "body",
    [
        "def f(x) do\njob = W.new(x)\nif x, do: Oban.insert(job)\nend",
        "def f(x), do: Oban.insert(build(x))\ndefp build(x), do: W.new(x)",
        "def f(x), do: x |> Enum.map(&W.new/1) |> Oban.insert_all()",
        "def f(x), do: x |> Stream.map(&W.new(%{id: &1})) |> Enum.each(&Oban.insert/1)",
        "def f(x), do: Oban.insert_all(for i <- x, i > 1, do: W.new(%{id: i}))",
        "def f(x), do: (for job <- Enum.map(x, &W.new/1), do: Oban.insert(job))",
        (
            "def f(x), do: x |> Enum.map(&W.new/1) |> Enum.chunk_every(9) |> "
            "Enum.each(&Oban.insert_all(&1))"
        ),
        "def f(x), do: x |> Enum.reduce([], &[W.new(&1) | &2]) |> Oban.insert_all()",
        "def f(x), do: x |> Enum.flat_map(fn nil -> []; i -> [W.new(i)] end) |> Oban.insert_all()",
        "def f(x), do: x |> W.new() |> then(&Oban.insert/1)",
        "def f(x), do: x |> W.new() |> tap(fn job -> Oban.insert(job) end)",
        (
            "def f(x), do: with({:ok, job} <- g(x), do: Oban.insert(job))\n"
            "defp g(nil), do: :error\ndefp g(x), do: {:ok, W.new(x)}"
        ),
        "def f(x) do\ncase W.new(x) do\n%{valid?: true} = job -> Oban.insert(job)\nend\nend",
        "@worker W\ndef f(x), do: x |> @worker.new() |> Oban.insert()",
        "def f(x), do: Oban.insert(apply(W, :new, [x]))",
        "def f(x), do: put(W.new(x))\ndef put(job), do: Oban.insert(job)",
        (
            "def f(x), do: g(W, x)\ndef g(w, x), do: h(x, w)\n"
            "def h(x, w, o \\\\ []), do: Oban.insert(w.new(x, o))"
        ),
        "def f(x), do: Oban.insert(Application.get_env(:app, :worker, W).new(x))",
        "def f(x), do: Oban.insert(Builder.job(x))",
        (
            "def f(x), do: Oban.insert_all(all(x, []))\ndefp all([], jobs), do: jobs\n"
            "defp all([h | t], jobs), do: all(t, [W.new(h) | jobs])"
        ),
        (
            "def f(x) do\nEcto.Multi.new()\n|> Ecto.Multi.run(:jobs, fn _, _ -> {:ok, "
            "[W.new(x)]} end)\n|> Oban.insert_all(:all, fn %{jobs: jobs} -> jobs end)\nend"
        ),
        "def f(x) do\nput = fn job -> Oban.insert(job) end\nput.(W.new(x))\nend",
        (
            "def f(x), do: x |> Enum.map(&W.new/1) |> Enum.split_with(&g/1) |> elem(0) |> "
            "Oban.insert_all()"
        ),
        "def f(x), do: x |> Enum.map(&W.new/1) |> Lib.spread_over_time() |> Oban.insert_all()",
    ],
)
def test_changesets_are_followed(body):
    (found,) = inserts(body, module("def job(x), do: A.W.new(x)", "Builder"), config="")
    assert workers_of(found) == ["A.W"]


def test_an_alias_means_what_it_does_where_it_stands():
    found = inserts(
        "def f do\nalias B.W\nOban.insert(W.new(%{}))\nend\ndef g, do: Oban.insert(W.new(%{}))"
    )
    assert list(map(workers_of, found)) == [["B.W"], ["A.W"]]


def test_an_insert_may_have_several_workers_each_with_its_options():
    (found,) = inserts(
        "@all %{a: W, b: B.W}\ndef f(x), do: Oban.insert(Map.fetch!(@all, x).new(%{}, priority: 1))"
    )
    assert [(job.worker, job.options.queue, job.options.priority) for job in found.jobs] == [
        ("A.W", "a", 1),
        ("B.W", "b", 1),
    ]


def test_the_line_is_that_of_the_call_itself():
    (found,) = inserts("def f do\n%{}\n|> W.new()\n|> Oban.insert()\nend")
    assert found.span.line == 6


def test_an_insert_in_a_macro_counts_once_with_every_user():
    base = """
        defmacro __using__(opts) do
          quote do
            use Oban.Worker, unquote(opts)
            def perform(_), do: :ok
            def enqueue(args), do: args |> new() |> Oban.insert()
          end
        end
    """
    files = {"lib/base.ex": module(base, "Base")}
    files |= {f"lib/{name}.ex": module("use Base", name) for name in ("X", "Y")}
    (found,) = read(files).inserts
    assert (found.span.file, found.module, workers_of(found)) == ("lib/base.ex", "Base", ["X", "Y"])


def test_an_insert_in_a_block_that_a_macro_makes_a_function_of():
    macro = module("defmacro step(do: body), do: quote(do: def(run, do: unquote(body)))", "Steps")
    (found,) = inserts(f"import Steps\nstep do\n{PUT}\nend", macro)
    assert workers_of(found) == ["A.W"]


def test_a_worker_whose_source_is_elsewhere_has_no_default_options():
    ((job,),) = (found.jobs for found in inserts("def f, do: Oban.insert(Timer.Job.new(%{}))"))
    assert (job.worker, source_of(job.options.queue)) == ("Timer.Job", "Timer.Job.new(%{})")


def test_a_computed_worker_is_unknown_until_it_is_supplied():
    body = "def f(x), do: Oban.insert(x.worker.new(%{}, priority: 3))"
    ((job,),) = (found.jobs for found in inserts(body))
    assert (source_of(job.worker), job.options.priority) == ("x.worker", 3)
    assert source_of(job.options.queue) and job.options.written == ("priority",)
    for key in ("M.f", "lib/m.ex:3"):
        ((job,),) = (found.jobs for found in inserts(body, toml=f'inserts."{key}" = ["B.W"]'))
        assert (job.worker, job.options.queue, job.options.priority) == ("B.W", "b", 3)


def test_a_setting_that_names_nothing_is_noted():
    toml = 'inserts."M.f" = ["X"]\nlimits.q = 1\nvalues."g()" = 1\nworkers.Y.priority = 1'
    assert codes(read(WORKERS, toml=toml)) == ["unused_setting"] * 5


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"def f, do: Repo.transaction(fn -> {PUT} end)", True),
        (f"def f, do: Repo.transact(fn -> Enum.each([1], fn _ -> {PUT} end) end)", True),
        (f"def f(m), do: Ecto.Multi.run(m, :job, fn _, _ -> {PUT} end)", True),
        (f"def f(c), do: Ecto.Changeset.prepare_changes(c, fn _ -> {PUT} end)", True),
        (f"def f, do: Repo.transaction(&g/0)\ndefp g, do: h()\ndefp h, do: {PUT}", True),
        (f"def f do\nwork = fn -> {PUT} end\nRepo.transaction(work)\nend", True),
        (f"def f, do: Locks.locked(:a, fn -> {PUT} end)", True),
        (f"def called, do: {PUT}", True),
        (f"def called(_other_arity), do: {PUT}", False),
        (f"def f, do: Locks.later(fn -> {PUT} end)", False),
        (f"def f(m), do: m |> Repo.transaction() |> case do {{:ok, _}} -> {PUT} end", False),
        (f"def f do\nRepo.transaction(fn -> :ok end)\n{PUT}\nend", False),
        (f"def f, do: Repo.transaction(fn -> Task.start(fn -> {PUT} end) end)", False),
        (f"def f(0), do: {PUT}\ndef f(n), do: f(n - 1)", False),
    ],
)
def test_transactions(body, expected):
    others = module(
        """
        def locked(_key, work), do: Repo.transaction(fn -> work.() end)
        def later(work), do: work.()
        def outer, do: Repo.transaction(fn -> M.called() end)
        """,
        "Locks",
    )
    (found,) = inserts(body, others)
    assert found.in_transaction is expected

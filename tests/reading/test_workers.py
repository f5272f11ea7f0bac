import pytest

from oban2ojs.model.source import Unknown
from tests.reading.apps import codes, module, read, source_of, worker


def only_worker(*arguments, **named):
    (found,) = read(*arguments, **named).workers
    return found


def wrapper(body, name="Base"):
    return module(f"defmacro __using__(opts) do\n{body}\nend", name)


def test_workers_are_found_wherever_they_stand():
    app = read(
        f"{worker('A')}defmodule Outer do\n{worker('Inner')}end\n"
        f"Library.only_in_cloud do\n{worker('B')}end\n"
        f"if Code.ensure_loaded?(Oban) do\n{worker('C')}end\n"
        + module("alias Oban.Worker, as: Base\nuse(Base, queue: :d)\ndef perform(_), do: :ok", "D")
        + module('@moduledoc """\nuse Oban.Worker\n"""\n# use Oban.Worker', "NotOne")
    )
    assert [one.module for one in app.workers] == ["A", "B", "C", "D", "Outer.Inner"]
    assert not app.notes


@pytest.mark.parametrize(
    "body",
    [
        "quote do use Oban.Worker, unquote(Keyword.put_new(opts, :max_attempts, 4)) end",
        "quote do use Oban.Worker, unquote(opts) ++ [max_attempts: 4] end",
        "quote do use Oban.Worker, [{:max_attempts, 4}, unquote_splicing(opts)] end",
        (
            "quote bind_quoted: [opts: opts] do use Oban.Worker, Keyword.put(opts, "
            ":max_attempts, 4) end"
        ),
        "quote do @opts unquote(opts)\nuse Oban.Worker, queue: @opts[:queue], max_attempts: 4 end",
        (
            "q = opts[:queue] || :x\n[quote(do: @n(4)), quote(do: use(Oban.Worker, queue: "
            "unquote(q), max_attempts: @n))]"
        ),
    ],
)
def test_a_wrapper_passes_options_on(body):
    user = "defmodule W do\n@q :mail\nuse Base, queue: @q\ndef perform(_), do: :ok\nend"
    found = only_worker({"lib/base.ex": wrapper(body), "lib/w.ex": user})
    assert (found.module, found.options.queue, found.options.max_attempts) == ("W", "mail", 4)
    assert (found.use_span.file, found.use_span.line) == ("lib/w.ex", 3)


def test_wrappers_of_wrappers_and_phoenix_style_dispatch():
    app = read(
        {
            "lib/a.ex": module(
                """
                def job, do: quote(do: use(Oban.Worker, queue: :deep))
                def view, do: quote(do: import(Enum))
                defmacro __using__(which), do: apply(__MODULE__, which, [])
                """,
                "App",
            ),
            "lib/b.ex": wrapper(
                "quote do\nuse App, :job\ndef perform(job), do: run(job.args)\nend"
            ),
            "lib/w.ex": module("use Base\ndef run(_), do: :ok", "W"),
            "lib/v.ex": module("use App, :view", "View"),
        }
    )
    assert [(one.module, one.options.queue, one.callback) for one in app.workers] == [
        ("W", "deep", ("perform", 1))
    ]


def test_a_wrapper_whose_code_comes_from_a_function_in_another_file():
    files = {
        "lib/code.ex": module(
            "def job(opts), do: quote(do: use(Oban.Worker, unquote(opts)))", "Parts"
        ),
        "lib/base.ex": wrapper("Parts.job(opts)", "App.Base"),
        "lib/w.ex": module("use App.{Base}\ndef perform(_), do: :ok", "W"),
    }
    assert only_worker(files).module == "W"


@pytest.mark.parametrize(
    ("line", "noted"),
    [
        ("use Toolkit.Worker", True),
        ("@behaviour Oban.Worker", True),
        ("use Ash.Resource, extensions: [AshOban]", True),
        ("use Ecto.Schema", False),
    ],
)
def test_a_worker_that_is_out_of_reach_is_reported_and_not_invented(line, noted):
    app = read(module(f"{line}\ndef perform(%Oban.Job{{}}), do: :ok"))
    assert (app.workers, codes(app)) == ((), ["unread_worker"] * noted)


def test_the_users_aliases_do_not_reach_into_a_wrapper():
    base = wrapper("quote do use Oban.Worker, unquote(opts) end")
    user = module("alias App.Oban\nuse Base, priority: 1\ndef perform(_), do: :ok", "W")
    assert only_worker(base + user).options.priority == 1


def test_a_macro_that_defines_a_worker_module():
    macro = """
        defmacro defjob(name, queue) do
          quote do
            defmodule unquote(name) do
              use Oban.Worker, queue: unquote(queue)
              def perform(_), do: :ok
            end
          end
        end
    """
    found = only_worker(
        {"lib/a.ex": module(macro, "Jobs"), "lib/b.ex": "import Jobs\ndefjob A.B, :q"}
    )
    assert (found.module, found.options.queue, found.span.file) == ("A.B", "q", "lib/b.ex")


@pytest.mark.parametrize("edition", ["paid", "free"])
def test_a_worker_is_listed_even_where_a_macro_leaves_it_out(edition):
    macro = module("defmacro paid(do: block), do: if(Mix.env() == :paid, do: block)", "Edition")
    body = "def perform(_), do: Oban.insert(new(%{}))"
    app = read(f"{macro}import Edition\npaid do\n{worker(body=body)}end", env=edition)
    assert (len(app.workers), len(app.inserts), app.notes) == (1, 1, ())


def test_of_two_definitions_the_one_in_force_is_read():
    code = f"if Mix.env() == :test do\n{worker(options='priority: 1')}else\n{worker()}end"
    assert (only_worker(code).options.priority, read(code).notes) == (0, ())
    app = read({"bench/w.exs": worker(options="priority: 1"), "lib/w.ex": worker()})
    assert (app.workers[0].options.priority, codes(app)) == (0, ["duplicate_worker"])


def test_unique_keys_that_oban_once_ignored():
    code = worker(options="unique: [fields: [:worker], keys: [:id]]")
    assert only_worker(code).options.invalid
    old = only_worker({"lib/w.ex": code, "mix.exs": '[{:oban, "~> 1.2"}]'}).options
    assert (old.invalid, old.unique.keys) == (None, ())


def test_a_wrapper_that_cannot_be_expanded_leaves_no_default_standing():
    app = read(
        wrapper("Library.wrap(quote do use Oban.Worker, unquote(opts) end)")
        + module("use Base", "W")
    )
    (found,) = app.workers
    assert isinstance(found.options.queue, Unknown)
    assert isinstance(found.options.max_attempts, Unknown)
    assert codes(app) == ["unresolved_option"]


def test_compile_env_reads_the_chosen_environment_and_not_runtime_exs():
    code = worker(options="max_attempts: Application.compile_env(:a, [W, :tries], 1)")
    configs = {
        "config": 'import_config "#{config_env()}.exs"',
        "prod": "config :a, W, tries: 7",
        "runtime": "config :a, W, tries: 9",
    }
    assert only_worker(code, **configs).options.max_attempts == 7
    assert only_worker(code, env="dev", **configs).options.max_attempts == 1
    assert isinstance(only_worker(code).options.max_attempts, Unknown)


def test_an_unresolved_option_is_reported_and_can_be_supplied():
    code = worker(options='queue: System.get_env("Q", "fallback"), priority: 2')
    app = read(code)
    assert source_of(app.workers[0].options.queue) == 'System.get_env("Q", "fallback")'
    assert (app.workers[0].options.priority, codes(app)) == (2, ["unresolved_option"])
    for toml, queue in [
        ('workers.W.queue = "a"', "a"),
        ('env.Q = "b"', "b"),
        ("env.Q = false", "fallback"),
        ("""values.'System.get_env("Q","fallback")' = { atom = "c" }""", "c"),
    ]:
        app = read(code, toml=toml)
        assert (app.workers[0].options.queue, codes(app)) == (queue, [])


def timed(body, options="max_attempts: 4", **named):
    return only_worker(worker(options=options, body=f"def perform(_), do: :ok\n{body}"), **named)


def test_timeouts():
    assert timed("").timeout_ms is None
    assert timed("def timeout(_), do: :infinity").timeout_ms is None
    assert timed("@t :timer.seconds(30)\ndef timeout(%Job{}), do: @t").timeout_ms == 30_000
    assert isinstance(timed("def timeout(job), do: job.attempt * 1000").timeout_ms, Unknown)
    assert (
        timed("def timeout(job), do: job.attempt", toml="workers.W.timeout_ms = 5").timeout_ms == 5
    )


@pytest.mark.parametrize(
    ("body", "waits", "jitter"),
    [
        ("def backoff(_), do: 60", (60, 60, 60), False),
        ("def backoff(%Job{attempt: n}), do: trunc(:math.pow(n, 2))", (1, 4, 9), False),
        ("def backoff(%{attempt: 1}), do: 5\ndef backoff(j), do: j.max_attempts", (5, 4, 4), False),
        ("def backoff(job), do: Enum.at([1, 2, 3], job.attempt - 1)", (1, 2, 3), False),
        ("def backoff(job), do: job.attempt * 10 + :rand.uniform(9)", (15, 25, 35), True),
        ("def backoff(job), do: super(job) * 2", (34, 38, 48), True),
    ],
)
def test_backoff_is_evaluated_for_each_attempt(body, waits, jitter):
    found = timed(body)
    assert (found.backoff[:3], found.backoff_jitter) == (waits, jitter)


def test_a_backoff_that_depends_on_the_job_is_unknown():
    body = 'def backoff(%{args: %{"slow" => true}}), do: 99\ndef backoff(_), do: 1'
    assert isinstance(timed(body).backoff, Unknown)
    assert timed(body, toml="workers.W.backoff = [1, 2]").backoff == (1, 2, 2, 2)


def test_an_overridden_new_sets_the_policy_only_where_it_always_does():
    always = timed("def new(args, opts), do: super(args, Keyword.put_new(opts, :priority, 2))")
    assert always.options.priority == 2
    body = (
        "def perform(_), do: :ok\ndef new(args, opts), do: super(args, [queue: args.queue] ++ opts)"
    )
    app = read(worker(options="queue: :a", body=body))
    assert (app.workers[0].options.queue, codes(app)) == ("a", ["overridden_new"])


def keys_of(body, rest=""):
    found = only_worker(worker(body=body) + rest)
    return [(key.name, key.kind, key.required) for key in found.arg_keys], found.arg_keys_complete


def test_arg_keys_come_from_clauses_bodies_and_inserts():
    body = """
        def perform(%{args: %{"id" => id, "op" => "a"} = all}) when is_integer(id), do: all["note"]
        def perform(%{args: %{"id" => id, "op" => "b", "to" => _}}) when is_integer(id), do: :ok
    """
    assert keys_of(body, module("def f, do: Oban.insert(W.new(%{id: 1, extra: 2}))")) == (
        [
            ("id", "integer", True),
            ("op", "string", True),
            ("note", None, False),
            ("to", None, False),
            ("extra", None, False),
        ],
        True,
    )


@pytest.mark.parametrize(
    ("body", "rest"),
    [
        ("def perform(%{args: args}), do: Lib.run(args)", ""),
        ("def perform(job), do: Lib.run(job)", ""),
        ("def perform(job), do: job.args[key()]", ""),
        ("def perform(_), do: :ok", module("def f(args), do: Oban.insert(W.new(args))")),
    ],
)
def test_the_keys_are_open_when_args_come_or_go_whole(body, rest):
    assert keys_of(body, rest) == ([], False)


def test_a_default_argument_does_not_make_the_callback_oban_1s():
    app = read(worker(body='def perform(%{args: %{"id" => _}}, opts \\\\ []), do: opts'))
    (found,) = app.workers
    assert (found.callback, found.arg_keys[0].name, app.notes) == (("perform", 1), "id", ())


def test_the_callback_of_oban_1_is_noted_only_on_a_later_oban():
    code = worker(body='def perform(%{"id" => _}, _job), do: :ok')
    app = read(code)
    assert (app.workers[0].callback, codes(app)) == (("perform", 2), ["legacy_perform"])
    assert app.workers[0].arg_keys[0].name == "id"
    assert not read({"lib/w.ex": code, "mix.exs": '[{:oban, "~> 1.2"}]'}).notes

import pytest

from oban2ojs.model.source import Unknown
from tests.reading.apps import codes, module, read, source_of, worker

WORKERS = worker("A", "queue: :a, max_attempts: 2") + worker("B")
IMPORT = '\nimport_config "#{config_env()}.exs"'


def limits(app):
    (instance,) = app.instances
    return {queue.name: queue.limit for queue in instance.queues}


def entries(app):
    return [(one.expression, one.job.worker, one.active) for one in app.cron]


def cron_plugin(crontab):
    return f"config :app, Oban, plugins: [{{Oban.Plugins.Cron, crontab: {crontab}}}]"


def test_files_merge_in_order_and_keyword_lists_at_every_depth():
    configs = {
        "config": "config :app, Oban, repo: R, queues: [a: 1, b: [limit: 2, paused: true]]"
        + IMPORT,
        "prod": "config :app, Oban, queues: [b: [limit: 3], c: 4]",
        "dev": "config :app, Oban, queues: false",
        "test": "config :app, Oban, testing: :manual",
        "runtime": "if config_env() == :prod, do: config(:app, Oban, queues: [a: 5])",
    }
    app = read(WORKERS, **configs)
    assert limits(app) == {"a": 5, "b": 3, "c": 4}
    assert [queue.name for queue in app.instances[0].queues if queue.paused] == ["b"]
    assert (app.name, app.instances[0].repo) == ("app", "R")
    assert limits(read(WORKERS, env="dev", **configs)) == {}
    assert limits(read(WORKERS, env="test", **configs)) == {}


def test_a_list_with_a_bare_module_replaces_the_earlier_one():
    base = cron_plugin('[{"@daily", A}]') + IMPORT
    kept = read(
        WORKERS, config=base, prod="config :app, Oban, plugins: [{Oban.Plugins.Pruner, []}]"
    )
    lost = read(WORKERS, config=base, prod="config :app, Oban, plugins: [Oban.Plugins.Pruner]")
    assert entries(kept) == [("@daily", "A", True)]
    assert entries(lost) == [("@daily", "A", False)]
    assert lost.instances[0].prune_after == 60


@pytest.mark.parametrize(
    "options",
    [
        'plugins: [{Oban.Plugins.Cron, timezone: "Asia/Tokyo", crontab: entries}]',
        'crontab: entries, timezone: "Asia/Tokyo"',
        'cron: [crontab: entries, timezone: "Asia/Tokyo"]',
        'plugins: [{Oban.Pro.Plugins.DynamicCron, timezone: "Asia/Tokyo", crontab: entries}]',
    ],
)
def test_each_spelling_of_cron(options):
    config = f"""
        entries = [{{"0 1 * * *", A, args: %{{n: 1}}, priority: 2}}]
        config :app, Oban, {options}
    """
    (entry,) = read(WORKERS, config=config).cron
    assert (entry.expression, entry.timezone, entry.active) == ("0 1 * * *", "Asia/Tokyo", True)
    assert (entry.span.file, entry.span.line, entry.condition) == ("config/config.exs", 3, None)
    options = entry.job.options
    assert (entry.job.args, options.queue, options.max_attempts, options.priority) == (
        {"n": 1},
        "a",
        2,
        2,
    )


def test_other_environments_entries_are_listed_as_inactive():
    runtime = """
        extra = if config_env() == :dev, do: [{"@hourly", B}], else: []
        crontab = for(hour <- [1, 2], do: {"0 #{hour} * * *", A}) ++ extra
    """
    app = read(
        WORKERS,
        config=IMPORT,
        dev=cron_plugin('[{"@weekly", Gone}]'),
        runtime=runtime + cron_plugin("crontab"),
    )
    assert entries(app) == [
        ("@weekly", "Gone", False),
        ("@hourly", "B", False),
        ("0 1 * * *", "A", True),
        ("0 2 * * *", "A", True),
    ]


def test_another_schedulers_entries_are_not_taken():
    config = 'config :app, Scheduler, jobs: [{"@daily", {A, :run, []}}]\n' + cron_plugin("[]")
    assert read(WORKERS, config=config).cron == ()


def test_run_time_values_stay_unknown_until_supplied():
    runtime = """
        extra = if System.get_env("MORE") == "1", do: [{"@hourly", B}], else: []
        config :app, Oban, queues: [a: String.to_integer(System.get_env("N") || "3")]
    """ + cron_plugin('[{System.fetch_env!("WHEN"), A}] ++ extra')
    app = read(WORKERS, runtime=runtime)
    hourly, computed = app.cron
    assert source_of(hourly.condition) == 'System.get_env("MORE") == "1"'
    assert (source_of(computed.expression), computed.condition) == (
        'System.fetch_env!("WHEN")',
        None,
    )
    assert isinstance(limits(app)["a"], Unknown)
    app = read(WORKERS, runtime=runtime, toml='env = { MORE = false, WHEN = "@daily", N = "7" }')
    assert entries(app) == [("@hourly", "B", False), ("@daily", "A", True)]
    assert limits(app) == {"a": 7}
    assert limits(read(WORKERS, runtime=runtime, toml="limits.a = 9")) == {"a": 9}


@pytest.mark.parametrize(
    "switch",
    [
        'if System.get_env("WEB"), do: config(:app, Oban, queues: false, plugins: false)',
        'config :app, Oban, if(System.get_env("A"), do: [queues: false], else: [plugins: false])',
        'if System.get_env("IEX"), do: config(:app, Oban, testing: :manual)',
    ],
)
def test_nodes_that_run_no_jobs_are_left_out_of_account(switch):
    app = read(
        WORKERS,
        config="config :app, Oban, queues: [a: 2]\n" + cron_plugin('[{"@daily", A}]'),
        runtime=switch,
    )
    assert limits(app) == {"a": 2}
    assert [(one.active, one.condition) for one in app.cron] == [(True, None)]


def test_a_plugin_that_is_added_under_a_condition_is_conditional():
    runtime = 'if System.get_env("CRON") do\n' + cron_plugin('[{"@daily", A}]') + "\nend"
    (entry,) = read(WORKERS, config="config :app, Oban, queues: [a: 1]", runtime=runtime).cron
    assert source_of(entry.condition) == 'System.get_env("CRON")'


def test_options_given_where_oban_is_started():
    application = module("""
        def start(_, _), do: Supervisor.start_link([{Oban, oban()}], [])
        defp oban do
          Application.fetch_env!(:app, Oban)
          |> Keyword.update(:queues, [], &Keyword.put(&1, :b, 2))
          |> Keyword.put(:plugins, [{Oban.Plugins.Cron, crontab: Schedule.all()}])
        end
    """)
    schedule = module(
        'def all, do: [{"@daily", A}] ++ if(Mix.env() == :dev, do: [{"@hourly", B}], else: [])',
        "Schedule",
    )
    files = {"lib/w.ex": WORKERS, "lib/application.ex": application, "lib/schedule.ex": schedule}
    files["scripts/try.exs"] = "Oban.start_link(repo: R, queues: [a: 99])"
    app = read(files, config="config :app, Oban, repo: R, queues: [a: 1]")
    assert limits(app) == {"a": 1, "b": 2}
    assert entries(app) == [("@daily", "A", True), ("@hourly", "B", False)]


def test_code_that_cannot_be_followed_casts_doubt_on_the_configuration():
    start = module(
        "def start, do: [{Oban, Keyword.update!(Application.get_env(:app, Oban), :plugins, "
        "&Lib.f/1)}]"
    )
    app = read(WORKERS + start, config=cron_plugin('[{"@daily", A}]'))
    assert app.instances[0].other_plugins
    assert [(one.active, bool(one.condition)) for one in app.cron] == [(True, True)]


def test_an_entry_that_both_branches_have_is_listed_once_with_no_condition():
    code = module("""
        def start, do: [{Oban, repo: R, crontab: crontab()}]
        defp crontab, do: if(System.get_env("A"), do: base() ++ [{"@hourly", B}], else: base())
        defp base, do: [{"@daily", A}]
    """)
    hourly, daily = read(WORKERS + code).cron
    assert (source_of(hourly.condition), daily.condition) == ('System.get_env("A")', None)


def test_a_computed_crontab_is_noted():
    app = read(WORKERS, runtime=cron_plugin('[{"@daily", A} | Lib.load()]'))
    assert (entries(app), codes(app)) == ([("@daily", "A", True)], ["runtime_schedule"])


def test_configuration_that_a_macro_injects():
    macro = module(
        "defmacro __using__(_), do: quote(do: config(:app, Oban, queues: [b: 2]))", "More"
    )
    app = read(WORKERS + macro, config="config :app, Oban, queues: [a: 1]", runtime="use More")
    assert limits(app) == {"a": 1, "b": 2}


def test_several_instances_and_a_facade():
    config = """
        config :app, Oban, repo: R, engine: Oban.Engines.Lite, queues: [a: 1]
        config :app, :slow_oban, name: Slow, repo: R, prefix: "slow",
          queues: [b: [local_limit: 2, rate_limit: []]]
        config :app, Jobs, queues: [c: 3]
        config :oban_web, Oban.Web, theme: :dark
    """
    app = read(WORKERS + module("use Oban, otp_app: :app, repo: R", "Jobs"), config=config)
    by_name = {one.name: one for one in app.instances}
    assert {name: [queue.limit for queue in one.queues] for name, one in by_name.items()} == {
        "Oban": [1],
        "Slow": [2],
        "Jobs": [3],
    }
    assert (by_name["Oban"].engine, by_name["Slow"].prefix) == ("Oban.Engines.Lite", "slow")
    assert by_name["Slow"].queues[0].extra_options == ("rate_limit",)


@pytest.mark.parametrize(
    "path", ['Path.join(__DIR__, "jobs.exs")', 'Path.expand("jobs.exs", __DIR__)']
)
def test_an_import_by_its_full_path(path):
    app = read(WORKERS, config=f"import_config {path}", jobs="config :app, Oban, queues: [a: 1]")
    assert limits(app) == {"a": 1}


def test_two_projects_in_one_repository_each_have_their_instance():
    files = {}
    for name, queue in {"shop": "a", "mail": "b"}.items():
        options = f'queues: [{queue}: 1], crontab: [{{"@daily", {queue.upper()}}}]'
        files[f"{name}/config/config.exs"] = f"config :{name}, Oban, {options}"
        start = f"def start, do: [{{Oban, Application.fetch_env!(:{name}, Oban)}}]"
        files[f"{name}/lib/app.ex"] = module(start, name.title()) + worker(queue.upper())
    app = read(files)
    assert {one.otp_app: one.queues[0].name for one in app.instances} == {"shop": "a", "mail": "b"}
    assert [(one.active, one.condition) for one in app.cron] == [(True, None)] * 2


def test_an_umbrella_in_a_subfolder_has_one_configuration():
    app = read(
        {
            "server/config/config.exs": "config :a, Oban, queues: [a: 1]\n"
            + 'import_config "../apps/*/config/config.exs"',
            "server/apps/b/config/config.exs": "config :a, Oban, queues: [b: 2]",
            "server/apps/b/lib/w.ex": WORKERS,
        }
    )
    assert limits(app) == {"a": 1, "b": 2}

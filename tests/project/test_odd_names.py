"""Users' text stays text in the files that hold policies, producers and schedules."""

import json

import pytest

from tests.project.projects import PACKAGE, assert_clean, connect, produce
from tests.scenarios.double import Double
from tests.support.projects import convert, write_app

pytestmark = pytest.mark.toolchain
TEXT = '"""*/ {{ 7*7 }} {0} `\\ ../up\n// time.Now() é'
MODULES = [
    *("Tables", "Runtime", "Import", "CancelJob", "Policies", "Any", "Unique", "Cron"),
    *("A.Job", "A.JOB", "A.JobArgs", "A.JobTest", "A.JobWindows", "A.V2", "A.V10", "AJob"),
]
LITERAL = json.dumps(TEXT, ensure_ascii=False)
QUEUE = LITERAL.replace("\\n", "")
WORKER = f"""
defmodule %s do
  use Oban.Worker, queue: {QUEUE}, tags: [{LITERAL}], unique: [keys: [:from]],
    replace: [scheduled: [:args], available: [:priority, :tags]]
  def perform(%%Oban.Job{{args: %%{{{LITERAL} => _, "from" => _, "From" => _, "" => _}}}}), do: :ok
end
"""
INSERTS = f"""
defmodule Z do
  def go(x, worker, opts) do
    Oban.insert(Tables.new(%{{{LITERAL} => x, "from" => [x, %{{job: x + 1}}], "n" => {2**70}}}))
    Oban.insert(Import.new(%{{ctx: x, type: x}}, meta: %{{runtime: x}},
      schedule_in: 99_999_999_999))
    Oban.insert(worker.new(x, priority: 2, unique: [period: 5]))
    Oban.insert(Cron.new(x, opts))
    Oban.insert(Cron.new(%{{}}, priority: 10))
    Oban.insert_all([Any.new(%{{}}), Unique.new(%{{item: x}}), Unique.new(x)])
  end
end
defmodule Z.Lane do
  use Oban.Worker, queue: Other.lane(), max_attempts: Other.tries()
  def perform(_), do: :ok
end
"""
CONFIG = f"""import Config
config :z, Oban, queues: [{{:{QUEUE}, 1}}],
  plugins: [{{Oban.Plugins.Cron,
    crontab: [{{"@daily", Tables, args: %{{{LITERAL} => {LITERAL}}}}}]}}]
"""


def test_odd_names_build_and_arrive_unchanged(tmp_path, target):
    workers = "".join(WORKER % module for module in MODULES)
    app = write_app(tmp_path / "app", {"lib/a.ex": workers + INSERTS, "config/config.exs": CONFIG})
    write_app(app, {"oban2ojs.toml": 'public_settings = ["TABLES_ARGS"]'})
    project = convert(app, target, tmp_path / "out", PACKAGE)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "out"]
    assert_clean(project, target)
    calls = {
        "python": ["one(producers.z_go(**dict.fromkeys(producers.z_go.__code__.co_varnames, 1)))"],
        "go": ["one(producers.ZGo(ctx, 1, 1, 1))"],
    }
    with Double() as double:
        stack = connect(project, target, (double.url, double))
        produce(stack, target, calls)
        stack.cli("cron")
    (job,) = (json.loads(body) for body in double.bodies("/jobs") if b"oban2ojs.note" not in body)
    (cron,) = map(json.loads, double.bodies("/cron"))
    assert job["options"]["tags"] == [TEXT.lower()]
    assert job["args"] == [{"from": [1, {"job": 1}]}]
    assert job["meta"]["oban2ojs"]["args"] == {TEXT: 1, "n": 2**70}
    assert cron["args"][0] == {TEXT: TEXT}
    assert not double.violations


def test_an_application_with_only_inserts_builds(tmp_path, target):
    insert = 'Oban.insert(Oban.Job.new(%{}, worker: "Elsewhere.Job", queue: :far))'
    app = write_app(tmp_path / "app", {"a.ex": f"defmodule A do\n def go, do: {insert}\nend\n"})
    assert_clean(convert(app, target, tmp_path / "out"), target)

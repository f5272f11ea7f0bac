"""What the conversion decides, with no Elixir at hand."""

import json

import pytest

from oban2ojs import ir, pipeline
from oban2ojs.config import parse_config
from oban2ojs.model.findings import Refusal
from tests.bodies.translating import WORKER, performing, program
from tests.calls.lab import free_port
from tests.support.projects import CORPUS_APPS, corpus_app, scan, write_app
from tests.support.running import LANGUAGES, Project

STORE = """
defmodule Shop.Store do
  def get(id), do: Shop.Repo.get(Shop.Row, id)
  def double(value), do: value * 2
  def as(tenant), do: Process.put(:tenant, tenant)
  def tenant, do: Process.get(:tenant)
  def atomically(work), do: Shop.Repo.transaction(work)
  def soon(work), do: Task.start(work)
  def upload(path), do: File.read!(path)
  def download(id), do: "/tmp/#{id}"
end
"""


def ties(code):
    translated = performing(f"alias Shop.Store\n{code}", others=STORE, follows=False)
    found = translated.ties().get(WORKER, ir.Ties())
    groups = [[port.name for port in group.ports] for group in found.shared]
    return groups, [port.name for port in found.whole]


@pytest.mark.parametrize(
    ("code", "groups"),
    [
        ("Store.atomically(fn -> Store.double(Store.get(1)) end)", [["atomically", "get"]]),
        (
            "work = fn -> Store.get(1) end\nStore.atomically(fn -> work.() end)",
            [["atomically", "get"]],
        ),
        ("Store.get(1)\nStore.atomically(fn -> Store.double(1) end)", []),
        ("rows = Enum.map([1], &Store.get/1)\nStore.atomically(fn -> rows end)", []),
        (
            "Ecto.Multi.run(Ecto.Multi.new(), :a, fn _, _ -> Store.get(1) end)"
            " |> Store.atomically()",
            [["atomically", "get"]],
        ),
        ("Store.as(1)\nStore.double(Store.tenant())", [["as", "tenant"]]),
        ("Store.double(Store.tenant())", []),
        ("Shop.Repo.put_dynamic_repo(:a)\nStore.get(1)", [["put_dynamic_repo", "get"]]),
    ],
)
def test_ports_that_share_state(code, groups):
    assert ties(code) == (groups, [])


@pytest.mark.parametrize(
    ("code", "ports"),
    [
        ('path = "/tmp/#{args["id"]}"\nFile.write!(path, "")\nStore.upload(path)', ["upload"]),
        ("File.rm(Store.download(Store.get(1)))", ["download"]),
        ('File.write!("/tmp/log", Store.get(args["id"]))', []),
        ("Store.soon(fn -> :ok end)", ["soon"]),
        ("Store.soon(args)", []),
    ],
)
def test_ports_that_keep_their_worker_whole(code, ports):
    assert ties(code) == ([], ports)


MODULES = """
defmodule Shop.Sender, do: @callback deliver(term) :: term
defmodule Shop.Smtp do
  @behaviour Shop.Sender
  def deliver(mail), do: mail
end
defmodule Shop.Post do
  @behaviour Shop.Sender
  def deliver(mail), do: mail
end
defmodule Shop.Parcels, do: def(deliver(parcel), do: parcel)
defmodule Shop.Http, do: def(client, do: Application.get_env(:shop, :client, Req))
"""


@pytest.mark.parametrize(
    ("code", "modules"),
    [
        ("Application.get_env(:shop, :sender).deliver(1)", ("Shop.Post", "Shop.Smtp")),
        ('String.to_atom(args["by"]).deliver(1)', ("Shop.Post", "Shop.Smtp")),
        ("for one <- [Shop.Parcels], do: one.deliver(1)", ("Shop.Parcels",)),
        ("Shop.Http.client().get(1)", ("Req",)),
        ('String.to_atom(args["by"]).cmd("ls", [])', None),
    ],
)
def test_where_a_variable_module_may_lead(code, modules):
    translated = performing(code, others=MODULES, config="config :shop, sender: Shop.Smtp")
    (offer,) = (one for ref, one in translated.offers().ports.items() if "call_" in ref.name)
    assert getattr(offer, "modules", None) == modules


@pytest.mark.parametrize(
    "code",
    [
        'System.cmd("ls", [])',
        'Code.eval_string("1")',
        'apply(Shop.Store, String.to_atom(args["name"]), [])',
        "Application.get_env(args, :key)",
    ],
)
def test_what_could_run_anything_is_left_to_its_worker(code):
    offers = performing(code).offers()
    assert [type(one) for one in offers.ports.values()] == [ir.NotCallable]
    assert offers.entries == (ir.Ref(WORKER, "perform", 1),)


def test_a_query_is_not_copied_with_an_attribute_from_compile_time():
    body = """
    import Ecto.Query
    @since Date.utc_today()
    def perform(_job), do: Shop.Repo.all(recent())
    defp recent, do: where(Shop.Row, [r], r.day > ^@since)
    """
    offers = program(body).offers()
    assert "@since" in next(iter(offers.ports.values())).reason and not offers.queries


def test_only_settings_that_the_project_may_lack_are_offered():
    config = 'config :shop, size: 5, key: System.get_env("KEY"), unread: System.get_env("OTHER")'
    code = "{Application.get_env(:shop, :size), Application.get_env(:shop, :key)}"
    assert performing(code, config=config).offers().settings == (("shop", "key"),)


@pytest.mark.parametrize(
    ("use", "body", "runs"),
    [
        ("Oban.Worker", "def perform(_job), do: :ok", "alone"),
        ("Oban.Worker", "def perform(_job), do: Shop.run()", "with_elixir"),
        ("Oban.Worker", "def perform(_job), do: self()", "with_elixir"),
        ("Oban.Worker", "def perform(_job), do: Application.get_env(:shop, :key)", "with_elixir"),
        ("Oban.Worker", "use Gate", "with_elixir"),
        ("Oban.Worker", "def other(_job), do: :ok", "blocked"),
        ("Oban.Pro.Worker", "def process(_job), do: self()", "with_elixir"),
        ("Oban.Pro.Workers.Chunk", "def process(_jobs), do: :ok", "blocked"),
        ("Oban.Pro.Worker, encrypted: [key: 1]", "def process(_job), do: :ok", "blocked"),
        (
            "Oban.Pro.Worker",
            "args_schema do field :id, :id end\ndef process(_), do: self()",
            "blocked",
        ),
    ],
)
def test_scan_says_how_a_worker_runs(tmp_path, use, body, runs):
    files = {
        "lib/w.ex": f"defmodule W do\nuse {use}\n{body}\nend\n",
        "config/runtime.exs": "import Config\nconfig :shop, key: Vault.key()\n",
    }
    assert scan(write_app(tmp_path, files))["workers"][0]["runs"] == runs


def test_a_name_under_port_must_exist(tmp_path):
    files = {
        "lib/w.ex": "defmodule W do\nuse Oban.Worker\ndef perform(_job), do: :ok\nend\n",
        "oban2ojs.toml": f"[functions]\nport = {json.dumps(['W.perform/1', 'W.perform/2', 'V'])}\n",
    }
    analysis = pipeline.analyse(write_app(tmp_path, files))
    unused = [
        one.message.split("`")[1] for one in analysis.findings if one.code == "unused_setting"
    ]
    assert sorted(unused) == ["V", "W.perform/2"]
    assert analysis.survey.program.workers["W"].ports == ("W.perform/1",)
    with pytest.raises(Refusal, match=r"functions\.port"):
        parse_config('[functions]\nport = ["W.perform/x"]')


@pytest.mark.live
def test_nearly_every_public_worker_can_run():
    runs = [one["runs"] for name in CORPUS_APPS for one in scan(corpus_app(name))["workers"]]
    print({kind: runs.count(kind) for kind in ir.Runs})
    assert runs.count("blocked") <= 0.03 * len(runs)


@pytest.mark.live
@pytest.mark.parametrize("target", ["python", "go"])
@pytest.mark.parametrize("name", CORPUS_APPS)
def test_a_public_project_lacks_only_its_application_and_database(tmp_path, name, target):
    away = {"OJS_CALLS_ADDRESS": f"127.0.0.1:{free_port()}", "OJS_CALLS_TOKEN": "x" * 32}
    waiting = Project(corpus_app(name), target, tmp_path / "out").waiting(away)
    reasons = [one for reasons in waiting.values() for one in reasons]
    assert reasons
    others = {one for one in reasons if "which cannot be reached" not in one}
    assert others <= {"DATABASE_URL, which is not set"}


STARTING = """
defmodule Shop.Events do
  def attach, do: :telemetry.attach("a", [:oban, :job, EVENT], HANDLER, nil)
  def handle(_event, _times, meta, _config), do: Process.put(:tenant, meta.job.args["tenant"])
  def log(_event, _times, meta, _config), do: IO.inspect(meta)
  def tenant, do: Process.get(:tenant)
  def plain, do: :ok
end

defmodule Shop.Reads do
  use Oban.Worker
  def perform(_job), do: {Shop.Events.plain(), Shop.Events.tenant()}
end

defmodule Shop.Plain do
  use Oban.Worker
  def perform(_job), do: Shop.Events.plain()
end
"""


def starting(folder, event, handler):
    source = STARTING.replace("EVENT", event).replace("HANDLER", handler)
    return write_app(folder, {"lib/shop.ex": source})


@pytest.mark.parametrize(
    ("event", "handler", "runs"),
    [
        (":start", "&handle/4", "blocked"),
        (":start", "&__MODULE__.handle/4", "blocked"),
        (":start", "fn _, _, meta, _ -> Process.put(:tenant, meta) end", "blocked"),
        (":start", "&log/4", "alone"),
        (":stop", "&handle/4", "alone"),
    ],
)
def test_state_that_is_set_as_oban_starts_a_job_blocks_its_readers(tmp_path, event, handler, runs):
    found = {
        one["module"]: one["runs"] for one in scan(starting(tmp_path, event, handler))["workers"]
    }
    assert found == {"Shop.Reads": runs, "Shop.Plain": "alone"}


@pytest.mark.parametrize("target", LANGUAGES)
def test_and_the_project_refuses_them(tmp_path, target):
    away = {"OJS_CALLS_ADDRESS": f"127.0.0.1:{free_port()}", "OJS_CALLS_TOKEN": "x" * 32}
    app = starting(tmp_path / "app", ":start", "&handle/4")
    waiting = Project(app, target, tmp_path / "out").waiting(away)
    refusal = "Shop.Events.tenant/0, which may read state that Shop.Events.handle/4 sets"
    assert waiting["shop.reads"][0].startswith(refusal)
    assert "shop.plain" not in waiting

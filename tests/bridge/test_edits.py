"""What `convert --target elixir` does to the application's own files."""

import re
import shutil

import pytest

from oban2ojs.commands import convert, diff
from oban2ojs.conversion import prepare
from oban2ojs.pipeline import analyse
from tests.support.paths import EXAMPLES
from tests.support.projects import oban2ojs, run, write_app

WORKER = "defmodule Shop.W do\n  use Oban.Worker\n  def perform(_job), do: :ok\nend\n"
CONFIG = "config/config.exs"
BASIC = "Shop.OJS.Engine.Basic"


def mix(application="[extra_applications: [:inets, :ssl]]", oban="~> 2.20"):
    return f"""defmodule Shop.MixProject do
  def project, do: [app: :shop, deps: deps(), releases: [shop: [applications: [a: :load]]]]
  def application do
    {application}
  end
  defp deps, do: [{{:oban, "{oban}"}}]
end
"""


def converted(root, files):
    """Converts twice, which must change nothing more. Gives the steps left to do by hand."""
    defaults = {"mix.exs": mix(), "lib/w.ex": WORKER, CONFIG: "config :shop, Oban, repo: R\n"}
    write_app(root, {name: text for name, text in (defaults | files).items() if text})
    first = prepare(analyse(root), "elixir")
    first.write()
    second = prepare(analyse(root), "elixir")
    assert [change.path for change in second.changes.files] == []
    steps = [step.message for step in first.output.manual_steps]
    assert [step.message for step in second.output.manual_steps] == steps
    return steps


def around(marked):
    """The text before and after, from one in which removed and added parts are marked."""
    before = after = ""
    for part in marked.replace("»", "›").split("›"):
        kept, _, added = part.partition("‹")
        kept, _, removed = kept.partition("«")
        before, after = before + kept + removed, after + kept + added
    return before.encode(), after.encode()


LITE = "notifier: Oban.Notifiers.PG, peer: Oban.Peers.Isolated, prefix: false"
EDITS = {
    "one line": {CONFIG: f"config :shop, Oban, ‹engine: {BASIC}, ›repo: R # the repo: é\n"},
    "BOM, CRLF and tabs": {
        CONFIG: "\ufeff# é\r\nconfig :shop, Oban,\r\n"
        f"\t‹engine: {BASIC},\r\n\t›repo: R,\r\n\tqueues: []"
    },
    "a variable": {
        CONFIG: f"base = [‹engine: {BASIC}, ›repo: R]\nconfig :shop, Oban, base ++ [queues: []]\n"
    },
    "an engine in each environment": {
        CONFIG: 'config :shop, Oban, repo: R\nimport_config "#{config_env()}.exs"\n',
        "config/prod.exs": f"config :shop, Oban, engine: «Oban.Engines.Basic»‹{BASIC}›\n",
        "config/dev.exs": f"config :shop, Oban, engine: «Oban.Engines.Basic»‹{BASIC}›\n",
        "config/test.exs": "config :shop, Oban, engine: Oban.Engines.Inline\n",
    },
    "an engine in another environment only": {
        CONFIG: f"config :shop, Oban, ‹engine: {BASIC}, ›repo: R\n"
        'import_config "#{config_env()}.exs"\n',
        "config/dev.exs": f"config :shop, Oban, engine: «Oban.Engines.Basic»‹{BASIC}›\n",
    },
    "Lite keeps Oban's defaults for it": {
        CONFIG: f"config :shop, Oban, ‹{LITE}, ›"
        "engine: «Oban.Engines»‹Shop.OJS.Engine›.Lite, repo: R"
    },
    "Dolphin keeps its notifier": {
        CONFIG: "config :shop, Oban, notifier: N, ‹peer: Shop.OJS.Peer, prefix: false, ›"
        "engine: «Oban.Engines»‹Shop.OJS.Engine›.Dolphin, repo: R"
    },
    "Smart": {
        CONFIG: "config :shop, Oban, repo: R, engine: «Oban.Pro.Engines»‹Shop.OJS.Engine›.Smart"
    },
    "an engine in a variable": {
        CONFIG: "engine = if config_env() == :test, do: Oban.Engines.Inline, "
        "else: «Oban.Pro.Engines»‹Shop.OJS.Engine›.Smart\n"
        "config :shop, Oban, repo: R, engine: engine\n"
    },
    "an engine that is chosen at run time": {
        CONFIG: 'config :shop, Oban, repo: R, engine: (case System.get_env("PRO") do\n'
        f"nil -> «Oban.Engines.Basic»‹{BASIC}›\n"
        "_ -> «Oban.Pro.Engines»‹Shop.OJS.Engine›.Smart\nend)\n"
    },
    "a variable that other code reads keeps its value": {
        CONFIG: "e = Oban.Engines.Basic\nconfig :shop, name: e\n"
        f"config :shop, Oban, repo: R, engine: «e»‹{BASIC}›\n"
    },
    "an aliased engine in an attribute": {
        CONFIG: "",
        "lib/app.ex": "defmodule Shop.App do\n  alias Oban.Pro.Engines\n"
        "  @engine «Engines»‹Shop.OJS.Engine›.Smart\n"
        "  def start(_, _), do: [{Oban, engine: @engine, repo: R}]\nend\n",
    },
    "an engine that the code puts in": {
        "lib/app.ex": "defmodule Shop.App do\n  def start(_, _) do\n"
        "    [{Oban, Keyword.put(Application.get_env(:shop, Oban), :engine, engine())}]\n  end\n"
        "  defp engine, do: «Oban.Pro.Engines»‹Shop.OJS.Engine›.Smart\nend\n",
    },
    "an engine that is wrapped by hand": {
        CONFIG: "config :shop, Oban, repo: R, engine: Shop.Mine\n",
        "lib/mine.ex": "defmodule Shop.Mine do\n  use Shop.OJS.Engine, wraps: Other\nend\n",
    },
    "a repo in each branch": {
        CONFIG: f'if System.get_env("A") do\nconfig :shop, Oban, ‹engine: {BASIC}, ›repo: A\n'
        f"else\nconfig :shop, Oban, ‹engine: {BASIC}, ›repo: B\nend\n"
    },
    "nodes that only insert": {
        CONFIG: 'if System.get_env("WEB") do\n'
        f"config :shop, Oban, ‹engine: {BASIC}, ›repo: R, queues: false\nelse\n"
        f"config :shop, Oban, ‹engine: {BASIC}, ›repo: R, queues: [default: 1]\nend\n"
    },
    "named instances": {
        CONFIG: f"config :shop, Oban.A, name: :a, ‹engine: {BASIC}, ›repo: R\n"
        f"config :shop, Oban.B, name: :b, ‹engine: {BASIC}, ›repo: R\n"
    },
    "a facade": {
        CONFIG: "config :shop, Shop.Jobs, queues: [default: 1]\n",
        "lib/jobs.ex": "defmodule Shop.Jobs do\n"
        f"  use Oban, otp_app: :shop, ‹engine: {BASIC}, ›repo: R\nend\n",
    },
    "options in the child spec": {
        CONFIG: "",
        "lib/app.ex": "defmodule Shop.App do\n  def start(_, _) do\n"
        f"    Supervisor.start_link([{{Oban, ‹engine: {BASIC}, ›repo: R}}], [])\n  end\nend\n",
    },
    "applications on one line": {"mix.exs": mix("[extra_applications: [‹:ssl, ›:inets]]")},
    "applications on many": {
        "mix.exs": mix("[extra_applications: [\n  ‹:inets,\n  :ssl,\n  ›# not :ssl\n  :logger\n]]")
    },
    "no applications yet": {"mix.exs": mix("[extra_applications: [‹:inets, :ssl›]]")},
    "computed applications": {"mix.exs": mix("[extra_applications: ‹[:inets, :ssl] ++ ›apps()]")},
    "no such key": {"mix.exs": mix("[‹extra_applications: [:inets, :ssl], ›mod: {A, []}]")},
}


@pytest.mark.parametrize("name", EDITS)
def test_only_the_bytes_that_must_change_do(tmp_path, name):
    texts = {path: around(marked) for path, marked in EDITS[name].items()}
    assert converted(tmp_path, {path: before for path, (before, _) in texts.items()}) == []
    for path, (before, after) in texts.items():
        assert not before or (tmp_path / path).read_bytes() == after


@pytest.mark.parametrize(
    ("files", "step"),
    [
        ({CONFIG: "config :shop, Oban, repo: R, engine: pick()"}, "use Shop.OJS.Engine, wraps:"),
        ({CONFIG: "config :shop, Oban, repo: R, engine: Mine"}, "use Shop.OJS.Engine, wraps:"),
        (
            {
                CONFIG: "e = if L.pro?(), do: Oban.Pro.Engine, else: Oban.Engines.Basic\n"
                "config :shop, Oban, repo: R, engine: e, log: e == Oban.Pro.Engine"
            },
            "use Shop.OJS.Engine, wraps:",
        ),
        (
            {CONFIG: "config :shop, Oban, Keyword.update([repo: R], :engine, Mine, & &1)"},
            "use Shop.OJS.Engine, wraps:",
        ),
        ({CONFIG: "config :shop, Oban, Shop.Settings.oban()"}, f"put(:engine, {BASIC})"),
        ({CONFIG: ""}, f"`config :shop, Oban, engine: {BASIC}`"),
        ({"mix.exs": mix("shared()")}, "`extra_applications: [:inets, :ssl]`"),
        ({"mix.exs": mix(oban="~> 1.2")}, "Oban 2.6 or later"),
        ({"mix.lock": '%{"oban": {:hex, :oban, "2.3.4", "", [:mix], [], "hexpm"}}'}, "Oban 2.6"),
    ],
)
def test_what_cannot_be_edited_is_left_alone_and_spelled_out(tmp_path, files, step):
    [message] = converted(tmp_path, files)
    assert step in message
    assert all((tmp_path / path).read_text() == text for path, text in files.items() if text)


MINE = "defmodule Shop.Mine do\n  use Shop.OJS.Engine, wraps: Other\nend\n"
SETTINGS = "defmodule Shop.Settings do\n  def engine, do: {}\nend\n"
START = "defmodule Shop.App do\n  def start(_, _), do: [{{Oban, {}}}]\nend\n"
# What the tool cannot edit, with the user's edit marked, and the words that ask for that edit.
BY_HAND = {
    "an engine of one's own": (
        {
            CONFIG: "config :shop, Oban, repo: R, engine: «Other»‹Shop.Mine›",
            "lib/m.ex": f"‹{MINE}›",
        },
        "wraps: TheEngine",
    ),
    "an engine from a function": (
        {
            CONFIG: "config :shop, Oban, repo: R, engine: Shop.Settings.engine()",
            "lib/s.ex": SETTINGS.format("«Oban.Pro.Engines»‹Shop.OJS.Engine›.Smart"),
        },
        "make it `Shop.OJS.Engine.Smart`",
    ),
    "an engine from a setting": (
        {
            CONFIG: f"config :shop, engine: «Oban.Engines.Basic»‹{BASIC}›",
            "lib/app.ex": START.format("repo: R, engine: Application.get_env(:shop, :engine)"),
        },
        f"make it `{BASIC}`",
    ),
    "computed options": (
        {CONFIG: f"config :shop, Oban, Dep.oban()‹ |> Keyword.put(:engine, {BASIC})›"},
        f"|> Keyword.put(:engine, {BASIC})",
    ),
    "options that are not found": (
        {CONFIG: "", "lib/app.ex": START.format(f"Dep.oban()‹ |> Keyword.put(:engine, {BASIC})›")},
        f"|> Keyword.put(:engine, {BASIC})",
    ),
    "an engine on some nodes": (
        {
            CONFIG: f"config :shop, Oban, repo: R‹, engine: {BASIC}›\n"
            'if System.get_env("PRO"), do: config(:shop, Oban, engine: Shop.OJS.Engine.Smart)'
        },
        f"give the others `engine: {BASIC}`",
    ),
    "a wrapper without its engine's defaults": (
        {CONFIG: f"config :shop, Oban, repo: R, engine: Shop.OJS.Engine.Lite‹, {LITE}›"},
        f"`{LITE}`",
    ),
    "applications from a function": (
        {
            "mix.exs": mix(
                "shared()\n  end\n  defp shared do\n[‹extra_applications: ~w(ssl inets)a›]"
            )
        },
        "extra_applications: [:inets, :ssl]",
    ),
    "no mix.exs": ({"mix.exs": f"‹{mix()}›"}, "no mix.exs"),
    "an old Oban": (
        {"mix.exs": mix(oban="~> «1.2»‹2.20›"), CONFIG: f"config :shop, Oban, engine: {BASIC}"},
        "Oban 2.6 or later",
    ),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_an_edit_that_is_left_fails_every_run_until_it_is_made(tmp_path, capsys, name):
    marked, words = BY_HAND[name]
    texts = {path: around(text) for path, text in marked.items()}
    converted(tmp_path, {path: before for path, (before, _) in texts.items()})

    def statuses():
        arguments = ("prod", "elixir", None, None)
        return [
            convert.run(tmp_path, *arguments, check=False, force=False, reviewed=(), retyped=()),
            convert.run(tmp_path, *arguments, check=True, force=False, reviewed=(), retyped=()),
            diff.run(tmp_path, (), *arguments, beside=False, force=False),
        ]

    assert statuses() == [1, 1, 1]
    assert capsys.readouterr().err.count(words) == 3
    write_app(tmp_path, {path: after for path, (_, after) in texts.items() if after})
    assert statuses() == [0, 0, 0]
    named = re.findall(r"Shop\.OJS\.Engine\.(\w+)", " ".join(marked.values()).replace("›", ""))
    assert all((tmp_path / f"lib/shop/ojs/engine/{one.lower()}.ex").exists() for one in named)


def test_in_an_umbrella_the_bridge_joins_the_application_that_has_oban(tmp_path):
    other = mix().replace(":shop", ":aaa").replace(":oban", ":plug")
    files = {
        "mix.exs": other,
        "apps/aaa/mix.exs": other,
        "apps/shop/mix.exs": mix(),
        "lib/w.ex": "",
    }
    converted(tmp_path, files | {"apps/shop/lib/w.ex": WORKER})
    assert [path.parent for path in tmp_path.rglob("ojs.ex")] == [tmp_path / "apps/shop/lib/shop"]


def test_the_application_converts_to_the_same_project_afterwards(tmp_path):
    app = shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")

    def code():
        files = prepare(analyse(app), "python", tmp_path / "out").output.files
        return {file.path: file.text for file in files if file.path.endswith(".py")}

    before = code()
    patch = oban2ojs("diff", app, "--target", "elixir").stdout
    run("git", "apply", "-", cwd=app, stdin=patch)
    assert BASIC in (app / CONFIG).read_text()
    after = code()
    registry = "shop_jobs/registry.py"
    assert after[registry] != before[registry]
    assert after | {registry: after[registry].replace("    bridged=True,\n", "")} == before
    assert oban2ojs("convert", app, "--target", "elixir", "--check").returncode == 0

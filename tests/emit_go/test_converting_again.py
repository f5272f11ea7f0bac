"""Edited Go is kept as it is, and the project still builds after the Elixir has moved on."""

import pytest

from tests.emit_go.building import assert_clean, replace_in, runner
from tests.support.projects import convert, write_app

pytestmark = pytest.mark.toolchain

HANDLERS = "internal/handlers"


def worker(name, body, rest=""):
    return (
        f"defmodule {name} do\n  use Oban.Worker\n  def perform(job), do: {body}\n  {rest}\nend\n"
    )


def test_edits_survive_changes_to_the_elixir(tmp_path):
    app = write_app(
        tmp_path / "app",
        {
            "lib/edited.ex": worker(
                "Edited",
                '{:ok, [:only_here, Path.extname("a.b"), Shop.Gone.run(), Helper.help()]}',
            ),
            "lib/helper.ex": worker(
                "Helper",
                ":ok",
                "@n 1\n  def help, do: inner() + @n\n  defp inner, do: Shop.Old.run() + @n",
            ),
            "lib/reader.ex": worker("Reader", "{:ok, Shop.Orders.get(job.args, 2)}"),
        },
    )
    project = convert(app, "go", tmp_path / "go")
    edited = project / HANDLERS / "edited_handler.go"
    replace_in(edited, "type Edited struct{}", "type Edited struct{}\n\nvar stock = 0")
    ports = project / "internal/ports/shop_orders/ports.go"
    replace_in(ports, 'panic(ex.NotPorted("Shop.Orders.get/2"))', 'return "written", nil')
    kept = {path: path.read_bytes() for path in (edited, ports)}

    write_app(
        app,
        {
            "lib/edited.ex": worker("Edited", ":ok", "def added, do: 1"),
            "lib/later.ex": worker("Later", "[Shop.Orders.get(job), Shop.Stock.count()]"),
            "lib/caller.ex": worker("Caller", "Edited.added()"),
        },
    )
    convert(app, "go", project)
    again = {path: path.read_bytes() for path in project.rglob("*.go")}
    convert(app, "go", project)

    assert {path: path.read_bytes() for path in project.rglob("*.go")} == again
    assert {path: again[path] for path in kept} == kept
    assert_clean(project)
    outcome = runner(project)
    assert outcome("reader")["result"] == "written"
    assert outcome("later")["outcome"] == "not_ported"
    assert outcome("caller")["outcome"] == "not_ported"
    assert outcome("edited")["outcome"] == "not_ported"
    assert "app.OldRun(ctx)" in (project / HANDLERS / "leftovers.go").read_text()
    assert "atom.OnlyHere" in edited.read_text()
    assert "func Run(" in (project / "internal/ports/shop_gone/ports.go").read_text()

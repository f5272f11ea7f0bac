"""Shared modules are owned as handlers are, and a port that the user holds on to stays one."""

import json

import pytest

from oban2ojs import pipeline
from oban2ojs.commands import checklist, convert, diff
from oban2ojs.conversion import progress, written_in
from oban2ojs.pipeline import analyse
from tests.emit_go.building import replace_in
from tests.support.projects import command_line, oban2ojs, run, write_app
from tests.workspace.shop import Shop

TAX = """
defmodule Shop.Tax do
  @rate 20
  def gross(net), do: net + share(net)
  def twice(net), do: net * 2
  def unused(net), do: net - 1
  defp share(net), do: div(net * @rate, 100)
end
"""
KEPT = '[functions]\nport = ["Shop.Tax"]\n'


@pytest.fixture(params=["python", pytest.param("go", marks=pytest.mark.toolchain)])
def shop(request, tmp_path):
    shop = Shop(tmp_path, request.param)
    write_app(shop.app, {"lib/tax.ex": TAX})
    bills_by(shop, "Shop.Tax.gross")
    return shop


def bills_by(shop, function, name="bill"):
    shop.worker(name)
    replace_in(shop.app / f"lib/{name}.ex", "{:ok, id}", f"{{:ok, {function}(id)}}")


def tax(shop):
    names = {"python": "jobs/modules/shop_tax.py", "go": "internal/handlers/shop_tax_module.go"}
    return shop.out / names[shop.target]


def path(shop, file):
    return file.relative_to(shop.out).as_posix()


def change(shop, old, new):
    replace_in(shop.app / "lib/tax.ex", old, new)


def project(shop):
    """The results of these job types for the id 100, and each job type's row of `status`."""
    command = command_line(shop.out, shop.target)

    def result(name):
        printed = run(*command, "run", f"shop.{name}", '{"id": 100}', cwd=shop.out, check=False)
        return json.loads(printed.stdout.splitlines()[-1]).get("result")

    rows = json.loads(run(*command, "status", "--format", "json", cwd=shop.out).stdout)
    return result, {row["type"].removeprefix("shop."): row for row in rows["job_types"]}


def handler_progress(shop, worker="Shop.Bill"):
    return progress(analyse(shop.app), shop.out).handlers[worker]


def test_an_untouched_module_follows_the_elixir_and_goes_with_its_last_caller(shop):
    shop.convert()
    assert "unused" not in tax(shop).read_text().lower()
    change(shop, "@rate 20", "@rate 7")
    assert [one.path for one in shop.convert().files] == [path(shop, tax(shop))]
    shop.worker("bill")
    shop.convert()
    assert not tax(shop).exists()


def test_an_edit_is_kept_and_a_change_to_what_is_translated_asks_for_review(shop):
    shop.convert()
    replace_in(tax(shop), "= 20", "= 50")
    edited = tax(shop).read_text()
    change(shop, "net - 1", "net - 2")
    assert shop.convert().behind == ()
    change(shop, "@rate 20", "@rate 7")
    changes = shop.convert()
    assert changes.behind == (path(shop, tax(shop)),) and "Shop.Tax" in changes.warnings[0]
    assert handler_progress(shop).stale_modules == ("Shop.Tax",)
    assert shop.convert(reviewed=changes.behind).behind == ()
    assert handler_progress(shop).stale_modules == ()
    assert tax(shop).read_text() == edited
    result, rows = project(shop)
    assert result("bill") == 150
    own = {"python": "shop_tax.gross", "go": "ShopTaxGross"}[shop.target]
    assert rows["bill"]["ready"] and own in rows["bill"]["translated"]


def test_an_edited_module_that_loses_its_callers_is_kept_and_named(shop):
    shop.convert()
    shop.annotate(tax(shop), "mine")
    shop.worker("bill")
    changes = shop.convert()
    assert changes.behind == (path(shop, tax(shop)),) and "no longer" in changes.warnings[0]
    assert shop.convert(reviewed=changes.behind).behind == ()
    assert "mine" in tax(shop).read_text()


def test_a_job_type_waits_for_what_an_edited_module_lacks(shop):
    shop.convert()
    shop.annotate(tax(shop), "mine")
    bills_by(shop, "Shop.Tax.twice", "double")
    shop.convert()
    result, rows = project(shop)
    assert result("bill") == 120 and rows["bill"]["ready"]
    assert not rows["double"]["ready"] and "twice" in rows["double"]["waits_for"][0]
    assert "twice" in handler_progress(shop, "Shop.Double").holes[0]


def test_unfinished_code_in_a_module_holds_its_callers_back(shop):
    shop.convert()
    text = tax(shop).read_text()
    if shop.target == "python":
        stop = '    from ..ex import NotPorted\n\n    raise NotPorted("rates")\n'
        tax(shop).write_text(text + stop)
    else:
        head, brace, body = text.rpartition(" {\n")
        tax(shop).write_text(f'{head}{brace}\t_ = ex.Hole(ex.NotPorted("rates"))\n{body}')
    assert project(shop)[1]["bill"]["waits_for"] == ["rates"]
    assert handler_progress(shop).holes == ("rates",)


@pytest.mark.parametrize("successor", ["Shop.Tax.twice", "abs"])
def test_a_function_stays_while_an_edited_handler_calls_it(shop, successor):
    shop.convert()
    shop.annotate(shop.handler("bill"), "mine")
    bills_by(shop, successor)
    bills_by(shop, successor, "next")
    shop.convert()
    assert shop.convert().files == ()
    result, _ = project(shop)
    assert (result("bill"), result("next")) == (120, 100 if successor == "abs" else 200)
    shop.handler("bill").unlink()
    shop.convert()
    code = (text for name, text in shop.snapshot().items() if name.endswith(shop.suffix))
    assert not any(b"gross" in text.lower() for text in code)


def test_an_edited_handler_keeps_the_signature_that_it_calls(shop):
    shop.convert()
    shop.annotate(shop.handler("bill"), "mine")
    change(shop, "net + share(net)", 'if(net > 500, do: "much", else: net + share(net))')
    conversion = shop.prepare()
    assert [one.name for one in conversion.drifts] == ["Shop.Tax.gross/1"]
    conversion.write()
    assert project(shop)[0]("bill") == 120


def as_ports(shop):
    """A project from before the functions were translated."""
    bills_by(shop, "Shop.Tax.twice", "double")
    write_app(shop.app, {"oban2ojs.toml": KEPT})
    change(shop, "net + share(net)", 'Enum.random([net, "#{share(net)}", nil])')
    shop.convert()
    assert not tax(shop).exists()
    (shop.app / "oban2ojs.toml").unlink()


def test_a_written_port_wins_and_the_stub_beside_it_gives_way(shop):
    as_ports(shop)
    shop.write_port("tax", "Shop.Tax.gross/1")
    assert written_in(shop.out) == {"Shop.Tax.gross/1"}
    assert shop.convert().warnings == ()
    result, rows = project(shop)
    assert (result("bill"), result("double")) == ("written", 200)
    assert rows["bill"]["written"] == ["Shop.Tax.gross/1"]


def test_a_port_stays_while_an_edited_handler_calls_it(shop):
    as_ports(shop)
    shop.annotate(shop.handler("bill"), "mine")
    assert written_in(shop.out) == {"Shop.Tax.gross/1"}
    assert shop.convert().warnings == ()
    result, rows = project(shop)
    assert rows["bill"]["waits_for"] == ["Shop.Tax.gross/1"] and result("double") == 200


def test_a_stub_that_is_written_late_takes_over_with_its_own_signature(shop):
    bills_by(shop, "Shop.Tax.twice", "double")
    write_app(shop.app, {"oban2ojs.toml": KEPT})
    change(shop, "net * 2", 'Enum.random([net, "a", nil])')
    shop.convert()
    (shop.app / "oban2ojs.toml").unlink()
    shop.annotate(shop.ports("tax")[0], "mine")
    shop.convert()
    assert tax(shop).exists()
    shop.write_port("tax", "Shop.Tax.twice/1")
    shop.convert()
    result, _ = project(shop)
    assert (result("bill"), result("double")) == (120, "written")


@pytest.mark.parametrize("command", ["convert", "diff", "checklist"])
def test_each_command_finds_the_written_ports_and_translates_once(tmp_path, monkeypatch, command):
    shop = Shop(tmp_path, "python")
    write_app(shop.app, {"lib/tax.ex": TAX})
    bills_by(shop, "Shop.Tax.gross")
    as_ports(shop)
    shop.write_port("tax", "Shop.Tax.gross/1")
    programs, translate = [], pipeline.translate

    def noted(*arguments, **options):
        programs.append(translate(*arguments, **options))
        return programs[-1]

    monkeypatch.setattr(pipeline, "translate", noted)
    monkeypatch.chdir(tmp_path)
    where = ("prod", "python", shop.out, None)
    if command == "convert":
        convert.run(shop.app, *where, check=False, force=False, reviewed=(), retyped=())
    elif command == "diff":
        diff.run(shop.app, (), *where, beside=False, force=False)
    else:
        checklist.run(shop.app, "prod", None, None, None, "python")
    assert [list(map(str, one.ports)) for one in programs] == [["Shop.Tax.gross/1"]]


def test_diff_shows_a_module_beside_what_is_translated_of_its_elixir(shop):
    options = ("--target", shop.target, "--out", shop.out, "--package", "jobs", "--side-by-side")
    shown = oban2ojs("diff", shop.app, "lib/tax.ex", *options).stdout
    assert path(shop, tax(shop)) in shown and "def gross(net)" in shown
    assert "unused" not in shown and "perform" not in shown.lower()

import json
import random

import pytest

from oban2ojs.conversion import progress
from oban2ojs.model.findings import Refusal
from oban2ojs.pipeline import analyse
from oban2ojs.workspace import manifest
from tests.support.projects import command_line, oban2ojs, run, write_app
from tests.workspace.shop import Shop


def outcome(shop, job_type):
    command = command_line(shop.out, shop.target)
    done = run(*command, "run", job_type, '{"id": 1}', cwd=shop.out, check=False)
    return json.loads(done.stdout.splitlines()[-1])["outcome"]


def waiting(shop):
    done = run(*command_line(shop.out, shop.target), "status", "--format", "json", cwd=shop.out)
    return str([row["waits_for"] for row in json.loads(done.stdout)["job_types"]])


def test_a_second_run_changes_nothing(shop):
    assert shop.convert().visible() == []


def test_a_checkout_with_crlf_is_not_an_edit(shop):
    for path in shop.snapshot():
        (shop.out / path).write_bytes((shop.out / path).read_bytes().replace(b"\n", b"\r\n"))
    assert shop.convert().visible() == []
    shop.worker("mail", attempts=9)
    assert shop.convert().kept == ()


def test_untouched_files_follow_the_source(shop):
    shop.worker("mail", "Shop.Post.deliver")
    shop.drop("bill")
    shop.convert()
    assert "eliver" in shop.handler("mail").read_text()
    assert not shop.handler("bill").exists()
    assert [path for path in shop.snapshot() if "bank" in path] == []


def test_an_edited_handler_is_kept_and_reported_until_reviewed(shop):
    shop.annotate(shop.handler("mail"), "mine")
    edited = shop.handler("mail").read_bytes()
    assert shop.convert().warnings == ()
    shop.worker("mail", "Shop.Post.deliver")
    for _ in range(2):
        (warning,) = shop.convert().warnings
        assert "Shop.Mail has changed" in warning
    path = shop.handler("mail").relative_to(shop.out).as_posix()
    assert shop.convert(reviewed=[path]).warnings == ()
    assert shop.convert(force=True).warnings == ()
    assert shop.handler("mail").read_bytes() == edited


@pytest.mark.parametrize("change", ["body", "gone"])
def test_check_fails_while_an_edited_handler_is_behind(shop, change):
    command = ("convert", shop.app, "--target", shop.target, "--out", shop.out, "--check")
    path = shop.handler("mail").relative_to(shop.out).as_posix()
    shop.annotate(shop.handler("mail"), "mine")
    shop.drop("mail") if change == "gone" else shop.worker("mail", "abs")
    shop.convert()
    done = oban2ojs(*command, check=False)
    assert (done.returncode, done.stdout) == (1, f"behind its Elixir: {path}\n")
    shop.convert(reviewed=[path])
    assert oban2ojs(*command).returncode == 0


def inheriting(shop, factor):
    base = f"""defmodule Shop.Base do
      defmacro __using__(_) do
        quote do
          use Oban.Worker
          def scale(n), do: n * {factor}
        end
      end
    end"""
    heir = """defmodule Shop.Heir do
      use Shop.Base
      def perform(_job), do: {:ok, scale(5)}
    end"""
    write_app(shop.app, {"lib/base.ex": base, "lib/heir.ex": heir})
    return shop.convert().behind


def test_an_edited_handler_falls_behind_its_wrapper(shop, monkeypatch):
    inheriting(shop, 2)
    shop.annotate(shop.handler("heir"), "mine")
    path = shop.handler("heir").relative_to(shop.out).as_posix()
    assert inheriting(shop, 3) == (path,)
    assert inheriting(shop, 2) == ()
    inheriting(shop, 3)
    monkeypatch.setattr("oban2ojs.conversion.__version__", "next")
    assert shop.convert().behind == (path,)
    assert shop.convert(reviewed=[path]).behind == ()


def test_changes_around_an_edited_handler_do_not_put_it_behind(shop):
    seeded = random.Random(0)
    shop.worker("mail", "Shop.Bank.charge", "Shop.Desk.stamp", "send(self(), 1) && abs")
    shop.convert()
    shop.annotate(shop.handler("mail"), "mine")
    write_app(shop.app, {"oban2ojs.toml": '[types]\n"Shop.Mail" = "mail"'})
    source = shop.app / "lib/mail.ex"
    for step in range(5):
        calls = seeded.sample(["Shop.Bank.charge", "Other.Bank.charge", "Shop.Desk.sort"], 2)
        shop.worker(seeded.choice(["bill", "post"]), *calls)
        source.write_text("\n" * 4**step + source.read_text())
        source = source.rename(source.with_name(f"{'long' * step}mail.ex"))
        assert shop.convert().behind == ()


@pytest.mark.parametrize("target", ["python", "go"])
@pytest.mark.parametrize("path", [".", "lib/{}.ex"], ids=["folder", "file"])
def test_the_only_worker_can_be_renamed(tmp_path, target, path):
    def convert(shop, name):
        shop.worker(name, f"Shop.{name.capitalize()}s.send")
        source = shop.app / path.format(name)
        oban2ojs("convert", source, "--target", target, "--out", shop.out, "--package", "jobs")

    renamed, fresh = Shop(tmp_path / "renamed", target), Shop(tmp_path / "fresh", target)
    convert(renamed, "bill")
    renamed.drop("bill")
    for shop in (renamed, fresh):
        convert(shop, "post")
    assert renamed.snapshot() == fresh.snapshot()


def test_deleting_an_edited_handler_gets_a_fresh_one(shop):
    fresh = shop.handler("mail").read_bytes()
    shop.annotate(shop.handler("mail"), "mine")
    shop.convert()
    shop.handler("mail").unlink()
    shop.convert()
    assert shop.handler("mail").read_bytes() == fresh


@pytest.mark.toolchain
def test_an_edited_handler_outlives_its_worker_and_the_project_still_runs(shop):
    shop.annotate(shop.handler("bill"), "mine")
    shop.drop("bill")
    (warning,) = shop.convert().warnings
    assert "Shop.Bill is gone" in warning
    assert shop.handler("bill").exists()
    assert outcome(shop, "shop.mail") == "completed"


@pytest.mark.toolchain
def test_an_edited_handler_keeps_the_stub_that_the_elixir_dropped(shop):
    shop.annotate(shop.handler("bill"), "mine")
    shop.worker("bill", "Shop.Bank.refund")
    shop.convert()
    assert outcome(shop, "shop.bill") == "not_ported"
    assert "Shop.Bank.charge/1" in waiting(shop)
    assert shop.convert().visible() == []


@pytest.mark.toolchain
def test_new_stubs_join_an_edited_ports_file(shop):
    shop.write_port("bank", "Shop.Bank.charge/1")
    assert outcome(shop, "shop.bill") == "completed"
    assert "Shop.Bank" not in waiting(shop)
    (ports,) = shop.ports("bank")
    written = ports.read_bytes()
    shop.worker("bill", "Shop.Bank.charge", "Shop.Bank.notify")
    shop.convert()
    assert ports.read_bytes().startswith(written)
    assert outcome(shop, "shop.bill") == "not_ported"
    assert "Shop.Bank.notify/1" in waiting(shop)
    assert shop.convert().visible() == []
    shop.write_port("bank", "Shop.Bank.notify/1")
    assert shop.convert().files == ()
    assert outcome(shop, "shop.bill") == "completed"


@pytest.mark.toolchain
def test_a_changed_query_is_not_answered_by_the_port_written_for_the_old_one(shop):
    def query(state):
        return f'Shop.Repo.all(Ecto.Query.where(Shop.Order, state: "{state}")) ++ List.wrap'

    shop.worker("mail", query("paid"))
    shop.convert()
    (label,) = (str(ref) for ref in analyse(shop.app).survey.program.ports if "Mail" in ref.module)
    shop.write_port("mail", label)
    assert "Shop.Mail." not in waiting(shop)
    shop.worker("mail", query("open"))
    shop.convert()
    assert outcome(shop, "shop.mail") == "not_ported"
    assert shop.convert().visible() == []


@pytest.mark.toolchain
def test_an_edited_handler_waits_for_the_timeout_that_the_elixir_gained(shop):
    shop.annotate(shop.handler("mail"), "mine")
    source = shop.app / "lib/mail.ex"
    source.write_text(
        source.read_text().replace("  def ", "  def timeout(j), do: j.attempt\n  def ")
    )
    shop.convert()
    assert "imeout" in waiting(shop)


@pytest.mark.toolchain
def test_an_edited_handler_that_enqueues_a_vanished_worker_does_not_succeed(shop):
    shop.worker("post", "(&Oban.insert(Shop.Bill.new(%{id: &1}))).")
    shop.convert()
    assert outcome(shop, "shop.post") == "completed"
    shop.annotate(shop.handler("post"), "mine")
    shop.drop("bill")
    shop.convert()
    assert outcome(shop, "shop.post") in ("failed", "not_ported")


def test_progress_is_read_from_the_files(shop):
    def bill():
        return progress(analyse(shop.app), shop.out).handlers["Shop.Bill"]

    assert bill().unwritten_ports == ("Shop.Bank.charge/1",)
    shop.write_port("bank", "Shop.Bank.charge/1")
    assert bill().ready and not bill().stale
    shop.worker("bill", "Shop.Bank.charge", "Shop.Bank.notify")
    assert bill().unwritten_ports == ("Shop.Bank.notify/1",) and bill().stale


def test_an_edited_tool_file_stops_the_run(shop):
    shop.annotate(shop.policies, "mine")
    shop.worker("mail", attempts=9)
    before = shop.snapshot()
    with pytest.raises(Refusal, match=f"policies{shop.suffix} was edited"):
        shop.convert()
    assert shop.snapshot() == before
    shop.convert(force=True)
    assert "mine" not in shop.policies.read_text()


def test_a_stranger_in_the_way_stops_the_run(shop):
    shop.handler("post").write_text("not ours")
    shop.worker("post")
    with pytest.raises(Refusal, match=r"shop_post.* was not written by oban2ojs"):
        shop.convert()
    assert shop.handler("post").read_text() == "not ours"


def test_new_settings_join_the_users(shop):
    config = shop.app / "config/config.exs"
    config.write_text(config.read_text() + "config :shop, size: 1, colour: 2\n")
    shop.worker("mail", "Application.get_env(:shop, :size) + abs")
    shop.convert()
    settings = next(shop.out.rglob("settings.json"))
    settings.write_text('{"shop": {"size": 99}}')
    shop.worker("post", "Application.get_env(:shop, :colour) + abs")
    shop.convert()
    assert json.loads(settings.read_text()) == {"shop": {"size": 99, "colour": 2}}


def test_an_edited_settings_file_follows_the_elixir_in_its_other_keys(shop):
    config = shop.app / "config/config.exs"
    original = config.read_text()
    shop.worker("mail", "Application.get_all_env(:stock) + abs")

    def converted(keys, **options):
        config.write_text(f"{original}config :stock, {keys}\n")
        shop.convert(**options)
        command = ("convert", shop.app, "--target", shop.target, "--out", shop.out, "--check")
        return oban2ojs(*command, check=False).returncode

    converted("size: 1, colour: 2, gone: 3")
    settings = next(shop.out.rglob("settings.json"))
    settings.write_text(settings.read_text().replace('"size": 1', '"size": 99'))
    assert converted("size: 1, colour: 5") == 0
    assert json.loads(settings.read_text()) == {"stock": {"size": 99, "colour": 5}}
    assert converted("size: 2, colour: 5") == converted("size: 2, colour: 6") == 1
    assert (
        converted("size: 2, colour: 6", reviewed=[settings.relative_to(shop.out).as_posix()]) == 0
    )
    assert json.loads(settings.read_text()) == {"stock": {"size": 99, "colour": 6}}


def test_check_writes_nothing_and_fails_on_changes(shop):
    command = ("convert", shop.app, "--target", shop.target, "--out", shop.out, "--check")
    assert oban2ojs(*command).returncode == 0
    shop.worker("mail", attempts=9)
    before = shop.snapshot()
    done = oban2ojs(*command, check=False)
    assert done.returncode == 1 and "policies" in done.stdout
    assert shop.snapshot() == before


def test_neither_a_link_nor_the_manifest_leads_outside(shop, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    record = shop.out / manifest.NAME
    stored = json.loads(original := record.read_text())
    stored["files"]["../outside.txt"] = {"owner": "tool", "written": manifest.digest(b"private")}
    record.write_text(json.dumps(stored))
    with pytest.raises(Refusal, match="leads outside"):
        shop.convert(force=True)
    record.write_text(original)
    shop.policies.unlink()
    (shop.out / "MIGRATION_REPORT.md").unlink()
    (shop.out / "MIGRATION_REPORT.md").symlink_to(outside)
    with pytest.raises(Refusal, match="leads outside"):
        shop.convert(force=True)
    assert outside.read_text() == "private"


@pytest.mark.parametrize(
    ("text", "cause"), [("<<<<<<< ours", "is damaged"), ('{"version": 2}', "needs a newer")]
)
def test_an_unreadable_manifest_is_named(shop, text, cause):
    (shop.out / manifest.NAME).write_text(text)
    with pytest.raises(Refusal, match=cause):
        shop.convert()

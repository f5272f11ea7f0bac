import os
import re
import sqlite3

import pytest

from oban2ojs.commands import checklist
from oban2ojs.conversion import prepare
from oban2ojs.model.findings import Refusal
from oban2ojs.pipeline import analyse
from oban2ojs.report.checklist.drawing import draw
from oban2ojs.report.checklist.sql import count_and_drain
from tests.report.application import APPLICATION, HOSTILE
from tests.report.pages import Page, rendered
from tests.rules.examples import config, worker, write_example
from tests.support.projects import need, oban2ojs, run


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_example(tmp_path / "shop", APPLICATION)


def write(app, name="plan.md"):
    out = app.parent / name
    assert checklist.run(app, "prod", out, None, None, "python") == 0
    return out.read_text(encoding="utf-8")


def ticked(text):
    return set(re.findall(r"- \[x\] .*<!-- (\S+)", text))


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert re.search(old, text)
    file.write_text(re.sub(old, new, text), encoding="utf-8")


def tick(app, key):
    edit(app.parent / "plan.md", rf"- \[ \](.*<!-- {key} -->)", r"- [x]\1")


def test_it_is_made_from_the_application(app):
    text = oban2ojs("checklist", app).stdout
    phases = "Infrastructure Handlers Producers Dual-write Shadow Cutover Rollback"
    assert re.findall(r"^## \d\. (.*)", text, re.MULTILINE) == phases.split()
    assert re.findall("^### (.*)", text, re.MULTILINE) == [
        "Shop.Ping",
        "Shop.Receipt",
        "Shop.Sweep",
    ]
    assert re.findall("Write `(.*?)`", text) == ["Shop.Orders.get/1", "Shop.Mailer.receipt/1"]
    assert 'w1["Shop.Ping"]\n  w2["Shop.Receipt"]\n  w2 --> w1\n' in text
    assert "`lib/example.ex:22`, after 300 s, in a transaction" in text
    assert "config :shop, Shop.OJS, routes: [{Shop.Receipt, :shadow}]" in text
    assert re.findall(r"cron: \[\{([\w.]+), \{:ojs", text) == ["Shop.Ping"]
    keys = re.findall(r"- \[.\] .*<!-- (\S+)", text)
    assert len(keys) == len(set(keys))


def test_users_text_stays_text(app):
    markdown, html = rendered(write(app)), Page(write(app, "plan.html"))
    assert HOSTILE in markdown.text
    assert "script" not in markdown.names()
    assert f"# {HOSTILE}" in html.text
    assert html.names().count("script") == 1


def test_ticks_and_notes_survive_moved_and_missing_code(app):
    first = write(app)
    assert write(app) == first
    tick(app, "server")
    tick(app, "Shop.Sweep:review")
    edit(app.parent / "plan.md", r"\Z", "Ask about | this.\n- [x] mine\n")
    write_example(app, APPLICATION.replace("Shop.Sweep", "Shop.Broom"))
    assert ticked(write(app)) == {"server"}
    write_example(app, f"# moved\n{APPLICATION}")
    text = write(app)
    assert ticked(text) == {"server", "Shop.Sweep:review"}
    assert text.endswith("\nAsk about | this.\n- [x] mine\n")
    assert not list(app.parent.glob("*.bak"))
    boxes = [box for tag, box in Page(write(app, "plan.html")).tags if "checked" in box]
    assert {box["data-key"] for box in boxes} == ticked(text)


def test_a_file_saved_on_windows_keeps_its_ticks_and_line_ends(app):
    out = app.parent / "plan.md"
    out.write_text(write(app).replace("- [ ] Run an", "* [X] Run an"), "utf-8-sig", newline="\r\n")
    assert ticked(write(app)) == {"server"}
    assert out.read_bytes().count(b"\n") == out.read_bytes().count(b"\r\n")
    assert not list(app.parent.glob("*.bak"))


def test_text_typed_among_the_items_is_set_aside(app):
    write(app)
    edit(app.parent / "plan.md", "## 2. Handlers", "Friday, at the latest.\n\n## 2. Handlers")
    write(app)
    (backup,) = app.parent.glob("plan.md.*.bak")
    assert "Friday, at the latest." in backup.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["README.md", "index.html"])
def test_another_file_is_left_alone(app, name):
    (app.parent / name).write_text("- [x] mine\n")
    with pytest.raises(Refusal, match="left alone"):
        write(app, name)
    assert (app.parent / name).read_text() == "- [x] mine\n"


@pytest.mark.parametrize(
    ("target", "ports", "stub", "body"),
    [
        ("python", "jobs/ports/shop_orders.py", r"raise NotPorted\(.*", "return None"),
        ("go", "internal/ports/shop_orders/ports.go", r"panic\(ex.NotPorted\(.*", "return nil"),
    ],
)
def test_the_tool_ticks_what_is_done_and_takes_it_back(app, target, ports, stub, body):
    assert ticked(write(app)) == set()
    prepare(analyse(app), target, app.parent / "jobs", "jobs").write()
    converted = {"convert", "Shop.Ping:handler"}
    assert ticked(write(app)) == converted
    edit(app.parent / "jobs" / ports, stub, body)
    port = "port:Shop.Orders.get/1"
    assert ticked(write(app)) == {*converted, port, "Shop.Sweep:handler"}
    edit(app / "lib/example.ex", "do: :ok", "do: {:snooze, 1}")
    assert ticked(write(app)) == {"convert", port, "Shop.Sweep:handler"}


def test_the_bridge_and_the_last_error_tick_themselves(app):
    edit(app / "lib/example.ex", 'queue: ".*"', "queue: :default")
    prepare(analyse(app), "elixir").write()
    assert ticked(write(app)) == {"errors", "bridge"}


@pytest.mark.parametrize("target", ["python", "go"])
def test_a_project_from_before_the_bridge_is_to_be_converted_again(app, target):
    prepare(analyse(app), target, app.parent / "jobs", "jobs").write()
    prepare(analyse(app), "elixir").write()
    text = write(app)
    assert text.index("<!-- bridge ") < text.index("<!-- convert ")
    assert "convert" not in ticked(text)
    prepare(analyse(app), target, app.parent / "jobs", "jobs").write()
    assert "convert" in ticked(write(app))


def test_a_tick_that_the_tool_doubts_stays_and_says_so(app):
    write(app)
    tick(app, "errors")
    assert re.search(r"- \[x\] Fix 1 lint error.*finds it not done", write(app))


def test_the_sql_counts_and_drains_one_worker(tmp_path):
    source = worker("A") + config("Oban, repo: R, engine: Oban.Engines.Lite, prefix: false")
    app = analyse(write_example(tmp_path, source)).survey.app
    count, drain = count_and_drain(app.workers[0], app)
    rows = [("A", "retryable"), ("A", "scheduled"), ("A", "completed"), ("B", "retryable")]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE oban_jobs (worker, state, scheduled_at)")
    database.executemany("INSERT INTO oban_jobs VALUES (?, ?, '2999')", rows)
    assert database.execute(count).fetchall() == [
        ("retryable", 1, "2999"),
        ("scheduled", 1, "2999"),
    ]
    assert database.execute(drain).rowcount == 1
    database.close()


def test_the_sql_quotes_the_prefix(tmp_path):
    source = worker("A") + config(r'Oban, repo: R, prefix: "a\"; b"')
    app = analyse(write_example(tmp_path, source)).survey.app
    assert 'UPDATE "a""; b".oban_jobs SET' in count_and_drain(app.workers[0], app)[1]


def test_the_drawing_gives_each_worker_a_place_of_its_own():
    drawing = draw(["ab", "ac", "bd", "cd", "ee", "fg", "gf"])
    assert sorted(box.module for box in drawing.boxes) == list("abcdefg")
    assert len({(box.x, box.y) for box in drawing.boxes}) == 7
    assert len(drawing.arrows) == 6


def test_the_page_loads_nothing_and_shows_both_languages(app):
    page = Page(write(app, "plan.html"))
    assert all(tag.get("href", "#")[0] == "#" and "src" not in tag for _, tag in page.tags)
    assert "defmodule Shop.Receipt do" in page.text
    assert "def perform(job: Job)" in page.text


@pytest.mark.live
def test_the_page_filters_and_remembers_in_a_browser(app):
    need("chromium")
    page = app.parent / "plan.html"
    # Ticks an item and reloads, then searches.
    visit = """<script>
      const box = document.querySelector('[data-key="server"]');
      if (!sessionStorage.visited) { sessionStorage.visited = 1; box.click(); location.reload(); }
      filters.elements.search.value = "mailer";
      filters.dispatchEvent(new Event("input"));
    </script>"""
    page.write_text(write(app, page.name) + visit, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--virtual-time-budget=2000", f"--user-data-dir={app.parent / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    shown = Page(run("chromium", *flags, "--dump-dom", page.as_uri(), timeout=120).stdout)
    assert re.search(r"\b1 of \d+ done", shown.text)
    cards = [tag for _, tag in shown.tags if tag.get("class") == "card worker"]
    assert [card["id"] for card in cards if "hidden" not in card] == ["worker-shopreceipt"]

"""What release 0.1.0 (commit c05cbd9) stored still opens.

The archive is that release's own output for its examples/shop: the application with its bridge,
both projects, a checklist and a baseline. The user has written every port, edited the sweep's
handler, its test and a setting, ticked each review and added a note. Never generate it again.
"""

import json
import tarfile
from pathlib import Path

import pytest

from oban2ojs.conversion import prepare
from oban2ojs.model.findings import Refusal
from oban2ojs.pipeline import analyse
from oban2ojs.workspace.folder import Folder
from tests.support.paths import ROOT
from tests.support.projects import command_line, oban2ojs, run, tree, write_app

LANGUAGES = pytest.mark.parametrize("target", ["python", "go"])
TARGETS = pytest.mark.parametrize("target", ["python", "go", "elixir"])


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("released-0.1.0.tar.xz")) as archive:
        files = {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}
    return write_app(tmp_path, files)


def convert(stored, target, path="shop", env="prod"):
    out = None if target == "elixir" else stored / target
    conversion = prepare(analyse(stored / path, env), target, out)
    conversion.write()
    return conversion


@LANGUAGES
def test_every_edit_is_kept_and_none_is_behind(stored, target):
    folder = Folder(stored / target)
    edits = {path: folder.read(path) for path in folder.entries if folder.edited(path)}
    assert len(edits) == 7
    assert convert(stored, target).changes.warnings == ()
    assert {path: (stored / target / path).read_bytes() for path in edits} == edits
    assert Folder(stored / target).manifest.ports == folder.manifest.ports
    oban2ojs("convert", stored / "shop", "--target", target, "--out", stored / target, "--check")


@pytest.mark.toolchain
@LANGUAGES
def test_the_edited_handler_and_the_written_ports_run(stored, target):
    convert(stored, target)
    project = stored / target
    # With the SDK, which the go.mod of 0.1.0 could not get.
    command = command_line(project, target, "shop_jobs", sdk=True)
    assert "5 of 5" in run(*command, "status", cwd=project).stdout
    last = run(*command, "run", "shop.workers.sweep", "{}", cwd=project).stdout.splitlines()[-1]
    assert json.loads(last)["result"].endswith(" carts")


def test_an_unedited_go_module_gets_the_sdk_that_resolves(stored):
    convert(stored, "go")
    for name in ("go.mod", "go.sum"):
        current = (ROOT / "templates/go" / name).read_text()
        given = (stored / "go" / name).read_text()
        of_sdk = [line for line in current.splitlines() if "ojs-go-sdk" in line]
        assert of_sdk and set(of_sdk) <= set(given.splitlines()) and "pgx" not in given


def test_the_bridge_is_refreshed(stored):
    convert(stored, "elixir")
    assert convert(stored, "elixir").changes.visible() == []


@TARGETS
def test_a_partial_read_changes_nothing(stored, target):
    before = tree(stored)
    for other in ({"env": "test"}, {"path": "shop/lib"}, {"path": "shop/config/config.exs"}):
        with pytest.raises(Refusal, match="was made"):
            convert(stored, target, **other)
    assert tree(stored) == before
    write_app(stored, {"shop/lib/shop/mail_worker.ex": "<<<<<<< HEAD\nuse Oban.Worker\n"})
    conversion = convert(stored, target)
    assert conversion.waits_for and conversion.changes.visible() == []


def test_the_env_and_the_unread_files_are_taken_from_the_report(stored):
    report = stored / "go/MIGRATION_REPORT.md"
    lines = "- Not read, so the counts may be short: `lib/odd.ex`.\n- Found with the `dev`"
    report.write_text(report.read_text().replace("- Found with the `prod`", lines))
    write_app(stored, {"shop/lib/odd.ex": "use Oban.Worker, ("})
    with pytest.raises(Refusal, match="with --env dev"):
        convert(stored, "go")


def test_a_change_to_the_elixir_since_then_is_noticed(stored):
    source = stored / "shop/lib/shop/workers/sweep.ex"
    source.write_text(source.read_text().replace("30", "31"))
    assert convert(stored, "python").changes.behind == ("shop_jobs/handlers/shop_workers_sweep.py",)


def test_ticks_notes_and_accepted_findings_are_kept(stored):
    oban2ojs("checklist", "shop", "--out", "MIGRATION.md", "--project", "python", cwd=stored)
    page = (stored / "MIGRATION.md").read_text()
    assert page.count("- [x] Read it beside") == 5 and page.endswith("Ask finance first.\n")
    done = oban2ojs("lint", "shop", "--baseline", "accepted.json", cwd=stored)
    assert "accepts 0 " not in done.stderr

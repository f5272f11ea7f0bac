"""A project from when every call was a port keeps what was written, and gains the rest.

The archive is the output of 0.6.0 (commit e13398c) for examples/billing and three more workers:
the application with its bridge, and both projects. The user has edited the handler of Chase, and
written `Words.hello`, `Words.state`, `Invoices.get!`, `Repo.get!` and the query of Tidy.
Never generate it again.
"""

import json
import tarfile
from pathlib import Path

import pytest

from oban2ojs.workspace.folder import Folder
from tests.emit_go import building
from tests.emit_python import printing
from tests.support.projects import command_line, oban2ojs, run, write_app


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with tarfile.open(Path(__file__).with_name("released-0.6.0.tar.xz")) as archive:
        files = {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}
    return write_app(tmp_path_factory.mktemp("stored"), files)


class Converted:
    def __init__(self, stored, target):
        self.target, self.folder = target, stored / target
        before = Folder(self.folder)
        self.edits = {path: before.read(path) for path in before.entries if before.edited(path)}
        self.arguments = ("convert", stored / "billing", "--target", target, "--out", self.folder)
        oban2ojs(*self.arguments)
        self.command = command_line(self.folder, target)

    def run(self, worker, **args):
        command = (*self.command, "run", f"billing.workers.{worker}", json.dumps(args))
        ended = json.loads(run(*command, cwd=self.folder, check=False).stdout.splitlines()[-1])
        return ended.get("result") or ended.get("reason")


@pytest.fixture(scope="module", params=["python", pytest.param("go", marks=pytest.mark.toolchain)])
def project(request, stored):
    return Converted(stored, request.param)


def test_every_edit_is_kept_and_none_is_behind(project):
    assert len(project.edits) == 5
    for path, text in project.edits.items():
        assert (project.folder / path).read_bytes() == text
    oban2ojs(*project.arguments, "--check")
    (printing if project.target == "python" else building).assert_clean(project.folder)


def test_written_ports_win_and_the_stubs_beside_them_give_way(project):
    assert project.run("greet", name="Ada") == "hi Ada"
    assert project.run("part", name="Ada") == "goodbye Ada"
    assert project.run("tidy", invoice_id=1) == ["was overdue", "7 open"]


def test_the_edited_handler_calls_the_ports_that_it_did(project):
    assert project.run("chase", invoice_id=1) == "settled"
    assert project.run("chase", invoice_id=2) == "Billing.Invoices.mark/2"


def test_the_bridge_still_answers_for_those_ports(stored):
    oban2ojs("convert", "billing", "--target", "elixir", cwd=stored)
    bridge = "".join(path.read_text() for path in stored.glob("billing/lib/billing/ojs/**/*.ex"))
    for label in ("Invoices.mark/2", "Invoices.balance/1", "Subscriptions.suspend/1"):
        assert f"Billing.{label}" in bridge

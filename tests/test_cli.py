import os
import pty
import subprocess
import sys
import time

import pytest

from oban2ojs import __version__
from oban2ojs.commands import console
from tests.support.paths import EXAMPLES
from tests.support.projects import oban2ojs, write_app

SHOP = EXAMPLES / "shop"
WORKER = "defmodule A.Thé do\n use Oban.Worker\n def perform(_), do: :ok\nend\n"


def refusal(*arguments):
    done = oban2ojs(*arguments, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    return done.stderr


def test_version_and_help():
    assert oban2ojs("--version").stdout == f"oban2ojs {__version__}\n"
    assert "--install-completion" in oban2ojs("--help").stdout
    for command in ("scan", "convert", "diff", "lint", "checklist", "explain"):
        assert f"  oban2ojs {command} " in oban2ojs(command, "--help").stdout


def test_shell_completion():
    env = {"_OBAN2OJS_COMPLETE": "complete_bash", "COMP_WORDS": "oban2ojs con", "COMP_CWORD": "1"}
    assert oban2ojs(env=env).stdout.split() == ["convert"]


@pytest.mark.parametrize("command", ["scan", "lint", "checklist"])
def test_a_missing_path_gets_one_line(command, tmp_path):
    assert "nowhere" in refusal(command, tmp_path / "nowhere")


def test_no_oban_code_gets_one_line_and_no_output(tmp_path):
    write_app(tmp_path, {"lib/a.ex": "defmodule A do\nend\n"})
    assert "no Oban" in refusal("convert", tmp_path, "--target", "go", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("target", "package"),
    [("python", "../up"), ("python", "json"), ("python", "my-jobs"), ("go", "time"), ("go", "A B")],
)
def test_a_package_name_that_could_not_build_is_refused(target, package, tmp_path):
    assert package in refusal(
        "convert", SHOP, "--target", target, "--out", tmp_path, "--package", package
    )


def test_one_folder_holds_one_project(tmp_path):
    oban2ojs("convert", SHOP, "--target", "go", "--out", tmp_path)
    assert "go project shop_jobs" in refusal(
        "convert", SHOP, "--target", "python", "--out", tmp_path
    )


def test_a_broken_file_is_named_and_the_rest_converts(tmp_path):
    broken = "defmodule A.Broken do\n use Oban.Worker\n def perform(_), do: {:ok,\nend end\n"
    app = write_app(tmp_path / "app", {"lib/a.ex": WORKER.replace("é", "e"), "lib/b.ex": broken})
    done = oban2ojs("convert", app, "--target", "python", "--out", tmp_path / "out", check=False)
    assert done.returncode == 1 and "lib/b.ex:" in done.stderr
    assert list((tmp_path / "out").rglob("a_the.py"))


def test_odd_paths_and_the_c_locale_change_nothing(tmp_path):
    source = WORKER.replace("A.Thé", "A.Tea").replace(":ok", '{:ok, "thé"}')
    app = write_app(tmp_path / "café au lait", {"lib/thé vert.ex": source})
    bare = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    for command in (["scan"], ["diff", "--target", "go", "--package", "jobs"]):
        plain = oban2ojs(*command, app, cwd=tmp_path).stdout
        assert "thé" in plain
        assert oban2ojs(*command, app, cwd=tmp_path, env=bare).stdout == plain


def test_a_closed_pipe_is_no_error_to_report(tmp_path):
    command = [sys.executable, "-m", "oban2ojs", "diff", SHOP, "--target", "go"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_asks_not_to(tmp_path, env, coloured):
    reader, writer = pty.openpty()
    command = [sys.executable, "-m", "oban2ojs", "diff", SHOP, "--target", "go"]
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | env
    with subprocess.Popen(command, cwd=tmp_path, stdout=writer, env=environment) as process:
        shown = os.read(reader, 200)
        process.kill()
    assert (b"\x1b[" in shown) == coloured


def test_progress_shows_only_on_a_terminal_and_only_when_slow(capsys, monkeypatch):
    def shown(seconds):
        with console.progress("Reading"):
            time.sleep(seconds)
        return capsys.readouterr().err

    monkeypatch.setattr(console, "_QUIET_SECONDS", 0.2)
    assert shown(0.5) == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert shown(0) == ""
    assert "Reading... 1 s" in shown(0.5)

"""The library ships inside generated projects, so it must pass their tools' own defaults."""

import shutil
import subprocess
import sys

import pytest

from tests.support.paths import ROOT


def check(*command, folder):
    done = subprocess.run(command, cwd=ROOT / folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_python_passes_the_default_rules_of_ruff():
    options = ("--isolated", "--no-cache", "--target-version", "py311")
    check(sys.executable, "-m", "ruff", "check", *options, "ex", folder="templates/python")


@pytest.mark.toolchain
def test_python_passes_strict_mypy(tmp_path):
    options = ("--strict", "--cache-dir", tmp_path)
    check(sys.executable, "-m", "mypy", *options, "-p", "ex", folder="templates/python")


@pytest.mark.toolchain
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_go_is_formatted_and_passes_vet():
    assert check("gofmt", "-l", "internal/ex", folder="templates/go") == ""
    check("go", "vet", "./internal/ex", folder="templates/go")

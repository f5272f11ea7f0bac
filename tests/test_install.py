"""The tool works once installed, away from its checkout."""

import os
import shutil
import sys

import pytest

from tests.support.paths import EXAMPLES, ROOT
from tests.support.projects import need, run

pytestmark = pytest.mark.toolchain
# CI names the newest Python that it has; the one running the tests is the oldest.
NEWEST = os.environ.get("OBAN2OJS_NEWEST_PYTHON", sys.executable)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    need("git")
    copy = tmp_path_factory.mktemp("repository")
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-m.",
        cwd=copy,
    )
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("python", sorted({sys.executable, NEWEST}))
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_target_converts(python, source, repository, wheel, tmp_path):
    run(python, "-m", "venv", tmp_path / "venv")
    requirement = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(tmp_path / "venv/bin/pip", "install", "--quiet", "--no-compile", requirement)
    app = shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")
    for target in ("python", "go", "elixir"):
        run(tmp_path / "venv/bin/oban2ojs", "convert", app, "--target", target, cwd=tmp_path)
    assert (tmp_path / "ojs-go/internal/transport/transport.go").exists()
    assert (app / "lib/shop/ojs.ex").exists()
    status = run(
        tmp_path / "venv/bin/python", "-m", "shop_jobs", "status", cwd=tmp_path / "ojs-python"
    )
    assert "Shop.Orders.get/1" in status.stdout

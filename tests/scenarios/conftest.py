"""Every scenario runs in both languages: in CI on the double, and live with the real SDKs."""

import functools
import os
import shutil
from contextlib import ExitStack

import pytest

from tests.scenarios import oracles
from tests.scenarios.double import Double
from tests.scenarios.harness import APP, Stack, build
from tests.support.projects import need, run, write_app

LANGUAGES = ("python", "go")
# The SDKs meet the double too, since only it checks their requests against the schemas.
SETUPS = {
    "redis-double": pytest.mark.toolchain,
    "postgres-double": pytest.mark.toolchain,
    "sdk-spec-double": pytest.mark.live,
    "sdk-live": pytest.mark.live,
}


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Converts and builds the scenarios' application, once for each language and transport."""
    app = shutil.copytree(APP, tmp_path_factory.mktemp("scenarios") / "app")
    workers = {"outcomes": oracles.outcome_workers(), "options": oracles.option_workers()}
    write_app(app, {f"lib/{name}.ex": source for name, source in workers.items()})

    @functools.cache
    def built(language, sdk):
        if sdk:
            _need_sdk(language)
        return build(app, language, tmp_path_factory.mktemp(language) / "out", sdk)

    return built


def _need_sdk(language):
    if language == "python":
        pytest.importorskip("ojs.worker", reason="the Python SDK is not installed")
        return
    need("go")
    module = APP.parents[2] / "templates/go"
    if run("go", "mod", "download", cwd=module, check=False).returncode:
        pytest.skip("the Go SDK module does not resolve")


def live_url():
    return os.environ.get("OJS_URL") or pytest.skip("OJS_URL is not set")


def pytest_generate_tests(metafunc):
    if "running" in metafunc.fixturenames:
        quirks_matter = getattr(metafunc.module, "QUIRKS_MATTER", False)
        setups = [
            pytest.param((language, setup), id=f"{language}-{setup}", marks=mark)
            for language in LANGUAGES
            for setup, mark in SETUPS.items()
            if quirks_matter or setup != "postgres-double"
            if setup in getattr(metafunc.function, "setups", SETUPS)
        ]
        metafunc.parametrize("running", setups, indirect=True, scope="module")


@pytest.fixture(scope="module")
def running(request, program):
    language, setup = request.param
    with ExitStack() as held:
        double = None if setup == "sdk-live" else held.enter_context(Double(setup.split("-")[-2]))
        url = double.url if double else live_url()
        stack = Stack(program(language, setup.startswith("sdk")), url, double)
        stack.worker = held.enter_context(stack.serving())
        yield stack


@pytest.fixture
def stack(running):
    yield running
    assert running.worker.process.poll() is None, running.worker.output
    assert not (running.double and running.double.violations)

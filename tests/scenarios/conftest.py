"""Every scenario runs in both languages: in CI on the double, and live on a real server."""

import functools
import shutil
from contextlib import ExitStack, closing

import pytest

from tests.scenarios import oracles
from tests.scenarios.applications import Applications
from tests.scenarios.double import Double
from tests.scenarios.harness import APP, Stack, build, live_url
from tests.scenarios.stages import Player, is_staged
from tests.support.projects import write_app

LANGUAGES = ("python", "go")
# Go always runs on its SDK. Python's is in no registry, so only the `sdk` setups have it.
SETUPS = ("redis-double", "postgres-double", "sdk-spec-double", "sdk-live")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Converts and builds the scenarios' application, once for each language and transport."""
    app = shutil.copytree(APP, tmp_path_factory.mktemp("scenarios") / "app")
    workers = {"outcomes": oracles.outcome_workers(), "options": oracles.option_workers()}
    write_app(app, {f"lib/{name}.ex": source for name, source in workers.items()})

    @functools.cache
    def built(language, sdk):
        if sdk:
            pytest.importorskip("ojs.worker", reason="the Python SDK is not installed")
        return build(app, language, tmp_path_factory.mktemp(language) / "out", sdk)

    return built


@pytest.fixture(scope="session")
def applications(tmp_path_factory):
    return Applications(tmp_path_factory.mktemp("applications"))


@pytest.fixture(scope="module")
def player(applications):
    with closing(Player(applications)) as player:
        yield player


def pytest_pyfunc_call(pyfuncitem):
    if not is_staged(pyfuncitem):
        return None
    pyfuncitem.funcargs["player"].play(pyfuncitem)
    return True


@pytest.fixture(scope="module", params=LANGUAGES)
def language(request):
    return request.param


def _has_python_sdk(language, setup):
    return language == "python" and setup.startswith("sdk")


def _tier(language, setup):
    is_live = setup == "sdk-live" or _has_python_sdk(language, setup)
    return pytest.mark.live if is_live else pytest.mark.toolchain


def pytest_generate_tests(metafunc):
    if "running" in metafunc.fixturenames:
        quirks_matter = getattr(metafunc.module, "QUIRKS_MATTER", False)
        setups = [
            pytest.param((language, setup), id=f"{language}-{setup}", marks=_tier(language, setup))
            for language in LANGUAGES
            for setup in SETUPS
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
        stack = Stack(program(language, _has_python_sdk(language, setup)), url, double)
        stack.worker = held.enter_context(stack.serving())
        yield stack


@pytest.fixture
def stack(running):
    yield running
    assert running.worker.process.poll() is None, running.worker.output
    assert not (running.double and running.double.violations)

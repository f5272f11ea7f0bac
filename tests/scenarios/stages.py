"""Scenarios that have an application and a server to themselves.

They mostly wait, so those of one file are played at the same time, each in a thread. Such a test
takes `stage` and its own parameters, and no fixtures.
"""

import inspect
import random
import string
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import pytest

from tests.scenarios.applications import Applications
from tests.scenarios.banks import Bank, bank_files, write_gateway
from tests.scenarios.double import Double
from tests.scenarios.harness import live_url

AT_ONCE = 12


@dataclass(frozen=True)
class Stage:
    language: str
    server: str  # a flavour of the double, or "live"
    sdk: bool = False  # Python's; Go always has its own
    applications: Applications | None = None

    def program(self, name, release):
        if self.sdk:
            pytest.importorskip("ojs.worker", reason="the Python SDK is not installed")
        files = bank_files(name, release)
        return self.applications.program(self.language, None, files, write_gateway, self.sdk)

    @contextmanager
    def bank(self, *releases):
        """The first of `releases` is deployed. On a real server the bank has a new name."""
        is_live = self.server == "live"
        url = is_live and live_url()
        name = "bank" + "".join(random.choices(string.ascii_lowercase, k=8 * is_live))
        programs = [self.program(name, release) for release in releases or ["first"]]
        with ExitStack() as held:
            double = None if is_live else held.enter_context(Double(self.server))
            yield held.enter_context(Bank(name, programs, url or double.url, double))
            assert not (double and double.violations)


def on(*servers):
    """Plays a scenario in both languages on each of these servers."""
    stages = []
    for server in servers:
        is_live = server == "live"
        name = "sdk-live" if is_live else f"{server}-double"
        tier = pytest.mark.live if is_live else pytest.mark.toolchain
        for language in ("python", "go"):
            stage = Stage(language, server, sdk=is_live and language == "python")
            stages.append(pytest.param(stage, id=f"{language}-{name}", marks=tier))
        # No real server follows the specification, so the SDK meets that on the double.
        if server == "spec":
            stage = Stage("python", server, sdk=True)
            stages.append(pytest.param(stage, id=f"python-sdk-{name}", marks=pytest.mark.live))
    return lambda test: pytest.mark.usefixtures("player")(
        pytest.mark.parametrize("stage", stages)(test)
    )


def alone(test):
    """For a scenario that loads the machine, or disturbs a real server for everyone."""
    test.is_alone = True
    return test


class Player:
    def __init__(self, applications):
        self._applications = applications
        self._threads = ThreadPoolExecutor(AT_ONCE)
        self._plays = {}

    def play(self, item):
        if not self._plays:
            for other in item.session.items:
                if other.parent is item.parent and is_staged(other) and not _is_alone(other):
                    self._plays[other] = self._threads.submit(self._call, other)
        if _is_alone(item):
            wait(self._plays.values())
            self._call(item)
        else:
            self._plays[item].result()

    def close(self):
        self._threads.shutdown(cancel_futures=True)

    def _call(self, item):
        given = item.callspec.params
        given = given | {"stage": replace(given["stage"], applications=self._applications)}
        item.function(*(given[name] for name in inspect.signature(item.function).parameters))


def is_staged(item):
    return "player" in item.fixturenames


def _is_alone(item):
    return getattr(item.function, "is_alone", False)

import functools
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

from tests.bridge.bench import Bench, DoubleWithQueues, start_node
from tests.bridge.shop import Shop, need_oban
from tests.scenarios import oracles
from tests.scenarios.harness import Stack
from tests.scenarios.proxy import Proxy


@dataclass
class Site:
    """The shop and its worker reach the server through the proxy; `stack` goes direct."""

    shop: Shop
    stack: Stack
    proxy: Proxy

    def serving(self):
        return self.stack.serving(url=self.proxy.url)

    def route(self, **routes):
        self.shop.route(self.stack, **routes)


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """The shop with a worker for each case of the options oracle. Its projects need no SDK."""
    # The Decimal library is not at hand, so the case gives what Oban stores for one.
    workers = oracles.option_workers().replace('Decimal.new("10.50")', '"10.50"')
    shop = Shop(tmp_path_factory.mktemp("offline"), workers)
    return shop, functools.cache(functools.partial(shop.worker, sdk=False))


@pytest.fixture(scope="module", params=["python", "go"])
def site(request, tmp_path_factory):
    need_oban()
    shop = Shop(tmp_path_factory.mktemp("site"))
    stack = Stack(shop.worker(request.param), os.environ["OJS_URL"])
    with Proxy(stack.url) as proxy, pytest.MonkeyPatch.context() as patch:
        patch.setenv("EFFECTS", str(shop.effects_file))
        shop.start(proxy.url)
        with closing(shop):
            yield Site(shop, stack, proxy)
    shop.unregister(stack)


@pytest.fixture(scope="session")
def nodes(tmp_path_factory, offline):
    """Gives a shop and its node, on real Oban or on the stand-ins."""
    with ExitStack() as started:

        @functools.cache
        def node(live):
            shop = Shop(tmp_path_factory.mktemp("bench")) if live else offline[0]
            console = start_node(shop, live)
            started.callback(console.kill)
            if live:
                drop = (
                    "Ecto.Adapters.Postgres.storage_down([force_drop: true] ++ Shop.Repo.config())"
                )
                started.callback(console.eval, drop)
            return shop, console

        yield node


@pytest.fixture(
    params=[
        *(
            pytest.param(name, marks=pytest.mark.toolchain)
            for name in ("redis", "postgres", "spec")
        ),
        pytest.param("real", marks=pytest.mark.live),
    ]
)
def bench(request, nodes):
    if request.param == "real":
        need_oban()
        with Proxy(os.environ["OJS_URL"]) as proxy:
            made = Bench(*nodes(True), os.environ["OJS_URL"], proxy)
            yield made
            made.clear_server()
    else:
        with DoubleWithQueues(request.param) as double, Proxy(double.url) as proxy:
            yield Bench(*nodes(False), double.url, proxy, double)
        assert not double.violations

import functools
import os
from contextlib import closing
from dataclasses import dataclass

import pytest

from tests.bridge.gateway import Gateway
from tests.bridge.shop import Shop, need_oban
from tests.scenarios import oracles
from tests.scenarios.harness import Stack


@dataclass
class Site:
    """The shop and its worker reach the server through the gateway; `stack` goes direct."""

    shop: Shop
    stack: Stack
    gateway: Gateway

    def serving(self):
        return self.stack.serving(url=self.gateway.url)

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
    with closing(Gateway(stack.url)) as gateway, pytest.MonkeyPatch.context() as patch:
        patch.setenv("EFFECTS", str(shop.effects_file))
        shop.start(gateway.url)
        with closing(shop):
            yield Site(shop, stack, gateway)
    for entry in stack.request("GET", "/v1/cron")["crons"]:
        if shop.name in str(entry):
            stack.request("DELETE", f"/v1/cron/{entry['name']}")

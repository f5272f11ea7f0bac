import os
from contextlib import ExitStack

import pytest

from tests.scenarios.double import Double

SERVERS = [
    pytest.param("double", marks=pytest.mark.toolchain),
    pytest.param("live", marks=pytest.mark.live),
]


@pytest.fixture(params=SERVERS)
def server(request):
    """A URL, and the double behind it unless the server is a real one."""
    with ExitStack() as held:
        if request.param == "live":
            yield os.environ.get("OJS_URL") or pytest.skip("OJS_URL is not set"), None
            return
        double = held.enter_context(Double())
        yield double.url, double
        assert not double.violations


@pytest.fixture(params=["python", "go"])
def target(request):
    return request.param

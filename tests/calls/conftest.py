import pytest

from tests.calls.lab import Lab


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture(scope="module")
def shared_node(lab):
    with lab.node() as running:
        yield running


@pytest.fixture
def node(shared_node):
    shared_node.forget()
    return shared_node


@pytest.fixture(params=["python", "go"])
def project(request, lab):
    return lab.project(request.param)

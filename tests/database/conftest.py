import pytest

from tests.database.server import postgres_server


@pytest.fixture(scope="session")
def postgres():
    """The address of a server on which tests may create databases."""
    with postgres_server() as url:
        yield url

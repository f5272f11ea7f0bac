import pytest

from tests.inference.shares import measure, shares


@pytest.mark.live
def test_most_of_the_public_applications_is_typed():
    found = shares(measure())
    assert found["go"] <= 0.27
    assert found["python"] <= 0.17
    assert found["ports"] >= 0.55

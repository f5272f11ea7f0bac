import statistics
import sys

import pytest

from tests.emit_python.handler_length import ratios
from tests.emit_python.printing import assert_clean
from tests.support.projects import CORPUS_APPS, convert, corpus_app, run

pytestmark = pytest.mark.live


@pytest.mark.parametrize("name", CORPUS_APPS)
def test_a_public_application_loads_and_passes_ruff_and_mypy(tmp_path, name):
    project = convert(corpus_app(name), "python", tmp_path / "out")
    run(sys.executable, "-c", "import jobs.registry, jobs.producers", cwd=project)
    assert_clean(project)


def test_the_median_handler_is_at_most_half_as_long_again_as_its_elixir():
    found = [ratio for name in CORPUS_APPS for ratio, _, _ in ratios(corpus_app(name))]
    assert statistics.median(found) <= 1.5

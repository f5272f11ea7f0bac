"""Random workers with structs, specs and typed ports answer as Elixir does."""

import pytest

from oban2ojs import ir, pipeline
from oban2ojs.ir.types import ANY
from tests.bodies.answered import AnsweredBatch
from tests.bodies.differential import differences
from tests.bodies.typed_generator import generate
from tests.support.projects import need

pytestmark = pytest.mark.toolchain

CASES = [generate(seed) for seed in range(75)]


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    need("elixir", "go")
    return AnsweredBatch(CASES, tmp_path_factory.mktemp("answered"))


@pytest.fixture(scope="module")
def expected(batch):
    return batch.elixir()


@pytest.fixture(scope="module")
def node(batch):
    with batch.serving(CASES) as running:
        yield running


@pytest.mark.parametrize("target", ["python", "go"])
def test_generated_workers(batch, expected, node, target):
    assert differences(CASES, expected, getattr(batch, target)(node.env)) == []


def test_most_runs_get_to_the_end(expected):
    outcomes = [answer[-1] for case in CASES for answer in expected[case.module]]
    ended = ['"completed"' in one and '"raised"' not in one for one in outcomes]
    assert sum(ended) > len(outcomes) / 2


def test_most_ports_have_a_type(batch):
    ports = pipeline.analyse(batch.app).survey.program.typed(ir.Pins()).ports.values()
    assert sum(port.signature.result is not ANY for port in ports) > len(ports) / 2 > 20

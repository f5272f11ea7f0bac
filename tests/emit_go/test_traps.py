"""Where Go and Elixir differ, the printed Go does what Elixir does."""

from pathlib import Path

import pytest

from tests.bodies.differential import Batch, differences, read_cases
from tests.bodies.generator import generate
from tests.emit_go.building import assert_clean
from tests.support.projects import convert, need

pytestmark = pytest.mark.toolchain


def test_traps_give_elixirs_answers(tmp_path):
    need("go", "elixir")
    cases = read_cases(Path(__file__).with_name("traps.ex"))
    batch = Batch(cases, tmp_path)
    expected = batch.elixir()
    assert "invalid" not in str(expected)
    assert differences(cases, expected, batch.go()) == []


def test_traps_and_generated_bodies_pass_vet_and_gofmt(tmp_path):
    cases = read_cases(Path(__file__).with_name("traps.ex")) + list(map(generate, range(60)))
    assert_clean(convert(Batch(cases, tmp_path).app, "go", tmp_path / "go"))

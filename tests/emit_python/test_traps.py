"""The places where Python's own constructs would give another answer than Elixir's."""

from pathlib import Path

import pytest

from tests.bodies.differential import Batch, differences, read_cases
from tests.emit_python.printing import assert_clean
from tests.support.projects import convert, need

CASES = read_cases(Path(__file__).with_name("traps.ex"))


@pytest.mark.toolchain
def test_printed_python_answers_as_elixir_does(tmp_path):
    need("elixir")
    batch = Batch(CASES, tmp_path)
    assert differences(CASES, batch.elixir(), batch.python()) == []


def test_printed_python_passes_ruff_and_mypy(tmp_path):
    assert_clean(convert(Batch(CASES, tmp_path).app, "python", tmp_path / "out"))

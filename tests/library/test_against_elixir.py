"""Every function of the table gives Elixir's answer in both languages."""

import os
import shutil
import subprocess

import pytest

from tests.library import dependencies, newer
from tests.library.differential import DRIVERS, compare, own_functions
from tests.library.expansion import expand_cases

pytestmark = [
    pytest.mark.toolchain,
    pytest.mark.skipif(
        not (shutil.which("go") and shutil.which("elixir")), reason="needs Go and Elixir"
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("library")


@pytest.fixture(scope="module")
def comparisons(folder):
    recorded = [*newer.recorded_answers(), *dependencies.recorded_answers()]
    return compare(expand_cases(samples=6, seed=0), folder, recorded)


def calls(tree):
    if tree[:1] == ["call"]:
        yield tree[1]
    for part in tree:
        if isinstance(part, list):
            yield from calls(part)


def test_both_languages_answer_as_elixir_does(comparisons):
    differences = [text for comparison in comparisons for text in comparison.differences()]
    assert not differences, "\n".join(differences[:30])


def test_every_arity_of_every_function_has_a_case_that_both_languages_answer(comparisons):
    covered = {
        signature
        for comparison in comparisons
        if not any(answer.startswith("not ported") for answer in comparison.answers.values())
        for signature in calls(comparison.tree)
        if not comparison.elixir[0].startswith("!")
        or comparison.elixir[0].startswith(("!throw", "!exit"))
    }
    wanted = {f"{found.name}/{arity}" for found in own_functions() for arity in found.arities}
    assert sorted(wanted - covered) == []


def test_the_go_side_of_ports_settings_and_the_gate(comparisons, folder):
    shutil.copy(DRIVERS / "ports_test.go", folder / "module")
    done = subprocess.run(
        ["go", "test", "."], cwd=folder / "module", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.live
@pytest.mark.parametrize("name", ["decimal", "uuid"])
def test_the_recorded_answers_are_those_of_ecto_and_decimal(name, tmp_path):
    if "ERL_LIBS" not in os.environ:
        pytest.skip("needs Ecto and Decimal 2 on ERL_LIBS")
    assert dependencies.ask(name, tmp_path) == dependencies.recorded(name)

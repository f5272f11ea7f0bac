"""A quick share of the fuzzing campaign, and proof that it can find a fault."""

from dataclasses import replace

import pytest

from oban2ojs import conversion
from tests.fuzz.campaign import describe, fuzz
from tests.fuzz.mutation import mutant
from tests.reading.apps import worker
from tests.support.projects import need

pytestmark = pytest.mark.toolchain


@pytest.fixture(autouse=True)
def _go():
    need("go")


def test_mutants_convert_and_compile(tmp_path):
    counts, faults = fuzz({number: mutant("quick", number) for number in range(200)}, tmp_path)
    assert not faults, describe(faults)
    assert min(counts["with a python handler"], counts["with a go handler"]) > 120


def test_the_type_checker_follows_imports_of_other_modules(tmp_path):
    body = 'def perform(job), do: String.upcase(job.args["name"])'
    text = f"defmodule WN1 do\n  use Oban.Worker\n  {body}\nend\n"
    _, faults = fuzz({1: text}, tmp_path, vet=False)
    assert not faults, describe(faults)
    assert "golang.org/x/text" in (tmp_path / "go/go.mod").read_text()


@pytest.mark.parametrize(
    ("suffix", "damage", "symptom"),
    [
        (".py", "def broken():\n    return missing\n", "F821"),
        (".py", "raise ImportError\n", "ImportError"),
        (".go", "var  spaced = 1\n", "gofmt"),
        (".go", '\nvar broken int = "a"\n', "cannot use"),
    ],
)
def test_damaged_output_is_a_fault(tmp_path, monkeypatch, suffix, damage, symptom):
    generate = conversion.generate

    def damaged(file):
        chosen = file.worker == "WN2" and file.path.endswith(suffix)
        return replace(file, text=file.text + damage) if chosen else file

    def generate_damaged(*arguments):
        output = generate(*arguments)
        return replace(output, files=tuple(map(damaged, output.files)))

    monkeypatch.setattr(conversion, "generate", generate_damaged)
    mutants = {2: worker("WN2")}
    counts, [(found, fault)] = fuzz(mutants, tmp_path, vet=False)
    assert (found, counts) == (mutants, {})
    assert symptom in fault

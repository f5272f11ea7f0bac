"""The public applications, converted to Go. With `-s`, the length test prints its figures."""

import re
import statistics

import pytest

from oban2ojs import pipeline
from tests.emit_go.building import assert_clean, assert_idiomatic
from tests.support.projects import CORPUS_APPS, convert, corpus_app

pytestmark = pytest.mark.live


@pytest.mark.parametrize("name", CORPUS_APPS)
def test_passes_gofmt_vet_and_staticcheck(name, tmp_path):
    project = convert(corpus_app(name), "go", tmp_path / "go")
    assert_clean(project)
    assert_idiomatic(project)
    handlers = "".join(path.read_text() for path in project.glob("internal/handlers/*_handler.go"))
    assert set(re.findall(r"\) Perform\([^)]*\) (.*) \{", handlers)) == {"error"}


def length_ratios(app):
    """For each worker, the non-blank lines of its methods over those of their Elixir clauses."""
    analysis = pipeline.analyse(app)
    survey = analysis.survey
    sources = {file.path: file for file in survey.sources.files}
    for file in pipeline.generate(analysis, "go", "jobs").files:
        if file.worker:
            spans = [function.span for function in survey.program.workers[file.worker].functions]
            elixir = {
                (span.file, span.line + offset)
                for span in spans
                for offset, line in enumerate(sources[span.file].lines(span.line, span.end_line))
                if line.strip()
            }
            methods = "\n".join(re.findall(r"^func .*?^}$", file.text, re.MULTILINE | re.DOTALL))
            yield sum(bool(line.strip()) for line in methods.splitlines()) / len(elixir)


def test_the_median_handler_is_at_most_two_and_a_half_times_its_elixir():
    ratios = [ratio for name in CORPUS_APPS for ratio in length_ratios(corpus_app(name))]
    deciles = statistics.quantiles(ratios, n=10)
    print(f"{len(ratios)} workers: median {deciles[4]:.2f}, 90th percentile {deciles[8]:.2f}")
    assert deciles[4] <= 2.5

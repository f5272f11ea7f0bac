"""Coverage of public applications."""

import pytest

from oban2ojs import ir
from oban2ojs.elixir.index import Index
from oban2ojs.lower.translation import Translation
from oban2ojs.pipeline import analyse
from tests.support.projects import CORPUS_APPS, corpus_app, scan
from tests.support.running import Project

pytestmark = pytest.mark.live


@pytest.mark.parametrize("target", ["python", "go"])
def test_status_calls_ready_only_the_workers_that_wait_for_nothing(tmp_path, target):
    """With `-s` it prints how many workers can run as converted."""
    ready = []
    for name in CORPUS_APPS:
        project = Project(corpus_app(name), target, tmp_path / name)
        waiting = project.waiting()
        for worker in scan(corpus_app(name))["workers"]:
            if worker["type"] not in waiting:
                assert (worker["ports"], worker["holes"]) == ([], 0), worker["module"]
                ready.append(worker["module"])
    print(f"{len(ready)} can run in {target}: {ready}")
    assert ready


def test_most_workers_have_no_hole_and_need_no_library_function_ported():
    total = whole = complete = 0
    for name in CORPUS_APPS:
        program = analyse(corpus_app(name)).survey.program
        missing = {
            port.label for port in program.ports.values() if port.kind is ir.PortKind.LIBRARY
        }
        for worker in program.workers.values():
            total += 1
            whole += not worker.holes
            complete += not worker.holes and missing.isdisjoint(worker.ports)
    print(f"{total} workers, {whole} with no hole, {complete} also with no library port")
    assert total == 262
    assert whole >= 0.95 * total
    assert complete >= 0.85 * total


@pytest.mark.parametrize("name", CORPUS_APPS)
def test_every_function_of_an_application_can_be_lowered(name):
    """Far more Elixir than the workers hold. The call graph may be led to any of it."""
    survey = analyse(corpus_app(name)).survey
    index = Index(survey.sources.files)
    translation = Translation(index, survey.app, follows=index.declares)
    modules = filter(None, (index.module(m.name) for p in index.files for m in index.modules_in(p)))
    requested = {
        translation.outside.unit(module.name).request(function)
        for module in modules
        for function in module.functions.values()
    }
    translation.finish()
    assert requested and all(translation.functions[ref].body for ref in requested)

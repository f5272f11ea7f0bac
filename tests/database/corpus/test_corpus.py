"""Every worker that runs alone does to the database what its own Elixir does."""

import pytest

from tests.database.corpus import firezone, mobilizon, transport

pytestmark = pytest.mark.live


@pytest.fixture(
    scope="module",
    params=[each.APPLICATION for each in (firezone, mobilizon, transport)],
    ids=lambda application: application.name,
)
def public(request, postgres, tmp_path_factory):
    with request.param.suite(postgres, tmp_path_factory.mktemp("public")) as prepared:
        yield prepared


def test_every_worker_that_runs_alone_has_a_case(public):
    suite, alone = public
    # It is in a script, uses no database, and sleeps for three hours.
    assert alone and alone - {"LongRunningJob"} == {case.module for case in suite.cases}


@pytest.mark.parametrize("language", ["python", "go"])
def test_they_do_what_their_elixir_does(public, language, postgres, tmp_path):
    suite, _ = public
    report = suite.compare(language, postgres, tmp_path)
    print(report)
    report.check()
    # Rows that no worker touches would prove nothing.
    answers = [text for text, _ in suite.on_ecto(postgres, tmp_path).values()]
    assert sum(" | " in text for text in answers) >= len(answers) / 2

"""What a server cannot do exactly is reported on the workers that it touches, and no others."""

import pytest

from tests.rules.examples import lint, worker

ONE = "Oban.insert(A.new(%{id: x}))"
BULK = "Oban.insert_all([A.new(%{id: x})])"
OLD = '# mix.lock\n%{"oban": {:hex, :oban, "2.17.3", "", [:mix], [], "hexpm"}}\n'


def application(unique, *inserts):
    calls = "".join(f"    {insert}\n" for insert in inserts)
    return worker("A", f"unique: {unique}") + f"defmodule B do\n  def f(x) do\n{calls}  end\nend\n"


@pytest.mark.parametrize(
    "source",
    [
        application("[period: 300]", ONE),
        application("[period: :infinity, states: :all]", ONE),
        application("[period: :infinity, states: :incomplete]", ONE),
        application("[states: [:available]]", BULK),
        application("[keys: [:id, :day]]", "Oban.insert(A.new(%{id: x, day: x}))"),
        application("[keys: [:id]]", "Oban.insert(A.new(%{id: x, tags: [x]}))"),
        application("[period: 300]", ONE, "Oban.insert(A.new(%{}))"),
        application("[period: 300]", ONE) + OLD,
    ],
)
def test_exact_uniqueness_has_no_warning(tmp_path, source):
    assert lint(tmp_path, source, "unique_approximated") == []


@pytest.mark.parametrize(
    ("source", "server", "cause"),
    [
        (application("true", ONE, BULK), "any", "in bulk"),
        (application("true", ONE, "Oban.insert(A.new(%{}, unique: nil))"), "any", "without"),
        (application("[fields: [:args]]", ONE), "any", "another worker's"),
        (application("[keys: [:id, :day]]", ONE), "any", "lacks some"),
        (application("true", "Oban.insert(A.new(%{ids: [x, 1]}))"), "any", "`ids` has the same"),
        (application("[period: 9]", ONE, "Oban.insert(A.new(%{}))") + OLD, "any", "subset"),
        (
            application("[period: 300]", ONE, "Oban.insert(A.new(%{}, unique: [period: 5]))"),
            "the Redis",
            "shorter period",
        ),
        (application("[states: [:available, :completed]]", ONE), "the PostgreSQL", "unlisted"),
        (application("[states: :incomplete]", ONE), "the PostgreSQL", "older than the period"),
        (
            application("[period: :infinity, states: :incomplete]").replace(":ok", "{:snooze, 1}"),
            "the PostgreSQL",
            "snoozed",
        ),
    ],
)
def test_each_cause_names_its_server(tmp_path, source, server, cause):
    [finding] = lint(tmp_path, source, "unique_approximated")
    assert (finding.worker, finding.span.line) == ("A", 2)
    assert f"it: on {server} server, when " in finding.message
    assert cause in finding.message
    assert ";" not in finding.message


def test_two_rules_of_one_worker_are_each_reported_where_they_are_written(tmp_path):
    source = application("[period: 9]", ONE, "Oban.insert(A.new(%{id: x}, unique: [keys: [:id]]))")
    findings = lint(tmp_path, source, "unique_approximated")
    assert [one.span.line for one in findings if "other `fields`" in one.message] == [2, 8]


def test_workers_with_one_attempt_share_a_finding(tmp_path):
    source = application("true", "Oban.insert(A.new(%{}, max_attempts: 1))")
    source += worker("C", "max_attempts: 1") + worker("D", "max_attempts: 2")
    [finding] = lint(tmp_path, source, "single_attempt_lost")
    assert finding.message.endswith(": A, C")

"""The edges of the checks; each rule's own examples cover its middle."""

import pytest

from tests.rules.examples import config, findings_in, lint, worker, workers_of
from tests.support.paths import CASES

MAIL = "Oban, repo: R, queues: [mail: 1]"


def caller(*expressions):
    functions = (f"  def f{number}(x), do: {one}\n" for number, one in enumerate(expressions))
    return f"defmodule Caller do\n{''.join(functions)}end\n"


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (worker("A") + config(MAIL), [2]),
        (worker("A", 'queue: "mail"') + config(MAIL), []),
        (worker("A", "queue: :sms") + config(MAIL, "Other, repo: R, queues: []"), [2]),
        (worker("A", "queue: :sms") + config("Oban, repo: R, queues: Queues.all()"), []),
        (worker("A", "queue: Queues.pick()") + config(MAIL), []),
        (worker("A", "queue: :sms") + "# config/config.exs\nimport Config\n", []),
        (worker("A") + caller("Oban.insert(A.new(x, queue: :mail))") + config(MAIL), []),
        (worker("A") + caller("Oban.insert(A.new(%{}, x))") + config(MAIL), []),
        (
            worker("A", "queue: :mail")
            + caller("Oban.insert(A.new(x, queue: :sms))")
            + config(MAIL),
            [6],
        ),
    ],
)
def test_a_queue_is_missing_only_when_jobs_surely_wait_there(tmp_path, source, lines):
    assert [finding.span.line for finding in lint(tmp_path, source, "missing_queue")] == lines


def test_starting_no_queue_is_said_once(tmp_path):
    source = worker("A") + worker("B") + config("Oban, repo: R, queues: false")
    assert [one.span.file for one in lint(tmp_path, source, "missing_queue")] == [
        "config/config.exs"
    ]


@pytest.mark.parametrize(
    ("unique", "codes"),
    [
        ("true", set()),
        ("[period: 60]", set()),
        ("[states: :scheduled]", set()),
        ("[states: :all]", {"state_group_usage"}),
        ("[states: [:available, :scheduled, :executing, :retryable]]", set()),
        ("[states: ~w(available scheduled)a]", {"uniqueness_missing_states"}),
        ("[fields: [:worker]]", set()),
        ("[fields: [:args]]", {"unique_without_keys"}),
    ],
)
def test_the_checks_of_uniqueness_agree_with_oban_doctor(tmp_path, unique, codes):
    found = {finding.code for finding in lint(tmp_path, worker("A", f"unique: {unique}"))}
    assert (
        found & {"state_group_usage", "uniqueness_missing_states", "unique_without_keys"} == codes
    )


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ("plugins: false", {"missing_pruner", "no_reindexer"}),
        ("plugins: [Oban.Pro.Plugins.DynamicPruner]", {"no_reindexer"}),
        ("plugins: Plugins.all()", set()),
        ("engine: Oban.Engines.Lite", {"missing_pruner"}),
    ],
)
def test_a_plugin_is_missing_only_where_it_surely_is_and_would_work(tmp_path, options, codes):
    found = {finding.code for finding in lint(tmp_path, worker("A") + config(f"{MAIL}, {options}"))}
    assert found & {"missing_pruner", "no_reindexer"} == codes


@pytest.mark.parametrize(
    ("unique", "cut"),
    [
        ("[period: 300]", False),
        ("[period: 301]", True),
        ("[period: :infinity]", True),
        ("[period: :infinity, states: :incomplete]", False),
    ],
)
def test_the_pruner_cuts_only_windows_that_count_finished_jobs(tmp_path, unique, cut):
    pruned = config(f"{MAIL}, plugins: [{{Oban.Plugins.Pruner, max_age: 300}}]")
    source = worker("A", f"unique: {unique}") + caller("Oban.insert(A.new(x))") + pruned
    assert len(lint(tmp_path, source, "unique_window_pruned")) == cut


@pytest.mark.parametrize(
    "instance",
    ["Oban, repo: R, plugins: [{Oban.Plugins.Pruner, max_age: Ages.get()}]", "Oban, repo: R"],
)
def test_an_unknown_or_absent_pruner_cuts_no_window(tmp_path, instance):
    assert (
        lint(tmp_path, worker("A", "unique: true") + config(instance), "unique_window_pruned") == []
    )


@pytest.mark.parametrize(
    ("version", "codes"),
    [("1.2.0", []), ("2.9.1", ["missing_pruner"]), ("2.16.3", ["missing_pruner", "no_reindexer"])],
)
def test_nothing_is_asked_for_that_the_locked_oban_lacks(tmp_path, version, codes):
    (tmp_path / "mix.lock").write_text(f'%{{\n  "oban": {{:hex, :oban, "{version}"}},\n}}\n')
    findings = lint(tmp_path, worker("A"))
    assert [one.code for one in findings if one.span.file == "config/config.exs"] == codes


def test_case_unique_pruner():
    findings = findings_in(CASES / "unique-pruner", "unique_window_pruned")
    assert workers_of(findings) == ["Lantern.Remind", "Lantern.Greet"]
    assert {finding.severity for finding in findings} == {"warning"}


def test_case_attrs_and_wrapper():
    codes = {finding.code for finding in findings_in(CASES / "attrs-and-wrapper")}
    assert not codes & {"no_max_attempts", "missing_queue"}


def test_case_insert_all_unique():
    (finding,) = findings_in(CASES / "insert-all-unique", "insert_skips_unique")
    assert "Orchard.many" in finding.message


def test_case_args_string_keys():
    findings = findings_in(CASES / "args-string-keys")
    in_worker = [
        one for one in findings if one.span.file == "lib/apiary.ex" and one.severity != "info"
    ]
    assert [finding.span.line for finding in in_worker] == [5, 6]


def test_case_cron_inherit():
    findings = findings_in(CASES / "cron-inherit")
    assert [one.code for one in findings if "@reboot" in one.message] == []


def test_case_cron_day_and_weekday():
    assert len(findings_in(CASES / "cron-day-and-weekday", "cron_day_guard")) == 1


@pytest.mark.parametrize("case", ["priority-range", "snooze-and-returns", "crlf-unicode"])
def test_cases_whose_workers_deserve_no_warning(case):
    findings = findings_in(CASES / case)
    assert [
        one for one in findings if one.span.file.startswith("lib/") and one.severity != "info"
    ] == []

import pytest

from oban2ojs.model.findings import Refusal
from tests.rules.examples import config, findings_in, lint, worker, workers_of, write_example

CODE = "no_max_attempts"
TWO_FILES = worker("A") + "# lib/old/b.ex\n" + worker("B")


@pytest.mark.parametrize(
    ("source", "left"),
    [
        (worker("A", above=f"  # oban2ojs:ignore {CODE}\n"), ["B"]),
        (
            worker("A", above=f"  # oban2ojs: ignore {CODE} because it must\n  # get through\n\n"),
            ["B"],
        ),
        (worker("A", f"queue: :default # oban2ojs:ignore {CODE}"), ["B"]),
        (worker("A", "queue: :x", f"  # oban2ojs:ignore missing_queue, {CODE}\n"), ["B"]),
        (f"# oban2ojs:ignore {CODE}\n" + worker("A"), ["B"]),
        (worker("A") + f"# oban2ojs:ignore-file {CODE}\n", []),
        (
            worker("A", above=f'  @moduledoc """\n  # oban2ojs:ignore-file {CODE}\n  """\n'),
            ["A", "B"],
        ),
        (worker("A", above=f'  @hint "# oban2ojs:ignore-file {CODE}"\n'), ["A", "B"]),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_hides_what_it_stands_beside(tmp_path, source, left, newline):
    write_example(tmp_path, "")
    (tmp_path / "lib/example.ex").write_text(source + worker("B"), "utf-8-sig", newline=newline)
    assert workers_of(findings_in(tmp_path, CODE)) == left
    assert findings_in(tmp_path, "unused_suppression") == []


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("missing_queue", "not reported here"),
        ("no_max_attempt", f"did you mean `{CODE}`"),
        ("", "names no rule"),
    ],
)
def test_a_comment_that_hides_nothing_is_reported(tmp_path, comment, said):
    write_example(tmp_path, worker("A", above=f"  # oban2ojs:ignore {comment}\n"))
    (unused,) = findings_in(tmp_path, "unused_suppression")
    assert said in unused.message
    assert unused.span.line == 2
    assert findings_in(tmp_path, CODE)


@pytest.mark.parametrize(
    ("toml", "left"),
    [
        (f'[lint]\ndisable = ["{CODE}"]', []),
        (f'[[lint.ignore]]\ncode = "{CODE}"\nworker = "A"\nreason = "meant"', ["B"]),
        ('[[lint.ignore]]\npath = "lib/old"', ["A"]),
        ('[[lint.ignore]]\npath = "lib/**/example.ex"', ["B"]),
    ],
)
def test_the_config_hides_findings(tmp_path, toml, left):
    assert workers_of(lint(tmp_path, f"{TWO_FILES}# oban2ojs.toml\n{toml}\n", CODE)) == left
    assert findings_in(tmp_path, "unused_suppression") == []


def test_a_config_entry_that_hides_nothing_is_reported(tmp_path):
    toml = '# oban2ojs.toml\n[[lint.ignore]]\npath = "lib/ol"\n'
    (unused,) = lint(tmp_path, TWO_FILES + toml, "unused_suppression")
    assert (unused.span.file, "lib/ol" in unused.message) == ("oban2ojs.toml", True)


def test_a_misspelt_code_in_the_config_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"oban2ojs\.toml.*did you mean `missing_queue`"):
        lint(tmp_path, TWO_FILES + '# oban2ojs.toml\n[lint]\ndisable = ["mising_queue"]\n')


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ("[]", ["A", "B"]),
        (f"[checks: [{CODE}: [enabled: false]]]", []),
        (f"[checks: [{CODE}: [excluded_workers: [B]], a_newer_check: []]]", ["A"]),
        ("[excluded_workers: [A]]", ["B"]),
        ('[excluded_files: ["ld/"]]', ["A"]),
    ],
)
def test_oban_doctors_file_is_honoured(tmp_path, settings, left):
    assert workers_of(lint(tmp_path, f"{TWO_FILES}# .oban_doctor.exs\n{settings}\n", CODE)) == left


def test_oban_doctor_excludes_instances(tmp_path):
    settings = "# .oban_doctor.exs\n[checks: [missing_pruner: [excluded_instances: [Oban]]]]\n"
    assert lint(tmp_path, worker("A") + config("Oban, repo: R") + settings, "missing_pruner") == []
    assert findings_in(tmp_path, "no_reindexer")


def test_oban_doctors_exclusions_hide_no_migration_finding(tmp_path):
    source = worker("A") + "defmodule B do\n  def stop(id), do: Oban.cancel_job(id)\nend\n"
    assert lint(
        tmp_path, source + '# .oban_doctor.exs\n[excluded_files: ["lib/"]]\n', "oban_api_call"
    )


def test_the_config_has_the_last_word_on_severity(tmp_path):
    source = f"{worker('A')}# .oban_doctor.exs\n[checks: [{CODE}: [severity: :error]]]\n"
    assert lint(tmp_path, source, CODE)[0].severity == "error"
    source += f'# oban2ojs.toml\n[lint.severity]\n{CODE} = "warning"\n'
    assert lint(tmp_path, source, CODE)[0].severity == "warning"

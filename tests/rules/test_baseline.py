import json

import pytest

from oban2ojs.model.findings import Refusal
from oban2ojs.rules.run import baseline
from tests.rules.examples import worker, write_example
from tests.support.projects import oban2ojs


def cancelling(*arguments, padding=0):
    calls = "".join(f"    Oban.cancel_job({argument})\n" for argument in arguments)
    return (
        worker("A") + "\n" * padding + f"defmodule B do\n  def stop(a, b) do\n{calls}  end\nend\n"
    )


def test_only_new_findings_fail(tmp_path):
    def lint(source, *flags):
        flags = ("--baseline", tmp_path / "accepted.json", "--strict", "--format", "json", *flags)
        done = oban2ojs("lint", write_example(tmp_path, source), *flags, check=False)
        return done.returncode, [finding["line"] for finding in json.loads(done.stdout)["findings"]]

    assert lint(cancelling("a"), "--update-baseline") == (0, [])
    assert lint(cancelling("a", padding=9)) == (0, [])
    assert lint(cancelling("a.id")) == (0, [])
    assert lint(cancelling("b", "a")) == (1, [7])


def test_what_was_accepted_or_hidden_with_an_earlier_release_stays_so(tmp_path):
    source = worker("A", "unique: [states: [:available]]", "  # oban2ojs:ignore cron_reboot\n")
    settings = '[lint]\ndisable = ["cron_reboot"]\n[lint.severity]\ncron_reboot = "error"\n'
    write_example(tmp_path, f"{source}# oban2ojs.toml\n{settings}")
    file = tmp_path / "accepted.json"
    oban2ojs("lint", tmp_path, "--baseline", file, "--update-baseline")
    stored = json.loads(file.read_text())
    assert "unused_suppression" not in {one["code"] for one in stored["findings"]}
    [unique] = [one for one in stored["findings"] if one["code"] == "unique_approximated"]
    unique["message"] = (
        "A duplicate of A can run where Oban dropped it: on the PostgreSQL server, "
        "once an earlier job is older than the period or is in an unlisted state"
    )
    stored["findings"].append(unique | {"code": "cron_reboot"})
    file.write_text(json.dumps(stored))
    assert oban2ojs("lint", tmp_path, "--baseline", file, "--strict", check=False).returncode == 0


def test_another_file_is_not_overwritten(tmp_path):
    source = write_example(tmp_path, worker("A")) / "lib/example.ex"
    done = oban2ojs("lint", tmp_path, "--baseline", source, "--update-baseline", check=False)
    assert (done.returncode, source.read_text()) == (2, worker("A"))


@pytest.mark.parametrize(
    "data", [b"", b"[]", b"\xff", b'{"version": 2}', b'{"version": 1, "findings": [{"file": "a"}]}']
)
def test_a_damaged_or_newer_baseline_is_refused(data):
    with pytest.raises(Refusal, match=r"^accepted\.json "):
        baseline.parse(data, "accepted.json")

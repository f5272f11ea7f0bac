import pytest

from oban2ojs.model.source import SourceFile
from oban2ojs.oban.coupling import testing_uses as uses_in_tests
from tests.reading.apps import module, read


@pytest.mark.parametrize(
    ("code", "kind", "what"),
    [
        ("from(j in Oban.Job, select: j.id)", "query", "Oban.Job"),
        ("(alias Oban.Job; Job |> Repo.all())", "query", "Oban.Job"),
        ('from(j in "oban_jobs")', "query", "oban_jobs"),
        ('Repo.query("DELETE FROM #{x}.oban_jobs")', "query", "oban_jobs"),
        ("Oban.cancel_job(x)", "api", "Oban.cancel_job"),
        ("Enum.each(x, &Oban.retry_job/1)", "api", "Oban.retry_job"),
        ("apply(Oban, :insert, [x])", "api", "Oban.insert"),
        ("Oban.Notifier.listen([:a])", "api", "Oban.Notifier.listen"),
        (":telemetry.attach(1, [:oban, :job, :stop], x, [])", "telemetry", "[:oban, :job, :stop]"),
        (
            "Oban.Telemetry.attach_default_logger()",
            "telemetry",
            "Oban.Telemetry.attach_default_logger",
        ),
        ('summary("oban.job.stop.duration")', "telemetry", "oban.job.stop.duration"),
        ("OpentelemetryOban.setup()", "telemetry", "OpentelemetryOban"),
        ('oban_dashboard("/jobs")', "dashboard", "oban_dashboard"),
    ],
)
def test_code_that_depends_on_oban(code, kind, what):
    (use,) = read(module(f"def f(x), do: {code}")).uses
    assert (use.kind, use.what, use.span.line) == (kind, what, 2)


@pytest.mark.parametrize(
    "code",
    [
        "def f(%Oban.Job{} = job) when is_struct(job, Oban.Job), do: %Oban.Job{job | id: 1}",
        "@spec f(Oban.Job.t()) :: :ok\ndef f(_), do: :ok",
        "alias Oban.{Job, Worker}",
        "def up, do: Oban.Migration.up()",
        "def f, do: [{Oban, []}]",
        '@doc "Reads from oban_jobs."\ndef f, do: "/admin/oban_jobs"',
        "def f, do: :telemetry.execute([:oban, :plugin, :stop], %{})",
        "def f, do: Application.ensure_all_started([:oban, :ecto])",
        "def f, do: {Oban, Repo.all(Job)}",
    ],
)
def test_code_that_only_mentions_oban(code):
    assert read(module(code)).uses == ()


def test_each_test_file_counts_once():
    files = [
        SourceFile("test/a.exs", b"\nassert_enqueued 1\nperform_job 2"),
        SourceFile("test/b.exs", b"1"),
    ]
    assert [(use.span.file, use.span.line) for use in uses_in_tests(files)] == [("test/a.exs", 2)]

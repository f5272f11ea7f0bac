import ast
import sys

import pytest

from tests.emit_python.printing import Printed, assert_clean
from tests.support.projects import run


def test_a_handler_reads_as_python_with_the_authors_names_and_comments(tmp_path):
    printed = Printed(
        tmp_path,
        """
        @doc "Totals the paid lines."
        def perform(%Oban.Job{args: %{"lines" => lines}}) do
          # Refunds are settled elsewhere.
          amounts = for line <- lines, line["paid"], do: line["amount"]

          case Enum.sum(amounts) do
            0 -> {:cancel, :nothing_paid}
            total -> {:ok, "paid #{total}"}
          end
        end
        """,
    )
    lines = [line.strip() for line in printed.text().splitlines()]
    assert '"""Totals the paid lines."""' in lines
    assert "# Refunds are settled elsewhere." in lines
    assert any(line.startswith("amounts = [") for line in lines)
    assert "return Cancel(Atom.nothing_paid)" in lines
    paid = [{"paid": 0, "amount": 2}, {"paid": False, "amount": 5}]
    assert printed.run({"lines": paid}) == {"outcome": "completed", "result": "paid 2"}


def test_a_hole_quotes_its_elixir_and_no_rescue_takes_it(tmp_path):
    printed = Printed(
        tmp_path,
        """
        def perform(%Oban.Job{args: %{"wait" => true}}) do
          reply = receive do
            {:reply, "\\"\\"\\""} -> 1
          end
          {:ok, reply}
        rescue
          _ -> :ok
        catch
          _, _ -> :ok
        end

        def perform(_job), do: {:ok, 2}
        """,
    )
    assert '{:reply, "\\"\\"\\""} -> 1' in printed.text()
    assert printed.run({"wait": True})["outcome"] == "not_ported"
    assert printed.run() == {"outcome": "completed", "result": 2}
    assert_clean(printed.project, types=False)


def test_no_lambda_holds_another(tmp_path):
    printed = Printed(
        tmp_path,
        """
        def perform(_job) do
          {:ok, Enum.sort_by([[3, 1], [2]], fn row -> Enum.min_by(row, &(0 - &1)) end)}
        end
        """,
    )
    lambdas = [node for node in ast.walk(ast.parse(printed.text())) if type(node) is ast.Lambda]
    assert len(lambdas) == 1
    assert printed.run()["result"] == [[2], [3, 1]]


def test_an_attribute_that_cannot_be_worked_out_stops_only_the_runs_that_read_it(tmp_path):
    printed = Printed(
        tmp_path,
        """
        @limit Shop.Limits.daily()
        def perform(%Oban.Job{args: %{"limited" => true}}), do: {:ok, @limit}
        def perform(_job), do: :ok
        """,
    )
    assert printed.run({"limited": True})["outcome"] == "not_ported"
    assert printed.run()["outcome"] == "completed"


def test_recursion_without_end_stops_the_job_and_not_the_process(tmp_path):
    body = "def perform(_job), do: {:ok, deeper(0)}\ndefp deeper(n), do: [deeper(n)]"
    printed = Printed(tmp_path, body)
    printed.edit("ex/control.py", "1_000_000_000", "10_000_000")  # the limit, to end sooner
    assert printed.run()["outcome"] == "not_ported"


NESTINGS = {
    "list": "[%s]",
    "call": "List.first([%s])",
    "keyword": "[a: %s][:a]",
    "text": '"#{%s}"',
    "case": "(case n do {:ok, _} -> 0; %%{} -> 0; x when x > 0 -> %s end)",
    "with": "(with %%{} <- job.args do %s else _ -> 0 end)",
    "for": "hd(for _ <- [n], n > 0, do: %s)",
    "try": '(try do raise "x" rescue _ -> %s after n end)',
    "closure": "(fn -> y = n; [y, %s] end).()",
}


@pytest.mark.parametrize("form", NESTINGS)
def test_any_depth_gives_python_that_compiles(tmp_path, form):
    def function(depth):
        body = "n"
        for _ in range(depth):
            body = NESTINGS[form] % body
        return f"defp at_{depth}(job, n), do: {body}"

    depths = (3, 5, 6, 7, 9, 13, 17, 21, 27, 40)
    clauses = [
        f'def perform(%Oban.Job{{args: %{{"depth" => {depth}}}}} = job), '
        f"do: {{:ok, at_{depth}(job, job.attempt)}}"
        for depth in depths
    ]
    printed = Printed(tmp_path, "\n".join([*clauses, *map(function, depths)]))
    assert printed.run({"depth": 3})["outcome"] == "completed"
    assert printed.run({"depth": 40})["outcome"] in ("completed", "not_ported")


def test_only_the_library_modules_in_use_are_shipped(tmp_path):
    printed = Printed(tmp_path, 'def perform(_job), do: {:ok, Base.encode16("a")}')
    shipped = {path.stem for path in (printed.project / "jobs/ex").glob("*.py")}
    assert "base" in shipped
    assert shipped.isdisjoint({"regex", "files", "uri", "bits", "schema"})
    assert printed.run()["result"] == "61"


def test_batch_callbacks_are_functions_of_the_handler(tmp_path):
    body = """
    def process(_job), do: :ok
    def batch_completed(%Oban.Job{meta: meta}), do: {:ok, meta["batch_id"]}
    """
    printed = Printed(tmp_path, body, use="Oban.Pro.Worker")
    script = (
        "from jobs.handlers import demo; from jobs.runtime import Job;"
        "print(demo.batch_completed(Job(meta={'batch_id': 7})))"
    )
    assert run(sys.executable, "-c", script, cwd=printed.project).stdout == "Ok(7)\n"

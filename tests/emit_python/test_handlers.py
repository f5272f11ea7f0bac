import ast
import re
import sys

import pytest

from oban2ojs import pipeline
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
    assert "return Cancel(Reason.NOTHING_PAID)" in lines
    paid = [{"paid": 0, "amount": 2}, {"paid": False, "amount": 5}]
    assert printed.run({"lines": paid}) == {"outcome": "completed", "result": "paid 2"}


PLAIN_FORMS = {
    "defp f(s) when s in 200..299, do: 1\ndefp f(_), do: 0": (
        "if type(s) is int and 200 <= s <= 299:"
    ),
    "defp f(n) when is_integer(n) and n > 0, do: 1\ndefp f(_), do: 0": (
        "if type(n) is int and n > 0:"
    ),
    "defp f(%URI{} = uri), do: uri": 'if not ex.is_struct_of(uri, "URI"):',
    "defp f(a, opts \\\\ []), do: [a, opts]": (
        "def f(a: Term, opts: list[Term] = EMPTY_LIST) -> list[Term]:"
    ),
    "defp f(a) do\nb = Shop.get(a)\nb\nend": "return shop.get(a)",
    "defp f(a), do: with(:ok <- Shop.get(a), do: :ok)": "return shop.get(a)",
    'defp f(a), do: a["x"] || a["y"]': 'return ex.or_else(fields.get("x"), fields.get("y"))',
    "defp f(a), do: [a.id, a.name || Shop.name()]": (
        'return [field(a, "id"), ex.or_call(field(a, "name"), shop.name)]'
    ),
    "defp f(a), do: a.user.email": 'return field(a, "user", "email")',
    "defp f(a), do: if(not big?(a), do: 1)\ndefp big?(a), do: a > 9": "if not is_big(a):",
    "defp f(_), do: 12_000_000": "return 12_000_000",
    f'defp f(_), do: """\n{"word " * 20}end\nnext\n"""': f'"{"word " * 20}end\\n"',
}


@pytest.mark.parametrize("function", PLAIN_FORMS)
def test_common_forms_are_printed_plainly(tmp_path, function):
    printed = Printed(tmp_path, f"def perform(job), do: {{:ok, f(Dep.value(job.id))}}\n{function}")
    assert PLAIN_FORMS[function] in [line.strip() for line in printed.text().splitlines()]


def test_loops_walk_and_grow_a_list_without_copying_it(tmp_path):
    printed = Printed(
        tmp_path,
        """
        def perform(_job) do
          list = Enum.reduce(1..50_000, [], fn n, acc -> [n | acc] end)
          {:ok, list |> double([]) |> Enum.take(2)}
        end

        defp double([], acc), do: acc
        defp double([head | tail], acc), do: double(tail, [head * 2 | acc])
        """,
    )
    assert "cons(" not in printed.text()
    assert "tail" not in printed.text()
    assert printed.run()["result"] == [2, 4]


def test_a_formatted_stack_trace_reaches_the_log_and_not_the_result(tmp_path):
    printed = Printed(
        tmp_path,
        """
        def perform(%Oban.Job{args: args}) do
          charge()
        rescue
          error ->
            text = if args["trace"], do: Exception.format(:error, error, __STACKTRACE__), else: "no"
            Logger.error(text)
            {:ok, text}
        end

        defp charge, do: raise("declined")
        """,
    )
    assert "in charge" in printed.command({"trace": True}).stderr
    assert "in charge" not in printed.command({}).stderr
    assert printed.run({"trace": True})["result"] == "** (RuntimeError) declined"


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
    "fallback": "(List.first([]) || %s)",
    "pipe": "(%s |> List.wrap() |> hd())",
    "body": "(try do %s rescue _ -> 0 end)",
    "after": "(try do n after IO.write([]); %s end)",
    "closure": "(fn -> y = n; [y, %s] end).()",
}


@pytest.mark.parametrize("form", NESTINGS)
def test_any_depth_gives_python_that_compiles(tmp_path, form):
    def function(depth):
        body = "n"
        for _ in range(depth):
            body = NESTINGS[form] % body
        return f"defp at_{depth}(job, n), do: {body}"

    depths = (3, 5, 6, 7, 9, 10, 13, 17, 21, 27, 40)
    clauses = [
        f'def perform(%Oban.Job{{args: %{{"depth" => {depth}}}}} = job), '
        f"do: {{:ok, at_{depth}(job, job.attempt)}}"
        for depth in depths
    ]
    printed = Printed(tmp_path, "\n".join([*clauses, *map(function, depths)]))
    assert printed.run({"depth": 3})["outcome"] == "completed"
    assert printed.run({"depth": 40})["outcome"] in ("completed", "not_ported")
    # Whatever is too deep is a hole, so that `scan` and `lint` report it.
    [worker] = pipeline.analyse(tmp_path / "app").survey.program.workers.values()
    assert set(re.findall(r'NotPorted\(\s*"(.*)"', printed.text())) == {
        h.what for h in worker.holes
    }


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


@pytest.mark.parametrize("value", ["-[1]", "1 / 0", '"a#{%{}}"', ":timer.hours(:a)", "1 ++ [2]"])
def test_an_attribute_that_raises_stops_only_the_jobs_that_read_it(tmp_path, value):
    body = f"""
    @broken %{{a: {value}}}
    @day 24 * 60
    def perform(%{{args: %{{"read" => true}}}}), do: {{:ok, @broken}}
    def perform(_job), do: {{:ok, @day}}
    """
    printed = Printed(tmp_path, body)
    assert "\nDAY" in printed.text()
    assert printed.run()["result"] == 1440
    assert printed.run({"read": True})["outcome"] == "failed"

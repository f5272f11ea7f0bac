"""What cannot be translated is a hole, and no input is a crash."""

import pytest

from oban2ojs import ir
from tests.bodies.translating import WORKER, nodes, performing, program, worker

MACROS = "defmodule Shop.Macros do\ndefmacro twice(x), do: x\nend"


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("receive do\n_ -> :ok\nend", "receive"),
        ("send(args, :hello)", "Kernel.send/2"),
        (":ets.lookup(:cache, 1)", ":ets.lookup/2"),
        ("Task.async(fn -> 1 end)\n:ok", "Task.async/1"),
        ("Shop.Macros.twice(1)", "the macro Shop.Macros.twice/1"),
        ("Tracer.span :name do\n1\nend", "the macro span"),
        ("__ENV__", "__ENV__"),
        ("case args do x when x == %Money{amount: 1} -> 1 end", "a guard that needs a port"),
        ("~H(<p></p>)", "~H"),
        ("<<flag::1, _::7>> = args; flag", "whole bytes"),
        ("try do 1 / args catch :error, :badarith -> 0 end", "Erlang's own"),
    ],
)
def test_one_hole_and_the_rest_is_translated(code, what):
    translated = performing(f"Shop.Audit.log(args)\n{code}", others=MACROS).workers[WORKER]
    [hole] = translated.holes
    assert what in hole.what
    assert hole.source in code
    assert hole.span.line == 5
    assert translated.ports == ("Shop.Audit.log/1",)


def test_a_time_taken_while_compiling_is_not_taken_while_running():
    [hole] = worker("@built DateTime.utc_now()\ndef perform(_), do: {:ok, @built}").holes
    assert "@built" in hole.what


def test_a_worker_with_no_perform_cannot_succeed():
    translated = worker("def helper, do: 1")
    assert nodes(translated.perform, ir.Hole) == list(translated.holes) != []


@pytest.mark.parametrize(
    "code",
    [
        "[" * 150 + "args" + "]" * 150,
        " + ".join(["args"] * 400),
        " and ".join(["args"] * 400),
        "args" + " |> Enum.map(& &1)" * 300,
        "if args do\n" * 100 + "1" + "\nend" * 100,
        "for x <- args do\n" * 30 + "x" + "\nend" * 30,
        "for " + "x <- args, " * 200 + "do: x",
        "x = with " + "[args] <- args, " * 2000 + "do: args\n[x]",
        "cond do\n" + "args == 1 -> 1\n" * 3000 + "end",
        "case args do\n" + "_ when args == 1 -> 1\n" * 3000 + "end",
        "{" * 150 + "x" + "}" * 150 + " = args",
    ],
    ids=lambda code: code[:12],
)
def test_deep_nesting_is_a_hole(code):
    assert any("deeply" in hole.what for hole in performing(code).workers[WORKER].holes)


@pytest.mark.parametrize(
    "code",
    [
        "x = case args do\n" + "".join(f"[{n}] -> {n}\n" for n in range(1001)) + "end\n[x]",
        "[" + "1, " * 600 + "_] = args",
        '"' + "#{args} " * 600 + '"',
    ],
    ids=["clauses", "pattern", "string"],
)
def test_a_chain_that_no_compiler_takes_is_a_hole(code):
    [hole] = performing(code).workers[WORKER].holes
    assert "the limit of 1,000 parts" in hole.what


def test_long_functions_and_chains_of_calls_are_not():
    steps = "\n".join(f"defp f{n}(x), do: f{n + 1}(x)" for n in range(1500))
    body = "args = [args]\n" * 3000
    translated = worker(f"def perform(%{{args: args}}) do\n{body}f0(args)\nend\n{steps}")
    assert (translated.holes, len(translated.helpers)) == ((), 1500)


@pytest.mark.parametrize(
    "code",
    [
        "case args", "case do 1 end", "cond do 1 end", "if args", "if do 1 end", "with do 1 end",
        "with 1", "for do 1 end", "for 1, do: 2", "for x <- args", "try do 1 rescue 1 -> 2 end",
        "try do 1 catch 1 end", "try do 1 else 2 end", "try 1", "fn 1 -> 1; 1, 2 -> 2 end", "&1",
        "& &0", "&(&300)", "^args", "args <- 1", "args when 1", "1 = 2 + 3", "%{1 | 2}", "%args{}",
        "%Shop.Worker{1 => 2}", "raise()", "put_in(1, 2)", "super(1)", "@a 1", "1 |> 2", "1 \\\\ 2",
        "Shop.{A, B}", "unquote(1)", "apply(1, :\"\", [])", "args.()()", "<<1::size(args)>>",
        "<<x::binary, 1>> = args", "x <> y = args", "[1 | 2] = args", "match?(1)", "alias",
        "from()", "from(1)", "Repo.all(from(x in 1))", "struct(1)", "Shop.Worker.new()", "_",
        "case args do\n1, 2 -> 3\nend", "Enum.each(args, fn -> 1 end)", "Application.get_env(1, 2)",
    ],
)  # fmt: skip
def test_nonsense_is_no_crash(code):
    assert WORKER in performing(code).workers


def test_definitions_that_refer_to_themselves_are_no_crash():
    translated = program("""
        defstruct next: %Shop.Worker{}
        defguard endless(x) when endless(x)
        def perform(%{args: args}) when endless(args), do: [%Shop.Worker{}, loop()]
        defp loop(x \\\\ loop()), do: x
    """)
    assert translated.workers[WORKER].holes


@pytest.mark.parametrize(
    "code",
    [
        "Task.async(fn -> send_one(args) end)",
        "Task.async_stream(args, &send_one/1)",
        "spawn(fn -> Task.start(fn -> send_one(args) end) end)",
        "receive do\n{:go, id} -> send_one(id)\nafter\n1 -> :late\nend",
        "Tracer.span :name, backoff(5) do\nsend_one(args)\nend",
        "case args do\n<<_::1, id::7>> -> send_one(id)\nend",
    ],
)
def test_what_a_hole_calls_is_translated_and_listed(code):
    body = (
        f"def perform(%{{args: args}}) do\n{code}\nend\ndefp send_one(id), do: Shop.Mail.send(id)"
    )
    translated = worker(body)
    assert len(translated.holes) == 1
    assert [helper.identifier for helper in translated.helpers] == ["send_one"]
    assert translated.ports == ("Shop.Mail.send/1",)


def test_holes_within_holes_take_no_time():
    code = "inspect(" * 40 + "args" + ", structs: false)" * 40
    assert performing(code).workers[WORKER].holes

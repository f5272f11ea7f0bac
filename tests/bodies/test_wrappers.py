"""Code that may wrap a worker's functions out of sight keeps the job type from being ready."""

import pytest

from oban2ojs import ir
from tests.bodies.translating import WORKER, nodes, program
from tests.support.projects import scan, write_app

PERFORM = "def perform(_), do: {:ok, total()}\ndefp total, do: 1"


def using(code, macros=""):
    return f"defmodule Shop.Base do\ndefmacro __using__(opts) do\n{code}\nend\n{macros}\nend"


def injecting(code, macros=""):
    return using(f"quote do\n{code}\nend", macros)


def held(translated):
    """The functions that start with a hole."""
    functions = translated.workers[WORKER].functions
    return {function.ref.name for function in functions if nodes(function, ir.Hole)}


def codes(translated):
    return {note.code for note in translated.notes}


BEFORE = "defmacro __before_compile__(env) do\n%s\nend"


@pytest.mark.parametrize(
    ("head", "others", "what"),
    [
        ("use Gate", "", "use Gate"),
        ("alias Deps.Gate\nuse Gate, paused: true", "", "use Deps.Gate"),
        ("@on_definition Gate", "", "@on_definition Gate"),
        ("@on_definition {Gate, :seen}", "", "@on_definition Gate"),
        ("@before_compile Gate", "", "@before_compile Gate"),
        ("Module.put_attribute(__MODULE__, :before_compile, Gate)", "", "@before_compile Gate"),
        ("if true do\n@before_compile {Gate, :wrap}\nend", "", "@before_compile Gate"),
        ("@decorate_all timed()", "", "@decorate_all timed"),
        ("require Gate\nGate.install()", "", "the macro Gate.install"),
        ("import Gate\ninstall()", "", "the macro install"),
        ("import Kernel, except: [def: 2]\nimport Gate", "", "not Kernel's"),
        ("use Shop.Base", injecting("use Gate"), "use Gate"),
        ("use Shop.Base", injecting("@before_compile Gate"), "@before_compile Gate"),
        ("use Shop.Base", injecting("@on_definition Shop.Base"), "@on_definition Shop.Base"),
        ("use Shop.Base", injecting("@a 1\nunquote(Gate.code())"), "computes"),
        ("use Shop.Base", injecting("use unquote(Gate.choose())"), "computed module"),
        ("use Shop.Base", using("Gate.code(opts)"), "use Shop.Base"),
        (
            "use Shop.Base",
            using("Module.put_attribute(__CALLER__.module, :before_compile, Gate)\nnil"),
            "use Shop.Base",
        ),
        (
            "use Shop.Base",
            injecting("@before_compile Shop.Base", BEFORE % "Gate.wrap(env)"),
            "@before_compile Shop.Base",
        ),
        (
            "use Shop.Base",
            injecting(
                "@before_compile Shop.Base",
                BEFORE % "Module.make_overridable(env.module, perform: 1)\n"
                "quote do\ndef perform(job), do: super(job)\nend",
            ),
            "@before_compile Shop.Base",
        ),
        (
            "require Shop.Base\nShop.Base.install()",
            "defmodule Shop.Base do\ndefmacro install, do: Gate.code()\nend",
            "the macro Shop.Base.install",
        ),
        (
            "require Shop.Base\nShop.Base.timed do\ndef other, do: 1\nend",
            "defmodule Shop.Base do\ndefmacro timed(do: code), do: Gate.wrap(code)\nend",
            "the macro Shop.Base.timed",
        ),
        ("use Gettext", using("Gate.code(opts)").replace("Shop.Base", "Gettext"), "use Gettext"),
    ],
)
def test_what_can_wrap_any_function_holds_them_all(head, others, what):
    translated = program(f"{head}\n{PERFORM}", others=others)
    assert {"perform", "total"} <= held(translated)
    assert any(what in hole.what for hole in translated.workers[WORKER].holes)
    assert codes(translated) == {"wrapped_function"}


@pytest.mark.parametrize(
    ("body", "functions"),
    [
        (f"use Nebulex.Caching\n@decorate cacheable()\n{PERFORM}", {"perform"}),
        ("def perform(_), do: total()\n@decorate cacheable()\ndefp total, do: 1", {"total"}),
        (f"use Retry.Annotation\n@retry with: [1]\n{PERFORM}", {"perform"}),
        (
            "def perform(_), do: total()\nGate.timed do\ndefp total, do: 1\nend",
            {"perform", "total"},
        ),
        ("use Retry\ndef perform(_), do: total()\ntimed do\ndefp total, do: 1\nend", {"total"}),
        (f"{PERFORM}\ninstrument total: 0", {"total"}),
        (f"{PERFORM}\n@decorate capped()\ndef backoff(_), do: 5", {"perform"}),
        ("@decorate timed()\ndef perform(_, _ \\\\ nil), do: 1", {"perform"}),
        (f"@decorate cacheable()\ndef unused, do: 1\n{PERFORM}", set()),
    ],
)
def test_what_marks_one_function_holds_that_one(body, functions):
    assert held(program(body)) == functions


DECORATORS = "defmodule Shop.Decorators do\nuse Decorator.Define, timed: 0\nend"


@pytest.mark.parametrize(
    ("head", "others"),
    [
        ("use Gettext, backend: Shop.Gettext\nuse Timex\nuse Bitwise", ""),
        ("use Tesla\nimport Gate\nplug Tesla.Middleware.JSON", ""),
        ("use Ecto.Schema\nembedded_schema do\nfield :id, :id\nend", ""),
        ("use Appsignal.Instrumentation.Decorators", ""),
        ("use Shop.Decorators", DECORATORS),
        ("use Shop.Base", injecting("use Phoenix.VerifiedRoutes, router: Shop.Router")),
        ("use Shop.Base", injecting("@before_compile Shop.Base", BEFORE % "quote do: @done true")),
        ("@retry 3\n@trace true\n@after_compile Gate", ""),
        ("require Logger\nLogger.info(1)\nApplication.compile_env(:shop, :x)", ""),
        ("if Mix.env() == :test do\nuse Gate\nend", ""),
    ],
)
def test_harmless_macros_hold_nothing(head, others):
    translated = program(f"{head}\n{PERFORM}", others=others)
    assert (held(translated), codes(translated)) == (set(), set())


def test_a_tracing_decorator_is_reported_and_holds_nothing():
    head = "use OpenTelemetryDecorator\n@decorate with_span(:bill)"
    translated = program(f"{head}\n{PERFORM}")
    assert (held(translated), codes(translated)) == (set(), {"tracing_dropped"})


def test_a_worker_that_calls_a_wrapped_function_of_another_is_held_too():
    other = "defmodule Shop.Other do\nuse Oban.Worker\nuse Gate\ndef f, do: 1\nend"
    [hole] = program("def perform(_), do: Shop.Other.f()", others=other).workers[WORKER].holes
    assert "use Gate" in hole.what


@pytest.mark.parametrize(
    ("listed", "holes"), [([], 2), (["Gate"], 1), (["timed"], 1), (["Gate", "timed"], 0)]
)
def test_the_user_lists_more_harmless_ones(listed, holes, tmp_path):
    source = f"defmodule Shop.Bill do\nuse Oban.Worker\nuse Gate\n@decorate timed()\n{PERFORM}\nend"
    write_app(tmp_path, {"lib/bill.ex": source, "oban2ojs.toml": f"harmless_macros = {listed}"})
    assert scan(tmp_path)["workers"][0]["holes"] == holes

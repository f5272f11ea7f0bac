"""Which calls of a dependency the library answers, and which stay ports."""

import pytest

from oban2ojs import ir
from oban2ojs.config import Config
from oban2ojs.elixir.index import Index
from oban2ojs.ir.facts import walk
from oban2ojs.link.program import translate
from oban2ojs.model.source import SourceFile, Sources
from oban2ojs.oban.application import read_application

VERSIONS = {"decimal": "2.3.0", "oban": "2.20.2", "swoosh": "1.19.1", "timex": "3.7.13"}
RECIPIENT = "defimpl Swoosh.Email.Recipient, for: Shop.User do\nend"
LOCALE = 'defmodule Shop.Plug do\ndef call(_), do: Gettext.put_locale("fr")\nend'
CONTEXT = "defmodule Shop.Tax do\ndef exact(c), do: Decimal.Context.set(c)\nend"


def translated(code, others="", elixir="1.17", **versions):
    locked = (VERSIONS | versions).items()
    lock = "".join(f'"{name}": {{:hex, :{name}, "{at}", ""}},\n' for name, at in locked if at)
    texts = {
        "mix.exs": f'defmodule Mix do\ndef project, do: [elixir: "~> {elixir}"]\nend',
        "lib/others.ex": others,
        "lib/worker.ex": (
            "defmodule Shop.Worker do\nuse Oban.Worker\n"
            f'def perform(%{{args: %{{"a" => a}}}}), do: {{:ok, {code}}}\nend'
        ),
    }
    files = tuple(SourceFile(path, text.encode()) for path, text in texts.items())
    sources = Sources("shop", files, lock_files=(SourceFile("mix.lock", lock.encode()),))
    index = Index(files)
    return translate(index, read_application(sources, index, Config()), ())


def nodes(program, kind):
    functions = program.workers["Shop.Worker"].functions
    return [node for one in functions for node in walk(one.body) if isinstance(node, kind)]


@pytest.mark.parametrize(
    ("code", "application", "called"),
    [
        ("Decimal.add(a, 1)", {}, "Decimal.add/2"),
        ("Decimal.add(a, 1)", {"decimal": "3.1.1"}, "Decimal.add/3"),
        ("Decimal.round(a, 2)", {"decimal": "3.1.1"}, "Decimal.round/4"),
        ("Decimal.new(a)", {"decimal": None}, "Decimal.new/1"),
        ("Timex.now()", {}, "DateTime.utc_now/0"),
        ('Timex.today("Europe/Paris")', {}, "DateTime.now!/1"),
        ("Timex.from_unix(a, :milliseconds)", {}, "DateTime.from_unix!/2"),
        ("Timex.shift(a, hours: a)", {}, "Timex.shift/2"),
        ("Timex.shift(a, days: 1)", {"elixir": "1.9"}, "Timex.shift/2"),
        ('Timex.format!(a, "{Mshort} {D}")', {}, "Timex.strftime!/2"),
        ('Timex.format(a, "%F", :strftime)', {"others": LOCALE}, "Timex.strftime/2"),
        ("Swoosh.Email.new(to: a)", {}, "Swoosh.Email.new/1"),
        ('Swoosh.Email.to(a, [{"A", a}, "b@c.d"])', {"others": RECIPIENT}, "Swoosh.Email.to/2"),
    ],
)
def test_the_library_answers_for_a_release_that_it_knows(code, application, called):
    program = translated(code, **application)
    assert not program.ports
    assert called in [str(node.target) for node in nodes(program, ir.LibraryCall)]


@pytest.mark.parametrize(
    ("code", "application"),
    [
        ("Decimal.compare(a, 1)", {"decimal": "1.8.1"}),
        ("Decimal.add(a, 1)", {"decimal": None}),
        ("Decimal.div(a, 3)", {"others": CONTEXT}),
        ("Decimal.compare(a, 1, 2)", {}),
        ("Decimal.to_string(a, :xsd)", {}),
        ("Oban.Job.states()", {"oban": None}),
        ("Oban.Job.unique_states(a)", {}),
        ("Timex.now()", {"timex": "3.6.1"}),
        ("Timex.now(a)", {}),
        ("Timex.shift(a, a)", {}),
        ("Timex.shift(a, duration: a)", {}),
        ("Timex.shift(a, days: 1, days: 2)", {}),
        ("Timex.shift(a, hours: 1)", {"elixir": "1.9"}),
        ("Timex.diff(a, a, :calendar_weeks)", {}),
        ("Timex.compare(a, :epoch)", {}),
        ("Timex.to_date({2024, 1, 1})", {}),
        ("Timex.format(a, a)", {}),
        ('Timex.format(a, "{RFC1123}")', {}),
        ('Timex.format(a, "{relative}", :relative)', {}),
        ('Timex.format(a, "{Mfull}")', {"others": LOCALE}),
        ("Swoosh.Email.new()", {"swoosh": "0.23.5"}),
        ("Swoosh.Email.new(attachment: a)", {}),
        ("Swoosh.Email.put_to(a, a)", {"others": RECIPIENT}),
        ("Swoosh.Email.new(from: a)", {"others": RECIPIENT}),
    ],
)
def test_any_other_call_stays_a_port(code, application):
    program = translated(code, **application)
    assert [f"{ref.module}.{ref.name}" for ref in program.ports] == [code.partition("(")[0]]
    assert not program.workers["Shop.Worker"].holes


@pytest.mark.parametrize(
    "code",
    [
        "Task.await(Task.async(a))",
        "Task.await(Task.async(fn -> a.() end))",
        "(f = fn x -> Process.get(x) end; Task.await(Task.async(fn -> Enum.map(a, f) end)))",
        "(Task.async(fn -> a end); a)",
        "Enum.to_list(Task.async_stream(a, fn x -> x end, a))",
        'Process.get(:"$callers")',
    ],
)
def test_a_task_that_would_not_be_a_process_of_its_own_is_a_hole(code):
    assert translated(code).workers["Shop.Worker"].holes


@pytest.mark.parametrize(("oban", "first"), [("2.20.2", []), ("2.23.0", ["suspended"])])
def test_the_states_of_a_job_are_those_of_the_locked_oban(oban, first):
    program = translated("Oban.Job.unique_states(:incomplete)", oban=oban)
    [states] = nodes(program, ir.ListOf)
    rest = ["available", "scheduled", "executing", "retryable"]
    assert [state.name for state in states.items] == first + rest

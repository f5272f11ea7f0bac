"""What is inferred of ports, and of a job's args."""

import pytest

from oban2ojs import ir, pipeline
from oban2ojs.ir import Use
from oban2ojs.ir import types as ty
from tests.bodies.translating import WORKER, nodes
from tests.inference.inferring import SHOP, performing, port, result, typed
from tests.support.projects import write_app

SHOWN = "IO.inspect(Shop.Lib.find(args))"


def lib(*definitions):
    return "defmodule Shop.Lib do\nalias Shop.{Repo, User}\n" + "\n".join(definitions) + "\nend\n"


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("def find(id), do: Repo.get(User, id)", "%Shop.User{} | nil"),
        ("def find(id), do: Repo.get!(User, id).role", ":admin | :guest | nil"),
        ("def find(id, schema \\\\ nil), do: schema || Repo.get!(User, id)", "%Shop.User{}"),
        ("defdelegate find(id), to: Integer, as: :to_string", "text"),
        ("def find(id), do: if(id, do: {:ok, 1}, else: {:error, :no})", "{:ok, int}"),
        ('def find(m), do: if(m["a"], do: :ok, else: {:error, :no})', ":ok | {:error, any}"),
        ('def find(m), do: count(m["a"])\ndef count([]), do: 0\n'
         "def count([_ | rest]), do: 1 + count(rest)", "integer"),
        ("def find(id), do: Other.find(id)", "any"),
        ("def find(id), do: fn -> id end", "any"),
        ("def find(id), do: Stream.map(id, fn _ -> 1 end)", "any"),
        ('def find(_), do: raise("not here")', "any"),
        ("use Decorators\n@decorate wrap()\ndef find(_), do: 1", "any"),
        ("def find(id), do: Map.put(Repo.get!(User, id), :email, 1)", "any"),
        ("def find(_), do: %User{email: 1}", "any"),
    ],
)  # fmt: skip
def test_a_result_follows_from_the_body(definition, expected):
    assert result(performing(SHOWN, lib(definition)), "find") == expected


SPECIFIED = lib("@type t :: User.t()", "@spec find(map) :: t", "def find(id), do: Other.find(id)")


def test_a_spec_is_trusted():
    assert result(performing(SHOWN, SPECIFIED), "find") == "%Shop.User{}"


@pytest.mark.parametrize(
    "code",
    [
        "if Shop.Lib.find(args), do: IO.puts(1)",
        "IO.inspect(Shop.Lib.find(args) || 0)",
        "case Shop.Lib.find(args) do\n{:error, _} -> IO.puts(1)\nuser -> IO.inspect(user)\nend",
        "with %Shop.User{} <- Shop.Lib.find(args), do: IO.puts(1)",
        "[Shop.Lib.find(args)] |> Enum.each(&IO.inspect(is_nil(&1)))",
        # A wrong spec would fail a job whose work is done.
        "Shop.Lib.find(args)",
    ],
)
def test_a_spec_is_not_trusted_against_its_callers(code):
    assert result(performing(code, SPECIFIED), "find") == "any"


def test_a_spec_is_not_trusted_to_list_every_key():
    others = lib("@spec find(any) :: [name: String.t()]", "def find(key), do: Other.get(key)")
    assert result(performing(SHOWN, others), "find") == "[any]"


def test_a_spec_is_not_trusted_against_the_body():
    source = lib("@spec find(map) :: {:ok, integer}", 'def find(m), do: m["a"] && {:ok, Other.f()}')
    assert result(performing(SHOWN, source), "find") == "false | nil | true | {:ok, any}"


def test_a_port_may_give_what_its_callers_match_although_its_body_never_does():
    code = "case Shop.Lib.find(args) do\n{:ok, n} -> IO.puts(n)\n{:error, _} -> :discard\nend"
    found = performing(code, lib("def find(_), do: {:ok, 1}"))
    assert result(found, "find") == "{:error, any} | {:ok, int}"
    [match] = nodes(found.workers[WORKER].perform, ir.Match)
    assert match.is_total


@pytest.mark.parametrize(
    ("ending", "expected"), [("", "%Shop.User{}"), ("\nrescue\n_ -> :ok", "any")]
)
def test_a_pattern_gives_a_type_only_where_a_mismatch_fails_the_job(ending, expected):
    code = f"%Shop.User{{email: email}} = Other.find(args)\nIO.puts(email){ending}"
    assert result(performing(code), "find") == expected


def test_the_else_of_a_with_expects_its_error_of_the_step_that_says_ok():
    steps = "%{email: email} <- Shop.Lib.find(1), {:ok, _} <- Shop.Lib.mail(email)"
    code = f"with {steps} do\n:ok\nelse\n{{:error, why}} -> IO.puts(why)\n_ -> :ok\nend"
    found = performing(
        code, lib("def find(id), do: Repo.get(User, id)", "def mail(_), do: {:ok, 1}")
    )
    assert result(found, "find") == "%Shop.User{} | nil"
    assert result(found, "mail") == "{:error, any} | {:ok, int}"


def test_each_call_of_a_repo_has_the_type_of_its_schema():
    found = performing("IO.inspect({Shop.Repo.get(Shop.User, 1), Shop.Repo.get!(Shop.Order, 1)})\n"
                       "IO.inspect(Shop.Repo.get(Shop.Order, 2))")  # fmt: skip
    assert (result(found, "get"), result(found, "get!")) == ("any", "%Shop.Order{}")
    checked = nodes(found.workers[WORKER].perform, ir.Checked)
    assert [ty.text(one.type) for one in checked] == ["%Shop.User{} | nil", "%Shop.Order{} | nil"]


def test_a_port_says_what_its_callers_make_of_its_value():
    found = typed("""
        def perform(job), do: (note(job); last(Other.read()))
        defp note(_), do: Other.log()
        defp last(value), do: Other.send(value)
    """)
    uses = [port(found, name).use for name in ("log", "send", "read")]
    assert uses == [Use.IGNORED, Use.OUTCOME, Use.VALUE]


def test_what_a_hole_calls_keeps_its_value():
    found = typed("""
        def perform(_job), do: Task.async_stream(ids(), &Other.send/1)
        defp ids, do: Other.read()
    """)
    assert port(found, "read").use is Use.VALUE


def test_a_field_takes_whatever_a_handler_puts_there():
    found = performing('IO.inspect(%Shop.User{email: args["a"], role: :admin})')
    types = {one.name: ty.text(one.type) for one in found.models["Shop.User"].fields}
    assert (types["email"], types["role"]) == ("any", ":admin | :guest | nil")


def test_only_the_structs_in_use_are_models():
    found = performing("IO.inspect(Shop.Repo.get(Shop.Order, 1))")
    assert list(found.models) == ["Shop.Order"]
    assert found.models["Shop.Order"].field("user").type is ty.ANY


def sending(*args):
    inserts = (f"{WORKER}.new({one}) |> Oban.insert()" for one in args)
    return lib("def send(%User{} = user, other) do", *inserts, "end")


def calling(*calls):
    return "\n".join(("defmodule Shop.Web do", "def show(x) do", *calls, "end", "end", ""))


HEAD = 'def perform(%{args: %{"id" => id}})'
SEND = f"def send(id), do: Oban.insert({WORKER}.new(%{{id: id}}))"
MAPPED = f"""def send do
  Repo.all(User) |> Enum.map(&{WORKER}.new(%{{id: &1.id}})) |> Oban.insert_all()
end"""


@pytest.mark.parametrize(
    ("body", "others", "expected"),
    [
        (f"{HEAD}, do: IO.puts(id)", "", "json"),
        (f"{HEAD} when is_integer(id), do: IO.puts(id)", "", "int"),
        (f"{HEAD} when is_binary(id), do: 1\n{HEAD} when is_nil(id), do: 2", "", "nil | text"),
        (f"{HEAD}, do: IO.puts(id)", sending("%{id: user.id}"), "int | nil"),
        (f"{HEAD}, do: IO.puts(id)", sending("%{id: 1}", '%{"id" => :a}'), "int | text"),
        (f"{HEAD}, do: IO.puts(id)", sending("%{id: 1}", "%{id: other}"), "json"),
        (f"{HEAD}, do: IO.puts(id)", sending("%{id: 1}", "other"), "json"),
        (f"{HEAD}, do: IO.puts(id)", lib(MAPPED), "int | nil"),
        (f"{HEAD}, do: IO.puts(id)", lib(SEND, "def other, do: send(1)"), "json"),
        (f"{HEAD}, do: f(id)\ndefp f(n) when is_integer(n), do: n", sending("%{id: 1}"), "int"),
        # It takes more than is sent, perhaps from jobs that are already waiting.
        (f"{HEAD}, do: if(is_binary(id), do: IO.puts(id))", sending("%{id: 1}"), "json"),
    ],
)  # fmt: skip
def test_the_type_of_an_arg(body, others, expected):
    [job] = typed(body, others).workers[WORKER].perform.params
    assert ty.text(dict(job.type.args.fields)["id"]) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("Shop.Lib.send(2)", "int"),
        ("Shop.Lib.send(x)", "json"),
        ("x.send(x)", "json"),
        ("{Shop.Lib, :send}", "json"),
        ("&Shop.Lib.send/1", "json"),
    ],
)
def test_an_arg_is_followed_to_the_callers_if_all_are_in_sight(other, expected):
    others = lib(SEND) + calling("Shop.Lib.send(1)", other)
    [job] = typed(f"{HEAD}, do: IO.puts(id)", others).workers[WORKER].perform.params
    assert ty.text(dict(job.type.args.fields)["id"]) == expected


@pytest.mark.parametrize(
    ("code", "expected"), [("IO.puts(id)", "int"), ("if is_binary(id), do: IO.puts(id)", "any")]
)
def test_a_producer_takes_what_the_application_gives_it_unless_it_asks_for_more(code, expected):
    body = f"def queue(id) do\n{code}\nOban.insert(new(%{{id: id}}))\nend\ndef perform(_), do: :ok"
    [producer] = typed(body, calling(f"{WORKER}.queue(1)")).workers[WORKER].producers
    assert ty.text(producer.params[0].type) == expected


def test_an_arg_is_not_required_if_some_clause_does_without_it():
    body = f"{HEAD} when is_integer(id), do: IO.puts(id)\ndef perform(_), do: :ok"
    [job] = typed(body).workers[WORKER].perform.params
    assert job.type.args == ty.Args()


def test_what_the_configuration_lists_gets_no_type(tmp_path):
    body = f"{HEAD}, do: IO.inspect({{id, Shop.Lib.find(1), Shop.Repo.get(Shop.Order, 1)}})"
    source = f"defmodule {WORKER} do\nuse Oban.Worker\n{body}\nend\n{SHOP}"
    source += lib("def find(_), do: 1", f"def send, do: Oban.insert({WORKER}.new(%{{id: 1}}))")

    def types(*names):
        config = f"[functions]\nport = ['Shop.Lib', 'Shop.Repo']\nuntyped = {list(names)}"
        write_app(tmp_path, {"lib/shop.ex": source, "oban2ojs.toml": config})
        found = pipeline.analyse(tmp_path).survey.program.typed(ir.Pins())
        args = found.workers[WORKER].perform.params[0].type.args
        return result(found, "find"), result(found, "get"), ty.text(dict(args.fields)["id"])

    assert types() == ("int", "%Shop.Order{} | nil", "int")
    assert types("Shop.Lib.find/1", "Shop.Order", WORKER) == ("any", "any", "json")

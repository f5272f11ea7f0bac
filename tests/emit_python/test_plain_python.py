"""Python's own forms for values of which little is known, and that they change no answer."""

import pytest

from tests.emit_python.printing import Printed, assert_clean

OTHERS = """
defmodule Shop.User do
  use Ecto.Schema

  schema "users" do
    field :name, :string
    field :type, Shop.UserType
    has_one :card, Shop.Card
  end
end

defmodule Shop.Failed do
  defexception [:message]
  def exception(opts), do: %__MODULE__{message: "at #{opts[:step]}"}
end
"""
BODY = """
  require Logger

  def perform(%{args: %{"do" => "log", "v" => v}}), do: Logger.error("5% of #{v}", n: inspect(v))
  def perform(%{args: %{"do" => "raise"}}), do: raise(Shop.Failed, step: "sync")
  def perform(%{args: %{"do" => "card"}}), do: {:ok, !!%Shop.User{}.card}
  def perform(%{args: %{"do" => "read", "v" => v}}), do: {:ok, read(user(v))}
  def perform(%{args: %{"do" => "rows", "v" => v}}), do: {:ok, Enum.map(v, &[&1["a"], &1["b"]])}
  def perform(%{args: %{"do" => "flat", "v" => v}}), do: {:ok, flat(v)}
  def perform(job), do: {:ok, options(job.inserted_at, limit: 2)}

  defp user(v), do: if(v, do: %Shop.User{name: "a"})
  defp read(user), do: [user.name, user.type == :admin]

  defp flat(value) when is_list(value), do: length(value)
  defp flat(value) when is_map(value), do: map_size(value)
  defp flat(value), do: value

  defp options(at, opts) do
    more = Map.merge(%{zone: at.time_zone}, %{limit: Keyword.fetch!(opts, :limit)})
    [Map.put(more, :digits, elem(at.microsecond, 1)), inspect(Keyword.put(opts, :a, 1))]
  end
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    made = Printed(tmp_path_factory.mktemp("plain"), BODY, others=OTHERS, ports=["Shop.Failed"])
    stub = 'raise NotPorted("Shop.Failed.exception/1")'
    made.edit("ports/shop_failed.py", stub, "return Raised(Failed(message=opts['step']))")
    made.edit("ports/shop_failed.py", "NotPorted, ", "")
    made.edit("ports/shop_failed.py", ", port\n", ", port\nfrom ..models import Failed\n")
    made.edit("ports/shop_failed.py", "['step']", '["step"]')
    return made


@pytest.mark.parametrize(
    "form",
    [
        'logger.error("5%% of %s", v, n=repr(v))',
        'raise failed.exception(step="sync")',
        'user = cast("User", user)',
        "user.type is UserType.ADMIN",
        "in ex.mappings(v)",
        "DateTime.of(job.inserted_at)",
        'keyword.fetch_or_raise(opts, key="limit")',
        "keyword.put(opts, a=1)",
    ],
)
def test_it_reads_as_python(printed, form):
    assert form in printed.text()


def test_it_passes_ruff_and_mypy(printed):
    assert_clean(printed.project)


@pytest.mark.parametrize(
    ("args", "result"),
    [
        ({"do": "card"}, True),
        ({"do": "read", "v": 1}, ["a", False]),
        ({"do": "rows", "v": [{"a": 1}, None]}, [[1, None], [None, None]]),
        ({"do": "flat", "v": "a"}, "a"),
        ({}, [{"digits": 6, "limit": 2, "zone": "Etc/UTC"}, "[a: 1, limit: 2]"]),
    ],
)
def test_it_gives_elixirs_answer(printed, args, result):
    assert printed.run(args)["result"] == result


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ({"do": "raise"}, "(Shop.Failed) sync"),
        ({"do": "read", "v": None}, "(KeyError) key :name not found in: nil"),
        ({"do": "rows", "v": [[1]]}, "(ArgumentError) the Access calls for keywords"),
        ({"do": "log", "v": {"a": 1}}, "(Protocol.UndefinedError)"),
    ],
)
def test_it_fails_as_elixir_does(printed, args, reason):
    assert printed.run(args)["reason"].startswith(reason)


@pytest.mark.parametrize(("value", "line"), [("%s", "5% of %s n="), (None, "5% of  n=")])
def test_a_logged_value_is_written_as_elixir_writes_it(printed, value, line):
    assert line in printed.command({"do": "log", "v": value}).stderr

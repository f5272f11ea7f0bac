"""What the call graph tells the person who writes a port, or plans the work."""

import pytest

from oban2ojs import pipeline
from oban2ojs.report.checklist.build import build_checklist
from oban2ojs.report.checklist.situation import Project, Situation
from tests.support.projects import write_app

APP = {
    "oban2ojs.toml": '[functions]\nport = ["Shop.ship/1", "Shop.Orders.count/1"]\n',
    "lib/workers.ex": """
defmodule Shop.Ship do
  use Oban.Worker, max_attempts: 3

  def perform(%{args: %{"id" => id}}) do
    address(id)
  rescue
    Ecto.NoResultsError -> {:cancel, :gone}
  end

  defp address(id) do
    {:ok, order} = Shop.ship(id)
    {:ok, [order.user.email | Enum.map(order.lines, & &1.sku)]}
  end
end

defmodule Shop.Count do
  use Oban.Worker, max_attempts: 3
  def perform(%{args: args}), do: Shop.Orders.count(args)
end
""",
    "lib/shop.ex": "defmodule Shop do\n  defdelegate ship(id), to: Shop.Orders\nend\n",
    "lib/orders.ex": """
defmodule Shop.Orders do
  def ship(id) do
    carrier = Application.get_env(:shop, :carrier) || System.get_env("CARRIER")
    announce(%{id: id, by: carrier, password: "hunter2-pw", signed: "k3J9x7Qm2ZpL8vB4nR6t"})
  end

  def count(args), do: map_size(args)

  defp announce(event), do: Phoenix.PubSub.broadcast(Shop.PubSub, "orders", event)
end
""",
}


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return pipeline.analyse(write_app(tmp_path_factory.mktemp("app"), APP))


@pytest.fixture(scope="module", params=["python", "go"])
def stub(request, analysis):
    files = pipeline.generate(analysis, request.param, "jobs").files
    [file] = [one for one in files if one.path.endswith(("ports/shop.py", "ports/shop/ports.go"))]
    return file


@pytest.mark.parametrize(
    "told",
    [
        "From lib/shop.ex:",
        "defdelegate ship(id), to: Shop.Orders",
        "From lib/orders.ex:",
        "carrier = Application.get_env(:shop, :carrier)",
        "{:ok, %{lines: [%{sku: _}], user: %{email: _}}}",
        "Callers rescue: Ecto.NoResultsError.",
        ":shop, :carrier\n",
        "$CARRIER\n",
        "needs the BEAM: Phoenix.PubSub.broadcast/3, in Shop.Orders.announce/1",
    ],
)
def test_a_stub_says_what_it_replaces(stub, told):
    assert told in stub.text


def test_a_stub_is_made_from_the_files_that_it_quotes(stub):
    assert stub.sources == ("lib/orders.ex", "lib/shop.ex", "lib/workers.ex")


def test_a_secret_in_the_quoted_code_is_left_out(stub):
    assert 'password: "...", signed: "..."' in stub.text


def test_a_broadcast_two_calls_down_raises_effort_and_risk(analysis):
    project = Project(".", "out", "python", "jobs", None)
    count, ship = build_checklist(Situation(analysis.survey, (), project)).workers
    assert (count.rating.effort, count.rating.risk) == ("low", "low")
    assert (ship.rating.effort, ship.rating.risk) == ("medium", "medium")
    assert ship.rating.risks == ("needs the BEAM",)
    assert "`Phoenix.PubSub.broadcast/3` in `Shop.Orders.announce/1`" in ship.facts["Reaches"][1]

"""The application's own functions run as shared modules, in both languages."""

import json

import pytest

from tests.emit_go import building
from tests.emit_python import printing
from tests.support.projects import command_line, convert, run, write_app

APPLICATION = """
defmodule Shop.Even do
  @words %{true => "even", false => "odd"}
  def even?(0), do: true
  def even?(n), do: Shop.Odd.odd?(n - 1)
  def word(n), do: "#{@words[even?(n)]} #{Shop.Count.mark()}"
end

defmodule Shop.Odd do
  require Logger
  @limits Enum.map([1, 2], &(&1 * 10))
  def odd?(0), do: false
  def odd?(n), do: Shop.Even.even?(n - 1)
  def limits(extra \\\\ [30]), do: @limits ++ extra
  def note(n), do: Logger.warning("seen #{n}")
end

defmodule Shop.Orders do
  def get_item(id), do: "item #{id}"
  def count, do: shop_orders_size(2)
  defp shop_orders_size(shop_orders_size), do: shop_orders_size + size()
  defp size, do: 1
  def fail!(id), do: raise(ArgumentError, "no #{id}")
  def each(items, fun), do: Enum.map(items, fun)
end

defmodule Shop.Orders.Get do
  def item(id), do: "other #{id}"
end

defmodule Shop.OrdersCount do
  use Oban.Worker
  alias Shop.Orders
  def perform(_job), do: {:ok, [Orders.count(), Orders.get_item(1), Orders.Get.item(2)]}
end

defmodule Shop.Count do
  use Oban.Worker
  require Logger
  def mark, do: "!"

  def perform(%Oban.Job{args: %{"n" => n}}) do
    Logger.metadata(order: n)
    Shop.Odd.note(n)
    doubled = Shop.Orders.each(Shop.Odd.limits(), &(&1 * n))

    try do
      Shop.Orders.fail!(n)
    rescue
      error in ArgumentError -> {:ok, [Shop.Even.word(n), doubled, error.message]}
    end
  end
end
"""


@pytest.fixture(scope="module", params=["python", pytest.param("go", marks=pytest.mark.toolchain)])
def project(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("shared")
    app = write_app(root / "app", {"lib/shop.ex": APPLICATION})
    out = convert(app, request.param, root / "out")
    (printing if request.param == "python" else building).assert_clean(out)
    command = command_line(out, request.param)
    return lambda job_type, **args: run(*command, "run", job_type, json.dumps(args), cwd=out)


def result(done):
    return json.loads(done.stdout.splitlines()[-1])["result"]


def test_modules_and_handlers_call_each_other_in_circles(project):
    assert result(project("shop.count", n=3)) == ["odd !", [30, 60, 90], "no 3"]
    assert result(project("shop.count", n=2000))[0] == "even !"


def test_names_that_would_be_spelled_alike_stay_apart(project):
    assert result(project("shop.orders_count")) == [3, "item 1", "other 2"]


def test_a_module_logs_with_the_metadata_that_its_job_has_set(project):
    [line] = [one for one in project("shop.count", n=7).stderr.splitlines() if "seen 7" in one]
    assert "order" in line

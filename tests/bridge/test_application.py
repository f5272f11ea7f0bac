"""The converted shop under its own tools: its tests, and a release."""

import pytest

from tests.bridge.shop import Shop, need_oban
from tests.scenarios.double import Double
from tests.support.projects import run, write_app

pytestmark = pytest.mark.live

ITS_TEST = """
defmodule ShopTest do
  use ExUnit.Case
  use Oban.Testing, repo: Shop.Repo

  test "an order is charged" do
    {:ok, %{order: order, charge: %Oban.Job{}}} = Shop.Orders.place("a@shop.example", 100)
    assert_enqueued worker: Shop.Workers.Charge, args: %{order_id: order.id}, queue: :payments
    assert [%{meta: meta}] = all_enqueued(worker: Shop.Workers.Charge)
    assert meta == %{}
    assert %{success: 1} = Oban.drain_queue(queue: :payments)
    assert_enqueued worker: Shop.Workers.Receipt
  end
end
"""


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    """The shop with its database made and Charge routed to OJS, and the server."""
    need_oban()
    shop = Shop(tmp_path_factory.mktemp("routed"))
    with Double() as double:
        shop.start(double.url)
        shop.kill()
        with (shop.root / "config/runtime.exs").open("a") as config:
            for worker in ("Charge", "Probe"):
                routes = f"routes: [{{Shop.Workers.{worker}, :ojs}}]"
                config.write(f"config :{shop.name}, {shop.bridge}, {routes}\n")
        yield shop, double, shop.environment(double.url)
        shop.start(double.url)
        shop.close()


def test_its_own_tests_pass_with_a_route_set(routed):
    shop, double, env = routed
    write_app(shop.root, {"test/shop_test.exs": ITS_TEST, "test/test_helper.exs": "ExUnit.start()"})
    assert "1 test, 0 failures" in run("mix", "test", cwd=shop.root, env=env).stdout
    assert double.bodies("/jobs") == []


def test_jobs_move_in_a_release(routed):
    shop, double, env = routed
    run("mix", "release", "--quiet", cwd=shop.root, env=env)
    script = f"""
    {{:ok, _apps}} = Application.ensure_all_started(:{shop.name})
    Oban.insert!(Shop.Workers.Charge.new(%{{order_id: 0}}, schedule_in: 3600))
    :ok = {shop.bridge}.move(Shop.Workers.Charge)
    """
    release = shop.root / f"_build/dev/rel/{shop.name}/bin/{shop.name}"
    assert "moved 1 of 1" in run(release, "eval", script, env=env | {"ERL_LIBS": ""}).stdout
    charges = [job for job in double.jobs.values() if job["type"] == "shop.workers.charge"]
    assert [job["state"] for job in charges] == ["scheduled"]

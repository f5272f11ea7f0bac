"""The whole way to OJS and back, under load."""

import time
from collections import Counter

import pytest

from tests.scenarios.harness import until
from tests.scenarios.proxy import lose_reply

pytestmark = pytest.mark.live

# One order in five is placed in a transaction that rolls back.
PLACE = """
for n <- 1..{count} do
  Process.sleep({pause})
  Repo.transaction(fn ->
    {{:ok, %{{order: order, charge: %Oban.Job{{}}}}}} = Orders.place("a@shop.example", 100)
    if rem(n, 5) == 0, do: Repo.rollback(order.id), else: order.id
  end)
  |> Tuple.to_list()
end
"""


def test_every_committed_job_takes_effect_once(site):
    shop, proxy = site.shop, site.proxy
    orders = []

    def place(count, pause=5):
        orders.extend(shop.eval(PLACE.format(count=count, pause=pause)))

    def route(name):
        site.route(Charge=name, Receipt=name)

    with site.serving() as worker:
        place(250)
        route("dual_write")
        place(250)
        route("shadow")
        place(250)
        route("ojs")
        place(300)
        with proxy.during(lose_reply(), "POST /jobs", containing="shop.workers.charge"):
            place(50)
        place(150)
        proxy.go_down()
        place(250)
        time.sleep(3)
        proxy.is_up = True
        place(150)
        # Charge's handler now enqueues for a worker that is on Oban.
        site.route(Charge="ojs", Receipt="oban")
        place(150)
        route("ojs")
        assert worker.stop() == 0
    # With no worker, these are left in OJS by the rollback.
    place(50)
    route("oban")
    place(150)

    committed = [order for result, order in orders if result == "ok"]
    assert (len(orders), len(committed)) == (2000, 1600)
    wanted = Counter(f"{kind} {order}" for order in committed for kind in ("charge", "receipt"))

    def effects():
        lines = shop.effects().elements()
        return Counter(line.split(" ", 1)[1] for line in lines if "tick" not in line)

    until(lambda: time.sleep(1) or effects() >= wanted, seconds=300)
    # Longer than a lease, and than the wait before a resend.
    time.sleep(35)
    assert effects() == wanted
    sides = Counter(tuple(line.split()[:2]) for line in shop.effects())
    print(sides)
    assert all(
        sides[side, kind] > 100 for side in ("oban", "ojs") for kind in ("charge", "receipt")
    )

"""The examples, from conversion to finished jobs."""

import json
import shutil
import uuid
from datetime import UTC, datetime

import pytest

from tests.project.projects import PACKAGE, assert_clean, connect, produce
from tests.scenarios.harness import until
from tests.support.paths import EXAMPLES
from tests.support.projects import configure, convert, need, run


def shop_with_ports(tmp_path, target):
    """Its own job types and queues, so that a shared server holds nothing from earlier runs."""
    app = shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")
    tag = f"t{uuid.uuid4().hex[:8]}"
    queues = ("order_mail", "payments", "housekeeping")
    renames = "".join(f'{queue} = "{queue[:5]}-{tag}"\n' for queue in queues)
    configure(app, f"store_results = true\n[queues]\n{renames}")
    project = convert(app, target, tmp_path / "out", PACKAGE)
    ports = project / (f"{PACKAGE}/ports" if target == "python" else "internal/ports")
    shutil.copytree(EXAMPLES / "shop_ports" / target, ports, dirs_exist_ok=True)
    return convert(app, target, project, PACKAGE)


@pytest.mark.toolchain
def test_the_shop_is_clean_with_its_ports_written(tmp_path, target):
    assert_clean(shop_with_ports(tmp_path, target), target)


@pytest.mark.toolchain
def test_the_warehouse_is_clean(tmp_path, target):
    assert_clean(convert(EXAMPLES / "warehouse", target, tmp_path / "out"), target)


@pytest.mark.toolchain
def test_the_shop_builds_in_go_as_generated_with_an_empty_module_cache(tmp_path):
    need("go")
    project = convert(EXAMPLES / "shop", "go", tmp_path / "out", PACKAGE)
    # -trimpath lets the new module cache share compiled packages with earlier builds.
    env = {"GOMODCACHE": str(tmp_path / "modules"), "GOFLAGS": "-modcacherw -trimpath"}
    run("go", "build", "-o", tmp_path / "shop", f"./cmd/{PACKAGE}", cwd=project, env=env)
    assert "ojs-go-sdk\tv0.4.0" in run("go", "version", "-m", tmp_path / "shop").stdout
    assert "job types can run" in run(tmp_path / "shop", "status").stdout
    run("go", "mod", "tidy", "-diff", cwd=project, env=env)


def test_the_shop_runs(tmp_path, target, server):
    stack = connect(shop_with_ports(tmp_path, target), target, server)
    assert "5 of 5" in stack.cli("status").stdout
    later = "2099-01-02T03:04:05Z"
    calls = {
        "python": [
            "one(producers.shop_orders_place(order_id=1, cents=2500))",
            "one(producers.shop_orders_place(order_id=1, cents=9999))",
            "one(producers.shop_orders_place(order_id=7, cents=200_000))",
            "one(enqueue.enqueue_shop_workers_receipt({'order_id': 2}))",
            "one(producers.shop_orders_resend_receipt(order_id=1))",
            f"many(producers.shop_orders_remind([{{'order_id': 3, 'scheduled_at': '{later}'}}]))",
            "many(producers.shop_orders_remind([]))",
            "enqueue.cancel_job(ids[-1])",
        ],
        "go": [
            "one(producers.ShopOrdersPlace(ctx, 1, 2500))",
            "one(producers.ShopOrdersPlace(ctx, 1, 9999))",
            "one(producers.ShopOrdersPlace(ctx, 7, 200_000))",
            "one(enqueue.ShopWorkersReceipt(ctx, enqueue.ShopWorkersReceiptArgs{OrderID: 2}))",
            "one(producers.ShopOrdersResendReceipt(ctx, 1))",
            f'items := []producers.ShopOrdersRemindItem{{{{3, "{later}"}}}}',
            "many(producers.ShopOrdersRemind(ctx, items))",
            "many(producers.ShopOrdersRemind(ctx, nil))",
            "many(nil, enqueue.CancelJob(ctx, ids[5]))",
        ],
    }
    charge, duplicate, declined, guest, resent, reminder = produce(stack, target, calls)
    assert duplicate == charge
    wait = datetime.fromisoformat(stack.job(resent)["scheduled_at"]) - datetime.now(UTC)
    assert 200 < wait.total_seconds() <= 300
    assert stack.job(reminder)["state"] == "cancelled"
    assert stack.job(reminder)["scheduled_at"].startswith(later[:-1])
    with stack.serving() as worker:
        assert stack.reaches(charge)["result"] == {"reference": "charge-1"}
        assert [stack.reaches(job)["state"] for job in (declined, guest)] == ["cancelled"] * 2
        until(lambda: "mail to ada@shop.example: Receipt for order 1" in worker.output)
        assert stack.reaches(stack.enqueue("shop.workers.sweep", {})["id"])["result"] == 1
        stack.enqueue("shop.workers.digest", {"period": "month"})
        until(lambda: "1 orders, 25 in all" in worker.output)


def test_the_warehouse_runs(tmp_path, target, server):
    stack = connect(
        convert(EXAMPLES / "warehouse", target, tmp_path / "out", PACKAGE), target, server
    )
    calls = {
        "python": ["many(producers.warehouse_restock_start_workflow(sku='tea'))"],
        "go": ['many(producers.WarehouseRestockStartWorkflow(ctx, "tea"))'],
    }
    with stack.serving() as worker:
        assert len(produce(stack, target, calls)) == 4
        stack.enqueue("warehouse.stocktake", {"aisles": 3})
        stack.enqueue("warehouse.labels", {"parcels": [1, 2]})
        ends = ("closed tea", "3 aisles counted", "every label is printed", "the print run is over")
        until(lambda: all(end in worker.output for end in ends))
        order = worker.output.index
        assert order("ordered 4 pallets") < order("counted tea") < order("closed tea")
        assert order("ordered 4 pallets") < order("booked tea") < order("closed tea")
        assert all(order(f"counted aisle-{n}") < order("3 aisles counted") for n in (1, 2, 3))
    done = stack.cli("run", "warehouse.restock", '{"sku": "tea", "step": "lose"}', check=False)
    assert json.loads(done.stdout.splitlines()[-1])["outcome"] == "failed"

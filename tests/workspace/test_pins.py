"""Written code keeps its signatures, whatever is inferred later."""

import json

import pytest

from oban2ojs.ir import types as ty
from oban2ojs.model.findings import Refusal
from tests.support.projects import command_line, keeping, oban2ojs, run, write_app
from tests.support.running import LANGUAGES
from tests.workspace.shop import Shop

PORT = "Shop.Bank.charge/1"
WORKER = """defmodule Shop.Bill do
  use Oban.Worker
  def perform(%{args: %{"id" => id}}) when is_integer(id) do
    {:ok, [Shop.Bank.charge(id)]}
  end
end
"""


def bank(shop, gives):
    source = f"defmodule Shop.Bank do\n  def charge(id), do: {gives}\nend\n"
    write_app(shop.app, {"lib/bank.ex": source})


@pytest.fixture(params=LANGUAGES)
def shop(request, tmp_path):
    shop = Shop(tmp_path, request.param)
    write_app(shop.app, {"lib/bill.ex": WORKER} | keeping("Shop.Bank"))
    bank(shop, 'if(id > 0, do: "#{id}")')
    shop.convert()
    return shop


def outcome(shop):
    command = command_line(shop.out, shop.target)
    done = run(*command, "run", "shop.bill", '{"id": 1}', cwd=shop.out, check=False)
    return json.loads(done.stdout.splitlines()[-1])


def convert(shop, *flags):
    where = ("--target", shop.target, "--out", shop.out)
    return oban2ojs("convert", shop.app, *where, *flags, check=False)


def drifts(shop, **options):
    return [
        (one.name, ty.text(one.inferred.result), one.can_fail)
        for one in shop.prepare(**options).drifts
    ]


def test_a_stub_that_nothing_depends_on_follows_the_elixir(shop):
    [stub] = shop.ports("bank")
    before = stub.read_text()
    bank(shop, "id > 0")
    assert drifts(shop) == []
    shop.convert()
    assert "bool" in stub.read_text() and "bool" not in before


def test_writing_a_port_changes_no_other_file(shop):
    shop.write_port("bank", PORT)
    assert (drifts(shop), shop.convert().visible()) == ([], [])


def test_a_written_port_keeps_working_when_a_narrower_type_is_inferred(shop):
    shop.write_port("bank", PORT)
    bank(shop, '"#{id}"')
    done = convert(shop)
    assert done.returncode == 0
    assert f"warning: {PORT} keeps the signature `(int) -> nil | text`" in done.stderr
    assert f"--retype {PORT}" in done.stderr
    assert outcome(shop)["result"] == ["written"]
    assert drifts(shop) == [(PORT, "text", False)]


def test_a_drift_that_may_fail_jobs_fails_the_conversion(shop):
    shop.write_port("bank", PORT)
    bank(shop, "id > 0")
    done = convert(shop)
    assert done.returncode == 1 and "so jobs may fail" in done.stderr
    assert outcome(shop)["result"] == ["written"]


def test_an_edited_handler_holds_the_stub_that_it_calls(shop):
    shop.annotate(shop.handler("bill"), "mine")
    bank(shop, "id > 0")
    assert drifts(shop) == [(PORT, "false | true", True)]
    assert shop.convert().behind == ()
    shop.write_port("bank", PORT)
    assert outcome(shop)["result"] == ["written"]


def test_retyping_lets_a_signature_go(shop):
    shop.write_port("bank", PORT)
    bank(shop, '"#{id}"')
    assert convert(shop, "--retype", PORT).returncode == 0
    assert drifts(shop) == []
    with pytest.raises(Refusal, match="is no port"):
        shop.prepare(retyped=["Shop.Bank.charge/2"])


def test_a_job_waits_if_it_needs_a_value_that_its_port_was_written_not_to_give(shop):
    write_app(
        shop.app,
        {
            "lib/bill.ex": WORKER.replace(
                "{:ok, [Shop.Bank.charge(id)]}", "Shop.Bank.charge(id)\n:ok"
            )
        },
    )
    shop.convert()
    shop.write_port("bank", PORT)
    assert outcome(shop)["outcome"] == "completed"
    write_app(shop.app, {"lib/bill.ex": WORKER})
    assert convert(shop).returncode == 1
    assert outcome(shop)["outcome"] == "not_ported"


UNTYPED = {
    "python": "from ..ex import port\n\n\n@port\ndef charge(id) -> object:\n    return {1: 2}\n",
    "go": 'package bank\n\nimport "context"\n\n'
    "func Charge(ctx context.Context, id any) any { return map[int]int{1: 2} }\n",
}


def test_a_port_that_is_written_without_types_stays_so_whatever_the_manifest_says(shop):
    [path] = shop.ports("bank")
    path.write_text(UNTYPED[shop.target])
    done = convert(shop)
    assert done.returncode == 0 and f"1 signature without types ({PORT})" in done.stderr
    assert outcome(shop)["result"] == [{"1": 2}]

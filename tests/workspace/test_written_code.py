"""The user's code is understood in whatever form the language allows."""

import json
import re

import pytest

from oban2ojs.conversion import progress
from oban2ojs.pipeline import analyse
from oban2ojs.workspace.go_module import with_requirements
from tests.support.projects import command_line, run, write_app
from tests.workspace.shop import Shop

CHARGE = "Shop.Bank.charge/1"
GO_HEAD = (
    'package bank\n\nimport (\n\t"context"\n\n\t"jobs/internal/ex"\n)\n\nvar _ = ex.Missing\n\n'
)
GO_FUNC = "(ctx context.Context, id any) any { %s }"
GO_WAITS = GO_FUNC % 'panic(ex.NotPorted("todo"))'
GO_WORKS = GO_FUNC % 'return "func Refund( ex.NotPorted(`x`)"'
GO_PORTS = {
    "group": (f"var (\n\tCharge = func{GO_WORKS}\n)\n", True),
    "two names": (f"var other, Charge = 1, func{GO_WORKS}\n", True),
    "indented": (f"/* func Refund() */\n  func Charge{GO_WORKS}\n", True),
    "unused helper": (f"func Charge{GO_WORKS}\nfunc later{GO_WAITS}\n", True),
    "another label": (f"func Charge{GO_WAITS}\n", False),
    "in a helper": (f"var Charge = later\nfunc later{GO_WAITS}\n", False),
}
PYTHON_HEAD = (
    "from .. import ex\nfrom ..ex import NotPorted, port\n\n\n@port\ndef charge(id):\n    "
)
PYTHON_PORTS = {
    "in a docstring": (f'"""Was raise NotPorted("{CHARGE}")."""\n    return 1\n', True),
    "unused helper": ('return 1\n\n\ndef later():\n    raise NotPorted("x")\n', True),
    "another label": ('raise NotPorted("todo")\n', False),
    "no label": ("raise ex.NotPorted\n", False),
    "in a helper": ('return later()\n\n\ndef later():\n    raise NotPorted(f"{1}")\n', False),
}
WRITTEN = [
    *(pytest.param("python", PYTHON_HEAD + a, b, id=n) for n, (a, b) in PYTHON_PORTS.items()),
    *(
        pytest.param("go", GO_HEAD + a, b, id=f"go, {n}", marks=pytest.mark.toolchain)
        for n, (a, b) in GO_PORTS.items()
    ),
]


def billing(root, target, *calls):
    shop = Shop(root, target)
    shop.worker("bill", *calls)
    shop.convert()
    return shop


def cli(shop, *arguments):
    return run(*command_line(shop.out, shop.target), *arguments, cwd=shop.out).stdout


def waits_for(shop):
    rows = json.loads(cli(shop, "status", "--format", "json"))["job_types"]
    return {row["type"]: row["waits_for"] for row in rows}


@pytest.mark.parametrize(("target", "code", "is_written"), WRITTEN)
def test_the_checklist_agrees_with_status(tmp_path, target, code, is_written):
    shop = billing(tmp_path, target, "Shop.Bank.charge")
    [path] = shop.ports("bank")
    path.write_bytes(b"\xef\xbb\xbf" + code.replace("\n", "\r\n").encode())
    shop.worker("undo", "Shop.Bank.refund")
    shop.convert()
    found, waiting = progress(analyse(shop.app), shop.out), waits_for(shop)
    assert (not waiting["shop.bill"]) is is_written
    assert found.handlers["Shop.Bill"].ready is is_written
    assert (CHARGE not in found.unwritten_ports) is is_written
    assert waiting["shop.undo"] == ["Shop.Bank.refund/1"]


@pytest.mark.parametrize("target", ["python", "go"])
def test_a_port_in_a_file_that_does_not_parse_is_not_ticked(tmp_path, target):
    shop = billing(tmp_path, target, "Shop.Bank.charge")
    shop.write_port("bank", CHARGE)
    [path] = shop.ports("bank")
    path.write_text(path.read_text() + "\n((\n")
    assert CHARGE in progress(analyse(shop.app), shop.out).unwritten_ports


@pytest.mark.toolchain
def test_go_finds_the_library_under_another_name(tmp_path):
    shop = billing(tmp_path, "go", "Shop.Bank.charge")
    code = GO_HEAD.replace('"jobs', 'elixir "jobs').replace("ex.Missing", "elixir.Missing")
    body = GO_FUNC % "return elixir.Ok{Value: elixir.BaseEncode16(id)}"
    shop.ports("bank")[0].write_text(f"{code}func Charge{body}")
    shop.convert()
    assert '"result":"61"' in cli(shop, "run", "shop.bill", '{"id": "a"}')


def test_a_part_of_ex_that_was_not_shipped_makes_the_job_wait_until_the_next_conversion(tmp_path):
    shop = billing(tmp_path, "python")
    handler = shop.handler("bill")
    text = handler.read_text().replace("from ..ex", "from .. import ex\nfrom ..ex")
    handler.write_text(re.sub(r"Ok\(id\)|Ok\(job.*", "Ok(ex.absolute(-2))", text))
    assert waits_for(shop)["shop.bill"] == ["ex.absolute: convert again to add it"]
    shop.convert()
    assert '"result": 2' in cli(shop, "run", "shop.bill", '{"id": 1}')


def test_a_script_beside_the_package_gets_what_it_imports(tmp_path):
    shop = billing(tmp_path, "python")
    script = (
        "from jobs.ex import enum\nfrom jobs.runtime import Workflow\nprint(enum.sum([1, 2]))\n"
    )
    write_app(shop.out, {"scripts/start.py": script})
    shop.convert()
    python = command_line(shop.out, "python")[0]
    assert run(python, "-m", "scripts.start", cwd=shop.out).stdout == "3\n"
    assert "workflows=" in (shop.out / "jobs/registry.py").read_text()


@pytest.mark.toolchain
def test_an_edited_go_module_gains_what_a_handler_comes_to_need(tmp_path):
    shop = billing(tmp_path, "go")
    module = shop.out / "go.mod"
    assert "x/text" not in module.read_text() + (shop.out / "go.sum").read_text()
    edited = module.read_text() + "\n// Ours. golang.org/x/text is not needed."
    module.write_text(edited)
    shop.worker("bill", "(&{:ok, String.upcase(&1)}).")
    shop.convert()
    assert module.read_text().startswith(edited)
    assert '"result":"SS"' in cli(shop, "run", "shop.bill", '{"id": "ß"}')
    assert shop.prepare().changes.visible() == []


def test_the_users_own_version_of_a_module_stays():
    edited = b"module jobs\r\nrequire (\r\n\tgolang.org/x/text v0.40.0 // indirect\r\n)\r\n"
    assert with_requirements("go.mod", edited, b"require golang.org/x/text v0.34.0\n") == edited


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("code", "id", "ending"),
    [
        ("func Charge(_ context.Context, id int64) int64 { return id }", 7, 7),
        ("func Charge(_ context.Context, ids ...any) any { return len(ids) }", None, 1),
        ("func Charge(_ context.Context, id string) any { return id }", 7, "takes string"),
        (f"func Charge{GO_FUNC % 'return context.Canceled'}", 7, "the port Shop.Bank.charge!/1"),
        (f"var Charge = func{GO_FUNC % 'return context.Canceled'}", 7, "port Shop.Bank.charge!/1"),
    ],
)
def test_a_go_port_is_checked_however_it_is_declared(tmp_path, code, id, ending):
    shop = Shop(tmp_path, "go")
    worker = 'def perform(job), do: {:ok, Shop.Bank.charge!(job.args["id"])}'
    write_app(
        shop.app, {"lib/bill.ex": f"defmodule Shop.Bill do\nuse Oban.Worker\n{worker}\nend\n"}
    )
    shop.convert()
    shop.ports("bank")[0].write_text(GO_HEAD + code.replace("Charge", "ChargeOrRaise") + "\n")
    shop.convert()
    ran = json.loads(cli(shop, "run", "shop.bill", json.dumps({"id": id})).splitlines()[-1])
    assert ending in ran["reason"] if isinstance(ending, str) else ran["result"] == ending

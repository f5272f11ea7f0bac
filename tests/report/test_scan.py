import json

import pytest

from oban2ojs.pipeline import analyse
from oban2ojs.report import migration, scan_json, scan_text
from oban2ojs.rules.run.catalog import all_rules
from tests.report.application import APPLICATION, HOSTILE
from tests.report.pages import rendered
from tests.rules.examples import write_example


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return analyse(write_example(tmp_path_factory.mktemp("shop"), APPLICATION))


@pytest.fixture(scope="module")
def scan(analysis):
    return json.loads(scan_json.render(analysis.survey, analysis.findings))


def test_a_worker_has_the_fields_of_the_contract(scan):
    (receipt,) = (worker for worker in scan["workers"] if worker["module"] == "Shop.Receipt")
    assert (receipt["file"], receipt["line"], receipt["type"]) == (
        "lib/example.ex",
        6,
        "shop.receipt",
    )
    assert receipt["oban"] == {"queue": "order_mail", "max_attempts": 5, "priority": 2}
    assert (receipt["options"]["queue"], receipt["options"]["priority"]) == ("order-mail", 1)
    assert (receipt["ports"], receipt["holes"]) == (
        ["Shop.Mailer.receipt/1", "Shop.Orders.get/1"],
        0,
    )


def test_an_insert_has_null_where_it_is_not_known(scan):
    fields = ("line", "workers", "delay_seconds", "in_transaction")
    assert [tuple(insert[field] for field in fields) for insert in scan["inserts"]] == [
        (11, ["Shop.Ping"], 0, False),
        (22, ["Shop.Receipt"], 300, True),
        (25, ["Shop.Receipt"], None, False),
        (26, ["Shop.Ping", "Shop.Receipt"], 0, False),
        (27, [], None, False),
    ]
    mixed = scan["inserts"][3]
    assert "queue" not in mixed["options"]
    assert [job["options"]["queue"] for job in mixed["jobs"]] == ["default", "order-mail"]


def test_a_cron_entry_has_the_fields_of_the_contract(scan):
    expected = {
        "worker": "Shop.Ping",
        "expression": "0 3 * * *",
        "timezone": "Etc/UTC",
        "active": True,
    }
    assert scan["cron"][0].items() >= {**expected, "name": "shop-ping", "line": 6}.items()


def test_the_table_has_a_row_for_everything(analysis):
    rows = [
        line.split()
        for line in scan_text.render(analysis.survey, analysis.findings, False).split("\n")
    ]
    assert "Shop.Receipt order_mail 5 2 2 0 with Elixir lib/example.ex:6" in map(" ".join, rows)
    assert ["lib/example.ex:27", "?"] in rows
    assert ["3", "workers,", "5", "inserts,", "1", "cron", "entry."] in rows


def test_the_migration_report_places_every_finding_and_admits_what_is_left(analysis):
    page = rendered(migration.render(analysis.survey, analysis.findings, all_rules()))
    assert all(f"{one.span.file}:{one.span.line}: " in page.text for one in analysis.findings)
    assert "to be filled: 2 of 3" in page.text
    assert HOSTILE in page.text
    assert "script" not in page.names()

"""What the Python library does where Elixir has no counterpart: ports, settings and the gate."""

import enum
import json
import logging
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import ex
import pytest
from ex import Atom, Error, Ok, Struct, application, files, logger

from oban2ojs.stdlib import library


class Plan(enum.Enum):
    FREE = 1


@dataclass
class Order:
    id: int
    plan: Plan


@pytest.mark.parametrize(
    ("returned", "inspected"),
    [
        (datetime(2024, 1, 1, 1, tzinfo=timezone(timedelta(hours=2))), "~U[2023-12-31 23:00:00Z]"),
        (
            datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Paris")),
            "#DateTime<2024-07-01 00:00:00+02:00 CEST Europe/Paris>",
        ),
        (datetime(2024, 1, 1, microsecond=50), "~N[2024-01-01 00:00:00.000050]"),
        ([date(2024, 2, 29), time(1, 2)], "[~D[2024-02-29], ~T[01:02:00]]"),
        (Decimal("-10.50"), 'Decimal.new("-10.50")'),
        (
            {True: b"a", 2.5: b"\xff", (1, 2): {3}},
            '%{2.5 => <<255>>, true => "a", {1, 2} => MapSet.new([3])}',
        ),
        (Order(1, Plan.FREE), "%{id: 1, plan: :free}"),
        ((Atom.error, TimeoutError("slow")), '{:error, %TimeoutError{message: "slow"}}'),
    ],
)
def test_a_port_may_return_python_values(returned, inspected):
    assert ex.inspect(ex.port(lambda: returned)()) == inspected


def test_normalized_values_match_the_patterns_of_generated_code():
    match ex.normalize((Atom.ok, {Atom("__struct__"): ex.module("Shop.Order"), Atom.id: 7})):
        case Ok(Struct("Shop.Order", {Atom.id: found})):
            assert found == 7
        case other:
            pytest.fail(repr(other))


def test_a_generator_becomes_a_lazy_stream():
    rows = iter([(Atom.error, 1), 2])
    assert type(next(iter(ex.iterate(ex.normalize(rows))))) is Error
    assert next(rows) == 2


def test_native_undoes_normalize():
    value = {
        "at": [datetime(2024, 1, 1, tzinfo=UTC), date(2024, 1, 1), time(1)],
        1.5: Decimal("1.0"),
    }
    assert ex.native(ex.normalize(value)) == value
    assert ex.native(Struct("Shop.Order", {Atom.plan: Atom.free})) == {"plan": "free"}


@pytest.mark.parametrize(
    ("error", "name"),
    [
        (KeyError("a"), "KeyError"),
        (ZeroDivisionError(), "ArithmeticError"),
        (ValueError(), "ArgumentError"),
    ],
)
def test_python_errors_are_rescued_as_their_counterparts(error, name):
    assert ex.is_exception(ex.rescued(error), ex.module(name))


def test_running_out_of_stack_is_not_rescued():
    with pytest.raises(ex.NotPorted):
        ex.rescued(RecursionError())


def test_no_rescue_or_catch_stops_the_two_signals():
    assert not issubclass(ex.NotPorted, ex.CATCHABLE)
    assert not issubclass(ex.ShadowStop, ex.CATCHABLE)


def test_a_shadow_run_stops_at_a_port_unless_it_is_read_only():
    sent = []

    @ex.port
    def send():
        sent.append("mail")

    with ex.running(shadow=True):
        assert ex.port(read_only=True)(lambda: 1)() == 1
        with pytest.raises(ex.ShadowStop, match=r"test_ports\.send"):
            send()
    assert sent == []
    send()
    assert sent == ["mail"]


@pytest.mark.parametrize(
    "function",
    [
        found
        for found in library.functions()
        if found.python_module == "ex.files" and "context" in found.traits
    ],
    ids=lambda function: function.name,
)
def test_a_shadow_run_stops_before_a_file_is_changed(function, tmp_path):
    (tmp_path / "a").write_text("kept")
    arguments = [str(tmp_path / "a"), str(tmp_path / "b")][: function.arities[0]]
    with ex.running(shadow=True), pytest.raises(ex.ShadowStop):
        getattr(files, function.python_name)(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


@pytest.fixture
def setting(tmp_path, monkeypatch):
    def read(value):
        path = tmp_path / "settings.json"
        path.write_text(json.dumps({"shop": {"key": value}}), encoding="utf-8-sig")
        monkeypatch.setattr(application, "SETTINGS_FILE", path)
        return application.get_env(Atom.shop, Atom.key, "default")

    return read


def test_a_secret_comes_from_the_environment(setting, monkeypatch):
    monkeypatch.setenv("SHOP_PORT", "25")
    assert setting([{"$env": "SHOP_PORT"}, {"$env": "SHOP_PORT", "as": "integer"}]) == ["25", 25]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"$env": "SHOP_UNSET"}, "needs the environment variable SHOP_UNSET"),
        ({"$env": "PATH", "as": "integer"}, "needs a value of type integer in PATH"),
        ({"$unknown": "Vault.read()"}, "which was Vault.read"),
    ],
)
def test_a_setting_that_cannot_be_read_stops_the_job_despite_a_default(setting, value, cause):
    with pytest.raises(ex.NotPorted, match=f"shop.key.*{cause}"):
        setting(value)


def test_log_metadata_lasts_for_one_run(caplog):
    caplog.set_level(logging.INFO)
    with ex.running():
        logger.metadata([(Atom.order, 7)])
        logger.warning("100%s", [(Atom.step, Atom.mail)])
        logger.debug(lambda: pytest.fail("evaluated below the level"))
    with ex.running():
        logger.info("next")
    assert [(record.levelname, record.message) for record in caplog.records] == [
        ("WARNING", "100%s order=7 step=:mail"),
        ("INFO", "next"),
    ]

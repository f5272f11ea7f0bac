"""Typed handlers with written ports: models, errors, contexts, and values that do not fit."""

from pathlib import Path

import pytest

from tests.emit_go.building import assert_clean, replace_in, runner
from tests.support.projects import convert, keeping, write_app

pytestmark = pytest.mark.toolchain

SOURCE = Path(__file__).with_name("typed.ex").read_text(encoding="utf-8")
STORE = """// Package store has an order, or a payment, of each kind.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"jobs/internal/ex"
	"jobs/internal/model"
	"jobs/internal/null"
	"jobs/internal/runtime"
)

// As Elixir would send it: with keys that the model lacks, and times of several precisions.
func sent() ex.Map {
	return ex.NewStruct("Shop.Order",
		"__meta__", ex.Tuple{1, 2, 3}, "id", 0, "email", "", "token", "hunter2",
		"state", ex.Atom("paid"), "total", ex.DecimalNew("-1.50"), "parent_id", nil,
		"paid_at", ex.Elem(ex.DateTimeFromIso8601("2030-01-02T03:04:05.000Z"), 1),
		"seen_at", ex.NaiveDateTimeFromIso8601OrRaise("2030-01-02T03:04:05"),
		"due", ex.DateNewOrRaise(2030, 1, 2),
		"parent", ex.NewStruct("Ecto.Association.NotLoaded", "__field__", ex.Atom("parent")),
		"lines", ex.List{},
	)
}

func Get(ctx context.Context, kind string) (*model.Order, error) {
	at := time.Date(2030, 1, 2, 3, 4, 5, 6000, time.FixedZone("", 3600))
	switch kind {
	case "sent":
		return ex.As[*model.Order](sent()), nil
	case "built":
		return &model.Order{
			State:  model.OrderStatePlaced,
			PaidAt: null.From(at),
			SeenAt: null.From(model.NaiveDateTime{Time: at}),
			Parent: &model.Order{Email: null.From("up")},
			Lines:  model.Many[*model.Line]{Items: []*model.Line{{Cents: null.From(5)}, {}}},
		}, nil
	case "empty":
		return &model.Order{}, nil
	case "discard":
		return &model.Order{State: model.OrderStateDiscard}, nil
	case "wrong enum":
		return &model.Order{State: "hunter2"}, nil
	case "wrong text":
		return &model.Order{Email: null.From("hunter2\\xff")}, nil
	case "circular":
		order := &model.Order{}
		order.Parent = order
		return order, nil
	}
	return nil, nil
}

func IsSame(ctx context.Context, kind string, value any) (bool, error) {
	return ex.Same(value, sent()), nil
}

func Pay(ctx context.Context, kind any) (int, error) {
	return 1, map[any]error{
		"declined": fmt.Errorf("wrapped: %w", runtime.Fail(ex.Atom("declined"))),
		"plain":    errors.New("no connection"),
		"raised":   ex.Raise(ex.Module("ArgumentError")),
		"snoozed":  runtime.Snooze(1),
	}[kind]
}

type tenantKey struct{}

type work = func(context.Context) (string, error)

func PutTenant(ctx context.Context, name string, work work) (string, error) {
	return work(context.WithValue(ctx, tenantKey{}, name))
}

func Within(ctx context.Context, name string, work any) (any, error) {
	if ex.IsList(work) {
		work = ex.Hd(work)
	}
	if !ex.IsFunction(work, 0) {
		return work, nil
	}
	value, err := ex.CallIn(context.WithValue(ctx, tenantKey{}, name), work)
	if err != nil {
		return err.Error(), nil
	}
	return value, nil
}

func Tenant(ctx context.Context) (string, error) {
	name, _ := ctx.Value(tenantKey{}).(string)
	return name, nil
}
"""
REFUSED = """// Package refused makes the exception.
package refused

import (
	"context"

	"jobs/internal/model"
)

func Exception(ctx context.Context, why string) (*model.Refused, error) {
	return &model.Refused{Message: why}, nil
}
"""


def written(folder):
    app = write_app(folder / "app", {"lib/shop.ex": SOURCE} | keeping("Shop.Store", "Shop.Refused"))
    project = convert(app, "go", folder / "go")
    write_app(project, {"internal/ports/shop_store/ports.go": STORE})
    write_app(project, {"internal/ports/shop_refused/ports.go": REFUSED})
    return app, convert(app, "go", project)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    _, project = written(tmp_path_factory.mktemp("typed"))
    assert_clean(project)
    return runner(project)


@pytest.mark.parametrize(
    ("kind", "read", "result"),
    [
        ("sent", "same", True),
        ("sent", "changed", ["new", ""]),
        (
            "sent",
            "fields",
            [0, "paid", "2030-01-02T03:04:05.000Z", "2030-01-02T03:04:05", "2030-01-02"],
        ),
        ("sent", "parent", ["rescued", "KeyError"]),
        ("sent", "lines", []),
        (
            "built",
            "fields",
            [None, "placed", "2030-01-02T02:04:05.000006Z", "2030-01-02T03:04:05.000006", None],
        ),
        ("built", "parent", "up"),
        ("built", "lines", [5, None]),
        ("empty", "fields", [None] * 5),
        ("none", "fields", ["rescued", "KeyError"]),
    ],
)
def test_a_model_loses_nothing_and_nil_is_not_zero(outcome, kind, read, result):
    assert outcome("shop.read", kind=kind, read=read) == {"outcome": "completed", "result": result}


def test_rows_that_a_port_did_not_load_are_not_taken_for_none(outcome):
    ended = outcome("shop.read", kind="empty", read="lines")
    assert ended["outcome"] == "not_ported" and "NotLoaded" in ended["reason"]


def test_an_enum_can_decide_the_outcome(outcome):
    assert outcome("shop.read", kind="discard", read="state")["outcome"] == "discarded"
    assert outcome("shop.read", kind="built", read="state")["outcome"] == "completed"


def test_a_redacted_field_stays_hidden(outcome):
    shown = outcome("shop.read", kind="sent", read="shown")["result"]
    assert "state: :paid" in shown and "hunter2" not in shown


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("wrong enum", "the field :state of a %Shop.Order{}"),
        ("wrong text", "the field :email of a %Shop.Order{}"),
        ("circular", "a %Shop.Order{} holds itself"),
    ],
)
def test_a_field_that_does_not_fit_fails_the_job_past_any_rescue(outcome, kind, source):
    ended = outcome("shop.read", kind=kind, read="fields")
    assert ended["outcome"] == "failed"
    assert source in ended["reason"] and "hunter2" not in ended["reason"]


@pytest.mark.parametrize(
    ("kind", "way", "ending"),
    [
        ("paid", "returned", 1),
        ("declined", "matched", "matched"),
        ("declined", "ignored", "went on"),
        ("declined", "required", ["rescued", "MatchError"]),
        ("declined", "returned", "failed: :declined"),
        ("plain", "matched", "matched"),
        ("raised", "matched", ["rescued", "ArgumentError"]),
        ("raised", "ignored", ["rescued", "ArgumentError"]),
        ("raised", "required", ["rescued", "ArgumentError"]),
        ("snoozed", "matched", "failed: the value of the port Shop.Store.pay/1 is"),
    ],
)
def test_a_returned_error_and_a_raised_one_stay_apart(outcome, kind, way, ending):
    ended = outcome("shop.pay", kind=kind, way=way)
    if "result" in ended:
        assert ended["result"] == ending
    else:
        assert f"{ended['outcome']}: {ended['reason']}".startswith(ending)


def test_an_exception_that_a_port_builds_can_be_raised(outcome):
    assert outcome("shop.refuse")["reason"] == "(Shop.Refused) no"


def test_a_closure_gets_the_context_that_its_port_gives_it(outcome):
    assert outcome("shop.tenants")["result"] == ["a", ["b", ""], "c", "d"]


def test_so_does_one_that_goes_to_a_port_which_takes_any_value(outcome):
    *results, raised = outcome("shop.within")["result"]
    assert results == ["a", "b", "c", "nothing", "e", "f", "g", [""]] and "inside" in raised


def test_a_result_that_after_overturns_is_not_kept(outcome):
    assert outcome("shop.overturned") == {"outcome": "completed"}


def test_args_are_checked_and_not_coerced(outcome):
    assert outcome("shop.count", count=7)["result"] == [7, 0]
    assert outcome("shop.count", count=7, note=None)["result"] == [7, None]
    assert 'no arg "count"' in outcome("shop.count")["reason"]
    for count in ("77", 77.0, None, 77 * 2**64):
        ended = outcome("shop.count", count=count)
        assert ended["outcome"] == "failed"
        assert 'the job\'s arg "count"' in ended["reason"] and "77" not in ended["reason"]


def test_what_written_code_names_stays_when_the_elixir_moves_on(tmp_path):
    app, project = written(tmp_path)
    replace_in(project / "internal/handlers/shop_read_handler.go", '"rescued"', '"mine"')
    other = """
    defmodule Other.Order do
      defstruct [:id]
    end
    defmodule Other.Read do
      use Oban.Worker
      def perform(_job), do: {:ok, Other.Store.get(%Other.Order{id: 1}) + 1}
    end
    """
    start, end = SOURCE.index("defmodule Shop.Read"), SOURCE.index("defmodule Shop.Tenants")
    emptied = "defmodule Shop.Read do\n  use Oban.Worker\n  def perform(_job), do: :ok\nend\n"
    write_app(app, {"lib/other.ex": other, "lib/shop.ex": SOURCE[:start] + emptied + SOURCE[end:]})
    convert(app, "go", project)
    assert_clean(project)
    outcome = runner(project)
    assert outcome("shop.read", kind="none", read="fields")["result"] == ["mine", "KeyError"]
    assert outcome("shop.read", kind="built", read="lines")["result"] == [5, None]
    assert outcome("shop.read", kind="wrong enum", read="lines")["outcome"] == "failed"

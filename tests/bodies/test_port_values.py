"""A port's value that would take a handler down the wrong branch fails the job, by name."""

import re

import pytest

from oban2ojs.passes.expectations import Step, expectations
from tests.bodies.translating import program
from tests.support.projects import convert, write_app
from tests.support.running import LANGUAGES, Project

APP = """
defmodule Shop.Order do
  defstruct [:id, :state]
end

defmodule Shop.Ship do
  use Oban.Worker

  def perform(%{args: %{"kind" => kind}}) do
    case Shop.Orders.fetch(kind) do
      {:ok, orders} -> {:ok, Enum.map(orders, &route/1)}
      {:error, %{reason: :gone}} -> {:cancel, :gone}
      _ -> {:ok, "other"}
    end
  rescue
    _ -> {:ok, "rescued"}
  end

  defp route(%Shop.Order{state: :paid}), do: "ship"
  defp route(%{"draft" => _}), do: "draft"
  defp route(_), do: "skip"
end

defmodule Shop.Load do
  use Oban.Worker

  def perform(%{args: %{"kind" => kind}}) do
    Shop.Orders.get!(kind)
    {:ok, "loaded"}
  end
end
"""
PAID = 'ex.NewStruct("Shop.Order", "state", ex.Atom("paid"))'
# What `fetch` returns, in Python and Go, and the job's result or what its failure says.
FETCHED = {
    "struct": ('Struct("Shop.Order", {Atom.state: Atom.paid})', PAID, ["ship"]),
    "nil": ("None", "nil", ["skip"]),
    "unrelated": ("{Atom.note: 1}", 'ex.NewMap(ex.Atom("note"), 1)', ["skip"]),
    "matched": ('{"draft": 1, "id": 1}', 'map[string]any{"draft": 1, "id": 1}', ["draft"]),
    "class": ("Row(1)", "struct{ ID int }{1}", "a plain map where a handler matches %Shop.Order{}"),
    "dict": ('{"state": "paid"}', 'map[string]any{"state": "paid"}', "a plain map"),
    "tuple": ('(1, "paid")', 'ex.Tuple{1, "paid"}', "where a handler matches %Shop.Order{}"),
    "object": ("object()", "struct{ id int }{1}", "where a handler matches %Shop.Order{}"),
    "partial": (
        'Struct("Shop.Order", {})',
        'ex.NewStruct("Shop.Order")',
        "without the field :state",
    ),
}
PYTHON = f"""from dataclasses import dataclass

from ..ex import Atom, Error, Ok, Struct, Unchecked, port


@dataclass
class Row:
    id: int


@port
def fetch(kind):
    rows = {{{", ".join(f'"{kind}": {row[0]}' for kind, row in FETCHED.items())}}}
    if kind == "strings":
        return Error({{"reason": Atom.gone}})
    if kind == "unchecked":
        return Unchecked(Ok([Row(1)]))
    return Ok([rows[kind]])


@port
def get_or_raise(kind):
    return {{"native": LookupError("no row"), "tuple": Error(Atom.no_row)}}.get(kind)
"""
GO = f"""package orders

import (
	"context"
	"errors"

	"jobs/internal/ex"
)

func Fetch(ctx context.Context, kind any) any {{
	rows := map[any]any{{{", ".join(f'"{kind}": {row[1]}' for kind, row in FETCHED.items())}}}
	switch kind {{
	case "strings":
		return ex.Error{{Reason: map[string]any{{"reason": ex.Atom("gone")}}}}
	case "unchecked":
		return ex.Unchecked{{Value: ex.Ok{{Value: []any{{rows["class"]}}}}}}
	}}
	return ex.Ok{{Value: []any{{rows[kind]}}}}
}}

func GetOrRaise(ctx context.Context, kind any) any {{
	return map[any]any{{"native": errors.New("no row"), "tuple": ex.Error{{Reason: 1}}}}[kind]
}}
"""


@pytest.fixture(scope="module", params=LANGUAGES)
def project(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ports")
    made = Project(write_app(folder / "app", {"lib/app.ex": APP}), request.param, folder / "out")
    ports = {
        "python": {"jobs/ports/shop_orders.py": PYTHON},
        "go": {"internal/ports/shop_orders/ports.go": GO},
    }
    write_app(made.folder, ports[request.param])
    convert(folder / "app", request.param, made.folder)
    return made


@pytest.mark.parametrize("kind", FETCHED)
def test_only_a_stand_in_for_a_matched_struct_fails(project, kind):
    ended, expected = project.run("shop.ship", {"kind": kind}), FETCHED[kind][2]
    if isinstance(expected, list):
        assert ended == {"outcome": "completed", "result": expected}
    else:
        assert ended["outcome"] == "failed"
        assert re.search(f"port Shop.Orders.fetch/1 .*{re.escape(expected)}", ended["reason"])


def test_string_keys_where_atoms_are_matched_fail(project):
    ended = project.run("shop.ship", {"kind": "strings"})
    assert ended["outcome"] == "failed"
    assert 'the key "reason" where a handler reads :reason' in ended["reason"]


def test_a_port_can_vouch_for_its_value(project):
    assert project.run("shop.ship", {"kind": "unchecked"})["result"] == ["skip"]


@pytest.mark.parametrize("kind", ["native", "tuple"])
def test_an_error_from_a_raising_function_fails(project, kind):
    ended = project.run("shop.load", {"kind": kind})
    assert ended["outcome"] == "failed"
    assert "port Shop.Orders.get!/1" in ended["reason"]
    assert project.run("shop.load", {"kind": "found"})["result"] == "loaded"


EACH, OK = Step("each"), Step("element", "ok", 1)


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("%A{} = P.get()", ()),
        ("with {:ok, a} <- P.get(), do: is_struct(a, A)", (OK,)),
        ("for %A{} = a <- P.get(), do: a", (EACH,)),
        ("P.get() |> Enum.reverse() |> List.first() |> own()", (EACH,)),
        ("Enum.each(P.get().rows, &own/1)", (Step("atom", "rows"), EACH)),
        ("own(P.get()[:a] || 1)", (Step("atom", "a"),)),
        ("{:ok, [a | _]} = wrapped()\nown(a)", ()),
        ("[1] |> Enum.map(fn _ -> P.get() end) |> Enum.any?(&match?(%A{}, &1))", ()),
    ],
)
def test_a_pattern_is_traced_back_to_its_port(code, path):
    helpers = "defp own(%A{}), do: 1\ndefp own(_), do: 2\ndefp wrapped, do: {:ok, [P.get()]}"
    (needs,) = expectations(program(f"def perform(_) do\n{code}\nend\n{helpers}")).values()
    assert [at for at in needs if any(need.name == "A" for need in needs[at])] == [path]

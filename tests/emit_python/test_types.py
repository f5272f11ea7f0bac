"""Typed handlers and ports: how they read, and that a type never changes an answer."""

import json
import re
import sys
import tarfile

import pytest

from tests.emit_python.printing import Printed, assert_clean
from tests.support.paths import ROOT
from tests.support.projects import convert, oban2ojs, run, write_app
from tests.support.running import Project

ELIXIR, CONFIG, HANDLER, PORTS = re.findall(
    r"(?s)```\w+\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8")
)
ORDERS = "jobs/ports/shop_orders.py"


def project_of(folder, source, ports, config=""):
    app = write_app(folder / "app", {"lib/app.ex": source, "oban2ojs.toml": config})
    made = Project(app, "python", folder / "out")
    write_app(made.folder, ports)
    return made


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return project_of(tmp_path_factory.mktemp("shop"), ELIXIR, {ORDERS: PORTS}, CONFIG)


def test_the_manual_shows_the_handler_and_its_ports_run(shop):
    assert HANDLER in (shop.folder / "jobs/handlers/shop_receipt.py").read_text()
    done = shop.cli("run", "shop.receipt", '{"order_id": 7}')
    assert done.stdout.startswith("Your order 7 to ada@shop.example, paid on 02 Jan\n")
    assert done.stdout.endswith('{"outcome": "completed"}\n')
    assert_clean(shop.folder)


def test_mypy_catches_a_port_of_the_wrong_type(shop):
    wrong = PORTS.replace("state=OrderState(state)", "state=OrderState(state).value")
    with shop.holding(ORDERS, wrong), pytest.raises(AssertionError, match='"state" to "Order"'):
        assert_clean(shop.folder)


@pytest.mark.parametrize(
    ("right", "wrong", "source"),
    [
        ("OrderState(state)", "state", "the field :state of a %Shop.Order{}"),
        ("email=email", "email=[email]", "the field :email of a %Shop.Order{}"),
        ("2, tzinfo=UTC)", "2)", "the field :paid_at of a %Shop.Order{}"),
        ("return Order(", "return dict(", "the port Shop.Orders.get!/1"),
        ("    return None", "    return False", "the port Shop.Orders.mail_receipt/3"),
    ],
)
def test_a_value_that_does_not_fit_fails_the_job_by_its_source(shop, right, wrong, source):
    with shop.holding(ORDERS, PORTS.replace(right, wrong)):
        ended = shop.run("shop.receipt", {"order_id": 7})
    assert (ended["outcome"], source in ended["reason"]) == ("failed", True), ended
    assert "ada@" not in ended["reason"]


def test_a_field_that_nobody_reads_fails_nothing(shop):
    with shop.holding(ORDERS, PORTS.replace("id=id", "id=str(id)")):
        assert shop.run("shop.receipt", {"order_id": 7})["outcome"] == "completed"


@pytest.mark.parametrize("args", [{"order_id": "7"}, {"order_id": True}, {"order_id": 7.0}, {}])
def test_args_are_never_coerced(shop, args):
    ended = shop.run("shop.receipt", args)
    assert (ended["outcome"], 'arg "order_id"' in ended["reason"]) == ("failed", True), ended


PEOPLE = """
defmodule Club.Team do
  use Ecto.Schema
  schema "teams" do
    field :name, :string
  end
end

defmodule Club.Member do
  use Ecto.Schema
  schema "members" do
    field :name, :string
    field :items, {:array, :integer}
    field :from, :utc_datetime_usec
    belongs_to :team, Club.Team
  end
end

defmodule Club.Repo do
  use Ecto.Repo, otp_app: :club
end

defmodule Club.Greet do
  use Oban.Worker

  def perform(%{args: %{"id" => id}}) do
    member = Club.Repo.get!(Club.Member, id)
    {:ok, [member.name, member.items, Club.Clock.echo(member.from), member.team.name]}
  rescue
    KeyError -> {:ok, "no team"}
  end
end

defmodule Club.Count do
  use Oban.Worker
  def perform(%{args: %{"id" => id}}), do: {:ok, Club.Repo.get!(Club.Team, id).name}
end

defmodule Club.Tag do
  use Oban.Worker

  def perform(%{args: %{"twice" => true}}), do: {:ok, Club.Clock.tags(a: 1, a: 2)}
  def perform(_job), do: {:ok, Club.Clock.tags(b: 1, a: 2)}
end
"""
KEPT = '[functions]\nport = ["Club.Repo", "Club.Teams"]\n'
REPO = """
from datetime import UTC, datetime

from ..ex import Struct, port
from ..models import Member, Team


@port
def get_or_raise(kind, id):
    if id == "other":
        return Member(name="Ada")
    assert kind is Member
    teams = {"loaded": Team(name="Red"), "unloaded": Struct("Ecto.Association.NotLoaded", {})}
    at = datetime(2030, 1, 2, tzinfo=UTC)
    return Member(name="Ada", items_=[1], from_=at, team=teams.get(id))
"""
CLOCK = """
from datetime import datetime

from ..ex import port


@port
def echo(at):
    assert isinstance(at, datetime)
    return at


@port
def tags(**given):
    return list(given)
"""


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    ports = {"jobs/ports/club_repo.py": REPO, "jobs/ports/club_clock.py": CLOCK}
    return project_of(tmp_path_factory.mktemp("club"), PEOPLE, ports, KEPT)


def test_awkward_fields_are_read_and_a_time_keeps_its_precision(club):
    result = club.run("club.greet", {"id": "loaded"})["result"]
    assert result == ["Ada", [1], "2030-01-02T00:00:00.000000Z", "Red"]


@pytest.mark.parametrize("team", ["unloaded", "nil"])
def test_a_missing_association_raises_as_in_elixir(club, team):
    assert club.run("club.greet", {"id": team})["result"] == "no team"


def test_a_repo_must_give_the_schema_that_it_was_asked_for(club):
    assert "checked" not in (club.folder / "jobs/handlers/club_count.py").read_text()
    ended = club.run("club.count", {"id": "other"})
    assert (
        "Club.Repo.get!/2 has a %Club.Member{} where its type has %Club.Team{}" in ended["reason"]
    )


def test_keyword_arguments_keep_their_order_and_lose_no_key(club):
    assert club.run("club.tag")["result"] == ["b", "a"]
    assert club.run("club.tag", {"twice": True})["outcome"] == "not_ported"
    with club.holding(
        "jobs/ports/club_clock.py", CLOCK.replace("**given", "given").replace("list(", "len(")
    ):
        assert club.run("club.tag", {"twice": True})["result"] == 2


def test_a_class_that_written_code_names_outlives_its_elixir(tmp_path):
    shop = project_of(
        tmp_path, ELIXIR, {"jobs/mine.py": "from .models import Order\n\nBLANK = Order()\n"}, CONFIG
    )
    worker = "defmodule Shop.Receipt do\nuse Oban.Worker\ndef perform(_), do: :ok\nend\n"
    write_app(tmp_path / "app", {"lib/app.ex": worker})
    convert(tmp_path / "app", "python", shop.folder)
    models = (shop.folder / "jobs/models.py").read_text()
    assert re.findall(r"class (\w+)", models) == ["OrderState", "Order"]
    assert_clean(shop.folder)


def test_a_with_becomes_early_returns(tmp_path):
    source = """
    defmodule Deep do
      use Oban.Worker
      def perform(_job) do
        with {:ok, a} <- Dep.a(), true <- a > 1, {:ok, b} <- Dep.b(a), [c] <- Dep.c(b) do
          {:ok, c}
        else
          {:error, reason} -> {:cancel, reason}
          _ -> {:snooze, 5}
        end
      end
    end
    """
    deep = project_of(tmp_path, source, {})
    lines = (deep.folder / "jobs/handlers/deep.py").read_text().splitlines()
    assert [line for line in lines if line.startswith("    return Ok(")]
    assert_clean(deep.folder)


OLDER_HANDLER = """
from ..ex import Atom, Ok, Struct, field, keywords
from ..ports import shop_orders as orders


def perform(job):
    assert orders.mark_paid(1) is Atom.ok
    order = Struct("Shop.Order", dict(keywords(name="Ada", cents="many")))
    state = field(orders.get(1), "state")
    return Ok([order.name, field(order, "name"), field(order, "cents"), state])
"""


def test_code_from_before_types_reads_structs_as_it_did(tmp_path):
    with tarfile.open(ROOT / "tests/workspace/released-0.1.0.tar.xz") as archive:
        write_app(
            tmp_path, {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}
        )
    schema, project = tmp_path / "shop/lib/shop/order.ex", tmp_path / "python"
    schema.write_text(
        re.sub(r'(schema "orders" do)', r"\1\nfield :name, :string", schema.read_text())
    )
    write_app(project, {"shop_jobs/handlers/shop_workers_sweep.py": OLDER_HANDLER})
    newer = 'use Oban.Worker\ndef perform(_), do: {:ok, %Shop.Order{name: "Bo"}.name}'
    write_app(tmp_path, {"shop/lib/newer.ex": f"defmodule Newer do\n{newer}\nend\n"})
    for _ in range(2):
        oban2ojs("convert", tmp_path / "shop", "--target", "python", "--out", project)
        command = (sys.executable, "-m", "shop_jobs", "run", "shop.workers.sweep", "{}")
        last = run(*command, cwd=project).stdout.splitlines()[-1]
        assert json.loads(last)["result"] == ["Shop.Order", "Ada", "many", "paid"]
    assert "    name_: str | None" in (project / "shop_jobs/models.py").read_text()


def test_an_exception_of_the_application_is_caught_by_its_class(tmp_path):
    source = """
    defmodule Gone do
      use Oban.Worker
      def perform(%{args: %{"how" => how}}) do
        Dep.find(how)
      rescue
        Ecto.NoResultsError -> {:cancel, :gone}
      end
    end
    """
    ports = """
from ..ex import error, module, port
from ..models import NoResultsError


@port
def find(how):
    by_name = error(module("Ecto.NoResultsError"))
    raise {"class": NoResultsError("no row"), "name": by_name}.get(how, error(module("Ecto.Other")))
"""
    gone = project_of(tmp_path, source, {"jobs/ports/dep.py": ports})
    assert "except NoResultsError:" in (gone.folder / "jobs/handlers/gone.py").read_text()
    ends = [gone.run("gone", {"how": how})["outcome"] for how in ("class", "name", "other")]
    assert ends == ["cancelled", "cancelled", "failed"]


def test_a_map_pattern_on_a_union_tests_for_the_class(tmp_path):
    worker = """
    defmodule Club.Rename do
      use Oban.Worker

      def perform(%{args: %{"how" => how}}) do
        with %{name: name} when is_binary(name) <- Club.Teams.find(how),
             %{name: "Red"} <- Club.Teams.find(name) do
          {:ok, name}
        else
          {:error, reason} when is_binary(reason) -> {:cancel, reason}
          nil -> {:cancel, "none"}
          _ -> {:cancel, "other"}
        end
      end
    end

    defmodule Club.Teams do
      @spec find(term) :: %Club.Team{} | {:error, term} | nil
      def find(how), do: Dep.find(how)
    end
    """
    ports = """
from ..ex import Error, port
from ..models import Team


@port
def find(how):
    return {"gone": Error("gone"), "nil": None, "blank": Team()}.get(how, Team(name=how))
"""
    club = project_of(tmp_path, PEOPLE + worker, {"jobs/ports/club_teams.py": ports}, KEPT)
    handler = (club.folder / "jobs/handlers/club_rename.py").read_text()
    assert "not isinstance(team, Team) or team.name is None" in handler
    assert "ex." not in handler.replace("club.ex", "")
    assert club.run("club.rename", {"how": "Red"})["result"] == "Red"
    ends = [club.run("club.rename", {"how": how}) for how in ("gone", "nil", "blank", "Blue")]
    assert [json.loads(one["reason"]) for one in ends] == ["gone", "none", "other", "other"]


def test_a_changed_record_keeps_its_class_and_a_log_hides_what_is_redacted(tmp_path):
    source = """
    defmodule Login do
      use Ecto.Schema
      schema "logins" do
        field :user, :string
        field :password, :string, redact: true
      end
    end

    defmodule Tally do
      use Oban.Worker
      require Logger

      def perform(_job) do
        login = %Login{user: "ada", password: "hunter2"}
        Logger.error("on #{~D[2030-01-02]}: #{inspect({:error, [%{login | user: "bo"}]})}")
        totals = add(add(%{seen: 0, sum: 0}, 2), 3)
        {:ok, [totals.seen, totals.sum]}
      end

      defp add(totals, n), do: Map.put(%{totals | seen: totals.seen + 1}, :sum, totals.sum + n)
    end
    """
    tally = project_of(tmp_path, source, {})
    handler = (tally.folder / "jobs/handlers/tally.py").read_text()
    assert "totals.replace(seen=totals.seen + 1)" in handler and "!r}" in handler
    done = tally.cli("run", "tally", "{}")
    assert json.loads(done.stdout.splitlines()[-1])["result"] == [2, 5]
    logged = done.stdout + done.stderr
    assert "on 2030-01-02: Error([#Login<" in logged and '"bo"' in logged
    assert "hunter2" not in logged
    assert_clean(tally.folder)


def test_a_jobs_changeset_matches_as_the_changesets_of_ports_do(tmp_path):
    body = """
  def perform(%{args: %{"from" => from}}) do
    made = if from == "port", do: Demo.Forms.check(), else: new(%{}, priority: from)

    case made do
      %Ecto.Changeset{valid?: true} = changeset -> {:ok, changeset.changes.worker}
      %Ecto.Changeset{errors: errors} -> {:cancel, Keyword.keys(errors)}
    end
  end
"""
    printed = Printed(tmp_path, body)
    port = "from ..ex import Atom, port\nfrom ..models import Changeset\n\n\n@port\ndef check():\n"
    port += '    return Changeset(is_valid=False, errors=[(Atom.email, "is taken")])\n'
    assert_clean(printed.project)
    write_app(printed.project, {"jobs/ports/demo_forms.py": port})

    assert printed.run({"from": 1})["outcome"] == "completed"
    assert printed.run({"from": 99})["reason"] == "[:priority]"
    assert printed.run({"from": "port"})["reason"] == "[:email]"

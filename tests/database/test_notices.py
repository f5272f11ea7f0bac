"""`Oban.Notifier.notify` reaches whoever listens on the application's database."""

import base64
import gzip
import json

import pytest

from oban2ojs.pipeline import analyse
from tests.database.harness import LANGUAGES, Application, refusal
from tests.database.runners import with_ecto
from tests.database.server import connect, database
from tests.support.projects import run, write_app
from tests.support.running import Project

WORKER = """
defmodule Shop.Tell do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"id" => id}}) do
    Shop.Repo.transaction(fn ->
      Oban.Notifier.notify(:gossip, %{lost: id})
      Shop.Repo.rollback(:never_mind)
    end)

    long = String.duplicate("a", 9000)
    Oban.Notifier.notify(Oban, :gossip, [%{done: {id, :é}}, %{"long" => long}])
  end
end
"""
FILES = Application({"lib/tell.ex": WORKER}, "").all_files
SENT = [{"done": [7, "é"]}, {"long": "a" * 9000}]


def heard(language, postgres, folder):
    project = Project(write_app(folder / "app", FILES), language, folder / "jobs")
    with database(postgres, "SELECT") as url, connect(url) as listener:
        listener.execute('LISTEN "public.oban_gossip"')
        project.run("shop.tell", {"id": 7}, env={"DATABASE_URL": url})
        return [one.payload for one in listener.notifies(timeout=5, stop_after=len(SENT))]


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_payload_arrives_unless_its_transaction_rolls_back(language, postgres, tmp_path):
    payloads = heard(language, postgres, tmp_path)
    assert [json.loads(gzip.decompress(base64.b64decode(one))) for one in payloads] == SENT


@pytest.mark.live
@pytest.mark.parametrize("language", LANGUAGES)
def test_real_oban_reads_them(language, postgres, tmp_path):
    env = with_ecto("ERL_LIBS")
    script = "System.argv() |> Enum.map(&Oban.Notifier.decode/1) |> Jason.encode!() |> IO.puts()"
    decoded = run("elixir", "-e", script, "--", *heard(language, postgres, tmp_path), env=env)
    assert json.loads(decoded.stdout) == SENT


def test_another_notifier_keeps_it_in_elixir(tmp_path):
    config = FILES["config/config.exs"].replace("queues:", "notifier: Oban.Notifiers.PG, queues:")
    analysis = analyse(write_app(tmp_path, FILES | {"config/config.exs": config}))
    assert "Oban.Notifier.notify/3" in refusal(analysis, "Shop.Tell")

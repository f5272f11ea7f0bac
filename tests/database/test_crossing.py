"""Records and changesets that pass between a project and its application behave as in Ecto."""

import secrets
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from tests.bridge.console import Console
from tests.calls.lab import free_port, is_listening
from tests.database.harness import LANGUAGES, Suite, read_cases, refusal
from tests.database.runners import DRIVERS, generated_runner, with_ecto
from tests.database.test_changesets import APP as SHOP
from tests.scenarios.harness import until
from tests.support.projects import oban2ojs

PORTS = """defmodule Shop.Ports do
  import Ecto.Changeset
  alias Shop.{Item, Maker, Part, Repo}

  def get(id), do: Repo.get!(Item, id)
  def get_or_new(id), do: if(id, do: get(id), else: %Item{})
  def with_parts(id), do: Repo.preload(get(id), :parts)
  def part(id), do: Repo.get!(Part, id)
  def archived, do: Repo.get!({"old_makers", Maker}, 1, prefix: "archive")
  def same_as_stored?(item), do: item == with_parts(item.id)
  def rename(item, name), do: item |> change(name: name) |> Repo.update()
  def state(record), do: Ecto.get_meta(record, :state)
  def write(%Item{} = item), do: Repo.insert(item)
  def write(changeset), do: Repo.insert_or_update(changeset, stale_error_field: :version)
  def as_ectos?(changeset), do: changeset == change(%Item{}, count: 2)
  def recast(changeset, params), do: changeset |> cast(params, [:name, :state]) |> cast_embed(:home)
  def refused, do: %Item{} |> Item.changeset(%{count: "x", home: %{floor: 12}}) |> Repo.insert()
  def started(id), do: get(id) |> change(name: "Desk") |> optimistic_lock(:version)
end
"""
ARCHIVE = (
    "CREATE SCHEMA archive; CREATE TABLE archive.old_makers (id bigint PRIMARY KEY, name text);"
)
APP = replace(
    SHOP,
    files=SHOP.files
    | {"lib/ports.ex": PORTS, "oban2ojs.toml": '[functions]\nport = ["Shop.Ports"]\n'},
    ddl=SHOP.ddl + ARCHIVE,
    seed=f"{SHOP.seed}INSERT INTO archive.old_makers VALUES (1, 'Gone');",
    prelude=f"{SHOP.prelude}\nalias Shop.Ports",
)
CASES = read_cases(Path(__file__).with_name("crossing.txt"))
SUITE = Suite(None, APP, CASES)


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return SUITE.analysis(tmp_path_factory.mktemp("crossing"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_ectos_calls_leave_elixir_only_where_they_are_exact(case, analysis):
    if case.refused:
        assert case.refused in refusal(analysis, case.module)
    else:
        ports = analysis.survey.program.workers[case.module].ports
        assert all(port.startswith("Shop.Ports.") for port in ports), refusal(analysis, case.module)


@pytest.mark.live
@pytest.mark.parametrize("language", LANGUAGES)
def test_both_sides_together_give_ectos_answers(language, analysis, postgres, tmp_path):
    expected = [text for text, _ in SUITE.on_ecto(postgres, tmp_path).values()]
    cases = [case for case in CASES if not case.refused]
    port = free_port()
    calls = {"OJS_CALLS_ADDRESS": f"127.0.0.1:{port}", "OJS_CALLS_TOKEN": secrets.token_hex(24)}
    runner = generated_runner(analysis, language, tmp_path / language)
    oban2ojs("convert", analysis.path, "--target", "elixir")

    with ExitStack() as stack:

        def start_application(url):
            env = with_ecto(APP.libraries) | calls | {"DATABASE_URL": url}
            command = ["elixir", DRIVERS / "listener.exs"]
            stack.callback(Console(command, analysis.path, env, tmp_path / "elixir.log").kill)
            until(lambda: is_listening(port))
            return calls

        requests = [(case, {"type": case.job_type}) for case in cases]
        found = runner.answers(postgres, APP, requests, beside=start_application)
    for case, wanted, (given, trace) in zip(cases, expected, found, strict=True):
        assert given == wanted, f"{case}\n{trace}"

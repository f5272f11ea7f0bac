"""The harness sees what it should, on cases that need no translated query."""

import pytest

from tests.database.answers import answer
from tests.database.harness import LANGUAGES, Application, Case, Suite

FIXED = "0b0e3c1e-7d5a-4f43-9d0c-6c1d5e2f7a11"
APP = Application(
    {
        "lib/shop.ex": """
defmodule Shop.Note do
  use Ecto.Schema

  @primary_key {:id, :binary_id, autogenerate: true}
  schema "notes" do
    field :price, :decimal
    field :seen_at, :utc_datetime_usec
    timestamps()
  end
end

defmodule Shop.Mail do
  use Oban.Worker
  def perform(%{args: %{"to" => to}}), do: {:error, {:bounced, to}}
end
"""
    },
    ddl="""create table notes (
        id uuid primary key, price numeric, seen_at timestamp,
        inserted_at timestamp(0), updated_at timestamp(0))""",
    seed=f"insert into notes values ('{FIXED}', 1.5, null, '2020-01-01', '2020-01-01')",
)
PLAIN = Suite(
    "harness",
    APP,
    [
        Case('{1, 1.0, "é", <<255>>, [nil, :a], %{"n" => args["n"], a: ~D[2020-01-02]}}', {"n": 2}),
        Case("{DateTime.utc_now(), DateTime.add(DateTime.utc_now(), -7200), Date.utc_today()}"),
        Case('raise ArgumentError, "no"', message=True),
        Case("throw({:up, 1})"),
        Case("Shop.Mail", {"to": "a"}),
        Case("Oban.insert!(Shop.Mail.new(%{to: 1.5}, schedule_in: 60))\n:sent"),
        Case("Oban.insert!(Shop.Mail.new(%{to: nil}))\n:sent"),
        Case("GenServer.call(Shop.Cache, :all)", refused="GenServer.call"),
    ],
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_values_failures_and_jobs_read_the_same_in_every_language(language, postgres, tmp_path):
    report = PLAIN.compare(language, postgres, tmp_path)
    report.check()
    assert report.same == len(PLAIN.cases)


@pytest.mark.live
def test_the_recording_is_what_ecto_gives(postgres, tmp_path):
    PLAIN.check_recording(postgres, tmp_path)


@pytest.mark.live
def test_each_case_starts_from_the_seed_and_shows_what_it_changed(postgres, tmp_path):
    change = "Ecto.Changeset.change(Repo.one(Shop.Note), price: Decimal.new(2))"
    expected = {
        "Repo.insert!(%Shop.Note{seen_at: DateTime.utc_now()}).id": (
            '"<uuid4#1>" | inserted notes (id="<uuid4#1>", seen_at="<nowT.f>", '
            'inserted_at="<nowT>", updated_at="<nowT>")'
        ),
        f"Repo.update!({change}).updated_at": (
            f'~N[<now>/0] | updated notes (id="{FIXED}") to (price=2, updated_at="<nowT>")'
        ),
        'Repo.query!("update notes set price = 1.50").num_rows': (
            f'1 | updated notes (id="{FIXED}") to (price=1.50)'
        ),
        "Repo.delete_all(Shop.Note)": f'{{1, nil}} | deleted notes (id="{FIXED}")',
        'Repo.query!("select 1 / 0")': "raised Postgrex.Error :division_by_zero",
        "Repo.all(from n in Shop.Note, select: nothing)": "does not compile",
    }
    found = Suite(None, APP, map(Case, expected)).on_ecto(postgres, tmp_path)
    assert [text for text, _ in found.values()] == list(expected.values())


def test_only_what_comes_from_the_clock_or_from_chance_is_hidden():
    def shown(*changes):
        now = 1_900_000_000  # 2030-03-17 17:46:40
        return answer({"stopped": "x"}, changes, given=FIXED, started=now, ended=now + 0.2)[4:]

    new = FIXED.replace("0b0e", "ffff")
    assert shown(f"a {new} {FIXED}", f"b {new}") == f"a <uuid4#1> {FIXED} | b <uuid4#1>"
    assert shown("2030-03-17T17:46:40", "2030-03-16T17:46:40.1") == "<now-1dT.f> | <nowT>"
    assert shown("2030-03-17T17:47:25 2030-03-15") == "<now+45sT> <today-2>"
    assert shown("2024-03-17T17:46:40.10") == "2024-03-17T17:46:40.10"

"""Writes and preloads that cannot be exact are refused at conversion."""

import pytest

from tests.database.harness import Application, Case, Suite, refusal

SCHEMAS = """
defmodule Shop.Card do
  use Ecto.Schema

  schema "cards" do
    field :number, Shop.Encrypted
    belongs_to :user, Shop.User
  end
end

defmodule Shop.User do
  use Ecto.Schema

  schema "users" do
    has_many :cards, Shop.Card
    has_many :owners, through: [:cards, :user]
  end
end

defmodule Shop.Order do
  use Ecto.Schema

  schema "orders" do
    field :code, :string, autogenerate: {Shop.Codes, :next, []}
    has_many :users, Shop.User, preload_order: {Shop.Codes, :order, []}, on_delete: :delete_all
  end
end

defmodule Shop.Files do
  def json(path), do: path |> File.read!() |> Jason.decode!()
end

defmodule Shop.Place do
  use Ecto.Schema

  schema "places" do
    embeds_one :note, Note do
      timestamps()
    end
  end
end
"""
REFUSED = {
    "Repo.insert(%Shop.Card{})": "the field `number` of Shop.Card",
    "Repo.insert(%Shop.User{cards: [%Shop.Card{}]})": "the field `number` of Shop.Card",
    "Repo.insert_all(Shop.Card, [%{user_id: 1}])": "the field `number` of Shop.Card",
    "Repo.preload(%Shop.User{id: 1}, :cards)": "the field `number` of Shop.Card",
    "Repo.preload(%Shop.User{id: 1}, :owners)": "the field `number` of Shop.Card",
    "Repo.reload(%Shop.Card{id: 1})": "the field `number` of Shop.Card",
    "Repo.insert(%Shop.Order{})": "the function that generates the field `code`",
    "Repo.preload(%Shop.Order{id: 1}, :users)": "the association `users`",
    "Repo.delete(%Shop.Order{id: 1})": "the association `users`",
    "Repo.insert(%Shop.User{}, tenant: 1)": "the option `tenant`",
    'Repo.insert(%Shop.User{}, args["options"])': "options of Repo.insert",
    'Repo.insert(%Shop.User{}, on_conflict: args["how"])': "a computed `on_conflict`",
    "Repo.insert(%Shop.User{}, on_conflict: [set: [id: dynamic([u], u.id)]])": "a query inside",
    "Repo.insert_all(Shop.User, from(u in Shop.User, select: %{id: u.id}))": "Repo.insert_all",
    "Repo.insert_all(Shop.User, [%{id: from(u in Shop.User, select: u.id)}])": "Repo.insert_all",
    'Repo.insert_all(args["table"], [])': "a computed table",
    'Repo.preload(%Shop.User{}, Enum.map(args["names"], &String.to_atom/1))': "a preload that",
    "Repo.preload(%Shop.Card{}, user: fn _ids -> [] end)": "a preload that",
}
TRANSLATED = [
    "Repo.insert(%Shop.User{})",
    "Repo.delete(%Shop.Card{id: 1})",
    "Repo.preload(%Shop.Card{user_id: 1}, :user)",
]
NOT_IN_OLDER_ECTO = {
    "Repo.delete(%Shop.User{id: 1}, allow_stale: true)": "the option `allow_stale`",
    "Repo.delete(%Shop.User{id: 1}, returning: true)": "the option `returning`",
    "Repo.insert(%Shop.Place{})": "the embed Shop.Place.Note",
}


def _reasons(folder, codes, ecto):
    lock = f'%{{"ecto": {{:hex, :ecto, "{ecto}"}}}}'
    app = Application({"lib/schemas.ex": SCHEMAS, "mix.lock": lock}, ddl="")
    analysis = Suite(None, app, map(Case, codes)).analysis(folder)
    return {code: refusal(analysis, Case(code).module) for code in codes}


@pytest.fixture(scope="module")
def reasons(tmp_path_factory):
    codes = [*REFUSED, *TRANSLATED, *NOT_IN_OLDER_ECTO]
    return _reasons(tmp_path_factory.mktemp("current"), codes, "3.13.6")


@pytest.mark.parametrize("code", REFUSED)
def test_the_reason_names_what_is_not_exact(reasons, code):
    assert REFUSED[code] in reasons[code]


@pytest.mark.parametrize("code", [*TRANSLATED, *NOT_IN_OLDER_ECTO])
def test_a_call_that_does_not_meet_it_is_translated(reasons, code):
    assert reasons[code] == ""


def test_json_from_elixir_holds_no_record(tmp_path):
    code = 'Repo.insert(%Shop.User{cards: Shop.Files.json("cards")})'
    assert _reasons(tmp_path, [code], "3.13.6")[code].startswith(
        "with_elixir; Shop.Files.json/1; It has File.read!/1"
    )


def test_what_an_older_ecto_does_differently_is_refused(tmp_path):
    for code, reason in _reasons(tmp_path, list(NOT_IN_OLDER_ECTO), "3.6.2").items():
        assert NOT_IN_OLDER_ECTO[code] in reason

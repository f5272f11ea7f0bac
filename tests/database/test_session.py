"""Plain SQL, transactions and Multi give real Ecto's answers."""

from pathlib import Path

import pytest

from tests.database.harness import LANGUAGES, Application, Suite, read_cases

FOLDER = Path(__file__).parent / "session"
BANK = """
defmodule Shop.Account do
  use Ecto.Schema

  schema "accounts" do
    field :name, :string
    field :balance, :integer
  end
end

defmodule Shop.Mail do
  use Oban.Worker
  def perform(_job), do: :ok
end

defmodule Shop.Bank do
  def add(id, amount) do
    sql = "update accounts set balance = balance + $2 where id = $1 returning balance"
    [[balance]] = Shop.Repo.query!(sql, [id, amount]).rows
    balance
  end

  def pay(_repo, %{id: id}, amount), do: {:ok, add(id, amount)}

  def mail(to) do
    Oban.insert!(Shop.Mail.new(%{to: to}))
    :sent
  end
end
"""
TABLES = """
CREATE TYPE mood AS ENUM ('open', 'shut');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE accounts (
    id bigserial PRIMARY KEY, name text NOT NULL UNIQUE, balance int CHECK (balance >= 0));
CREATE TABLE entries (id bigserial PRIMARY KEY, account_id bigint REFERENCES accounts);
CREATE TABLE promises (
    id bigserial PRIMARY KEY, account_id bigint REFERENCES accounts INITIALLY DEFERRED);
"""
SHOP = Application(
    {"lib/bank.ex": BANK},
    ddl=TABLES,
    seed="INSERT INTO accounts (name, balance) VALUES ('Ada', 200), ('Bo', 100)",
    prelude="import Ecto.Query\nimport Shop.Bank\nalias Ecto.Multi\nalias Shop.{Account, Repo}",
)
CASES = [case for path in sorted(FOLDER.glob("*.txt")) for case in read_cases(path)]
SUITE = Suite("session", SHOP, CASES)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_case_gives_ecto_s_answer(language, postgres, tmp_path):
    SUITE.compare(language, postgres, tmp_path).check()


@pytest.mark.live
def test_the_recording_is_ecto_s(postgres, tmp_path):
    SUITE.check_recording(postgres, tmp_path)

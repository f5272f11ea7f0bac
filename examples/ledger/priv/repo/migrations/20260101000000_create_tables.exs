defmodule Ledger.Repo.Migrations.CreateTables do
  use Ecto.Migration

  def change do
    Oban.Migration.up()

    create table(:accounts) do
      add(:tenant, :text, null: false)
      add(:name, :text, null: false)
      add(:balance, :decimal, null: false)
      add(:state, :text, null: false)
    end

    create table(:entries) do
      add(:tenant, :text, null: false)
      add(:account_id, references(:accounts), null: false)
      add(:amount, :decimal)
      add(:memo, :text, null: false)
    end

    create(unique_index(:entries, [:account_id, :memo]))
  end
end

defmodule Shop.Repo.Migrations.CreateTables do
  use Ecto.Migration

  def up do
    create table(:orders) do
      add(:email, :text)
      add(:cents, :integer, null: false)
      add(:state, :text, null: false)
      timestamps(type: :utc_datetime)
    end

    Oban.Migration.up()
  end

  def down do
    Oban.Migration.down()
    drop(table(:orders))
  end
end

defmodule Shop.Workers.Sweep do
  @moduledoc "Deletes carts that nobody came back to."
  use Oban.Worker, queue: :housekeeping, max_attempts: 3, priority: 9

  import Ecto.Query

  @impl Oban.Worker
  def perform(_job) do
    days = Application.get_env(:shop, :cart_lifetime_days, 30)
    cutoff = DateTime.add(DateTime.utc_now(), -days, :day)

    {deleted, _} =
      from(o in Shop.Order, where: o.state == "cart" and o.updated_at < ^cutoff)
      |> Shop.Repo.delete_all()

    {:ok, deleted}
  end
end

defmodule Trap.SmokeTest do
  use Oban.Worker
  def perform(job), do: {:ok, if(Trap.Windows.open?(job.args) == true, do: "open", else: "shut")}
end

defmodule Trap.Windows do
  use Oban.Worker
  def perform(_job), do: {:ok, "windows"}
  def open?(args), do: args["open"]
end

defmodule Trap.HTTPJob do
  use Oban.Worker
  def perform(_job), do: :ok
end

defmodule Trap.HttpJob do
  use Oban.Worker
  def perform(_job), do: :ok
end

defmodule Trap.Ports do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"orders" => orders}}) do
    Shop.Orders.get(orders)
    Shop.Orders.get(orders, :all)
    Shop.Orders.get!(orders)
    Billing.Orders.get(orders)
    Aux.run()
    Internal.run()
    Main.init()
    Shop.Type.func()
    Shop.Ex.go(orders)
    :os.cmd(orders)
  end
end

defmodule Trap.Hole do
  use Oban.Worker

  def perform(%Oban.Job{args: %{"wait" => wait}}) do
    if wait do
      message =
        receive do
          message -> message
        end

      {:ok, message}
    else
      :ok
    end
  rescue
    _ -> :ok
  end
end

defmodule Trap.Settings do
  use Oban.Worker
  def perform(_job), do: {:ok, Application.get_env(:trap, :page_size)}
end

defmodule Trap.Mail do
  use Oban.Worker
  import Ecto.Query

  def perform(%Oban.Job{args: %{"id" => id}}) do
    case Shop.Repo.one(from(o in Shop.Order, where: o.id == ^id)) do
      nil -> {:cancel, :gone}
      %{email: email} -> Shop.Mailer.deliver(email, id)
    end
  end
end

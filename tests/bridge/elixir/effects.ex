defmodule Shop.Effects do
  def runner, do: "oban"

  def record(text), do: File.write!(System.fetch_env!("EFFECTS"), "oban #{text}\n", [:append])
end

defmodule Shop.Payments do
  def charge(order_id, _cents) do
    {Shop.Effects.record("charge #{order_id}"), "charge-#{order_id}"}
  end
end

defmodule Shop.Mailer do
  def receipt(_email, order_id), do: {Shop.Effects.record("receipt #{order_id}"), "sent"}
  def deliver(_email, subject), do: {Shop.Effects.record("mail #{subject}"), "sent"}
end

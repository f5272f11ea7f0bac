defmodule W do
  use Oban.Worker, queue: Application.compile_env(:app, [:jobs, :queue], :a)
  def perform(_), do: :ok
  def start, do: [{Oban, Keyword.put(Application.fetch_env!(:app, Oban), :name, Main)}]
end

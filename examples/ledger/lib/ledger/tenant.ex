defmodule Ledger.Tenant do
  @moduledoc "The tenant for whom the calling process works."

  def put(name), do: Process.put(__MODULE__, name)
  def current, do: Process.get(__MODULE__) || raise("no tenant is set")
end

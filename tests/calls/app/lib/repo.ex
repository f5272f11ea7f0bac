defmodule Lab.Repo do
  @moduledoc "Notes its writes when their transaction commits, and says when the process dies."

  def transaction(closure) do
    Process.put(:writes, [])
    owner = self()
    watcher = spawn(fn -> watch(owner) end)
    tag = make_ref()
    Process.put(:transaction, tag)

    try do
      value = closure.()
      Lab.note("committed #{Enum.join(Process.get(:writes), " ")}")
      {:ok, value}
    catch
      {^tag, reason} -> Lab.note("rolled back") && {:error, reason}
    after
      Process.exit(watcher, :kill)
    end
  end

  def insert(row), do: Process.put(:writes, Process.get(:writes) ++ [row]) && :ok
  def rollback(reason), do: throw({Process.get(:transaction), reason})
  def all(query), do: Oban.Repo.all(nil, query)

  defp watch(owner) do
    Process.monitor(owner)
    receive do: ({:DOWN, _, _, _, reason} -> Lab.note("died: #{inspect(reason)}"))
  end
end

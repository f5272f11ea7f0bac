defmodule MyApp.OJS.Calls.Listener do
  @moduledoc """
  Accepts connections, and keeps their number within bounds.

  When Oban stops, attempts that are under way get the time that its own jobs get.
  """

  use GenServer

  alias MyApp.OJS.Calls
  alias MyApp.OJS.Calls.{Connection, Offers, Socket}

  # Connections that have not proved themselves. One more pushes the oldest out.
  @most_strangers 128
  # Room for the connections that run no job, which a running job may need.
  @spare 64

  def child_spec({_endpoint, grace} = options) do
    # Temporary, so that a crash does not count towards the restart limit of Oban's supervisor.
    start = {GenServer, :start_link, [__MODULE__, options]}
    %{id: __MODULE__, restart: :temporary, shutdown: grace + 1_000, start: start}
  end

  @doc "Asks whether there is room for the calling connection, which has proved itself."
  def admit(listener, role), do: GenServer.call(listener, {:admit, role}, :infinity)

  @impl true
  def init({endpoint, grace}) do
    Process.flag(:trap_exit, true)

    case Socket.listen(endpoint) do
      {:ok, socket} ->
        state = %{admitted: %{}, endpoint: endpoint, grace: grace, socket: socket, strangers: []}
        {:ok, state, {:continue, :accept}}

      {:error, why} ->
        {:stop, {:shutdown, why}}
    end
  end

  @impl true
  def handle_continue(:accept, state) do
    Offers.prepare()
    listener = self()
    {:noreply, Map.put(state, :acceptor, spawn_link(fn -> accept(listener, state.socket) end))}
  end

  @impl true
  def handle_call({:accepted, tcp}, _from, state) do
    connection = spawn_link(Connection, :start, [self(), state.endpoint, tcp])
    {strangers, oldest} = Enum.split([connection | state.strangers], @most_strangers)
    Enum.each(oldest, &Process.exit(&1, :kill))
    {:reply, connection, %{state | strangers: strangers}}
  end

  def handle_call({:admit, role}, {connection, _tag}, state) do
    most = Calls.limit(:max_attempts)
    attempts = Enum.count(state.admitted, &(elem(&1, 1) == :attempt))

    if (role == :attempt and attempts >= most) or map_size(state.admitted) >= most + @spare do
      {:reply, {:error, "it is at its limit of #{most} attempts at once"}, state}
    else
      state = %{state | strangers: List.delete(state.strangers, connection)}
      {:reply, :ok, put_in(state.admitted[connection], role)}
    end
  end

  @impl true
  def handle_info({:EXIT, acceptor, _reason}, %{acceptor: acceptor} = state) do
    {:stop, :shutdown, state}
  end

  def handle_info({:EXIT, connection, _reason}, state) do
    state = %{state | strangers: List.delete(state.strangers, connection)}
    {:noreply, %{state | admitted: Map.delete(state.admitted, connection)}}
  end

  def handle_info(_other, state), do: {:noreply, state}

  @impl true
  def terminate(_reason, state) do
    :gen_tcp.close(state.socket)
    Enum.each(state.strangers, &Process.exit(&1, :kill))
    deadline = System.monotonic_time(:millisecond) + state.grace

    for {connection, :attempt} <- state.admitted do
      left = max(deadline - System.monotonic_time(:millisecond), 0)

      receive do
        {:EXIT, ^connection, _reason} -> :ok
      after
        left -> :ok
      end
    end
  end

  defp accept(listener, socket) do
    case :gen_tcp.accept(socket) do
      {:ok, tcp} ->
        connection = GenServer.call(listener, {:accepted, tcp}, :infinity)

        if :gen_tcp.controlling_process(tcp, connection) == :ok,
          do: send(connection, :yours),
          else: :gen_tcp.close(tcp)

      {:error, :closed} ->
        exit(:shutdown)

      {:error, _out_of_files} ->
        Process.sleep(100)
    end

    accept(listener, socket)
  end
end

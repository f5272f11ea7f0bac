defmodule MyApp.OJS.Calls.Connection do
  @moduledoc """
  One attempt of one job: passes messages between its handler and the process that runs its calls.

  That process is killed when the connection ends, unless the handler said that it was done.
  This is a plain process that catches everything, since a crash report would print arguments.
  """

  alias MyApp.OJS.Calls
  alias MyApp.OJS.Calls.{Attempt, Decoder, Encoder}
  alias MyApp.OJS.Calls.{Handles, Listener, Offers}
  alias MyApp.OJS.Calls.Socket

  @batch 32
  # In place of a callback's number, this stands for the attempt's own process.
  @top 0

  def start(listener, endpoint, tcp) do
    receive do: (:yours -> :ok)
    with {:ok, socket} <- Socket.authenticate(tcp, endpoint), do: run(listener, socket)
  catch
    _kind, _reason -> :ok
  end

  defp run(listener, socket) do
    Process.flag(:trap_exit, true)
    {bytes, idle} = {Calls.limit(:max_bytes), Calls.limit(:max_idle_ms)}
    options = [active: @batch, packet: 4, packet_size: bytes, send_timeout: idle]
    :ok = Socket.configure(socket, options)
    {job, tag} = Attempt.start_link()

    try do
      loop(%{
        bytes: bytes,
        # By number: each call that is under way, and each process that waits in a callback.
        calls: %{},
        waiting: %{@top => {job, tag, nil}},
        handles: Handles.new(),
        idle: idle,
        ids: nil,
        job: job,
        listener: listener,
        socket: socket
      })
    catch
      :done ->
        Attempt.finish(job, tag)

      kind, reason ->
        Process.exit(job, :kill)
        {data, _handles} = Encoder.encode([:failed, why(kind, reason)], Handles.new())
        Socket.write(socket, data)
    after
      Socket.close(socket)
    end
  end

  defp why(:throw, {:refused, why}), do: why
  defp why(_kind, _reason), do: "a message was not understood"

  defp refuse(why), do: throw({:refused, why})

  defp loop(state) do
    receive do
      message -> loop(handle(message, state))
    after
      state.idle -> refuse("the worker was silent for #{state.idle} ms")
    end
  end

  defp handle({kind, _socket, data}, state) when kind in [:tcp, :ssl] do
    obey(Decoder.decode(data, %{handles: state.handles, ids: state.ids}), state)
  end

  defp handle({kind, _socket}, state) when kind in [:tcp_passive, :ssl_passive] do
    Socket.configure(state.socket, active: @batch)
    state
  end

  defp handle({kind, _socket}, _state) when kind in [:tcp_closed, :ssl_closed] do
    refuse("the connection was closed")
  end

  defp handle({kind, _socket, _reason}, state) when kind in [:tcp_error, :ssl_error] do
    refuse(too_large(state))
  end

  defp handle({:reply, id, kind, value, trace}, state) do
    {{_within, entry?}, state} = pop_in(state.calls[id])

    try do
      tell(state, [:reply, id, kind, value, trace])
    catch
      # The job's work is done, and Oban would have read only the tag of its value.
      {:refused, _why} when entry? and kind == :ok ->
        tell(state, [:reply, id, kind, summary(value), trace])
    end
  end

  defp handle({:callback, pid, tag, call, closure, args}, state) do
    id = System.unique_integer([:positive])
    monitor = if pid != state.job, do: Process.monitor(pid)
    state = put_in(state.waiting[id], {pid, tag, monitor})
    tell(state, [:callback, id, call, closure, args])
  end

  defp handle({:DOWN, monitor, :process, _pid, _reason}, state) do
    {id, _waiting} = Enum.find(state.waiting, &match?({_id, {_pid, _tag, ^monitor}}, &1))
    {_waiting, state} = pop_in(state.waiting[id])
    Enum.reduce(for({call, {^id, _entry?}} <- state.calls, do: call), state, &gone(&2, &1))
  end

  defp handle({:EXIT, job, reason}, %{job: job}) do
    refuse("the job's process exited: " <> Exception.format_exit(reason))
  end

  defp handle({:EXIT, listener, _reason}, %{listener: listener}), do: refuse("it is stopping")
  defp handle(_other, state), do: state

  defp obey([:hello, role, names, ids], %{ids: nil} = state) when role in [:attempt, :other] do
    with {:error, why} <- Listener.admit(state.listener, role), do: refuse(why)
    tell(%{state | ids: ids || []}, [:welcome, state.bytes, state.idle, Offers.obstacles(names)])
  end

  defp obey(_message, %{ids: nil}), do: refuse("the first message must be a hello")
  defp obey([:ping], state), do: tell(state, [:pong])

  defp obey([:done], state) do
    if Enum.any?(state.calls, &match?({_id, {@top, _entry?}}, &1)),
      do: refuse("the handler ended during a call"),
      else: throw(:done)
  end

  defp obey([:call, id, within, name, args, released], state) when is_integer(id) do
    {call, entry?} = Offers.find!(name, args, state.handles)
    state = %{state | handles: Handles.release(state.handles, released)}

    case state.waiting do
      %{^within => {pid, tag, _monitor}} ->
        send(pid, {tag, :call, id, call})
        put_in(state.calls[id], {within, entry?})

      _died ->
        gone(state, id)
    end
  end

  defp obey([:return, id, kind, value], state)
       when id != @top and kind in [:ok, :error, :exit, :throw] do
    {waiting, state} = pop_in(state.waiting[id])

    with {pid, tag, monitor} <- waiting do
      if monitor, do: Process.demonitor(monitor, [:flush])
      send(pid, {tag, :return, kind, value})
    end

    state
  end

  defp gone(state, call) do
    tell(%{state | calls: Map.delete(state.calls, call)}, [:reply, call, :gone, nil, ""])
  end

  defp summary({tag, value}) when tag in [:cancel, :discard, :error], do: {tag, inspect(value)}
  defp summary(_other), do: :ok

  defp tell(state, message) do
    {data, handles} = Encoder.encode(message, state.handles)
    if IO.iodata_length(data) > state.bytes, do: refuse(too_large(state))
    with {:error, _reason} <- Socket.write(state.socket, data), do: refuse("it cannot write")
    %{state | handles: handles}
  end

  defp too_large(state), do: "a message is over the limit of #{state.bytes} bytes"
end

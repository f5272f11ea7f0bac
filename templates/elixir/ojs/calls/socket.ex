defmodule MyApp.OJS.Calls.Socket do
  @moduledoc """
  Where the application listens, and whom it lets in.

  The token is never sent. Each side proves that it has it, by signing a number from the other.
  """

  @greeting "OJS calls 1\n"
  @shortest_token 32
  @handshake_ms 5_000

  @doc "Gives `{:ok, endpoint}` if the environment names one that is safe to listen on."
  def endpoint do
    with :ok <- check_token(),
         {:ok, ip, port} <- address(variable("ADDRESS")),
         {:ok, tls} <- tls(variable("CERT"), variable("KEY"), loopback?(ip)) do
      {:ok, %{ip: ip, port: port, tls: tls}}
    end
  end

  def listen(%{ip: ip, port: port}) do
    options = [:binary, active: false, backlog: 1024, ip: ip, nodelay: true, reuseaddr: true]

    with {:error, reason} <- :gen_tcp.listen(port, options) do
      {:error, "cannot listen on #{variable("ADDRESS")}: #{:inet.format_error(reason)}"}
    end
  end

  @doc "Gives `{:ok, socket}` once the other side has proved itself. Nothing is decoded until then."
  def authenticate(tcp, endpoint) do
    ours = :crypto.strong_rand_bytes(32)

    with {:ok, {module, inner} = socket} <- secure(tcp, endpoint.tls),
         {:ok, @greeting} <- module.recv(inner, byte_size(@greeting), @handshake_ms),
         {:ok, theirs} <- module.recv(inner, 32, @handshake_ms),
         :ok <- write(socket, ours),
         {:ok, proof} <- module.recv(inner, 32, @handshake_ms) do
      if :crypto.hash_equals(proof, sign(["worker", theirs, ours])) do
        write(socket, sign(["application", theirs, ours]))
        {:ok, socket}
      else
        write(socket, <<0::256>>)
        :error
      end
    else
      _stranger -> :error
    end
  end

  def write({module, inner}, data), do: module.send(inner, data)

  def configure({:gen_tcp, inner}, options), do: :inet.setopts(inner, options)
  def configure({:ssl, inner}, options), do: :ssl.setopts(inner, options)

  def close({module, inner}), do: module.close(inner)

  defp secure(tcp, nil), do: {:ok, {:gen_tcp, tcp}}

  defp secure(tcp, tls) do
    with {:ok, inner} <- :ssl.handshake(tcp, tls, @handshake_ms), do: {:ok, {:ssl, inner}}
  end

  # The token is read at each use, so that it is in no state that a crash would print.
  defp sign(data), do: :crypto.mac(:hmac, :sha256, variable("TOKEN"), data)

  defp variable(name), do: String.trim(System.get_env("OJS_CALLS_" <> name, ""))

  defp check_token do
    if byte_size(variable("TOKEN")) >= @shortest_token,
      do: :ok,
      else: {:error, "OJS_CALLS_TOKEN must have at least #{@shortest_token} bytes"}
  end

  defp address(text) do
    with [_, host, digits] <- Regex.run(~r/\A\[?([^\[\]]+)\]?:(\d{1,5})\z/, text),
         port when port in 1..65_535 <- String.to_integer(digits),
         {:ok, ip} <- resolve(String.to_charlist(host)) do
      {:ok, ip, port}
    else
      _invalid -> {:error, "OJS_CALLS_ADDRESS must be a host and a port, such as 127.0.0.1:4700"}
    end
  end

  defp resolve(~c"localhost"), do: {:ok, {127, 0, 0, 1}}

  defp resolve(host) do
    with {:error, _} <- :inet.parse_address(host), do: :inet.getaddr(host, :inet)
  end

  defp loopback?(ip), do: match?({127, _, _, _}, ip) or ip == {0, 0, 0, 0, 0, 0, 0, 1}

  defp tls("", "", true), do: {:ok, nil}

  defp tls("", "", false) do
    {:error, "an address beyond loopback needs TLS; set OJS_CALLS_CERT and OJS_CALLS_KEY"}
  end

  defp tls(cert, key, _loopback?) do
    if Enum.all?([cert, key], &pem?/1) do
      {:ok, _started} = Application.ensure_all_started(:ssl)
      files = [certfile: String.to_charlist(cert), keyfile: String.to_charlist(key)]
      {:ok, [log_level: :warning, versions: [:"tlsv1.3", :"tlsv1.2"]] ++ files}
    else
      {:error, "OJS_CALLS_CERT and OJS_CALLS_KEY must both name PEM files"}
    end
  end

  defp pem?(path), do: match?({:ok, _}, File.read(path)) and File.read!(path) =~ "-----BEGIN "
end

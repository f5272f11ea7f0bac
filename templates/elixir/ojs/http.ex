defmodule MyApp.OJS.HTTP do
  @moduledoc """
  Requests to the OJS server, through OTP's own client.

  After a 503 with a short `Retry-After`, that client waits and sends the request again by itself,
  even if its caller is gone. That could enqueue a job twice, so a repeat gets blanks for a body.
  """

  alias MyApp.OJS.{Codec, Routes}

  @content_type ~c"application/openjobspec+json"

  # Seconds for which a request that was given up on may go on inside a proxy or the server.
  @in_flight 30
  @longest_pause 60 * 60
  @unsent "no request was sent: "

  @doc "Gives `{:ok, status, json}`, or `{:error, why}`. A body is a term, or JSON already."
  def request(method, path, body \\ nil) do
    wait = :persistent_term.get({__MODULE__, Routes.url()}, 0) - System.os_time(:millisecond)

    cond do
      Routes.url() == nil -> {:error, @unsent <> "OJS_URL is not set"}
      wait > 0 -> {:error, @unsent <> "the server asked to wait #{ceil(wait / 1000)} s"}
      is_map(body) -> exchange(method, path, Codec.encode(body))
      true -> exchange(method, path, body)
    end
  end

  @doc "Whether a request that began at this time may yet be stored."
  def in_flight?(time), do: DateTime.diff(DateTime.utc_now(), time) in -@in_flight..@in_flight

  @doc "Whether the request that failed for this reason surely did not reach the server."
  def unsent?(why), do: String.starts_with?(why, @unsent)

  defp exchange(method, path, body) do
    url = to_charlist(String.trim_trailing(Routes.url(), "/") <> "/ojs" <> path)
    headers = [{~c"accept", @content_type} | authorization(Routes.token())]
    sends = :atomics.new(1, [])
    request = if body, do: once(url, headers, body, sends), else: {url, headers}

    # A redirect would carry the token to another host.
    options = [autoredirect: false, connect_timeout: 3_000, timeout: 10_000] ++ tls(url)
    reply = :httpc.request(method, request, options, [body_format: :binary], profile())

    case {reply, :atomics.get(sends, 1)} do
      {_to_the_blanks, count} when count > 1 -> {:error, "HTTP 503"}
      {{:ok, {{_version, status, _phrase}, headers, text}}, _} -> read(status, headers, text)
      {{:error, {:failed_connect, _where} = reason}, 0} -> {:error, @unsent <> inspect(reason)}
      {{:error, reason}, _count} -> {:error, inspect(reason)}
    end
  catch
    # The reason is left out because it would hold the request, and so the token.
    kind, _reason -> {:error, "the request could not be made (#{kind}); check :url and :ssl"}
  end

  defp once(url, headers, body, sends) do
    size = byte_size(body)

    give = fn
      :start ->
        first? = :atomics.add_get(sends, 1, 1) == 1
        {:ok, if(first?, do: body, else: String.duplicate(" ", size)), :given}

      :given ->
        :eof
    end

    {url, [{~c"content-length", to_charlist(size)} | headers], @content_type, {give, :start}}
  end

  defp read(status, headers, text) do
    with true <- status >= 400, {_name, value} <- List.keyfind(headers, ~c"retry-after", 0) do
      until = System.os_time(:millisecond) + min(seconds(value), @longest_pause) * 1000
      :persistent_term.put({__MODULE__, Routes.url()}, until)
    end

    case Codec.decode(text) do
      {:ok, %{} = json} -> {:ok, status, json}
      _ -> {:error, "HTTP #{status} without a JSON object"}
    end
  end

  # `Retry-After` is a number of seconds or a date.
  defp seconds(value) do
    with :error <- Integer.parse(to_string(value)),
         {{_, _, _}, _time} = date <- :httpd_util.convert_request_date(value) do
      NaiveDateTime.diff(NaiveDateTime.from_erl!(date), NaiveDateTime.utc_now()) + 1
    else
      {seconds, _rest} -> seconds
      :bad_date -> 0
    end
  rescue
    _too_short_for_a_date -> 0
  end

  @doc "An unexpected reply as `{:error, text}`."
  def failure({:ok, status, %{"error" => %{"message" => text}}}) do
    {:error, "HTTP #{status}: #{inspect(text)}"}
  end

  def failure({:ok, status, _json}), do: {:error, "HTTP #{status}"}
  def failure({:error, why}), do: {:error, why}

  defp authorization(""), do: []
  defp authorization(token), do: [{~c"authorization", to_charlist("Bearer " <> token)}]

  # A profile of its own, because the shared one reuses connections that nobody verified.
  defp profile do
    with {:ok, _pid} <- :inets.start(:httpc, profile: __MODULE__) do
      options = [ipfamily: :inet6fb4, max_keep_alive_length: 0, max_sessions: 32]
      # The body is written apart from the headers, and must not wait for their acknowledgement.
      :httpc.set_options([socket_opts: [nodelay: true]] ++ options, __MODULE__)
    end

    __MODULE__
  end

  defp tls(url) do
    if URI.parse(to_string(url)).scheme == "https" do
      given = Routes.setting(:ssl) || []
      wildcards = [match_fun: :public_key.pkix_verify_hostname_match_fun(:https)]
      defaults = [verify: :verify_peer, depth: 5, customize_hostname_check: wildcards]

      [ssl: Keyword.merge(defaults ++ authorities(given), given)]
    else
      []
    end
  end

  defp authorities(given) do
    if given[:cacertfile] || given[:cacerts], do: [], else: [cacerts: :public_key.cacerts_get()]
  end
end

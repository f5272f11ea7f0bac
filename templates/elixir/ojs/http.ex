defmodule MyApp.OJS.HTTP do
  @moduledoc "Requests to the OJS server, through OTP's own client."

  alias MyApp.OJS.{Codec, Routes}

  @content_type ~c"application/openjobspec+json"

  # Seconds for which a request that was given up on may go on inside a proxy or the server.
  @in_flight 30
  @longest_pause 60 * 60

  @doc "Gives `{:ok, status, json}`, or `{:error, reason}`. A body is a term, or JSON already."
  def request(method, path, body \\ nil) do
    wait = :persistent_term.get({__MODULE__, Routes.url()}, 0) - System.os_time(:millisecond)

    cond do
      Routes.url() == nil -> {:error, "OJS_URL is not set"}
      wait > 0 -> {:error, "the server asked for no request in the next #{ceil(wait / 1000)} s"}
      is_map(body) -> exchange(method, path, Codec.encode(body))
      true -> exchange(method, path, body)
    end
  end

  @doc "Whether a request that began at this time may yet be stored."
  def in_flight?(time), do: DateTime.diff(DateTime.utc_now(), time) in -@in_flight..@in_flight

  defp exchange(method, path, body) do
    url = to_charlist(String.trim_trailing(Routes.url(), "/") <> "/ojs" <> path)
    headers = [{~c"accept", @content_type} | authorization(Routes.token())]
    request = if body, do: {url, headers, @content_type, body}, else: {url, headers}

    # A redirect would carry the token to another host.
    options = [autoredirect: false, connect_timeout: 3_000, timeout: 10_000] ++ tls(url)

    with {:ok, {{_version, status, _phrase}, headers, reply}} <-
           :httpc.request(method, request, options, [body_format: :binary], profile()) do
      with true <- status >= 400, {_name, value} <- List.keyfind(headers, ~c"retry-after", 0) do
        until = System.os_time(:millisecond) + min(seconds(value), @longest_pause) * 1000
        :persistent_term.put({__MODULE__, Routes.url()}, until)
      end

      case Codec.decode(reply) do
        {:ok, %{} = json} -> {:ok, status, json}
        _ -> {:error, "HTTP #{status} without a JSON object"}
      end
    end
  catch
    # The reason is left out because it would hold the request, and so the token.
    kind, _reason -> {:error, "the request could not be made (#{kind}); check :url and :ssl"}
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
  end

  @doc "An unexpected reply as `{:error, text}`."
  def failure({:ok, status, %{"error" => %{"message" => text}}}) do
    {:error, "HTTP #{status}: #{inspect(text)}"}
  end

  def failure({:ok, status, _json}), do: {:error, "HTTP #{status}"}
  def failure({:error, text}) when is_binary(text), do: {:error, text}
  def failure({:error, reason}), do: {:error, inspect(reason)}

  defp authorization(""), do: []
  defp authorization(token), do: [{~c"authorization", to_charlist("Bearer " <> token)}]

  # A profile of its own, because the shared one reuses connections that nobody verified.
  defp profile do
    with {:ok, _pid} <- :inets.start(:httpc, profile: __MODULE__) do
      options = [ipfamily: :inet6fb4, max_keep_alive_length: 0, max_sessions: 32]
      :httpc.set_options(options, __MODULE__)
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

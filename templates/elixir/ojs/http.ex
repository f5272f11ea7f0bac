defmodule MyApp.OJS.HTTP do
  @moduledoc "Requests to the OJS server, through OTP's own client."

  alias MyApp.OJS.{Codec, Routes}

  @content_type ~c"application/openjobspec+json"

  @doc "Gives `{:ok, status, json}`, or `{:error, reason}` when no JSON came back."
  def request(method, path, body \\ nil) do
    url = to_charlist(String.trim_trailing(Routes.url(), "/") <> "/ojs" <> path)
    headers = [{~c"accept", @content_type} | authorization(Routes.token())]
    request = if body, do: {url, headers, @content_type, Codec.encode(body)}, else: {url, headers}

    # A redirect would carry the token to another host.
    options = [autoredirect: false, connect_timeout: 3_000, timeout: 10_000] ++ tls(url)

    with {:ok, {{_version, status, _phrase}, _headers, reply}} <-
           :httpc.request(method, request, options, [body_format: :binary], profile()) do
      case Codec.decode(reply) do
        {:ok, %{} = json} -> {:ok, status, json}
        _ -> {:error, "HTTP #{status} without a JSON object"}
      end
    end
  catch
    # The reason is left out because it would hold the request, and so the token.
    kind, _reason -> {:error, "the request could not be made (#{kind}); check :url and :ssl"}
  end

  @doc "The job with this id, `:missing`, or an error if the server could not say."
  def job(id) do
    case request(:get, "/v1/jobs/" <> id) do
      {:ok, 200, %{"job" => job}} -> {:ok, job}
      # A proxy may answer 404 too, but not with an OJS error.
      {:ok, 404, %{"error" => %{"code" => _code}}} -> :missing
      reply -> failure(reply)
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

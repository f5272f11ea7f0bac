# Starts Lab on the stand-ins for Oban, then evaluates each line of Base64 Elixir on stdin.
Logger.configure_backend(:console, device: :standard_error)
Application.put_all_env(Config.Reader.read!("config/config.exs", env: :prod))
{limits, _binding} = Code.eval_string(System.get_env("LIMITS", "[]"))
Application.put_env(:lab, Lab.OJS, calls: limits)

{:ok, _notes} = Agent.start_link(fn -> [] end, name: Lab.Notes)
{:ok, _supervisor} = Supervisor.start_link([], name: Oban, strategy: :one_for_one)
# Oban loads its engine to check it, and with no queue it does no more with it.
Code.ensure_loaded!(Lab.OJS.Engine.Basic)
Oban.start_link(engine: Lab.OJS.Engine.Basic, repo: Lab.Repo)

for line <- IO.stream(:stdio, :line) do
  reply =
    try do
      {value, _binding} = Code.eval_string(Base.decode64!(String.trim(line)))
      %{"value" => if(is_atom(value) and not is_boolean(value), do: "#{value}", else: value)}
    catch
      kind, reason -> %{"error" => Exception.format(kind, reason, __STACKTRACE__)}
    end

  IO.puts("reply " <> Lab.OJS.Codec.encode(reply))
end

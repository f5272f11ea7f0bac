defmodule MyApp.OJS.Ticket do
  @moduledoc """
  Holds a unique job's key for its period on the PostgreSQL server, which ignores periods.

  A ticket is a note that names the job, and that stays unfinished for as long as the job can block.
  """

  alias MyApp.OJS.{HTTP, Notes, Policies, Unique}
  alias MyApp.OJS.Wire

  @month 30 * 24 * 60 * 60

  @doc "Gives `{:ok, ticket}`: a new one that names `job_id`, or the one that has the key."
  def claim(body, rule, job_id) do
    case HTTP.request(:post, "/v1/jobs", request(body, rule, job_id)) do
      {:ok, status, %{"job" => ticket}} when status in [200, 201] -> {:ok, ticket}
      reply -> HTTP.failure(reply)
    end
  end

  def job_id(ticket), do: ticket["meta"]["note"]["job"]

  defp request(body, rule, job_id) do
    delay = Wire.delay(body)
    pruned = if after_due = Policies.prune_after(), do: [delay + after_due + @month], else: []
    seconds = Enum.min([Unique.period(rule, delay) | pruned])

    body
    |> Unique.key(rule)
    |> Notes.request(%{"job" => job_id}, seconds)
    |> Notes.keyed(Unique.unfinished())
  end
end

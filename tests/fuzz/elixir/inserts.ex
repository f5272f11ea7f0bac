defmodule W do
  use Oban.Worker, replace: [scheduled: [:args]], unique: true
  def perform(job), do: job.args["a"]
end
defmodule Orders do
  alias Ecto.Multi
  @derive {Jason.Encoder, only: [:id]}
  defstruct [:id, note: "a\n#{1}"]
  def all(ids), do: Repo.transaction(fn -> ids |> Enum.map(&job/1) |> Oban.insert_all() end)
  def one, do: Multi.new() |> Oban.insert(:job, fn %{a: a} -> job(a, schedule_in: {1, :day}) end)
  def each(w), do: (for n <- 1..3, n != 2, do: put(w, %{n => ~U[2030-01-01 00:00:00Z]}))
  def put(w, args), do: Oban.insert(Other, w.new(args, scheduled_at: "2030-01-01T00:00:00Z"))
  defp job(id, opts \\ []) do
    with {:ok, n} <- {:ok, id} do
      case n do
        [h | _] when h > 1 -> W.new(%Orders{id: h}, opts)
        _ -> Oban.Job.new(%{id: <<1, 2>>}, [worker: W, meta: %{a: nil}] ++ opts)
      end
    end
  end
  def stop, do: Oban.cancel_all_jobs(from j in Oban.Job)
end

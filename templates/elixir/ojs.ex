defmodule MyApp.OJS do
  @moduledoc """
  Sends this application's Oban jobs to an Open Job Spec server, one worker at a time.

  Jobs are inserted as before. When a job is due, its worker's route says where it runs:

    * `:oban` - on Oban. This is the default.
    * `:dual_write` - on Oban. OJS gets a copy, which is not run.
    * `:shadow` - on Oban. OJS runs a copy, and stops it before its first side effect.
    * `:ojs` - on OJS. The job's Oban row is the outbox, and completes once OJS has the job.

  ## Configuration

      config :my_app, MyApp.OJS, routes: [{SomeWorker, :shadow}]

    * `:routes` - a route for each worker that has one.
    * `:cron` - hands a worker's schedules over at a given minute, as in
      `[{SomeWorker, {:ojs, ~U[2030-01-01 12:00:00Z]}}]`. `{:oban, minute}` hands them back.
    * `:url`, `:token` - the server. They default to `OJS_URL` and `OJS_TOKEN`.
    * `:ssl` - more TLS options, such as `cacertfile: path` for a private authority.

  `MyApp.OJS.Calls` answers the calls that handlers on OJS make of this application.

  Routes do not apply while Oban is in a testing mode.
  """

  alias MyApp.OJS.{Comparison, Move}

  @doc """
  Moves a worker's scheduled and retryable jobs to OJS, with their times and remaining attempts.

  It is the last step before Oban is removed: until then, jobs go by themselves as they fall due.
  It is safe to interrupt and to repeat. With `dry_run: true` it only counts them.
  """
  @spec move(module(), dry_run: boolean()) :: :ok | {:error, String.t()}
  defdelegate move(worker, opts \\ []), to: Move, as: :run

  @doc "Prints how a worker's shadow runs of the last week ended, beside Oban's outcomes."
  @spec compare(module()) :: :ok | {:error, String.t()}
  defdelegate compare(worker), to: Comparison, as: :run
end

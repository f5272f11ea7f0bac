defmodule Bank.Unready do
  use Oban.Worker, queue: :bank, max_attempts: 1

  def perform(job), do: Bank.Ledger.settle(job)
end

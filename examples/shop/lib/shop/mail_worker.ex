defmodule Shop.MailWorker do
  @moduledoc "The options that every worker which sends mail shares."

  defmacro __using__(opts) do
    quote do
      use Oban.Worker, unquote(Keyword.merge([queue: :order_mail, max_attempts: 5], opts))

      require Logger

      @impl Oban.Worker
      def timeout(_job), do: :timer.seconds(30)
    end
  end
end

defmodule Ledger.Repo do
  use Ecto.Repo, otp_app: :ledger, adapter: Ecto.Adapters.Postgres
  import Ecto.Query, only: [where: 2]

  # Every query sees only the tenant of the process that runs it.
  @impl true
  def prepare_query(_operation, query, options) do
    if options[:oban] || options[:schema_migration],
      do: {query, options},
      else: {where(query, tenant: ^Ledger.Tenant.current()), options}
  end
end

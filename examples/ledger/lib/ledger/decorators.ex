defmodule Ledger.Decorators do
  @moduledoc "`@decorate for_tenant()` runs `perform/1` as the tenant in its job's args."

  defmacro __using__(_options) do
    quote do
      import Ledger.Decorators, only: [for_tenant: 0]
      @on_definition Ledger.Decorators
      @before_compile Ledger.Decorators
    end
  end

  def for_tenant, do: :for_tenant

  def __on_definition__(env, _kind, name, _args, _guards, _body) do
    if Module.delete_attribute(env.module, :decorate),
      do: Module.put_attribute(env.module, :decorated, name)
  end

  defmacro __before_compile__(env) do
    name = Module.get_attribute(env.module, :decorated)

    quote do
      defoverridable [{unquote(name), 1}]

      def unquote(name)(job) do
        Ledger.Tenant.put(job.args["tenant"])
        super(job)
      end
    end
  end
end

defmodule Shop.Sms do
  import Shop.Trail

  @callback deliver(String.t()) :: term
  @callback cost() :: integer
  @optional_callbacks cost: 0

  @adapter Application.compile_env(:shop, [__MODULE__, :adapter])
  @retries Application.compile_env(:shop, __MODULE__)[:retries]

  def by_function(text), do: impl().deliver(text)
  def by_attribute(text), do: @adapter.deliver(text)
  def by_keyword(text), do: Keyword.fetch!(config(), :adapter).deliver(text)
  def by_access(text), do: config()[:adapter].deliver(text)
  def by_default(text), do: Application.get_env(:shop, :unset, Shop.Sms.Fake).deliver(text)
  def by_apply(text), do: apply(impl(), :deliver, [text])
  def by_capture(texts), do: Enum.map(texts, &impl().deliver/1)
  def by_each(text), do: for(one <- Application.get_env(:shop, :channels), do: one.deliver(text))
  def by_option(text, options \\ []), do: Keyword.get(options, :with, impl()).deliver(text)
  def by_name(name, text), do: named(name).deliver(text)
  def through(module, text), do: module.deliver(mark(text))
  def or_else(text), do: (Application.get_env(:shop, :nothing) || Shop.Sms.Fake).deliver(text)

  def cost(module) do
    if Code.ensure_loaded?(module) and function_exported?(module, :cost, 0), do: module.cost(), else: 0
  end

  def retries, do: {@retries, config()[:retries], config()[:sender]}
  def setting(key, default \\ :unset), do: Application.get_env(:shop, key, default)
  def setting!(key), do: Application.fetch_env!(:shop, key)

  def safely(module, text) do
    mark(:start)
    text = module.deliver(text)
    mark(text)
  rescue
    FunctionClauseError -> :bad_text
  after
    mark(:done)
  end

  def first_good(module, texts) do
    with [text | _] <- texts, {:real, _} = sent <- module.deliver(text) do
      sent
    else
      [] -> :empty
      other -> {:unsent, other}
    end
  end

  def later(module, text), do: fn suffix -> module.deliver(text <> suffix) end
  def retry(module, text, 0), do: module.deliver(text)
  def retry(module, text, times), do: retry(module, text <> "!", times - 1)
  def unused(module, _ignored), do: module.deliver("fixed")

  def swap(module, text) do
    module = if text == "", do: Shop.Sms.Fake, else: module
    module.deliver(text)
  end

  defp impl, do: Application.get_env(:shop, :sms, Shop.Sms.Fake)
  defp config, do: Application.fetch_env!(:shop, __MODULE__)
  defp named("real"), do: Shop.Sms.Real
  defp named(_), do: Shop.Sms.Fake
end

defmodule Shop.Sms.Fake do
  @behaviour Shop.Sms
  def deliver(text), do: {:fake, text}
end

defmodule Shop.Sms.Real do
  @behaviour Shop.Sms
  def deliver(text) when is_binary(text), do: {:real, text}
  def cost, do: 7
end

defmodule Shop.Mode do
  @moduledoc "A setting that the application changes as it runs."
  def set(mode), do: Application.put_env(:shop, :mode, mode)
  def get, do: Application.get_env(:shop, :mode)
end

defmodule Shop.Json do
  def list(json), do: [json]
  def len(list), do: length(list)
  def class(import), do: import
  def ex(ctx, db), do: {ctx, db}
  def init, do: :init
  def main, do: :main
  def valid?(_), do: :question
  def is_valid(_), do: :prefix
  def get!(_), do: :bang
  def get_or_raise(_), do: :long
  def get(_), do: 1
  def get(_, _), do: 2
  def get_2(_), do: :named_2
  def getAll, do: :camel
  def get_all, do: :snake
end

defmodule Shop.JSON do
  def list(_), do: :capitals
end

defmodule Shop.Json.Get do
  def all, do: :nested
end

defmodule Shop.JsonGet do
  def all, do: :joined
end

defmodule Shop.Runtime do
  def job(runtime), do: Shop.Ex.ok(runtime)
end

defmodule Shop.Ex do
  def ok(ex), do: {:ok, String.length(ex)}
end

defmodule Shop.Models do
  def time(models), do: Shop.Import.type(models)
end

defmodule Shop.Import do
  def type(type), do: type
end

defmodule Json do
  def list(_), do: :top
end

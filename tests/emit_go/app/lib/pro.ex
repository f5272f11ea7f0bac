defmodule Trap.Typed do
  use Oban.Pro.Worker

  args_schema do
    field :id, :id, required: true
    field :mode, :enum, values: [:fast, :safe], default: :safe
    field :ratio, :float, default: 0.5
    field :tags, {:array, :string}, default: []
    field :due, :date
    field :at, :utc_datetime

    embeds_one :owner do
      field :admin, :boolean, default: false
    end
  end

  def process(%Oban.Job{args: %__MODULE__{mode: mode} = args}) do
    owner = if args.owner, do: args.owner.admin
    {:ok, [args.id, mode == :safe, args.ratio, args.tags, args.due, args.at, owner]}
  end
end

defmodule Trap.TypedArgs do
  use Oban.Worker
  def perform(_job), do: :ok
end

defmodule Trap.Defaults do
  use Oban.Pro.Worker

  args_schema do
    field :options, :map, default: %{mode: :fast}
  end

  def process(%Oban.Job{args: args}), do: {:ok, args.options.mode == :fast}
end

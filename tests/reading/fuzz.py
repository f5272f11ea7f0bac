"""Reads mutated applications, and stops at the first crash or slow read.

python -m tests.reading.fuzz COUNT [SEED]
"""

import random
import re
import sys
import time

from tests.reading.apps import read

SLOW_SECONDS = 5

SEEDS = [
    {
        "lib/app.ex": """
defmodule Base do
  defmacro __using__(opts) do
    {name, opts} = Keyword.pop(opts, :name, :enqueue)
    quote do
      use Oban.Worker, unquote(Keyword.merge([queue: :mail, max_attempts: 3], opts))
      def unquote(name)(args, opts \\\\ []), do: args |> new(opts) |> Oban.insert()
      defoverridable Oban.Worker
    end
  end
end
defmodule Shop.Send do
  @period 5 * 60
  use Base, unique: [period: @period, keys: [:id], states: :incomplete], tags: ~w(a b)
  def perform(%Job{args: %{"id" => id} = args}) when is_integer(id), do: {:ok, args["to"]}
  def new(args, opts), do: super(Map.put(args, :v, 1), Keyword.put_new(opts, :priority, 2))
  def backoff(%{attempt: n}), do: trunc(:math.pow(n, 2)) + :rand.uniform(9)
  def timeout(_), do: :timer.seconds(30)
end
"""
    },
    {
        "lib/app.ex": """
defmodule W do
  use Oban.Worker, replace: [scheduled: [:args]], unique: true
  def perform(job), do: job.args["a"]
end
defmodule Orders do
  alias Ecto.Multi
  @derive {Jason.Encoder, only: [:id]}
  defstruct [:id, note: "a\\n#{1}"]
  def all(ids), do: Repo.transaction(fn -> ids |> Enum.map(&job/1) |> Oban.insert_all() end)
  def one, do: Multi.new() |> Oban.insert(:job, fn %{a: a} -> job(a, schedule_in: {1, :day}) end)
  def each(w), do: (for n <- 1..3, n != 2, do: put(w, %{n => ~U[2030-01-01 00:00:00Z]}))
  def put(w, args), do: Oban.insert(Other, w.new(args, scheduled_at: "2030-01-01T00:00:00Z"))
  defp job(id, opts \\\\ []) do
    with {:ok, n} <- {:ok, id} do
      case n do
        [h | _] when h > 1 -> W.new(%Orders{id: h}, opts)
        _ -> Oban.Job.new(%{id: <<1, 2>>}, [worker: W, meta: %{a: nil}] ++ opts)
      end
    end
  end
  def stop, do: Oban.cancel_all_jobs(from j in Oban.Job)
end
"""
    },
    {
        "lib/app.ex": """
defmodule W do
  use Oban.Worker, queue: Application.compile_env(:app, [:jobs, :queue], :a)
  def perform(_), do: :ok
  def start, do: [{Oban, Keyword.put(Application.fetch_env!(:app, Oban), :name, Main)}]
end
""",
        "config/config.exs": """
import Config
extra = if System.get_env("A") == "1", do: [{"@daily", W, args: %{a: 1}}], else: []
config :app, jobs: [queue: :b]
config :app, Oban, repo: Repo, engine: Oban.Engines.Lite,
  queues: [a: 1, b: [limit: 2, paused: true]],
  plugins: [{Oban.Plugins.Pruner, max_age: 60 * 60},
    {Oban.Plugins.Cron, timezone: "Etc/UTC", crontab: [{"0 1 * * *", W}] ++ extra}]
case config_env() do
  :prod -> config :app, Oban, queues: [c: 3], crontab: [{"@hourly", W}]
  _ -> import_config "#{config_env()}.exs"
end
""",
    },
    {
        "lib/app.ex": """
defmodule P do
  use Oban.Pro.Worker, recorded: true, hooks: [H]
  alias Oban.Pro.{Batch, Workflow}
  args_schema do
    field :mode, :enum, values: [:a, :b], default: :a
    embeds_one :to, required: true do
      field :tags, {:array, :string}
    end
  end
  def process(_), do: :ok
  def batch_completed(_), do: :ok
  def flow(xs) do
    first = Workflow.new() |> Workflow.add(:a, new(%{})) |> Workflow.add(:b, new(%{}), deps: [:a])
    xs |> Enum.reduce(first, &Workflow.add(&2, &1, new(%{}))) |> Oban.insert_all()
  end
  def batch(xs), do: xs |> Enum.map(&new/1) |> Batch.new(callback_worker: P) |> Oban.insert_all()
end
"""
    },
]
_TOKEN = re.compile(r'"[^"\n]*"|:?[\w.]+[?!]?(?::(?= ))?|\s+|.')
_VALUES = [
    *("nil", "true", "0", "-1", "1.5", "10 ** 40", "x", ":a", "[]", "{}", "%{}", '""', "'a'", "W"),
    *(
        "[1 | 2]",
        "[a: 1]",
        "[[]]",
        "{1}",
        "{:a, []}",
        "{[], 1}",
        "{W, 1, 2}",
        "%{[] => 1}",
        "1..0//-1",
    ),
    *(r'"\xFF"', r'"\0"', r':"\u{D800}"', "(& &1)", "(fn -> 1 end)", "(&f/0)", "@x", "f()", "()"),
    *(
        "__MODULE__",
        "unquote(x)",
        "quote(do: 1)",
        "raise(x)",
        "if(x, do: 1, else: [a: 2])",
        "~D[1]",
    ),
    *("if(x, do: W, else: nil)", "Enum.map(x, & &1)", "Keyword.merge(x, a: 1)", "new(%{})", "%W{}"),
]
_NOISE = [
    "\\",
    '"',
    '"""',
    "#{",
    "(",
    ")",
    "do",
    "end",
    ",",
    "\r",
    "\0",
    "é",
    "|>",
    "~S(",
    "\n(",
    "&",
]


def mutate(text, rng):
    tokens = _TOKEN.findall(text)
    words = [
        place
        for place, token in enumerate(tokens)
        if re.fullmatch(r'".*"|:?[\w.]+[?!]?', token) and token not in ("do", "end", "fn")
    ]
    for _ in range(rng.randint(1, 3)):
        place, roll = rng.choice(words), rng.random()
        if roll < 0.55:
            tokens[place] = rng.choice(_VALUES)
        elif roll < 0.8:
            tokens[place] = tokens[rng.choice(words)]
        elif roll < 0.87:
            tokens[place] += ", " + rng.choice(_VALUES)
        elif roll < 0.94:
            tokens[place] = ""
        else:
            tokens[rng.randrange(len(tokens))] = rng.choice(_NOISE)
    return "".join(tokens)


def run(count, seed):
    """Returns how many of the mutants still parsed."""
    parsed = 0
    for number in range(count):
        rng = random.Random(f"{seed}/{number}")
        files = dict(rng.choice(SEEDS))
        path = rng.choice(sorted(files))
        files[path] = mutate(files[path], rng)
        started = time.process_time()
        try:
            parsed += not read(files).unread_files
            assert time.process_time() - started < SLOW_SECONDS, "too slow"
        except Exception as error:
            error.add_note(f"mutant {number} of seed {seed}, {path}:\n{files[path]}")
            raise
    return parsed


if __name__ == "__main__":
    total = int(sys.argv[1])
    print(f"{total} mutants read, of which {run(total, sys.argv[2:] or 0)} parsed")

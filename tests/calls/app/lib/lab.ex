defmodule Lab do
  @moduledoc "What the workers call. `Lab.Notes` shows the tests what happened."

  def echo(value), do: value
  def show(value), do: inspect(value, limit: :infinity, printable_limit: :infinity)
  def same?(left, right), do: left === right
  def note(text), do: Agent.update(Lab.Notes, &(&1 ++ [text]))
  def pause(milliseconds), do: Process.sleep(milliseconds)
  def me, do: self()
  def reference, do: make_ref()
  def adder(amount), do: &(&1 + amount)
  def run(closure), do: closure.()
  def run(closure, value), do: closure.(value)
  def keep(closure), do: Process.put(:closure, closure) && :ok
  def run_kept(value), do: Process.get(:closure).(value)
  def put_tenant(name), do: Process.put(:tenant, name)
  def tenant, do: Process.get(:tenant)
  def total(items), do: Enum.sum(items)
  def first(enumerable, count), do: Enum.take(enumerable, count)
  def iodata, do: ["a", ["b" | "c"] | "d"]
  def nested(depth), do: Enum.reduce(1..depth, [], fn _, inner -> [inner] end)
  def bytes(count), do: :binary.copy("x", count)
  def size(binary), do: byte_size(binary)
  def matches?(regex, text), do: Regex.match?(regex, text)
  def account, do: %Lab.Account{id: 7, name: "Ada", secret: "hunter2"}
  def rows(count), do: for(id <- 1..count, do: %{account() | id: id})
  def money, do: %Lab.Money{cents: 1250}
  def page, do: %Lab.Page{entries: [1, 2, 3]}
  def describe_job(job), do: {job.__struct__, job.args, job.attempt, job.conf.name}

  def values do
    [
      [nil, true, false, :ok, :"with space", :é, Lab],
      [
        0,
        255,
        256,
        -1,
        9_223_372_036_854_775_807,
        -9_223_372_036_854_775_808,
        3 ** 99,
        -(3 ** 99)
      ],
      [0.1, -0.0, 1.0, 1.0e300, 5.0e-324],
      ["", "é😀", <<255, 0, 254>>, ~c"chars"],
      [{}, {:ok, 1}, {:error, {:a, "b", 3}}, [a: 1, a: 2]],
      [%{}, %{1 => :a, 1.0 => :b, "c" => [], {1} => %{nil: 1}}, %{[1] => 2}],
      [~D[2030-01-02], ~U[2030-01-02 03:04:05.060Z], ~N[2030-01-02 03:04:05], ~T[03:04:05]],
      [1..9//2, MapSet.new([1, :a]), URI.parse("https://a.example/b"), ~r/a+/iu]
    ]
  end

  def numbers do
    Stream.resource(
      fn -> note("opened") && 1 end,
      fn next -> note("made #{next}") && {[next], next + 1} end,
      fn _next -> note("closed") end
    )
  end

  def fail(:raise), do: raise(Lab.Declined, code: 51)
  def fail(:erlang), do: String.to_integer(echo("no"))
  def fail(:throw), do: throw({:up, 1})
  def fail(:exit), do: exit({:shutdown, :now})

  def crash_beside do
    spawn_link(fn -> exit(:boom) end)
    Process.sleep(:infinity)
  end

  def rescuing(closure) do
    closure.()
  catch
    kind, reason -> {:caught, kind, reason}
  end

  def in_tasks(items, closure) do
    items |> Enum.map(&Task.async(fn -> closure.(&1) end)) |> Task.await_many()
  end

  # Returns only once `count` processes are here together.
  def meet(count) do
    note("here")
    Enum.find(Stream.cycle([1]), fn _ -> Agent.get(Lab.Notes, &length/1) >= count end)
  end

  def give_up_on(closure) do
    task = Task.async(closure)
    Task.yield(task, 200) || Task.shutdown(task, :brutal_kill)
  end

  def later(closure), do: Task.start(fn -> pause(200) && closure.() end) && :ok
end

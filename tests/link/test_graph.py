import random

import pytest

from oban2ojs import ir
from oban2ojs.ir import Effect
from tests.bodies.translating import WORKER, nodes, performing

LOUD = """
defmodule Shop.Loud do
  def tell(id), do: Phoenix.PubSub.broadcast(Shop.PubSub, "orders", id)
end
defmodule Shop.Quiet do
  def tell(id), do: id
end
"""


def reach(code, others="", **options):
    """What a worker reaches through `Shop.Orders.run(id)`, whose body is `code`."""
    module = f"defmodule Shop.Orders do\n{code}\nend\n{LOUD}{others}"
    return performing("Shop.Orders.run(args)", others=module, **options).worker_footprints()[WORKER]


@pytest.mark.parametrize(
    "code",
    [
        "def run(id), do: Shop.Loud.tell(id)",
        "alias Shop.Loud, as: Bell\ndef run(id), do: Bell.tell(id)",
        "import Shop.Loud\ndef run(id), do: tell(id)",
        "defdelegate run(id), to: Shop.Loud, as: :tell",
        "def run(id), do: Enum.each(id, &Shop.Loud.tell/1)",
        "def run(id, told \\\\ Shop.Loud.tell(1)), do: {id, told}",
        "def run(id), do: apply(Shop.Loud, :tell, [id])",
        "def run(id), do: Task.start(Shop.Loud, :tell, [id])",
        "def run(id), do: Task.start(fn -> Shop.Loud.tell(id) end)",
        "def run(id), do: via(Shop.Loud, id)\ndefp via(module, id), do: module.tell(id)",
    ],
)
def test_a_call_is_followed_however_it_is_spelt(code):
    cause = ir.Cause("Phoenix.PubSub.broadcast/3", ir.Ref("Shop.Loud", "tell", 1))
    assert cause in reach(code).effects[Effect.BEAM]


@pytest.mark.parametrize(
    "code",
    [
        "def run(id), do: Application.get_env(:shop, :bell)[:adapter].tell(id)",
        "@bell Application.compile_env(:shop, [:bell, :adapter])\ndef run(id), do: @bell.tell(id)",
        "def run(id), do: bell().tell(id)\n"
        "defp bell, do: :shop |> Application.fetch_env!(:bell) |> Keyword.fetch!(:adapter)",
        "def run(id), do: via(Application.get_env(:shop, :bell), id)\n"
        "defp via(options, id), do: options[:adapter].tell(id)",
    ],
)
@pytest.mark.parametrize(("named", "effects"), [("Loud", {Effect.BEAM}), ("Quiet", set())])
def test_the_config_decides_a_variable_module(code, named, effects):
    assert set(reach(code, config=f"config :shop, :bell, adapter: Shop.{named}").effects) == effects


@pytest.mark.parametrize(
    ("call", "effects"),
    [
        ("Enum.sum(id)", set()),
        ("Ecto.Changeset.change(id)", set()),
        ("Shop.Repo.get(Shop.Order, id)", {Effect.DATABASE}),
        ("Shop.Repo.transaction(fn -> id end)", {Effect.DATABASE, Effect.TRANSACTION}),
        ("Process.get(:tenant, id)", {Effect.PROCESS_STATE}),
        ("GenServer.call(Shop.Stock, id)", {Effect.BEAM}),
        ("Shop.Endpoint.broadcast(id, id, id)", {Effect.BEAM}),
        ("Shop.Endpoint.url(id)", set()),
        ("Oban.insert(Shop.Worker.new(id))", {Effect.ENQUEUE}),
        ("Req.post!(id)", {Effect.LIBRARY}),
        ("Shop.Mailer.deliver(id)", {Effect.LIBRARY}),
        ("id.module.run(id, id)", {Effect.UNSEEN}),
    ],
)
def test_each_kind_of_call_has_its_effect(call, effects):
    others = "".join(
        f"defmodule Shop.{name} do\nuse {library}, otp_app: :shop\nend\n"
        for name, library in (
            ("Repo", "Ecto.Repo"),
            ("Endpoint", "Phoenix.Endpoint"),
            ("Mailer", "Swoosh.Mailer"),
        )
    )
    assert set(reach(f"def run(id), do: {call}", others).effects) == effects


def test_the_hooks_of_a_repo_count_for_its_callers():
    repo = """
    defmodule Shop.Repo do
      use Ecto.Repo, otp_app: :shop
      def default_options(_), do: [tenant: Process.get(:tenant)]
    end
    """
    assert Effect.PROCESS_STATE in reach("def run(id), do: Shop.Repo.all(id)", repo).effects


@pytest.mark.parametrize("seed", range(20))
def test_an_effect_is_reached_exactly_where_a_path_leads_to_it(seed):
    dice = random.Random(seed)
    calls = {one: dice.sample(range(12), dice.choice([0, 1, 1, 2])) for one in range(12)}
    loud = dice.randrange(12)
    others = "".join(
        f"defmodule M{one} do\ndef f(x), do: [{', '.join(f'M{to}.f(x)' for to in called)}]"
        f"{' ++ [self()]' * (one == loud)}\nend\n"
        for one, called in calls.items()
    )
    reached = {0}
    for _ in calls:
        reached |= {to for one in reached for to in calls[one]}
    program = performing("M0.f(args)", others=others, follows=False)
    found = program.behind_ports()[ir.Ref("M0", "f", 1)].footprint
    assert (found.functions, Effect.BEAM in found.effects) == (len(reached), loud in reached)


def test_looking_behind_a_port_leaves_the_handlers_own_ports_and_settings_alone():
    others = "defmodule A do\ndef f(_), do: B.g(Application.get_env(:shop, :size))\nend"
    program = performing("A.f(args)", others=others, config="config :shop, size: 1", follows=False)
    assert program.worker_footprints()[WORKER].settings == (":shop, :size",)
    assert (list(map(str, program.ports)), program.settings) == (["A.f/1"], {})


def test_a_plain_module_is_translated_like_a_worker():
    others = """
    defmodule Shop.Prices do
      @tax 19
      def gross(net), do: add(net, @tax)
      def unused, do: Shop.Other.call()
      defp add(net, tax), do: Shop.Rounding.up(net + tax)
    end
    """
    program = performing("Shop.Prices.gross(args)", others=others, plain={"Shop.Prices"})
    prices = program.modules["Shop.Prices"]
    assert [one.identifier for one in prices.functions] == ["gross", "add"]
    assert [one.name for one in prices.constants] == ["tax"]
    assert list(program.workers) == [WORKER]
    assert nodes(program.workers[WORKER].perform, ir.Call)[0].target == prices.functions[0].ref
    assert program.workers[WORKER].ports == ("Shop.Rounding.up/1",)

"""What becomes a port, and what its stub is told."""

from oban2ojs import ir
from tests.bodies.translating import WORKER, nodes, performing, program

ORDERS = """
    defmodule Shop.Orders do
      @doc "Finds an order."
      @spec get(integer, keyword) :: {:ok, map} | :error
      def get(order_id, opts \\\\ []), do: {order_id, opts}
      def ship(%Shop.Order{}), do: :ok
      def ship(order, _carrier), do: order
    end
"""


def port(translated, label):
    [found] = [port for port in translated.ports.values() if port.label == label]
    return found


def test_a_port_has_the_sources_names_spec_and_doc():
    translated = performing('Shop.Orders.get(args["id"])', others=ORDERS, follows=False)
    get = port(translated, "Shop.Orders.get/1")
    assert (get.identifier, get.params, get.doc) == ("get", ("order_id",), "Finds an order.")
    assert "{:ok, map} | :error" in get.spec
    assert get.callers == (WORKER,)


def test_a_stubs_name_does_not_depend_on_which_arities_are_called():
    alone = performing("Shop.Orders.ship(1, 2)", others=ORDERS, follows=False)
    both = performing("Shop.Orders.ship(1, 2); Shop.Orders.ship(1)", others=ORDERS, follows=False)
    assert port(alone, "Shop.Orders.ship/2").identifier == "ship_2"
    assert [each.identifier for each in both.ports.values()] == ["ship", "ship_2"]


def test_names_that_would_be_alike_are_told_apart():
    translated = performing(
        "Dep.valid?(1); Dep.is_valid(1); Dep.get(1); Dep.get!(1); Dep.get(1, 2)"
    )
    assert len({each.identifier for each in translated.ports.values()}) == 5


def test_shapes_and_which_ports_decide_the_outcome():
    translated = program("""
        def perform(%{args: args}) do
          Shop.Audit.log(args)
          found = Shop.Orders.get(args)

          case found do
            %{state: :open} -> deliver(found)
            nil -> :ok
          end
        end

        defp deliver(order) do
          with {:ok, mail} <- Shop.Mail.build(order), do: {:ok, Shop.Mail.id(mail)}
        end
    """)
    assert port(translated, "Shop.Orders.get/1").shapes == ("%{state: :open}", "nil")
    deciding = [each.label for each in translated.ports.values() if each.decides_outcome]
    assert deciding == ["Shop.Mail.build/1"]


def test_an_unknown_library_function_is_a_port_and_no_hole():
    translated = performing("String.jaro_distance(args, :queue.new())")
    assert translated.workers[WORKER].holes == ()
    assert {each.kind for each in translated.ports.values()} == {ir.PortKind.LIBRARY}


def test_uses_that_the_library_cannot_serve_are_ports():
    translated = performing("""
        Enum.sort(args, {:desc, Date})
        Enum.sort_by(args, & &1, Decimal)
        try do String.to_existing_atom(args) rescue _ -> nil end
    """)
    assert translated.workers[WORKER].ports == (
        "Enum.sort_by/3",
        "String.to_existing_atom/1",
    )


def test_a_query_and_its_repo_call_are_one_port():
    translated = program("""
        import Ecto.Query
        @days 30

        def perform(%{args: %{"shop" => shop, "o" => o}}) do
          query = from(o in base(shop), where: o.at < ^cutoff(), limit: @days)
          query |> select([o], o.id) |> Shop.Repo.all(timeout: o)
        end

        defp base(shop), do: from(o in Shop.Order, where: o.shop == ^shop)
        defp cutoff, do: Date.utc_today()
    """)
    [query] = translated.ports.values()
    assert translated.workers[WORKER].ports == ("Ecto.Query",)
    assert (query.identifier, query.params) == ("all_order", ("shop", "result", "days", "o"))
    assert query.source.splitlines()[0].startswith("query = from(o in base(shop)")
    assert "Shop.Repo.all(timeout: o)" in query.source
    assert "defp base(shop)" in query.source
    assert "`result` is `cutoff()`." in query.doc
    assert [helper.ref.name for helper in translated.workers[WORKER].helpers] == ["cutoff"]


def test_two_queries_never_share_a_stub():
    translated = performing("""
        import Ecto.Query
        Shop.Repo.all(from o in Shop.Order, where: o.paid)
        Shop.Repo.all(from o in Shop.Order, where: not o.paid)
    """)
    assert len({each.identifier for each in translated.ports.values()}) == 2


def test_a_closure_given_to_a_port_is_translated():
    translated = performing("Shop.Repo.transaction(fn -> Shop.Orders.close(args) end)")
    assert translated.workers[WORKER].ports == ("Shop.Orders.close/1", "Shop.Repo.transaction/1")


def test_a_module_in_a_value_is_the_first_parameter_unless_the_source_decides_it():
    translated = performing("""
        known = Shop.Mail
        known.send(1)
        Shop.Senders.pick(args).send(args)
    """)
    dynamic = port(translated, f"{WORKER}.call_send/2")
    assert (dynamic.kind, dynamic.params) == (ir.PortKind.DYNAMIC, ("module", "args"))
    assert "Shop.Mail.send/1" in translated.workers[WORKER].ports


def test_another_workers_function_is_linked_and_its_ports_count():
    translated = performing(
        "Shop.Other.total(args)",
        others="""
            defmodule Shop.Other do
              use Oban.Worker
              def perform(_), do: :ok
              def total(x), do: Shop.Sums.of(x)
            end
        """,
    )
    [call] = nodes(translated.workers[WORKER].perform, ir.Call)
    assert call.target == translated.workers["Shop.Other"].helpers[0].ref
    assert translated.workers[WORKER].ports == ("Shop.Sums.of/1",)
    assert translated.workers["Shop.Other"].ports == ()


def test_structs_and_exceptions_whose_code_is_out_of_sight_are_ports():
    translated = performing(
        "if args, do: %Dep.Request{url: 1}, else: raise(Shop.Late, days: 1)",
        others="defmodule Shop.Late do\ndefexception [:days]\ndef message(_), do: 1\nend",
    )
    assert translated.workers[WORKER].ports == ("Dep.Request.__struct__/1", "Shop.Late.exception/1")

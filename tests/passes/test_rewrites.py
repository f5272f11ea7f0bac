from oban2ojs import ir
from oban2ojs.ir.facts import walk
from oban2ojs.ir.node import field_names
from oban2ojs.passes.fallbacks import with_fallbacks_folded
from oban2ojs.passes.guards import with_safe_guards
from oban2ojs.passes.in_place import with_lists_in_place
from oban2ojs.passes.known import Known
from tests.bodies.translating import nodes, worker


def folded(function, body):
    known = Known(function.body, body, {one.ref: one for one in body.functions})
    return with_fallbacks_folded(function, known)


def test_a_guard_tests_the_type_that_it_would_have_raised_on():
    perform = worker("def perform(%{args: %{1 => xs}}) when length(xs) > 1, do: :ok").perform
    safe = with_safe_guards(perform)
    assert [call.target.name for call in nodes(safe, ir.LibraryCall)] == ["is_list", "length"]
    assert nodes(perform, ir.Attempt) and not nodes(safe, ir.Attempt)


def test_a_fallback_that_must_wait_becomes_one_expression():
    body = worker("def perform(_), do: {:ok, Shop.first() || Shop.second()}")
    [statement] = folded(body.perform, body).body
    assert isinstance(statement.value.items[1], ir.OrElse)


def test_a_list_that_only_the_rounds_see_is_changed_in_place():
    [walker] = worker(
        """
        def perform(%{args: args}), do: {:ok, flip(args["xs"], [])}
        defp flip([], acc), do: acc
        defp flip([head | tail], acc), do: flip(tail, [head | acc])
        """
    ).helpers
    changed = with_lists_in_place(walker)
    [again] = nodes(changed, ir.TailCall)
    assert (again.args[0].count, again.args[1].in_place, changed.owned) == (1, True, (0, 1))


def test_a_pass_leaves_its_input_for_the_other_target():
    body = worker(
        """
        def perform(%{args: %{"xs" => xs}}) when length(xs) > 1 do
          Enum.reduce(xs, [], fn x, acc -> [Shop.first(x) || Shop.second(x) | acc] end)
        end
        """
    )

    def state():
        nodes = walk(body.perform.body)
        return [(node, [getattr(node, name) for name in field_names(type(node))]) for node in nodes]

    before = state()
    assert with_safe_guards(folded(with_lists_in_place(body.perform), body)) is not body.perform
    assert state() == before

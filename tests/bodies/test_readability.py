"""The author's names and comments survive, and control flow comes out flat."""

from oban2ojs import ir
from tests.bodies.translating import WORKER, nodes, performing, worker


def assigned(code):
    perform = performing(code).workers[WORKER].perform
    return [statement.var.name for statement in nodes(perform, ir.Assign)]


def test_a_rebinding_keeps_its_name_while_the_old_value_is_dead():
    assert assigned("x = Dep.a(); x = Dep.b(x); x = Dep.c(x); [x]") == ["x", "x", "x"]


def test_a_rebinding_gets_another_name_while_the_old_value_is_wanted():
    assert assigned("x = Dep.a(); if args do x = Dep.b(x); Dep.c(x) end; [x]") == ["x", "new_x"]


def test_what_nothing_reads_is_only_evaluated():
    assert assigned("x = Dep.a(); y = [x]; z = 1; :ok") == []


def test_comments_stay_with_their_statements():
    translated = worker("""
        # Above the function.
        @impl true
        def perform(job) do
          # First.
          Dep.a() # Beside.

          # credo:disable-for-next-line
          case job.args do
            # In a clause.
            %{} -> :ok
            _ -> :error
          end
        end
    """)
    texts = [comment.text for comment in nodes(translated.perform, ir.Comment)]
    assert translated.perform.doc == "Above the function."
    assert texts == ["First.", "Beside.", "", "In a clause."]


def test_a_with_that_has_no_else_returns_early():
    perform = (
        performing("with {:ok, a} <- Dep.a(), {:ok, b} <- Dep.b(a), do: b").workers[WORKER].perform
    )
    assert [type(step) for step in perform.body] == [ir.Destructure, ir.Destructure, ir.Return]


def test_only_calls_in_tail_position_become_loops():
    translated = worker("""
        def perform(_), do: [down(1), up(1)]
        defp down(n), do: if(n > 0, do: down(n - 1), else: 0)
        defp up(n), do: if(n > 0, do: 1 + up(n - 1), else: 0)
    """)
    assert [(f.loops, f.recursive) for f in translated.helpers] == [(True, False), (False, True)]


def test_attributes_become_constants_with_their_value_at_the_use():
    translated = worker("""
        @size 1
        def perform(_), do: [@size, other()]
        @size @size + 1
        defp other, do: @size
    """)
    assert [constant.name for constant in translated.constants] == ["size", "other_size"]


def test_a_comment_stays_with_its_stage_its_entry_and_its_attribute():
    found = worker("""
        # per page
        @limit 5 # at most
        def perform(job) do
          Shop.one(job.id)
          # only the paid
          |> Shop.two(%{
            # in cents
            # before tax
            total: @limit,
            note: nil # never shown
          })
          |> Shop.three() # sends mail
        end
    """)
    steps = [
        one.text if isinstance(one, ir.Comment) else one.value.target.name
        for one in found.perform.body
    ]
    assert steps == [
        *("one", "only the paid", "total: in cents", "before tax", "note: never shown", "two"),
        *("sends mail", "three"),
    ]
    assert found.constants[0].doc == "per page\nat most"

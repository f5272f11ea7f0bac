import ast

from tests.emit_python.printing import Printed, assert_clean

ORDERS = """
defmodule Shop.Orders do
  @doc "Charges the card. Never call it with \\"\\"\\" or \\\\N."
  @spec charge(integer, keyword) :: {:ok, map} | {:error, atom}
  def charge(order_id, from), do: :erlang.nif_error({order_id, from})
end
"""
CHARGE = """
def perform(%Oban.Job{args: %{"id" => id}}) do
  with {:ok, %{total: total}} <- Shop.Orders.charge(id, []), do: {:ok, total}
end
"""


def stubs(text):
    return {node.name: node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)}


def test_a_stub_says_all_that_its_writer_needs(tmp_path):
    printed = Printed(tmp_path, CHARGE, others=ORDERS)
    (stub,) = stubs(printed.text("ports/shop_orders.py")).values()
    assert [param.arg for param in stub.args.args] == ["order_id", "from_"]
    said = ast.get_docstring(stub)
    assert 'Never call it with """ or \\N.' in said
    assert "charge(integer, keyword) :: {:ok, map} | {:error, atom}" in said
    assert "{:ok, %{total: total}}" in said
    assert "It has a body that native code replaces (lib/demo.ex:" in " ".join(said.split())
    assert "decides whether the job retries" in said
    assert_clean(printed.project, types=False)


def test_a_job_waits_for_its_port_and_runs_once_it_is_written(tmp_path):
    printed = Printed(tmp_path, CHARGE, others=ORDERS)
    assert printed.run({"id": 7})["outcome"] == "not_ported"
    printed.edit(
        "ports/shop_orders.py",
        'raise NotPorted("Shop.Orders.charge/2")',
        "from ..ex import Atom, Error, Ok\n\n"
        '    return Ok({Atom.total: order_id}) if order_id else Error("declined")',
    )
    assert printed.run({"id": 7}) == {"outcome": "completed", "result": 7}
    assert printed.run({"id": 0})["outcome"] == "failed"


def test_a_query_is_quoted_and_takes_its_outer_variables(tmp_path):
    query = "from(o in Shop.Order, where: o.id == ^id)"
    body = f"""
    import Ecto.Query
    def perform(%Oban.Job{{args: %{{"id" => id}}}}), do: {{:ok, Shop.Repo.all({query})}}
    """
    (stub,) = stubs(Printed(tmp_path, body).text("ports/demo.py")).values()
    assert [param.arg for param in stub.args.args] == ["id"]
    assert query in ast.get_docstring(stub)


def stub_names(folder, calls, others=""):
    body = f"def perform(_job), do: [{', '.join(f'Dep.{call}' for call in calls)}]"
    found = stubs(Printed(folder, body, others=others, ports=["Dep"]).text("ports/dep.py"))
    return {name: ast.get_docstring(stub).split()[0] for name, stub in found.items()}


def test_a_stub_keeps_its_name_when_its_siblings_come_to_be_called(tmp_path):
    heads = ("get(a)", "get(a, b)", "get!(a)", "valid?(a)", "valid(a)", "port()")
    module = "defmodule Dep do\n" + "".join(f"def {head}, do: 1\n" for head in heads) + "end"
    calls = [head.replace("(a", "(1").replace("b)", "2)") for head in heads]
    before = stub_names(tmp_path / "before", calls[1::2], module)
    after = stub_names(tmp_path / "after", calls, module)
    assert len(after) == len(heads)
    assert before.items() <= after.items()


def test_what_was_written_for_one_function_of_a_dependency_never_answers_another(tmp_path):
    calls = ["get(1, 2)", "valid?(1)", "port()"]
    before = stub_names(tmp_path / "before", calls)
    after = stub_names(tmp_path / "after", [*calls, "get(1)", "is_valid(1)", "port_()"])
    assert len(after) == 6
    assert all(after.get(name, function) == function for name, function in before.items())

"""SQL can be copied out of the generated code as it stands."""

import ast

import pytest

from tests.emit_go import building
from tests.emit_python import printing
from tests.support.projects import convert, write_app

LONG = "UPDATE orders SET note = 'a rather long note, to pass the end of the line' WHERE id = $1"
QUOTED = """DELETE FROM "orders" WHERE note = 'x' RETURNING "id\""""
LINES = """SELECT "id"\n  FROM orders\n  WHERE note ~ '\\d\n+'\n"""
NAMED = """SELECT count(*)\nFROM "orders"\nWHERE note = 'y'\n"""
APPLICATION = {
    "config/config.exs": "import Config\nconfig :shop, Oban, repo: Shop.Repo\n",
    "lib/shop.ex": f"""
defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.Postgres
end

defmodule Shop.Orders do
  @count ~S|{NAMED}|

  def tidy(id) do
    if id do
      Shop.Repo.query!(~S|{LINES}|)
      Shop.Repo.query!(~S|{LONG}|, [id])
    end

    Shop.Repo.query!(~S|{QUOTED}|)
    Shop.Repo.query!(@count).num_rows
  end
end

defmodule Shop.Tidy do
  use Oban.Worker
  def perform(%{{args: args}}), do: {{:ok, Shop.Orders.tidy(args["id"])}}
end
""",
}
STATEMENTS = (LONG, QUOTED, LINES, NAMED)


def test_in_python(tmp_path):
    project = convert(write_app(tmp_path / "app", APPLICATION), "python", tmp_path / "out")
    code = (project / "jobs/modules/shop_orders.py").read_text()
    values = [node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)]
    for sql in STATEMENTS:
        assert sql in code and sql in values
    printing.assert_clean(project, types=False)


@pytest.mark.toolchain
def test_in_go(tmp_path):
    project = convert(write_app(tmp_path / "app", APPLICATION), "go", tmp_path / "out")
    code = (project / "internal/handlers/shop_orders_module.go").read_text()
    for sql in STATEMENTS:
        assert f"`{sql}`" in code
    building.assert_clean(project)

"""Inferring the types of Elixir given as text."""

from oban2ojs import ir
from oban2ojs.ir import types as ty
from tests.bodies.translating import program

SHOP = """
defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop
end
defmodule Shop.User do
  use Ecto.Schema
  schema "users" do
    field :email, :string
    field :role, Ecto.Enum, values: [:admin, :guest]
  end
end
defmodule Shop.Order do
  use Ecto.Schema
  schema "orders" do
    belongs_to :user, Shop.User
  end
end
"""


def typed(body, others="", pins=None, shop=SHOP, **options):
    """Every call outside the worker is a port."""
    return program(body, others=shop + others, follows=False, **options).typed(pins or ir.Pins())


def performing(code, others="", **options):
    return typed(f"def perform(%{{args: args}}) do\n{code}\nend", others, **options)


def port(typed_program, name):
    [found] = (port for ref, port in typed_program.ports.items() if ref.name == name)
    return found.signature


def result(typed_program, name):
    return ty.text(port(typed_program, name).result)

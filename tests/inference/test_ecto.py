"""Schemas and the types of queries, against what real Ecto said of the same files."""

import json
import os
from pathlib import Path

import pytest

from oban2ojs import ir
from oban2ojs.ecto.schemas import Schemas
from oban2ojs.elixir.index import Index
from oban2ojs.ir import types as ty
from oban2ojs.ir.type_data import decode
from oban2ojs.model.source import SourceFile
from oban2ojs.passes.inference.lattice import fits
from tests.inference.inferring import performing, port
from tests.support.projects import need, run

HERE = Path(__file__).parent
SCHEMAS, QUERIES = HERE / "schemas.ex", HERE / "queries.ex"
REFLECTED = (HERE.parent / "oracle" / "schemas.txt").read_text()
GIVEN = (HERE.parent / "oracle" / "query_types.txt").read_text()
# What the source does not decide, so that no type may be claimed for its rows.
UNKNOWN = {"without_schema", "outer", "uncast_number", "multi"}


def model(name, source=None):
    index = Index([SourceFile("lib/schemas.ex", (source or SCHEMAS.read_text()).encode())])
    return Schemas(index).model(name)


def written(default):
    match default:
        case ir.Literal(value):
            return json.dumps(value)
        case ir.Atom(name):
            return f":{name}"
    return {type(None): "nil", ir.ListOf: "[]", ir.MapOf: "%{}"}[type(default)]


def test_columns_keys_and_defaults_are_ectos():
    models = map(model, ("Shop.Order", "Shop.Order.Line", "Shop.Seat", "Shop.User"))
    lines = [
        f"{one.name} {one.table or '-'} {field.name} {field.column} {field.declared} "
        f"{json.dumps(field.is_key)} {written(field.default)}"
        for one in models
        for field in sorted(one.fields, key=lambda field: field.name)
        if field.column
    ]
    assert lines == REFLECTED.splitlines()


@pytest.mark.parametrize(
    ("name", "field", "expected"),
    [
        ("Shop.Order", "state", ":open | :paid | nil"),
        ("Shop.Order", "channels", "[:shop | :web | nil] | nil"),
        ("Shop.Order", "fee", "any"),
        ("Shop.Order", "lines", "[%Shop.Order.Line{}] | nil"),
        ("Shop.Order", "user", "%Ecto.Association.NotLoaded{} | %Shop.User{} | nil"),
        ("Shop.User", "password", "any"),
        ("Shop.User", "addresses", "%Ecto.Association.NotLoaded{} | [any] | nil"),
    ],
)
def test_the_type_of_a_field(name, field, expected):
    assert ty.text(model(name).field(field).type) == expected


def test_a_dependency_that_brings_the_schema_may_have_changed_its_keys():
    source = """defmodule Shop.Tag do
      use Somebodys.Schema
      schema "tags" do
        field :name
        belongs_to :user, Shop.User
        timestamps()
      end
    end"""
    types = {one.name: ty.text(one.type) for one in model("Shop.Tag", source).fields}
    assert (types["name"], types["user_id"], types["inserted_at"]) == ("nil | text", "any", "any")
    assert "id" not in types


@pytest.mark.parametrize("line", GIVEN.splitlines(), ids=lambda line: line.split()[0])
def test_what_a_query_gave_has_the_inferred_type(line):
    name, given = line.split(" ", 1)
    sources = SCHEMAS.read_text() + QUERIES.read_text()
    inferred = port(performing(f"IO.inspect(Shop.Queries.{name}())", shop=sources), name).result
    assert fits(decode(json.loads(given)), inferred)
    successes = (one for one in ty.members(inferred) if getattr(one, "tag", "") != "error")
    assert any("any" in ty.text(one) for one in successes) == (name in UNKNOWN)


@pytest.mark.live
def test_the_recorded_answers_are_ectos():
    need("elixir")
    if not os.environ.get("OBAN_DATABASE_URL"):
        pytest.skip("OBAN_DATABASE_URL is not set")
    assert run("elixir", HERE / "reflect.exs", SCHEMAS).stdout == REFLECTED
    assert run("elixir", HERE / "query.exs", SCHEMAS, QUERIES).stdout == GIVEN

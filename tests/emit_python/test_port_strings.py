"""Strings for atoms: what handlers write, what a written port gets, and what Elixir is sent."""

import json

import pytest

from tests.bodies.answered import AnsweredBatch
from tests.bodies.differential import Case, Run, differences
from tests.emit_python.printing import assert_clean
from tests.support.projects import convert, keeping, write_app
from tests.support.running import Project

SOURCE = """
defmodule Desk do
  def one(atom), do: inspect(atom)
  def many(atoms), do: inspect(atoms)
  def change(value), do: inspect(value)
  def tagged(value), do: inspect(value)
  def fail(options), do: inspect(options)
  def either(value), do: inspect(value)
end

defmodule Clerk do
  use Oban.Worker
  @fields [:id, :Person]

  def perform(_job) do
    value = %{paid: true, note: "paid"}

    {:ok,
     [
       Desk.one(:paid),
       Desk.one(Shop.Mailer),
       Desk.one(nil),
       Desk.many(@fields),
       Desk.many([:":odd", :"Elixir.low", :"two words"]),
       Desk.change(value),
       Desk.change(%{state: :paid}),
       Desk.tagged({:revoked, "serial"}),
       Desk.tagged({:error, :gone}),
       Desk.fail(step: :get_group, why: "late", set: [count: 1]),
       Desk.either(:paid),
       Desk.either("paid")
     ]}
  end
end
"""
NAMES = ("one", "many", "change", "tagged", "either")
PORTS = "from ..ex import port\n" + "".join(
    f"\n\n@port\ndef {name}({given}):\n    return repr({given.lstrip('*')})\n"
    for name, given in {**dict.fromkeys(NAMES, "value"), "fail": "**options"}.items()
)
SEEN = [
    "'paid'",
    "'Shop.Mailer'",
    "None",
    "['id', ':Person']",
    "['::odd', ':Elixir.low', 'two words']",
    "{'paid': True, 'note': 'paid'}",
    "{'state': Atom.paid}",
    "('revoked', 'serial')",
    "Error(Atom.gone)",
    "{'step': 'get_group', 'why': 'late', 'set': [('count', 1)]}",
    "Atom.paid",
    "'paid'",
]
HANDLER = "jobs/handlers/clerk.py"


@pytest.fixture
def desk(tmp_path):
    app = write_app(tmp_path / "app", {"lib/app.ex": SOURCE} | keeping("Desk"))
    return Project(app, "python", tmp_path / "out")


def test_handlers_and_written_ports_have_strings_where_no_text_can_be(desk):
    handler = (desk.folder / HANDLER).read_text()
    for line in ('= ["id", ":Person"]', '= {"paid": True, "note": "paid"}', 'step="get_group"'):
        assert line in handler
    stubs = (desk.folder / "jobs/ports/desk.py").read_text()
    assert 'def one(atom: Literal["Shop.Mailer", "paid"] | None)' in stubs
    assert_clean(desk.folder)
    write_app(desk.folder, {"jobs/ports/desk.py": PORTS})
    assert desk.run("clerk")["result"] == SEEN


def test_a_string_that_names_no_atom_of_the_signature_fails_the_job(desk):
    write_app(desk.folder, {"jobs/ports/desk.py": PORTS})
    handler = (desk.folder / HANDLER).read_text()
    with desk.holding(HANDLER, handler.replace('one("paid")', 'one("nil")')):
        assert "an argument of the port Desk.one/1" in desk.run("clerk")["reason"]


@pytest.mark.toolchain
def test_elixir_is_sent_the_atoms(tmp_path):
    # The application must have each atom, and it is started without the worker.
    atoms = """[:paid, :note, Shop.Mailer, :Person, :":odd", :"Elixir.low", :"two words", :revoked,
      :gone, :step, :get_group, :why]"""
    source = SOURCE.replace("Desk do", f"Desk do\n  def atoms, do: {atoms}")
    cases = [Case("Clerk", source, (Run({}),))]
    batch = AnsweredBatch(cases, tmp_path)
    expected = batch.elixir()
    assert "Shop.Mailer" in json.dumps(expected["Clerk"])
    with batch.serving(cases) as node:
        assert not list(differences(cases, expected, batch.python(node.env)))


def test_a_written_port_keeps_its_strings_when_its_map_gets_a_class(tmp_path):
    source = """
    defmodule Clerk do
      use Oban.Worker
      def perform(_job), do: {:ok, Desk.change(%{paid: true, cents: 1})}
    end
    """
    other = """
    defmodule Teller do
      use Oban.Worker
      def perform(_job), do: {:ok, total(%{paid: false, cents: 2})}
      defp total(payment), do: payment.cents
    end
    """
    app = write_app(tmp_path / "app", {"lib/clerk.ex": source})
    desk = Project(app, "python", tmp_path / "out")
    stubs = (desk.folder / "jobs/ports/desk.py").read_text()
    written = stubs.replace('raise NotPorted("Desk.change/1")', "return repr(value)")
    write_app(desk.folder, {"jobs/ports/desk.py": written.replace("NotPorted, ", "")})
    write_app(app, {"lib/teller.ex": other})
    for _ in range(2):
        convert(app, "python", desk.folder)
        assert desk.run("clerk")["result"] == "{'paid': True, 'cents': 1}"
    assert "class Payment(Record)" in (desk.folder / "jobs/models.py").read_text()
    assert_clean(desk.folder)

"""A batch of workers whose ports a running Elixir application answers."""

import json
import shutil

from tests.bodies.differential import Batch, Case
from tests.bridge.standalone import NO_OBAN, compiled
from tests.calls.lab import HERE as LAB
from tests.calls.lab import Node
from tests.support.paths import ROOT
from tests.support.projects import oban2ojs, run, write_app

SCHEMA = ROOT / "tests" / "bodies" / "schema.ex"
# elixirc would also check types, which is slow and crashes on some bodies.
COMPILE = """
Task.await(Task.async(fn ->
  for path <- System.argv(),
      source = to_charlist(File.read!(path)),
      {name, beam} <- :elixir_compiler.string(source, path, fn _, _ -> :ok end),
      do: File.write!("#{name}.beam", beam)
end), :infinity)
"""


class AnsweredBatch(Batch):
    """Each case's source ends in its worker. The application holds only the modules before it.

    A fifth of the cases have their `Lib` translated. For the others it stays in Elixir.
    """

    def __init__(self, cases, folder):
        super().__init__(cases, folder)
        kept = [f"{case.module}.Lib" for number, case in enumerate(cases) if number % 5]
        write_app(self.app, {"oban2ojs.toml": f"[functions]\nport = {json.dumps(kept)}\n"})
        self.root = shutil.copytree(self.app, self.folder / "lab")
        shutil.copytree(LAB / "app" / "config", self.root / "config")
        shutil.copy(LAB / "app" / "mix.exs", self.root)
        oban2ojs("convert", self.root, "--target", "elixir")
        compiled(self.root).rename(self.folder / "beams")

    def elixir(self):
        return super().elixir(Case("Ecto.Schema", SCHEMA.read_text(), ()))

    def serving(self, cases):
        """A node that answers the ports of these cases."""
        before = (one.source.partition(f"defmodule {one.module} do")[0] for one in cases)
        libraries = write_app(self.folder / "libraries", {"all.ex": "".join(before)})
        sources = (SCHEMA, libraries / "all.ex")
        run("elixir", "-e", COMPILE, "--", *sources, cwd=self.folder / "beams", env=NO_OBAN)
        return Node(self)

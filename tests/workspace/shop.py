"""A small application that changes, and a project converted from it that gets edited."""

import re

from oban2ojs.conversion import prepare
from oban2ojs.pipeline import analyse
from tests.support.go_ports import answered
from tests.support.projects import tree, write_app

CONFIG = "import Config\nconfig :shop, Oban, repo: Shop.Repo, queues: [default: 5]\n"


class Shop:
    def __init__(self, root, target):
        self.app, self.out, self.target = root / "app", root / "out", target
        self.suffix = {"python": ".py", "go": ".go"}[target]
        write_app(self.app, {"config/config.exs": CONFIG})

    def worker(self, name, *calls, attempts=3):
        body = "\n".join(f"    {call}(id)" for call in calls) or "    {:ok, id}"
        source = (
            f"defmodule Shop.{name.capitalize()} do\n"
            f"  use Oban.Worker, max_attempts: {attempts}\n"
            f'  def perform(%Oban.Job{{args: %{{"id" => id}}}}) do\n{body}\n  end\nend\n'
        )
        write_app(self.app, {f"lib/{name}.ex": source})

    def drop(self, name):
        (self.app / f"lib/{name}.ex").unlink()

    def prepare(self, **options):
        return prepare(analyse(self.app), self.target, self.out, "jobs", **options)

    def convert(self, **options):
        conversion = self.prepare(**options)
        conversion.write()
        return conversion.changes

    def handler(self, name):
        if self.target == "python":
            return self.out / f"jobs/handlers/shop_{name}.py"
        return self.out / f"internal/handlers/shop_{name}_handler.go"

    def ports(self, module):
        """Every file of one Elixir module's ports."""
        found = (path for path in self.out.rglob(f"*{self.suffix}") if "ports" in path.parts)
        return sorted(path for path in found if module in str(path.relative_to(self.out)))

    @property
    def policies(self):
        return next(self.out.rglob(f"policies{self.suffix}"))

    def annotate(self, path, text):
        marker = "#" if self.target == "python" else "//"
        path.write_bytes(path.read_bytes() + f"\n{marker} {text}\n".encode())

    def write_port(self, module, label):
        """Replaces one stub's NotPorted with a body, as a user would."""
        stub = rf'raise NotPorted\("{re.escape(label)}"\)'
        body = 'return "written"'
        for path in self.ports(module):
            path.write_text(re.sub(stub, body, answered(path.read_text(), re.escape(label), body)))

    def snapshot(self):
        return tree(self.out)

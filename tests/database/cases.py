"""A small application, and the cases that run in it."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from oban2ojs.model.naming import snake
from tests.support.projects import tree

_LOCK = """%{
  "decimal": {:hex, :decimal, "2.4.1", "", [:mix], [], "hexpm", ""},
  "ecto": {:hex, :ecto, "3.13.6", "", [:mix], [], "hexpm", ""},
  "ecto_sql": {:hex, :ecto_sql, "3.13.5", "", [:mix], [], "hexpm", ""},
  "oban": {:hex, :oban, "2.23.0", "", [:mix], [], "hexpm", ""},
}
"""
_DEFAULTS = {
    "mix.exs": """defmodule Shop.MixProject do
  use Mix.Project
  def project, do: [app: :shop]
  def application, do: [extra_applications: [:inets, :ssl]]
end
""",
    "mix.lock": _LOCK,
    "config/config.exs": """import Config
config :shop, Oban, repo: Shop.Repo, queues: [default: 2]
""",
    "lib/repo.ex": """defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.Postgres
end
""",
}


def digest(*texts):
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Application:
    """`files` need no mix.exs, mix.lock or config, nor a Repo if it is a plain Shop.Repo."""

    files: dict[str, str]
    ddl: str
    seed: str = ""  # SQL; it may use now(), but nothing random
    prelude: str = "import Ecto.Query\nalias Shop.Repo"  # comes before each case's code
    repo: str = "Shop.Repo"
    libraries: str = "ERL_LIBS"  # the environment variable that says where its Ecto is
    template: str = "template0"  # the database to copy before `ddl` runs

    @classmethod
    def read(cls, folder, **options):
        """The SQL is in priv/repo/structure.sql and priv/repo/seeds.sql."""
        kept = re.compile(r".*\.(exs?|sql|lock|toml)")
        files = {name: data.decode() for name, data in tree(folder).items() if kept.fullmatch(name)}
        ddl, seed = (files.pop(f"priv/repo/{name}.sql", "") for name in ("structure", "seeds"))
        return cls(files, ddl, seed, **options)

    def on_ecto_3_14(self):
        lock = self.all_files["mix.lock"].replace("3.13.6", "3.14.2")
        lock = re.sub(r'(:decimal, )"[^"]*"', r'\1"3.1.1"', lock)
        return replace(self, files=self.files | {"mix.lock": lock}, libraries="ERL_LIBS_NEWER")

    @cached_property
    def all_files(self):
        defaults = dict(_DEFAULTS)
        if any(f"defmodule {self.repo} do" in text for text in self.files.values()):
            del defaults["lib/repo.ex"]
        return defaults | self.files

    @cached_property
    def key(self):
        return digest(json.dumps(self.all_files, sort_keys=True), self.ddl, self.seed, self.prelude)


@dataclass(frozen=True)
class Case:
    """`code` is one of four things.

    - Expressions, which may read `args`. Their value is the answer.
    - The inside of a worker, with `def perform`.
    - Whole modules, of which the last is the worker.
    - The name of one of the application's workers.
    """

    code: str
    args: dict = field(default_factory=dict)
    name: str = ""
    refused: str | None = None  # the conversion must refuse it, for a reason with these words
    message: bool = False  # an exception's message is compared too
    attempt: int = 1

    @cached_property
    def key(self):
        retry = [str(self.attempt)] if self.attempt > 1 else []
        return digest(self.code, json.dumps(self.args), str(self.message), *retry)

    @cached_property
    def _named(self):
        if re.fullmatch(r"[A-Z]\w*(\.[A-Z]\w*)+", self.code):
            return self.code
        return next(reversed(re.findall(r"^defmodule (\S+)", self.code, re.MULTILINE)), None)

    @property
    def module(self):
        return self._named or f"Cases.C{digest(self.code)}"

    @property
    def job_type(self):
        return ".".join(map(snake, self.module.split(".")))

    @property
    def is_body(self):
        return not self._named and "def perform" not in self.code

    def source(self, prelude):
        if self._named:
            return "" if self._named == self.code else self.code
        inside = self.code
        if self.is_body:
            head = "%Oban.Job{args: args}" if re.search(r"\bargs\b", inside) else "_job"
            inside = f"def perform({head}) do\nanswer = (\n{inside}\n)\n{{:ok, answer}}\nend"
        return f"defmodule {self.module} do\nuse Oban.Worker\n{prelude}\n{inside}\nend\n"

    def __str__(self):
        parts = (self.name and f"## {self.name}", self.args and f"# args: {json.dumps(self.args)}")
        return "\n".join([*filter(None, parts), self.code])


def read_cases(path):
    """Each starts with `## name`, and then any `# args: JSON`, `# refused: words`, `# message`.

    It is one case for each `# args:` line.
    """
    setting = re.compile(r"^# (args|refused|message)(?:: (.*))?\n", re.MULTILINE)
    cases = []
    for block in re.split(r"^## ", Path(path).read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        name, _, text = block.partition("\n")
        settings, code = setting.findall(text), setting.sub("", text).strip()
        refused, message = dict(settings).get("refused"), "message" in dict(settings)
        for args in [value for key, value in settings if key == "args"] or ["{}"]:
            cases.append(Case(code, json.loads(args), name, refused, message))
    return cases

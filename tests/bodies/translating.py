"""Translating Elixir given as text."""

from textwrap import dedent

from oban2ojs.config import Config
from oban2ojs.elixir.index import Index
from oban2ojs.ir.facts import walk
from oban2ojs.link.program import translate
from oban2ojs.model.source import SourceFile, Sources
from oban2ojs.oban.application import read_application

WORKER = "Shop.Worker"


def program(body, use="Oban.Worker", others="", config=None, plain=(), follows=True):
    """`body` is the inside of Shop.Worker, and `others` any further modules."""
    texts = {
        "lib/worker.ex": f"defmodule {WORKER} do\nuse {use}\n{dedent(body)}\nend\n",
        "lib/others.ex": dedent(others),
    }
    if config is not None:
        texts["config/config.exs"] = f"import Config\n{dedent(config)}"
    sources = Sources(
        "shop", tuple(SourceFile(path, text.encode()) for path, text in texts.items())
    )
    index = Index(sources.files)
    return translate(index, read_application(sources, index, Config()), plain, follows=follows)


def worker(body, **options):
    return program(body, **options).workers[WORKER]


def performing(code, **options):
    return program(f"def perform(%{{args: args}}) do\n{dedent(code)}\nend", **options)


def nodes(function, kind):
    return [node for node in walk(function.body) if isinstance(node, kind)]

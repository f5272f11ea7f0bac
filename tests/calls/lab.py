"""The Lab application on real Elixir, with stand-ins for Oban, and its converted projects."""

import functools
import secrets
import shutil
import socket
from pathlib import Path

from tests.bridge.console import Console
from tests.bridge.standalone import ELIXIR, NO_OBAN
from tests.scenarios.harness import until
from tests.support.projects import need, oban2ojs, run
from tests.support.running import Project

HERE = Path(__file__).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Lab:
    def __init__(self, folder):
        need("elixir")
        self.folder = folder
        self.root = shutil.copytree(HERE / "app", folder / "lab")
        oban2ojs("convert", self.root, "--target", "elixir")
        sources = [*ELIXIR.glob("stand_ins/*.ex"), *self.root.rglob("*.ex")]
        run("elixirc", "--warnings-as-errors", "-o", folder / "beams", *sources, env=NO_OBAN)
        self.project = functools.cache(
            lambda target: Project(self.root, target, self.folder / target)
        )

    def node(self, **options):
        return Node(self, **options)


class Node:
    """A running Lab. `env` is what a worker needs to call it."""

    def __init__(self, lab, limits="[]", listens=True, **variables):
        self.port = free_port()
        self.env = {
            "OJS_CALLS_ADDRESS": f"127.0.0.1:{self.port}",
            "OJS_CALLS_TOKEN": secrets.token_hex(24),
        }
        self.log = lab.folder / f"node-{self.port}.log"
        self._lab, self._listens = lab, listens
        given = {f"OJS_CALLS_{k}": v.format(port=self.port) for k, v in variables.items()}
        self._own = NO_OBAN | self.env | given | {"LIMITS": limits}
        self.start()

    def start(self):
        command = ["elixir", "-pa", self._lab.folder / "beams", HERE / "node.exs"]
        self._console = Console(command, self._lab.root, self._own, self.log)
        self.eval, self.kill = self._console.eval, self._console.kill
        if self._listens:
            until(lambda: is_listening(self.port))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def notes(self):
        return self.eval("Agent.get(Lab.Notes, & &1)")

    def forget(self):
        self.eval("Agent.update(Lab.Notes, fn _ -> [] end)")

    def logged(self):
        self.eval("Logger.flush()")
        return self.log.read_text()

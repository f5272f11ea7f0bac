"""Small applications of their own, for scenarios that the shared one cannot stage."""

import json
import shutil
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.scenarios.double import Double
from tests.scenarios.harness import Stack, connected, live_url, new_key
from tests.support.projects import convert, need, write_app

SERVERS = [
    pytest.param("redis", marks=pytest.mark.toolchain),
    pytest.param("postgres", marks=pytest.mark.toolchain),
    pytest.param("live", marks=pytest.mark.live),
]


def lock(version):
    return {"mix.lock": f'%{{"oban": {{:hex, :oban, "{version}", "0", [:mix], [], "hexpm"}}}}\n'}


class Applications:
    """Converts and builds each application once for each language."""

    def __init__(self, scratch):
        self._scratch = scratch
        self._built = {}
        self._building = threading.Lock()

    def program(self, language, source=None, files=None, edit=None, sdk=False):
        """`files` are laid over the folder `source`, and `edit` changes the converted project."""
        if language == "go":
            need("go")
        key = (language, source, json.dumps(files), edit, sdk)
        with self._building:
            if key not in self._built:
                folder = Path(tempfile.mkdtemp(prefix=language, dir=self._scratch))
                if source:
                    shutil.copytree(source, folder / "app")
                project = convert(write_app(folder / "app", files or {}), language, folder / "out")
                if edit:
                    edit(project, language)
                self._built[key] = connected(project, language, python_sdk=sdk)
        return self._built[key]

    def offline(self, *arguments, **options):
        return Stack(self.program(*arguments, **options), "")

    @contextmanager
    def on(self, server, language, source=None, files=None, edit=None, unique=()):
        """On a real server the `unique` workers get new types, whose keys no earlier run holds."""
        if server != "live":
            with Double(server) as double:
                yield Stack(self.program(language, source, files, edit), double.url, double)
            assert not double.violations
            return
        url = live_url()
        if language == "python":
            pytest.importorskip("ojs.worker", reason="the Python SDK is not installed")
        if unique:
            types = "".join(f'"{worker}" = "t{new_key()}"\n' for worker in unique)
            files = {**(files or {}), "oban2ojs.toml": f"[types]\n{types}"}
        yield Stack(self.program(language, source, files, edit, sdk=True), url)

"""Runs a converted application's bridge on plain Elixir, with stand-ins for its dependencies."""

import functools
from pathlib import Path

from oban2ojs.model.bridge import MARKER
from tests.support.projects import need, run

ELIXIR = Path(__file__).parent / "elixir"
NO_OBAN = {"ERL_LIBS": "", "OJS_URL": "", "OJS_TOKEN": "", "LC_ALL": "C.UTF-8"}


def bridge_files(root):
    return sorted(
        path for path in root.rglob("*.ex") if path.read_bytes().startswith(MARKER.encode())
    )


@functools.cache
def compiled(root):
    need("elixir")
    beams = root.with_name(f"{root.name}.beams")
    sources = [*ELIXIR.glob("stand_ins/*.ex"), *bridge_files(root)]
    run("elixirc", "--warnings-as-errors", "-o", beams, *sources, env=NO_OBAN)
    return beams


def script_for(folder, bridge, script, preamble=""):
    """A copy of a script from elixir/, in which `OJS` is the bridge."""
    text = (ELIXIR / script).read_text(encoding="utf-8")
    (folder / script).write_text(f"alias {bridge}, as: OJS\n{preamble}\n{text}", encoding="utf-8")
    return folder / script


def evaluate(root, bridge, script, preamble=""):
    path = script_for(compiled(root), bridge, script, preamble)
    return run("elixir", "-pa", compiled(root), path, env=NO_OBAN).stdout

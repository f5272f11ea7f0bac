"""The bridge's files, and the edits that switch it on."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from oban2ojs import resources
from oban2ojs.emit.elixir import edits, listed, mixfile, policies
from oban2ojs.emit.elixir.edits import Edit
from oban2ojs.emit.elixir.engines import Engines
from oban2ojs.model.bridge import MARKER, BridgeHome, ManualStep, bridge_home
from oban2ojs.model.files import OutputFile
from oban2ojs.model.naming import snake
from oban2ojs.model.oban import Application
from oban2ojs.model.source import SourceFile, Span
from oban2ojs.survey import Survey

_HEADER = f"{MARKER}. Convert again instead of editing this file.\n"
_PLACEHOLDERS = re.compile(r"MyApp\.OJS|:my_app")


@dataclass(frozen=True, slots=True)
class Bridge:
    files: list[OutputFile]
    notes: list[ManualStep]


def render(survey: Survey) -> Bridge:
    sources, app = survey.sources, survey.app
    home = bridge_home(app)
    files = {file.path: file for file in sources.files}
    project = mixfile.find(sources, home.otp_app)
    anywhere = Span((project or sources.files[0]).path, 1)
    engines = Engines(files, home.module)

    modules = _plain_modules(home) | {
        "ojs/calls/listed.ex": listed.render(survey.program.offers(), home.module),
        "ojs/policies.ex": policies.render(app, survey.plan, home.module),
    }
    steps: list[Edit | ManualStep]
    if mixfile.lacks_engines(project, app.oban_version):
        message = "the bridge needs Oban 2.6 or later; upgrade, then convert again to switch it on"
        steps = [ManualStep(anywhere, message)]
    else:
        steps = list(_steps(anywhere, app, home, project, engines))
        modules |= _wrappers(engines.wrappers(), home)
    if "ojs/engine/dolphin.ex" not in modules:
        del modules["ojs/peer.ex"]

    lib = posixpath.join(posixpath.dirname(project.path) if project else "", "lib")
    generated = [
        OutputFile(f"{lib}/{'mix' if path.startswith('tasks/') else home.otp_app}/{path}", text)
        for path, text in sorted((path, _HEADER + text) for path, text in modules.items())
    ]
    return Bridge(
        generated + edits.apply((step for step in steps if isinstance(step, Edit)), files),
        list(dict.fromkeys(step for step in steps if isinstance(step, ManualStep))),
    )


def _steps(
    anywhere: Span,
    app: Application,
    home: BridgeHome,
    project: SourceFile | None,
    engines: Engines,
) -> Iterator[Edit | ManualStep]:
    for instance in app.instances:
        yield from engines.wrap(instance)
    if not app.instances:
        yield engines.unconfigured(anywhere, home.otp_app)
    if project is None:
        yield ManualStep(
            anywhere,
            "no mix.exs was read, and its `extra_applications` need `:inets` and `:ssl`; "
            "convert the folder that holds it",
        )
    elif step := mixfile.add_applications(project):
        yield step


def _plain_modules(home: BridgeHome) -> dict[str, str]:
    names = {"MyApp.OJS": home.module, ":my_app": f":{home.otp_app}"}
    templates = resources.read_folder("elixir", lambda path: path.endswith(".ex"))
    return {
        path: _PLACEHOLDERS.sub(lambda found: names[found[0]], text)
        for path, text in templates.items()
    }


def _wrappers(engines: dict[str, str], home: BridgeHome) -> dict[str, str]:
    return {
        f"ojs/engine/{snake(name)}.ex": resources.render(
            "elixir/ojs/wrapper.ex.j2", bridge=home.module, name=name, inner=inner
        )
        for name, inner in engines.items()
    }

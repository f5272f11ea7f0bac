"""What the files around the code say: the application's name, Oban's version, its engines."""

import re

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.model.oban import Instance
from oban2ojs.model.source import PartialJson, SourceFile, Sources
from oban2ojs.oban.facts import plain

_APP = re.compile(rb"(?:\bapp: +|@app(?:_name)? +):(\w+)")
_LOCKED_OBAN = re.compile(rb'"oban"(?::| =>) \{:hex, :oban, "([\w.+-]+)"')


def application_name(sources: Sources, instances: list[Instance]) -> str:
    projects = [file for file in sources.files if file.path.rpartition("/")[2] == "mix.exs"]
    declared = [
        found[1].decode()
        for file in sorted(projects, key=lambda file: file.path.count("/"))
        if (found := _APP.search(file.data))
    ]
    configured = [instance.otp_app for instance in instances if instance.otp_app]
    return [*configured, *declared, sources.name][0]


def oban_version(sources: Sources) -> str | None:
    locked = (_LOCKED_OBAN.search(file.data) for file in sources.lock_files)
    return next((found[1].decode() for found in locked if found), None)


def doctor_settings(file: SourceFile) -> tuple[PartialJson, Index]:
    """The value of `.oban_doctor.exs`, and an index that holds the failure if there is one."""
    index = Index([file])
    parsed = index.parsed(file.path)
    return parsed and plain(index, index.fold(parsed.body, Scope()), parsed.body), index

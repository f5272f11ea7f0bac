"""What the files around the code say: the application's name, and its dependencies' versions."""

import re

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.scope import Scope
from oban2ojs.model.oban import Instance
from oban2ojs.model.source import PartialJson, SourceFile, Sources
from oban2ojs.oban.facts import plain

_APP = re.compile(rb"(?:\bapp: +|@app(?:_name)? +):(\w+)")
# A requirement says little about a 2.x version, but it does tell Oban 1 from Oban 2.
_REQUIRED_OLD_OBAN = re.compile(rb'\{:oban, "(?:~> |== )?([01]\.[\d.]+)"')
_LOCKED_OBAN = re.compile(rb'"oban"(?::| =>) \{:hex, :oban, "([\w.+-]+)"')
_LOCKED = re.compile(rb'\{:hex, :(\w+), "(\d+(?:\.\d+)*)"')
_REQUIRED_ELIXIR = re.compile(rb'\b(elixir): "(?:~> ?|>= ?|== ?)?(\d+(?:\.\d+)*)"')


def _mix_files(sources: Sources) -> list[SourceFile]:
    found = [file for file in sources.files if file.path.rpartition("/")[2] == "mix.exs"]
    return sorted(found, key=lambda file: file.path.count("/"))


def application_name(sources: Sources, instances: list[Instance]) -> str:
    declared = [
        found[1].decode() for file in _mix_files(sources) if (found := _APP.search(file.data))
    ]
    configured = [instance.otp_app for instance in instances if instance.otp_app]
    return [*configured, *declared, sources.name][0]


def oban_version(sources: Sources) -> str | None:
    locked = [_LOCKED_OBAN.search(file.data) for file in sources.lock_files]
    required = [_REQUIRED_OLD_OBAN.search(file.data) for file in _mix_files(sources)]
    return next((found[1].decode() for found in (*locked, *required) if found), None)


def versions(sources: Sources) -> tuple[tuple[str, tuple[int, ...]], ...]:
    """Where several files give one, the first counts, as for Oban."""
    written = [pair for file in sources.lock_files for pair in _LOCKED.findall(file.data)]
    written += (
        pair for file in _mix_files(sources) for pair in _REQUIRED_ELIXIR.findall(file.data)
    )
    found = {name.decode(): tuple(map(int, text.split(b"."))) for name, text in reversed(written)}
    return tuple(sorted(found.items()))


def doctor_settings(file: SourceFile) -> tuple[PartialJson, Index]:
    """The value of `.oban_doctor.exs`, and an index that holds the failure if there is one."""
    index = Index([file])
    parsed = index.parsed(file.path)
    return plain(index, index.fold(parsed.body, Scope()), parsed.body) if parsed else None, index

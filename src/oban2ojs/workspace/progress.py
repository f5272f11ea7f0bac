"""Reads a generated project's progress from its text, without running any of it."""

import re
from pathlib import Path

from oban2ojs.model.files import Owner
from oban2ojs.model.progress import HandlerProgress, Progress
from oban2ojs.survey import Survey
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import source_digests
from oban2ojs.workspace.port_names import function_key

_MARKER = re.compile(r"""^(?!\s*(?:#|//)).*?\bNotPorted\(\s*(["'`])((?:\\.|(?!\1).)*)\1""", re.M)
_BRIDGED = re.compile(r"^\s*(?:bridged=True|Bridged: +true),", re.M)


def read_progress(root: Path, survey: Survey) -> Progress | None:
    """None unless `root` holds a generated Python or Go project."""
    folder = Folder(root)
    if folder.manifest is None or folder.manifest.target == "elixir":
        return None
    ports_files = (path for path, entry in folder.entries.items() if entry.owner is Owner.PORTS)
    texts = [_text(folder, path) for path in ports_files]
    stubs = {label for text in texts for label in _markers(text)}
    # A port that is newer than the project has no stub yet.
    named = folder.manifest.ports
    new = (
        ref for ref in survey.program.ports if function_key(ref) not in named.get(ref.module, ())
    )
    unwritten = stubs | set(map(str, new))
    needs: dict[str, list[str]] = {}
    for ref, port in survey.program.ports.items():
        for caller in port.callers if str(ref) in unwritten else ():
            needs.setdefault(caller, []).append(str(ref))
    current = source_digests(survey)
    handlers = {
        entry.worker: HandlerProgress(
            path=path,
            text=_text(folder, path),
            edited=folder.edited(path),
            stale=entry.source != current[entry.worker]
            or entry.translation != entry.latest_translation,
            unwritten_ports=tuple(needs.get(entry.worker, ())),
            holes=_markers(_text(folder, path)),
        )
        for path, entry in folder.entries.items()
        if entry.worker and entry.worker in current and folder.read(path) is not None
    }
    target, package = folder.manifest.target, folder.manifest.package
    registry = f"{package}/registry.py" if target == "python" else "internal/registry/registry.go"
    bridged = bool(_BRIDGED.search(_text(folder, registry)))
    return Progress(target, package, handlers, frozenset(unwritten), bridged)


def _text(folder: Folder, path: str) -> str:
    return (folder.read(path) or b"").decode("utf-8-sig", "replace")


def _markers(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found[2] for found in _MARKER.finditer(text)))

"""Reads a generated project's progress from its code, without running any of it."""

import re
from collections.abc import Container, Iterable

from oban2ojs.ir.modules import shared_reach
from oban2ojs.model.progress import HandlerProgress, Place, Places, Progress
from oban2ojs.survey import Survey
from oban2ojs.workspace.code_graph import Code, Graph, go_graph, python_graph
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import Entry, source_digests

# In the registry, which only the tool writes.
_BRIDGED = re.compile(r"^\s*(?:bridged=True|Bridged: +true),", re.M)


def read_progress(folder: Folder, survey: Survey, places: Places) -> Progress:
    """`folder` holds a generated Python or Go project."""
    assert folder.manifest is not None
    target, package = folder.manifest.target, folder.manifest.package
    graph = python_graph(folder, package) if target == "python" else go_graph(folder)
    # A port that is newer than the project has no stub yet.
    absent = {name for name, place in places.ports.items() if graph(place) is None}
    unwritten = absent | {
        name for name, place in places.ports.items() if _labels(_reached(graph, [place]).values())
    }
    port_names = {place: name for name, place in places.ports.items()}
    current = source_digests(survey)
    shared = {entry.module: entry for entry in folder.entries.values() if entry.module}
    behind = {name for name in places.shared if _is_stale(shared.get(name), current[name])}
    reach = shared_reach(survey.program)
    # In Go, a call that an edited file cannot answer is printed as a hole.
    translated = {place.home for place in places.shared.values() if target == "python"}
    handlers = {}
    for path, entry in folder.entries.items():
        if not entry.worker or entry.worker not in current or folder.read(path) is None:
            continue
        entries = places.entries[entry.worker]
        reached = _reached(graph, entries, stop_at=port_names)
        called = {port_names.get(place) for code in reached.values() for place in code.uses}
        stale = _is_stale(entry, current[entry.worker])
        refs = reach(survey.program.workers[entry.worker]) if behind else []
        stale_modules = tuple(sorted(behind.intersection(ref.module for ref in refs)))
        if stale or stale_modules:
            ports = survey.program.ports.items()
            called |= {str(ref) for ref, port in ports if entry.worker in port.callers} & absent
        missing = [place.name for place in entries if place not in reached]
        used = {place for code in reached.values() for place in code.uses}
        lacking = (place for place in used - reached.keys() if place.home in translated)
        missing += sorted(f"{home.rpartition('.')[2]}.{name}" for home, name in lacking)
        handlers[entry.worker] = HandlerProgress(
            path=path,
            text=folder.text(path),
            edited=folder.edited(path),
            stale=stale,
            unwritten_ports=tuple(sorted(unwritten.intersection(called))),
            holes=(*_labels(reached.values()), *missing),
            stale_modules=stale_modules,
        )
    registry = f"{package}/registry.py" if target == "python" else "internal/registry/registry.go"
    bridged = bool(_BRIDGED.search(folder.text(registry)))
    return Progress(target, package, handlers, frozenset(unwritten), bridged)


def _is_stale(entry: Entry | None, source: str) -> bool:
    return not entry or entry.source != source or entry.translation != entry.latest_translation


def _reached(graph: Graph, roots: list[Place], stop_at: Container[Place] = ()) -> dict[Place, Code]:
    found: dict[Place, Code] = {}
    pending = list(roots)
    while pending:
        place = pending.pop()
        if place not in found and place not in stop_at and (code := graph(place)):
            found[place] = code
            pending += code.uses
    return found


def _labels(reached: Iterable[Code]) -> list[str]:
    return sorted({label for code in reached for label in code.not_ported})

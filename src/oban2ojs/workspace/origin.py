"""What a project was made from, so that a run which reads something else cannot take it apart."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from oban2ojs.survey import Survey
from oban2ojs.workspace import manifest
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import Origin

_MIX_FILE = "mix.exs"
_PROJECT_FILES = (_MIX_FILE, "mix.lock")
_ELIXIR = (".ex", ".exs")
_REPORTED_ENV = re.compile(r"^- Found with the `(.+)` configuration", re.M)
_REPORTED_UNREAD = re.compile(r"^- Not read, so .*", re.M)
_REPORTED_SOURCE = re.compile(r"^\| (?:`[\w.]+` \| )?`([^`]+):\d+` \|", re.M)


def current_origin(path: Path, survey: Survey, application: str | None, target: str) -> Origin:
    app = survey.app
    spans = [
        *(worker.span for worker in app.workers),
        *(insert.span for insert in app.inserts if target != "elixir"),
        *(instance.span for instance in app.instances),
        *(entry.span for entry in app.cron if entry.active),
        *(queue.span for instance in app.instances for queue in instance.queues),
    ]
    read = {file.path for file in (*survey.sources.files, *survey.sources.lock_files)}
    used = read & {span.file for span in spans}
    around = {up for name in used for up in Path(name).parents}
    projects = read & {(up / name).as_posix() for up in around for name in _PROJECT_FILES}
    workers, sources = tuple(survey.plan.jobs), tuple(sorted(used | projects))
    return Origin(survey.env, _scope(path), application, workers, sources, app.unread_files)


def earlier_origin(folder: Folder) -> Origin | None:
    """A manifest of 0.1.0 records none, but the report beside it says most of the same."""
    if folder.manifest is None:
        return None
    if folder.manifest.origin:
        return folder.manifest.origin
    name = "MIGRATION_REPORT.md"
    report = (folder.read(name) or b"").decode(errors="replace") if name in folder.entries else ""
    env = _REPORTED_ENV.search(report)
    unread = re.findall("`(.+?)`", "".join(_REPORTED_UNREAD.findall(report)))
    sources = tuple(sorted(set(_REPORTED_SOURCE.findall(report))))
    workers = tuple(
        one.worker for one in folder.entries.values() if one.worker and one.latest_source
    )
    scope = None if sources else "."
    return Origin(env[1] if env else None, scope, None, workers, sources, tuple(unread))


def difference(earlier: Origin, now: Origin, path: Path, survey: Survey) -> str | None:
    """How the earlier run's input differs from this one's, in words that follow "was made"."""
    if earlier.env is None and now.env != "prod":
        return f"with an --env that it does not record, and this run has --env {now.env}"
    if earlier.env not in (None, now.env):
        return f"with --env {earlier.env}, and this run has --env {now.env}"
    if _other_scope(earlier, now, path):
        whole = earlier.scope in (None, ".")
        return (
            f"from {'the whole application' if whole else earlier.scope}, and this run reads {path}"
        )
    if earlier.application and now.application not in (None, earlier.application):
        return f"from the application {earlier.application}, and {path} holds {now.application}"
    gone = set(earlier.workers) - set(now.workers)
    for note in survey.app.notes:
        if note.code == "unread_worker" and (worker := note.message.partition(" ")[0]) in gone:
            return f"with the worker {worker}, which is still in {note.span.file} but is not read"
    return _other_files(earlier, now, path, survey)


def other_bridge(path: Path, survey: Survey) -> Path | None:
    """A folder above or below PATH where the application already has its bridge."""
    root = _root(path)
    below = {root / up for file in survey.sources.files for up in Path(file.path).parents}
    for place in (*_enclosing(root), *sorted(below)):
        if (found := manifest.load(place)) and found.target == "elixir":
            return place
    return None


def _root(path: Path) -> Path:
    return (path if path.is_dir() else path.parent).resolve()


def _enclosing(root: Path) -> Iterator[Path]:
    """The folder and those around it, as far as the top of its repository."""
    for place in (root, *root.parents):
        yield place
        if (place / ".git").exists():
            return


def _scope(path: Path) -> str:
    """PATH as seen from its Mix project or umbrella, which is the same in every checkout."""
    root = _root(path)
    top = next((place for place in _enclosing(root) if (place / _MIX_FILE).exists()), root)
    if top.parent.name == "apps" and (top.parent.parent / _MIX_FILE).exists():
        top = top.parent.parent
    return (root.relative_to(top) / ("" if path.is_dir() else path.name)).as_posix()


def _other_scope(earlier: Origin, now: Origin, path: Path) -> bool:
    if path.is_dir():
        return earlier.scope not in (None, now.scope)
    if earlier.scope is None:
        return earlier.sources != (path.name,)
    folder, name = posixpath.split(earlier.scope)
    beside = name.endswith(_ELIXIR) and folder == posixpath.dirname(now.scope or "")
    renamed = beside and not path.with_name(name).exists()
    return earlier.scope != now.scope and not renamed


def _other_files(earlier: Origin, now: Origin, path: Path, survey: Survey) -> str | None:
    root = _root(path)
    missing = [name for name in earlier.sources if not (root / name).exists()]
    if not missing:
        return None
    if lost := [name for name in missing if _is_setup(name)]:
        return f"from a PATH that held {lost[0]}, and {path} does not"
    code = [name for name in earlier.sources if not _is_setup(name)]
    in_place = len(code) - len(missing)
    # Workers come, go and are renamed. Most of them turning up elsewhere is another PATH.
    shifted = _most_found_elsewhere(code, root, survey) > 2 * in_place
    unrelated = not in_place and len(code) > 1 and not (earlier.application and now.application)
    if shifted or unrelated:
        return f"from a PATH that held {missing[0]}, and {path} does not"
    return None


def _is_setup(name: str) -> bool:
    """Without one of these, an application, its Oban version or its crontab is out of sight."""
    parts = name.split("/")
    return parts[-1] in _PROJECT_FILES or (name.endswith(".exs") and "config" in parts)


def _most_found_elsewhere(names: Collection[str], root: Path, survey: Survey) -> int:
    """How many of the files lie under one other folder, above or below `root`."""
    above = [sum((up / name).exists() for name in names) for up in _enclosing(root) if up != root]
    below = Counter(
        file.path.removesuffix(name)
        for file in survey.sources.files
        for name in names
        if file.path.endswith(f"/{name}")
    )
    return max([*above, *below.values()], default=0)

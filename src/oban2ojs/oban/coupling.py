"""Code that depends on Oban without inserting or running a job."""

import re
from collections.abc import Iterable, Iterator

from oban2ojs.elixir.index import Index
from oban2ojs.elixir.sites import Site, SiteFinder, target_of
from oban2ojs.model import terms as t
from oban2ojs.model.oban import ObanUse, UseKind
from oban2ojs.model.source import SourceFile, Span
from oban2ojs.oban.declarations import Declarations
from oban2ojs.oban.inserts import INSERT_FUNCTIONS
from oban2ojs.oban.job_evaluator import JobEvaluator

_MENTION = re.compile(
    rb"Oban(?!\.(?:Worker\b|Job\{|Job\.t\(|insert))|oban|Job(?<![\w.%]Job)\b(?![{.])"
)
_LOWER_CASE = re.compile(rb"oban(?:_jobs|_dashboard|(?<=:oban),\s*:|(?<=\"oban)\.)")
_TESTING = re.compile(
    rb"Oban\.Testing|Oban\.Pro\.Testing|Oban\.drain_queue|perform_job|(?:assert|refute|all)_enqueued"
)
_TESTING_WORDS = (b"Oban.", b"_enqueued", b"perform_job")
_TABLE = re.compile(rb"oban_jobs")
_TABLE_IN_SQL = re.compile(
    r'(?i)\b(?:from|join|into|update|table|truncate|on|references)\s+(?:"?\w+"?\.)?"?oban_jobs\b'
)
_TOPICS = frozenset(
    {"job", "engine", "plugin", "queue", "peer", "notifier", "stager", "supervisor", "producer"}
    | {"circuit", "started", "success", "failure"}  # before Oban 2
)
_INSTRUMENTS = ("OpentelemetryOban", "PromEx.Plugins.Oban")
_STARTING = ("start_link", "child_spec")
_API_MODULES = (
    "Oban.Notifier",
    "Oban.Peer",
    "Oban.Registry",
    "Oban.Met",
    "Oban.Pro.Plugins.DynamicQueues",
)


def find_uses(evaluator: JobEvaluator, declarations: Declarations) -> Iterator[ObanUse]:
    index = evaluator.index
    paths = set(declarations.files)
    paths |= {path for path, file in index.files.items() if _LOWER_CASE.search(file.data)}
    facades = [name.rpartition(".")[2] for name in declarations.facades]
    paths = paths.union(*map(index.words.files_with, facades))
    mention = re.compile(
        b"|".join([_MENTION.pattern, *(re.escape(one).encode() for one in facades)])
    )
    finder, seen = SiteFinder(evaluator, mention), set()
    for path in sorted(paths):
        for site in finder.in_file(path):
            found = _classify(evaluator, declarations, site)
            # Migrations that have run are history, apart from a foreign key that they leave behind.
            history = "/migrations/" in path and not _references(site)
            if found and not history and (place := (*site.term.at[::3], found)) not in seen:
                seen.add(place)
                yield ObanUse(found[0], _span(index, site.term), found[1])


def _references(site: Site) -> bool:
    return site.parent is not None and getattr(site.parent.term, "name", "") == "references"


def _classify(
    evaluator: JobEvaluator, declarations: Declarations, site: Site
) -> tuple[UseKind, str] | None:
    match site.term:
        case t.Alias() if site.scope.resolve(site.term) == "Oban.Job" and _is_queried(site):
            return UseKind.QUERY, "Oban.Job"
        case t.String(parts) | t.Sigil(_, parts) if _names_the_table(parts):
            return UseKind.QUERY, "oban_jobs"
        case t.Atom("oban_jobs") if _references(site):
            return UseKind.QUERY, "oban_jobs"
        case t.List((t.Atom("oban"), t.Atom(topic), *_)) if topic in _TOPICS and not _is_emitted(
            site
        ):
            return UseKind.TELEMETRY, " ".join(evaluator.index.text(site.term).split())
        case t.String((str(metric),)) if re.fullmatch(r"oban\.\w+\.[\w.]+", metric):
            return UseKind.TELEMETRY, metric
        case t.Alias() if (library := site.scope.resolve(site.term)) in _INSTRUMENTS:
            return UseKind.TELEMETRY, str(library)
        case t.Call(None, "apply", (target, function, _)) if site.scope.resolve(target) == "Oban":
            return UseKind.API, f"Oban.{getattr(function, 'name', 'function')}"
        case t.Call(_, "oban_dashboard"):
            return UseKind.DASHBOARD, "oban_dashboard"
        case t.Alias("Oban.LiveDashboard"):
            return UseKind.DASHBOARD, "Oban.LiveDashboard"
    module, name, _ = target_of(evaluator, site) or (None, "", 0)
    what = f"{module}.{name}"
    if module == "Oban" or module in declarations.facades:
        return None if name in (*INSERT_FUNCTIONS, *_STARTING, "{}") else (UseKind.API, what)
    if module == "Oban.Telemetry":
        return UseKind.TELEMETRY, what
    if module == "Oban.Repo" or what == "Oban.Job.query":
        return UseKind.QUERY, what
    return (UseKind.API, what) if module in _API_MODULES else None


def _is_queried(site: Site) -> bool:
    """Whether `Oban.Job` stands as a schema here, and not as a struct, a type or a receiver."""
    match parent := site.parent and site.parent.term:
        case t.Binary("in", _, source):
            return source is site.term
        case t.Call(receiver, name):
            harmless = name in ("alias", "is_struct", "struct", "struct!", "require", "{}")
            return receiver is not site.term and not harmless
    return parent is None or isinstance(parent, t.Block | t.Binary)


def _is_emitted(site: Site) -> bool:
    return site.parent is not None and getattr(site.parent.term, "name", "") in ("execute", "span")


def _names_the_table(parts: tuple[str | t.Term, ...]) -> bool:
    text = "".join(part if isinstance(part, str) else "x" for part in parts)
    return text == "oban_jobs" or _TABLE_IN_SQL.search(text) is not None


def _span(index: Index, term: t.Term) -> Span:
    """A long string is reported at the line that names the table."""
    if isinstance(term, t.String | t.Sigil) and (found := index.search(term.at, _TABLE)):
        line = term.at.line + found.string.count(b"\n", term.at.start, found.start())
        return index.span(t.Place(term.at.file, found.start(), found.end(), line))
    return index.span(term)


def testing_uses(files: Iterable[SourceFile]) -> Iterator[ObanUse]:
    """The first use of Oban's test helpers in each file."""
    for file in files:
        if any(word in file.data for word in _TESTING_WORDS) and (
            found := _TESTING.search(file.data)
        ):
            line = file.data.count(b"\n", 0, found.start()) + 1
            span = Span(file.path, line, line, found.start(), found.end())
            yield ObanUse(UseKind.TESTING, span, "Oban.Testing")

"""Finds the options that each Oban instance is started with."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from oban2ojs.elixir import values as v
from oban2ojs.elixir.callers import Callers
from oban2ojs.elixir.config_script import Assignment
from oban2ojs.elixir.modules import Use
from oban2ojs.elixir.sites import Site, SiteFinder, is_tool
from oban2ojs.model import terms as t
from oban2ojs.oban.declarations import Declarations
from oban2ojs.oban.startup import StartupEvaluator

_OBAN = "Elixir.Oban"
_CHILD = re.compile(rb"Oban(?:,|\.start_link|\.child_spec)")
_TELLING_KEYS = [v.Atom(key) for key in ("repo", "queues", "plugins", "crontab", "cron", "engine")]


@dataclass(frozen=True, slots=True)
class Setup:
    name: str
    options: v.Value
    term: t.Term  # the first `config` call for it, or else where it is started
    otp_app: str | None = None
    configured: v.Value = None  # its options in the configuration, before the code changes them
    # For an option, the last run-time test under which the configuration sets it.
    tests: Mapping[str, t.Term] = field(default_factory=dict)


def find_setups(evaluator: StartupEvaluator, declarations: Declarations) -> list[Setup]:
    """One for each name in each project, with its child spec's options where those are known."""
    project_of = evaluator.index.settings.project_of
    setups = {
        (project_of(setup.term.at.file), setup.name): setup
        for setup in _configured(evaluator, declarations)
    }
    # A script or a Mix task may start Oban in a way of its own, which says nothing of production.
    tools = [path for path in declarations.files if is_tool(path)]
    application = [path for path in declarations.files if not is_tool(path)]
    specs = list(_child_specs(evaluator, application))
    started: dict[tuple[str, str], list[Setup]] = {}
    for options, site in specs if specs or setups else _child_specs(evaluator, tools):
        decided_by = options.condition if isinstance(options, v.Choice) else site.term
        for version in filter(_is_setup, v.options(options)):
            setup = Setup(_name(version, site.term), version, decided_by)
            started.setdefault((project_of(site.term.at.file), setup.name), []).append(setup)
            evaluator.followed.add(site.term.at.file)
    for (project, name), versions in started.items():
        # Started under a name that its configuration does not give, it is still one instance.
        renamed = (project, name) not in setups and (project, "Oban") not in started
        configured = setups.pop((project, "Oban" if renamed else name), versions[0])
        options = v.either([one.options for one in versions], versions[0].term)
        setups[project, name] = replace(configured, name=name, options=options)
    return list(setups.values())


def _is_setup(options: v.Value) -> bool:
    """Whether something is known of these options."""
    pairs = [v.bare(item) for item in options] if isinstance(options, list) else []
    return any(isinstance(pair, tuple) and pair[:1] and pair[0] in _TELLING_KEYS for pair in pairs)


def _name(options: v.Value, term: t.Term) -> str:
    names = map(v.module_name, v.options(v.lookup(options, v.Atom("name"), None, term)))
    return next(filter(None, names), "Oban")


def _configured(evaluator: StartupEvaluator, declarations: Declarations) -> Iterator[Setup]:
    settings = evaluator.index.settings
    first: dict[tuple[str, str], Assignment] = {}
    for assignment in settings.assignments():
        first.setdefault((assignment.app, assignment.key), assignment)
    for name, use in declarations.facades.items():
        yield _facade(evaluator, name, use, first)
    for (app, key), assignment in first.items():
        if "oban" in key.lower() and key.removeprefix("Elixir.") not in declarations.facades:
            options = evaluator.setting(app, key, [], assignment.call, early=False)
            if key == _OBAN or any(_is_setup(one) for one in v.options(options)):
                name = _name(options, assignment.call)
                yield Setup(
                    name, options, assignment.call, app, options, _tests(evaluator, app, key)
                )


def _facade(
    evaluator: StartupEvaluator, name: str, use: Use, first: dict[tuple[str, str], Assignment]
) -> Setup:
    term = t.Term(at=use.at)
    given = evaluator.value(use.options, use.scope) if use.options else []
    app = v.lookup(given, v.Atom("otp_app"), None, term)
    key = (app.name if isinstance(app, v.Atom) else "", f"Elixir.{name}")
    stored = evaluator.setting(*key, [], term, early=False)
    options = evaluator.call("Keyword", "merge", [given, stored], use.scope, term)
    term = first[key].call if key in first else term
    return Setup(name, options, term, key[0] or None, options, _tests(evaluator, *key))


def _tests(evaluator: StartupEvaluator, app: str, key: str) -> dict[str, t.Term]:
    tests: dict[str, t.Term] = {}
    for script in evaluator.index.settings.scripts:
        for one in script.by_key[app, key]:
            value = script.result(one.value)
            if test := value.condition if isinstance(value, v.Choice) else one.condition:
                names = map(v.key_of, v.elements(value, one.call))
                tests |= {name.name: test for name in names if isinstance(name, v.Atom)}
    return tests


def _child_specs(evaluator: StartupEvaluator, paths: list[str]) -> Iterator[tuple[v.Value, Site]]:
    finder, callers = SiteFinder(evaluator, _CHILD), Callers(evaluator)
    for path in paths:
        for site in finder.in_file(path):
            if options := _start_options(site):
                evaluator.start = site
                value = evaluator.value(options, site.scope)
                if isinstance(value, v.Runtime):
                    value = evaluator.value(options, callers.informed(site, "Oban").scope)
                evaluator.start = None
                yield value, site


def _start_options(site: Site) -> t.Term | None:
    match site.term:
        case t.Tuple((module, options)) if not isinstance(options, t.Atom):
            return options if site.scope.resolve(module) == "Oban" else None
        case t.Call(receiver, "start_link" | "child_spec", (options,)):
            return options if site.scope.resolve(receiver) == "Oban" else None
    return None

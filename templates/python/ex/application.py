"""Application's environment, read from the project's settings.json."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from . import foreign
from .errors import NotPorted, Raised, argument_error, require
from .guards import is_atom
from .inspection import inspect
from .json_codec import from_json
from .kernel import lookup
from .keyword import get as keyword_get
from .plain_arguments import plain
from .setting_forms import Unusable, decode
from .values import MISSING, Atom, Ok, Term, atom, module, pair

SETTINGS_FILE = Path(__file__).parent.parent / "settings.json"


@cache
def _settings(path: Path) -> dict[str, dict[str, Term]]:
    try:
        found = from_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, Raised) as problem:
        raise NotPorted(f"{path.name} cannot be read: {problem}") from problem
    if not isinstance(found, dict) or not all(isinstance(one, dict) for one in found.values()):
        raise NotPorted(f"{path.name} must hold an object for each application")
    return found


def _read(application: str, name: str) -> Term:
    try:
        return _written(application, name)
    except _NoValue as problem:
        try:
            return foreign.application.setting(application, name)
        except LookupError:
            raise NotPorted(*problem.args) from None


class _NoValue(NotPorted):
    pass


def _written(application: str, name: str) -> Term:
    try:
        return decode(_settings(SETTINGS_FILE).get(application, {}).get(name, MISSING))
    except Unusable as problem:
        raise _NoValue(f"the setting {application}.{name}, which {problem}") from None


def unmet(applications: Collection[str], names: Collection[str] | None) -> dict[str, str]:
    """What stands in the way of reading these settings, or all of these applications' settings.

    The keys are the names under which the application offers them.
    """
    try:
        settings = _settings(SETTINGS_FILE)
    except NotPorted as problem:
        return {SETTINGS_FILE.name: str(problem)}
    problems = {}
    for application in settings.keys() & set(applications):
        for name in settings[application]:
            try:
                if names is None or name in names:
                    _written(application, name)
            except NotPorted as problem:
                problems[f"setting {application}.{name}"] = str(problem)
    return problems


def _name(value: Term) -> str:
    require(is_atom(value))
    return str(value).removeprefix("Elixir.")


@plain
def get_env(app: Term, key: Term, default: Term = None) -> Term:
    found = _read(_name(app), _name(key))
    return default if found is MISSING else found


@plain
def fetch_env(app: Term, key: Term) -> Term:
    found = get_env(app, key, MISSING)
    return Atom.error if found is MISSING else Ok(found)


@plain
def fetch_env_or_raise(app: Term, key: Term) -> Term:
    return compile_env_or_raise(app, [key])


def get_all_env(application: Term) -> list[Term]:
    written = sorted(_settings(SETTINGS_FILE).get(_name(application), {}))
    names = [module(name) if name[:1].isupper() else atom(name) for name in written]
    values = ((name, get_env(application, name, MISSING)) for name in names)
    return [pair(name, value) for name, value in values if value is not MISSING]


def compile_env(application: Term, path: Term, default: Term = None) -> Term:
    first, *rest = path if isinstance(path, list) else [path]
    found = get_env(application, first, MISSING)
    for name in rest:
        found = (
            keyword_get(found, name, MISSING) if isinstance(found, list) else lookup(found, name)
        )
    return default if found is MISSING else found


def compile_env_or_raise(application: Term, path: Term) -> Term:
    if (found := compile_env(application, path, MISSING)) is MISSING:
        name = inspect(path[0] if isinstance(path, list) else path)
        raise argument_error(
            f"could not fetch application environment {name} for application "
            f"{inspect(application)} because configuration at {name} was not set"
        )
    return found

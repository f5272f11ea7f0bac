"""Application's environment, read from the project's settings.json."""

import os
from functools import cache
from pathlib import Path

from .errors import NotPorted, Raised, argument_error, require
from .guards import is_atom
from .inspection import inspect
from .json_codec import from_json
from .kernel import lookup
from .keyword import get as keyword_get
from .values import MISSING, Atom, Ok, Term, as_map, atom, key, module, pair, tuple_of

SETTINGS_FILE = Path(__file__).parent.parent / "settings.json"


@cache
def _settings(path: Path) -> Term:
    try:
        return from_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except (OSError, Raised) as problem:
        raise NotPorted(f"{path.name} cannot be read: {problem}") from problem


def _from_environment(reference: Term, place: str) -> Term:
    name = reference["$env"]
    if name not in os.environ:
        if "default" not in reference:
            raise NotPorted(f"the setting {place} needs the environment variable {name}")
        return _decode(reference["default"], place)
    if reference.get("as") != "integer":
        return os.environ[name]
    try:
        return int(os.environ[name])
    except ValueError:
        raise NotPorted(f"the setting {place} needs an integer in {name}") from None


def _decode(value: Term, place: str) -> Term:
    match value:
        case list():
            return [_decode(item, place) for item in value]
        case {"$atom": str(name)}:
            return atom(name)
        case {"$module": str(name)}:
            return module(name)
        case {"$tuple": list(items)}:
            return tuple_of(_decode(items, place))
        case {"$keyword": dict(entries)}:
            return [pair(atom(name), _decode(item, place)) for name, item in entries.items()]
        case {"$map": list(entries)}:
            return as_map({key(name): item for name, item in _decode(entries, place)})
        case {"$env": str()}:
            return _from_environment(value, place)
        case {"$unknown": source}:
            raise NotPorted(f"the setting {place}, which was {source}")
        case dict():
            return {name: _decode(item, place) for name, item in value.items()}
    return value


def _name(value: Term) -> str:
    require(is_atom(value))
    return str(value).removeprefix("Elixir.")


def get_env(application: Term, name: Term, default: Term = None) -> Term:
    found = lookup(lookup(_settings(SETTINGS_FILE), _name(application)), _name(name))
    return default if found is MISSING else _decode(found, f"{_name(application)}.{_name(name)}")


def fetch_env(application: Term, name: Term) -> Term:
    found = get_env(application, name, MISSING)
    return Atom.error if found is MISSING else Ok(found)


def fetch_env_or_raise(application: Term, name: Term) -> Term:
    return compile_env_or_raise(application, [name])


def get_all_env(application: Term) -> list[Term]:
    written = sorted(_settings(SETTINGS_FILE).get(_name(application), {}))
    names = [module(name) if name[:1].isupper() else atom(name) for name in written]
    return [pair(name, get_env(application, name)) for name in names]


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

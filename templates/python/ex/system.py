"""System, apart from its clocks, which are in timer.py."""

import itertools
import os
import tempfile

from .errors import failure
from .guards import need_text
from .inspection import inspect
from .values import Atom, Ok, Term

_unique = itertools.count(1)


def get_env(name: Term, default: Term = None) -> Term:
    return os.environ.get(need_text(name), default)


def fetch_env(name: Term) -> Term:
    return Atom.error if (found := get_env(name)) is None else Ok(found)


def fetch_env_or_raise(name: Term) -> str:
    if (found := get_env(name)) is None:
        wording = f"could not fetch environment variable {inspect(name)} because it is not set"
        raise failure("System.EnvError", env=name, message=wording)
    return str(found)


def tmp_dir_or_raise() -> Term:
    return tempfile.gettempdir()


def unique_integer(_modifiers: Term = None) -> int:
    """Positive and increasing, which satisfies every modifier."""
    return next(_unique)


def schedulers_online() -> int:
    return os.cpu_count() or 1

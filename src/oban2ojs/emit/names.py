"""File and identifier names for Elixir modules."""

import keyword
from collections.abc import Iterable

from oban2ojs.model.naming import distinct, fingerprint, pascal, snake

# Well inside every file system's limit, with room for prefixes and suffixes.
_LONGEST = 120
# Names that the generated policies and registry use for something else.
_TAKEN = {"cron", "default_backoffs", "partial", "policies", "readiness", "runtime", "tables"}


class ModuleNames:
    """Names made from the whole module name, so that adding a module renames no other.

    Use one for the workers (`ModuleNames(plan.jobs)`) and another for the ports' modules.
    """

    def __init__(self, modules: Iterable[str]) -> None:
        self._slugs = distinct(modules, _slug, "_")
        self._pascals = distinct(self._slugs, _pascal, "_")

    def slug(self, module: str) -> str:
        """A Python module name; in upper case, the name of the worker's policy."""
        return self._slugs[module]

    def pascal(self, module: str) -> str:
        """An exported Go name."""
        return self._pascals[module]


def _slug(module: str) -> str:
    slug = snake(module)
    if not slug[:1].isalpha() or keyword.iskeyword(slug) or slug in _TAKEN:
        slug = f"elixir_{slug}".rstrip("_")
    return slug if len(slug) <= _LONGEST else f"{slug[:_LONGEST]}_{fingerprint(module)}"


def _pascal(module: str) -> str:
    name = pascal(module)
    return name if name[:1].isalpha() and snake(name) not in _TAKEN else f"Elixir{name}"

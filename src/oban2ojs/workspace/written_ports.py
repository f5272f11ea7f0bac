"""Finds the ports that must stay ports, although their Elixir could be translated."""

import re
from collections.abc import Callable, Iterator, Mapping

from oban2ojs.model.progress import Place
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import PortNames
from oban2ojs.workspace.written_code import WrittenCode

# What a Repo's hooks add to the name of a port.
_FINGERPRINT = re.compile(r"_[0-9a-f]{6}(?=[!?]?/\d+$)")


def written_ports(
    folder: Folder, places: Callable[[PortNames], Mapping[str, Place]]
) -> frozenset[str]:
    """The labels of those that the user has written, or that their own code calls."""
    code = WrittenCode(folder)
    if folder.manifest is None or not code.paths:
        return frozenset()
    held = (code.declared - code.stubs) | code.used
    found = (name for name, place in places(folder.manifest.ports).items() if place in held)
    return frozenset(label for name in found for label in _labels(name))


def _labels(name: str) -> Iterator[str]:
    yield name
    yield _FINGERPRINT.sub("", name)

"""An output folder as it stands on disk."""

import os
from functools import cached_property
from pathlib import Path

from oban2ojs.model.findings import Refusal
from oban2ojs.workspace import manifest
from oban2ojs.workspace.manifest import Entry

_NOT_SOURCE = {"_build", "build", "deps", "dist", "node_modules", "vendor"}
_OF_ANOTHER_PROJECT = {manifest.NAME, "go.mod", "mix.exs", "pyvenv.cfg"}


class Folder:
    """Reads each file once, so that a whole run decides on the same bytes."""

    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise Refusal(f"{root} is a file, and the output needs a folder")
        self.root = root
        # If another run creates the folder meanwhile, this run still sees it as empty.
        self._absent = not root.exists()
        self._contents: dict[str, bytes | None] = {}
        self.manifest = manifest.load(root) if self.read(manifest.NAME) is not None else None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.manifest.files if self.manifest else {}

    @cached_property
    def _real_root(self) -> Path:
        return self.root.resolve()

    def locate(self, path: str) -> Path:
        """Where `path` really is. Neither `..` nor a link may lead out of the folder."""
        real = (self._real_root / path).resolve()
        if not real.is_relative_to(self._real_root):
            raise Refusal(f"{path} leads outside {self.root}, to {real}")
        return real

    def read(self, path: str) -> bytes | None:
        if self._absent:
            return None
        if path not in self._contents:
            try:
                self._contents[path] = self.locate(path).read_bytes()
            except FileNotFoundError:
                self._contents[path] = None
        return self._contents[path]

    def text(self, path: str) -> str:
        """Empty for a file that is absent."""
        return (self.read(path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def untouched(self, path: str) -> bool:
        """Whether the file is absent, or holds text that the tool wrote."""
        data = self.read(path)
        return data is None or (path in self.entries and self.entries[path].wrote(data))

    def edited(self, path: str) -> bool:
        return path in self.entries and not self.untouched(path)

    def sources(self, suffix: str) -> list[str]:
        """The paths of a generated project's code, whoever wrote it."""
        tops = {path.partition("/")[0] for path in self.entries}
        paths: list[str] = []
        for parent, folders, names in os.walk(self.root) if tops else ():
            here = Path(parent).relative_to(self.root)
            if not here.parts:
                folders[:] = [name for name in folders if name in tops or name not in _NOT_SOURCE]
            elif here.parts[0] not in tops and not _OF_ANOTHER_PROJECT.isdisjoint(names):
                folders[:], names = [], []
            folders[:] = [name for name in folders if not name.startswith(".")]
            found = (here / name for name in names if name.endswith(suffix))
            paths += (one.as_posix() for one in found if not (self.root / one).is_symlink())
        return sorted(paths)

    def siblings(self, path: str) -> list[str]:
        """The files of the same kind in the folder of `path`, whether or not that exists."""
        place = Path(path)
        found = (self.root / place.parent).glob(f"*{place.suffix}")
        return sorted((place.parent / file.name).as_posix() for file in found if file.is_file())

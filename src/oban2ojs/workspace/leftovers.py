"""Generated Python that the Elixir no longer needs, but that the user's own code still does."""

from collections.abc import Sequence
from contextlib import suppress

from oban2ojs.model.files import OutputFile, Owner
from oban2ojs.parsing.python import function_names, imported_paths, mentioned_names
from oban2ojs.workspace.folder import Folder


def still_used(files: Sequence[OutputFile], folder: Folder) -> set[str]:
    """Files that must not be removed, and ports files that must not lose a stub."""
    wanted = {file.path: file for file in files}
    on_disk = {path: folder.read(path) or b"" for path in folder.sources(".py")}
    pending = [path for path in on_disk if not folder.untouched(path)]
    # What stays of a shared module needs its ports as edited code does.
    left = {file.path: file.text.encode() for file in files if file.left}
    on_disk, pending = on_disk | left, [*pending, *left]
    used: set[str] = set()
    while pending:
        user = pending.pop()
        # A file that does not parse is broken already.
        with suppress(SyntaxError, ValueError):
            for path in set(imported_paths(user, on_disk[user])) - used:
                if path not in on_disk or not folder.untouched(path):
                    continue
                if path not in wanted or _would_lose(wanted[path], on_disk[path], on_disk[user]):
                    used.add(path)
                    pending.append(path)
    return used


def _would_lose(file: OutputFile, current: bytes, user: bytes) -> bool:
    if file.owner is not Owner.PORTS:
        return False
    dropped = function_names(current) - function_names(file.text.encode())
    return not dropped.isdisjoint(mentioned_names(user))

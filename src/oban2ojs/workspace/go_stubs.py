"""Places a Go ports package's stubs around the files that the user has written in it."""

from dataclasses import replace
from itertools import count

from oban2ojs.model.files import OutputFile
from oban2ojs.parsing.go import parse
from oban2ojs.workspace.folder import Folder


def place_stubs(file: OutputFile, folder: Folder) -> OutputFile | None:
    """The stubs that the package lacks, in the first file that is still the tool's."""
    assert file.render_stubs
    kept = [
        path
        for path in folder.siblings(file.path)
        if not folder.untouched(path) and not path.endswith("_test.go")
    ]
    # If a file that the tool never wrote has the stubs' path, the caller reports the conflict.
    if not kept or (file.path in kept and file.path not in folder.entries):
        return file
    missing = frozenset(file.stubs).difference(
        *(parse(folder.text(path)).declared for path in kept)
    )
    if not missing:
        return None
    stem = file.path.removesuffix(".go")
    paths = (f"{stem}_{number}.go" if number > 1 else file.path for number in count(1))
    free = next(path for path in paths if path not in kept)
    return replace(file, path=free, text=file.render_stubs(missing))

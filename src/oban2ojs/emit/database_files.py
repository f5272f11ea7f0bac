"""The data that a project's database library reads."""

import json
from collections.abc import Collection, Iterator

from oban2ojs import ir
from oban2ojs.emit import schemas
from oban2ojs.ir.modules import REPO
from oban2ojs.model.files import OutputFile
from oban2ojs.stdlib import library

_ECTOS_TIMEOUT_MS = 15_000


def render(
    program: ir.Program, folder: str, suffix: str, shipped: Collection[str]
) -> Iterator[OutputFile]:
    """Each file only beside the code that reads it."""
    if f"{folder}/schemas{suffix}" in shipped:
        yield OutputFile(f"{folder}/schemas.json", schemas.text(program.tables))
    if f"{folder}/address{suffix}" in shipped:
        given = program.repo_timeout_ms
        timeout_ms = _ECTOS_TIMEOUT_MS if given is None else given
        text = json.dumps({"timeout_ms": timeout_ms, "functions": _repo_functions(suffix)})
        yield OutputFile(f"{folder}/repo.json", f"{text}\n")


def _repo_functions(suffix: str) -> list[str]:
    """Those that need a connection. In Go each name also starts those of its variants."""
    entries = library.functions_of(REPO)
    if suffix == ".go":
        return sorted({one.go_name.removesuffix("OrRaise") for one in entries})
    return sorted({f"{one.python_module}.{one.python_name}" for one in entries})

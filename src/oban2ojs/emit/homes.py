"""workers.json: what a project must know to have the application run parts of its workers."""

import json

from oban2ojs import ir
from oban2ojs.model.source import Json

FILE_NAME = "workers.json"


def has_calls(program: ir.Program, is_edited: bool) -> bool:
    """Edited code may still call a port that the Elixir no longer has."""
    calling = any(worker.runs is not ir.Runs.ALONE for worker in program.workers.values())
    return calling or (is_edited and bool(program.ports))


def text(program: ir.Program) -> str:
    # One line for each, so that a diff shows which changed.
    lines = (
        f"\n  {json.dumps(module)}: {json.dumps(_facts(worker, program.ties().get(module)))}"
        for module, worker in program.workers.items()
        if worker.runs is not ir.Runs.ALONE
    )
    return "{" + ",".join(lines) + "\n}\n"


def _facts(worker: ir.WorkerBody, ties: ir.Ties | None) -> Json:
    whole, shared = ties or ir.Ties()
    return {
        "entries": list(map(str, worker.whole)),
        "has_holes": bool(worker.holes),
        "whole": {str(port): why for port, why in whole.items()},
        "shared": [{"state": state, "ports": list(map(str, ports))} for state, ports in shared],
    }

"""A Repo's functions give back the schema that they are asked about, so `@port` can check that.

A call of one then needs no check of its own.
"""

import json

from oban2ojs import ir
from oban2ojs.emit.python.catalog import Catalog
from oban2ojs.emit.python.type_text import written
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import walk
from oban2ojs.ir.models import Use
from oban2ojs.passes.inference import lattice

FILE_NAME = "repo_results.json"
SCHEMA = ty.Struct("*")
_RESULTS: dict[str, ty.Type] = {
    **dict.fromkeys(("get", "get_by", "one", "reload"), lattice.optional(SCHEMA)),
    **dict.fromkeys(
        ("get!", "get_by!", "one!", "reload!", "preload", "insert!", "delete!"), SCHEMA
    ),
    "all": ty.List(SCHEMA),
}


def generic_results(program: ir.Program, catalog: Catalog) -> dict[ir.Ref, ty.Type]:
    """By port. That it is a Repo's shows in a call whose type follows from its first argument."""
    found = {}
    functions = (function for worker in program.workers.values() for function in worker.functions)
    for node in walk(statement for function in functions for statement in function.body):
        if isinstance(node, ir.Checked) and isinstance(call := node.value, ir.PortCall):
            port = program.ports[call.target]
            result = _RESULTS.get((port.stands_for or port.ref).name)
            is_read = port.signature.use is Use.VALUE and not port.signature.is_untyped
            is_repo = port.ref.module.endswith("Repo")
            if result and is_read and is_repo and node.type == result_of(result, call, catalog):
                found[call.target] = result
    return found


def result_of(result: ty.Type, call: ir.PortCall, catalog: Catalog) -> ty.Type | None:
    """None unless the first argument is known to be one model, or its module."""
    match call.args[0].type if call.args else None:
        case ty.Struct(name) | ty.Named(name) if name.removeprefix("Elixir.") in catalog.models:
            return _for_schema(result, ty.Struct(name.removeprefix("Elixir.")))
    return None


def _for_schema(type: ty.Type, schema: ty.Struct) -> ty.Type:
    return schema if type == SCHEMA else lattice.mapped(type, lambda one: _for_schema(one, schema))


def text(results: dict[ir.Ref, ty.Type]) -> str:
    plain = {str(ref): written(one).replace('%"*"{}', "*") for ref, one in sorted(results.items())}
    return json.dumps(plain, indent=2) + "\n"

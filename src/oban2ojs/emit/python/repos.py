"""Some ports, as a Repo's, give back the schema that they are asked about. `@port` checks that.

A call of one then needs no check of its own.
"""

import json
from collections import defaultdict

from oban2ojs import ir
from oban2ojs.emit.python.catalog import Catalog
from oban2ojs.emit.python.type_text import written
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import walk
from oban2ojs.ir.models import Use
from oban2ojs.ir.modules import functions_of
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
    """By port. For a Repo's it must show in one call's type, and for any other in all."""
    functions = functions_of(program)
    calls: dict[ir.Ref, dict[ir.PortCall, ty.Type]] = defaultdict(dict)
    for node in walk(statement for function in functions for statement in function.body):
        call = node.value if isinstance(node, ir.Checked) else node
        if isinstance(call, ir.PortCall) and isinstance(node, ir.Checked | ir.PortCall):
            calls[call.target].setdefault(call, ty.NEVER if node is call else node.type)
    found = {}
    for ref, types in calls.items():
        port = program.ports[ref]
        is_repo, name = ref.module.endswith("Repo"), (port.stands_for or ref).name
        is_read = port.signature.use is Use.VALUE and not port.signature.is_untyped
        for result in filter(None, [_RESULTS.get(name)] if is_repo else set(_RESULTS.values())):
            shown = [type == result_of(result, call, catalog) for call, type in types.items()]
            if is_read and (any if is_repo else all)(shown):
                found[ref] = result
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

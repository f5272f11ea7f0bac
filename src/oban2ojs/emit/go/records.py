"""The maps with known keys that become Go structs: those in a signature, and what to call them."""

from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.emit.go import record_names
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice


def named(program: ir.Program) -> dict[ty.Record, list[str]]:
    """Each one's names, best first. Written code relies on those of ports and public functions."""
    found: dict[ty.Record, list[str]] = {}
    for ref, port in program.ports.items():
        params = zip(port.params, port.signature.params, strict=True)
        # The name of a module that takes any struct, such as Kernel, says nothing of this one.
        is_general = ref.module.rpartition(".")[2] in ("Kernel", "Repo", "Changeset", "Multi")
        module = port.callers[0] if is_general and port.callers else ref.module
        result = port.signature.result
        for record, names in _in_signature(module, port.identifier, dict(params), result):
            found.setdefault(record, names)
    functions = [one for module in program.modules.values() for one in module.functions]
    # Converting one back and forth for each change would copy all that it holds.
    changed = {
        part
        for node in facts.walk(statement for one in functions for statement in one.body)
        for part in lattice.cases(_changed(node))
    }
    for function in functions:
        own = {param.name: param.type for param in function.params}
        module = function.ref.module
        for record, names in _in_signature(module, function.identifier, own, function.result):
            if function.public or record not in changed:
                found.setdefault(record, names)
    return found


def _in_signature(
    module: str, function: str, params: dict[str, ty.Type], result: ty.Type
) -> Iterator[tuple[ty.Record, list[str]]]:
    named = [(one, record_names.of_parameter(module, function, n)) for n, one in params.items()]
    for type, name in (*named, (result, record_names.of_result(module, function))):
        for record, own in _inside(type, name, is_item=False):
            yield record, record_names.candidates(module, own)


def _inside(type: ty.Type, name: str, is_item: bool) -> Iterator[tuple[ty.Record, str]]:
    for case in ty.members(type):
        match case:
            case ty.Record(fields, False) if fields:
                own = record_names.of_item(name) if is_item else name
                yield case, own
                for key, inner in fields:
                    yield from _inside(inner, record_names.of_field(own, key), is_item=False)
            case ty.Function(_, result):
                yield from _inside(result, name, is_item)
            case ty.List(item):
                yield from _inside(item, name, is_item=True)
            case ty.Tuple(items) if not is_item and case.tag != "error":
                for item in items:
                    yield from _inside(item, name, is_item)


def _changed(node: facts.Node) -> ty.Type:
    match node:
        case ir.MapUpdate(base) | ir.LibraryCall(("Map", _, _), (base, _, *_)):
            return base.type
        case ir.Declare(var):
            return var.type
    return ty.NEVER

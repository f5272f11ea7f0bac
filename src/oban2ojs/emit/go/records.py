"""The maps with known keys that become Go structs: those in a signature, and what to call them."""

from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.emit.go import literals
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice


def named(program: ir.Program) -> dict[ty.Record, list[str]]:
    """Each one's names, best first. Written code relies on those of ports and public functions."""
    found: dict[ty.Record, list[str]] = {}
    for ref, port in program.ports.items():
        params = zip(port.params, port.signature.params, strict=True)
        for record, name in _in_signature(port.identifier, dict(params), port.signature.result):
            found.setdefault(record, _qualified(ref.module, name))
    functions = [one for module in program.modules.values() for one in module.functions]
    # Converting one back and forth for each change would copy all that it holds.
    changed = {
        part
        for node in facts.walk(statement for one in functions for statement in one.body)
        for part in lattice.cases(_changed(node))
    }
    for function in functions:
        own = {param.name: param.type for param in function.params}
        for record, name in _in_signature(function.identifier, own, function.result):
            if function.public or record not in changed:
                found.setdefault(record, _qualified(function.ref.module, name))
    return found


def _in_signature(
    function: str, params: dict[str, ty.Type], result: ty.Type
) -> Iterator[tuple[ty.Record, str]]:
    for name, type in params.items():
        yield from _inside(type, f"{function} {name}", is_item=False)
    yield from _inside(result, function, is_item=False, last="result")


def _inside(
    type: ty.Type, name: str, is_item: bool, last: str = ""
) -> Iterator[tuple[ty.Record, str]]:
    for case in ty.members(type):
        match case:
            case ty.Record(fields, False) if fields:
                yield case, f"{name} {'row' if is_item else last}"
                for key, inner in fields:
                    yield from _inside(inner, f"{name} {key}", is_item=False)
            case ty.Function(_, result):
                yield from _inside(result, name, is_item, "result")
            case ty.List(item):
                yield from _inside(item, name, is_item=True)
            case ty.Tuple(items) if not is_item and case.tag != "error":
                for item in items:
                    yield from _inside(item, name, is_item, last)


def _qualified(module: str, name: str) -> list[str]:
    segments = [literals.exported(one) for one in (*module.split("."), name)]
    return ["".join(segments[start:]) for start in reversed(range(len(segments)))]


def _changed(node: facts.Node) -> ty.Type:
    match node:
        case ir.MapUpdate(base) | ir.LibraryCall(("Map", _, _), (base, _, *_)):
            return base.type
        case ir.Declare(var):
            return var.type
    return ty.NEVER

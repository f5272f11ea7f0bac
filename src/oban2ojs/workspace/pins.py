"""Keeps the signatures that written code depends on, whatever is inferred later."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import called_from_elsewhere
from oban2ojs.ir.modules import functions_of
from oban2ojs.model.findings import Refusal
from oban2ojs.model.progress import Place, Places
from oban2ojs.passes.inference.lattice import fits
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import Manifest, Types
from oban2ojs.workspace.written_code import WrittenCode


class Drift(NamedTuple):
    name: str
    kept: ir.Signature
    inferred: ir.Signature

    @property
    def can_fail(self) -> bool:
        """Whether the Elixir may now pass or give a value that the kept signature refuses."""
        kept, now = self.kept, self.inferred
        gives = kept.use is ir.Use.IGNORED or fits(now.result, kept.result)
        takes = all(
            isinstance(b, ty.Job) or fits(a, b)
            for a, b in zip(now.params, kept.params, strict=True)
        )
        return not (gives and takes and now.use <= kept.use)


class Settled(NamedTuple):
    program: ir.Program
    types: Types
    drifts: list[Drift]


def settle_types(
    program: ir.Program, folder: Folder, places: Places, retyped: Collection[str]
) -> Settled:
    """`retyped` names the ports and functions that are to take their inferred signatures."""
    known = {str(ref) for ref in _signatures(program)}
    if unknown := sorted(set(retyped) - known):
        raise Refusal(f"{unknown[0]} is no port of {folder.root}; name one as its warning does")
    written = WrittenCode(folder)
    kept = {
        ref: one
        for ref, one in _depended_on(program, folder, places, written)
        if str(ref) not in retyped
    }
    earlier = folder.manifest.types if folder.manifest else None
    models = {
        name: unknown_fields
        for name, unknown_fields in (earlier.models if earlier else {}).items()
        if written.mentions(name.rpartition(".")[2])
    }
    # Only what has drifted is pinned, so that editing a file changes no other.
    drifts: dict[ir.Ref, Drift] = {}
    while True:
        typed = program.typed(ir.Pins({ref: one.kept for ref, one in drifts.items()}, models))
        inferred = _signatures(typed)
        new = {
            ref: Drift(str(ref), one, inferred[ref])
            for ref, one in kept.items()
            if _differ(one, inferred[ref])
        }
        if new.keys() <= drifts.keys():
            return Settled(typed, _record(typed, kept, folder, written), list(drifts.values()))
        drifts = new | drifts


def _differ(kept: ir.Signature, inferred: ir.Signature) -> bool:
    def printed(one: ir.Signature) -> ir.Signature:
        return one._replace(
            params=tuple(ty.ANY if isinstance(p, ty.Job) else p for p in one.params)
        )

    return printed(kept) != printed(inferred)


def _signatures(program: ir.Program) -> dict[ir.Ref, ir.Signature]:
    ports = {ref: port.signature for ref, port in program.ports.items()}
    return {one.ref: one.signature for one in functions_of(program)} | ports


def _depended_on(
    program: ir.Program, folder: Folder, places: Places, written: WrittenCode
) -> Iterator[tuple[ir.Ref, ir.Signature]]:
    if not written.paths:
        return
    assert folder.manifest is not None
    earlier = folder.manifest.types

    def recorded(ref: ir.Ref, arity: int) -> ir.Signature | None:
        return _untyped(arity) if earlier is None else earlier.signatures.get(_key(ref, program))

    for ref, port in program.ports.items():
        place = places.ports[str(ref)]
        is_held = place in written.declared or place in written.used
        signature = recorded(ref, len(port.params))
        # In Python, a port whose result is unknown has always looked so.
        is_alike = folder.manifest.target == "python" and signature and signature.result is ty.ANY
        if place in written.untyped and not is_alike:
            yield ref, _untyped(len(port.params))
        elif is_held and signature:
            yield ref, signature
    shared = called_from_elsewhere(functions_of(program))
    declared, used = ({_loose(one) for one in some} for some in (written.declared, written.used))
    starts = {
        module: Place(home, entry.rpartition(".")[0])
        for module, ((home, entry), *_) in places.entries.items()
    }
    for module, (home, start) in {**starts, **places.shared}.items():
        for function in program.modules[module].functions:
            ref, arity = function.ref, len(function.params)
            place = _loose(Place(home, start + function.identifier))
            # An edited handler's calls of its own functions are its own affair.
            if ref in shared if place in declared else place in used:
                signature = recorded(ref, arity)
                if signature is None and place in declared:
                    signature = ir.Signature((ty.ANY,) * arity, use=ir.Use.OUTCOME)
                if signature:
                    yield ref, signature


def _key(ref: ir.Ref, program: ir.Program) -> str:
    """A function may have been a port and be one again, so each has its own record."""
    is_shared = ref not in program.ports and ref.module not in program.workers
    return f"def {ref}" if is_shared else str(ref)


def _untyped(arity: int) -> ir.Signature:
    return ir.Signature((ty.ANY,) * arity, is_untyped=True)


def _loose(place: Place) -> Place:
    """The same for a name in either language's spelling."""
    return Place(place.home, re.sub(r"[\W_]", "", place.name).lower())


def _record(
    program: ir.Program, kept: Collection[ir.Ref], folder: Folder, written: WrittenCode
) -> Types:
    signatures = _signatures(program)
    entries = {one.ref for worker in program.workers.values() for one in worker.entries}
    public = {one.ref for one in functions_of(program) if one.public} - entries
    wanted = {*program.ports, *public, *called_from_elsewhere(functions_of(program)), *kept}
    recorded = {_key(ref, program): signatures[ref] for ref in wanted}
    if written.paths and folder.manifest:
        # An edited handler stays as it was made, and a port that is gone may come back.
        earlier = folder.manifest.types
        files = (one for path, one in folder.entries.items() if path in written.paths)
        edited = {one.worker or one.module for one in files}
        for ref in (ref for ref in public - set(kept) if ref.module in edited):
            key = _key(ref, program)
            recorded[key] = (
                earlier.signatures.get(key, recorded[key]) if earlier else _untyped(ref.arity)
            )
        recorded = (earlier.signatures if earlier else _untyped_ports(folder.manifest)) | recorded
    unknown = {
        name: frozenset(one.name for one in model.fields if _holds_unknown(one))
        for name, model in program.models.items()
    }
    return Types(recorded, unknown)


def _untyped_ports(manifest: Manifest) -> dict[str, ir.Signature]:
    return {
        f"{module}.{key}": _untyped(int(key.rpartition("/")[2]))
        for module, functions in manifest.ports.items()
        for key in functions
    }


def _holds_unknown(field: ir.ModelField) -> bool:
    return field.type is ty.ANY or ty.List(ty.ANY) in ty.members(field.type)

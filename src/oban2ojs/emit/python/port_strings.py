"""Where a port's arguments have strings in place of atoms.

That is exact wherever the signature allows atoms and no text. `ex/spelling.py` converts them.
"""

import ast
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from oban2ojs import ir, resources
from oban2ojs.emit.python import literals, shapes, type_text
from oban2ojs.emit.python.catalog import Catalog
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, walk
from oban2ojs.ir.modules import functions_of
from oban2ojs.model.naming import pascal
from oban2ojs.passes.inference import lattice

FILE_NAME = "port_strings.py"

# The steps from a port to a part of its arguments: a position, then a keyword argument's name,
# ITEMS, KEYS, VALUES or an `element`.
Path: TypeAlias = tuple[str, ...]
Paths: TypeAlias = frozenset[Path]
ITEMS, KEYS, VALUES = "items", "keys", "values"
HERE: Path = ()

# A variable that holds an atom needs a cast to pass for a string, so literals must outnumber them.
_LITERALS_PER_VARIABLE = 3


class Choice(NamedTuple):
    signature: str  # a checksum of the one that it was made for
    paths: Paths


def element(index: int, size: int) -> str:
    return f"{index}/{size}"


def inside(paths: Paths, *steps: str) -> Paths:
    return frozenset(path[len(steps) :] for path in paths if path[: len(steps)] == steps)


def choose(
    program: ir.Program, catalog: Catalog, names: Mapping[ir.Ref, str], kept: Mapping[str, Choice]
) -> dict[str, Choice]:
    """By the ports' names. Written code relies on those in `kept`, whatever classes come and go."""
    votes = {ref: Counter[Path]() for ref in program.ports}
    functions = functions_of(program)
    nodes = list(walk(statement for function in functions for statement in function.body))
    values = assigned(nodes)
    for call in (node for node in nodes if isinstance(node, ir.PortCall)):
        for start, value in arguments(call, program.ports[call.target].signature):
            value = value.value if isinstance(value, ir.Constant) else values.get(value, value)
            for path, vote in _votes(value, catalog):
                votes[call.target][start + path] += vote
    chosen = dict(kept)
    for ref, port in program.ports.items():
        name, signature = names[ref], _checksum(port.signature)
        if not any(map(_has_atoms, port.signature.params)):
            chosen.pop(name, None)
        elif name not in kept or kept[name].signature != signature:
            chosen[name] = Choice(signature, _of_port(port, votes[ref], catalog))
    return chosen


def _checksum(signature: ir.Signature) -> str:
    written = " ".join(map(type_text.written, (*signature.params, signature.result)))
    return f"{zlib.crc32(written.encode()):08x}"


def _of_port(port: ir.Port, votes: Counter[Path], catalog: Catalog) -> Paths:
    types = port.signature.params
    options = shapes.options(types) or {}
    last = str(len(types) - 1)
    parameters: list[tuple[Path, str, ty.Type]] = [
        ((str(at),), port.params[at], type)
        for at, type in enumerate(types[:-1] if options else types)
    ]
    parameters += (((last, key), key, type) for key, type in options.items() if key.isidentifier())
    return frozenset(
        start + path
        for start, name, type in parameters
        for path in _possible(type, catalog)
        if votes[start + path] >= 0 and (path or not _has_class(type, name, catalog))
    )


def assigned(nodes: Iterable[Node]) -> dict[ir.Expr, ir.Expr]:
    """The values of the variables that are set once and read once."""
    assignments = (node for node in nodes if isinstance(node, ir.Assign))
    return {one.var: one.value for one in assignments if one.var.uses == 1 and not one.var.mutable}


def arguments(call: ir.PortCall, signature: ir.Signature) -> Iterator[tuple[Path, ir.Expr]]:
    has_options = shapes.options(signature.params)
    for at, value in enumerate(call.args):
        if not (has_options and at == len(call.args) - 1):
            yield (str(at),), value
        elif isinstance(value, ir.ListOf):
            for item in value.items:
                match item:
                    case ir.TupleOf((ir.Atom(key), inner)):
                        yield (str(at), key), inner


def _has_class(type: ty.Type, name: str, catalog: Catalog) -> bool:
    """Whether a parameter takes models' classes, or the members of an `Ecto.Enum`."""
    atoms = shapes.atoms(type)
    is_enum = any(one.origin and one.is_meant_by(atoms, pascal(name)) for one in catalog.enums)
    return bool(atoms) and (is_enum or any(map(catalog.model_named, ty.members(type))))


def _has_atoms(type: ty.Type) -> bool:
    return any(
        is_atom(one) or (isinstance(one, ty.Record) and not one.by_strings)
        for one in lattice.parts(type)
    )


def is_atom(case: ty.Type) -> bool:
    return isinstance(case, ty.Named) or case == ty.ATOM


def _possible(type: ty.Type, catalog: Catalog) -> Iterator[Path]:
    if not _has_atoms(type):
        return
    cases = lattice.cases(type)
    if any(map(is_atom, cases)) and not shapes.may_be(type, ty.BINARY):
        yield HERE
    parts = {ITEMS: [case.item for case in cases if isinstance(case, ty.List)]}
    maps = [case for case in cases if isinstance(case, shapes.MAPS)]
    if not any(map(catalog.class_of, maps)):
        if shapes.is_a(lattice.union(lattice.as_dict(one).key for one in maps), ty.ATOM):
            yield (KEYS,)
        parts[VALUES] = [lattice.as_dict(one).value for one in maps]
    tuples = [one.items for one in cases if isinstance(one, ty.Tuple) and not shapes.tag_of(one)]
    # `Ok` and its like stay as they are, so a pair that may be one of them must too.
    tags = list(map(ty.Named, shapes.TAGGED))
    if any(len(items) == 2 and shapes.may_be(items[0], *tags) for items in tuples):
        tuples = [items for items in tuples if len(items) != 2]
    for items in tuples:
        for at, item in enumerate(items):
            parts.setdefault(element(at, len(items)), []).append(item)
    for step, types in parts.items():
        yield from ((step, *path) for path in _possible(lattice.union(types), catalog))


def _votes(value: ir.Expr, catalog: Catalog) -> Iterator[tuple[Path, int]]:
    """For each atom that is written out, and against each that a type checker would see coming."""
    if isinstance(value, ir.Atom):
        yield HERE, 1
    elif (parts := written_parts(value)) is not None:
        for steps, part in parts:
            yield from ((steps + path, vote) for path, vote in _votes(part, catalog))
    elif not isinstance(value, ir.LibraryCall):
        paths = (path for path in _possible(value.type, catalog) if path[-1:] != (KEYS,))
        yield from ((path, -_LITERALS_PER_VARIABLE) for path in paths)


def is_written_out(value: ir.Expr, paths: Paths, catalog: Catalog) -> bool:
    """Whether it shows every atom that it has at these paths."""
    is_literal = isinstance(value, ir.Atom) or written_parts(value) is not None
    return is_literal and all(vote > 0 for path, vote in _votes(value, catalog) if path in paths)


def written_parts(value: ir.Expr) -> list[tuple[Path, ir.Expr]] | None:
    """Of a list, a tuple or a plain map that is written out."""
    match value:
        case ir.ListOf(items, tail):
            return [*(((ITEMS,), item) for item in items), *([(HERE, tail)] if tail else [])]
        case ir.TupleOf((ir.Atom(tag), _)) if tag in shapes.TAGGED:
            return None
        case ir.TupleOf(items):
            return [((element(at, len(items)),), item) for at, item in enumerate(items)]
        case ir.MapOf(entries, None) if "__struct__" not in shapes.atom_keys(value):
            return [((VALUES,), item) for _, item in entries]
    return None


def text(chosen: Mapping[str, Choice]) -> str:
    rows = {name: (one.signature, sorted(map(" ".join, one.paths))) for name, one in chosen.items()}
    template = resources.read(f"python/ex/{FILE_NAME}")
    return template.replace("= {}", f"= {literals.constant(dict(sorted(rows.items())))}")


def read(earlier: str, mentioned: Iterable[str]) -> dict[str, Choice]:
    """From the last conversion's file, for the ports that go by these names."""
    names = set(mentioned)
    with suppress(SyntaxError, ValueError, TypeError):
        for node in ast.parse(earlier).body:
            if isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Dict):
                return {
                    name: Choice(signature, frozenset(tuple(path.split()) for path in paths))
                    for name, (signature, paths) in ast.literal_eval(node.value).items()
                    if name.rpartition(".")[2] in names
                }
    return {}

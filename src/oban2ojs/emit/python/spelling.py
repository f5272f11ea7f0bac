"""Values, types and annotations with strings for the atoms at some paths."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.python import hints, shapes
from oban2ojs.emit.python.hinting import Hinting
from oban2ojs.emit.python.hints import Hint, Option
from oban2ojs.emit.python.port_strings import (
    HERE,
    ITEMS,
    KEYS,
    VALUES,
    Paths,
    element,
    inside,
    is_atom,
    written_parts,
)
from oban2ojs.ir import types as ty
from oban2ojs.ir.rewrite import with_type
from oban2ojs.passes.inference import lattice

_STRING = Option("builtins", "str")
_LONGEST_LITERAL = 50


def _word(atom: str) -> str:
    """`ex/spelling.py` has the same rule."""
    if atom.startswith("Elixir.") and atom[7:8].isupper():
        return atom[7:]
    return f":{atom}" if atom[:1].isupper() or atom[:1] == ":" else atom


def of_value(value: ir.Expr, paths: Paths) -> ir.Expr:
    """Only the atoms that are written out change. `@port` takes the others as they are."""
    made = value
    match value:
        case ir.Atom(name) if HERE in paths:
            return with_type(ir.Literal(_word(name)), ty.TEXT)
        case _ if not paths or written_parts(value) is None:
            return value
        case ir.ListOf(items, tail):
            items = tuple(of_value(item, inside(paths, ITEMS)) for item in items)
            made = replace(value, items=items, tail=tail and of_value(tail, paths))
        case ir.TupleOf(items):
            made = ir.TupleOf(tuple(map(of_value, items, _of_elements(paths, len(items)))))
        case ir.MapOf(entries):
            keys, values = inside(paths, KEYS), inside(paths, VALUES)
            made = ir.MapOf(tuple((of_value(k, keys), of_value(v, values)) for k, v in entries))
    return with_type(made, of_type(value.type, paths))


def of_type(type: ty.Type, paths: Paths) -> ty.Type:
    match type:
        case _ if not paths:
            return type
        case ty.Union():
            return lattice.union(of_type(one, paths) for one in ty.members(type))
        case ty.List(item):
            return ty.List(of_type(item, inside(paths, ITEMS)))
        case ty.Tuple(items) if not shapes.tag_of(type):
            return ty.Tuple(tuple(map(of_type, items, _of_elements(paths, len(items)))))
        case ty.Record(fields, by_strings) if fields:
            fields = tuple((key, of_type(one, inside(paths, VALUES))) for key, one in fields)
            return ty.Record(fields, by_strings or (KEYS,) in paths)
        case ty.Dict(key, item):
            return ty.Dict(of_type(key, inside(paths, KEYS)), of_type(item, inside(paths, VALUES)))
    return ty.TEXT if HERE in paths and is_atom(type) else type


def _of_elements(paths: Paths, size: int) -> list[Paths]:
    return [inside(paths, element(at, size)) for at in range(size)]


def parameter_hint(hinting: Hinting, type: ty.Type, paths: Paths) -> Hint:
    hint = hinting.of_argument(of_type(type, paths))
    words = sorted(map(_word, shapes.atoms(type))) if HERE in paths else []
    if not words or sum(len(f'"{word}", ') for word in words) > _LONGEST_LITERAL:
        return hint
    return (*(Option("literal", word) for word in words), *(one for one in hint if one != _STRING))


def options_hint(hinting: Hinting, options: dict[str, ty.Type], paths: Paths) -> Hint:
    """Of any of a port's keyword arguments."""
    types = (of_type(type, inside(paths, key)) for key, type in options.items())
    return hints.union(one for type in types for one in hinting.of(type, native=True))

"""Names for the atoms that meet a value of no known type, from what the Elixir calls that value.

`actor.type == :Group` then has `ActorType.GROUP`, which a type checker finds if it is misspelt.
"""

from collections.abc import Iterator

from oban2ojs import ir
from oban2ojs.emit.python import class_names, shapes
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node
from oban2ojs.model.naming import pascal

REASON = "Reason"
_REASONS = ("error", "reason")

_Places = Iterator[tuple[ir.Atom, str]]


def of(node: Node) -> _Places:
    """Each atom directly in the node that an enum of that name could have."""
    match node:
        case ir.Binary("==" | "!=" | "===" | "!==" | "in", subject, other):
            for one in other.items if isinstance(other, ir.ListOf) else [other]:
                yield from _in_value(one, _name_of(subject))
        case ir.Match(subjects, clauses):
            for clause in clauses:
                for subject, pattern in zip(subjects, clause.patterns, strict=True):
                    yield from _in_pattern(pattern, _name_of(subject))
        case ir.Destructure(subject, pattern):
            yield from _in_pattern(pattern, _name_of(subject))
        case ir.MapOf(entries, struct):
            for key, value in entries:
                yield from _in_value(value, _of_key(key, struct))
        case ir.TupleOf((ir.Atom() as key, value)) if key.name in _REASONS:
            yield from _in_value(value, REASON)


def _name_of(subject: ir.Expr) -> str:
    match subject.var if isinstance(subject, ir.Narrowed) else subject:
        case ir.Field(owner, name):
            structs = [one.name for one in ty.members(owner.type) if isinstance(one, ty.Struct)]
            return _of_key(ir.Atom(name), structs[0] if len(structs) == 1 else None)
        case ir.Var(name) as var if not var.synthetic and not name.endswith("result"):
            return _of_key(ir.Atom(name.removeprefix("new_")), None)
    return ""


def _of_key(key: ir.Expr, struct: str | None) -> str:
    match key:
        case ir.Atom(name) | ir.Literal(str(name)) if name.isascii() and name.isidentifier():
            if name in _REASONS:
                return REASON
            return struct.rpartition(".")[2] + pascal(name) if struct else class_names.telling(name)
    return ""


def _in_value(value: ir.Expr, name: str) -> _Places:
    match value:
        case ir.Atom() if name and shapes.enumerable_atoms(ty.Named(value.name)):
            yield value, name
        case ir.TupleOf((tag, *_)) if name == REASON and not shapes.tag_of(value.type):
            yield from _in_value(tag, name)


def _in_pattern(pattern: ir.Pattern | None, name: str) -> _Places:
    match pattern:
        case ir.Equals(value):
            yield from _in_value(value, name)
        case ir.Capture(var, inner):
            yield from _in_pattern(inner, name or _name_of(var))
        case ir.MapPattern(entries, struct):
            for key, inner in entries:
                yield from _in_pattern(inner, _of_key(key, struct))
        case ir.TuplePattern((ir.Equals(ir.Atom(tag)), inner)) if tag in shapes.TAGGED:
            yield from _in_pattern(inner, REASON if tag == "error" else "")
        case ir.TuplePattern((tag, *_)) if name == REASON:
            yield from _in_pattern(tag, name)

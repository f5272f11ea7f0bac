"""A job's args as the struct that its handler takes."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.emit.go import comments, holding, literals, logic
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.models import Models
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

# Valid if the job has the key, even with null.
PRESENCE = "null.Value[any]"
# The runtime checks a field of each of these Go types against this.
_IMPLIED = {go.STRING: ty.TEXT, go.INT: ty.INT, go.FLOAT: ty.FLOAT, go.BOOL: ty.BOOLEAN}


class Key(NamedTuple):
    name: str
    is_asked_for: bool  # the reader can tell a job that lacks it from one where it is null


class Arg(NamedTuple):
    name: str
    held: str
    type: ty.Type  # if it is there
    is_required: bool

    def value(self, args: go.Expr) -> go.Expr:
        """It is nil if the job lacks it."""
        field = go.Postfix(args, f".{self.name}", self.held)
        return go.Postfix(field, ".V") if self.held == PRESENCE else field

    def presence(self, args: go.Expr) -> go.Expr | None:
        """Whether the job has it, if the field can tell."""
        field = go.Postfix(args, f".{self.name}", self.held)
        if self.is_required:
            return go.TRUE
        if self.held == PRESENCE:
            return go.Postfix(field, ".Valid", go.BOOL)
        return (
            None
            if holding.may_be(self.type, ty.NIL)
            else logic.negate(logic.is_exactly(field, go.NIL))
        )

    def value_or(self, args: go.Expr, fallback: go.Expr) -> go.Expr | None:
        """For `Map.get/3`."""
        held = self.held
        item = (
            go.ANY if held == PRESENCE else held.item if isinstance(held, holding.Nullable) else ""
        )
        if self.is_required:
            return self.value(args)
        if not item or not self.presence(args) or item not in (go.ANY, fallback.type):
            return None
        return go.Call(go.Postfix(args, f".{self.name}.Or"), [fallback], item, pure=True)


class ArgsStruct:
    def __init__(self, name: str, type: ty.Args, keys: Iterable[Key], models: Models) -> None:
        """`keys` are those that the handler reads, of which the type may say nothing."""
        keys = list(keys)
        asked = {key.name for key in keys if key.is_asked_for}
        self.name, self.type = name, type
        self.fields: dict[str, Arg] = {}
        taken: set[str] = set()
        types = dict.fromkeys(
            sorted({*type.required, *(key.name for key in keys)}), ty.JSON
        ) | dict(type.fields)
        for key, one in types.items():
            is_required = key in type.required
            held = models.holder(one if is_required else lattice.optional(one))
            held = PRESENCE if held == go.ANY and not is_required and key in asked else held
            field = literals.unused_name(literals.exported(key), taken)
            self.fields[key] = Arg(field, held, one, is_required)

    def declaration(self, job_type: str) -> str:
        rows = [(arg.name, arg.held, _tag(key, arg)) for key, arg in self.fields.items()]
        lines = "".join(f"\t{line}\n" for line in literals.columns(rows))
        summary = (
            f"{self.name} is what {job_type} jobs are given. Args that do not fit fail the job."
        )
        doc = comments.doc(comments.wrapped(summary))
        return "\n".join([*doc, f"type {self.name} struct {{\n{lines}}}"])


def _tag(key: str, arg: Arg) -> str:
    tags = {"arg": key + ("" if arg.is_required else ",optional")}
    if arg.type not in (ty.ANY, ty.JSON, _IMPLIED.get(arg.held)):
        tags["is"] = holding.written(arg.type)
    return literals.string(
        " ".join(f"{name}:{json.dumps(text, ensure_ascii=False)}" for name, text in tags.items())
    )


def keys_read(body: ir.Block) -> Iterator[Key]:
    """Of the job's args, by patterns and lookups."""
    for node in facts.walk(body):
        keys: list[ir.Expr] = []
        match node:
            case ir.LibraryCall(("Access" | "Map", "get", _), (subject, key, *_)):
                keys += [key] * _is_args(subject)
            case ir.Destructure(subject, pattern) if _is_args(subject):
                keys += _keys(pattern)
            case ir.Match(subjects, clauses):
                for clause in clauses:
                    pairs = zip(subjects, clause.patterns, strict=True)
                    keys += (
                        key for one, pattern in pairs if _is_args(one) for key in _keys(pattern)
                    )
        is_asked_for = not isinstance(node, ir.LibraryCall) or len(node.args) > 2
        for one in keys:
            if isinstance(one, ir.Literal) and isinstance(one.value, str):
                yield Key(one.value, is_asked_for)


def _is_args(value: ir.Expr) -> bool:
    return isinstance(value, ir.Var | ir.JobField) and isinstance(value.type, ty.Args)


def _keys(pattern: ir.Pattern | None) -> list[ir.Expr]:
    if isinstance(pattern, ir.Capture):
        return _keys(pattern.pattern)
    return [key for key, _ in pattern.entries] if isinstance(pattern, ir.MapPattern) else []

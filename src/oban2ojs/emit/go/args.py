"""A job's args as the struct that its handler takes."""

import json
from typing import NamedTuple

from oban2ojs.emit.go import comments, holding, literals
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.models import Models
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference import lattice

# The runtime checks a field of each of these Go types against this.
_IMPLIED = {go.STRING: ty.TEXT, go.INT: ty.INT, go.FLOAT: ty.FLOAT, go.BOOL: ty.BOOLEAN}


class Arg(NamedTuple):
    name: str
    held: str  # nil if the job lacks it
    type: ty.Type  # if it is there
    is_required: bool


class ArgsStruct:
    def __init__(self, name: str, type: ty.Args, models: Models) -> None:
        self.name = name
        self.fields: dict[str, Arg] = {}
        taken: set[str] = set()
        types = dict.fromkeys(sorted(type.required), ty.JSON) | dict(type.fields)
        for key, one in types.items():
            is_required = key in type.required
            held = models.holder(one if is_required else lattice.optional(one))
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

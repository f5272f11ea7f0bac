"""Writes a type for `ex/type_text.py` to read, where no annotation says it exactly."""

import json
import re

from oban2ojs.ir import types as ty


def written(type: ty.Type) -> str:
    match type:
        case ty.Basic():
            return type.value
        case ty.Named(name):
            return f":{_name(name)}"
        case ty.List(item):
            return "[]" if item == ty.NEVER else f"[{written(item)}]"
        case ty.Tuple(items):
            return f"{{{', '.join(map(written, items))}}}"
        case ty.Record(fields, False):
            return f"%{{{', '.join(f'{_name(key)}: {written(one)}' for key, one in fields)}}}"
        case ty.Record(fields):
            entries = (f"{json.dumps(key)} => {written(one)}" for key, one in fields)
            return f"%{{{', '.join(entries)}}}"
        case ty.Dict(key, value):
            return f"%{{{written(key)} => {written(value)}}}"
        case ty.Args():
            return "%{text => json}"
        case ty.Struct(name):
            return f"%{_name(name)}{{}}"
        case ty.Union():
            return " | ".join(map(written, ty.members(type))) or "no_return"
    return ty.ANY.value


def _name(name: str) -> str:
    return name if re.fullmatch(r"[\w.?!]+", name, re.ASCII) else json.dumps(name)

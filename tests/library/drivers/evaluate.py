"""Evaluates the oracle's syntax trees with the Python library: evaluate.py TREES OUTPUT."""

import base64
import importlib
import json
import struct
import sys
from functools import cache
from pathlib import Path
from urllib.parse import quote

import ex
from ex import application, external

from oban2ojs.stdlib import library

KINDS = {
    "bool": (bool,),
    "int": (int,),
    "float": (float,),
    "string": (str,),
    "binary": (str, bytes),
    "list": (list,),
}
PRINTABLE = "".join(chr(code) for code in range(32, 127) if chr(code) not in "\"%'\\")


class Malformed(BaseException):
    """A value in a form that generated code would not recognise."""


@cache
def entry(signature):
    qualified, _, arity = signature.rpartition("/")
    found = library.find(*qualified.rsplit(".", 1), int(arity))
    if found is None:
        raise Malformed(f"{signature} is not in the table")
    return found, getattr(importlib.import_module(found.python_module), found.python_name)


def call(signature, arguments):
    found, function = entry(signature)
    result = function(*arguments)
    if found.result != "any" and type(result) not in KINDS[found.result]:
        raise Malformed(f"{signature} gave {result!r}, not {found.result}")
    return result


def closure(names, body, scope):
    def run(*arguments):
        return evaluate(body, scope | dict(zip(names, arguments, strict=True)))

    # The library reads arities, so these have real signatures.
    return (lambda: run(), lambda a: run(a), lambda a, b: run(a, b), lambda a, b, c: run(a, b, c))[
        len(names)
    ]


def evaluate(tree, scope):
    def each(trees):
        return [evaluate(part, scope) for part in trees]

    match tree:
        case ["constant", encoded]:
            return external.binary_to_term(base64.b64decode(encoded))
        case ["call", signature, *arguments]:
            return call(signature, each(arguments))
        case ["variable", name]:
            return scope[name]
        case ["list", *items]:
            return each(items)
        case ["tuple", *items]:
            return ex.pair(*each(items)) if len(items) == 2 else tuple(each(items))
        case ["map", *items]:
            parts = each(items)
            return dict(zip(map(ex.key, parts[::2]), parts[1::2], strict=True))
        case ["fn", names, body]:
            return closure(names, body, scope)
        case ["if", test, then, otherwise]:
            return evaluate(then if ex.truthy(evaluate(test, scope)) else otherwise, scope)
        case ["block", *steps]:
            return each(steps)[-1]
        case ["field", value, name]:
            return ex.field(evaluate(value, scope), name)
        case ["raise", *arguments]:
            raise ex.error(*each(arguments))
        case ["canonical_json", value]:
            return ex.to_json(evaluate(value, scope))
        case ["exit_reason", expression]:
            try:
                return evaluate(expression, scope)
            except ex.Exited as exited:
                return [ex.Atom.exit, exited.value[0]]
        case ["message", expression]:
            try:
                return evaluate(expression, scope)
            except ex.Raised as raised:
                return ex.message(raised.value)
    raise Malformed(f"unknown tree {tree}")


def dump(value):
    if ex.is_atom(value):
        name = {None: "nil", True: "true", False: "false"}.get(value, str(value))
        return ":" + quote(name, PRINTABLE)
    match value:
        case int():
            return str(value)
        case float():
            return "f" + struct.pack(">d", value).hex().upper()
        case str() | bytes() if ex.binary(ex.raw(value)) == value:
            return f"'{quote(value, PRINTABLE)}'"
        case list():
            return f"[{','.join(map(dump, value))}]"
        case tuple() if type(value) is (type(ex.pair(*value)) if len(value) == 2 else tuple):
            return f"{{{','.join(map(dump, value))}}}"
        case dict() if isinstance(value, ex.Struct) == (ex.Atom("__struct__") in value):
            entries = sorted(f"{dump(name)}={dump(item)}" for name, item in ex.entries(value))
            return f"%{{{','.join(entries)}}}"
    raise Malformed(repr(value))


def answer(tree):
    try:
        return dump(evaluate(tree, {}))
    except ex.NotPorted as refusal:
        return f"not ported: {refusal}"
    except Malformed as problem:
        return f"malformed: {problem}"
    except ex.CATCHABLE as problem:
        kind, value = ex.caught(problem)
        return f"!{value.name}" if kind is ex.Atom.error else f"!{kind} {dump(value)}"


if __name__ == "__main__":
    application.SETTINGS_FILE = Path(__file__).with_name("settings.json")
    trees, output = map(Path, sys.argv[1:])
    with ex.running():
        answers = [answer(json.loads(line)["tree"]) for line in trees.read_text().splitlines()]
    output.write_text(json.dumps(answers))

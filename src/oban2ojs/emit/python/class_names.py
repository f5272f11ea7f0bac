"""Spellings for the classes in models.py, their attributes and their members."""

import keyword
import re
from collections.abc import Callable, Iterable
from itertools import takewhile

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.model.naming import pascal, snake

_VAGUE = {
    "acc", "arg", "args", "attrs", "changes", "context", "data", "item", "key", "map", "name",
    "body", "fields", "json", "other", "options", "opts", "params", "result", "type", "value",
}  # fmt: skip

_VERB = re.compile(
    r"^(build|change|create|do|exception|fetch|get|insert|list|maybe|new|put|update)_"
)


def endings(module: str, *suffixes: str) -> list[str]:
    """Names for a module, from the shortest."""
    parts = module.split(".")
    names = [pascal(".".join(parts[-size:])) for size in (1, 2, len(parts))]
    return [names[0], *(names[0] + suffix for suffix in suffixes), *names[1:]]


def shared_ending(modules: Iterable[str]) -> str:
    """`BigAlertJob` and `SmallAlertJob` share `AlertJob`."""
    words = (reversed(snake(module).split("_")) for module in modules)
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))
    return pascal(" ".join([column[0] for column in shared][::-1])) or "Shared"


def of_keys(keys: Iterable[str]) -> str:
    return "And".join(map(pascal, sorted(keys)))


def of_subject(subject: ir.Expr, function: str) -> str:
    var = subject.var if isinstance(subject, ir.Narrowed) else subject
    return wish_for(var.name if isinstance(var, ir.Var | ir.Field) else "result", function)


def wish_for(name: str, owner: str) -> str:
    is_vague = name.rstrip("_0123456789") in _VAGUE or len(name) < 3
    subject = pascal(_VERB.sub("", owner.removesuffix("_or_raise")))
    return (subject.removesuffix(pascal(name)) if is_vague else "") + pascal(name)


def owner_of(port: ir.Port) -> str:
    """A function such as `insert` says less about its values than its module does."""
    is_vague = _VERB.fullmatch(port.identifier.removesuffix("_or_raise") + "_")
    return port.ref.module.rpartition(".")[2] if is_vague else port.identifier


def attribute(key: str) -> str:
    name = literals.identifier(key).lstrip("_")
    return name if name.isascii() and name.isidentifier() else f"field_{snake(name)}"


def spelled(
    keys: Iterable[str], spell: Callable[[str], str], reserved: Iterable[str]
) -> dict[str, str]:
    """A distinct Python name for each. Those that need no change of spelling choose first."""
    taken, names = set(reserved), dict.fromkeys(keys, "")
    for key in sorted(names, key=lambda key: spell(key).lower() != key):
        name = spell(key) if spell(key)[0].isalpha() else f"N{spell(key)}"
        while name in taken or keyword.iskeyword(name):
            name += "_"
        taken.add(name)
        names[key] = name
    return names

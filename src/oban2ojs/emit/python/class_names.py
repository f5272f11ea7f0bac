"""Spellings for the classes in models.py, their attributes and their members."""

import keyword
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from oban2ojs import ir
from oban2ojs.emit.python import literals
from oban2ojs.model.naming import pascal, snake

# These say nothing about a value, so it gets no class for their sake.
_VAGUE = {
    "acc", "all", "and", "arg", "atom", "attr", "base", "body", "by", "callback", "change",
    "changeset", "context", "data", "extra", "field", "fn", "for", "from", "function", "is", "item",
    "json", "key", "kind", "list", "map", "name", "one", "opt", "option", "or", "other", "param",
    "perform", "process", "query", "record", "repo", "result", "run", "struct", "term",
    "to", "type", "value",
}  # fmt: skip
# These say something once it is known whose they are: `OrderAttrs`, `ConfigKey`.
_OF_AN_OWNER = {"args", "attrs", "data", "key", "kind", "name", "params", "result", "type"}
_VERB = re.compile(
    r"^(build|call|change|create|do|fetch|get|insert|list|maybe|new|put|update)(_|$)"
)
_MOST_WORDS = 3
_FEW_KEYS, _LONGEST_OF_KEYS = 2, 24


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


def of_map(keys: Sequence[str], function: str) -> str:
    """For a map that has no name in the Elixir. Empty if no class can hold it."""
    if not keys or not all(key.rstrip("?!").isidentifier() and key[0] != "_" for key in keys):
        return ""
    listed = of_keys(keys)
    if len(keys) <= _FEW_KEYS and len(listed) <= _LONGEST_OF_KEYS:
        return f"{listed}Fields"
    subject = "" if function == "perform" else _VERB.sub("", function.removesuffix("_or_raise"))
    return f"{pascal(subject.removeprefix('is_') or keys[0])}Fields"


def of_subject(subject: ir.Expr, function: str) -> str:
    var = subject.var if isinstance(subject, ir.Narrowed) else subject
    return wish_for(var.name, function) if isinstance(var, ir.Var | ir.Field) else ""


def wish_for(name: str, owner: str) -> str:
    """From the author's words for a value and for what has it. Empty if they are poor."""
    if name in _OF_AN_OWNER:
        subject = _VERB.sub("", snake(owner).removesuffix("_or_raise"))
        is_noun = subject.endswith(("_args", "_attrs", "_data", "_params", f"_{name}"))
        return pascal(subject) if is_noun else telling(subject) and pascal(subject) + pascal(name)
    return telling(snake(name))


def telling(name: str) -> str:
    words = name.split("_")
    are_words = all(len(word) > 1 and word.isalpha() for word in words) and len(name) > 2
    first, last = (
        word.removesuffix("s") if len(word) > 3 else word for word in (words[0], words[-1])
    )
    is_vague = first in _VAGUE or (last in _VAGUE and words[-1] not in _OF_AN_OWNER)
    return pascal(name) if are_words and not is_vague and len(words) <= _MOST_WORDS else ""


def singular(wish: str) -> str:
    is_plural = wish.endswith("s") and not wish.endswith(("ss", "us", "Attrs", "Args", "Params"))
    return re.sub("ies$", "y", wish).removesuffix("s") if is_plural else wish


def owner_of(port: ir.Port) -> str:
    """A function such as `insert` says less about its values than its module does."""
    name = re.sub(r"(_or_raise)?(_\d+)?$", "", port.identifier)
    return (
        port.ref.module.rpartition(".")[2] if _VERB.fullmatch(name) or name == "changeset" else name
    )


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

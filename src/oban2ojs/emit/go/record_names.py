"""What to call the struct for a map, from the function and the parameter where it appears."""

import re
from itertools import groupby

from oban2ojs.emit.go import literals
from oban2ojs.model.naming import snake

_VERBS = re.compile(
    r"(?:(?:add|all|batch|build|call|change|changeset|collect|compute|create|fetch|find|get|handle"
    r"|insert|is|list|load|make|new|parse|perform|prepare|process|render|replace|save|send|struct"
    r"|sync|to|transaction|update|upsert)(?:_|$))+"
)
_ENDING = re.compile(r"(?:_(?:by|for|from|in|with)_.*|_(?:query|or_raise|fn|fun|\d+))+$")
# These say nothing without their subject.
_VAGUE = frozenset(
    """acc arg args attrs callback changes data fields fun map opts params result value
    work""".split()  # noqa: SIM905
)


def of_parameter(module: str, function: str, parameter: str) -> str:
    noun = _ENDING.sub("", re.sub(r"_?\d+$", "", parameter))
    if noun.endswith("_attrs") or not (noun in _VAGUE or parameter.endswith(("_fn", "_fun"))):
        return noun
    return f"{_subject(module, function)}_{noun if noun in ('attrs', 'changes') else 'params'}"


def of_result(module: str, function: str) -> str:
    subject = _subject(module, function)
    return subject if _VERBS.match(function) and subject not in _VAGUE else f"{subject}_result"


def of_item(name: str) -> str:
    name = re.sub(r"_(result|params)$", "", name)
    if name.endswith(("attrs", "details", "ss", "us")) or not name.endswith("s"):
        return name if name.endswith("attrs") else f"{name}_row"
    return re.sub(r"ies$", "y", name) if name.endswith("ies") else name.removesuffix("s")


def of_field(whole: str, key: str) -> str:
    return f"{re.sub(r'_(result|params|attrs|row)$', '', whole)}_{key}"


def candidates(module: str, name: str) -> list[str]:
    """Best first: the name, then with each segment of its module, then with more of them."""
    segments = [snake(one) for one in module.split(".")]
    leads = [[], *([one] for one in reversed(segments[1:]))]
    leads += (segments[start:] for start in reversed(range(len(segments))))
    words = ("_".join([*lead, name]).split("_") for lead in leads)
    joined = (literals.exported("_".join(word for word, _ in groupby(one))) for one in words)
    return list(dict.fromkeys(joined))


def _subject(module: str, function: str) -> str:
    name = _ENDING.sub("", function)
    verbs = _VERBS.match(name)
    return name[verbs.end() if verbs else 0 :] or snake(module.rpartition(".")[2])

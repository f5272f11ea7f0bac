"""What Go source text mentions, for choosing imports and the files that must ship with it."""

import re

_NOT_CODE = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*"|`[^`]*`|\'(?:[^\'\\\n]|\\.)*\'|/\*(?s:.*?)\*/')
_QUALIFIED = re.compile(r"(?<![\w.])([a-z]\w*)\.([A-Z]\w*)")


def code(text: str) -> str:
    """The text without its comments and strings."""
    return _NOT_CODE.sub("", text)


def qualified_names(text: str) -> set[tuple[str, str]]:
    """Each `package.Name`, as a pair. A field of a variable looks the same."""
    return set(_QUALIFIED.findall(code(text)))


def parameter_count(parameters: str) -> int:
    return sum(bool(parameter.strip()) for parameter in parameters.split(","))

"""What Go source text mentions, for choosing imports and the files that must ship with it."""

import re

_NOT_CODE = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*"|`[^`]*`|\'(?:[^\'\\\n]|\\.)*\'|/\*(?s:.*?)\*/')
_DECLARED = re.compile(r"^(?:func|type|var|const) (\w+)", re.MULTILINE)
_BLOCK = re.compile(r"^(?:type|var|const) \(\n(.*?)^\)", re.MULTILINE | re.DOTALL)
_IN_BLOCK = re.compile(r"^\t(\w+(?:, \w+)*)", re.MULTILINE)
_QUALIFIED = re.compile(r"(?<![\w.])([a-z]\w*)\.([A-Z]\w*)")


def code(text: str) -> str:
    """The text without its comments and strings."""
    return _NOT_CODE.sub("", text)


def qualified_names(text: str) -> set[tuple[str, str]]:
    """Each `package.Name`, as a pair. A field of a variable looks the same."""
    return set(_QUALIFIED.findall(code(text)))


def declared(code: str) -> set[str]:
    """The top-level names of a file that has been through `code`."""
    listed = (names for block in _BLOCK.findall(code) for names in _IN_BLOCK.findall(block))
    found = {*_DECLARED.findall(code), *(name for names in listed for name in names.split(", "))}
    return found - {"_", "init"}


def parameter_count(parameters: str) -> int:
    return sum(bool(parameter.strip()) for parameter in parameters.split(","))

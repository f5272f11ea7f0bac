"""Python source for values, names and prose, such that users' text always stays text."""

import keyword
import math
import re
import unicodedata
from collections.abc import Mapping

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Comments that Python, a linter, a formatter or a type checker would take as an instruction.
_DIRECTIVE = re.compile(
    r"(?i)(^|#)(\s*)(noqa|(?:type|ruff|flake8|fmt|yapf|isort|mypy|pyright|pylint)\s*:|!)"
)
_ENCODING = re.compile(r"coding(?=[:=])")
# Python refuses to read a decimal literal of more than 4,300 digits.
_LARGEST_DECIMAL = 10**4000


def escape(text: str) -> str:
    """The inside of a double-quoted literal."""
    if not text.isprintable() or "\\" in text:
        text = "".join(map(_escape_character, text))
    return text.replace('"', '\\"')


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if character.isprintable() else ascii(character)[1:-1]


def string(text: str) -> str:
    return f'"{escape(text)}"'


def verbatim(text: str) -> str:
    """A literal whose inside can be copied out as it stands, unless no quotes allow that."""
    # An editor may strip a space from the end of a line.
    is_plain = text.replace("\n", "").replace("\t", "").isprintable() and " \n" not in text
    prefix = "r" * ("\\" in text)
    for quotes in ('"', "'", '"""', "'''") if is_plain and not text.endswith("\\") else ():
        if quotes in text or text.endswith(quotes[0]) or ("\n" in text and len(quotes) == 1):
            continue
        start = "\\\n" * ("\n" in text and not prefix)
        return f"{prefix}{quotes}{start}{text}{quotes}"
    rows = ("".join(map(_escape_character, row)) for row in text.split("\n"))
    inside = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(rows)).replace(" \n", "\\x20\n")
    return f'"""\\\n{inside}"""'


def constant(value: object) -> str:
    """A literal for None, booleans, numbers, strings, and lists, tuples and mappings of them."""
    match value:
        case str():
            return string(value)
        case int() if abs(value) > _LARGEST_DECIMAL:
            return hex(value)
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case None | int() | float() | bytes():
            return repr(value)
        case list():
            return f"[{', '.join(map(constant, value))}]"
        case tuple():
            return f"({', '.join(map(constant, value))}{',' if len(value) == 1 else ''})"
        case Mapping():
            pairs = (f"{constant(key)}: {constant(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
    raise TypeError(f"no Python literal for {value!r}")


def identifier(name: str) -> str:
    """The nearest legal name: `valid?` is `is_valid`, `get!` is `get_or_raise`, `from` is `from_`.

    Different names can give the same result, so callers that need distinct ones must check.
    """
    # Python reads identifiers in NFKC, so two spellings of one form are the same variable.
    name = unicodedata.normalize("NFKC", name)
    if name.endswith("?"):
        name = name[:-1] if _reads_as_question(name[:-1]) else f"is_{name[:-1]}"
    elif name.endswith("!"):
        name = f"{name[:-1]}_or_raise"
    if not name.isidentifier():
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in name)
        name = name if name.isidentifier() else f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name == "__debug__" else name


def _reads_as_question(name: str) -> bool:
    verbs = {"is", "are", "was", "has", "have", "can", "should", "must", "needs", "does", "exists"}
    return not verbs.isdisjoint(name.split("_")) and "_" in name


def _prose_lines(text: str) -> list[str]:
    lines = text.expandtabs(4).splitlines()
    return [(line if line.isprintable() else _blanked(line)).rstrip() for line in lines]


def _blanked(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def comment(text: str) -> str:
    """Comment lines for `text`, which has no leading `#` of its own."""
    lines = (_DIRECTIVE.sub(r"\1\2'\3'", line) for line in _prose_lines(text) or [""])
    return "\n".join(f"# {_ENCODING.sub('coding ', line)}".rstrip() for line in lines)


def docstring(text: str) -> str:
    """A docstring at no indentation. Indenting its later lines does not change what it says."""
    body = "\n".join(_prose_lines(text)).strip().replace("\\", "\\\\")
    body = re.sub(r'"(?="")|"\Z', r'\\"', body)
    return f'"""{body}\n"""' if "\n" in body else f'"""{body}"""'

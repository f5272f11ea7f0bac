"""Enough of a lexer to colour comments, strings and keywords."""

import re
from collections.abc import Iterator
from functools import cache

_STRING = r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*"'
_LANGUAGES = {
    "elixir": (
        "#",
        "def defp defmodule do end fn case cond with if unless else for when use alias import "
        "require try rescue catch after raise nil true false",
    ),
    "python": (
        "#",
        "def class return match case if elif else for while in not and or is import from as try "
        "except finally raise lambda None True False",
    ),
    "go": (
        "//",
        "package import func type struct var const return if else for range switch case default "
        "defer nil true false",
    ),
    "sh": ("#", "cd mix oban2ojs python go"),
    "sql": ("--", "SELECT FROM WHERE AND NOT IN AS GROUP BY UPDATE SET"),
}


def tokens(source: str, language: str) -> Iterator[tuple[str | None, str]]:
    """The whole source in pieces, each with its kind if it has one."""
    position = 0
    for found in _lexer(language).finditer(source):
        yield None, source[position : found.start()]
        yield found.lastgroup, found[0]
        position = found.end()
    yield None, source[position:]


@cache
def _lexer(language: str) -> re.Pattern[str]:
    comment, keywords = _LANGUAGES[language]
    return re.compile(
        rf"(?P<comment>{comment}.*)|(?P<string>{_STRING}|'[^'\n]*')"
        rf"|(?<![\w.:@-])(?P<keyword>{'|'.join(keywords.split())})(?![\w?!-])"
    )

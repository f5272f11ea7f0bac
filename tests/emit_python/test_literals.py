import ast
import random

import pytest

from oban2ojs.emit.python import literals

PIECES = ['"', '"""', "'", "\\", "\n", "\r", "\t", "\0", "{{", "}", "é", "🍵", "\u202e", "\u2028"]
PIECES += ["#", "a", " ", "?", "!", "1", "ﬁ", "\x0c", "\udc80"]


def awkward_texts():
    rng = random.Random(1)
    return ["".join(rng.choices(PIECES, k=rng.randrange(8))) for _ in range(2000)]


def test_a_string_reads_back_as_itself():
    for text in awkward_texts():
        assert ast.literal_eval(literals.string(text)) == text
        assert ast.literal_eval(literals.verbatim(text)) == text


def test_prose_never_becomes_code():
    for text in awkward_texts():
        assert ast.parse(literals.comment(text)).body == []
        module = ast.parse(literals.docstring(text))
        assert len(module.body) == 1
        assert ast.get_docstring(module) is not None


def test_any_name_becomes_an_identifier_that_python_reads_unchanged():
    for text in awkward_texts():
        name = literals.identifier(text)
        assert ast.parse(f"{name} = 1").body[0].targets[0].id == name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("valid?", "is_valid"),
        ("has_email?", "has_email"),
        ("get!", "get_or_raise"),
        ("from", "from_"),
        ("größe", "größe"),
    ],
)
def test_identifiers_stay_close_to_the_authors(name, expected):
    assert literals.identifier(name) == expected


@pytest.mark.parametrize("text", ["type: ignore", "fmt: off", "noqa", "see # ruff: noqa"])
def test_a_comment_gives_no_instruction_to_a_tool(text):
    assert "'" in literals.comment(text)


def test_constants_read_back():
    value = {"a": [1, 2.5, None, True], "b": (1,), "c": (), "d": 10**5000}
    assert ast.literal_eval(literals.constant(value)) == value

import random

import pytest

from oban2ojs.report import markdown
from tests.report.pages import rendered

PIECES = [
    *"|`\\*_[]()<>&~$#!'\"a1é ",
    "<script>",
    "</code>",
    "&amp;",
    "```",
    "<!--",
    "[x](y)",
    "**",
]


def awkward_texts():
    chance = random.Random(5)
    return [f"a{''.join(chance.choices(PIECES, k=chance.randint(1, 6)))}z" for _ in range(400)]


@pytest.mark.parametrize("write", [markdown.text, markdown.code])
def test_any_text_stays_text_in_a_table(write):
    for text in awkward_texts():
        page = rendered(markdown.table(["h", "i"], [[write(text), "end"]]))
        assert page.text.split("\n")[-6:-4] == [text, "end"]
        assert set(page.names()) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}


def test_a_message_keeps_what_it_quotes():
    for text in awkward_texts():
        page = rendered(markdown.prose(f"queue `{text}`, or {text}"))
        assert set(page.names()) <= {"p", "code"}
        assert " " in text or page.text == f"queue {text}, or {text}\n"


def test_a_fence_outlasts_the_backticks_inside_it():
    assert rendered(markdown.fenced("a\n````\n<b>", "sql")).text == "a\n````\n<b>\n\n"

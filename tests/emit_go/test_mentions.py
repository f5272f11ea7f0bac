"""The quick reading of fresh Go agrees with a parser's."""

import random

from oban2ojs.emit.go import literals, mentions
from oban2ojs.parsing.go import File

PIECES = ['"', "`", "\\", "//", "'", "/*", "\n", " ", "ex.Hidden", "os.Exit", "é"]
USES = ["ex.Get", "job.Args.Size", "time.Second.Hours", "f(x).Name", "é.Ünï", "w.lower", "'\"'"]


def test_text_in_strings_and_comments_is_no_use():
    rng = random.Random(13)
    for _ in range(500):
        texts = ["".join(rng.choices(PIECES, k=rng.randrange(6))) for _ in range(3)]
        lines = [
            f"_ = f({literals.string(text)}, {rng.choice(USES)}, []any{{{rng.choice(USES)}}}...)"
            f" // {text.replace(chr(10), ' ')}"
            for text in texts
        ]
        source = "package p\n\nfunc g() {\n" + "\n".join(lines) + "\n}\n"
        parsed = File(source)
        assert not parsed.is_broken
        assert mentions.qualifiers(source) == parsed.qualifiers - {""}, source


def test_a_name_counts_only_where_its_package_is_imported():
    body = "func f() { atom.Paid; ex.Get(); x.atom.Field }"
    assert mentions.uses_of("atom", f'import "shop/internal/atom"\n{body}') == {"Paid"}
    assert mentions.uses_of("atom", body) == set()

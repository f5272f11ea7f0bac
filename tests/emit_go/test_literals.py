import json
import random
import subprocess

import pytest

from oban2ojs.emit.go import comments, literals

FRAGMENTS = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\n\n",
        "\r\n",
        "\n    ",
        "\n  ",
        "\t",
        " ",
        "Title",
        "word",
        "1. ",
        "- ",
    ),
    *(
        "# ",
        "## ",
        "``",
        "```",
        "''",
        '"',
        "\\",
        "*/",
        "{",
        "}",
        "[a]: http://x",
        "[a]",
        "+build x",
    ),
    *("go:embed x", "\0", "\ufeff", "\u2028", "\xa0", "é", "ß", "日本", "😀", "?", "_", "9", "`"),
]


def hostile(rng):
    return "".join(rng.choices(FRAGMENTS, k=rng.randrange(12)))


@pytest.mark.parametrize(
    ("name", "public", "private"),
    [
        ("order_id", "OrderID", "orderID"),
        ("ids", "IDs", "ids"),
        ("type", "Type", "typ"),
        ("len", "Len", "len_"),
        ("2fa-code", "X2faCode", "x2faCode"),
        ("été", "Été", "été"),
        ("日本", "X日本", "日本"),
        ("", "X", "value"),
    ],
)
def test_names(name, public, private):
    assert (literals.exported(name), literals.unexported(name)) == (public, private)


def test_imports_are_grouped():
    paths = ["shop/internal/ex", "time", "github.com/a/b", "context"]
    assert literals.imports(paths, "shop") == (
        'import (\n\t"context"\n\t"time"\n\n\t"github.com/a/b"\n\n\t"shop/internal/ex"\n)'
    )


@pytest.mark.toolchain
def test_hostile_text_stays_text_and_is_already_formatted(tmp_path):
    rng = random.Random(4)
    texts = [hostile(rng) for _ in range(1500)]
    lines = ["package main", "", literals.imports(["encoding/json", "os"], "app"), ""]
    for number, text in enumerate(texts):
        lines += comments.doc(hostile(rng), text, comments.quoted(hostile(rng)), hostile(rng))
        lines += [f"func {literals.exported(text)}_{number}({literals.unexported(text)} any) {{"]
        lines += [f"\t{line}" for line in comments.comment(text)] + ["}", ""]
    pairs = [
        (literals.string(f"{number}{text * rng.choice((1, 1, 6))}"), literals.constant([text]))
        for number, text in enumerate(texts)
    ]
    lines += ["var texts = map[string]any{", *(f"\t{line}" for line in literals.keyed(pairs)), "}"]
    lines += ["", "func main() { json.NewEncoder(os.Stdout).Encode(texts) }", ""]
    (tmp_path / "main.go").write_text("\n".join(lines), encoding="utf-8")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    formatted = run("gofmt", "-d", "main.go")
    assert formatted.stdout + formatted.stderr == ""
    printed = json.loads(run("go", "run", "main.go").stdout)
    assert sorted(value for [value] in printed.values()) == sorted(texts)

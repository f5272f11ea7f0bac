"""However an expression is broken into lines, gofmt leaves it as it is."""

import random

import pytest

from oban2ojs.emit.go import layout, values
from oban2ojs.emit.go import syntax as go
from tests.support.projects import need, run


def random_expression(rng, depth):
    def some(least=0, most=4):
        return [random_expression(rng, depth - 1) for _ in range(rng.randint(least, most))]

    def name():
        return go.Name(rng.choice("abé") * rng.choice((1, 4, 12, 45)))

    match rng.randrange(10) if depth else 0:
        case 0:
            return rng.choice((name(), values.string("line\n"), values.scalar(-1)))
        case 1:
            return go.Call(name(), some())
        case 2:
            leading = some(0, 1)
            return go.Call(name(), leading + some(1, 2) * 2, pairs_from=len(leading))
        case 3:
            return go.Call(go.Postfix(go.Call(name(), some(0, 2)), ".Method"), some(0, 2))
        case 4:
            return values.concatenation([go.Call(name(), some(0, 2)) for _ in some(2)])
        case 5:
            return go.Binary(rng.choice(("&&", "||", "==")), *some(2, 2))
        case 6:
            return go.Not(go.Call(name(), some(1, 1)))
        case 7:
            return go.Composite(go.LIST, some(0, 3) or [values.scalar(10**9)] * rng.randrange(30))
        case 8:
            return go.Call(name(), [go.Composite("ex.Ok", some(1, 1), [go.Name("Value")])])
    return go.Call(name(), [go.Func([go.Variable("x")], go.ANY, random_block(rng, depth - 1))])


def random_block(rng, depth):
    def value():
        return random_expression(rng, depth)

    x = go.Variable("x")
    result = go.Simple("return", value())
    first = rng.choice(
        (
            lambda: go.Define([x], value()),
            lambda: go.Assign([x, x], [value(), value()]),
            lambda: go.If(value(), [result], [go.If(value(), [])], go.Define([x, x], value())),
            lambda: go.Switch(None, [go.Case([value()], [result]), go.Case([], [])]),
            lambda: go.For([go.Comment("a"), go.Comment("")], [x], value()),
        )
    )
    return [first(), result] if rng.random() < 0.6 else [result]


@pytest.mark.toolchain
def test_random_functions_are_already_formatted():
    need("gofmt")
    rng = random.Random(8)
    functions = (
        layout.function(f"f{number}", go.Func([], go.ANY, random_block(rng, rng.randint(1, 4))))
        for number in range(1000)
    )
    text = "\n\n".join(["package p", *functions]) + "\n"
    done = run("gofmt", "-d", stdin=text, check=False)
    assert (done.stdout + done.stderr)[:3000] == ""


def test_long_text_is_split_without_loss():
    rng = random.Random(2)
    for _ in range(300):
        text = "".join(rng.choices(("word", " ", "  ", "\n", "x" * 90), (9, 9, 1, 1, 0.2), k=80))
        inside = (piece.text[1:-1].replace("\\n", "\n") for piece in values.pieces(text))
        assert "".join(inside) == text

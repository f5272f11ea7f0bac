from dataclasses import fields

import pytest

from oban2ojs.model import terms as t
from tests.reading.apps import index_of, parse


def shape(part):
    """A term as a short text, with empty fields left out."""
    if isinstance(part, t.Atom | t.Var):
        return (":" if isinstance(part, t.Atom) else "") + part.name
    if isinstance(part, t.Number):
        return repr(part.value)
    if isinstance(part, t.Term):
        values = [getattr(part, field.name) for field in fields(part) if field.name != "at"]
        shown = [shape(one) for one in values if one and one is not True]
        return f"{type(part).__name__}({' '.join(shown)})"
    if isinstance(part, tuple):
        return f"[{' '.join(map(shape, part))}]"
    if hasattr(part, "items"):
        return " ".join(f"{name}={shape(block)}" for name, block in part.items())
    return str(part)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("a |> f(1) |> M.g", "Call(Alias(M) g [Call(f [a 1])])"),
        ("a |> f.(1)", "Apply(f [a 1])"),
        ("a |> case do b -> c end", "Call(case [a] do=Clauses([Clause([b] Block([c]))]))"),
        ("a |> 1", "Invalid()"),
        ("if a, do: b, else: c", "Call(if [a] do=b else=c)"),
        ("f(a, do: b)", "Call(f [a List([Tuple([:do b])])])"),
        ("for a <- b, into: c, do: a", "Call(for [Binary(<- a b) List([Tuple([:into c])])] do=a)"),
        (
            "try do a rescue e -> b after c end",
            "Call(try do=Block([a]) rescue=Clauses([Clause([e] Block([b]))]) after=Block([c]))",
        ),
        ("fn a, b when c -> d end", "Fn([Clause([a b] c Block([d]))])"),
        ("fn (a when c) -> d end", "Fn([Clause([a] c Block([d]))])"),
        ("fn -> 1 end", "Fn([Clause(Block([1]))])"),
        ("[a, b | c]", "List([a b] c)"),
        ('[a, "b c": 1]', "List([a Tuple([:b c 1])])"),
        ("%M{a | :b => 1, c: 2}", "Map([[:b 1] [:c 2]] Alias(M) a)"),
        ("<<a::8, b>>", "Bitstring([Binary(:: a 8) b])"),
        ("1..9//2", "Range(1 9 2)"),
        ("&(&1 + &2)", "Capture(Binary(+ CaptureArg(1) CaptureArg(2)))"),
        ("&M.f/2", "FunctionRef(Alias(M) f 2)"),
        ("&+/2", "FunctionRef(+ 2)"),
        ("&(&1.total / 2)", "Capture(Binary(/ Call(CaptureArg(1) total) 2))"),
        ("not a in b", "Unary(not Binary(in a b))"),
        ("(not a) in b", "Binary(in Unary(not a) b)"),
        ("a[:b]", "Access(a :b)"),
        ("@a 1", "Attribute(a 1)"),
        ("__MODULE__.B", "Alias(B __MODULE__)"),
        ("-1_000", "-1000"),
        ("?\\n", "10"),
        ('"a#{b}"', "String([a b])"),
        (':"a#{b}"', "InterpolatedAtom([a b])"),
        (r"~r/a\/\d/i", r"Sigil(r [a/\d] i)"),
        ("f(a, # why\n b)", "Call(f [a b])"),
    ],
)
def test_syntax_becomes_terms(code, expected):
    assert shape(parse(code)) == expected


def test_a_piped_call_has_its_own_line_and_covers_the_pipe():
    index = index_of("a\n|> f()\n|> g(\n1)")
    call = index.parsed("lib/app.ex").body.body[0]
    assert (index.span(call).line, index.span(call).end_line) == (3, 4)
    assert index.text(call).startswith("a\n")


LIKE_OPERATORS = ["order", "invalid?(b)", "android", "whenever", "notin"]


@pytest.mark.parametrize("head", ["(b or c) and d", "(b = c)", "-1", "+b", "[b]", *LIKE_OPERATORS])
@pytest.mark.parametrize("last", ["x = M.f(x) # why", ":ok\n", "a.b", "@a", "f(x)", "{:a, x}\n"])
def test_a_clause_does_not_take_the_last_line_of_the_one_before(last, head):
    case = parse(f"case x do\n a ->\n  log(1)\n  {last}\n {head} ->\n  2\nend")
    first, second = case.blocks["do"].clauses
    assert shape(first.body.body) == shape((parse("log(1)"), parse(last)))
    assert shape(second.patterns) == shape((parse(head),))


@pytest.mark.parametrize("operator", ["+", "in", "=", "|>"])
def test_an_expression_goes_on_after_an_operator_that_ends_a_line(operator):
    for rest in ("(b)", "[b]", "-b"):
        assert shape(parse(f"a {operator}\n {rest}")) == shape(parse(f"a {operator} {rest}"))


@pytest.mark.parametrize("delimiters", ["()", "[]", "{}", "<>", '""', "''", "//", "||"])
def test_a_raw_sigil_may_end_in_two_backslashes(delimiters):
    opening, closing = delimiters
    found = parse(f"[~S{opening}a\\\\{closing}, b] # {closing}]")
    assert shape(found) == "List([Sigil(S [a\\\\]) b])"


def test_text_that_only_looks_like_such_a_sigil_is_left_alone():
    found = parse('# ~S"\ndef f(a \\\\"x"), do: a')
    assert shape(found.args[0]) == "Call(f [Binary(\\\\ a String([x]))])"


def test_comments_are_found_by_position():
    index = index_of('# one\nf("#{a} # no") # two\r\n')
    comments = index.comments("lib/app.ex", 0, 99)
    assert [(one.text, one.trailing, one.at.line) for one in comments] == [
        (" one", False, 1),
        (" two", True, 2),
    ]

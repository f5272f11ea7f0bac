import json

import pytest

from oban2ojs.elixir import values as v
from tests.reading.apps import fold
from tests.support.projects import need, run

# Elixir itself is asked whether each of these was folded rightly.
CONSTANTS = [
    *("0x1F + 0b11 + 0o7 + 007", "div(-7, 2)", "rem(-7, 2)", "Integer.mod(-7, 2)", "7 / 2"),
    *("round(2.5) + round(-2.5) + round(0.49999999999999994)", "2 ** 10", "2 ** -1", "trunc(-1.9)"),
    *("trunc(:math.pow(3, 4))", "min(1, 2.0)", ":timer.hms(1, 2, 3)", "-(1 + 2)", "?a + ?\\s"),
    *("1 == 1.0", "1 === 1.0", "true == 1", "nil || 0", "0 && :a", "!nil", "3 in 1..5//2"),
    *(":a not in [:b]", "is_atom(nil)", "is_integer(true)", "match?({:a, x} when x > 1, {:a, 2})"),
    r'"a\tb\x41\u00e9\u{1F600}\"\#{x}\s\q"',
    '"a\\\nb"',
    '"""\n  a\n    b\\\n  #{1}\n\n  "c"\n  """',
    '~S"""\n  a\\n#{b}\n  """',
    *(
        r"~S(a\)b\\)",
        r"~s(a\)\n)",
        "~w(a b#{1}  c)a",
        "'ab'",
        ':"a b"',
        '"#{:a}#{nil}#{1.5}#{A.B}"',
    ),
    *("inspect(A.B)", "Module.concat([A, B])", 'Module.concat(A, "B")', "<<97, 98>>"),
    *("Keyword.merge([a: 1, b: 2], a: 3)", "Keyword.put([a: 1, b: 2], :b, 3)", "[a: 1][:b]"),
    *("Keyword.get([a: 1, a: 2], :a)", "Keyword.pop([a: 1, b: 2], :a)", "Keyword.fetch([], :a)"),
    *("Keyword.split([a: 1, b: 2], [:b])", "Keyword.put_new([a: 1], :b, 2)", "Keyword.keys(a: 1)"),
    *("Keyword.put_new([b: 0, a: 1], :a, 2)", "Keyword.update([b: 0, a: 1], :a, 0, &(&1 + 1))"),
    *("Keyword.update([b: 0], :a, 5, &(&1 + 1))", "Keyword.new([a: 1, a: 2])"),
    *("Keyword.merge([a: 1, b: 1], [a: 2], fn _, x, y -> x + y end)",),
    *("Map.merge(%{a: 1}, %{b: 2})", "%{%{a: 1} | a: 2}", "Map.take(%{a: 1, b: 2}, [:a])"),
    *("Map.new([1], &{&1, &1})", "%{a: %{b: 1}}.a.b", "put_in([a: [b: 1]], [:a, :b], 2)"),
    *("update_in([{:a, 1}], [Access.all(), Access.elem(1)], &(&1 + 1))", "[1, 2, 1] -- [1]"),
    *("Enum.map(1..3, &(&1 * 2))", "Enum.reject([1, nil], &is_nil/1)", "Enum.uniq([1, 1.0, 1])"),
    *("Enum.reduce([1, 2], 0, &+/2)", "List.flatten([1, [2, [3]]], [4])", "Enum.at([1, 2], -1)"),
    *("Enum.flat_map([1, 2], &[&1, &1])", "Enum.with_index([:a], 1)", 'Enum.join([1, :a], "-")'),
    *("for a <- 1..2, b <- [3, 4], a != 2, do: {a, b}", "for {:a, x} <- [a: 1, b: 2], do: x"),
    *("for a <- [1], into: %{}, do: {a, a}", "for a <- 1..3, reduce: 0 do n -> n + a end"),
    *("(x = 1; x = x + 1; {y, ^x} = {5, 2}; x + y)", "(x = 1; if true, do: (x = 2; x); x)"),
    *('case "ab" do "a" <> r -> r end', "case [1, 2] do [] -> 0; [h | t] -> {h, t} end"),
    *("case {1, 2} do {x, x} -> :same; _ -> :other end", "unless nil, do: 1"),
    *("cond do 1 > 2 -> :a; true -> :b end", "with {:ok, x} <- :no do x else :no -> 0 end"),
    *("then(1, fn x when x > 1 -> :big; _ -> :small end)", "apply(Enum, :reverse, [[1, 2]])"),
    *(
        'Macro.underscore("HTTPSendMail2Job")',
        "Macro.underscore(A.BigOne)",
        'String.split("a,b", ",")',
    ),
    *('Path.join(["a", "/b"])', "Bitwise.bsl(1, 4)", "Enum.empty?([])", "Enum.each([1], & &1)"),
    *("Keyword.validate!([a: 1], [:a, b: 2])[:b]", "Keyword.get_lazy([], :a, fn -> 1 end)"),
    *(
        "Keyword.put_new_lazy([], :a, fn -> 1 end)",
        "Keyword.reject([a: nil], &is_nil(elem(&1, 1)))",
    ),
    *('String.to_integer("-12")', 'String.replace("a_b", "_", "-")', "length([1 | [2]])"),
]


def spelt(value):
    match value:
        case None | bool():
            return {None: "nil", True: "true", False: "false"}[value]
        case v.Atom(name):
            return f"String.to_atom({spelt(name)})"
        case str():
            return f"<<{', '.join(map(str, value.encode()))}>>"
        case list() | tuple():
            inner = ", ".join(map(spelt, value))
            return f"[{inner}]" if isinstance(value, list) else f"{{{inner}}}"
        case dict():
            return f"Map.new({spelt(list(value.items()))})"
    return json.dumps(value)


@pytest.mark.parametrize("code", CONSTANTS)
def test_constants_are_known(code):
    assert v.is_known(fold(code))


@pytest.mark.toolchain
def test_elixir_agrees_with_each_folded_value(tmp_path):
    need("elixir")
    checks = [
        f"elem(Code.eval_string({spelt(code)}), 0) === {spelt(fold(code))} or IO.puts({number})"
        for number, code in enumerate(CONSTANTS)
    ]
    (tmp_path / "check.exs").write_text("\n".join([*checks, 'IO.puts("done")']))
    *wrong, last = run("elixir", tmp_path / "check.exs").stdout.split()
    assert (last, [CONSTANTS[int(number)] for number in wrong]) == ("done", [])


def test_to_timeout_gives_milliseconds():
    assert fold("to_timeout(minute: 1, second: 30)") == 90_000


@pytest.mark.parametrize(
    "code",
    [
        'System.get_env("A", "default")',
        "if x, do: 1, else: 2",
        "x || 5",
        "length(if x, do: [1, 1], else: [1])",
        "hd(if x, do: [1, 2], else: [2, 1])",
        "Keyword.get(x ++ [a: 1], :a)",
        "Keyword.get(Keyword.merge([a: 1], x), :a)",
        "Map.get(Map.merge(%{a: 1}, x), :a)",
        "length(Enum.filter([1, 2], x))",
        "Enum.reduce(x, 0, fn _, n -> n + 1 end)",
        "case x do %{a: 1} -> 1; _ -> 2 end",
        "with {:ok, _} <- x, do: 1",
        "try do f() rescue _ -> 1 end",
        '"a" + "b"',
        "true + 1",
        "1 / 0",
        "9 ** 9 ** 9 ** 9",
        'String.duplicate("ab", 10 ** 12)',
        "Enum.to_list(1..10_000_000_000)",
        "(f = fn g -> g.(g) end; f.(f))",
        "for a <- 1..999, b <- 1..999, c <- 1..999, do: a + b + c",
        "Enum.reduce(1..99, [1], fn _, a -> [a, a] end)",
        "Enum.reduce(1..99, [1], fn _, a -> a ++ a end)",
    ],
)
def test_what_the_source_does_not_decide_stays_unknown(code):
    assert not v.is_known(fold(code))


@pytest.mark.parametrize(
    "code",
    [
        "if x, do: 1, else: 1",
        "Keyword.get([a: 1] ++ x, :a)",
        "Keyword.get(Keyword.merge(x, a: 1), :a)",
        "Map.put(x, :a, 1).a",
        "case {x, :b} do {_, :a} -> 0; {_, :b} -> 1 end",
        'if x, do: 1, else: raise("no")',
    ],
)
def test_an_unknown_part_does_not_spoil_the_rest(code):
    assert fold(code) == 1

"""What the source shows that the library would refuse is a hole, and nothing else is."""

import random
from pathlib import Path

import pytest

from tests.bodies.translating import WORKER, performing, program
from tests.library.differential import compare
from tests.library.expansion import Case, expand_cases
from tests.support.projects import need

CALLS = Path(__file__).with_name("refused_calls.txt")
CHARACTERS = [*"aab.é-", r"\w", r"\s", r"\d", r"\W", "[ab]", "[^a]", r"[\w-]", "[[:alpha:]]", r"\n"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\z", r"\Z"]
RARE = [
    r"\h", r"\K", r"\R", r"\Qa\E", r"\p{Greek}", r"\p{Lu}", r"\pL", "[[:punct:]]", r"[\b]", r"\0",
    r"\1", r"\1", r"\2", r"\101", r"\g1", r"\k<n>", "(?P=n)", "(?i)", "(?s)", "(?1)", "(?#c)", " ",
    "a{,2}", r"\040", r"[^\055]",
]  # fmt: skip
OPENINGS = [*"(((", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?<n>", "(?i:", "(?(1)", "(?|"]
REPEATS = ["*", "+", "?", "{2}", "{1,2}", "{1,}", "*?", "+?", "??", "*+", "++", "?+"]


def random_regex(chance, depth=2):
    def item():
        kind = chance.random()
        if kind < 0.1:
            return chance.choice(ANCHORS)
        if kind < 0.18:
            return chance.choice(RARE)
        found = chance.choice(CHARACTERS)
        if kind < 0.45 and depth:
            found = f"{chance.choice(OPENINGS)}{random_regex(chance, depth - 1)})"
        return found + chance.choice(REPEATS) * (chance.random() < 0.35)

    branches = range(chance.choice((1, 1, 1, 2)))
    return "|".join("".join(item() for _ in range(chance.randint(1, 3))) for _ in branches)


def regex_calls(count, seed):
    chance = random.Random(seed)
    for _ in range(count):
        flags = chance.choice(("", "", "", "i", "u", "m", "s", "x", "iu", "U"))
        text = "".join(chance.choices([*"aaabbA1 é-", r"\n"], k=chance.randrange(9)))
        yield f'Regex.scan(Regex.compile!(~S/{random_regex(chance)}/, "{flags}"), "{text}")'


def disagreements(sources, folder):
    """The calls that are judged or answered wrongly, and how many of them all were refused."""
    wrong, refused = [], 0
    for found in compare([Case(source, source, True) for source in sources], folder):
        if found.elixir[0].startswith("!"):
            continue
        is_hole = bool(performing(found.case.source).workers[WORKER].holes)
        refused += is_hole
        if is_hole != any(answer.startswith("not ported") for answer in found.answers.values()):
            wrong.append(f"{found.case.source}: hole {is_hole}, {found.answers}")
        elif not is_hole:
            wrong += found.differences()
    return wrong, refused


@pytest.mark.toolchain
def test_the_verdict_on_the_source_is_that_of_both_libraries(tmp_path):
    need("elixir", "go")
    sources = [case.source for case in expand_cases(50, 0, [CALLS])]
    sources += regex_calls(400, seed=0)
    wrong, refused = disagreements(sources, tmp_path)
    assert wrong == []
    assert 100 < refused < len(sources) - 200


MONEY = """
    defmodule Shop.Money do
      defstruct [:cents]
    end
    defimpl Jason.Encoder, for: Shop.Money do
    end
"""


@pytest.mark.parametrize(
    ("body", "what"),
    [
        ("@id ~r/\\h+/\ndef perform(j), do: j.args =~ @id", "\\h"),
        ("def perform(j), do: j.args =~ ~r/#{j.id}\\K/", "\\K"),
        ('@part "(?<=a+)"\ndef perform(j), do: j.args =~ ~r/#{@part}b/', "look-behind"),
        ("@opts [structs: false]\ndef perform(j), do: inspect(j, [limit: 1] ++ @opts)", ":structs"),
        (
            "def perform(j) do\nkind = if j.id, do: :md4, else: :md5\n:crypto.hash(kind, j)\nend",
            "md4",
        ),
        ("def perform(j), do: sum(j)\ndefp sum(j, by \\\\ :md4), do: :crypto.hash(by, j)", "md4"),
        ("def perform(j), do: Jason.encode!(j, opts())\ndefp opts, do: [escape: :html]", ":escape"),
        ("def perform(j), do: Jason.decode!(j, keys: &String.to_atom/1)", "keys"),
        ('def perform(j), do: [j | "\\n"]', "improper"),
        ('def perform(_), do: Decimal.new("NaN")', "NaN"),
        ("def perform(j), do: File.stream!(j, [:compressed], 1)", ":compressed"),
        (
            "def perform(j), do: by(j, Decimal)\ndefp by(j, sorter), do: Enum.sort(j, sorter)",
            "compare",
        ),
        ('def perform(_), do: "#{%Shop.Money{cents: 1}}"', "String.Chars"),
        (
            'def perform(j), do: show(j.args)\ndefp show(%Shop.Money{} = m), do: "#{m}"',
            "String.Chars",
        ),
        ("def perform(_), do: for(x <- %Shop.Money{}, do: x)", "Enumerable"),
        ("def perform(j), do: Enum.into(j, %Shop.Money{})", "Collectable"),
        ("def perform(_), do: Jason.encode!(%{sum: [%Shop.Money{}]})", "Jason.Encoder"),
        ("def perform(_), do: name(Shop.Money)\ndefp name(kind), do: kind.name", "Shop.Money.name"),
    ],
)
def test_a_refusal_is_found_wherever_its_cause_is_written(body, what):
    [hole] = program(body, others=MONEY).workers[WORKER].holes
    assert what in hole.what


@pytest.mark.parametrize(
    "body",
    [
        "def perform(j), do: :crypto.hash(j.args.kind, j)",
        "def perform(j), do: j.args =~ ~r/(#{j.id}/",
        "def perform(j), do: [show(%Shop.Money{}), show(j.id)]\n"
        'defp show(%Shop.Money{cents: cents}), do: cents\ndefp show(other), do: "#{other}"',
        "def perform(j), do: [struct(URI, j.args), %Duration{hour: 1}]",
    ],
)
def test_what_may_well_work_is_no_hole(body):
    translated = program(body, others=MONEY).workers[WORKER]
    assert (translated.holes, translated.ports) == ((), ())

"""The values that cases are filled with, as Elixir source: edge values, and random ones."""

import struct

from oban2ojs.stdlib.timex_formats import DIRECTIVES


def _pool(text):
    return [value.strip() for line in text.strip().splitlines() for value in line.split(" | ")]


def _texts(text):
    return [f'"{value}"' for value in _pool(text)] + ['""']


_INTEGERS = _pool("""
    0 | 1 | (-1) | 2 | 7 | (-7) | 10 | 255 | 1000 | 134217728 | (-134217729) | 2147483648
    9007199254740993 | 9223372036854775807 | (-9223372036854775808) | 123456789012345678901234567890
""")
_FLOATS = _pool("""
    0.0 | (0.0 * -1) | 1.0 | (-1.0) | 0.5 | (-0.5) | 1.5 | 2.5 | (-2.5) | 0.1 | 2.675 | 5.5675
    1.005 | 12.52 | 100.0
    1000.0 | 1200.0 | 1.0e5 | 0.001 | 0.0001 | 0.00012 | 1.0e15 | 1.0e16 | 1.0e20 | 1.0e308
    5.0e-324
    0.49999999999999994 | 9007199254740992.0 | 123456789.125 | (-0.004)
""")
_DATES = _pool("""
    ~D[2024-02-29] | ~D[2023-01-31] | ~D[2023-12-31] | ~D[2000-03-01] | ~D[1900-02-28]
    ~D[1969-12-31]
    ~D[2024-06-09] | ~D[0000-01-01] | ~D[-0001-12-31]
""")
_NAIVES = _pool("""
    2024-02-29 23:59:59 | 2024-03-01 00:00:00.000 | 2024-03-01 00:00:00.000001
    2024-01-31 12:30:45.5
    1969-12-31 23:59:59.999999 | 1970-01-01 00:00:00 | 2030-10-05 07:08:09.120000
""")
_LISTS = _pool("""
    [] | [1] | [3, 1, 2] | [1, 1.0, true, 1] | [2, 2, 1, 1, 2] | [nil, false, 0, ""]
    [:ok, :error, 5]
    ["b", "a", "B", "é"] | [[2], [], [1, [3]]] | [1, 2, 3, 4, 5, 6, 7] | [a: 1, ok: 2, a: 3]
""")
_MAPS = _pool("""
    %{} | %{a: 1} | %{"b" => 2, "a" => nil} | %{ok: 1, error: false, b: %{a: 2}}
    %{1 => :i, 1.0 => :f, true => :t, 2 => :j, 0.5 => :h}
    %{[1] => 1, %{} => 2, {1, 2} => 3, nil => 4, "a" => 5}
""")
_TEXTS = _texts(r"""
    a | hello world | \s\sa b\t\n | a,b,,c, | ,a | aaa | abab | Hello WORLD | héllo | e\u0301a
    ß | ΑΣ σας
    İı | ǆ ﬁn | 👩‍👩‍👧🇫🇷🇩🇪👍🏽 | 각각 | a\r\nb\n | \u00A0a\u00A0b\u2003c\u0085 | \x1Ca\x1F
    a\"\\\#{b}
    \0\a\e\d | क्षि\u0600a | 100% a+b&c=d/é | \uFEFFa
""")
EDGES = {
    "integer": _INTEGERS,
    "float": _FLOATS,
    "number": _INTEGERS + _FLOATS,
    "index": _pool("0 | 1 | 2 | 3 | 7 | 50 | (-1) | (-2) | (-3) | (-7) | (-50)"),
    "count": _pool("0 | 1 | 2 | 3 | 10 | (-1)"),
    "range": _pool("""
        (0..0) | (1..2) | (1..50) | (0..-1) | (1..-2) | (-3..-1) | (-50..1) | (2..1) | (5..1//1)
        (0..9//2) | (-1..-3) | (1..-1//1) | (9..0//-3) | (0..-50//1)
    """),
    "list": _LISTS,
    "numbers": _pool(
        "[] | [5] | [3, 1, 2] | [1, 2.5, -4] | [2, 2, 1, 4, 6, 3] | (1..7) | [0.1, 0.2, 0.3]"
    ),
    "items": _LISTS + _MAPS[:5] + _pool("(1..5) | (3..1) | (1..0//1) | MapSet.new([2, 1, :a])"),
    "rows": _pool("""
        [] | [{1, :a}] | [{2, :a}, {1, :b}, {2, :c}, {1.0, :d}, {3, :e}, {1, :f}, {3, :g}]
        %{1 => 1, 2 => 1, 3 => 0, 4 => 1}
    """),
    "map": _MAPS,
    "key": _pool(':a | :b | :ok | "a" | 1 | 1.0 | true | nil | [1] | %{} | {1, 2}'),
    "keyword": _pool("[] | [a: 1] | [b: nil, a: 2] | [a: 1, ok: 2, a: 3] | [error: 1, b: 2, c: 3]"),
    "name": _pool(":a | :b | :ok | :z"),
    "set": [
        f"MapSet.new({items})" for items in _pool("[] | [1] | [1, 2, 3] | [1.0, true, [1], 3]")
    ],
    "tuple": _pool("{} | {:ok} | {:ok, 1} | {1, :error} | {:error, 2, 3}"),
    "text": _TEXTS,
    "binary": _TEXTS + _pool("<<255>> | <<97, 195>> | <<0, 1, 2, 250, 251, 252, 253, 254>>"),
    "part": _texts(r"a | , | ab | l | é | \s | aa"),
    "numeral": _texts(r"""
        0 | 42 | -17 | +5 | 007 | 12abc | abc | \s1 | 1\s | 1_000 | 1.5 | -0.5e3x | 1e3 | 1.e3
        .5 | 1,5 | ff
        1.0e | 1.0E+2 | 1.0e999 | - | ٣ | 99999999999999999999999 | 1.5\n | 0x1F
    """),
    "date": _DATES,
    "time": [f"~T[{value[11:]}]" for value in _NAIVES],
    "naive": [f"~N[{value}]" for value in _NAIVES],
    "datetime": [f"~U[{value}Z]" for value in _NAIVES],
    "paris": _pool("""
        ~N[2024-01-15 23:30:00] | ~N[2024-03-31 00:59:59.999999] | ~N[2024-03-31 01:00:00]
        ~N[2024-03-31 02:30:00.5] | ~N[2024-07-01 12:00:00] | ~N[2024-10-27 00:30:00]
        ~N[2024-10-27 02:00:00] | ~N[2024-10-27 03:00:00]
    """),
    "span": _pool("""
        [] | [month: 1] | [year: -1, week: 2, day: 3] | [hour: 25, minute: -1, second: 2]
        [second: 1, microsecond: {-1500, 4}] | [microsecond: {-250000, 2}] | [microsecond: {0, 3}]
        [month: 13, second: 0] | [second: -2, microsecond: {0, 3}] | [microsecond: {7, 0}]
    """),
    "period": _texts("""
        P1Y2M3W4DT5H6M7S | -P1DT-0.5S | +PT1,1234567S | P-1M | P | PT | P1D1Y | PT1S1M | P1.5D | 1D
        PT1.S | P1DT | PT1.5M
    """),
    "bytes": _pool("""
        "" | "aé€😀b" | <<97, 255, 128, 98>> | <<226, 130>> | <<240, 159, 152, 97>> | <<224, 128>>
        <<237, 160, 128>> | <<195, 169, 169>> | <<244, 144, 128, 128>> | <<239, 191, 189>>
    """),
    "json": _texts(r"""
        { | [1, | [1,] | [1 t] | tru | truX | truXY | fals | nul] | - | -x | 1. | 1.x | 1e | 01
        1 x | 1e999 | [1.5E999] | {1} | {\"a\" 1} | {\"a\":1,} | \"a | \"\n\" | \"\\x\" | \"\\
        \"\\u12 | \"\\u12xy\" | \"\\udc00\" | \"\\ud800\" | \"\\ud800abcdefg\" | \"\\ud800\\u0041\"
        \"\xFF\" | \"\xE2\x82\" | \"\xE2 | {\"a\":[-0,1e2],\"a\":2} | \"\\ud83d\\ude00\"\s
    """),
    "unit": _pool(
        ":second | :millisecond | :microsecond | :nanosecond | :minute | :hour | :day | 100"
    ),
    "precision": _pool(":second | :millisecond | :microsecond"),
    "amount": _pool("0 | 1 | (-1) | 59 | 1500 | (-1500) | 86400 | 100001"),
    "iso": _texts(r"""
        2024-02-29 | 2023-02-29 | 2024-13-01 | 2024-1-1 | 20240229 | -0001-01-01 | +2024-01-01
        2024-02-29\n
        10:20:30 | T10:20:30 | 24:00:00 | 23:59:60 | 10:20 | 10:20:30.5Z | 10:20:30,1234567
        10:20:30. | 10:20:30+01:00
        2024-02-29T10:20:30 | 2024-02-29 10:20:30Z | 2024-02-29T10:20:30.120+02:30
        2024-02-29t10:20:30z
        2024-01-01T00:20:30+0100 | 2024-12-31T23:20:30-05 | 2024-02-29T10:20:30-00:00
        2024-02-29T10:20:30+24:00
        2024-02-30T25:20:30Z | 2024-02-29T25:20:30 | 2024-02-29T10:20:30.123456789Z
        2024-02-29T10:20:30-0000
    """),
    "path": _texts("""
        a | / | /a | a/ | a/b | /a/b/ | a//b | //a// | . | .. | ./a | a/./b/../c | a.txt
        a/b.tar.gz | .env
        a/.env | a.b/c | a. | a.txt/ | ..a
    """),
    "url": _texts(r"""
        https://example.com | HTTP://u:p@Example.com:8080/a/b?x=1&y=%20#top
        http://example.com:80/a/b/
        /a/b?q | c/d | ../e | ./f?x | ?z=1 | #f | //host/p | mailto:a@b.c | file:///tmp/x
        http://[::1]:4000/
        http://example.com/a b | http://example.com/é | a b | http://example.com/?#
    """),
    "regex": _pool(r"""
        ~r/a/ | ~r/\s+/ | ~r/\w+/ | ~r/\w+/u | ~r/\W/u | ~r/[^a-z]/ | ~r/[^a-z]/u | ~r/(a)|(b)/
        ~r/(a)?(b)/
        ~r/^h/i | ~r/É/iu | ~r/,/ | ~r/a*/ | ~r// | ~r/./ | ~r/./s | ~r/\d{1,2}/ | ~r/[\w-]+\z/
        ~r/^./m
        ~r/(?<x>[ab])(?<rest>.+)?/ | ~r/\p{Mn}/u | ~r/[[:alpha:],]+/u | ~r/a b # c/x
        ~r/\x41|\e/ | ~r/[^\S\n]/u | ~r/\bw/ | ~r/\b/u | ~r/\B./ | ~r/.$/ | ~r/$/ | ~r/^/m | ~r/b$/m
        ~r/a(?=b)/ | ~r/(?<!a)b/ | ~r/(a)\1/ | ~r/a*?/ | ~r/a++/ | ~r/(?i)H/ | ~r/(a|ab)(c|bab)?/
    """),
    "hard_regex": _pool(r"~r/a{,2}/ | ~r/\h/ | ~r/a/U | ~r/.\Z/s | ~r/\p{Greek}/u"),
}
_DECIMALS = _pool("""
    0 | -0.00 | 0e3 | 1 | -1.0 | 2.5 | 3 | 7 | 100 | 1e2 | 0.125 | -19.99 | 1.5e-10 | 1e40 | -1e-40
    9999999999999999999999999999 | 0.99999999999999999999999999995
    1234567890123456789012345678901234
""")
EDGES |= {
    "decimal": [f'Decimal.new("{text}")' for text in _DECIMALS],
    "decimal_text": EDGES["numeral"]
    + _texts("""
        1. | . | -.5e+2 | 1e | 1e+ | 10eur | NaN | -nan1 | Inf | -INFINITY | info | information
        1e6144 | 1e6145 | 0.01e-6143 | 12345678901234567890123456789012345
        0.0000000000000000000000000000000000001
    """),
    "version": _texts("""
        1.0.0 | 1.0.0+b.1 | 1.10.0 | 1.9.12 | 1.0.0-rc.2 | 1.0.0-rc.10 | 1.0.0-rc | 1.0.0-1
        1.0.0-0a | 1.0.0-a-b+-.0 | 1.0 | 01.0.0 | 1.0.0-01 | 1.0.0- | 1.0.0-a..b | 1.0.0+ | v1.0.0
    """),
    "uuid": _pool("""
        "601d74e4-a8d3-4b6e-8365-eddb4c893327" | "601D74E4-A8D3-4B6E-8365-EDDB4C893327" | "" | nil
        "601d74e4a8d34b6e8365eddb4c893327" | "601d74e4-a8d3-4b6e-8365-eddb4c89332g" | 7
        "sixteen letters!" | "fourteen of éé" | <<255, 0::120>>
    """),
    "recipient": _pool("""
        "a@b.c" | "" | {"A", "a@b.c"} | {nil, "a@b.c"} | {"A", ""} | {:ok, "a@b.c"} | {"a"} | nil
        [] | ["a@b.c", {"B", "b@b.c"}] | [nil] | %{email: "a@b.c"}
    """),
    "moment": [*_DATES[:4], *EDGES["naive"][:4], *EDGES["datetime"][3:], "nil"],
    "shift": _pool("""
        [] | [days: 0] | [days: -45] | [weeks: 30] | [months: 1] | [months: -13] | [years: 1]
        [years: -4, months: 12] | [days: 1, months: 1, years: 1] | [hours: 0] | [hours: -25]
        [hours: 23, minutes: 90] | [days: 1, seconds: -1] | [milliseconds: 1500, microseconds: -1]
    """),
    "granularity": _pool("""
        :years | :year | :months | :weeks | :days | :day | :hours | :minutes | :seconds | :second
        :milliseconds | :microsecond
    """),
    "braces": [" é".join(f"{{{name}}}" for name in DIRECTIVES[False])],
    "percents": [" é".join(f"%{name}" for name in DIRECTIVES[True])],
}
EDGES["any"] = (
    _INTEGERS[:4]
    + _FLOATS[:4]
    + _LISTS
    + _MAPS
    + EDGES["tuple"]
    + _pool("""
        nil | true | false | :a | :"a b" | Shop.Order | "" | "a" | "é" | <<255>> | ~c"abc"
        (1..3) | ~D[2024-02-29]
        ~U[2024-03-01 00:00:00.000Z] | 123456789012345678901234567890
    """)
)

_LETTERS = [
    *"aabb,  l.AZ09_-%/",
    *_pool(r"\n | \r | \t | é | ß | Σ | ệ | Й | \u0301 | \u0323 | \u00A0"),
    *_pool(r"\u200D | 👩 | 🏽 | 🇫 | ᄀ | ᅡ | ᆨ | 가"),
]


def _integer(chance):
    return (
        f"({chance.choice((1, -1)) * chance.getrandbits(chance.choice((4, 16, 32, 63, 64, 80)))})"
    )


def _float(chance):
    value = round(chance.uniform(-1000, 1000), chance.randrange(5)) or 1.0
    if chance.random() < 0.3:
        value = struct.unpack(">d", chance.randrange(1 << 52, 2046 << 52).to_bytes(8))[0]
    return f"({value:.17e})"


def _text(chance):
    return '"' + "".join(chance.choices(_LETTERS, k=chance.randrange(9))) + '"'


def _term(chance, depth=2):
    def several():
        return [_term(chance, depth - 1) for _ in range(chance.randrange(4))]

    if depth == 0 or chance.random() < 0.5:
        return chance.choice((_integer, _float, _text, _edge, _edge))(chance)
    return chance.choice(
        (
            lambda: f"[{', '.join(several())}]",
            lambda: f"{{{', '.join(several())}}}",
            lambda: f"Map.new([{', '.join(f'{{{key}, 1}}' for key in several())}])",
        )
    )()


def _edge(chance):
    return chance.choice(EDGES["key"])


def _sequence(item):
    return lambda chance: f"[{', '.join(item(chance) for _ in range(chance.randrange(25)))}]"


def _day(chance):
    return f"{chance.randint(1890, 2110)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"


def _clock(chance):
    fraction = f".{chance.randrange(10**6):06}"[: chance.choice((0, 2, 4, 7))]
    return (
        f"{chance.randrange(24):02}:{chance.randrange(60):02}:{chance.randrange(60):02}{fraction}"
    )


def _joined(pieces, most):
    return lambda chance: f'"{"".join(chance.choices(pieces, k=chance.randrange(most)))}"'


def _decimal(chance):
    digits = chance.choices(chance.choice(("0123456789", "09", "05")), k=chance.randint(1, 34))
    digits = digits[: chance.choice((2, 5, 34))]
    exponent = chance.choice((0, -2, chance.randint(-8, 8), chance.randint(-40, 40)))
    return f'Decimal.new("{chance.choice("+-")}{"".join(digits)}e{exponent}")'


def _moment(chance):
    return RANDOM[chance.choice(("date", "naive", "datetime"))](chance)


def _shift(chance):
    units = ("years", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds")
    chosen = chance.sample(units, chance.randint(1, 3))
    return f"[{', '.join(f'{unit}: {chance.randint(-60, 60)}' for unit in chosen)}]"


RANDOM = {
    "decimal": _decimal,
    "decimal_text": _joined([*"0019..e+-"], 7),
    "moment": _moment,
    "shift": _shift,
    "json": _joined([*"[]{}:,-.e019 tx", *_pool(r"\" | \" | \\ | \\u | d800 | true | \xC3")], 9),
    "period": _joined(["P", "P", "T", *_pool("1Y | -2M | 3W | 4D | 5H | 6S | 7.25S | - | 8")], 5),
    "bytes": _joined(
        _pool(r"a | é | 😀 | \x80 | \xBF | \xC3 | \xE2 | \xED | \xF0 | \x9F | \xFF"), 7
    ),
    "integer": _integer,
    "float": _float,
    "number": lambda chance: chance.choice((_integer, _float))(chance),
    "text": _text,
    "binary": _text,
    "any": _term,
    "list": _sequence(_edge),
    "items": _sequence(_edge),
    "numbers": _sequence(lambda chance: str(chance.randint(-5, 9))),
    "rows": _sequence(lambda chance: f"{{{chance.randrange(4)}, {chance.randrange(99)}}}"),
    "path": lambda chance: '"' + "".join(chance.choices("ab//..", k=chance.randrange(7))) + '"',
    "date": lambda chance: f"~D[{_day(chance)}]",
    "time": lambda chance: f"~T[{_clock(chance)}]",
    "naive": lambda chance: f"~N[{_day(chance)} {_clock(chance)}]",
    "datetime": lambda chance: f"~U[{_day(chance)} {_clock(chance)}Z]",
}

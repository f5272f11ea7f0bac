"""Changes Elixir a token or a subtree at a time, so that most results still parse."""

import random
import re
from functools import cache
from itertools import accumulate

import tree_sitter_elixir
from tree_sitter import Language, Parser, Query, QueryCursor

from oban2ojs.stdlib import library
from tests.fuzz.fragments import FORMS, MODULES, NAMES, NOISE, PATTERNS, TEXTS, VALUES
from tests.fuzz.seeds import all_seeds

_ELIXIR = Language(tree_sitter_elixir.language())
_PARSER = Parser(_ELIXIR)
_EXPRESSION = """[(identifier) (call) (atom) (integer) (float) (string) (boolean) (nil) (list) (map)
    (tuple) (sigil) (bitstring) (binary_operator) (unary_operator) (access_call) (alias)
    (anonymous_function)]"""
_PLACES = Query(
    _ELIXIR,
    f"""{_EXPRESSION} @expression (identifier) @name (alias) @module (string) @string
    (atom) @atom (keyword) @key (do_block (_) @statement) (body (_) @statement)
    (stab_clause left: (_) @head) (binary_operator left: (_) @head operator: ["=" "<-"])
    (call target: (identifier) @def (arguments . (_) @head) (#any-of? @def "def" "defp"))""",
)
# Without these a file holds no worker, and the printers never see it.
_FRAME = re.compile(rb"(defmodule|defp?|use|import|config|perform|process|Oban(\.Pro)?\.Worker)\b")
_TOKEN = re.compile(r'"[^"\n]*"|:?[\w.]+[?!]?(?::(?= ))?|\s+|.')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "#": "\\#", "\0": "\\0", "\r": "\\r", "\u202e": "\\u202e"}


class Tree:
    """A text, and the nodes in it that each kind of mutation can change."""

    def __init__(self, text):
        self.data = text.encode()
        self._nodes = QueryCursor(_PLACES).captures(_PARSER.parse(self.data).root_node)
        self._places = {}

    def places(self, kind):
        if kind not in self._places:
            self._places[kind] = sorted(node.byte_range for node in self._find(kind))
        return self._places[kind] or [(len(self.data), len(self.data))]

    def _find(self, kind):
        if kind not in ("expression", "pattern", "variable"):
            nodes = self._nodes.get(kind, [])
            return [node for node in nodes if kind == "statement" or not _FRAME.match(node.text)]
        # An expression in a pattern's place only makes a hole of the whole function.
        heads = [range(*head.byte_range) for head in self._nodes.get("head", [])]
        return [
            node
            for node in self._nodes.get("name" if kind == "variable" else "expression", [])
            if any(node.start_byte in head for head in heads) != (kind == "expression")
            and _stands_alone(node)
        ]

    def pick(self, kind, rng):
        start, end = rng.choice(self.places(kind))
        return self.data[start:end].decode()

    def edit(self, kind, rng, change):
        start, end = rng.choice(self.places(kind))
        before, old, after = self.data[:start], self.data[start:end], self.data[end:]
        return before.decode() + change(old.decode()) + after.decode()


def _stands_alone(node):
    if _FRAME.match(node.text):
        return False
    parent = node.parent
    is_callee = parent.type == "dot" or parent.child_by_field_name("target") == node
    return not is_callee and not (node.type == "alias" and node.start_point[1] == len("defmodule "))


_seed_tree = cache(Tree)


def _quoted(rng):
    text = "".join(rng.choices([*TEXTS, "a", "b"], k=rng.randint(1, 3)))
    return "".join(_ESCAPES.get(character, character) for character in text)


def _operand(tree, rng):
    roll = rng.random()
    if roll < 0.55:
        return tree.pick("variable", rng) or "x"
    return f'"{_quoted(rng)}"' if roll < 0.62 else rng.choice(VALUES).strip()


def _fill(form, old, tree, rng):
    first, *rest = form.strip().split("□")
    kept = rng.randrange(len(rest) or 1)
    filled = ((old if n == kept else _operand(tree, rng)) + text for n, text in enumerate(rest))
    return first + "".join(filled)


def replace_with_value(tree, rng):
    return tree.edit("expression", rng, lambda _: _operand(tree, rng))


def wrap_in_form(tree, rng):
    return tree.edit("expression", rng, lambda old: _fill(rng.choice(FORMS), old, tree, rng))


def wrap_in_pattern(tree, rng):
    return tree.edit("pattern", rng, lambda old: _fill(rng.choice(PATTERNS), old, tree, rng))


def wrap_in_library_call(tree, rng):
    function = rng.choice(_library_functions())
    form = f"{function.name}({', '.join('□' * rng.choice(function.arities))})"
    return tree.edit("expression", rng, lambda old: _fill(form, old, tree, rng))


@cache
def _library_functions():
    return [function for function in library.functions() if re.search(r"\.[a-z]", function.name)]


def graft(tree, rng):
    donor = rng.choice([tree, _seed_tree(rng.choice(all_seeds()))])
    kind = rng.choice(["expression", "expression", "pattern", "statement"])
    return tree.edit(kind, rng, lambda _: min((donor.pick(kind, rng) for _ in "ab"), key=len))


def repeat_or_drop_statement(tree, rng):
    return tree.edit("statement", rng, lambda old: rng.choice(["", f"{old}\n{old}"]))


def rename_everywhere(tree, rng):
    kind, names = rng.choice([("name", NAMES), ("variable", NAMES), ("module", MODULES)])
    old, new = tree.pick(kind, rng), rng.choice(names)
    return re.sub(rf"(?<!\w){re.escape(old or 'x')}(?![\w?!])", new, tree.data.decode())


def put_text(tree, rng):
    text = _quoted(rng) if rng.random() < 0.8 else rng.choice(NAMES)
    kind, new = rng.choice(
        [
            *[("string", f'"{text}"'), ("atom", f':"{text}"'), ("key", f'"{text}": ')] * 2,
            ("module", f':"Elixir.{text}"'),
            ("expression", f'"{text}"'),
            ("expression", f'"{text}#{{{_operand(tree, rng)}}}{_quoted(rng)}"'),
            ("expression", f'Other."{text}"(1)'),
            ("expression", f'{tree.pick("name", rng)}."{text}"'),
        ]
    )
    return tree.edit(kind, rng, lambda _: new)


def put_comment(tree, rng):
    text = "".join(rng.choices([*TEXTS, " "], k=rng.randint(1, 3))).replace("\n", "\n#")
    shapes = [("#", text, "\n□"), ("# ", text, "\n□"), ("□ # ", text, "\n")]
    shape = "".join(rng.choice([*shapes, ('@doc "', _quoted(rng), '"\n□')]))
    return tree.edit("statement", rng, lambda old: shape.replace("□", old))


def change_token(tree, rng):
    tokens = _TOKEN.findall(tree.data.decode()) or [""]
    place = rng.choice([place for place, token in enumerate(tokens) if token.strip()] or [0])
    value = rng.choice(VALUES).strip()
    choices = [value, f"{tokens[place]}, {value}", rng.choice(tokens), rng.choice(NOISE)]
    tokens[place] = rng.choice(choices)
    return "".join(tokens)


_WEIGHTS = {
    replace_with_value: 3,
    wrap_in_form: 7,
    wrap_in_pattern: 2,
    wrap_in_library_call: 2,
    graft: 3,
    repeat_or_drop_statement: 1,
    rename_everywhere: 3,
    put_text: 4,
    put_comment: 2,
    change_token: 2,
}


@cache
def _seed_odds():
    """Short seeds come up more often, so that each gets about the same time."""
    return list(accumulate(1 / max(len(text), 250) for text in all_seeds()))


def mutant(seed, number):
    """The same text for the same arguments. Its modules and its application end in `number`."""
    rng = random.Random(f"{seed}/{number}")
    (original,) = rng.choices(all_seeds(), cum_weights=_seed_odds())
    text, left = original, rng.randint(1, 4)
    while left > 0 or text == original:
        (change,) = rng.choices(list(_WEIGHTS), _WEIGHTS.values())
        text = change(_seed_tree(text) if text is original else Tree(text), rng)
        left -= 1
    for name in dict.fromkeys(re.findall(r"defmodule (?:\w+\.)*([A-Z]\w*)", original)):
        text = re.sub(rf"(?<!Oban\.)(?<!Oban\.Pro\.)\b{name}\b", f"{name}N{number}", text)
    return re.sub(r"(?m)^(config :\w+)", rf"\1_n{number}", text)

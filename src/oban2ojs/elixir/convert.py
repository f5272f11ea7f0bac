"""Turns tree-sitter's nodes into terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from sys import intern
from typing import TypeVar

from tree_sitter import Node

from oban2ojs.elixir import quoting
from oban2ojs.model import terms as t

_BLOCK_NAMES = frozenset({"do", "else", "rescue", "catch", "after"})
_TAKES_BLOCKS = frozenset(
    {"if", "unless", "case", "cond", "for", "with", "try", "receive", "quote"}
    | {"def", "defp", "defmacro", "defmacrop", "defmodule", "defimpl", "defprotocol"}
    | {"schema", "embedded_schema", "args_schema"}
)
DOCUMENTATION = frozenset(
    {"doc", "moduledoc", "typedoc", "spec", "type", "typep", "opaque", "callback", "macrocallback"}
)
_ESCAPING_SIGILS = frozenset("scw")
_NO_BLOCKS: Mapping[str, t.Term] = {}
_Made = TypeVar("_Made")


class LazyBlocks(Mapping[str, t.Term]):
    """A `do` block, built on first use: most of a project's code is never looked into."""

    __slots__ = ("_content",)

    def __init__(self, build: Callable[[], dict[str, t.Term]]) -> None:
        self._content: dict[str, t.Term] | Callable[[], dict[str, t.Term]] = build

    @property
    def _blocks(self) -> dict[str, t.Term]:
        if not isinstance(self._content, dict):
            self._content = self._content()
        return self._content

    def __getitem__(self, name: str) -> t.Term:
        return self._blocks[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def __bool__(self) -> bool:
        return True


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


class Converter:
    """Has one method for each kind of node, named after it."""

    def __init__(self, file: str, data: bytes, root: Callable[[bytes], Node]) -> None:
        self._file = file
        self._data = data
        self._root = root

    def term(self, node: Node) -> t.Term:
        return _METHODS.get(node.type, Converter._invalid)(self, node)

    def place(self, node: Node) -> t.Place:
        # The same as calling Place, at half the cost.
        fields = (self._file, node.start_byte, node.end_byte, node.start_point[0] + 1)
        return tuple.__new__(t.Place, fields)

    def _later(self, convert: Callable[[Node], _Made], node: Node) -> Callable[[], _Made]:
        """Notes only where the node is. The node itself would keep its whole tree in memory."""
        return partial(self._convert_at, convert, node.kind_id, node.start_byte, node.end_byte)

    def _convert_at(
        self, convert: Callable[[Node], _Made], kind: int, start: int, end: int
    ) -> _Made:
        node = self._root(self._data).descendant_for_byte_range(start, end)
        while node is not None and node.kind_id != kind:
            node = node.parent
        assert node is not None
        return convert(node)

    def _terms(self, node: Node) -> tuple[t.Term, ...]:
        return tuple([self.term(child) for child in node.named_children if not child.is_extra])

    def _text(self, node: Node) -> str:
        return intern(self._data[node.start_byte : node.end_byte].decode())

    def _invalid(self, node: Node) -> t.Term:
        return t.Invalid(at=self.place(node))

    def _identifier(self, node: Node) -> t.Term:
        return t.Var(self._text(node), at=self.place(node))

    def _operator_identifier(self, node: Node) -> t.Term:
        at = self.place(node)
        if self._text(node) == "..":
            return t.Range(t.Number(0, at=at), t.Number(-1, at=at), t.Number(1, at=at), at=at)
        return t.Var(self._text(node), at=at)

    def _alias(self, node: Node) -> t.Term:
        return t.Alias(intern("".join(self._text(node).split())), at=self.place(node))

    def _atom(self, node: Node) -> t.Term:
        return t.Atom(intern(self._text(node)[1:]), at=self.place(node))

    def _boolean(self, node: Node) -> t.Term:
        return t.Atom(self._text(node), at=self.place(node))

    _nil = _boolean

    def _keyword(self, node: Node) -> t.Term:
        return t.Atom(intern(self._text(node).rstrip()[:-1]), at=self.place(node))

    def _integer(self, node: Node) -> t.Term:
        digits = self._text(node)
        try:
            return t.Number(int(digits, 0 if digits[1:2].isalpha() else 10), at=self.place(node))
        except ValueError:  # More digits than Python will convert.
            return self._invalid(node)

    def _float(self, node: Node) -> t.Term:
        value = float(self._text(node))
        return (
            self._invalid(node) if value == float("inf") else t.Number(value, at=self.place(node))
        )

    def _char(self, node: Node) -> t.Term:
        raw = self._data[node.start_byte + 1 : node.end_byte]
        text = quoting.decode(quoting.unescape(raw)) or "\n"
        return t.Number(ord(text[0]), at=self.place(node))

    def _quoted(self, node: Node, sigil: str | None = None) -> tuple[str | t.Term, ...]:
        opening = node.child_by_field_name("quoted_start")
        closing = node.child_by_field_name("quoted_end")
        assert opening is not None and closing is not None
        chunks, interpolated, start = [], [], opening.end_byte
        for child in node.named_children:
            if child.type == "interpolation":
                chunks.append(self._data[start : child.start_byte])
                interpolated.append(self._block(child))
                start = child.end_byte
        delimiter = closing.type.encode()
        chunks.append(self._data[start : closing.end_byte - len(delimiter)])
        chunks = [chunk.replace(b"\r\n", b"\n") for chunk in chunks]
        if len(delimiter) == 3:
            chunks = quoting.dedent_heredoc(chunks)
        parts: list[str | t.Term] = []
        for position, chunk in enumerate(chunks):
            if sigil is None or sigil in _ESCAPING_SIGILS:
                text = quoting.unescape(chunk)
            else:
                text = quoting.unescape_delimiter(chunk, delimiter)
            if text:
                parts.append(quoting.decode(text))
            parts.extend(interpolated[position : position + 1])
        return tuple(parts)

    def _string(self, node: Node) -> t.Term:
        return t.String(self._quoted(node), at=self.place(node))

    def _charlist(self, node: Node) -> t.Term:
        return t.Charlist(self._quoted(node), at=self.place(node))

    def _quoted_atom(self, node: Node) -> t.Term:
        parts = self._quoted(node)
        texts = [part for part in parts if isinstance(part, str)]
        if len(texts) == len(parts):
            name = "".join(texts)
            return (
                t.Atom(name, at=self.place(node)) if quoting.is_text(name) else self._invalid(node)
            )
        return t.InterpolatedAtom(parts, at=self.place(node))

    _quoted_keyword = _quoted_atom

    def _sigil(self, node: Node) -> t.Term:
        children = node.named_children
        name = self._text(children[0])
        modifiers = self._text(children[-1]) if children[-1].type == "sigil_modifiers" else ""
        return t.Sigil(name, self._quoted(node, name), modifiers, at=self.place(node))

    def _pair(self, node: Node) -> t.Term:
        return t.Tuple(self._terms(node), at=self.place(node))

    _tuple = _pair

    def _keywords(self, node: Node) -> t.Term:
        return t.List(self._terms(node), at=self.place(node))

    def _bitstring(self, node: Node) -> t.Term:
        return t.Bitstring(self._terms(node), at=self.place(node))

    def _list(self, node: Node) -> t.Term:
        items: list[t.Term] = []
        for child in _parts(node):
            items.extend(self._terms(child) if child.type == "keywords" else [self.term(child)])
        if items and isinstance(last := items[-1], t.Binary) and last.operator == "|":
            return t.List((*items[:-1], last.left), last.right, at=self.place(node))
        return t.List(tuple(items), at=self.place(node))

    def _map(self, node: Node) -> t.Term:
        struct: t.Term | None = None
        base: t.Term | None = None
        entries: list[t.Term] = []
        for child in _parts(node):
            if child.type == "struct":
                struct = self._terms(child)[0]
            else:
                entries = list(self._terms(child))
        match entries:
            case [t.Binary("|", updated, first), *_]:
                base, entries[0] = updated, first
        pairs: list[tuple[t.Term, t.Term]] = []
        for entry in entries:
            for item in entry.items if isinstance(entry, t.List) else [entry]:
                match item:
                    case t.Binary("=>", key, value) | t.Tuple((key, value)):
                        pairs.append((key, value))
                    case _:
                        return self._invalid(node)
        return t.Map(tuple(pairs), struct, base, at=self.place(node))

    def _access_call(self, node: Node) -> t.Term:
        subject, key = self._terms(node)
        return t.Access(subject, key, at=self.place(node))

    def _unary_operator(self, node: Node) -> t.Term:
        operator, at = node.children[0].type, self.place(node)
        operand = _parts(node)[0]
        if operator == "@" and operand.type == "call" and len(parts := _parts(operand)) == 2:
            attribute, values = self._text(parts[0]), _parts(parts[1])
            if attribute in DOCUMENTATION and len(values) == 1:
                value: t.Term = t.Unread(
                    self._later(self.term, values[0]), at=self.place(values[0])
                )
                return t.Attribute(attribute, value, at=at)
        match operator, inner := self.term(operand):
            case "@", t.Var(name) | t.Call(None, name, ()):
                return t.Attribute(name, at=at)
            case "@", t.Call(None, name, (value,)):
                return t.Attribute(name, value, at=at)
            case "&", t.Number(int(position)):
                return t.CaptureArg(position, at=at)
            case "&", t.Binary("/", t.Var(name), t.Number(int(arity))):
                return t.FunctionRef(None, name, arity, at=at)
            case "&", t.Binary("/", t.Call(receiver, name, ()), t.Number(int(arity))) if (
                not re.search(r"&\d", self._text(operand))  # as in `&(&1.total / 2)`
            ):
                return t.FunctionRef(receiver, name, arity, at=at)
            case "&", _:
                return t.Capture(inner, at=at)
            case "-", t.Number(number):
                return t.Number(-number, at=at)
        return t.Unary(operator, inner, at=at)

    def _binary_operator(self, node: Node) -> t.Term:
        left, right = self._terms(node)
        operator = node.child_by_field_name("operator")
        assert operator is not None
        at = self.place(node)
        match operator.type, left:
            case "|>", _:
                return _pipe(left, right, at._replace(line=right.at.line))
            case "..", _:
                return t.Range(left, right, at=at)
            case "//", t.Range(first, last, None):
                return t.Range(first, last, right, at=at)
            case "in", t.Unary("not" | "!" as negation, subject) if left.at.start == at.start:
                # Elixir reads `not a in b` as `not (a in b)`.
                return t.Unary(negation, t.Binary("in", subject, right, at=at), at=at)
        return t.Binary(operator.type, left, right, at=at)

    def _dot(self, node: Node) -> t.Term:
        match self._terms(node):
            case (base, t.Alias(name)):
                return t.Alias(name, base, at=self.place(node))
            case (base, t.Tuple(items)):
                return t.Call(base, "{}", items, at=self.place(node))
        return self._invalid(node)

    def _call(self, node: Node) -> t.Term:
        target, *rest = _parts(node)
        at = self.place(node)
        do_block = rest.pop() if rest and rest[-1].type == "do_block" else None
        args = self._terms(rest[0]) if rest else ()
        receiver = None
        if target.type == "identifier":
            name = self._text(target)
        elif target.type == "dot":
            left, *right = _parts(target)
            receiver = self.term(left)
            if not right:
                return t.Apply(receiver, args, at=at)
            name = self._function_name(right[0])
        else:
            return t.Apply(self.term(target), args, at=at)
        blocks = _NO_BLOCKS
        if do_block is not None:
            blocks = LazyBlocks(self._later(self._blocks, do_block))
        elif receiver is None and name in _TAKES_BLOCKS:
            args, blocks = split_keyword_blocks(name, args)
        return t.Call(receiver, name, args, blocks, parens=bool(rest), at=at)

    def _function_name(self, node: Node) -> str:
        if node.type in ("string", "charlist"):
            return "".join(part for part in self._quoted(node) if isinstance(part, str))
        return self._text(node)

    def _blocks(self, node: Node) -> dict[str, t.Term]:
        children = _parts(node)
        sections = [child for child in children if child.type.endswith("_block")]
        # A section reaches to the next one, so that it takes in the comments that close it.
        ends = [section.start_byte for section in sections] + [node.end_byte]
        at = self.place(node)._replace(end=ends[0])
        blocks: dict[str, t.Term] = {}
        blocks["do"] = self._sequence(children[: len(children) - len(sections)], at)
        for section, end in zip(sections, ends[1:], strict=True):
            at = self.place(section)._replace(end=end)
            blocks[section.type.removesuffix("_block")] = self._sequence(_parts(section), at)
        return blocks

    def _sequence(self, nodes: list[Node], at: t.Place) -> t.Block | t.Clauses:
        if nodes and all(node.type == "stab_clause" for node in nodes):
            return t.Clauses(tuple([self._clause(node) for node in nodes]), at=at)
        return t.Block(tuple([self.term(node) for node in nodes]), at=at)

    def _body(self, node: Node) -> t.Term:
        return self._sequence(_parts(node), self.place(node))

    _source = _body

    def _block(self, node: Node) -> t.Term:
        block = self._body(node)
        return block.body[0] if isinstance(block, t.Block) and len(block.body) == 1 else block

    def _anonymous_function(self, node: Node) -> t.Term:
        block = self._body(node)
        if isinstance(block, t.Clauses):
            return t.Fn(block.clauses, at=block.at)
        return self._invalid(node)

    def _clause(self, node: Node) -> t.Clause:
        head, body = node.child_by_field_name("left"), node.child_by_field_name("right")
        at, guard = self.place(node), None
        if head is not None and head.type == "binary_operator":
            head, guard_node = _parts(head)
            guard = self.term(guard_node)
        patterns = () if head is None else self._terms(head)
        if guard is None and patterns:
            match patterns[-1]:
                case t.Binary("when", last, guard):  # `fn (a when guard) ->`
                    patterns = (*patterns[:-1], last)
        return t.Clause(
            patterns, guard, t.Block((), at=at) if body is None else self._body(body), at=at
        )


_METHODS: dict[str, Callable[[Converter, Node], t.Term]] = {
    name[1:]: method for name, method in vars(Converter).items() if callable(method)
}


def _pipe(left: t.Term, right: t.Term, at: t.Place) -> t.Term:
    match right:
        case t.Call():
            return replace(right, args=(left, *right.args), parens=True, piped=True, at=at)
        case t.Var(name):
            return t.Call(None, name, (left,), piped=True, at=at)
        case t.Apply(function, args):
            return t.Apply(function, (left, *args), at=at)
    return t.Invalid(at=at)


def split_keyword_blocks(
    form: str, args: tuple[t.Term, ...]
) -> tuple[tuple[t.Term, ...], dict[str, t.Term]]:
    """Takes `do:` and its companions out of a form's trailing keywords.

    Any other call keeps them, since it may be to a function that takes them as plain keywords.
    """
    keywords = args[-1] if args and form in _TAKES_BLOCKS else None
    if not isinstance(keywords, t.List):
        return args, {}
    blocks, others = {}, []
    for item in keywords.items:
        match item:
            case t.Tuple((t.Atom(name), value)) if name in _BLOCK_NAMES:
                blocks[name] = value
            case _:
                others.append(item)
    if "do" not in blocks:
        return args, {}
    return (*args[:-1], replace(keywords, items=tuple(others))) if others else args[:-1], blocks

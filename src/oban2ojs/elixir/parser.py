"""Parses one file, or says why it cannot be read."""

import re
from array import array
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate

import tree_sitter_elixir
from tree_sitter import Language, Node, Parser, Tree

from oban2ojs.elixir.convert import Converter
from oban2ojs.model import terms as t
from oban2ojs.model.limits import MAX_NESTING
from oban2ojs.model.source import SourceFile

# A tree takes some 40 times the room of its source. One that was dropped is parsed again.
_TREES_KEPT = 512
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_HEREDOC_DELIMITER = re.compile(rb'^[ \t]*("""|\'\'\')|("""|\'\'\')[ \t]*\r?$', re.MULTILINE)
_RAW_SIGIL = re.compile(rb'~[A-Z][A-Z0-9]*(?!"""|\'\'\')([(\[{<"\'/|])')
_OPENING_LINE = re.compile(rb"\n([ \t]*+)(?:[(\[]|[+-](?![\s>+-]))")
_STARTS_AS_OPERATOR = re.compile(rb"(?<=\s)(?=(?:and|in|not|or|when)[\w\x80-\xff]).")
_JOINS = ("call", "access_call", "binary_operator")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}", b"<": b">"}
_BACKSLASHES_THEN_CLOSER = re.compile(rb"\\\\[)\]}>\"'/|]")


class Unreadable(Exception):
    """The file is not Elixir that can be trusted; the message names the cause."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@cache
def _language() -> Language:
    return Language(tree_sitter_elixir.language())


@lru_cache(maxsize=_TREES_KEPT)
def _tree(data: bytes) -> Tree:
    return _parse(data)


def _root(data: bytes) -> Node:
    """A fresh node each time, since a node keeps every child that it was asked for."""
    return _tree(data).root_node


class ParsedFile:
    def __init__(self, source: SourceFile) -> None:
        _check_bytes(source.data)
        self._data = source.data
        if (root := _root(source.data)).has_error:
            raise _explain_syntax_error(source.data, root)
        self._converter = Converter(source.path, source.data, _root)
        self._marks: dict[int, t.Comment | None] = {}  # what each `#` begins, by its offset

    @cached_property
    def body(self) -> t.Term:
        return self._converter.term(_root(self._data))

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        lengths = (len(line) + 1 for line in self._data.split(b"\n"))
        return array("I", accumulate(lengths, initial=0))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def comments(self, start: int, end: int) -> list[t.Comment]:
        """The comments that begin between two byte offsets."""
        found = []
        while (start := self._data.find(b"#", start, end)) >= 0:
            if start not in self._marks:
                self._marks[start] = self._comment_at(start)
            if comment := self._marks[start]:
                found.append(comment)
            start = comment.at.end if comment else start + 1
        return found

    def _comment_at(self, start: int) -> t.Comment | None:
        node = _root(self._data).descendant_for_byte_range(start, start + 1)
        if node is None or node.type != "comment":
            return None
        before = self._data[self._data.rfind(b"\n", 0, start) + 1 : start]
        text = self._data[start + 1 : node.end_byte].decode().rstrip()
        trailing = bool(before.removeprefix(BOM_UTF8).decode().strip())
        return t.Comment(text, trailing, self._converter.place(node))


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def _check_bytes(data: bytes) -> None:
    if is_wide(data):
        raise Unreadable(1, "it is encoded as UTF-16 or UTF-32; save it as UTF-8")
    try:
        data.decode()
    except UnicodeDecodeError as error:
        cause = f"byte 0x{data[error.start]:02X} is not UTF-8 (Latin-1?); save the file as UTF-8"
        raise Unreadable(_line_at(data, error.start), cause) from None


def is_wide(data: bytes) -> bool:
    """Whether the text is UTF-16 or UTF-32, where a search for a word finds nothing."""
    return data.startswith(_WIDE_MARKS) or b"\0" in data[:4]


def _parse(data: bytes) -> Tree:
    """Parses around three faults in the grammar, which change the code without an error.

    It reads on past the end of `~S(a\\\\)`, taking the second backslash to escape the delimiter.
    It may join a line that opens with `(`, `[` or a sign to the one before, and may read the name
    `order` as `or der`. The parser is shown a patched copy; terms take their text from the real
    bytes, at the same offsets.
    """
    parser = Parser(_language())
    data = _STARTS_AS_OPERATOR.sub(b"x", data)
    endings = _backslashes_ending_raw_sigils(data)
    patches = dict.fromkeys(endings.values(), b"__")
    tree = parser.parse(_patched(data, patches))
    wanted = {end: b"__" for start, end in endings.items() if _starts_sigil(tree.root_node, start)}
    if wanted != patches:
        tree = parser.parse(_patched(data, wanted))
    _check_nesting(tree.root_node)
    while gaps := set(_wrongly_joined(data, tree.root_node)) - wanted.keys():
        wanted |= dict.fromkeys(gaps, b";")
        tree = parser.parse(_patched(data, wanted))
    return tree


def _wrongly_joined(data: bytes, root: Node) -> Iterator[int]:
    """The offset of the blank before each line that was read as the rest of an expression."""
    for found in () if root.has_error else _OPENING_LINE.finditer(data):
        token = root.descendant_for_byte_range(found.end() - 1, found.end())
        node = token.parent if token is not None and not token.is_named else None
        if node is not None and node.type == "arguments" and node.start_byte == found.end() - 1:
            node = node.parent
        if node is not None and node.type in _JOINS and node.start_byte < found.start():
            if not found[1]:
                cause = "the parser takes this line for part of the one before; indent it"
                raise Unreadable(_line_at(data, found.end()), cause)
            yield found.end() - 2


def _backslashes_ending_raw_sigils(data: bytes) -> dict[int, int]:
    """From the offset of each seeming sigil of that kind to the offset of its last backslashes."""
    masks = {}
    if _BACKSLASHES_THEN_CLOSER.search(data):
        for sigil in _RAW_SIGIL.finditer(data):
            closer = re.escape(_CLOSERS.get(sigil[1], sigil[1]))
            content = re.compile(rb"(?s)(?:[^\\%b]++|\\.)*+(?=%b)" % (closer, closer))
            if (found := content.match(data, sigil.end())) and found[0].endswith(b"\\\\"):
                masks[sigil.start()] = found.end() - 2
    return masks


def _patched(data: bytes, patches: dict[int, bytes]) -> bytes:
    copy = bytearray(data)
    for offset, patch in patches.items():
        copy[offset : offset + len(patch)] = patch
    return bytes(copy)


def _starts_sigil(root: Node, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    return node is not None and node.type == "~"


def _check_nesting(root: Node) -> None:
    stack = [(root, MAX_NESTING)]
    while stack:
        node, room = stack.pop()
        if room == 0:
            cause = f"it nests deeper than the limit of {MAX_NESTING} levels"
            raise Unreadable(node.start_point[0] + 1, cause)
        # A subtree with fewer nodes than there are levels left cannot be too deep.
        stack += [(child, room - 1) for child in node.children if child.descendant_count >= room]


def _explain_syntax_error(data: bytes, root: Node) -> Unreadable:
    if marker := _CONFLICT_MARKER.search(data):
        return Unreadable(_line_at(data, marker.start()), "it has merge-conflict markers")
    if (opening := _unterminated_heredoc(data)) is not None:
        return Unreadable(_line_at(data, opening), "a heredoc is never terminated")
    if (nul := data.find(b"\0")) >= 0:
        return Unreadable(_line_at(data, nul), "it holds a NUL byte")
    if b"\r" in data and b"\n" not in data:
        return Unreadable(1, "its lines end in a carriage return alone, which Elixir rejects")
    node = root
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    cause = f"syntax error: `{node.type}` is missing" if node.is_missing else "syntax error"
    return Unreadable(node.start_point[0] + 1, cause)


def _unterminated_heredoc(data: bytes) -> int | None:
    """The offset of a heredoc that meets the end of the file, or the opening of another."""
    opening, delimiter = None, b""
    for found in _HEREDOC_DELIMITER.finditer(data):
        if opening is None:
            opening, delimiter = found.start(), found[1] or found[2]
        elif found[1] == delimiter:
            opening = None
        elif found[2] == delimiter and data[found.start() - 1] != ord("\\"):
            break
    return opening

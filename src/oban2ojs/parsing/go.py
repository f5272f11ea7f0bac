"""What a Go file declares, imports and mentions."""

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")
_GROUPS = ("var_declaration", "var_spec_list", "const_declaration", "type_declaration")
_FUNCTIONS = ("function_declaration", "method_declaration")
_STRINGS = ("interpreted_string_literal", "raw_string_literal")
_MENTIONS = "[(identifier) (type_identifier)] @name [(selector_expression) (qualified_type)] @dot"


@cache
def _language() -> Language:
    return Language(tree_sitter_go.language())


@cache
def _query(source: str) -> Query:
    return Query(_language(), source)


def _captures(source: str, node: Node) -> dict[str, list[Node]]:
    return QueryCursor(_query(source)).captures(node)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _type_name(node: Node | None) -> str:
    """The name in `T`, `*T`, `T[X]`, `T{}` and `(T{})`."""
    while node and node.type != "type_identifier":
        is_wrapper = node.type in ("pointer_type", "parenthesized_expression", "parenthesized_type")
        has_type = node.type in ("generic_type", "composite_literal")
        node = node.named_child(0) if is_wrapper or has_type else None
    return _text(node)


class Code:
    """A file, or one declaration."""

    def __init__(self, node: Node) -> None:
        self._node = node

    @cached_property
    def _mentions(self) -> dict[str, list[Node]]:
        return _captures(_MENTIONS, self._node)

    @cached_property
    def identifiers(self) -> frozenset[str]:
        """Every name that does not follow a dot."""
        names = self._mentions.get("name", ())
        after_dots = {node.named_children[-1] for node in self._mentions.get("dot", ())}
        return frozenset(_text(node) for node in names if node not in after_dots)

    @cached_property
    def selectors(self) -> frozenset[tuple[str, str]]:
        """Each `a.b` as a pair. `T{}.b` has "T{}" first, and any other expression has ""."""
        return frozenset(map(_selector, self._mentions.get("dot", ())))

    @property
    def qualifiers(self) -> set[str]:
        """What stands before an exported name, and so may be a package."""
        return {left for left, name in self.selectors if name[:1].isupper()}

    def calls(self, name: str) -> Iterator[tuple[str, str | None]]:
        """For each call of `a.name`: `a`, and its first argument if that is a string literal."""
        pattern = "(call_expression function: (selector_expression)) @call"
        calls = _captures(pattern, self._node).get("call", [])
        for call in sorted(calls, key=lambda node: node.start_byte):
            qualifier, called = _selector(call.children[0])
            if called == name:
                first = (
                    call.children[-1].named_child(0) if call.children[-1].named_children else None
                )
                yield qualifier, _text(first)[1:-1] if first and first.type in _STRINGS else None


def _selector(node: Node) -> tuple[str, str]:
    left, right = node.named_children[0], node.named_children[-1]
    if left.type in ("identifier", "package_identifier"):
        return _text(left), _text(right)
    owner = _type_name(left)
    return owner and f"{owner}{{}}", _text(right)


def _types(listed: Node | None) -> tuple[str, ...]:
    if not listed or listed.type != "parameter_list":
        return (_text(listed).replace("interface{}", "any"),) if listed else ()
    return tuple(
        type
        for group in listed.named_children
        if group.type != "comment"
        for type in _types(group.child_by_field_name("type"))
        * (len(group.children_by_field_name("name")) or 1)
    )


class Declaration(Code):
    """A function, a method, a type, or one line of a `var` or `const` group."""

    def __init__(self, node: Node, source: bytes) -> None:
        super().__init__(node)
        self._source = source
        self.names = [_text(one) for one in node.children_by_field_name("name") if one.is_named]
        self.is_function = node.type == "function_declaration"
        self.is_constant = node.type == "const_spec"
        receiver = node.child_by_field_name("receiver")
        own = receiver.named_children[0] if receiver and receiver.named_children else None
        self.owner = _type_name(own and own.child_by_field_name("type"))  # of a method
        self.receiver = _text(own and own.child_by_field_name("name"))

    @property
    def signature(self) -> tuple[tuple[str, ...], str]:
        """The types of a function's parameters, and its results, however they are named."""
        function = self._node
        if not function.child_by_field_name("parameters"):
            pattern = "[(func_literal) (function_type)] @function"
            inside = _captures(pattern, function).get("function", [function])
            function = min(inside, key=lambda node: node.start_byte)
        results = _types(function.child_by_field_name("result"))
        listed = f"({', '.join(results)})" if len(results) > 1 else "".join(results)
        return _types(function.child_by_field_name("parameters")), listed

    @property
    def alone(self) -> str:
        """Its text as a declaration outside any group."""
        if self._node.type in _FUNCTIONS:
            return self.text
        return f"{self._node.type.partition('_')[0]} {_text(self._node)}"

    @property
    def head(self) -> str:
        """A function's text up to its body, with the comment above it."""
        body = self._node.child_by_field_name("body")
        return self._through(body.start_byte if body else self._node.end_byte)

    @property
    def text(self) -> str:
        return self._through(self._node.end_byte)

    def _through(self, end: int) -> str:
        first = self._node
        while (above := first.prev_sibling) and above.type == "comment":
            if above.end_point.row + 1 != first.start_point.row:
                break
            first = above
        return self._source[first.start_byte : end].decode(errors="replace")

    def methods_called(self) -> set[tuple[str, str]]:
        """Each `T{}.name`, and each name on the receiver, with its type."""
        return {
            (self.owner if left == self.receiver else left.removesuffix("{}"), name)
            for left, name in self.selectors
            if left.endswith("{}") or (left and left == self.receiver)
        }


class File(Code):
    """Whatever can be read of a file that does not parse is still given."""

    def __init__(self, text: str) -> None:
        source = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace")
        root = Parser(_language()).parse(source).root_node
        super().__init__(root)
        self.is_broken = root.has_error
        self.package = ""
        self.imports: list[tuple[str, str]] = []  # the name given to each, if any, and its path
        self.declarations: list[Declaration] = []
        pending = root.named_children[::-1]
        while pending:
            node = pending.pop()
            if node.type == "package_clause":
                self.package = _text(node.named_children[-1])
            elif node.type == "import_spec":
                name, path = (_text(node.child_by_field_name(part)) for part in ("name", "path"))
                self.imports.append((name, path[1:-1]))
            elif node.type in _SPECS + _FUNCTIONS:
                self.declarations.append(Declaration(node, source))
            elif node.type in (*_GROUPS, "import_declaration", "import_spec_list", "ERROR"):
                pending += node.named_children[::-1]

    @cached_property
    def declared(self) -> frozenset[str]:
        """The names that it adds to its package."""
        names = (name for one in self.declarations if not one.owner for name in one.names)
        return frozenset(names) - {"_", "init"}

    @cached_property
    def methods(self) -> dict[tuple[str, str], Declaration]:
        return {key: one for key, one in self.functions.items() if one.owner}

    @cached_property
    def functions(self) -> dict[tuple[str, str], Declaration]:
        """By type and name. The type is empty unless it is a method."""
        found = (one for one in self.declarations if one.owner or one.is_function)
        return {(one.owner, one.names[0]): one for one in found}

    def uses_of(self, folder: str, package: str = "") -> set[str]:
        """The names that it takes from the package in that folder of the project.

        `package` is the name that the package gives itself, if that is not the folder's.
        """
        names = {
            name or package or folder.rpartition("/")[2]
            for name, path in self.imports
            if path.endswith(f"/{folder}")
        }
        used = (
            {name for qualifier, name in self.selectors if qualifier in names} if names else set()
        )
        return used | self.identifiers if "." in names else used


@lru_cache(maxsize=2048)
def parse(text: str) -> File:
    return File(text)

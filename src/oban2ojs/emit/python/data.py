"""Displays for Elixir's data: atoms, strings, tuples, lists, maps, structs and binaries."""

import keyword
from collections.abc import Sequence

from oban2ojs.emit.python import literals
from oban2ojs.emit.python.scope import Scope, is_plain_key
from oban2ojs.emit.python.syntax import PRIMARY, SUM, UNARY, Code, call, tuple_display
from oban2ojs.model import ir
from oban2ojs.model.ir_facts import type_of

# The pairs that have a class of their own, and the attribute that holds their second element.
TAGGED = {
    "ok": ("Ok", "value"),
    "error": ("Error", "reason"),
    "cancel": ("Cancel", "reason"),
    "discard": ("Discard", "reason"),
    "snooze": ("Snooze", "period"),
}


def is_word(name: str) -> bool:
    """Whether it can be written as an attribute or a keyword argument."""
    return name.isascii() and name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name)


def literal(value: object) -> Code:
    text = literals.constant(value)
    return Code(text, UNARY if text.startswith("-") else PRIMARY)


def atom(scope: Scope, name: str) -> Code:
    if name.startswith("Elixir."):
        return module(scope, name.removeprefix("Elixir."))
    kind = scope.file.ex("Atom")
    return Code(f"{kind}.{name}") if is_word(name) else call(kind, literals.string(name))


def module(scope: Scope, name: str) -> Code:
    return call(scope.file.ex("module"), literals.string(name))


def interpolation(parts: Sequence[str | Code]) -> Code:
    """One string from text and from expressions that format as Elixir would print them."""
    operands: list[Code] = []
    run: list[str | Code] = []
    for part in parts:
        if isinstance(part, str) or _fits_in_f_string(part):
            run.append(part)
        else:
            operands += [_string(run), part] if run else [part]
            run = []
    if run or not operands:
        operands.append(_string(run))
    if len(operands) == 1:
        return operands[0]
    return Code(" + ".join(operand.at(UNARY) for operand in operands), SUM)


def _fits_in_f_string(part: Code) -> bool:
    """Before Python 3.12, a field cannot hold a backslash, a `#` or the quotes around it."""
    return not any(character in part.text for character in "'\\#")


def _string(parts: list[str | Code]) -> Code:
    """A literal for each line, side by side, so that the formatter can keep a heredoc's shape."""
    rows: list[list[str | Code]] = [[]]
    for part in parts:
        pieces = [part] if isinstance(part, Code) else part.splitlines(keepends=True)
        for piece in pieces:
            if rows[-1] and isinstance(last := rows[-1][-1], str) and last.endswith("\n"):
                rows.append([])
            rows[-1].append(piece)
    texts = list(map(_row, rows))
    return Code(texts[0] if len(texts) == 1 else f"({' '.join(texts)})")


def _row(parts: list[str | Code]) -> str:
    if all(isinstance(part, str) for part in parts):
        return literals.string("".join(map(str, parts)))
    texts = (
        literals.escape(part).replace("{", "{{").replace("}", "}}")
        if isinstance(part, str)
        else "{" + part.at(SUM).replace('"', "'") + "}"
        for part in parts
    )
    return f'f"{"".join(texts)}"'


def tagged(first: ir.Expr) -> tuple[str, str] | None:
    return TAGGED.get(first.name) if isinstance(first, ir.Atom) else None


def tuple_of(scope: Scope, items: Sequence[ir.Expr], codes: list[Code]) -> Code:
    """For a tuple that is not a pair with a known tag."""
    if len(items) == 2:
        first = scope.origin(items[0])
        is_constant = isinstance(first, ir.Literal | ir.Atom) and not tagged(first)
        if not is_constant and type_of(first) in (ir.Type.ANY, ir.Type.ATOM):
            return call(scope.file.ex("pair"), *codes)
    return Code(tuple_display([code.text for code in codes]))


def keyword_names(keys: Sequence[ir.Expr]) -> list[str] | None:
    """The keys as keyword arguments, if all of them can be."""
    names = [key.name for key in keys if isinstance(key, ir.Atom) and is_word(key.name)]
    return names if len(set(names)) == len(keys) else None


def named(names: Sequence[str], values: Sequence[Code]) -> list[str]:
    return [f"{name}={value.text}" for name, value in zip(names, values, strict=True)]


def stored_key(scope: Scope, key: ir.Expr, code: Code) -> Code:
    """The key in the form in which a dict holds it."""
    is_plain = is_plain_key(key) or type_of(key) in (ir.Type.STRING, ir.Type.INTEGER, ir.Type.ATOM)
    return code if is_plain else call(scope.file.ex("key"), code)


def may_be_struct(keys: Sequence[ir.Expr]) -> bool:
    return any(isinstance(key, ir.Atom) and key.name == "__struct__" for key in keys)


def segment(scope: Scope, layout: ir.Segment) -> Code:
    arguments = [literals.string(layout.kind)]
    arguments += [] if layout.size is None else [str(layout.size)]
    arguments += ["signed=True"] if layout.signed else []
    arguments += ['order="little"'] if layout.little_endian else []
    return call(scope.file.ex("Segment", "bits"), *arguments)

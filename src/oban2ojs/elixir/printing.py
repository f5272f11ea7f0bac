"""Terms as Elixir source, with every alias spelt out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from textwrap import indent

from oban2ojs.elixir.modules import FunctionClause
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

# From the loosest to the tightest. Those after a `>` group to the right.
_OPERATORS = (
    r"<- \\", "> when", "> ::", "> |", "> =>", "> =", "|| ||| or", "&& &&& and",
    "== != =~ === !==", "< > <= >=", "<<< >>> <<~ ~>> <~ ~> <~> <|>", "in", "^^^",
    "> ++ -- .. <> +++ ---", "+ -", "* /", "**",
)  # fmt: skip
_LEVELS = {
    operator: (level, row.startswith("> "))
    for level, row in enumerate(_OPERATORS)
    for operator in row.removeprefix("> ").split()
}
_LEVELS["not in"] = _LEVELS["in"]
_TIGHTEST = len(_OPERATORS)
_NAME = re.compile(r"[a-z_]\w*[?!]?", re.ASCII)
_SPECIAL = re.compile(r"""[\\"']|#(?=\{)|[^ -~]""")


class Unprintable(Exception):
    """The code would not mean the same in another module."""


class Printer:
    def __init__(self, special: Callable[[t.Term, Scope], str | None], scope: Scope) -> None:
        """`special` sees each term first, and may give its text."""
        self._special = special
        self._scope = scope

    def term(self, term: t.Term) -> str:
        return self._special(term, self._scope) or self._plain(term)

    def each(self, terms: Iterable[t.Term]) -> str:
        return ", ".join(map(self.term, terms))

    def definition(self, kind: str, clause: FunctionClause) -> str:
        guard = f" when {self.term(clause.guard)}" if clause.guard else ""
        return f"{kind} {clause.name}({self.each(clause.params)}){guard}{self._do(clause.blocks)}"

    def _plain(self, term: t.Term) -> str:
        match term:
            case t.Alias() | t.Var("__MODULE__") if module := self._scope.resolve(term):
                return module_text(module)
            case t.Atom(name):
                return name if name in ("nil", "true", "false") else atom_text(name)
            case t.Number(value):
                return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
            case t.Var(name) if _NAME.fullmatch(name) and not name.startswith("__E"):
                return name
            case t.String(parts):
                return f'"{self._text(parts)}"'
            case t.Charlist(parts):
                return f'~c"{self._text(parts)}"'
            case t.InterpolatedAtom(parts):
                return f':"{self._text(parts)}"'
            case t.Sigil():
                return self._sigil(term)
            case t.List(items, tail):
                return f"[{self.each(items)} | {self.term(tail)}]" if tail else self._list(items)
            case t.Tuple(items):
                return f"{{{self.each(items)}}}"
            case t.Map(pairs, struct, base):
                entries = ", ".join(f"{self._operand(k)} => {self._operand(v)}" for k, v in pairs)
                updated = f"{self._operand(base)} | " if base else ""
                return f"%{self.term(struct) if struct else ''}{{{updated}{entries}}}"
            case t.Bitstring(segments):
                return f"<< {self.each(segments)} >>"
        return self._form(term)

    def _form(self, term: t.Term) -> str:
        match term:
            case t.Range(first, last, step):
                by = f"//{self._operand(step)}" if step else ""
                return f"{self._operand(first)}..{self._operand(last)}{by}"
            case t.Unary("not", operand):
                return f"not({self.term(operand)})"
            case t.Unary(operator, operand):
                return operator + self._subject(operand)
            case t.Binary(operator, left, right) if operator in _LEVELS:
                level, to_right = _LEVELS[operator]
                before = self._operand(left, level + to_right)
                if operator.endswith("in") and isinstance(left, t.Unary):
                    before = f"({before})"
                return f"{before} {operator} {self._operand(right, level + (not to_right))}"
            case t.Call():
                return self._call(term)
            case t.Apply(t.Call(None, "unquote") as name, args):
                return f"{self.term(name)}({self.each(args)})"
            case t.Apply(function, args):
                return f"{self._subject(function)}.({self.each(args)})"
            case t.Access(subject, key):
                return f"{self._subject(subject)}[{self.term(key)}]"
            case t.Capture(body):
                return f"&({self.term(body)})"
            case t.CaptureArg(position):
                return f"&{position}"
            case t.FunctionRef(receiver, name, arity):
                return f"&{self._subject(receiver) + '.' if receiver else ''}{name}/{arity}"
            case t.Block((only,)):
                return self.term(only)
            case t.Block() | t.Clauses():
                return f"({self._body(term)})"
            case t.Fn(clauses):
                return f"fn\n{self._body(t.Clauses(clauses, at=term.at))}\nend"
        raise Unprintable(f"the code at {term.at.file}:{term.at.line}")

    def _operand(self, term: t.Term, level: int = _TIGHTEST) -> str:
        match term:
            case t.Block((only,)):
                return self._operand(only, level)
            case t.Binary(operator) if _LEVELS.get(operator, (-1,))[0] >= level:
                pass
            case t.Binary() | t.Range() | t.Capture() | t.FunctionRef():
                return f"({self.term(term)})"
        return self.term(term)

    def _subject(self, term: t.Term) -> str:
        """What stands before a dot or a bracket, or after a sign."""
        is_open = isinstance(term, t.Unary | t.Number | t.Fn | t.Block) or (
            isinstance(term, t.Call) and term.blocks
        )
        return f"({self.term(term)})" if is_open else self._operand(term)

    def _call(self, call: t.Call) -> str:
        name = call.name if _NAME.fullmatch(call.name) else f'"{self._text([call.name])}"'
        if call.receiver:
            name = f"{self._subject(call.receiver)}.{name}"
        has_parens = call.parens or call.args or not (call.receiver or call.blocks)
        return name + (f"({self.each(call.args)})" if has_parens else "") + self._do(call.blocks)

    def _do(self, blocks: Mapping[str, t.Term]) -> str:
        names = sorted(blocks, key=lambda name: name != "do")
        sections = "".join(f"{name}\n{self._body(blocks[name])}\n" for name in names)
        return f" {sections}end" if sections else ""

    def _body(self, body: t.Term) -> str:
        if isinstance(body, t.Clauses):
            return indent("\n".join(map(self._clause, body.clauses)), "  ")
        outer, lines = self._scope, []
        for statement in body.body if isinstance(body, t.Block) else (body,):
            if not (isinstance(statement, t.Call) and statement.name == "alias"):
                lines.append(self.term(statement))
            self._scope = self._scope.after(statement)
        self._scope = outer
        return indent("\n".join(lines), "  ")

    def _clause(self, clause: t.Clause) -> str:
        guard = f" when {self.term(clause.guard)}" if clause.guard else ""
        body = self._body(clause.body) or "  nil"
        return f"{self.each(clause.patterns) or '()'}{guard} ->\n{body}"

    def _list(self, items: tuple[t.Term, ...]) -> str:
        pairs = []
        for item in items:
            match item:
                case t.Tuple((t.Atom(key), value)) if _NAME.fullmatch(key):
                    pairs.append((key, value))
                case _:
                    return f"[{self.each(items)}]"
        return f"[{', '.join(f'{key}: {self.term(value)}' for key, value in pairs)}]"

    def _text(self, parts: Iterable[str | t.Term]) -> str:
        return "".join(
            escaped(part) if isinstance(part, str) else f"#{{{self.term(part)}}}" for part in parts
        )

    def _sigil(self, sigil: t.Sigil) -> str:
        if sigil.name in ("s", "c", "w"):
            return f'~{sigil.name}"{self._text(sigil.parts)}"{sigil.modifiers}'
        text = "".join(
            part if isinstance(part, str) else f"#{{{self.term(part)}}}" for part in sigil.parts
        )
        if sigil.name == "S" and not sigil.modifiers:
            return f'"{escaped(text)}"'
        # The lines of a body are indented, which would change this text.
        free = [mark for mark in "\"/|'" if mark not in text and len(text.splitlines()) < 2]
        if not free or text.endswith("\n"):
            raise Unprintable(f"the sigil at {sigil.at.file}:{sigil.at.line}")
        return f"~{sigil.name}{free[0]}{text}{free[0]}{sigil.modifiers}"


def module_text(module: str) -> str:
    """`module` is as `Scope.resolve` gives it."""
    if re.fullmatch(r"[A-Z]\w*(\.[A-Z]\w*)*", module, re.ASCII):
        return module
    return atom_text(module[1:] if module.startswith(":") else f"Elixir.{module}")


def atom_text(name: str) -> str:
    return f":{name}" if _NAME.fullmatch(name) else f':"{escaped(name)}"'


def escaped(text: str) -> str:
    """The inside of a string, on one line and in ASCII."""

    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        if " " <= found[0] <= "~":
            return f"\\{found[0]}"
        # The parser holds a byte that is not UTF-8 as a lone surrogate.
        is_byte = code < 0x80 or 0xDC80 <= code <= 0xDCFF
        return f"\\x{code & 0xFF:02X}" if is_byte else f"\\u{{{code:X}}}"

    return _SPECIAL.sub(escape, text)

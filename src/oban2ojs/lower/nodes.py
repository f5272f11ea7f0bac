"""Shorthand for IR that many forms produce."""

from __future__ import annotations

from oban2ojs import ir
from oban2ojs.elixir.modules import Function
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

NIL = ir.Literal(None)
TRUE = ir.Literal(True)
FALSE = ir.Literal(False)
EMPTY_LIST = ir.ListOf(())
WILDCARD = ir.Wildcard()
BLANK_LINE = ir.Comment("")

_KEYWORD_ATOMS = {"nil": NIL, "true": TRUE, "false": FALSE}
_RESULT_TYPES = {
    "bool": ir.Kind.BOOLEAN,
    "int": ir.Kind.INTEGER,
    "float": ir.Kind.FLOAT,
    "string": ir.Kind.STRING,
    "list": ir.Kind.LIST,
}


class Untranslatable(Exception):
    """The nearest enclosing expression becomes a hole."""

    def __init__(self, what: str, called: ir.Ref | None = None) -> None:
        self.what = what
        self.called = called


def atom(name: str) -> ir.Expr:
    return _KEYWORD_ATOMS.get(name) or ir.Atom(name)


def module_atom(module: str) -> ir.Expr:
    return atom(module[1:] if module.startswith(":") else f"Elixir.{module}")


def module_named(value: ir.Expr) -> str | None:
    """The module that a value is certain to name."""
    match value:
        case ir.Constant():
            return module_named(value.value)
        case ir.Atom(name):
            return name.removeprefix("Elixir.") if name.startswith("Elixir.") else f":{name}"
    return None


def string(text: str) -> ir.Literal:
    """The parser holds bytes that are not UTF-8 as lone surrogates."""
    data = text.encode(errors="surrogateescape")
    try:
        return ir.Literal(data.decode())
    except UnicodeDecodeError:
        return ir.Literal(data)


def keyword(key: str, value: ir.Expr) -> ir.Expr:
    return ir.TupleOf((ir.Atom(key), value))


def library_call(module: str, name: str, *args: ir.Expr) -> ir.Expr:
    ref = ir.Ref(module, name, len(args))
    entry = library.find(*ref)
    if entry is None:
        raise Untranslatable(str(ref))
    return ir.LibraryCall(ref, args, _RESULT_TYPES.get(entry.result, ir.Kind.ANY))


def failure(module: str, /, **fields: ir.Expr) -> ir.Block:
    return (ir.Raise(ir.ExceptionOf(module, tuple(fields.items()))),)


def no_clause(source: Function) -> ir.Block:
    return failure(
        "FunctionClauseError",
        module=module_atom(source.module),
        function=atom(source.name),
        arity=ir.Literal(source.arity),
    )


def clauses_of(term: t.Term | None, arity: int) -> tuple[t.Clause, ...]:
    if not isinstance(term, t.Clauses | t.Fn) or any(
        len(clause.patterns) != arity for clause in term.clauses
    ):
        raise Untranslatable("malformed clauses")
    return term.clauses


def split_guard(head: t.Term) -> tuple[t.Term, t.Term | None]:
    if isinstance(head, t.Binary) and head.operator == "when":
        return head.left, head.right
    return head, None

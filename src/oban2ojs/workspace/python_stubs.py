"""Adds new stubs to a Python ports file that the user has edited, keeping every other byte."""

from collections.abc import Iterable
from importlib.util import decode_source

import libcst as cst
import libcst.matchers as m

from oban2ojs.parsing.python import bound_names
from oban2ojs.parsing.python_project import Module, Symbol

_ASSIGNMENT = m.SimpleStatementLine(body=[m.Assign() | m.AnnAssign()])
# However the user imports these, they are the library's.
_ALWAYS_THE_SAME = {"NotPorted", "Term", "port"}
_IMPORT = m.SimpleStatementLine(body=[m.Import() | m.ImportFrom()])


def add_stubs(edited: bytes, generated: bytes, whole: bool = False) -> bytes:
    """Raises SyntaxError if the edited file does not parse. `whole` adds every constant too."""
    known = bound_names(edited)
    try:
        module = cst.parse_module(edited)
    except cst.ParserSyntaxError as error:
        raise SyntaxError(error.message) from error
    fresh = cst.parse_module(generated).body
    stubs = [
        statement
        for statement in fresh
        if isinstance(statement, cst.FunctionDef) and statement.name.value not in known
    ]
    declarations = [
        line
        for line in fresh
        if m.matches(line, _ASSIGNMENT) and (whole or _target(line) in _names(stubs) - known)
    ]
    if not (stubs or declarations):
        return edited
    used, ours, theirs = _names([*stubs, *declarations]), _imports(generated), _imports(edited)
    # The user may have a class or a module under the name that a stub's annotation needs.
    clashes = {name for name in used & known & ours.keys() if theirs.get(name) != ours[name]}
    aliases = {name: _free(name, known) for name in clashes - _ALWAYS_THE_SAME}
    lines = (_narrow(line, used - known, aliases) for line in fresh if m.matches(line, _IMPORT))
    imports = [line for line in lines if line]
    additions = [_renamed(one, aliases) for one in (*declarations, *stubs)]
    body = list(module.body)
    after = _end_of_imports(module)
    added = module.with_changes(body=[*body[:after], *imports, *body[after:]])
    # As text, so that the stubs come after any comment that ends the file.
    tail = cst.Module([], default_newline=module.default_newline, default_indent="    ")
    code = "".join(tail.code_for_node(_set_apart(stub)) for stub in additions)
    return (added.with_changes(has_trailing_newline=True).code + code).encode(module.encoding)


def _names(nodes: Iterable[cst.CSTNode]) -> set[str]:
    found = (name for node in nodes for name in m.findall(node, m.Name()))
    return {cst.ensure_type(name, cst.Name).value for name in found}


def _target(line: cst.CSTNode) -> str:
    return cst.ensure_type(m.findall(line, m.Name())[0], cst.Name).value


def _imports(source: bytes) -> dict[str, Symbol]:
    return Module("jobs/ports/any.py", decode_source(source)).imports


def _free(name: str, known: set[str]) -> str:
    return _free(f"{name}_", known) if name in known else name


def _renamed(node: cst.CSTNode, aliases: dict[str, str]) -> cst.CSTNode:
    """A stub's parameters and function names never have the name of one of its imports."""

    def rename(name: cst.CSTNode, _: object) -> cst.CSTNode:
        return cst.Name(aliases[cst.ensure_type(name, cst.Name).value])

    wanted = m.Name(m.MatchIfTrue(aliases.__contains__))
    renamed = m.replace(node, wanted, rename)
    assert isinstance(renamed, cst.CSTNode)
    return renamed


def _narrow(
    line: cst.BaseStatement, wanted: set[str], renamed: dict[str, str]
) -> cst.SimpleStatementLine | None:
    """The import, cut down to the wanted names and those that are renamed."""
    statement = cst.ensure_type(line, cst.SimpleStatementLine).body[0]
    assert isinstance(statement, cst.Import | cst.ImportFrom)
    assert not isinstance(statement.names, cst.ImportStar)
    aliases = []
    for alias in statement.names:
        name = alias.evaluated_alias or alias.evaluated_name.partition(".")[0]
        if name in renamed:
            aliases.append(cst.ImportAlias(alias.name, cst.AsName(cst.Name(renamed[name]))))
        elif name in wanted:
            aliases.append(cst.ImportAlias(alias.name, alias.asname))
    if isinstance(statement, cst.ImportFrom):
        statement = statement.with_changes(lpar=None, rpar=None)
    return cst.SimpleStatementLine([statement.with_changes(names=aliases)]) if aliases else None


def _end_of_imports(module: cst.Module) -> int:
    """The place after the docstring and the imports that open the module."""
    opening = _IMPORT | m.SimpleStatementLine(body=[m.Expr(m.SimpleString())])
    others = (place for place, line in enumerate(module.body) if not m.matches(line, opening))
    return next(others, len(module.body))


def _set_apart(stub: cst.CSTNode) -> cst.CSTNode:
    assert isinstance(stub, cst.FunctionDef | cst.SimpleStatementLine)
    comments = [line for line in stub.leading_lines if line.comment]
    return stub.with_changes(leading_lines=[cst.EmptyLine(), cst.EmptyLine(), *comments])

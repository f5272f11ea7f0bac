"""Adds new stubs to a Python ports file that the user has edited, keeping every other byte."""

import libcst as cst
import libcst.matchers as m

from oban2ojs.parsing.python import bound_names

_IMPORT = m.SimpleStatementLine(body=[m.Import() | m.ImportFrom()])


def add_stubs(edited: bytes, generated: bytes) -> bytes:
    """Raises SyntaxError if the edited file does not parse."""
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
    if not stubs:
        return edited
    used = {
        cst.ensure_type(name, cst.Name).value
        for stub in stubs
        for name in m.findall(stub, m.Name())
    }
    lines = (_narrow(line, used - known) for line in fresh if m.matches(line, _IMPORT))
    imports = [line for line in lines if line]
    body = list(module.body)
    after = _end_of_imports(module)
    added = module.with_changes(body=[*body[:after], *imports, *body[after:]])
    # As text, so that the stubs come after any comment that ends the file.
    tail = cst.Module([], default_newline=module.default_newline, default_indent="    ")
    code = "".join(tail.code_for_node(_set_apart(stub)) for stub in stubs)
    return (added.with_changes(has_trailing_newline=True).code + code).encode(module.encoding)


def _narrow(line: cst.BaseStatement, wanted: set[str]) -> cst.SimpleStatementLine | None:
    """The import, cut down to the wanted names."""
    statement = cst.ensure_type(line, cst.SimpleStatementLine).body[0]
    assert isinstance(statement, cst.Import | cst.ImportFrom)
    assert not isinstance(statement.names, cst.ImportStar)
    aliases = [
        alias.with_changes(comma=cst.MaybeSentinel.DEFAULT)
        for alias in statement.names
        if (alias.evaluated_alias or alias.evaluated_name.partition(".")[0]) in wanted
    ]
    return cst.SimpleStatementLine([statement.with_changes(names=aliases)]) if aliases else None


def _end_of_imports(module: cst.Module) -> int:
    """The place after the docstring and the imports that open the module."""
    opening = _IMPORT | m.SimpleStatementLine(body=[m.Expr(m.SimpleString())])
    others = (place for place, line in enumerate(module.body) if not m.matches(line, opening))
    return next(others, len(module.body))


def _set_apart(stub: cst.FunctionDef) -> cst.FunctionDef:
    comments = [line for line in stub.leading_lines if line.comment]
    return stub.with_changes(leading_lines=[cst.EmptyLine(), cst.EmptyLine(), *comments])

"""Python syntax as text, a statement to a line. The formatter breaks the long ones."""

from collections.abc import Iterable, Iterator

from oban2ojs.emit.python import syntax as py

NAMED, LAMBDA, CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, UNARY, STRINGS, PRIMARY = range(12)

_PRECEDENCE: dict[type, int] = {
    py.Named: NAMED,
    py.As: NAMED,
    py.Lambda: LAMBDA,
    py.Choice: CHOICE,
    py.Not: NOT,
    py.Comparison: COMPARISON,
    py.Between: COMPARISON,
    py.Sum: SUM,
    py.Negative: UNARY,
    py.Strings: STRINGS,
}


def precedence(expr: py.Expr) -> int:
    match expr:
        case py.Logic(operator):
            return AND if operator == "and" else OR
        case py.Arithmetic(_, operator):
            return PRODUCT if operator == "*" else SUM
        case py.Literal(written) if written.startswith("-"):
            return UNARY
    return _PRECEDENCE.get(type(expr), PRIMARY)


def text(expr: py.Expr, at: int = NAMED) -> str:
    """In parentheses if it binds less tightly than its place, `at`, needs."""
    written = _text(expr)
    return written if precedence(expr) >= at else f"({written})"


def _text(expr: py.Expr) -> str:
    match expr:
        case py.Name(written) | py.Literal(written):
            return written
        case py.Call(function, arguments):
            return f"{text(function, PRIMARY)}({', '.join(map(text, arguments))})"
        case py.Attribute(target, name):
            return f"{text(target, PRIMARY)}.{name}"
        case py.Strings(pieces):
            return " ".join(pieces)
        case py.Index(target, key):
            return f"{text(target, PRIMARY)}[{text(key)}]"
        case py.Slice(start, stop):
            return ":".join("" if end is None else str(end) for end in (start, stop))
        case py.Keyword(name, value):
            return f"{name}={text(value)}"
        case py.Unpacked(value, stars):
            return stars + text(value, SUM)
        case py.List(items):
            return f"[{_items(items)}]"
        case py.Tuple(items, True):
            return ", ".join(map(text, items))
        case py.Tuple(items):
            return f"({_items(items)}{',' * (len(items) == 1)})"
        case py.Dict(entries):
            return f"{{{', '.join(f'{text(key, OR)}: {text(item)}' for key, item in entries)}}}"
        case py.Negative(operand):
            return f"-{text(operand, PRIMARY)}"
        case py.Arithmetic(left, operator, right):
            level = precedence(expr)
            return f"{text(left, level)} {operator} {text(right, level + 1)}"
        case py.Sum(operands):
            return " + ".join(text(operand, UNARY) for operand in operands)
        case py.Comparison(left, operator, right):
            return f"{text(left, SUM)} {operator} {text(right, SUM)}"
        case py.Between(first, value, last, (one, other)):
            return f"{text(first, SUM)} {one} {text(value, SUM)} {other} {text(last, SUM)}"
        case py.Not(operand):
            return f"not {text(operand, PRIMARY)}"
        case py.Logic(operator, operands):
            return f" {operator} ".join(text(operand, precedence(expr)) for operand in operands)
        case py.Choice(test, then, otherwise):
            return f"{text(then, OR)} if {text(test, OR)} else {text(otherwise)}"
        case py.Named(name, value):
            return f"{name.text} := {text(value)}"
        case py.Lambda(parameters, body):
            return f"lambda {_parameters(parameters)}: {text(body)}"
        case py.Comprehension(item, clauses, is_list):
            inside = " ".join([text(item), *map(_clause, clauses)])
            return f"[{inside}]" if is_list else inside
        case py.As(pattern, name):
            return f"{text(pattern, LAMBDA)} as {name.text}"


def _items(items: list[py.Expr]) -> str:
    # Strings side by side would look like a forgotten comma.
    return ", ".join(text(one, PRIMARY if isinstance(one, py.Strings) else NAMED) for one in items)


def _clause(clause: py.Each | py.Expr) -> str:
    if isinstance(clause, py.Each):
        return f"for {text(clause.target)} in {text(clause.source, OR)}"
    return f"if {text(clause, OR)}"


def _parameters(parameters: list[py.Parameter]) -> str:
    return ", ".join(_declared(one.name, one.annotation, one.default, "=") for one in parameters)


def _declared(
    target: str, annotation: py.Expr | None, value: py.Expr | None, equals: str = " = "
) -> str:
    typed = f"{target}: {text(annotation)}" if annotation else target
    return f"{typed}{equals}{text(value)}" if value else typed


def lines(suite: py.Suite) -> Iterator[str]:
    for statement in _trimmed(suite):
        yield from _statement(statement)


def _statement(statement: py.Statement) -> Iterable[str]:
    match statement:
        case py.Comment(written):
            return written.split("\n")
        case py.Evaluate(py.Literal(docstring)):
            return docstring.split("\n")  # No other string's lines may be indented.
        case py.Evaluate(value):
            return [text(value)]
        case py.Assign(target, value, annotation):
            return [_declared(text(target), annotation, value)]
        case py.Delete(target):
            return [f"del {text(target)}"]
        case py.Return(value):
            return [f"return {text(value)}".rstrip()]
        case py.Raise(value):
            return [f"raise {text(value)}" if value else "raise"]
        case py.Continue():
            return ["continue"]
        case py.If():
            return _arms(statement)
        case py.Match(subject, cases):
            # Its `:=` needs no parentheses, but a lambda's colon would end the line.
            head = text(subject, CHOICE if isinstance(subject, py.Lambda) else NAMED)
            return [f"match {head}:", *_indented(line for case in cases for line in _case(case))]
        case py.Loop(each, body):
            return _compound(_clause(each) if each else "while True", body)
        case py.Try():
            return _try(statement)
        case py.Function(name, parameters, result, body, decorators):
            head = f"def {name}({_parameters(parameters)}) -> {text(result)}"
            return [*(f"@{text(one)}" for one in decorators), *_compound(head, body)]
        case py.Class():
            return _compound(f"class {text(statement.head)}", statement.body)


def _compound(head: str, body: py.Suite) -> list[str]:
    filler = [] if py.code(body) else ["pass"]
    return [f"{head}:", *_indented([*lines(body), *filler])]


def _indented(written: Iterable[str]) -> list[str]:
    return [line and f"    {line}" for line in written]


def _arms(first: py.If) -> Iterator[str]:
    yield from _compound(f"if {text(first.test)}", first.then)
    rest = first.otherwise
    while len(rest) == 1 and isinstance(arm := rest[0], py.If):
        yield from _compound(f"elif {text(arm.test)}", arm.then)
        rest = arm.otherwise
    if rest:
        yield from _compound("else", rest)


def _case(case: py.Case) -> list[str]:
    guard = f" if {text(case.guard)}" if case.guard else ""
    return _compound(f"case {' | '.join(map(text, case.alternatives))}{guard}", case.body)


def _try(attempt: py.Try) -> Iterator[str]:
    yield from _compound("try", attempt.body)
    for handler in attempt.handlers:
        name = f" as {handler.name}" if handler.name else ""
        yield from _compound(f"except {text(handler.kind)}{name}", handler.body)
    if attempt.after:
        yield from _compound("finally", attempt.after)


def _trimmed(suite: py.Suite) -> py.Suite:
    filled = [place for place, statement in enumerate(suite) if statement != py.BLANK]
    return suite[filled[0] : filled[-1] + 1] if filled else []

"""Go syntax as text, spaced as gofmt spaces it and broken into lines of a readable length."""

from oban2ojs.emit.go import comments, literals
from oban2ojs.emit.go import syntax as go

WIDTH = 100
_SIGNATURE_WIDTH = 120
_TAB = 4
_PRECEDENCE = {"||": 1, "&&": 2, "+": 4, "*": 5} | dict.fromkeys(
    ("==", "!=", "<", "<=", ">", ">="), 3
)
_PRIMARY = 6
# More entries than this are easier to read one to a line, even if they would fit on one.
_ENTRIES_ON_A_LINE = 3


def function(head: str, func: go.Func) -> str:
    """A declaration; `head` is what stands between `func` and the parameters."""
    signature = f"func {head}{_signature(func)} {{"
    if len(signature) > _SIGNATURE_WIDTH and func.parameters:
        rows = [_parameters(func) + ","]
        if len(rows[0]) + _TAB > WIDTH:
            rows = [f"{parameter.name} {parameter.type}," for parameter in func.parameters]
        signature = f"func {head}({_rows(rows, 0)}) {func.result}".rstrip() + " {"
    return "\n".join([signature, *block(func.body, 1), "}"])


def expression(lead: str, expr: go.Expr, indent: int = 0) -> str:
    """`lead` and then the expression, starting a line at `indent` whose tabs are left out."""
    return lead + _broken(expr, 1, indent, indent * _TAB + len(lead))


def block(statements: go.Block, indent: int) -> list[str]:
    lines: list[str] = []
    for statement in statements:
        for line in _statement(statement, indent):
            if line or (lines and lines[-1]):
                lines.append(line)
    return lines[:-1] if lines and not lines[-1] else lines


def _statement(statement: go.Statement, indent: int) -> list[str]:
    tabs = "\t" * indent
    match statement:
        case go.Comment(text=text):
            return [tabs + line for line in comments.comment(text)] or [""]
        case go.SetField(struct, name, value):
            return [tabs + expression(f"{struct.name}.{name} = ", value, indent)]
        case go.If():
            return _if(statement, indent, "if ")
        case go.Switch(subject=subject):
            lead = f"switch {statement.binding.name} := " if statement.binding else "switch "
            lines = [f"{tabs}{expression(lead, subject, indent) if subject else 'switch'} {{"]
            for case in statement.cases:
                lines += [tabs + _case(case, indent), *block(case.body, indent + 1)]
            return [*lines, tabs + "}"]
        case go.For(source=source, targets=targets):
            lead = f"for {_targets(targets)} := range " if any(targets) else "for range "
            head = expression(lead, source, indent) if source else "for"
            return [f"{tabs}{head} {{", *block(statement.body, indent + 1), tabs + "}"]
    return [tabs + _simple(statement, indent)]


def _simple(statement: go.Define | go.Assign | go.Simple, indent: int, lead: str = "") -> str:
    match statement:
        case go.Simple(keyword=keyword, value=go.Values(items=items)):
            return _results(f"{keyword} ", items, indent)
        case go.Simple(keyword=keyword, value=value):
            return expression(f"{keyword} ".lstrip(), value, indent) if value else keyword
        case go.Assign(values=[value]):
            return expression(f"{_targets(statement.targets)} = ", value, indent)
        case go.Assign():
            lead = f"{_targets(statement.targets)} = "
            values = [_flat(value, 2) or _broken(value, 2, indent, 0) for value in statement.values]
            if len(lead + ", ".join(values)) + indent * _TAB <= WIDTH:
                return lead + ", ".join(values)
            first, *rest = statement.values
            return (",\n" + "\t" * (indent + 1)).join(
                [lead + _broken(first, 2, indent, indent * _TAB + len(lead))]
                + [_broken(value, 2, indent + 1, (indent + 1) * _TAB) for value in rest]
            )
        case go.Define(targets=[go.Variable(is_const=True) as target], value=value) if value:
            return expression(f"const {target.name} = ", value, indent)
        case go.Define(targets=[go.Variable() as target], value=value, fresh=True) if (
            value is None or value is go.NIL or value.type != target.type
        ):
            declared = f"var {target.name} {target.type}"
            if value is None or value is go.NIL:
                return declared
            if not lead:
                return expression(declared + " = ", value, indent)
            return expression(f"{lead}{target.name} := ", go.call(target.type, value), indent)
    assert statement.value
    sign = ":=" if statement.fresh and any(statement.targets) else "="
    return expression(f"{lead}{_targets(statement.targets)} {sign} ", statement.value, indent)


def _results(lead: str, items: list[go.Expr], indent: int) -> str:
    """gofmt indents them once more if several take more than a line, which none but one may."""
    items = go.spread(items)
    if sum(_flat(item, 1) is None or not fits(item, WIDTH // 2) for item in items) > 1:
        return lead + ", ".join(_flat(item, 1) or _broken(item, 1, indent, 0) for item in items)
    for item in items:
        room = len(", nil") * (item is not items[-1])
        lead += _broken(item, 1, indent, _column(lead, indent * _TAB) + room) + ", "
    return lead.removesuffix(", ")


def _targets(targets: list[go.Variable | None]) -> str:
    return ", ".join(target.name if target else "_" for target in targets)


def _if(statement: go.If, indent: int, lead: str) -> list[str]:
    tabs = "\t" * indent
    lines: list[str] = []
    while True:
        if statement.init:
            lead = _simple(statement.init, indent, lead) + "; "
        test = _broken(statement.test, 1, indent, _column(lead, indent * _TAB) + 2)
        lines += [f"{tabs}{lead}{test} {{", *block(statement.then, indent + 1)]
        match statement.otherwise:
            case [go.If() as statement]:
                lead = "} else if "
            case []:
                return [*lines, tabs + "}"]
            case otherwise:
                return [*lines, tabs + "} else {", *block(otherwise, indent + 1), tabs + "}"]


def _case(case: go.Case, indent: int) -> str:
    if len(case.values) < 2:
        return expression("case ", case.values[0], indent) + ":" if case.values else "default:"
    return (
        "case "
        + _filled([one_line(v) for v in case.values], ",", indent + 1, indent * _TAB + 5)
        + ":"
    )


def fits(expr: go.Expr, width: int) -> bool:
    flat = _flat(expr, 1)
    return flat is not None and len(flat) <= width


def one_line(expr: go.Expr) -> str:
    """The text of an expression, on one line if it can be."""
    return _flat(expr, 1) or expression("", expr)


def _flat(expr: go.Expr, depth: int) -> str | None:
    """None if it takes several lines. Past depth 1, gofmt leaves no spaces around `+`."""
    match expr:
        case go.Variable():
            return expr.name
        case go.Literal() | go.Name():
            return None if "\n" in expr.text else expr.text
        case go.Call():
            depth += len(expr.arguments) > 1
            callee, arguments = _flat(expr.function, depth), _flat_list(expr.arguments, depth)
            return None if callee is None or arguments is None else f"{callee}({arguments})"
        case go.Postfix():
            target = _flat_operand(expr.target, _PRIMARY, depth)
            return target and target + expr.text
        case go.Prefix():
            operand = _flat(expr.operand, depth)
            return operand and expr.operator + operand
        case go.Not():
            operand = _flat_operand(expr.operand, _PRIMARY, depth)
            return operand and "!" + operand
        case go.Binary():
            precedence, items = _PRECEDENCE[expr.operator], _chain(expr)
            texts = [_flat_operand(item, precedence, depth + 1) for item in items]
            joint = expr.operator if expr.operator in "+*" and depth > 1 else f" {expr.operator} "
            return joint.join(filter(None, texts)) if all(texts) else None
        case go.Values():
            return _flat_list(expr.items, 1)
        case go.Composite():
            inside = _flat_entries(expr) if expr.keys else _flat_list(expr.items, 1)
            return None if inside is None else f"{_literal_type(expr)}{{{inside}}}"
        case go.Func(body=[go.Simple(keyword="return", value=value)]) if value:
            result = _flat(value, 1)
            # gofmt itself breaks a longer one.
            text = result and f"func{_signature(expr)} {{ return {result} }}"
            return text if text and len(text.encode()) <= WIDTH else None
    return None


def _literal_type(expr: go.Composite) -> str:
    return "&" + expr.type[1:] if expr.type.startswith("*") else expr.type


def _flat_list(items: list[go.Expr], depth: int) -> str | None:
    texts = [_flat(item, depth) for item in items]
    return ", ".join(filter(None, texts)) if all(texts) else None


def _flat_entries(expr: go.Composite) -> str | None:
    if len(expr.items) > _ENTRIES_ON_A_LINE:
        return None
    pairs = [(_flat(k, 1), _flat(v, 1)) for k, v in zip(expr.keys or (), expr.items, strict=True)]
    return ", ".join(f"{k}: {v}" for k, v in pairs) if all(map(all, pairs)) else None


def _flat_operand(expr: go.Expr, precedence: int, depth: int) -> str | None:
    if not _needs_parentheses(expr, precedence):
        return _flat(expr, depth)
    text = _flat(expr, max(depth - 1, 1))
    return text and f"({text})"


def _needs_parentheses(expr: go.Expr, precedence: int) -> bool:
    if isinstance(expr, go.Prefix | go.Composite):
        return precedence == _PRIMARY and (isinstance(expr, go.Prefix) or expr.type.startswith("*"))
    return isinstance(expr, go.Binary) and _PRECEDENCE[expr.operator] <= precedence


def _chain(expr: go.Binary) -> list[go.Expr]:
    """The operands of `a + b + c`. Comparisons do not chain."""
    items = [expr.right]
    left = expr.left
    while isinstance(left, go.Binary) and left.operator == expr.operator in ("+", "*", "&&", "||"):
        items.append(left.right)
        left = left.left
    return [left, *reversed(items)]


def _signature(func: go.Func) -> str:
    return f"({_parameters(func)}) {func.result}".rstrip()


def _parameters(func: go.Func) -> str:
    listed = [
        parameter.name
        if after and after.type == parameter.type
        else f"{parameter.name} {parameter.type}"
        for parameter, after in zip(func.parameters, [*func.parameters[1:], None], strict=False)
    ]
    return ", ".join(listed)


def _column(text: str, start: int) -> int:
    """Where the next character goes after `text`, which began at `start`."""
    _, newline, last = text.rpartition("\n")
    return len(last.expandtabs(_TAB)) if newline else start + len(last)


def _broken(expr: go.Expr, depth: int, indent: int, column: int) -> str:
    """The text of an expression that starts at `column` of a line indented by `indent`."""
    flat = _flat(expr, depth)
    if flat is not None and column + len(flat) <= WIDTH:
        return flat
    match expr:
        case go.Literal():
            return expr.text
        case go.Call(arguments=[_, *_]):
            return _broken_call(expr, depth, indent, column)
        case go.Call():
            return _broken(expr.function, depth, indent, column) + "()"
        case go.Postfix():
            return _broken_operand(expr.target, _PRIMARY, depth, indent, column) + expr.text
        case go.Prefix():
            return expr.operator + _broken(expr.operand, depth, indent, column + 1)
        case go.Not():
            return "!" + _broken_operand(expr.operand, _PRIMARY, depth, indent, column + 1)
        case go.Binary():
            return _broken_chain(expr, depth, indent, column)
        case go.Composite(keys=[go.Name(text=key)], items=[item]) if (
            column
            + len(_literal_type(expr) + key)
            + 3
            + (_hugged_opening(item, alone=True) or WIDTH)
            <= WIDTH
        ):
            lead = f"{_literal_type(expr)}{{{key}: "
            return lead + _broken(item, 1, indent, column + len(lead) + 1) + "}"
        case go.Composite(items=[_, *_]):
            return _literal_type(expr) + "{" + _rows(_elements(expr, indent + 1), indent) + "}"
        case go.Func():
            lines = [f"func{_signature(expr)} {{", *block(expr.body, indent + 1)]
            return "\n".join([*lines, "\t" * indent + "}"])
    assert flat is not None
    return flat


def _broken_operand(expr: go.Expr, precedence: int, depth: int, indent: int, column: int) -> str:
    if _needs_parentheses(expr, precedence):
        return f"({_broken(expr, max(depth - 1, 1), indent, column + 1)})"
    return _broken(expr, depth, indent, column)


def _broken_chain(expr: go.Binary, depth: int, indent: int, column: int) -> str:
    """Text is filled into lines; a condition gets a line for each term."""
    operator, precedence = expr.operator, _PRECEDENCE[expr.operator]
    space = "" if operator in "+*" and depth > 1 else " "
    first, *rest = _chain(expr)
    # A constant stays on the line of what it is compared with.
    stays = precedence == _PRECEDENCE["=="] and go.is_constant(rest[0])
    room = len(one_line(rest[0])) + len(" == ") if stays else 0
    text = _broken_operand(first, precedence, depth + 1, indent, column + room)
    for item in rest:
        text += space + operator
        here = _column(text, column) + len(space)
        flat = _flat_operand(item, precedence, depth + 1)
        fits = flat is not None and here + len(flat) + 2 <= WIDTH
        if flat and operator in "+*" and fits and not text.endswith(f'\\n"{space}+'):
            text += space + flat
        elif stays or (fits and precedence == _PRECEDENCE["=="]):
            text += space + _broken_operand(item, precedence, depth + 1, indent, 0)
        else:
            start = (indent + 1) * _TAB
            text += "\n" + "\t" * (indent + 1)
            text += _broken_operand(item, precedence, depth + 1, indent + 1, start)
    return text


def _broken_call(expr: go.Call, depth: int, indent: int, column: int) -> str:
    depth += len(expr.arguments) > 1
    callee = _broken(expr.function, depth, indent, column)
    *others, last = expr.arguments
    start = (indent + 1) * _TAB
    together = None if _holds_block(expr) else _flat_list(expr.arguments, depth)
    if together and start + len(together) < WIDTH and not _is_text(last, others):
        return f"{callee}({_rows([together + ','], indent)})"
    head = _flat_list(others, depth)
    if head is not None and expr.pairs_from is None:
        head = f"{callee}({head}{', ' if others else ''}"
        opening = _hugged_opening(last, alone=not others)
        if opening is not None and _column(head, column) + opening <= WIDTH:
            return f"{head}{_broken(last, depth, indent, _column(head, column))})"
    if expr.pairs_from is None:
        rows = [
            _broken(argument, depth, indent + 1, start + 1) + "," for argument in expr.arguments
        ]
        return f"{callee}({_rows(rows, indent)})"
    leading, pairs = expr.arguments[: expr.pairs_from], expr.arguments[expr.pairs_from :]
    head = _flat_list(leading, depth)
    rows = []
    if head is None or _column(callee, column) + len(head) + 2 > WIDTH:
        head, rows = "", [_broken(item, depth, indent + 1, start + 1) + "," for item in leading]
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        lead = _broken(key, depth, indent + 1, start) + ", "
        rows.append(lead + _broken(value, depth, indent + 1, _column(lead, start) + 1) + ",")
    return f"{callee}({head}{',' if head else ''}{_rows(rows, indent)})"


def _holds_block(expr: go.Call) -> bool:
    """Whether the call ends in something that reads best with a line for each part."""
    last = expr.arguments[-1]
    if expr.pairs_from is not None:
        return len(expr.arguments) - expr.pairs_from > 2 or expr.pairs_from > 0
    wraps = len(expr.arguments) == 1 and isinstance(last, go.Call) and bool(last.arguments)
    return isinstance(last, go.Func) or (wraps and isinstance(last, go.Call) and _holds_block(last))


def _is_text(last: go.Expr, others: list[go.Expr]) -> bool:
    return not others and isinstance(last, go.Binary) and last.operator == "+"


def _hugged_opening(last: go.Expr, alone: bool) -> int | None:
    """The width of the first line of a last argument that can open on the call's own line."""
    match last:
        case go.Literal(text) if "\n" in text:
            return text.index("\n")
        case go.Func():
            return len(_signature(last)) + len("func {")
        case go.Composite(items=[_, *_]):
            return len(last.type) + 1
        case go.Binary(operator="+") if alone:
            return len(one_line(_chain(last)[0])) + 2
        case go.Call(function=go.Name(text=name), arguments=[*_, final]):
            holds_block = isinstance(final, go.Composite | go.Func) and len(last.arguments) == 1
            return len(name) + 1 if alone or holds_block or last.pairs_from == 0 else None
    return None


def _elements(expr: go.Composite, indent: int) -> list[str]:
    start = indent * _TAB
    if expr.keys:
        keys = [_broken(key, 1, indent, start) for key in expr.keys]
        column = start + min(max(map(len, keys)), WIDTH // 2) + 3
        values = [_broken(item, 1, indent, column) for item in expr.items]
        return literals.keyed(zip(keys, values, strict=True))
    if len(expr.items) > 2 * _ENTRIES_ON_A_LINE and all(map(go.is_constant, expr.items)):
        return [_filled([one_line(item) for item in expr.items], ",", indent, start) + ","]
    return [_broken(item, 1, indent, start + 1) + "," for item in expr.items]


def _rows(rows: list[str], indent: int) -> str:
    return "".join("\n" + "\t" * (indent + 1) + row for row in rows) + "\n" + "\t" * indent


def _filled(words: list[str], joint: str, indent: int, column: int) -> str:
    text = words[0]
    for word in words[1:]:
        fits = _column(text, column) + len(word) + 3 <= WIDTH
        text += joint + (" " if fits else "\n" + "\t" * indent) + word
    return text

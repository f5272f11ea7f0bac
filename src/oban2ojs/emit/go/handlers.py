"""One module as a Go file. A worker is a type with methods, and a shared module has functions."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, constants, layout, mentions, naming, schemas
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.app import App
from oban2ojs.emit.go.statements import Translator
from oban2ojs.emit.go.symbols import Symbols, context_job
from oban2ojs.emit.go.tidy import tidy
from oban2ojs.emit.go.usage import Member
from oban2ojs.passes.known import is_statement

_KEEP = "//lint:ignore U1000 The Elixir calls it from a hole, or from code that cannot run."
_RESERVED = frozenset({*mentions.PACKAGES, "ctx", "w"})


def render(body: ir.WorkerBody, job_type: str, symbols: Symbols, app: App, package: str) -> str:
    members = symbols.members[body.module]
    structs = filter(None, (symbols.methods[member].args for member in members))
    declarations = [struct.declaration(job_type) for struct in structs]
    if body.args_schema:
        value = Translator(body.module, symbols, app).value
        declarations += schemas.declarations(
            symbols.args_type(body.module), body.args_schema, value
        )
    declarations += _members(body, symbols, app)
    name = symbols.workers.pascal(body.module)
    summary = f"{name} runs {job_type} jobs, as {body.module} did in {body.perform.span.file}."
    return resources.render(
        "go/handler.go.j2",
        imports=mentions.imports("\n".join(declarations), package),
        doc=comments.doc(comments.wrapped(summary), body.doc),
        name=name,
        declarations=declarations,
    )


def render_shared(module: ir.Module, symbols: Symbols, app: App, package: str) -> str:
    declarations = list(_members(module, symbols, app))
    summary = f"What the handlers reach of {module.module}, from {module.functions[0].span.file}."
    return resources.render(
        "go/handler.go.j2",
        imports=mentions.imports("\n".join(declarations), package),
        doc=comments.doc(comments.wrapped(summary), module.doc),
        name="",
        declarations=declarations,
    )


def _members(module: ir.Module, symbols: Symbols, app: App) -> Iterator[str]:
    yield from _constants(module, symbols)
    statements = list(filter(is_statement, module.constants))
    yield from (_statement(one, Translator(module.module, symbols, app)) for one in statements)
    done = {*statements, *(one for one in module.constants if one in symbols.readers)}
    printed = (one for one in symbols.members[module.module] if one not in done)
    methods = {one: _method(one, Translator(module.module, symbols, app)) for one in printed}
    unused = _unused(methods, symbols)
    for member, (doc, text, _) in methods.items():
        directive = [*["//"] * bool(doc), _KEEP] * (member in unused)
        yield "\n".join([*doc, *directive, text])


def _constants(body: ir.Module, symbols: Symbols) -> Iterator[str]:
    for constant in body.constants:
        value = constants.value_of(constant.value)
        if value and symbols.readers[constant] and (name := symbols.constant_name(constant)):
            doc = comments.doc(f"{name} is @{constant.name}.", constant.doc)
            yield "\n".join([*doc, layout.expression(f"const {name} = ", value)])


def _statement(constant: ir.Constant, scope: Translator) -> str:
    name = scope.symbols.variable_name(constant)
    value = layout.expression(f"var {name} = ", scope.value(constant.value))
    return "\n".join([*comments.doc(constant.doc), value])


class _Printed(NamedTuple):
    doc: list[str]
    text: str
    selected: set[str]  # its names, and all that follows a dot


def _unused(methods: Mapping[Member, _Printed], symbols: Symbols) -> set[Member]:
    """The first of each group of methods that no printed code calls."""
    by_name = {symbols.methods[member].name: member for member in methods}
    reached: set[Member] = set()

    def reach(pending: list[Member]) -> None:
        while pending:
            if (member := pending.pop()) not in reached:
                reached.add(member)
                pending += (by_name[name] for name in methods[member].selected & by_name.keys())

    reach([one for name, one in by_name.items() if name[0].isupper() or one in symbols.shared])
    unused = set()
    for member in methods:
        if member not in reached:
            unused.add(member)
            reach([member])
    return unused


def _method(member: Member, scope: Translator) -> _Printed:
    method = scope.symbols.methods[member]
    context = scope.context
    if isinstance(member, ir.Constant):
        func = scope.constant(member, method.shape)
        doc = [f"{method.name} is @{member.name}.", member.doc]
    else:
        func = scope.method(member, method)
        doc = [member.doc]
    for constant, variable in reversed(scope.constants.items()):
        described: go.Block = [go.Comment(constant.doc)] if constant.doc else []
        func.body[:0] = [*described, go.Define([variable], constants.value_of(constant.value))]
    if method.takes_context:
        func.parameters.insert(0, context)
    elif job := context_job(member):
        from_job = go.Call(go.Postfix(scope.bound[job], ".Context"), [], context.type, pure=True)
        func.body.insert(0, go.Define([context], from_job))
    tidy(func)
    selected = {expr.text[1:] for expr in go.walk(func) if isinstance(expr, go.Postfix)}
    selected |= {expr.text for expr in go.walk(func) if isinstance(expr, go.Name)}
    naming.assign_names(func, _RESERVED | (selected & scope.symbols.plain_names))
    named = any(expr is scope.receiver for expr in go.walk(func))
    receiver = scope.receiver.type and f"({'w ' * named}{scope.receiver.type}) "
    head = receiver + method.name
    return _Printed(comments.doc(*doc), layout.function(head, func), selected)

"""One worker as a Go file: a type whose methods are the worker's functions and attributes."""

from collections import Counter
from collections.abc import Set
from functools import partial

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, layout, literals, mentions, schemas, scopes
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.ports import Ports, package_names
from oban2ojs.emit.go.statements import Translator
from oban2ojs.emit.go.symbols import PACKAGES, Member, Symbols, job_parameter, unused_name
from oban2ojs.emit.go.tidy import tidy


def render(
    body: ir.WorkerBody,
    job_type: str,
    symbols: Symbols,
    ports: Ports,
    package: str,
    taken: Set[str],
) -> str:
    members: list[Member] = [*body.functions, *body.constants]
    aliases = _port_aliases(body.module, members, symbols, set(taken))
    called = {ref for member in members for ref in symbols.usage[member].ports}
    qualified = {ref: f"{aliases[ref.module]}.{ports.names[ref]}" for ref in called}
    reserved = {*PACKAGES, *aliases.values(), "ctx", "w"}
    translator = partial(Translator, body.module, symbols, qualified, ports.variables)
    declarations = [_method(member, translator(), reserved) for member in members]
    if body.args_schema:
        value = translator().value
        args_type = symbols.args_type(body.module)
        declarations[:0] = schemas.declarations(args_type, body.args_schema, value)

    folders = {alias: f"{package}/{ports.folders[module]}" for module, alias in aliases.items()}
    paths = folders | {name: path.format(package) for name, path in PACKAGES.items()}
    used = mentions.qualifiers("\n".join(declarations))
    name = symbols.workers.pascal(body.module)
    summary = comments.wrapped(f"{name} runs {job_type} jobs, as {body.module} did.")
    return resources.render(
        "go/handler.go.j2",
        imports=literals.imports(
            (path for alias, path in paths.items() if alias in used),
            package,
            {path: alias for alias, path in folders.items()},
        ),
        doc=comments.doc(summary, body.doc),
        name=name,
        declarations=declarations,
    )


def _port_aliases(
    worker: str, members: list[Member], symbols: Symbols, taken: set[str]
) -> dict[str, str]:
    """The shortest name for each ports package that neither another one nor a variable has."""
    usages = [symbols.usage[member] for member in members]
    modules = sorted({ref.module for usage in usages for ref in usage.ports})
    wanted = Counter(name for module in modules for name in set(package_names(module)))
    taken |= {literals.unexported(name) for usage in usages for name in usage.variables}
    aliases = {}
    for module in modules:
        # The ports filed under the worker itself are its queries and its dynamic calls.
        names = ["ports"] * (module == worker) + package_names(module)
        free = (name for name in names if wanted[name] <= 1 and name not in taken)
        aliases[module] = unused_name(next(free, names[-1]), taken)
    return aliases


def _inline_context(func: go.Func, context: go.Variable) -> None:
    """Writes `job.Context()` in the one call that needs it."""
    uses = [e for e in go.walk(func) if isinstance(e, go.Call) and context in e.arguments]
    if len(uses) == 1 and isinstance(first := func.body[0], go.Define) and first.value:
        uses[0].arguments[0] = first.value
        del func.body[0]


def _method(member: Member, scope: Translator, reserved: set[str]) -> str:
    method = scope.symbols.methods[member]
    context = scope.context
    if isinstance(member, ir.Constant):
        func = scope.function((), (ir.Return(member.value),), method.result)
        doc = [f"{method.name} is @{member.name}."]
    else:
        func = scope.method(member, method.result)
        doc = [member.doc]
    if method.takes_context:
        func.parameters.insert(0, context)
    elif job := job_parameter(member):
        from_job = go.Call(go.Postfix(scope.bound[job], ".Context"), [], context.type, pure=True)
        func.body.insert(0, go.Define([context], from_job))
    tidy(func)
    # Read later, the job as it came would keep the cast job from taking over its name.
    casts_job = sum(var.kind is ir.Kind.JOB for var in scope.bound) > 1
    if not method.takes_context and not casts_job:
        _inline_context(func, context)
    scopes.assign_names(func, reserved)
    named = any(expr is scope.receiver for expr in go.walk(func))
    head = f"({'w ' * named}{scope.receiver.type}) {method.name}"
    return "\n".join([*comments.doc(*doc), layout.function(head, func)])

"""The package app: a typed function for each port, through which the handlers call it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, holding, layout, literals, mentions, shapes, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.ports import Ports, package_names
from oban2ojs.ir import types as ty
from oban2ojs.model.files import OutputFile
from oban2ojs.parsing.go import parse
from oban2ojs.passes.inference import lattice

PATH = "internal/app/ports.go"
_ORDINALS = ("first", "second", "third", "fourth")
_LOCALS = ("ctx", "err", "value", "written", *_ORDINALS)
# What a comment cannot hold, or gofmt would rewrite in one.
_UNSAFE = re.compile(r"[^ -~]|['`\\]")
_SUMMARY = re.compile(r"^// (\w+) calls (.*)\.$", re.M)


class Adapter(NamedTuple):
    name: str
    port: ir.Port
    parameters: list[str]  # their Go types, less the module's
    shape: shapes.Shape
    expected: ty.Type | None  # what its callers know of the value, beyond the port's signature
    module: str | None  # its first argument, if that is the module of a model


class App:
    def __init__(self, program: ir.Program, ports: Ports, models: Models, earlier: str) -> None:
        """`earlier` is the file of the last conversion. Edited handlers rely on its names."""
        self._program, self._ports, self.models = program, ports, models
        self._earlier = earlier
        self.has_untyped = any(map(ports.is_untyped, program.ports.values()))
        self._names = {what: name for name, what in _SUMMARY.findall(earlier)}
        self._taken = set(self._names.values())
        self._adapters: dict[str, Adapter] = {}
        self._wanted = Counter(name for ref in program.ports for name in self._candidates(ref))

    def adapter(self, call: ir.PortCall, expected: ty.Type | None) -> Adapter:
        port = self._program.ports[call.target]
        first = call.args[0] if call.args else None
        module = first.name.removeprefix("Elixir.") if isinstance(first, ir.Atom) else None
        # A function of that same module needs no name of its own for it.
        is_foreign = module in self.models.pointers and module != port.ref.module
        module = module if is_foreign else None
        what = str(port.ref) + (f" on {module}" if module else "")
        what = _UNSAFE.sub(_escaped, what + (f" for {ty.text(expected)}" if expected else ""))
        if what not in self._adapters:
            signature = port.signature
            parameters = self._ports.parameters(port)
            if expected:
                signature = ir.Signature(signature.params, expected)
            self._adapters[what] = Adapter(
                self._names.get(what) or self._name(port.ref, expected, module),
                port,
                parameters[bool(module) :],
                shapes.shape_of(signature, self.models, raises=True),
                expected,
                module,
            )
        return self._adapters[what]

    def _candidates(self, ref: ir.Ref) -> list[str]:
        segments = [literals.exported(segment) for segment in ref.module.split(".")]
        starts = reversed(range(len(segments)))
        return ["".join(segments[start:]) + self._ports.names[ref] for start in starts]

    def _name(self, ref: ir.Ref, expected: ty.Type | None, module: str | None) -> str:
        names = self._candidates(ref)
        name = next((one for one in names if self._wanted[one] == 1), names[-1])
        if expected or module:
            structs = (
                one.name for one in lattice.parts(expected or ty.ANY) if isinstance(one, ty.Struct)
            )
            known = [module] if module else sorted(self.models.pointers.keys() & structs)
            name += self.models.name(known[0]) if known else "Checked"
            free = (name + str(number) * (number > 1) for number in range(1, len(self._taken) + 2))
            name = next(one for one in free if one not in self._taken and not self._wanted[one])
        return unused_name(name, self._taken)

    def render(self, package: str, kept: Collection[str]) -> tuple[OutputFile, str]:
        """Also gives a file of just the functions that stay because written code calls them."""
        called = {name for text in kept for name in parse(text).uses_of("internal/app")}
        called -= {adapter.name for adapter in self._adapters.values()}
        earlier = parse(self._earlier)
        left = [one for one in earlier.declarations if one.names[0] in called]
        named = {name for one in left for name in one.qualifiers}
        aliases = {path: name for name, path in earlier.imports if name in named}
        staying = _file([one.text for one in left], aliases, package)
        taken = {*aliases.values(), *_LOCALS}
        taken |= {literals.unexported(n) for a in self._adapters.values() for n in a.port.params}
        functions = {one.names[0]: one.text for one in left}
        for what, adapter in sorted(self._adapters.items()):
            module = adapter.port.ref.module
            path = f"{package}/{self._ports.folders[module]}"
            if path not in aliases:
                names = package_names(module)
                free = next((name for name in names if name not in taken), names[-1])
                aliases[path] = unused_name(free, taken)
            functions[adapter.name] = self._function(what, adapter, aliases[path])
        text = _file([functions[name] for name in sorted(functions)], aliases, package)
        return OutputFile(PATH, text), staying

    def _function(self, what: str, adapter: Adapter, alias: str) -> str:
        port, context = adapter.port, go.Variable("ctx", go.CONTEXT)
        taken = {*_LOCALS, *mentions.PACKAGES}
        names = [unused_name(literals.unexported(name), taken) for name in port.params]
        parameters = list(map(go.Variable, names[bool(adapter.module) :], adapter.parameters))
        arguments: list[go.Expr] = list(parameters)
        if adapter.module:
            arguments.insert(0, values.atom(f"Elixir.{adapter.module}"))
        function, label = f"{alias}.{self._ports.names[port.ref]}", values.string(str(port.ref))
        body: go.Block = []
        if self._ports.is_untyped(port):
            call = go.call("ex.CallUntyped", context, label, go.Name(function), *arguments)
        else:
            # A handler may give a model or a closure where the port takes any Elixir value.
            given = (
                go.call("ex.TermIn", context, one)
                if one.type == go.ANY
                else holding.convert(one, wanted)
                for one, wanted in zip(arguments, self._ports.parameters(port), strict=True)
            )
            gave = _gave(go.call(function, context, *given), self._ports.shape(port))
            written = go.Func([], "(any, error)", gave)
            variable = go.Variable("written", written.type)
            body.append(go.Define([variable], written))
            call = go.call("ex.CallPort", context, label, variable, *arguments)
        body += _answer(call, adapter)
        func = go.Func([context, *parameters], adapter.shape.results, body)
        doc = comments.comment(f"{adapter.name} calls {what}.")
        return "\n".join([*doc, layout.function(adapter.name, func)])


def _escaped(character: re.Match[str]) -> str:
    return f"\\u{{{ord(character[0]):x}}}"


def _gave(call: go.Expr, shape: shapes.Shape) -> go.Block:
    """The body of a function that gives a written port's results as one value and an error."""
    if isinstance(shape.held, holding.Several):
        types = [part for part in shape.held.parts if isinstance(part, str)]
        results = list(map(go.Variable, _ORDINALS, types))
        err = go.Variable("err", holding.ERROR)
        # Normalize converts what the tuple holds.
        elements = holding.elements(go.Values(list(results), shape.held))
        whole = values.tuple_of(elements)
        whole = values.tagged("ok", whole) if shape.is_ok else whole
        declared: go.Block = [go.Define([one], None) for one in (*results, err)]
        return [
            *declared,
            go.Assign([*results, err], [call]),
            go.Simple("return", go.Values([whole, err])),
        ]
    if shape.held:
        return [go.Simple("return", go.call(f"ex.Gave{'Ok' * shape.is_ok}[{shape.held}]", call))]
    return [go.Simple("return", go.Values([values.atom("ok") if shape.is_ok else go.NIL, call]))]


def _answer(call: go.Expr, adapter: Adapter) -> go.Block:
    """Returns the Elixir value that the call gives, as the adapter's results."""
    shape = adapter.shape
    if not adapter.expected and not shape.is_several:
        return [go.Simple("return", shapes.separated(shape, [call]))]
    value, err = go.Variable("value"), go.Variable("err", holding.ERROR)
    body: go.Block = [go.Define([value, err], call)]
    if adapter.expected:
        source = f"the value of the port {adapter.port.ref}"
        check = go.Simple("", holding.expected(value, source, adapter.expected))
        body.append(go.If(go.Binary("==", err, go.NIL), [check]))
    if not shape.is_several:
        return [*body, go.Simple("return", shapes.separated(shape, [value, err]))]
    failed = go.Simple("return", go.Values([holding.zero(shape.held), err]))
    init = go.Define([err], go.call("ex.ErrorOf", value, err, type=err.type))
    results = holding.convert(go.call("ex.MustOk", value) if shape.is_ok else value, shape.held)
    return [
        *body,
        go.If(go.Binary("!=", err, go.NIL), [failed], init=init),
        go.Simple("return", go.Values([results, go.NIL])),
    ]


def _file(functions: list[str], aliases: Mapping[str, str], package: str) -> str:
    imports = mentions.imports("\n".join(functions), package, aliases)
    return resources.render("go/app.go.j2", imports=imports, functions=functions)

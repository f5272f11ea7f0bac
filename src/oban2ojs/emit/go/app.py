"""The package app: a typed function for each port, through which the handlers call it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, holding, layout, literals, mentions, shapes, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.ports import Ports, package_names
from oban2ojs.emit.go.written_out import Argument, Entries, Module, WrittenOut, port_calls
from oban2ojs.ir import types as ty
from oban2ojs.model.files import OutputFile
from oban2ojs.parsing.go import Declaration, parse
from oban2ojs.passes.inference import lattice

PATH = "internal/app/ports.go"
_ORDINALS = ("first", "second", "third", "fourth")
_LOCALS = ("ctx", "err", "value", "written", *_ORDINALS)
# What a comment cannot hold, or gofmt would rewrite in one.
_UNSAFE = re.compile(r"[^ -~]|['`\\]")
_SUMMARY = re.compile(r"^// (\w+) calls (.*)\.$", re.M)
_STRUCT = re.compile(r"^// (\w+) is the (\w+) of (\w+)\.$", re.M)


class Adapter(NamedTuple):
    name: str
    port: ir.Port
    written: tuple[Argument, ...]  # what it knows of each of the port's arguments
    parameters: list[str]  # the Go type of each, or nothing for a module
    shape: shapes.Shape
    expected: ty.Type | None  # what its callers know of the value, beyond the port's signature


class App:
    def __init__(
        self, program: ir.Program, ports: Ports, models: Models, earlier: str, kept: Iterable[str]
    ) -> None:
        """`earlier` is the file of the last conversion, and `kept` the code that relies on it."""
        self._program, self._ports, self.models = program, ports, models
        self._earlier = earlier
        self.has_untyped = any(map(ports.is_untyped, program.ports.values()))
        self._written_out = WrittenOut(program, models)
        relied_on = _needed(earlier, kept)
        self._taken = {one.names[0] for one in relied_on}
        self._names = {what: n for n, what in _SUMMARY.findall(earlier) if n in self._taken}
        self._structs = {(of, at): name for name, at, of in _STRUCT.findall(earlier)}
        self._adapters: dict[str, Adapter] = {}
        self._wanted = Counter(name for ref in program.ports for name in self._candidates(ref))
        self._first = self._first_choices()

    def adapter(self, call: ir.PortCall, expected: ty.Type | None) -> Adapter:
        port, written = self._program.ports[call.target], self._written_out.of(call)
        what = _described(port, written, expected)
        if what not in self._adapters:
            signature = port.signature
            if expected:
                signature = ir.Signature(signature.params, expected)
            name = self._names.get(what) or self._name(port.ref, expected, written, what)
            parameters = [
                self._parameter(name, what in self._names, *one)
                for one in zip(port.params, written, self._ports.parameters(port), strict=True)
            ]
            shape = shapes.shape_of(signature, self.models, raises=True)
            self._adapters[what] = Adapter(name, port, written, parameters, shape, expected)
        return self._adapters[what]

    def _first_choices(self) -> dict[ir.Ref, str]:
        """The function that has each port's own name: the plain one, if any call needs that."""
        first: dict[ir.Ref, str] = {}
        for call in port_calls(self._program):
            port, written = self._program.ports[call.target], self._written_out.of(call)
            if not any(written) or (port.ref not in first and not _suffix("", written)):
                first[port.ref] = _described(port, written, None)
        return first

    def _parameter(
        self, function: str, is_kept: bool, name: str, given: Argument, held: str
    ) -> str:
        if not isinstance(given, Entries):
            return "" if given else held
        if not given.is_struct:
            return given.held[0]
        earlier = self._structs.get((function, name)) if is_kept else None
        # An arity or a number in the function's name is no part of what the struct is.
        wished = re.sub(r"(OrRaise)?\d*$", "", function) + _struct_noun(name, given)
        return "app." + (earlier or self._unused(wished))

    def _candidates(self, ref: ir.Ref) -> list[str]:
        segments = [literals.exported(segment) for segment in ref.module.split(".")]
        starts = reversed(range(len(segments)))
        return ["".join(segments[start:]) + self._ports.names[ref] for start in starts]

    def _name(
        self, ref: ir.Ref, expected: ty.Type | None, written: tuple[Argument, ...], what: str
    ) -> str:
        names = self._candidates(ref)
        name = next((one for one in names if self._wanted[one] == 1), names[-1])
        suffix = _suffix(name, written)
        if expected and not any(isinstance(one, Module) and one.is_model for one in written):
            structs = (one.name for one in lattice.parts(expected) if isinstance(one, ty.Struct))
            known = sorted(self.models.pointers.keys() & structs)
            suffix += self.models.name(known[0]) if known else "Checked"
        if not suffix and self._first.get(ref, what) == what and name not in self._taken:
            return unused_name(name, self._taken)
        nouns = (
            _struct_noun(param, one)
            for param, one in zip(self._program.ports[ref].params, written, strict=True)
            if isinstance(one, Entries)
        )
        return self._unused(name + (suffix or "".join(f"With{noun}" for noun in nouns)))

    def _unused(self, name: str) -> str:
        numbered = (name + str(number) * (number > 1) for number in count(1))
        free = next(one for one in numbered if one not in self._taken and not self._wanted[one])
        return unused_name(free, self._taken)

    def render(self, package: str, kept: Collection[str]) -> tuple[OutputFile, str]:
        """Also gives a file of just the functions that stay because written code calls them."""
        current = {adapter.name for adapter in self._adapters.values()}
        current |= {_local(held) for one in self._adapters.values() for held in one.parameters}
        earlier = parse(self._earlier)
        left = [one for one in _needed(self._earlier, kept) if one.names[0] not in current]
        named = {name for one in left for name in one.qualifiers}
        aliases = {path: name for name, path in earlier.imports if name in named}
        staying = _file([one.text for one in left], aliases, package)
        taken = {*aliases.values(), *_LOCALS}
        taken |= {n for one in self._adapters.values() for pair in _names(one) for n in pair}
        functions = {one.names[0]: one.text for one in left}
        for what, adapter in sorted(self._adapters.items()):
            module = adapter.port.ref.module
            path = f"{package}/{self._ports.folders[module]}"
            if path not in aliases:
                names = package_names(module)
                free = next((name for name in names if name not in taken), names[-1])
                aliases[path] = unused_name(free, taken)
            functions[adapter.name] = self._function(what, adapter, aliases[path])
            functions |= _structs(adapter)
        text = _file([functions[name] for name in sorted(functions)], aliases, package)
        return OutputFile(PATH, text), staying

    def _function(self, what: str, adapter: Adapter, alias: str) -> str:
        port, context = adapter.port, go.Variable("ctx", go.CONTEXT)
        parameters: list[go.Variable] = []
        arguments: list[go.Expr] = []
        body: go.Block = []
        for (name, whole), given, held in zip(
            _names(adapter), adapter.written, adapter.parameters, strict=True
        ):
            if isinstance(given, Module):
                arguments.append(values.atom(f"Elixir.{given.name}"))
                continue
            parameters.append(argument := go.Variable(name, held))
            if given:
                term = given.term(argument)
                argument.type, argument = _local(held), go.Variable(whole, term.type)
                body.append(go.Define([argument], term))
            arguments.append(argument)
        function, label = f"{alias}.{self._ports.names[port.ref]}", values.string(str(port.ref))
        if self._ports.is_untyped(port):
            call = go.call("ex.CallUntyped", context, label, go.Name(function), *arguments)
        else:
            # A handler may give a model or a closure where the port takes any Elixir value.
            passed = (
                go.call("ex.TermIn", context, one)
                if one.type == go.ANY
                else holding.convert(one, wanted)
                for one, wanted in zip(arguments, self._ports.parameters(port), strict=True)
            )
            gave = _gave(go.call(function, context, *passed), self._ports.shape(port))
            written = go.Func([], "(any, error)", gave)
            variable = go.Variable("written", written.type)
            body.append(go.Define([variable], written))
            call = go.call("ex.CallPort", context, label, variable, *arguments)
        body += _answer(call, adapter)
        func = go.Func([context, *parameters], adapter.shape.results, body)
        doc = comments.comment(f"{adapter.name} calls {what}.")
        return "\n".join([*doc, layout.function(adapter.name, func)])


def _needed(earlier: str, kept: Iterable[str]) -> list[Declaration]:
    """The functions of the earlier file that this code calls, and the structs that they take."""
    named = {name for text in kept for name in parse(text).uses_of("internal/app")}
    named |= {name for name, _, function in _STRUCT.findall(earlier) if function in named}
    return [one for one in parse(earlier).declarations if one.names[0] in named]


def _described(port: ir.Port, written: tuple[Argument, ...], expected: ty.Type | None) -> str:
    """All that a function's signature follows from, beyond its port's."""
    what = str(port.ref)
    for name, given in zip(port.params, written, strict=True):
        if isinstance(given, Module):
            what += f" on {given.name}" if given.is_model else f" with {given.name} as {name}"
        elif given:
            form = '"{}" => {}' if given.keys.kind == "strings" else "{}: {}"
            inside = ", ".join(map(form.format, given.keys.names, given.held))
            whole = f"[{inside}]" if given.keys.kind == "keywords" else f"%{{{inside}}}"
            what += f" with {whole} as {name}"
    return _UNSAFE.sub(_escaped, what + (f" for {ty.text(expected)}" if expected else ""))


def _suffix(name: str, written: tuple[Argument, ...]) -> str:
    """What a reader of the call could not see without it."""
    suffix = ""
    for given in written:
        if isinstance(given, Module):
            suffix += given.suffix
        elif given and not given.is_struct:
            suffix += "With" * (not (name + suffix).endswith("By")) + given.fields[0]
    return suffix


def _struct_noun(parameter: str, given: Entries) -> str:
    if parameter in ("attrs", "changes", "clauses", "options", "opts", "params", "payload"):
        return literals.exported(parameter)
    return "Opts" if given.keys.kind == "keywords" else "Params"


def _names(adapter: Adapter) -> list[tuple[str, str]]:
    """For each parameter, its name and that of the Elixir value which is made of it."""
    taken = {*_LOCALS, *mentions.PACKAGES}
    own = [unused_name(literals.unexported(name), taken) for name in adapter.port.params]
    names = []
    for name, given in zip(own, adapter.written, strict=True):
        if not isinstance(given, Entries):
            names.append((name, name))
        elif given.is_struct:
            names.append((name, unused_name("entries", taken)))
        else:
            names.append((unused_name(literals.unexported(given.keys.names[0]), taken), name))
    return names


def _structs(adapter: Adapter) -> dict[str, str]:
    found = {}
    for param, given, held in zip(
        adapter.port.params, adapter.written, adapter.parameters, strict=True
    ):
        if isinstance(given, Entries) and given.is_struct:
            rows = literals.columns(zip(given.fields, given.held, strict=True))
            name, lines = _local(held), "".join(f"\t{row}\n" for row in rows)
            found[name] = (
                f"// {name} is the {param} of {adapter.name}.\ntype {name} struct {{\n{lines}}}"
            )
    return found


def _local(held: str) -> str:
    return held.removeprefix("app.") if held.startswith("app.") else held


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

"""The package app: the typed functions through which the handlers call ports and make jobs."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from oban2ojs import ir, resources
from oban2ojs.emit.go import comments, holding, layout, literals, mentions, shapes, values
from oban2ojs.emit.go import syntax as go
from oban2ojs.emit.go.literals import unused_name
from oban2ojs.emit.go.models import Models
from oban2ojs.emit.go.ports import Ports, package_names
from oban2ojs.emit.go.written_out import (
    Argument,
    Entries,
    Module,
    WrittenOut,
    port_calls,
    shortest_ending,
)
from oban2ojs.ir import types as ty
from oban2ojs.model.files import OutputFile
from oban2ojs.parsing.go import Declaration, parse
from oban2ojs.passes.inference import lattice

PATH = "internal/app/ports.go"
_OF_NEW = ("args", "opts")
_ORDINALS = ("first", "second", "third", "fourth")
_LOCALS = ("ctx", "err", "value", "written", *_ORDINALS)
# What a comment cannot hold, or gofmt would rewrite in one.
_UNSAFE = re.compile(r"[^ -~]|['`\\]")
_SUMMARY = re.compile(r"^// (\w+) calls (.*)\.$", re.M)
_STRUCT = re.compile(r"^(// (\w+) is Elixir's argument (\d+) in (\w+)\.)$", re.M)


class Adapter(NamedTuple):
    name: str
    port: ir.Port
    written: tuple[Argument, ...]  # what it knows of each of the port's arguments
    parameters: list[str]  # the Go type of each, or nothing for a module
    shape: shapes.Shape
    expected: ty.Type | None  # what its callers know of the value, beyond the port's signature


class Constructor(NamedTuple):
    """A worker's `new`."""

    name: str
    policy: str
    written: tuple[Argument, ...]
    parameters: list[str]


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
        self._structs = {(of, int(at)): name for _, name, at, of in _STRUCT.findall(earlier)}
        self._adapters: dict[str, Adapter] = {}
        self._constructors: dict[str, Constructor] = {}
        self._wanted = Counter(name for ref in program.ports for name in self._candidates(ref))
        self._first = self._first_choices()

    def adapter(self, call: ir.PortCall, expected: ty.Type | None) -> Adapter:
        port, written = self._program.ports[call.target], self._written_out.of(call)
        what = _described(port.ref, written, expected)
        if what not in self._adapters:
            signature = port.signature
            if expected:
                signature = ir.Signature(signature.params, expected)
            name = self._names.get(what) or self._name(port.ref, expected, written, what)
            own = self._ports.parameters(port)
            parameters = list(self._parameters(name, what, port.params, written, own))
            shape = shapes.shape_of(signature, self.models, raises=True)
            self._adapters[what] = Adapter(name, port, written, parameters, shape, expected)
        return self._adapters[what]

    def constructor(self, job: ir.NewJob, policy: str) -> Constructor | None:
        """None if nothing that the job is given is written out."""
        written = self._written_out.of_job(job)
        if not job.worker or not any(written):
            return None
        params = _OF_NEW[: len(written)]
        what = _described(ir.Ref(job.worker, "new", len(written)), written, None)
        if what not in self._constructors:
            own = literals.exported(shortest_ending(job.worker, self._program.workers))
            name = "New" + (re.sub(r"(Worker|Job)$", "", own) or own) + "Job"
            name = self._names.get(what) or self._unused(name + _suffix(name, written))
            parameters = list(self._parameters(name, what, params, written, [go.ANY] * len(params)))
            self._constructors[what] = Constructor(name, policy, written, parameters)
        return self._constructors[what]

    def _first_choices(self) -> dict[ir.Ref, str]:
        """The function that has each port's own name: the plain one, if any call needs that."""
        first: dict[ir.Ref, str] = {}
        for call in port_calls(self._program):
            port, written = self._program.ports[call.target], self._written_out.of(call)
            if not any(written) or (port.ref not in first and not _suffix("", written)):
                first[port.ref] = _described(port.ref, written, None)
        return first

    def _parameters(
        self,
        function: str,
        what: str,
        params: tuple[str, ...],
        written: tuple[Argument, ...],
        own: list[str],
    ) -> Iterator[str]:
        """`own` are the types of those that are not written out."""
        # The function's arity and its other arguments are no part of what a struct is.
        stem = re.sub(r"^New(?=.*Job)|OrRaise\d*|\d+(?=With|$)", "", function)
        stem = re.sub(r"With(?!.*Job)[A-Z]\w*$", "", stem)
        for at, (name, given, held) in enumerate(zip(params, written, own, strict=True), 1):
            if not isinstance(given, Entries):
                yield "" if given else held
            elif not given.is_struct:
                yield given.held[0] if given.held else ""
            else:
                earlier = self._structs.get((function, at)) if what in self._names else None
                wished = stem + given.suffix.removeprefix("With") + _struct_noun(name, given)
                yield "app." + (earlier or self._unused(wished))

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
        return self._unused(name + suffix)

    def _unused(self, name: str) -> str:
        numbered = (name + str(number) * (number > 1) for number in count(1))
        free = next(one for one in numbered if one not in self._taken and not self._wanted[one])
        return unused_name(free, self._taken)

    def render(self, package: str, kept: Collection[str]) -> tuple[OutputFile, str]:
        """Also gives a file of just the functions that stay because written code calls them."""
        made: list[Adapter | Constructor] = [*self._adapters.values(), *self._constructors.values()]
        current = {_local(name) for one in made for name in (one.name, *one.parameters)}
        earlier = parse(self._earlier)
        left = [one for one in _needed(self._earlier, kept) if one.names[0] not in current]
        named = {name for one in left for name in one.qualifiers}
        aliases = {path: name for name, path in earlier.imports if name in named}
        staying = _file([one.alone for one in left], aliases, package)
        taken = {*aliases.values(), *_LOCALS}
        taken |= {
            n
            for one in self._adapters.values()
            for pair in _names(one.port.params, one.written)
            for n in pair
        }
        docs = {name: f"{doc}\n" for doc, name, _, _ in _STRUCT.findall(self._earlier)}
        functions = {one.names[0]: docs.get(one.names[0], "") + one.alone for one in left}
        for what, adapter in sorted(self._adapters.items()):
            module = adapter.port.ref.module
            path = f"{package}/{self._ports.folders[module]}"
            if path not in aliases:
                names = package_names(module)
                free = next((name for name in names if name not in taken), names[-1])
                aliases[path] = unused_name(free, taken)
            functions[adapter.name] = self._function(what, adapter, aliases[path])
            functions |= _structs(adapter)
        for what, constructor in self._constructors.items():
            functions[constructor.name] = _constructor(what, constructor)
            functions |= _structs(constructor)
        text = _file([functions[name] for name in sorted(functions)], aliases, package)
        return OutputFile(PATH, text), staying

    def _function(self, what: str, adapter: Adapter, alias: str) -> str:
        port, context = adapter.port, go.Variable("ctx", go.CONTEXT)
        parameters, arguments, body = _received(port.params, adapter)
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
    named |= {name for _, name, _, function in _STRUCT.findall(earlier) if function in named}
    return [one for one in parse(earlier).declarations if one.names[0] in named]


def _described(ref: ir.Ref, written: tuple[Argument, ...], expected: ty.Type | None) -> str:
    """All that a function's signature follows from, beyond its port's."""
    what = str(ref)
    for at, given in enumerate(written, 1):
        if isinstance(given, Module):
            what += (
                f" on {given.name}" if given.is_model else f" with {given.name} as argument {at}"
            )
        elif given:
            form = '"{}" => {}' if given.keys.kind == "strings" else "{}: {}"
            inside = ", ".join(map(form.format, given.keys.names, given.held))
            whole = f"[{inside}]" if given.keys.kind == "keywords" else f"%{{{inside}}}"
            what += f" with {whole} as argument {at}"
    return _UNSAFE.sub(_escaped, what + (f" for {ty.text(expected)}" if expected else ""))


def _suffix(name: str, written: tuple[Argument, ...]) -> str:
    suffix = "".join(given.suffix for given in written if given)
    suffix = re.sub(r"(?<=.)With(?=[A-Z])", "And", suffix) if suffix.startswith("With") else suffix
    return suffix.removeprefix("With") if re.search(r"By(OrRaise)?$", name) else suffix


def _struct_noun(parameter: str, given: Entries) -> str:
    if parameter in ("args", "attrs", "options", "opts", "params"):
        return literals.exported(parameter)
    return "Opts" if given.keys.kind == "keywords" else "Params"


def _received(
    params: tuple[str, ...], function: Adapter | Constructor
) -> tuple[list[go.Variable], list[go.Expr], go.Block]:
    """Its parameters, Elixir's arguments, and the statements that make these of those."""
    parameters: list[go.Variable] = []
    arguments: list[go.Expr] = []
    body: go.Block = []
    rows = zip(_names(params, function.written), function.written, function.parameters, strict=True)
    for (name, whole), given, held in rows:
        if isinstance(given, Module):
            arguments.append(values.atom(f"Elixir.{given.name}"))
            continue
        argument = go.Variable(name, _local(held))
        parameters += [argument] * bool(held)
        if given:
            term = given.term(argument)
            argument = go.Variable(whole, term.type)
            body.append(go.Define([argument], term))
        arguments.append(argument)
    return parameters, arguments, body


def _constructor(what: str, function: Constructor) -> str:
    parameters, arguments, body = _received(_OF_NEW[: len(function.written)], function)
    policy = go.Name(f"policies.{function.policy}")
    body.append(go.Simple("return", go.call("runtime.ObanNew", policy, *arguments)))
    doc = comments.comment(f"{function.name} calls {what}.")
    return "\n".join([*doc, layout.function(function.name, go.Func(parameters, go.ANY, body))])


def _names(params: tuple[str, ...], written: tuple[Argument, ...]) -> list[tuple[str, str]]:
    """For each parameter, its name and that of the Elixir value which is made of it."""
    taken = {*_LOCALS, *mentions.PACKAGES}
    own = [unused_name(literals.unexported(name), taken) for name in params]
    names = []
    for name, given in zip(own, written, strict=True):
        if not isinstance(given, Entries) or not given.held:
            names.append((name, name))
        elif given.is_struct:
            names.append((name, unused_name("entries", taken)))
        else:
            names.append((unused_name(literals.unexported(given.keys.names[0]), taken), name))
    return names


def _structs(function: Adapter | Constructor) -> dict[str, str]:
    found = {}
    for at, (given, held) in enumerate(zip(function.written, function.parameters, strict=True), 1):
        if isinstance(given, Entries) and given.is_struct:
            rows = literals.columns(zip(given.fields, given.held, strict=True))
            name, lines = _local(held), "".join(f"\t{row}\n" for row in rows)
            doc = f"// {name} is Elixir's argument {at} in {function.name}."
            found[name] = f"{doc}\ntype {name} struct {{\n{lines}}}"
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

"""Infers the types of a whole program: each function has one signature for all its callers.

Some types are taken on trust: a `@spec`, and what the application gives to its jobs and producers.
Where the code tests for what such a type rules out, it is dropped and inference starts again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Protocol

from oban2ojs import ir
from oban2ojs.ir import Use
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import walk
from oban2ojs.ir.rewrite import set_value
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import demands, finishing, lattice, signatures
from oban2ojs.passes.inference.bodies import Body
from oban2ojs.passes.inference.lattice import certain, fits, join, union
from oban2ojs.passes.inference.origins import Origins
from oban2ojs.passes.inference.outline import Outline

_ANY_JOB = ty.Job(ty.Args())
_DEEPEST_CALL = 8  # that is typed while its callers wait, which takes stack


class Application(Protocol):
    """What the rest of the application's source shows."""

    def model(self, name: str) -> ir.Model | None: ...

    def port_result(self, port: ir.Port, args: tuple[Type, ...], trusts_specs: bool) -> Type: ...

    def sent_args(self, worker: str) -> dict[str, Type]:
        """The keys that the inserts give one type to."""

    def given(self, function: ir.Function, place: int) -> Type:
        """What the application's own calls pass to a producer."""


@dataclass
class _Doubts:
    """What earlier rounds have shown."""

    specs: set[ir.Ref] = field(default_factory=set)  # ports whose callers contradict a spec
    inserts: set[str] = field(default_factory=set)  # workers that take more than is sent
    params: set[ir.Var] = field(default_factory=set)  # those that take more than they are given
    results: dict[ir.Ref, Type] = field(default_factory=dict)  # what callers expect of a port too
    fields: dict[tuple[str, str], Type] = field(default_factory=dict)  # what handlers put there


def infer(program: ir.Program, app: Application, pins: ir.Pins) -> ir.Program:
    outline = Outline(program, app.model, pins.signatures)
    doubts = _Doubts()
    for name, unknown in pins.models.items():
        for one in model.fields if (model := app.model(name)) else ():
            if one.name in unknown and one.type is not ANY:
                is_list = any(isinstance(case, ty.List) for case in lattice.cases(one.type))
                doubts.fields[name, one.name] = ty.List(ANY) if is_list else ANY
    while True:
        before = _Doubts(*map(copy, vars(doubts).values()))
        solution = _Round(outline, app, doubts)
        solution.doubt()
        if doubts == before:
            return solution.program(pins.models)


class _Round:
    def __init__(self, outline: Outline, app: Application, doubts: _Doubts) -> None:
        self._outline, self._app, self._doubts = outline, app, doubts
        self._params: dict[ir.Ref, tuple[Type, ...]] = {}
        self._bodies: dict[ir.Ref, Body] = {}
        self._results: dict[ir.Ref, Type] = defaultdict(lambda: NEVER)
        self._constants: dict[ir.Constant, ir.Constant] = {}
        self._pending: dict[ir.Ref, None] = {}
        self._callers: dict[ir.Ref, dict[ir.Ref, None]] = defaultdict(dict)
        self._under_way: list[ir.Ref] = []
        functions = outline.functions
        for ref, function in functions.items():
            if ref in outline.entries:
                self._offer(ref, [self._job(outline.entries[ref], ref)])
            elif ref in outline.public or ref in outline.pins:
                self._offer(ref, self._open(function))
        self._solve()
        # What only unreachable code calls is still printed.
        for ref, function in functions.items():
            if ref not in self._bodies:
                self._offer(ref, self._open(function))
                self._solve()

    def _open(self, function: ir.Function) -> list[Type]:
        """The parameters of a function whose callers are not all in sight."""
        asked = demands.of_parameters(function, self.model)
        return [
            _ANY_JOB if one.kind is ir.Kind.JOB else asked.get(one) or self._given(function, place)
            for place, one in enumerate(function.params)
        ]

    def _given(self, producer: ir.Function, place: int) -> Type:
        is_doubted = producer.params[place] in self._doubts.params
        if is_doubted or producer.ref not in self._outline.public:
            return ANY
        if (from_end := len(producer.params) - place) <= len(producer.defaults):
            default = finishing.default_type(producer.defaults[-from_end])
            return ty.List(ANY) if isinstance(default, ty.List) else ANY
        return signatures.of_producer(self._app.given(producer, place))

    def _job(self, worker: ir.WorkerBody, entry: ir.Ref) -> Type:
        if entry != worker.perform.ref or worker.args_schema:
            return _ANY_JOB
        asked = demands.of_args(self._outline.functions[entry], self.model)
        sent = {} if worker.module in self._doubts.inserts else self._app.sent_args(worker.module)
        fields = sent | {
            key: sent[key] if type is ty.JSON and key in sent else type
            for key, type in asked.items()
        }
        return ty.Job(ty.Args(tuple(sorted(fields.items())), frozenset(asked)))

    def _offer(self, ref: ir.Ref, args: Sequence[Type]) -> None:
        function, pin = self._outline.functions[ref], self._outline.pins.get(ref)
        if pin:
            opened = self._open(function)
            params = tuple(
                a if a is _ANY_JOB else b for a, b in zip(opened, pin.params, strict=True)
            )
        else:
            defaults: list[Type] = [NEVER] * (len(args) - len(function.defaults))
            defaults += map(finishing.default_type, function.defaults)
            known = self._params.get(ref, defaults)
            params = tuple(
                lattice.bounded(_passed(join(a, b))) for a, b in zip(known, args, strict=True)
            )
        if params != self._params.get(ref):
            self._params[ref] = params
            self._pending[ref] = None

    def _solve(self) -> None:
        while self._pending:
            self._type(next(reversed(self._pending)))

    def _type(self, ref: ir.Ref) -> None:
        del self._pending[ref]
        self._under_way.append(ref)
        body = self._bodies[ref] = Body(self, self._outline.functions[ref], self._params[ref])
        self._under_way.pop()
        pin = self._outline.pins.get(ref)
        result = pin.result if pin else join(self._results[ref], body.function.result)
        if result != self._results[ref]:
            self._results[ref] = result
            self._pending |= self._callers[ref]

    def model(self, name: str) -> ir.Model | None:
        model = self._app.model(name)
        if model is None or all(struct != name for struct, _ in self._doubts.fields):
            return model
        fields = (
            one._replace(type=join(one.type, self._doubts.fields.get((name, one.name), NEVER)))
            for one in model.fields
        )
        return model._replace(fields=tuple(fields))

    def struct(self, name: str, fields: dict[str, Type]) -> Type:
        model = self.model(name)
        for one in model.fields if model else ():
            if not fits(given := certain(fields.get(one.name, NEVER)), one.type):
                self._doubts.fields[name, one.name] = ty.NIL if given is ty.NIL else ANY
        return ty.Struct(name)

    def constant(self, read: ir.Constant, value: ir.Expr) -> ir.Constant:
        typed = self._constants.setdefault(read, ir.Constant(read.name, value, read.doc))
        if value.type != NEVER:
            set_value(typed, value)
        return typed

    def result(self, call: ir.Call | ir.PortCall | ir.CastJob) -> Type:
        if isinstance(call, ir.CastJob):
            return ty.Job(ANY)
        args = tuple(one.type for one in call.args)
        if isinstance(call, ir.Call):
            self._offer(call.target, args)
            # If the callee waited its turn, the caller would be typed again for each of its calls.
            is_free = call.target not in self._under_way and len(self._under_way) < _DEEPEST_CALL
            if is_free and call.target in self._pending:
                self._type(call.target)
            self._callers[call.target][self._under_way[-1]] = None
            return self._results[call.target]
        return self._port_result(call.target, args)

    def _port_result(self, ref: ir.Ref, args: tuple[Type, ...]) -> Type:
        outline, doubts = self._outline, self._doubts
        if pin := outline.pins.get(ref):
            return pin.result
        if (use := outline.port_uses[ref]) is Use.IGNORED:
            return ty.NIL
        # Nothing is gained by trusting a spec for an outcome, and a wrong one would repeat the job.
        trusts = use is Use.VALUE and ref not in doubts.specs
        given = tuple(map(signatures.as_expected, args))
        found = signatures.of_result(
            self._app.port_result(outline.program.ports[ref], given, trusts)
        )
        if found in (ANY, ty.NIL):
            found = signatures.with_errors(signatures.of_result(outline.demanded[ref]))
        return join(found, doubts.results.get(ref, NEVER))

    def _port_calls(self) -> dict[ir.Ref, list[ir.PortCall]]:
        """Those that can run."""
        found = defaultdict(list)
        roots = [step for body in self._bodies.values() for step in body.function.body]
        for node in walk([*roots, *(one.value for one in self._constants.values())]):
            if isinstance(node, ir.PortCall) and node.type != NEVER:
                found[node.target].append(node)
        return found

    def doubt(self) -> None:
        doubts = self._doubts
        origins = Origins({ref: body.function for ref, body in self._bodies.items()})
        entries = self._outline.entries.items()
        jobs: dict[ir.Expr, str] = {
            self._bodies[ref].function.params[0]: one.module for ref, one in entries
        }
        params: dict[ir.Expr, ir.Var] = {
            typed: written
            for ref in self._outline.public
            for typed, written in zip(
                self._bodies[ref].function.params, self._outline.functions[ref].params, strict=True
            )
            if typed.type is not ANY
        }
        suspects = len(doubts.specs)
        for origin in origins.of(one for body in self._bodies.values() for one in body.refuted):
            if isinstance(origin, ir.PortCall):
                doubts.specs.add(origin.target)
            elif (worker := jobs.get(origin)) and self._app.sent_args(worker):
                doubts.inserts.add(worker)
            elif origin in params:
                doubts.params.add(params[origin])
        if len(doubts.specs) > suspects:
            return
        expected: dict[ir.Ref, Type] = defaultdict(lambda: NEVER, doubts.results)
        for subject, wanted in (pair for body in self._bodies.values() for pair in body.unmatched):
            for call in _meant(origins.of([subject], whole=True), wanted):
                expected[call.target] = join(expected[call.target], signatures.of_result(wanted))
        for ref, calls in self._port_calls().items():
            if len(results := {certain(call.type) for call in calls}) > 1:
                every = union(results)
                if _structs(signatures.common(every)) == set().union(*map(_structs, results)):
                    expected[ref] = join(expected[ref], every)
        doubts.results = {
            ref: type for ref, type in expected.items() if ref not in self._outline.pins
        }

    def program(self, kept_models: Iterable[str]) -> ir.Program:
        outline, calls = self._outline, self._port_calls()
        ports = {
            ref: replace(port, typed=outline.pins.get(ref) or self._signature(port, calls[ref]))
            for ref, port in outline.program.ports.items()
        }
        functions = {
            ref: replace(
                body.function,
                result=certain(self._results[ref]),
                is_untyped=ref in outline.pins and outline.pins[ref].is_untyped,
            )
            for ref, body in self._bodies.items()
        }
        return finishing.finished(
            outline.program, functions, ports, self._constants, self.model, kept_models
        )

    def _signature(self, port: ir.Port, calls: list[ir.PortCall]) -> ir.Signature:
        if not calls:
            return ir.Signature((ANY,) * len(port.params))
        columns = zip(*(call.args for call in calls), strict=True)
        given = (certain(union(arg.type for arg in column)) for column in columns)
        params = tuple(signatures.common(signatures.of_parameter(one)) for one in given)
        results = {certain(call.type) for call in calls}
        result = results.pop() if len(results) == 1 else signatures.common(union(results))
        return ir.Signature(params, result, self._outline.port_uses[port.ref])


def _meant(origins: Iterable[ir.Expr], wanted: Type) -> list[ir.PortCall]:
    """The calls that a dead clause may be for. An error is for those that say `:ok`, if any do."""
    calls = [one for one in origins if isinstance(one, ir.PortCall)]
    likely = [one for one in calls if fits(wanted, signatures.with_errors(one.type))]
    return [one for one in likely or calls if not lattice.overlaps(one.type, wanted)]


def _passed(type: Type) -> Type:
    """A function that is handed on may be called with anything."""
    if isinstance(type, ty.Function) and set(type.params) - {ANY}:
        return ANY
    return type


def _structs(type: Type) -> set[Type]:
    return {part for part in lattice.parts(type) if isinstance(part, ty.Struct)}

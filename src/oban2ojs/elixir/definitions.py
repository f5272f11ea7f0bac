"""Reads a file's modules from top to bottom, as the compiler does, expanding its own macros."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import partial

from oban2ojs.elixir import forms, macros, structs
from oban2ojs.elixir import values as v
from oban2ojs.elixir.convert import DOCUMENTATION
from oban2ojs.elixir.evaluate import Evaluator, environment
from oban2ojs.elixir.functions import DEFINERS, FunctionTable
from oban2ojs.elixir.modules import Function, Module, Use
from oban2ojs.elixir.scope import Bound, Scope
from oban2ojs.elixir.sizes import AttributeReads
from oban2ojs.elixir.walk import keywords, statements
from oban2ojs.model import terms as t

# How many macros one line may expand to, which ends a macro that uses itself.
_MAX_EXPANSIONS = 100
_DEFINITION = re.compile(rb"(?:def[a-z]*|use)[ (]")


@dataclass
class BodyReader:
    """Reads the body of one module, or of a file."""

    _evaluator: Evaluator
    module: Module
    _origin: t.Place | None = None  # the line being expanded
    _expansions: int = 0
    _live: bool = True  # false in a branch that this environment does not take
    _seen: set[t.Place] = field(default_factory=set)  # the statements read so far
    _accumulated: set[str] = field(default_factory=set)
    _hooks: list[Bound] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._functions = FunctionTable(self.module)
        self.index = self._evaluator.index
        self._reads = AttributeReads()

    def read(self, body: t.Term, scope: Scope) -> None:
        self.index.register(self.module)
        scope = self._statement(body, scope)
        for hook in list(self._hooks):
            if macro := self.index.macro(hook.scope.resolve(hook.term), "__before_compile__", 1):
                scope = self._expand(macro, [environment(scope, body)], hook.term, scope) or scope

    def _statement(self, term: t.Term, scope: Scope) -> Scope:
        self._seen.add(term.at)
        match term:
            case t.Block(body) | t.List(body):
                for statement in body:
                    scope = self._statement(statement, scope)
                return scope
            case t.Attribute(name, t.Term() as value):
                return self._attribute(term, name, value, scope)
            case t.Call(None, name) if name in DEFINERS:
                self._define(term, scope)
                return scope
            case t.Call():
                return self._call(term, scope)
        self.module.statements.append(Bound(term, scope))
        return self._evaluator.after(term, scope)

    def _attribute(self, term: t.Term, name: str, value: t.Term, scope: Scope) -> Scope:
        if name == "impl" or not self._live:
            return scope
        if name == "spec":
            self._functions.specs.append(value)
        elif name in ("type", "typep", "opaque"):
            self.module.types.append(Bound(value, scope))
        elif name == "callback":
            self.module.callbacks.append(value)
        elif name == "doc":
            self._functions.next_doc = value
        elif name == "moduledoc":
            self.module.written_doc = value
        elif name == "before_compile":
            self._hooks.append(Bound(value, scope))
        elif name not in DOCUMENTATION:
            self.module.statements.append(Bound(term, scope))
            if name in self._accumulated:
                value = t.List((value,), t.Attribute(name, at=term.at), at=term.at)
            if self._origin or name in self._accumulated or self.index.mentions(value.at, b"@"):
                self._reads.add(name, value, scope, (self._origin or term.at).line)
            return scope.with_attribute(name, value)
        return scope

    def _define(self, call: t.Call, scope: Scope) -> None:
        if not call.name.startswith("defmacro") and self.index.mentions(call.at, b"unquote"):
            filled = macros.fill_fragments(call, partial(self._evaluator.value, scope=scope))
            call = filled if isinstance(filled, t.Call) else call
        self._functions.add(
            call, replace(scope, variables={}) if scope.variables else scope, self._live
        )

    def _call(self, call: t.Call, scope: Scope) -> Scope:
        owner = scope.resolve(call.receiver)
        match (call.name if call.receiver is None else f"{owner}.{call.name}"), call.args:
            case "alias" | "import" | "require", _:
                return scope.after(call)
            case "defmodule" | "defprotocol", (name,) if "do" in call.blocks:
                return self._nested_module(call, name, scope)
            case "defenum" | "EctoEnum.defenum", (name, _, *_):
                return self._other_call(call, _nesting(name, scope))
            case "defimpl", (protocol, *rest) if "do" in call.blocks:
                target = (keywords(rest[0]) or {}).get("for") if rest else None
                name_parts = scope.resolve(protocol), scope.resolve(target) or scope.module
                self._read_module(".".join(filter(None, name_parts)), call, scope)
            case "use", (target, *rest):
                for used in scope.targets(target):
                    scope = self._use(used, rest[0] if rest else None, call, scope)
            case "defoverridable", (names,):
                self._functions.make_overridable(self._evaluator.value(names, scope))
            case "defstruct" | "defexception", (fields,):
                declared = self._evaluator.value(fields, scope)
                self.module.struct = structs.declared_fields(declared, fields, scope)
                self.module.is_exception = call.name == "defexception"
            case "schema" | "embedded_schema" | "typed_schema", _ if "do" in call.blocks:
                self.module.struct = structs.schema_fields(call.blocks["do"], scope)
                self.module.statements.append(Bound(call, scope))
            case "Module.put_attribute", (_, t.Atom(attribute), value):
                return self._attribute(call, attribute, value, scope)
            case "Module.register_attribute", (_, t.Atom(attribute), given):
                if "accumulate" in (keywords(given) or {}):
                    self._accumulated.add(attribute)
                    return scope.with_attribute(attribute, t.List((), at=call.at))
            case "if" | "unless" | "case" | "cond", _ if self._holds_definitions(call):
                return self._conditional(call, scope)
            case "for", _ if self._holds_definitions(call) and "do" in call.blocks:
                turn = partial(self._statement, call.blocks["do"])
                forms.iterations(self._evaluator, forms.comprehension_parts(call)[0], scope, turn)
            case _:
                return self._other_call(call, scope)
        return scope

    def _holds_definitions(self, call: t.Call) -> bool:
        """Code in a module's body is there to define things; a script's may be there to run."""
        in_script = not self.module.name and self.module.at.file.endswith(".exs")
        return not in_script or self.index.mentions(call.at, b"defmodule")

    def _nested_module(self, call: t.Call, name: t.Term, scope: Scope) -> Scope:
        scope = _nesting(name, scope)
        full_name = v.module_name(self._evaluator.value(name, scope))
        if full_name is None:
            self.module.statements.append(Bound(call, scope))
        else:
            self._read_module(full_name, call, scope)
        return scope

    def _read_module(self, name: str, call: t.Call, scope: Scope) -> None:
        # A module that a macro defines is listed at the line that calls the macro.
        at = call.at if call.at.file == self.module.at.file else self._origin or call.at
        reader = BodyReader(
            self._evaluator,
            Module(name, at, self._live and self.module.live),
            self._origin,
            self._expansions,
        )
        reader.read(call.blocks["do"], replace(scope, module=name, attributes={}))
        self._expansions = reader._expansions

    def _use(self, used: str, options: t.Term | None, call: t.Call, scope: Scope) -> Scope:
        if not self._live:
            return scope
        use = Use(used, options, scope, call.at, self._origin or call.at)
        self.module.uses.append(use)
        if used.startswith(("Oban.Worker", "Oban.Pro.Worker", "Oban.Pro.Chunk")):
            return scope.with_aliases({"Job": "Oban.Job", "Worker": "Oban.Worker"})
        macro = self.index.macro(used, "__using__", 1)
        expanded = macro and self._expand(macro, macros.use_arguments(call), call, scope)
        use.expanded = expanded is not None
        return expanded or scope

    def _expand(
        self, macro: Function, args: list[v.Value], call: t.Term, scope: Scope
    ) -> Scope | None:
        """Reads the code that a macro returns; None if that cannot be worked out."""
        outermost = self._origin is None
        self._expansions = 1 if outermost else self._expansions + 1
        if self._expansions > _MAX_EXPANSIONS:
            return None
        code = macros.expansion(self._evaluator.run(macro, args, call, caller=scope), call)
        if code is None:
            return None
        self._origin = self._origin or call.at
        # Quoted code goes on calling what the macro's own module imports.
        imports = [one for one in macro.clauses[0].scope.imports if one not in scope.imports]
        after = self._statement(code, replace(scope, imports=(*imports, *scope.imports)))
        self._origin = None if outermost else self._origin
        return replace(after, variables=scope.variables)

    def _other_call(self, call: t.Call, scope: Scope) -> Scope:
        defines = self.index.search(call.at, _DEFINITION) and any(
            map(_defines, call.blocks.values())
        )
        self.module.statements.append(Bound(replace(call, blocks={}) if defines else call, scope))
        macro = self.index.macro_called(call, scope) if self._holds_definitions(call) else None
        expanded = self._expand(macro, macros.arguments(call), call, scope) if macro else None
        if defines:
            # A library's macro is taken to keep the definitions that it is given. Those that one
            # of the application's has dropped are read as a branch that is not taken.
            was_live, self._live = self._live, self._live and expanded is None
            for body in (body for block in call.blocks.values() for body in _bodies(block)):
                if expanded is None or not any(one.at in self._seen for one in statements(body)):
                    self._statement(body, scope)
            self._live = was_live
        return expanded or scope

    def _conditional(self, call: t.Call, scope: Scope) -> Scope:
        """Reads every branch. Only those that may be taken define functions and attributes."""
        probe = _BranchProbe(self._evaluator)
        forms.SPECIAL[call.name](probe, call, scope)
        was_live, outcomes = self._live, []
        undecided = call.args[0] if call.args else call
        self._functions.conditions += [undecided] if len(probe.taken) > 1 else []
        for block in call.blocks.values():
            for body in _bodies(block):
                taken = probe.taken.get(body)
                self._live = was_live and taken is not None
                after = self._statement(body, taken or scope)
                outcomes += [after.attributes] if taken else []
        self._live = was_live
        self._functions.conditions = [c for c in self._functions.conditions if c is not undecided]
        attributes = dict(scope.attributes)
        for outcome in outcomes:
            for name, bound in outcome.items():
                if bound is not scope.attributes.get(name):
                    decided = len(probe.taken) == 1
                    attributes[name] = bound if decided else Bound(t.Invalid(at=call.at), scope)
        return replace(scope, attributes=attributes)


class _BranchProbe(Evaluator):
    """Finds the branches of one conditional that may be taken, without going into them."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator.index)
        self._plain = evaluator
        self.taken: dict[t.Term, Scope] = {}

    def value(self, term: t.Term, scope: Scope) -> v.Value:
        return self._plain.value(term, scope)

    def branch(self, branches: list[Bound], condition: t.Term) -> v.Value:
        self.taken = dict(branches)
        return None


def _nesting(name: t.Term, scope: Scope) -> Scope:
    """The scope with the alias that defining a module of this name makes."""
    match name:
        case t.Alias(written, None) if scope.module and not written.startswith("Elixir."):
            head = written.partition(".")[0]
            return scope.with_aliases({head: f"{scope.module}.{head}"})
    return scope


def _defines(block: t.Term) -> bool:
    return any(
        isinstance(inner, t.Call)
        and (
            inner.name in (*DEFINERS, "defmodule", "use")
            or any(map(_defines, inner.blocks.values()))
        )
        for body in _bodies(block)
        for inner in statements(body)
    )


def _bodies(block: t.Term) -> list[t.Term]:
    return [clause.body for clause in block.clauses] if isinstance(block, t.Clauses) else [block]

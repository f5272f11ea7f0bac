"""The macros in a module's body whose code was not read, and so may redefine its functions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from oban2ojs.elixir import macros
from oban2ojs.elixir.evaluate import environment
from oban2ojs.elixir.functions import DEFINERS
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Function, Module, Use
from oban2ojs.elixir.scope import Scope
from oban2ojs.elixir.values import Value
from oban2ojs.elixir.walk import children, walk
from oban2ojs.lower import platform
from oban2ojs.model import terms as t

# Their `use` imports, aliases or adds functions. Where it also sets up decorators, only the
# functions that are marked change.
_HARMLESS = frozenset({
    "Agent", "Application", "Appsignal.Instrumentation.Decorators", "Bitwise", "Ecto.Repo",
    "Ecto.Schema", "Ecto.Type", "GenServer", "Gettext", "HTTPoison.Base", "Memoize", "Mix.Task",
    "Nebulex.Caching", "NewRelic.Tracer", "Oban", "OpenTelemetryDecorator", "Paginator",
    "Phoenix.Component", "Phoenix.HTML", "Phoenix.Swoosh", "Phoenix.VerifiedRoutes",
    "PhoenixHTMLHelpers", "Publicist", "Retry", "Retry.Annotation", "Scrivener", "Supervisor",
    "Swoosh.Mailer", "Task", "Tesla", "Timex", "TypedEctoSchema", "TypedStruct", "Vex.Struct",
    "Waffle.Ecto.Schema",
    # Their macros that are called in a module's body.
    "adapter", "args_schema", "attr", "defenum", "defmemo", "defmemop", "embed_templates",
    "embedded_schema", "plug", "schema", "slot", "typed_embedded_schema", "typed_schema",
    "typedstruct", "validates",
})  # fmt: skip
_HARMLESS_FAMILIES = ("Ecto.", "Oban.")
_KERNEL = frozenset({"defmodule", "defoverridable", "raise", "try", "with"})
_OWN_SCOPE = DEFINERS | {"defimpl", "defmodule", "defprotocol", "quote"}
# What a macro can do to its caller besides returning code.
_SIDE_EFFECT = re.compile(
    rb"\b(?:make_overridable|delete_definition|eval_quoted)\b|:(?:before_compile|on_definition)\b"
)


class Unread(NamedTuple):
    name: str  # as `harmless_macros` would list it
    what: str
    at: t.Place
    call: t.Call | None = None  # if given, only the functions that it holds or names can change


def is_harmless(index: Index, name: str) -> bool:
    if name in index.supplied.harmless_macros:
        return True
    return (name in _HARMLESS or name.startswith(_HARMLESS_FAMILIES)) and not index.declares(name)


def unread_macros(index: Index, module: Module) -> list[Unread]:
    found = _Search(index, module).everything()
    return list(dict.fromkeys(one for one in found if not is_harmless(index, one.name)))


class _Search:
    def __init__(self, index: Index, module: Module) -> None:
        self._index = index
        self._module = module
        self._hooks: set[str] = set()

    def everything(self) -> Iterator[Unread]:
        for use in self._module.uses:
            yield from self._use(use)
        for statement, scope in self._module.statements:
            match statement:
                case t.Attribute("on_definition", t.Term() as hook):
                    name = self._hook_module(hook, scope)
                    yield Unread(name, f"@on_definition {name}", statement.at)
                case t.Call():
                    blocks = statement.blocks or self._blocks(statement.at)
                    yield from self._call(replace(statement, blocks=blocks), scope)
        if self._module.clauses and (body := self._blocks(self._module.at).get("do")):
            yield from self._code(body, self._module.clauses[-1].scope, self._module.name)
        for clause in self._module.clauses:
            if clause.name == "unquote" and self._index.mentions(clause.at, b"super"):
                yield Unread("unquote", "an override of a function with a computed name", clause.at)

    def _use(self, use: Use) -> Iterator[Unread]:
        index, what = self._index, f"use {use.module}"
        macro = index.macro(use.module, "__using__", 1)
        if macro and use.expanded:
            args = [macros.as_argument(use.options) if use.options else []]
            yield from self._expansion(macro, args, t.Term(at=use.at), use.scope, what)
            return
        if use.module == "Phoenix.View" and not macro:
            # It adds clauses to `render`, and leaves the other functions alone.
            render = t.Call(None, "use", (t.Atom("render", at=use.at),), at=use.at)
            yield Unread(use.module, what, use.origin, render)
            return
        used = index.module(use.module)
        only_decorates = used and any(inner.module == "Decorator.Define" for inner in used.uses)
        if macro or not only_decorates:
            yield Unread(use.module, what, use.origin)

    def _call(self, call: t.Call, scope: Scope) -> Iterator[Unread]:
        index = self._index
        if macro := index.macro_called(call, scope):
            what = f"the macro {macro.module}.{macro.name}"
            yield from self._expansion(macro, macros.arguments(call), call, scope, what)
        elif owner := scope.resolve(call.receiver):
            if owner == "Module" and _SIDE_EFFECT.fullmatch(call.name.encode()):
                yield Unread(call.name, f"Module.{call.name}", call.at)
            elif self._is_foreign(owner):
                yield Unread(owner, f"the macro {owner}.{call.name}", call.at)
        elif call.receiver is None and call.name not in _KERNEL:
            imported = any(self._may_import(one.module, one.only, call) for one in scope.imports)
            yield Unread(call.name, f"the macro {call.name}", call.at, None if imported else call)

    def _may_import(
        self, module: str, only: frozenset[tuple[str, int]] | None, call: t.Call
    ) -> bool:
        is_listed = only is None or any(name == call.name for name, _ in only)
        return is_listed and self._is_foreign(module)

    def _is_foreign(self, module: str) -> bool:
        index = self._index
        is_ours = module.startswith(":") or platform.is_standard(module) or index.declares(module)
        return not is_ours and not is_harmless(index, module)

    def _expansion(
        self, macro: Function, args: list[Value], call: t.Term, scope: Scope, what: str
    ) -> Iterator[Unread]:
        """One of the application's macros, which the reader has followed as far as it could."""
        index = self._index
        code = macros.expansion(index.evaluator.run(macro, args, call, caller=scope), call)
        if code is None or any(index.search(one.at, _SIDE_EFFECT) for one in macro.clauses):
            yield Unread(macro.module, what, call.at)
        else:
            yield from self._code(code, scope, macro.module)

    def _code(self, code: t.Term, scope: Scope, author: str) -> Iterator[Unread]:
        """Finds hooks and macro calls in the source, since the module as read omits them."""
        for term in _statements(code):
            match term:
                case t.Attribute("before_compile", t.Term() as hook) | t.Call(
                    _, "put_attribute", (_, t.Atom("before_compile"), hook)
                ):
                    yield from self._before_compile(hook, scope, term)
                case t.Call(None, "import", (t.Alias("Kernel"), hidden)) if _names_def(hidden):
                    yield Unread(author, "a def that is not Kernel's", term.at)
                case t.Invalid() | t.List(_, t.Invalid()):
                    yield Unread(author, f"code that {author} computes", term.at)
                case t.Call(None, "use", (target, *_)) if not _names_module(target, scope):
                    yield Unread(author, "a use of a computed module", term.at)

    def _before_compile(self, hook: t.Term, scope: Scope, written: t.Term) -> Iterator[Unread]:
        name = self._hook_module(hook, scope)
        what = f"@before_compile {name}"
        macro = self._index.macro(scope.resolve(hook), "__before_compile__", 1)
        if macro is None:
            yield Unread(name, what, written.at)
        elif name not in self._hooks:
            self._hooks.add(name)
            yield from self._expansion(macro, [environment(scope, hook)], written, scope, what)

    def _hook_module(self, hook: t.Term, scope: Scope) -> str:
        """A hook is a module, or a module and the name of a function."""
        named = hook.items[0] if isinstance(hook, t.Tuple) and hook.items else hook
        return scope.resolve(named) or " ".join(self._index.text(named).split())

    def _blocks(self, at: t.Place) -> Mapping[str, t.Term]:
        """The blocks of the call at `at`, from the file: the reader drops those with a `def`."""
        parsed = self._index.parsed(at.file)
        pending: list[t.Term] = [parsed.body] if parsed else []
        while pending:
            term = pending.pop()
            if isinstance(term, t.Call) and term.at == at:
                return term.blocks
            pending += (part for part in children(term) if part.at.encloses(at))
        return {}


def _statements(code: t.Term) -> Iterator[t.Term]:
    """What stands in a module's body, with the branches and loops there."""
    pending = [code]
    while pending:
        yield (term := pending.pop())
        match term:
            case t.Block(parts) | t.List(parts):
                pending += reversed(parts)
            case t.Clauses(clauses):
                pending += (clause.body for clause in reversed(clauses))
            case t.Call(_, name) if name not in _OWN_SCOPE:
                pending += term.blocks.values()


def _names_module(target: t.Term, scope: Scope) -> bool:
    return isinstance(target, t.Attribute) or bool(scope.targets(target))


def _names_def(options: t.Term) -> bool:
    return any(isinstance(part, t.Atom) and part.name in ("def", "defp") for part in walk(options))


def touches(call: t.Call, function: Function) -> bool:
    """Whether a macro's call stands around the function, or names it."""
    return any(call.at.encloses(one.at) for one in function.clauses) or any(
        isinstance(part, t.Atom | t.Call | t.FunctionRef) and part.name == function.name
        for arg in call.args
        for part in walk(arg)
    )

"""The special forms, and those of Kernel's macros and functions that are syntax in effect."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NoReturn, TypeAlias

from oban2ojs import ir
from oban2ojs.lower import (
    branches,
    calls,
    closures,
    enqueueing,
    exceptions,
    loops,
    platform,
    spelling,
    structs,
    with_form,
)
from oban2ojs.lower.arguments import static_module
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import Destination
from oban2ojs.lower.nodes import Untranslatable, library_call
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t
from oban2ojs.stdlib import library

Form: TypeAlias = Callable[[Builder, t.Call, Destination], ir.Expr | None]

_COMPILE_TIME = frozenset({
    "binding", "def", "defmodule", "defp", "destructure", "quote", "unquote", "unquote_splicing",
    "use", "var!",
})  # fmt: skip
_PATH_MACROS = {"get_in": 1, "pop_in": 1, "put_in": 2, "update_in": 2, "get_and_update_in": 2}
_OPERATORS = frozenset({"&&", "||", "and", "or", "in"})
# In Kernel, though not in the library table.
_OTHERS = platform.BEAM_KERNEL | {
    "apply", "bit_size", "function_exported?", "is_pid", "is_port", "is_reference",
    "macro_exported?",
}  # fmt: skip


def remote(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    """`receiver.name(args)`, where the receiver may be Kernel."""
    if call.receiver and (module := static_module(b, call.receiver)):
        return named(outside, b, module, call, to)
    return calls.remote(outside, b, call, to)


def named(
    outside: Outside, b: Builder, module: str, call: t.Call, to: Destination
) -> ir.Expr | None:
    """A call into a known module, which may be Kernel."""
    if module == "Kernel" and (form := _macro(outside, call)):
        return form(b, call, to)
    return calls.named(outside, b, module, call, to)


def special_form(outside: Outside, call: t.Call) -> Form | None:
    """What lowers a local call that no module can redefine."""
    match call.name:
        case "case":
            return branches.case
        case "cond":
            return branches.cond
        case "with":
            return with_form.lower
        case "for":
            return loops.comprehension
        case "try":
            return exceptions.try_form
        case "alias" | "import" | "require":
            return branches.directive
        case "super":
            return partial(_super, outside)
        case "receive":
            return _receive
    return None


def _macro(outside: Outside, call: t.Call) -> Form | None:
    """What lowers a call of Kernel's, unless the library has it as a plain function."""
    match call.name, len(call.args):
        case "if" | "unless", _:
            return branches.conditional
        case "match?", 2:
            return branches.matches
        case ("raise", 1 | 2) | ("reraise", 2 | 3):
            return partial(exceptions.raise_error, outside)
        case "throw" | "exit", 1:
            return exceptions.leave
        case "then", 2:
            return _then
        case "tap", 2:
            return _tap
        case "dbg", 1 | 2:
            return _dbg
        case "apply", 2 | 3:
            return partial(_apply, outside)
        case "struct" | "struct!", 1 | 2:
            return partial(_struct, outside)
        case name, arity if _PATH_MACROS.get(name) == arity:
            return _path_macro
        case name, _ if name in _COMPILE_TIME:
            return _compile_time
        case name, 2 if name in _OPERATORS or _is_operator(name):
            return _infix
        case "!" | "not", 1:
            return _prefix
    return None


def _is_operator(name: str) -> bool:
    return not name[0].isalpha() and library.find("Kernel", name, 2) is not None


def defines(outside: Outside, call: t.Call) -> bool:
    return bool(
        call.name in _OTHERS
        or _macro(outside, call)
        or library.find("Kernel", call.name, len(call.args))
    )


def _receive(b: Builder, call: t.Call, to: Destination) -> NoReturn:
    raise Untranslatable("receive, which needs the BEAM", ir.Ref("Kernel", "receive", 1))


def _compile_time(b: Builder, call: t.Call, to: Destination) -> NoReturn:
    raise Untranslatable(f"the macro {call.name}")


def _infix(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    if call.name in _OPERATORS:
        return b.value(t.Binary(call.name, call.args[0], call.args[1], at=call.at), to.name)
    return ir.Binary(call.name, *b.values(call.args))


def _prefix(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    return b.value(t.Unary(call.name, call.args[0], at=call.at))


def _then(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    return closures.apply(b, call.args[1], call.args[:1], to)


def _tap(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    value = b.hold(b.value(call.args[0]))
    tapped = t.Var(spelling.SYNTHETIC + "tapped value", at=call.at)
    inner = b.nested()
    inner.bind({tapped.name: value})
    inner.run(t.Apply(call.args[1], (tapped,), at=call.at))
    b.emit(*inner.out)
    return value


def _dbg(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    return library_call("IO", "inspect", b.value(call.args[0]))


def _apply(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    match call.args:
        case (function, t.List(args, None)):
            return closures.apply(b, function, args, to)
        case (receiver, t.Atom(name), t.List(args, None)) if name:
            return remote(outside, b, t.Call(receiver, name, args, at=call.at), to)
        case (receiver, t.Var(held), t.List(args, None)) if isinstance(
            name_atom := b.variables.get(held), ir.Atom
        ):
            return remote(outside, b, t.Call(receiver, name_atom.name, args, at=call.at), to)
        case (_, _):
            return library_call("Kernel", "apply", *b.values(call.args))
    b.frame.needs_caller = True
    return outside.ports.dynamic(b.unit.name, "function", b.values(call.args), call)


def _struct(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    """The library knows no struct's defaults, so it is handed one that is built."""
    base, *fields = args = b.values(call.args)
    module = static_module(b, call.args[0])
    if module is not None:
        start = len(b.out)
        base = structs.build(outside, b, module, {}, call)
        b.settle(fields, start)
    elif not isinstance(base, ir.MapOf):
        return outside.ports.dynamic(b.unit.name, call.name, args, call)
    return library_call("Kernel", call.name, base, *fields)


def _path_macro(b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    """`put_in(user.settings[:theme], value)` as `put_in/3`, and the like."""
    root, keys = call.args[0], list[t.Term]()
    while True:
        match root:
            case t.Access(root, key):
                keys.insert(0, key)
            case t.Call(t.Term() as subject, name, (), parens=False) if not b.scope.resolve(
                subject
            ):
                access = t.Atom("Elixir.Access", at=root.at)
                keys.insert(0, t.Call(access, "key!", (t.Atom(name, at=root.at),), at=root.at))
                root = subject
            case _:
                break
    if not keys:
        raise Untranslatable(f"a malformed {call.name}")
    args = (root, t.List(tuple(keys), at=call.at), *call.args[1:])
    return b.value(t.Call(t.Atom("Elixir.Kernel", at=call.at), call.name, args, at=call.at))


def _super(outside: Outside, b: Builder, call: t.Call, to: Destination) -> ir.Expr:
    source = None if b.frame.sites else b.frame.source
    if source is not None and source.overridden and source.arity == len(call.args):
        return calls.translated(outside, b, source.overridden, b.values(call.args))
    if source is not None and source.name == "new" and len(call.args) == 2:
        return enqueueing.new_job(outside, b, b.unit.name, b.values(call.args))
    if source is not None and source.name == "timeout":
        return ir.Atom("infinity")
    raise Untranslatable("super, of a function that a library's macro defines")

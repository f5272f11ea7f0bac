"""Raising, and `try` with its `rescue`, `catch`, `else` and `after`."""

from __future__ import annotations

from collections.abc import Mapping

from oban2ojs import ir
from oban2ojs.elixir.walk import keywords
from oban2ojs.ir.facts import kind_of
from oban2ojs.lower import calls, matching, spelling, structs
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.destination import DISCARD, RETURN, Destination, Use
from oban2ojs.lower.nodes import (
    FALSE,
    TRUE,
    Untranslatable,
    clauses_of,
    failure,
    module_named,
)
from oban2ojs.lower.outside import Outside
from oban2ojs.model import terms as t


def raise_error(outside: Outside, b: Builder, call: t.Call, to: Destination) -> None:
    """`raise` and `reraise`; the stack trace is the target's own."""
    args = call.args[:-1] if call.name == "reraise" else call.args
    module = b.scope.resolve(args[0]) if not isinstance(args[0], t.Attribute) else None
    if module is not None:
        error = _exception(outside, b, module, args[1] if len(args) == 2 else None, call)
    elif len(args) == 2:
        error = calls.remote(
            outside, b, t.Call(args[0], "exception", args[1:], at=call.at), DISCARD
        )
    else:
        error = b.value(args[0], "error")
        if named := module_named(error):
            error = _exception(outside, b, named, None, call)
        elif kind_of(error) is ir.Kind.STRING:
            error = ir.ExceptionOf("RuntimeError", (("message", error),))
    assert error is not None
    b.emit(ir.Raise(error))


def _exception(
    outside: Outside, b: Builder, module: str, argument: t.Term | None, call: t.Call
) -> ir.Expr | None:
    """`module.exception(argument)`."""
    given = {} if argument is None else keywords(argument)
    if structs.is_plain_exception(b, module):
        if given is not None:
            return structs.exception(
                b, module, dict(zip(given, b.values(given.values()), strict=True))
            )
        assert argument is not None
        if structs.has_message(b, module) and not _may_be_fields(argument):
            return structs.exception(b, module, {"message": b.value(argument)})
    args = (argument or t.List((), at=call.at),)
    return calls.named(outside, b, module, t.Call(None, "exception", args, at=call.at), DISCARD)


def _may_be_fields(argument: t.Term) -> bool:
    """An argument that is not written as a list is taken for a message."""
    return isinstance(argument, t.List) or (
        isinstance(argument, t.Binary) and argument.operator == "++"
    )


def leave(b: Builder, call: t.Call, to: Destination) -> None:
    """`throw` and `exit`."""
    b.emit(ir.Raise(b.value(call.args[0]), "throw" if call.name == "throw" else "exit"))


def try_form(b: Builder, call: t.Call, to: Destination) -> ir.Expr | None:
    if call.args or "do" not in call.blocks:
        raise Untranslatable("a malformed try")
    if len(call.blocks) == 1:
        b.emit(*b.block(call.blocks["do"], to))
        return None
    if to.use in (Use.ASSIGN, Use.APPEND) and not to.fresh:
        # A handler must not see a loop's accumulator half updated.
        return b.value(call)
    _protect(b, call.blocks, to)
    return None


def _protect(b: Builder, blocks: Mapping[str, t.Term], to: Destination) -> None:
    returns = to.use is Use.RETURN
    to = RETURN if returns else to
    if "else" in blocks:
        body = _with_else(b, blocks, to)
        attempt = ir.Try(body, returns=returns)
    else:
        attempt = _handled(b, _guarded(b, blocks, to), blocks, to)
    after = b.block(blocks["after"], DISCARD) if "after" in blocks else ()
    b.emit(ir.Try(attempt.body, attempt.rescues, attempt.catch, after, returns))


def _guarded(b: Builder, blocks: Mapping[str, t.Term], to: Destination) -> ir.Block:
    inner = b.nested()
    inner.rescued |= "rescue" in blocks or "catch" in blocks
    return inner.block(blocks["do"], to)


def _with_else(b: Builder, blocks: Mapping[str, t.Term], to: Destination) -> ir.Block:
    """`else` runs only if nothing was raised, and the handlers do not cover it."""
    inner = b.nested()
    result = ir.Var("result", mutable=True, synthetic=True)
    succeeded = ir.Var("succeeded", ir.Kind.BOOLEAN, mutable=True, synthetic=True)
    held = Destination(Use.ASSIGN, var=result)
    body = (*_guarded(inner, blocks, held), ir.Assign(succeeded, TRUE))
    inner.emit(ir.Declare(result), ir.Declare(succeeded), ir.Assign(succeeded, FALSE))
    inner.emit(_handled(inner, body, blocks, held))
    then, otherwise = inner.nested(), inner.nested()
    arms = matching.arms(then, clauses_of(blocks["else"], 1), to)
    matching.dispatch(then, [result], arms, failure("TryClauseError", term=result))
    otherwise.finish(result, to)
    return (*inner.out, ir.If(succeeded, tuple(then.out), tuple(otherwise.out)))


def _handled(b: Builder, body: ir.Block, blocks: Mapping[str, t.Term], to: Destination) -> ir.Try:
    rescues: list[ir.Rescue] = []
    for clause in clauses_of(blocks["rescue"], 1) if "rescue" in blocks else ():
        rescues.append(_rescue(b, clause, to))
        if not rescues[-1].modules:
            break
    catch = _catch(b, blocks["catch"], to) if "catch" in blocks else None
    return ir.Try(body, tuple(rescues), catch)


def _rescue(b: Builder, clause: t.Clause, to: Destination) -> ir.Rescue:
    name, wanted = "_", clause.patterns[0]
    match wanted:
        case t.Binary("in", t.Var(name), wanted):
            pass
        case t.Var(name) if name != "__MODULE__":
            wanted = t.Var("_", at=wanted.at)
    if isinstance(wanted, t.Attribute) and (bound := b.scope.attributes.get(wanted.name)):
        wanted, scope = bound
    else:
        scope = b.scope
    modules: list[str] = []
    if not isinstance(wanted, t.Var) or wanted.name != "_":
        for item in wanted.items if isinstance(wanted, t.List) and wanted.items else (wanted,):
            if (module := scope.resolve(item)) is None:
                raise Untranslatable("a rescue of exceptions that are not named")
            modules.append(module)
    inner = b.nested()
    var = spelling.variable(name)
    inner.bind({} if name == "_" else {name: var})
    return ir.Rescue(tuple(modules), var, inner.block(clause.body, to))


def _catch(b: Builder, block: t.Term, to: Destination) -> ir.Catch:
    if not isinstance(block, t.Clauses):
        raise Untranslatable("a malformed catch")
    clauses = []
    patterns: tuple[t.Term, t.Term]
    for clause in block.clauses:
        match clause.patterns:
            case (thrown,):
                patterns = (t.Atom("throw", at=clause.at), thrown)
            case (t.Atom("error"), t.Atom() | t.Tuple()):
                raise Untranslatable("a catch of one of Erlang's own error terms")
            case (first, second):
                patterns = (first, second)
            case _:
                raise Untranslatable("a malformed catch")
        clauses.append(t.Clause(patterns, clause.guard, clause.body, at=clause.at))
    kind, value = (
        spelling.parameter([clause.patterns[position] for clause in clauses], name)
        for position, name in enumerate(("kind", "reason"))
    )
    inner = b.nested()
    matching.dispatch(inner, [kind, value], matching.arms(inner, clauses, to), (ir.Rethrow(),))
    return ir.Catch(kind, value, tuple(inner.out))

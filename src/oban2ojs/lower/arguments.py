"""The parts of a call: the module that it names, and its arguments."""

from dataclasses import replace

from oban2ojs import ir
from oban2ojs.elixir import values
from oban2ojs.lower import closures, folding, loops, reflection
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import module_named
from oban2ojs.model import terms as t

# A pipeline longer than this, in bytes of source, is cut into statements.
_LONGEST_PIPELINE = 72
_CALLBACK_NAMES = {
    "all?": "passes",
    "any?": "passes",
    "count": "counts",
    "filter": "is_kept",
    "find": "is_wanted",
    "flat_map": "expand",
    "group_by": "key_of",
    "into": "to_entry",
    "map": "convert",
    "map_join": "show",
    "new": "to_entry",
    "reduce_while": "advance",
    "reject": "is_dropped",
    "sort_by": "key_of",
    "split_with": "passes",
    "transaction": "in_transaction",
    "uniq_by": "key_of",
}


def static_module(b: Builder, receiver: t.Term) -> str | None:
    """The module that a receiver names, if the source decides it."""
    if module := b.scope.resolve(receiver):
        return module
    if isinstance(receiver, t.Attribute):
        return values.module_name(b.index.fold(receiver, b.scope))
    bound = b.variables.get(receiver.name) if isinstance(receiver, t.Var) else None
    if isinstance(bound, ir.Var | ir.Atom):
        seen = b.frame.sight.shape(bound) if b.frame.is_native else bound
        return module_named(b.frame.origin(seen))
    if b.frame.is_native and (field := _field_in_sight(b, receiver)):
        return module_named(field)
    return reflection.configured_module(b, receiver) if b.frame.is_native else None


def _field_in_sight(b: Builder, term: t.Term) -> ir.Expr | None:
    """As in `context.repo.all(query)`."""
    match term:
        case t.Call(t.Var(name), key, ()):
            if isinstance(bound := b.variables.get(name), ir.Var | ir.MapOf):
                return folding.folded(b.frame.sight, ir.Field(bound, key))
    return None


def arguments(b: Builder, call: t.Call) -> list[ir.Expr]:
    def lower_one(term: t.Term) -> ir.Expr:
        if isinstance(term, t.Fn | t.Capture | t.FunctionRef):
            names = [loops.element_name(b, call.args[0])] if term is not call.args[0] else []
            return closures.lower(b, term, _CALLBACK_NAMES.get(call.name, "callback"), names)
        value = b.value(term)
        if not call.piped or term is not call.args[0]:
            return value
        # A Repo must see a new job for what it is.
        may_part = not b.in_guard and not isinstance(value, ir.NewJob)
        earlier, own = b.comments.around_pipe(call) if b.comments and may_part else ([], [])
        b.emit(*earlier)
        value = b.hold(value) if earlier or own or _is_long(term) else value
        b.emit(*own)
        return value

    return b.values(call.args, lower_one)


def _is_long(term: t.Term) -> bool:
    is_pipeline = isinstance(term, t.Call) and term.piped
    return is_pipeline and term.at.end - term.at.start > _LONGEST_PIPELINE


def qualified(call: t.Call, module: str) -> t.Call:
    """The same call, with its module written out."""
    return call if call.receiver else replace(call, receiver=t.Atom(f"Elixir.{module}", at=call.at))

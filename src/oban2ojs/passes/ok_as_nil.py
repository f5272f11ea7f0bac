"""Has a function that gives `:ok` or a failure give nil for `:ok`, as Python's would give None.

Whether it does follows from its signature alone. A caller that needs the atom gets it back.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import BLOCK_FIELDS, Node, children, is_pure, walk
from oban2ojs.ir.models import Signature, Use
from oban2ojs.ir.modules import functions_of
from oban2ojs.ir.rewrite import map_children, with_type
from oban2ojs.passes.inference import lattice

_EQUALITIES = ("==", "!=", "===", "!==")


def gives_nil(signature: Signature) -> bool:
    """`ex/signatures.py` has the same rule."""
    members = ty.members(signature.result)
    others = (one for one in members if one != ty.OK)
    is_clear = not any(
        one in (ty.NIL, ty.FALSE, ty.JSON) or type(one) is ty.Named for one in others
    )
    return ty.OK in members and is_clear and not signature.is_untyped


def given_result(signature: Signature) -> ty.Type:
    return _with_nil(signature.result) if gives_nil(signature) else signature.result


def signatures(program: ir.Program) -> dict[ir.Ref, Signature]:
    found = {ref: port.signature for ref, port in program.ports.items()}
    return found | {one.ref: one.signature for one in functions_of(program)}


def with_ok_as_nil(function: ir.Function, signatures: Mapping[ir.Ref, Signature]) -> ir.Function:
    return replace(function, body=_Rewrite(function, signatures).block(function.body, True))


def with_ok_restored(value: ir.Expr, signatures: Mapping[ir.Ref, Signature]) -> ir.Expr:
    """For an expression outside any function."""
    found: ir.Expr = _Rewrite(None, signatures).node(value, False)
    return found


def _with_nil(type: ty.Type) -> ty.Type:
    return lattice.union(ty.NIL if one == ty.OK else one for one in ty.members(type))


def _is_ok(node: Node) -> bool:
    return isinstance(node, ir.Atom) and node.name == "ok"


def _may_be_ok(value: ir.Expr) -> bool:
    return _is_ok(value) or lattice.overlaps(value.type, ty.OK)


def _read(value: Node) -> Node:
    return value.var if isinstance(value, ir.Narrowed) else value


def _nil() -> ir.Expr:
    return with_type(ir.Literal(None), ty.NIL)


class _Rewrite:
    def __init__(
        self, function: ir.Function | None, signatures: Mapping[ir.Ref, Signature]
    ) -> None:
        self._signatures = signatures
        self._must_give_nil = bool(function and gives_nil(function.signature))
        self._may_give_nil = self._must_give_nil or bool(function and function.use < Use.VALUE)
        nodes = list(walk([*function.params, *function.body])) if function else []
        self._names = {node.name for node in nodes if isinstance(node, ir.Var)}
        held = {var for node in nodes if (var := self._holder(node))}
        for statement in function.body if function else ():
            self._rule_out(statement, held, True)
        # The variables that hold nil for `:ok`, and what takes the place of each.
        self._held = {var: replace(var, type=_with_nil(var.type)) for var in held}

    def _gives_nil(self, value: object) -> bool:
        if not isinstance(value, ir.Call | ir.PortCall):
            return False
        return gives_nil(self._signatures[value.target])

    def _holder(self, node: Node) -> ir.Var | None:
        match node:
            case ir.Assign(var) | ir.Match((ir.Var() as var,)) | ir.Destructure(ir.Var() as var):
                is_known = var.type is not ty.ANY and not var.mutable
                return var if is_known and self._gives_nil(node.value) else None
        return None

    def _rule_out(self, node: Node, held: set[ir.Var], is_own: bool) -> None:
        """Drops each variable with a read that could tell nil from `:ok`."""
        parts = children(node)
        ruled: ir.Expr | None = None
        match node:
            case ir.Var():
                held.discard(node)
            case ir.Narrowed() if not _may_be_ok(node):
                return
            case ir.Return(ir.Var() | ir.Narrowed()) if is_own and self._may_give_nil:
                return
            case ir.Binary(operator, ir.Var() | ir.Narrowed(), right) if operator in _EQUALITIES:
                parts = [] if _is_ok(right) else parts
            case ir.Assign():
                parts = [node.value]
            case ir.Destructure(subject, pattern, guard) if _tells_nothing(pattern):
                parts = [part for part in parts if part is not subject]
                ruled = subject if _takes_ok(pattern, guard) else None
            case ir.Match((subject,), clauses):
                if all(_tells_nothing(clause.patterns[0]) for clause in clauses):
                    parts = [part for part in parts if part is not subject]
                    is_taken = any(_takes_ok(one.patterns[0], one.guard) for one in clauses)
                    ruled = subject if is_taken else None
        for part in parts:
            # Where no pattern has matched, the subject is not `:ok`.
            if (
                isinstance(ruled, ir.Var)
                and ruled in held
                and part in getattr(node, "otherwise", ())
            ):
                self._rule_out(part, held, is_own)
                held.add(ruled)
                continue
            self._rule_out(part, held, is_own and not isinstance(node, ir.Closure))

    def block(self, block: ir.Block, is_own: bool) -> ir.Block:
        return tuple(new for statement in block for new in self._statement(statement, is_own))

    def _statement(self, node: ir.Statement, is_own: bool) -> list[ir.Statement]:
        match node:
            case ir.Evaluate(value) if self._gives_nil(value):
                return [ir.Evaluate(self._call(value))]
            case ir.Return(value) if is_own and self._may_give_nil:
                return self._returning(value)
            case ir.Assign() | ir.Match() | ir.Destructure() if self._holder(node) in self._held:
                assert node.value is not None
                call = self._call(node.value)
                rest = self.node(replace(node, value=_nil()), is_own)
                return [replace(rest, value=call)]
        return [self.node(node, is_own)]

    def _call(self, call: ir.Expr) -> ir.Expr:
        inside = map_children(call, lambda child: self.node(child, False))
        return with_type(copy(inside), _with_nil(call.type))

    def _returning(self, value: ir.Expr) -> list[ir.Statement]:
        if self._gives_nil(value):
            return [ir.Return(self._call(value))]
        new = self.node(value, False)
        if _read(value) in self._held or not (self._must_give_nil and _may_be_ok(value)):
            return [ir.Return(new)]
        if isinstance(value, ir.Hole):
            return [ir.Return(new)]
        if _is_ok(value) or value.type == ty.OK:
            return [*([] if is_pure(new) else [ir.Evaluate(new)]), ir.Return(_nil())]
        name = "answer"
        while name in self._names:
            name += "_"
        var = ir.Var(name, uses=2, synthetic=True, type=value.type)
        rest = with_type(ir.Narrowed(var), lattice.keep(value.type, lambda one: one != ty.OK))
        test = with_type(ir.Binary("===", var, ir.Atom("ok")), ty.BOOLEAN)
        return [ir.Assign(var, new), ir.If(test, (ir.Return(_nil()),)), ir.Return(rest)]

    def node(self, node: Any, is_own: bool) -> Any:
        match node:
            case ir.Var():
                return self._held.get(node, node)
            case ir.Narrowed(var) if var in self._held:
                return with_type(ir.Narrowed(self._held[var]), _with_nil(node.type))
            case ir.Binary(operator, left, right) if _read(left) in self._held and _is_ok(right):
                if operator in _EQUALITIES:
                    return replace(node, left=self.node(left, False), right=_nil())
            case ir.Call() | ir.PortCall() if self._gives_nil(node):
                return with_type(ir.Default(self._call(node), ir.Atom("ok")), node.type)
            case ir.Destructure(subject, pattern) if subject in self._held:
                node = replace(node, pattern=_on_nil(pattern), type=_with_nil(node.type))
            case ir.Match((subject,), clauses) if subject in self._held:
                node = replace(node, clauses=tuple(map(_clause_on_nil, clauses)))
        is_own = is_own and not isinstance(node, ir.Closure)
        blocks = {name: getattr(node, name) for name in BLOCK_FIELDS if hasattr(node, name)}
        head = replace(node, **dict.fromkeys(blocks, ())) if blocks else node
        head = map_children(head, lambda child: self.node(child, is_own))
        done = {name: self.block(block, is_own) for name, block in blocks.items()}
        return replace(head, **done) if done else head


def _tells_nothing(pattern: ir.Pattern) -> bool:
    """Whether it can be made to treat nil as it treats `:ok`."""
    match pattern:
        case ir.Capture(var, inner):
            return not _may_be_ok(var) and (inner is None or _tells_nothing(inner))
        case ir.Equals(value):
            return _is_ok(value) or not (_may_be_ok(value) or lattice.overlaps(value.type, ty.NIL))
    return not isinstance(pattern, ir.Both)


def _takes_ok(pattern: ir.Pattern, guard: ir.Expr | None) -> bool:
    return isinstance(pattern, ir.Equals) and _is_ok(pattern.value) and not guard


def _on_nil(pattern: ir.Pattern) -> ir.Pattern:
    return (
        ir.Equals(_nil()) if isinstance(pattern, ir.Equals) and _is_ok(pattern.value) else pattern
    )


def _clause_on_nil(clause: ir.Clause) -> ir.Clause:
    patterns, types = map(_on_nil, clause.patterns), map(_with_nil, clause.types)
    return replace(clause, patterns=tuple(patterns), types=tuple(types))

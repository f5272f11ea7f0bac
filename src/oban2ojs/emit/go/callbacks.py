"""The variables whose functions take the context and return an error, as a port's closures do.

A function that goes anywhere else is an Elixir value.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from oban2ojs import ir
from oban2ojs.ir import facts
from oban2ojs.ir import types as ty


def find(
    program: ir.Program, functions: Mapping[ir.Ref, ir.Function], private: Collection[ir.Function]
) -> dict[ir.Var, ty.Function]:
    """`private` are the functions whose signatures may follow their bodies."""
    found = {
        param: param.type
        for function in private
        for param in function.params
        if isinstance(param.type, ty.Function) and not function.loops
    }
    reads: Counter[ir.Var] = Counter()
    # For each read that hands it on, the parameter or its type. None for one that takes any type.
    takers: dict[ir.Var, list[ir.Var | ty.Type | None]] = defaultdict(list)
    for node in facts.walk(one for function in functions.values() for one in function.body):
        match node:
            case ir.Var():
                reads[node] += 1
            case ir.Assign(var, ir.Closure(type=ty.Function() as type)) if not var.mutable:
                found[var] = type
                reads[var] -= 1
            case ir.Closure(captures=captures, snapshot=snapshot):
                reads.subtract((*captures, *snapshot))
        for value, taker in _handed(node, program, functions):
            if isinstance(value, ir.Var):
                takers[value].append(taker)
    found = {var: type for var, type in found.items() if 0 < reads[var] == len(takers[var])}

    def wanted(var: ir.Var) -> set[ty.Type]:
        given = filter(None, takers[var])
        return {found.get(one, ty.ANY) if isinstance(one, ir.Var) else one for one in given}

    while unfit := [var for var in found if not all(_fits(found[var], one) for one in wanted(var))]:
        found = {var: type for var, type in found.items() if var not in unfit}
    return found


def _fits(own: ty.Function, wanted: ty.Type) -> bool:
    return isinstance(wanted, ty.Function) and len(own.params) == len(wanted.params)


def _handed(
    node: facts.Node, program: ir.Program, functions: Mapping[ir.Ref, ir.Function]
) -> Iterator[tuple[ir.Expr, ir.Var | ty.Type | None]]:
    match node:
        case ir.Apply(ir.Var(type=ty.Function(params)) as function, args) if len(params) == len(
            args
        ):
            yield function, None
        case ir.Call(target, args):
            yield from zip(args, functions[target].params, strict=True)
        case ir.PortCall(target, args):
            for arg, type in zip(args, program.ports[target].signature.params, strict=True):
                yield arg, type if isinstance(type, ty.Function) else None

"""Makes the typed IR ready to print.

What was only expected becomes unknown, and so does whatever no run reaches. A value that goes
where its type does not prove it to fit is checked there.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import NODES
from oban2ojs.ir.rewrite import changed, copied, set_value, with_type
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import lattice, parts
from oban2ojs.passes.inference.lattice import certain, fits
from oban2ojs.passes.inference.values import constant_type


def default_type(default: ir.Expr) -> Type:
    match default:
        case ir.Literal() | ir.Atom():
            return constant_type(default)
    return ty.List(NEVER) if isinstance(default, ir.ListOf) else ty.Record(())


def finished(
    program: ir.Program,
    functions: Mapping[ir.Ref, ir.Function],
    ports: dict[ir.Ref, ir.Port],
    constants: Mapping[ir.Constant, ir.Constant],
    models: parts.Models,
    kept_models: Iterable[str],
) -> ir.Program:
    finisher = _Finisher(functions, ports)
    for constant in constants.values():
        set_value(constant, finisher.node(constant.value))
    done = {ref: finisher.function(one) for ref, one in functions.items()}

    def each(written: tuple[ir.Function, ...]) -> tuple[ir.Function, ...]:
        return tuple(done[one.ref] for one in written)

    modules = {}
    for name, module in program.modules.items():
        read = tuple(constants[one] for one in module.constants if one in constants)
        module = replace(module, helpers=each(module.helpers), constants=read)
        if isinstance(module, ir.WorkerBody):
            module = replace(
                module,
                perform=done[module.perform.ref],
                timeout=module.timeout and done[module.timeout.ref],
                callbacks=each(module.callbacks),
                producers=each(module.producers),
            )
        modules[name] = module
    signatures = [port.signature for port in ports.values()]
    given = {part for one in signatures for type in one.params for part in lattice.parts(type)}
    # A schema that is given to a port, as to `Repo.get`, can then be named by its class.
    modules_given = (
        one.name.removeprefix("Elixir.")
        for one in given
        if isinstance(one, ty.Named) and one.name.startswith("Elixir.")
    )
    schemas = (name for name in modules_given if (model := models(name)) and model.table)
    types = {*finisher.types, *given, *(one.result for one in signatures)}
    in_use = _in_use(types.union(map(ty.Struct, (*schemas, *kept_models))), models)
    return replace(program, modules=modules, ports=ports, models=in_use, infer=lambda done, _: done)


def _in_use(types: set[Type], models: parts.Models) -> dict[str, ir.Model]:
    """A field that holds a struct which no handler meets is unknown, or all would be in use."""
    names = {
        part.name for one in types for part in lattice.parts(one) if isinstance(part, ty.Struct)
    }

    def known(type: Type) -> Type:
        is_other = isinstance(type, ty.Struct) and type.name not in names and type != ty.NOT_LOADED
        return ANY if is_other else lattice.mapped(type, known)

    return {
        name: model._replace(
            fields=tuple(one._replace(type=known(one.type)) for one in model.fields)
        )
        for name in sorted(names)
        if (model := models(name))
    }


@lru_cache(maxsize=4096)
def _printable(type: Type) -> Type:
    if isinstance(type, ty.Function):
        return ty.Function(tuple(map(_printable, type.params)), _printable(type.result))
    return ANY if type == NEVER else certain(type)


class _Finisher:
    def __init__(
        self, functions: Mapping[ir.Ref, ir.Function], ports: Mapping[ir.Ref, ir.Port]
    ) -> None:
        self._functions, self._ports = functions, ports
        self._returns: tuple[Type, str] = (ANY, "")
        self._params: tuple[ir.Var, ...] = ()
        self.types: set[Type] = set()

    def function(self, function: ir.Function) -> ir.Function:
        self._returns = function.result, f"the result of {function.ref}"
        self._params = self._inside(function.params)
        self.types.add(function.result)
        return changed(
            function, body=self._inside(function.body), defaults=self._inside(function.defaults)
        )

    def _inside(self, part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(self._inside, part))
        return self.node(part) if type(part) in NODES else part

    def node(self, node: Any) -> Any:
        if isinstance(node, ir.Var | ir.Constant):
            node.type = self._noted(node.type)
            return node
        outer = self._returns
        if isinstance(node, ir.Closure):
            made = _printable(node.type)
            self._returns = (
                made.result if isinstance(made, ty.Function) else ANY,
                "a function's result",
            )
        copy = copied(node, self._inside)
        self._returns = outer
        if hasattr(copy, "type"):
            copy.type = self._noted(copy.type)
        return self._with_checks(copy)

    def _noted(self, type: Type) -> Type:
        self.types.add(type := _printable(type))
        return type

    def _with_checks(self, node: Any) -> Any:
        match node:
            case ir.Narrowed(var) if node.type in (var.type, ANY):
                return var
            case ir.MapPattern(_, str(name)) | ir.MapOf(_, str(name)):
                self.types.add(ty.Struct(name))
            case ir.Evaluate(ir.Checked(value)):
                return ir.Evaluate(value)
            case ir.Clause():
                return changed(node, types=tuple(map(self._noted, node.types)))
            case ir.Return(value):
                return ir.Return(_fitted(value, *self._returns))
            case ir.Assign(var, value) if not isinstance(value, ir.Closure):
                return ir.Assign(var, _fitted(value, var.type, var.name))
            case ir.Match((ir.Var() as var, *_)) | ir.Destructure(ir.Var() as var) if node.value:
                return changed(node, value=_fitted(node.value, var.type, var.name))
            case ir.Append(var, value) if isinstance(var.type, ty.List):
                return ir.Append(var, _fitted(value, var.type.item, var.name))
            case ir.TailCall(args):
                return ir.TailCall(
                    _arguments(args, [one.type for one in self._params], "a function")
                )
            case ir.Call(target, args):
                callee = self._functions[target]
                given = _arguments(args, [one.type for one in callee.params], str(target))
                return changed(node, args=given, type=callee.result)
            case ir.PortCall(target, args):
                port = self._ports[target]
                params, result, *_ = port.signature
                call = changed(node, args=_arguments(args, list(params), port.label), type=result)
                return _fitted(call, node.type, f"the result of {port.label}")
        return node


def _arguments(args: tuple[ir.Expr, ...], params: list[Type], callee: str) -> tuple[ir.Expr, ...]:
    return tuple(
        arg if isinstance(param, ty.Job) else _fitted(arg, param, f"argument {place} of {callee}")
        for place, (arg, param) in enumerate(zip(args, params, strict=True), 1)
    )


def _fitted(value: ir.Expr, type: Type, source: str) -> ir.Expr:
    type = _printable(type)
    if fits(value.type, type) or isinstance(value, ir.Hole) or isinstance(type, ty.Job):
        return value
    return with_type(ir.Checked(value, source), type)

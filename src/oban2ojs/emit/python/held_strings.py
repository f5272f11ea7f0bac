"""A constant or a variable that only goes to ports is written with their strings from the start."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.emit.python import port_strings, spelling
from oban2ojs.emit.python.namespace import Project
from oban2ojs.emit.python.port_strings import Paths, inside
from oban2ojs.ir.facts import Node, walk
from oban2ojs.ir.rewrite import rewrite, with_type


class HeldStrings:
    def __init__(self, project: Project, module: ir.Module) -> None:
        bodies = (project.functions[one.ref].body for one in module.functions)
        code: list[Node] = [statement for body in bodies for statement in body]
        nodes = list(walk([*code, *(constant.value for constant in module.constants)]))
        reads: dict[ir.Expr, list[Paths]] = {}
        for call in (node for node in nodes if isinstance(node, ir.PortCall)):
            for start, argument in port_strings.arguments(call, project.signatures[call.target]):
                for part, paths in _parts(argument, inside(project.strings[call.target], *start)):
                    reads.setdefault(part, []).append(paths)
        mentions, assigned = Counter(nodes), port_strings.assigned(nodes)
        self._new: dict[Node, ir.Var | ir.Constant] = {}
        self._values: dict[ir.Var, Paths] = {}
        for holder, (paths, *others) in reads.items():
            value = holder.value if isinstance(holder, ir.Constant) else assigned.get(holder)
            is_all = mentions[holder] == 1 + len(others) + isinstance(holder, ir.Var)
            if not (value and paths and is_all and set(others) <= {paths}):
                continue
            if not port_strings.is_written_out(value, paths, project.catalog):
                continue
            type = spelling.of_type(value.type, paths)
            if isinstance(holder, ir.Constant):
                made = replace(holder, value=spelling.of_value(value, paths))
                self._new[holder] = with_type(made, type)
            elif isinstance(holder, ir.Var):
                var = self._new[holder] = replace(holder, type=type, kind=ir.Kind.ANY)
                self._values[var] = paths

    def constant(self, constant: ir.Constant) -> ir.Constant:
        found = self._new.get(constant)
        return found if isinstance(found, ir.Constant) else constant

    def function(self, function: ir.Function) -> ir.Function:
        def change(node: Node) -> Node:
            if isinstance(node, ir.Assign) and node.var in self._values:
                return replace(node, value=spelling.of_value(node.value, self._values[node.var]))
            return self._new.get(node, node)

        return rewrite(function, change) if self._new else function


def _parts(value: ir.Expr, paths: Paths) -> Iterator[tuple[ir.Expr, Paths]]:
    if isinstance(value, ir.Var | ir.Constant):
        yield value, paths
    for steps, part in port_strings.written_parts(value) or ():
        yield from _parts(part, inside(paths, *steps))

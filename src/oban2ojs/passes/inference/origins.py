"""Follows a value of the typed IR back to the ports and the args that it may come from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from oban2ojs import ir
from oban2ojs.ir import types as ty
from oban2ojs.ir.facts import Node, operands, returned, walk
from oban2ojs.passes.inference.lattice import cases


class Origins:
    def __init__(self, functions: Mapping[ir.Ref, ir.Function]) -> None:
        self._functions = functions
        self._whole: dict[ir.Expr, list[ir.Expr]] = defaultdict(list)
        self._part: dict[ir.Expr, list[ir.Expr]] = defaultdict(list)  # it holds a part of these
        for function in functions.values():
            for node in walk(function.body):
                self._note(node, function)

    def _note(self, node: Node, function: ir.Function) -> None:
        match node:
            case ir.Assign(var, value):
                self._whole[var].append(value)
            case ir.Append(var, value) | ir.Loop(var, value):
                self._part[var].append(value)
            case ir.Match(subjects, clauses, _, value):
                self._whole[subjects[0]] += [value] if value else []
                for clause in clauses:
                    self._matched(subjects, clause.patterns)
            case ir.Destructure(subject, pattern, _, _, value):
                self._whole[subject] += [value] if value else []
                self._matched((subject,), (pattern,))
            case ir.Call(_, args) | ir.TailCall(args):
                callee = self._functions[node.target] if isinstance(node, ir.Call) else function
                for param, arg in zip(callee.params, args, strict=True):
                    self._whole[param].append(arg)
            case ir.LibraryCall(_, (items, *_, ir.Closure(params))):
                for param in params:
                    self._part[param].append(items)

    def _matched(self, subjects: Iterable[ir.Expr], patterns: Iterable[ir.Pattern]) -> None:
        for subject, pattern in zip(subjects, patterns, strict=True):
            for node in walk([pattern]):
                if isinstance(node, ir.Capture):
                    (self._whole if node is pattern else self._part)[node.var].append(subject)

    def of(self, values: Iterable[ir.Expr], whole: bool = False) -> Iterator[ir.Expr]:
        """Port calls and variables, jobs among them. With `whole`, only what gives all of it."""
        pending, seen = list(values), set[ir.Expr]()
        while pending:
            if (value := pending.pop()) in seen:
                continue
            seen.add(value)
            match value:
                case ir.PortCall():
                    yield value
                case ir.JobField(job, name):
                    pending += [job] * (name == "args" and not whole)
                case ir.Var():
                    yield value
                    pending += self._whole[value] + ([] if whole else self._part[value])
                case ir.Narrowed(var):
                    pending.append(var)
                case ir.Call(target):
                    pending += returned(self._functions[target].body)
                case ir.Field(subject) if all(
                    isinstance(c, ty.Struct) for c in cases(subject.type)
                ):
                    pass  # The schema gives its type.
                case ir.Closure(_, body):
                    pending += [] if whole else returned(body)
                case _:
                    pending += [] if whole else operands(value)

"""The modules of a program, as the targets, the reports and the workspace go through them."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

from oban2ojs import ir
from oban2ojs.ir.facts import walk

REPO = "Ecto.Repo"  # the library's functions that need a connection are filed under this


def shared_modules(program: ir.Program) -> dict[str, ir.Module]:
    """Those that get a file although they are no workers, sorted by name."""
    others = sorted(program.modules.keys() - program.workers.keys())
    return {name: program.modules[name] for name in others if program.modules[name].functions}


def functions_of(program: ir.Program) -> list[ir.Function]:
    return [one for module in program.modules.values() for one in module.functions]


def source_files(module: ir.Module) -> tuple[str, ...]:
    """Most have one. A macro of the application may have written some functions."""
    return tuple(sorted({one.span.file for one in module.functions}))


def shared_reach(program: ir.Program) -> Callable[[ir.WorkerBody], list[ir.Ref]]:
    """Gives the functions of shared modules that a worker's jobs can call, sorted."""
    functions = {one.ref: one for one in functions_of(program)}

    @cache
    def callees(ref: ir.Ref) -> set[ir.Ref]:
        return {node.target for node in walk(functions[ref].body) if isinstance(node, ir.Call)}

    def of(worker: ir.WorkerBody) -> list[ir.Ref]:
        pending = [one.ref for one in worker.entries]
        found = set(pending)
        while pending:
            fresh = callees(pending.pop()) - found
            found |= fresh
            pending += fresh
        return sorted(ref for ref in found if ref.module not in program.workers)

    return of


def workers_calling(program: ir.Program, module: str, *names: str) -> list[str]:
    """Those whose jobs can reach these functions of the library, or else any of that module."""
    callers: dict[ir.Ref, list[ir.Ref]] = defaultdict(list)
    pending = []
    for function in functions_of(program):
        for node in walk(function.body):
            if isinstance(node, ir.Call):
                callers[node.target].append(function.ref)
            elif isinstance(node, ir.LibraryCall) and node.target.module == module:
                pending += [function.ref] * (not names or node.target.name in names)
    found: set[ir.Ref] = set()
    while pending:
        found.add(ref := pending.pop())
        pending += callers.pop(ref, ())
    workers = program.workers.items()
    return [name for name, body in workers if any(one.ref in found for one in body.entries)]


def port_names(program: ir.Program) -> dict[str, dict[str, str]]:
    """The identifier of each port, by module and then by `function/arity`."""
    names: dict[str, dict[str, str]] = {}
    for (module, name, arity), port in program.ports.items():
        names.setdefault(module, {})[f"{name}/{arity}"] = port.identifier
    return names

"""The modules of a program, as the targets and the workspace go through them."""

from oban2ojs import ir


def shared_modules(program: ir.Program) -> dict[str, ir.Module]:
    """Those that get a file although they are no workers, sorted by name."""
    others = sorted(program.modules.keys() - program.workers.keys())
    return {name: program.modules[name] for name in others if program.modules[name].functions}


def functions_of(program: ir.Program) -> list[ir.Function]:
    return [one for module in program.modules.values() for one in module.functions]


def source_files(module: ir.Module) -> tuple[str, ...]:
    """Most have one. A macro of the application may have written some functions."""
    return tuple(sorted({one.span.file for one in module.functions}))

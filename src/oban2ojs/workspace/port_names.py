"""Keeps each port's name from one conversion to the next.

If a name passed to another port, handlers would call code that the user wrote for the first.
"""

from dataclasses import replace

from oban2ojs.ir import Program, Ref
from oban2ojs.model.naming import fingerprint
from oban2ojs.workspace.folder import Folder
from oban2ojs.workspace.manifest import PortNames


def settle_port_names(program: Program, folder: Folder) -> tuple[Program, PortNames]:
    """Once anything is edited, a port keeps its name, and no other port gets that name.

    A query whose text changes is another port, so it gets a new stub.
    """
    edited = folder.manifest and any(map(folder.edited, folder.entries))
    earlier = folder.manifest.ports if folder.manifest and edited else {}
    names = {module: dict(functions) for module, functions in earlier.items()}
    ports = {}
    for ref, port in program.ports.items():
        functions = names.setdefault(ref.module, {})
        if function_key(ref) not in functions:
            taken = port.identifier in functions.values()
            suffix = f"_{fingerprint(str(ref))}" if taken else ""
            functions[function_key(ref)] = port.identifier + suffix
        ports[ref] = replace(port, identifier=functions[function_key(ref)])
    return replace(program, ports=ports), names


def function_key(ref: Ref) -> str:
    return f"{ref.name}/{ref.arity}"

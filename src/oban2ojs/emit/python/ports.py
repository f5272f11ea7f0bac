"""One Elixir module's ports file: a stub for each function that the user must write."""

from collections.abc import Mapping, Sequence
from textwrap import indent

from oban2ojs import ir, resources
from oban2ojs.emit.port_notes import sections
from oban2ojs.emit.python import literals
from oban2ojs.emit.python.namespace import port_name

_HOW_TO_WRITE = """\
Write a port by replacing its body. Its arguments are Elixir values, which `ex.native` turns into
plain Python. It returns what the Elixir did: `{:ok, %{id: 1}}` is `Ok({Atom.id: 1})`."""
_DECIDES_OUTCOME = """\
Its value decides whether the job retries. Return `Error(reason)` wherever the Elixir returned
`{:error, reason}`: None, False and every other plain value complete the job."""


def ports_text(module: str, ports: Sequence[ir.Port], behind: Mapping[ir.Ref, ir.Behind]) -> str:
    stubs = [
        {
            "name": port_name(port.identifier),
            "params": list(map(port_name, port.params)),
            "docstring": literals.docstring(_description(port, behind[port.ref])),
            "marker": literals.string(str(port.ref)),
        }
        for port in ports
    ]
    summary = f"What handlers need from {module}.\n\n{_HOW_TO_WRITE}"
    return resources.render(
        "python/ports.py.j2", docstring=literals.docstring(summary), stubs=stubs
    )


def _description(port: ir.Port, behind: ir.Behind) -> str:
    paragraphs = [str(port.ref)]
    for prose, elixir in sections(port, behind):
        paragraphs += [prose, indent(elixir, "    ")] if elixir else [prose]
    if port.decides_outcome:
        paragraphs.append(_DECIDES_OUTCOME)
    return "\n\n".join(paragraphs)

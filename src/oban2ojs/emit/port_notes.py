"""What a port's stub tells the person who writes it, in either language."""

from typing import NamedTuple

from oban2ojs import ir


class Section(NamedTuple):
    prose: str
    elixir: str = ""  # quoted below the prose


_KINDS = {
    ir.PortKind.LIBRARY: "This function of Elixir's library has no translation.",
    ir.PortKind.QUERY: "It runs this Ecto query, whose outer variables are its parameters:",
    ir.PortKind.DYNAMIC: "The module is only known at run time, and is its first parameter:",
}


def sections(port: ir.Port) -> list[Section]:
    """Everything but the opening line, and the advice on what to return."""
    found = [Section(port.doc.strip())] if port.doc.strip() else []
    if port.kind in _KINDS:
        found.append(Section(_KINDS[port.kind], port.source))
    for hook in port.hooks:
        warning = (
            f"{hook.repo} runs this code around its calls, which can change the rows that they\n"
            "touch. A port that runs the query or the call must do the same:"
        )
        found.append(Section(warning, hook.source))
    if port.spec:
        found.append(Section("In Elixir:", port.spec))
    if port.shapes:
        found.append(Section("Callers match its value on:", "\n".join(port.shapes)))
    if port.raises:
        found.append(Section("As a `!` function, it raises when it fails."))
    return found

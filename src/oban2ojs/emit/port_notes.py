"""What a port's stub tells the person who writes it, in either language."""

import textwrap
from collections.abc import Iterator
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


_MOST_LINES = 60
_MOST_LISTED = 4
_WIDTH = 92


def sections(port: ir.Port, behind: ir.Behind) -> list[Section]:
    """Everything but the opening line, and the advice on what to return."""
    found = [Section(port.doc.strip())] if port.doc.strip() else []
    if port.kind in _KINDS:
        found.append(Section(_KINDS[port.kind], port.source))
    if port.remains:
        found.append(Section(_wrapped(f"Why it is a port: {port.remains}")))
    for hook in port.hooks:
        warning = (
            f"{hook.repo} runs this code around its calls, which can change the rows that they\n"
            "touch. A port that runs the query or the call must do the same:"
        )
        found.append(Section(warning, hook.source))
    if port.spec:
        found.append(Section("In Elixir:", port.spec))
    found += map(_definition, behind.definitions)
    found += _footprint(port, behind.footprint)
    if port.shapes:
        found.append(Section("Callers match its value on:", "\n".join(port.shapes)))
    if behind.reads:
        lines = (
            textwrap.fill(one, _WIDTH, subsequent_indent="  ", break_long_words=False)
            for one in behind.reads
        )
        found.append(Section("Callers read these fields of its value:", "\n".join(lines)))
    if behind.rescued:
        names = ["any exception" if name == "_" else name for name in behind.rescued]
        found.append(Section(_wrapped(f"Callers rescue: {', '.join(names)}.")))
    if port.raises:
        found.append(Section("As a `!` function, it raises when it fails."))
    return found


def sources(port: ir.Port, program: ir.Program) -> set[str]:
    """The Elixir files that its stub quotes."""
    definitions = program.behind_ports()[port.ref].definitions
    return {port.span.file, *(definition.span.file for definition in definitions)}


def _definition(definition: ir.Definition) -> Section:
    lines = definition.source.split("\n")
    if (more := len(lines) - _MOST_LINES) > 1:
        lines[_MOST_LINES:] = [f"# ... and {more} more lines"]
    return Section(f"From {definition.span.file}:", "\n".join(lines))


def _footprint(port: ir.Port, footprint: ir.Footprint) -> Iterator[Section]:
    lines = []
    for effect, causes in footprint.effects.items():
        named = [_cause(cause, port) for cause in causes]
        # A library's function, or a query, would only name itself.
        if named in ([port.label], ["a query"]):
            lines.append(effect.value)
        else:
            lines += (f"{effect.value}: {one}" for one in _first(named))
    if lines:
        through = ", with those of all that it calls" * (footprint.functions > 1)
        yield Section(f"Its effects{through}:", "\n".join(lines))
    if footprint.settings:
        yield Section("It reads these settings:", "\n".join(footprint.settings))


def _cause(cause: ir.Cause, port: ir.Port) -> str:
    is_own = cause.caller[:2] in (port.ref[:2], (port.stands_for or port.ref)[:2])
    return cause.call if is_own else f"{cause.call}, in {cause.caller}"


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"and {more} more"] if more > 1 else lines


def _wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, _WIDTH, break_long_words=False, break_on_hyphens=False)

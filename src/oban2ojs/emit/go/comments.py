"""Any text as Go comments that stay comments, and that gofmt leaves alone."""

import re
import textwrap
from inspect import cleandoc

_WIDTH = 96
_LIST_ITEM = re.compile(r"([-*+•]|\d+[.)])[ \t]")
_CONSTRAINT = re.compile(r"^( *)\+build")
_LINK_DEFINITION = re.compile(r"\[.*\]: ")
_DOUBLED_QUOTE = re.compile(r"(?<=`)(?=`)|(?<=')(?=')")


def comment(text: str) -> list[str]:
    """Lines for a comment anywhere but directly above a top-level declaration."""
    return [f"// {line}".rstrip() for line in _lines(text)]


def doc(*parts: str) -> list[str]:
    """Lines for the comment above a top-level declaration, which gofmt reads as markup.

    Each part is one or more paragraphs, or the result of `quoted`. Indented paragraphs are kept
    as code.
    """
    blocks: list[list[str]] = []
    for part in parts:
        for lines in _paragraphs(part):
            if not all(line.startswith("    ") for line in lines):
                blocks.append([_prose(line) for line in lines])
            elif blocks and blocks[-1][0].startswith("    "):
                blocks[-1] += ["", *lines]
            else:
                blocks.append(lines)
    printed: list[str] = []
    for position, block in enumerate(blocks):
        if block[0].startswith("    ") and position > 0:
            printed += [f"//\t{line}".rstrip() for line in _code(block)]
        else:
            printed += [f"// {_prose(line)}".rstrip() for line in _not_a_heading(block, position)]
        printed.append("//")
    return printed[:-1]


def quoted(source: str) -> str:
    """Source code as a part for `doc`, which must not be the first."""
    return textwrap.indent(cleandoc("\n".join(_lines(source))), "    ")


def wrapped(sentence: str) -> str:
    """One long line as a paragraph."""
    return textwrap.fill(sentence, _WIDTH, break_long_words=False, break_on_hyphens=False)


def _lines(text: str) -> list[str]:
    lines = [_printable(line).rstrip() for line in text.expandtabs(4).splitlines()]
    # gofmt would move such a line to the top of the file, as a build constraint.
    return [_CONSTRAINT.sub(r"\1\\+build", line) for line in lines] if "+build" in text else lines


def _printable(line: str) -> str:
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)


def _paragraphs(text: str) -> list[list[str]]:
    joined = "\n".join(_lines(text)).strip("\n")
    return [paragraph.split("\n") for paragraph in re.split(r"\n{2,}", joined) if paragraph]


def _prose(line: str) -> str:
    """gofmt rewrites indentation, doubled quotes and link definitions in prose."""
    line = line.strip()
    if line.startswith("```"):
        return "~~~" + _prose(line.lstrip("`"))
    line = _DOUBLED_QUOTE.sub(" ", line)
    return "\\" + line if _LINK_DEFINITION.match(line) else line


def _not_a_heading(block: list[str], position: int) -> list[str]:
    """gofmt turns a lone capitalized line without punctuation into a heading, and respaces one."""
    if len(block) > 1:
        return block
    line = block[0].strip()
    if line.startswith("#"):
        return [re.sub(r"^#+ +", "# ", line)]
    return [line + "."] if position and line[0].isupper() and line[-1].isalnum() else block


def _code(block: list[str]) -> list[str]:
    lines = textwrap.dedent("\n".join(block)).split("\n")
    if _LIST_ITEM.match(lines[0].lstrip()):
        # Otherwise gofmt would reflow the whole block as a list.
        return ["...", *lines]
    return lines

"""IO, for standard output and standard error."""

import sys

from . import inspection
from .chars import text
from .errors import NotPorted
from .values import MISSING, Atom, Term


def write(device: Term, item: Term = MISSING) -> Term:
    device, item = (Atom.stdio, device) if item is MISSING else (device, item)
    if device not in (Atom.stdio, Atom.stderr):
        raise NotPorted(f"writing to the device {inspection.inspect(device)}")
    print(text(item), end="", file=sys.stdout if device is Atom.stdio else sys.stderr)
    return Atom.ok


def puts(device: Term, item: Term = MISSING) -> Term:
    device, item = (Atom.stdio, device) if item is MISSING else (device, item)
    return write(device, text(item) + "\n")


def inspect(item: Term, options: Term = ()) -> Term:
    label = "".join(f"{text(value)}: " for name, value in options if name is Atom.label)
    puts(
        label + inspection.inspect(item, [entry for entry in options if entry[0] is not Atom.label])
    )
    return item

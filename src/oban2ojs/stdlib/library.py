"""The Elixir functions that generated code has in both languages, and where each one lives.

The entries are in *_entries.py, one a function: `"name/arities": "traits"`. The traits are the
result's kind, if it is fixed, and any of:

    guard     allowed in guards
    impure    has an effect, or may answer differently each time
    context   impure, and takes the job's context first in Go
    lazy      keeps its callback for later
    py=, go=  the target's name, where the usual spelling will not do

Usually `Map.fetch!` is `maps.fetch_or_raise` in Python and `MapFetchOrRaise` in Go.
"""

from functools import cache
from typing import Literal, NamedTuple, get_args

from oban2ojs.stdlib.collections_entries import COLLECTIONS
from oban2ojs.stdlib.kernel_entries import KERNEL
from oban2ojs.stdlib.system_entries import SYSTEM
from oban2ojs.stdlib.text_entries import TEXT
from oban2ojs.stdlib.time_entries import TIME

# A "string" is valid UTF-8. A "binary" need not be, so in Python it may be `bytes`.
Result = Literal["any", "bool", "int", "float", "string", "binary", "list"]

# (Elixir module, Python module, Go prefix) -> entries. An Elixir module may appear more than once.
_SECTIONS = KERNEL | COLLECTIONS | TEXT | TIME | SYSTEM


class Function(NamedTuple):
    name: str
    arities: tuple[int, ...]
    python_module: str
    python_name: str
    go_package: str
    go_name: str
    result: Result
    pure: bool
    guard: bool
    context: bool
    lazy: bool


def _function(section: tuple[str, str, str], signature: str, description: str) -> Function:
    module, python_module, go_prefix = section
    name, _, arities = signature.rpartition("/")
    traits = dict(trait.partition("=")[::2] for trait in description.split())
    spelling = name.removesuffix("?").replace("!", "_or_raise")
    return Function(
        name=f"{module}.{name}",
        arities=tuple(map(int, arities.split(","))),
        python_module=python_module,
        python_name=traits.get("py", spelling),
        go_package=python_module.partition(".")[0],
        go_name=traits.get("go", go_prefix + "".join(map(str.capitalize, spelling.split("_")))),
        result=next((kind for kind in get_args(Result) if kind in traits), "any"),
        pure="impure" not in traits and "context" not in traits,
        guard="guard" in traits,
        context="context" in traits,
        lazy="lazy" in traits,
    )


@cache
def _functions_of(module: str) -> dict[tuple[str, int], Function]:
    found = [
        _function(section, signature, description)
        for section, entries in _SECTIONS.items()
        if section[0] == module
        for signature, description in entries.items()
    ]
    return {(function.name, arity): function for function in found for arity in function.arities}


def find(module: str, name: str, arity: int) -> Function | None:
    """Operators and imported functions are in "Kernel"; an Erlang module is written ":timer"."""
    return _functions_of(module).get((f"{module}.{name}", arity))


def functions() -> list[Function]:
    modules = dict.fromkeys(module for module, _, _ in _SECTIONS)
    return list(dict.fromkeys(found for name in modules for found in _functions_of(name).values()))

"""The Elixir functions that generated code has in both languages, and where each one lives.

The entries are in *_entries.py, one a function: `"name/arities": "parameters -> traits"`.

The parameters may be left out, and so may the last of them. Each is `_` for any value, or:

    list, map, tuple, binary, int   a value of that type, on which the function cannot raise
    divisor                         an integer other than 0
    items                           an enumerable
    text                            a binary that must be UTF-8
    sorter                          an order, as `Enum.sort/2` takes it
    atom:a|b                        one of these atoms
    device:a|b                      the same, as a first argument that may be left out
    modes:a|b                       a list of these atoms
    options:a|b                     a keyword list with these keys

The traits are the result's kind, if it is fixed; its `Effect`, if it has one; and any of:

    guard        allowed in guards
    eager        calls its last argument before it returns, and does not keep it
    endless      can give any number of items without holding them in memory
    bounds       reads only the ends of a range that it is given
    slices       does that for each argument but the first
    same_items   returns items of its first argument, as a collection
    one_item     returns one item of its first argument
    safe=TYPE    cannot raise if every argument has this `ir.Kind`
    context      takes the job's context first in Go
    py=, go=     the target's name, where the usual spelling will not do

Usually `Map.fetch!` is `maps.fetch_or_raise` in Python and `MapFetchOrRaise` in Go.
"""

from functools import cache
from typing import Literal, NamedTuple, get_args

from oban2ojs.stdlib.changeset_entries import CHANGESET
from oban2ojs.stdlib.collections_entries import COLLECTIONS
from oban2ojs.stdlib.dependency_entries import DEPENDENCY
from oban2ojs.stdlib.kernel_entries import KERNEL
from oban2ojs.stdlib.query_entries import QUERY
from oban2ojs.stdlib.record_entries import RECORD
from oban2ojs.stdlib.session_entries import SESSION
from oban2ojs.stdlib.system_entries import SYSTEM
from oban2ojs.stdlib.text_entries import TEXT
from oban2ojs.stdlib.time_entries import TIME

# A "string" is valid UTF-8. A "binary" need not be, so in Python it may be `bytes`.
Result = Literal["any", "bool", "int", "float", "string", "binary", "list"]
# A function with none of these gives the same answer each time, and changes nothing.
Effect = Literal[
    "clock", "control", "database", "enqueue", "environment", "files", "jobs", "output", "process",
    "random", "settings", "task", "transaction",
]  # fmt: skip
Trait = Literal[
    "guard", "eager", "endless", "bounds", "slices", "same_items", "one_item", "context"
]
Kind = Literal[
    "_", "list", "map", "tuple", "binary", "int", "divisor", "items", "text", "sorter", "atom",
    "device", "modes", "options",
]  # fmt: skip

# (Elixir module, Python module, Go prefix) -> entries. An Elixir module may appear more than once.
_SECTIONS = KERNEL | COLLECTIONS | TEXT | TIME | SYSTEM | DEPENDENCY
_SECTIONS |= CHANGESET | QUERY | RECORD | SESSION
_WORDS = {*get_args(Result), *get_args(Effect), *get_args(Trait), "safe", "py", "go"}


class Parameter(NamedTuple):
    kind: Kind
    names: tuple[str, ...] = ()  # the atoms or option keys that the library has


class Function(NamedTuple):
    name: str
    arities: tuple[int, ...]
    python_module: str
    python_name: str
    go_package: str
    go_name: str
    parameters: tuple[Parameter, ...]
    result: Result
    effect: Effect | None
    traits: frozenset[Trait]
    safe_with: str | None

    def position(self, kind: Kind) -> int | None:
        return next((at for at, one in enumerate(self.parameters) if one.kind == kind), None)


def _function(section: tuple[str, str, str], signature: str, description: str) -> Function:
    module, python_module, go_prefix = section
    name, _, arities = signature.rpartition("/")
    parameters, _, words = description.rpartition("->")
    traits = dict(word.partition("=")[::2] for word in words.split())
    assert traits.keys() <= _WORDS, f"{module}.{signature} has an unknown trait"
    spelling = name.removesuffix("?").replace("!", "_or_raise")
    return Function(
        name=f"{module}.{name}",
        arities=tuple(map(int, arities.split(","))),
        python_module=python_module,
        python_name=traits.get("py", spelling),
        go_package=python_module.partition(".")[0],
        go_name=traits.get("go", go_prefix + "".join(map(str.capitalize, spelling.split("_")))),
        result=next((kind for kind in get_args(Result) if kind in traits), "any"),
        parameters=tuple(map(_parameter, filter(None, parameters.split(",")))),
        effect=next((effect for effect in get_args(Effect) if effect in traits), None),
        traits=frozenset(trait for trait in get_args(Trait) if trait in traits),
        safe_with=traits.get("safe"),
    )


def _parameter(written: str) -> Parameter:
    word, _, names = written.strip().partition(":")
    [kind] = (kind for kind in get_args(Kind) if kind == word)
    return Parameter(kind, tuple(filter(None, names.split("|"))))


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


def entry(target: tuple[str, str, int]) -> Function:
    """For the target of a LibraryCall, which is sure to have one."""
    found = find(*target)
    assert found, f"the IR calls {target}, which the library lacks"
    return found


def has(target: tuple[str, str, int], trait: Trait) -> bool:
    return trait in entry(target).traits


def functions_of(module: str) -> list[Function]:
    return list(dict.fromkeys(_functions_of(module).values()))


def functions() -> list[Function]:
    modules = dict.fromkeys(module for module, _, _ in _SECTIONS)
    return [found for name in modules for found in functions_of(name)]

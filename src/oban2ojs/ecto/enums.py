"""The types that the application defines with the EctoEnum library."""

from collections.abc import Iterator
from functools import cached_property

from oban2ojs import ir
from oban2ojs.ecto.declarations import options_of
from oban2ojs.elixir import values as v
from oban2ojs.elixir.index import Index
from oban2ojs.elixir.modules import Module
from oban2ojs.elixir.scope import Scope
from oban2ojs.model import terms as t

_LIBRARY = "EctoEnum"
_READ_VERSION = (1, 4)


class Enums:
    def __init__(self, index: Index, version: tuple[int, ...]) -> None:
        self._index = index
        self._is_known = version[:2] == _READ_VERSION and not index.declares(_LIBRARY)

    def type(self, name: str) -> ir.EnumType | None:
        """None unless the module is such a type, and all its members are known."""
        if not self._is_known:
            return None
        module = self._index.module(name)
        found = [self._of_use(module)] if module else self._by_defenum.get(name, [])
        mappings = enum_mappings(found[0]) if len(found) == 1 else None
        return ir.EnumType(mappings, module=name) if mappings else None

    def _of_use(self, module: Module) -> v.Value:
        # A function of the module's own could come before the library's clauses.
        is_plain = not {name for name, _ in module.functions} & {"cast", "dump", "load", "type"}
        match module.uses:
            case [use] if use.module in (_LIBRARY, f"{_LIBRARY}.Postgres") and use.options:
                given = self._index.fold(use.options, use.scope)
                options = options_of(given)
                is_native = "type" in options and "enums" in options
                return (options["enums"] if is_native else given) if is_plain else None
        return None

    @cached_property
    def _by_defenum(self) -> dict[str, list[v.Value]]:
        found: dict[str, list[v.Value]] = {}
        for path in sorted(self._index.words.files_with("defenum")):
            for module in self._index.modules_in(path) if path.endswith(".ex") else ():
                for name, members in self._defined_in(module):
                    found.setdefault(name, []).append(members)
        return found

    def _defined_in(self, module: Module) -> Iterator[tuple[str, v.Value]]:
        for call, scope in module.statements:
            if isinstance(call, t.Call) and self._is_defenum(call, scope):
                members = self._index.fold(call.args[1 if len(call.args) == 2 else 2], scope)
                if isinstance(members, list):
                    members = [v.Atom(one) if type(one) is str else one for one in members]
                yield scope.resolve(call.args[0]) or "", members

    def _is_defenum(self, call: t.Call, scope: Scope) -> bool:
        if call.name != "defenum" or len(call.args) < 2 or self._index.macro_called(call, scope):
            return False
        if call.receiver is not None:
            return scope.resolve(call.receiver) == _LIBRARY
        return any(one.module == _LIBRARY for one in scope.imports)


def enum_mappings(members: v.Value) -> tuple[tuple[str, str | int], ...] | None:
    """Of a list of atoms, or a keyword list of strings or integers. None unless all are known."""
    if not isinstance(members, list):
        return None
    names: dict[str, v.Value] = {one.name: one.name for one in members if isinstance(one, v.Atom)}
    held = (names or options_of(members)).items()
    pairs = tuple(
        (name, one) for name, one in held if isinstance(one, str | int) and type(one) in (str, int)
    )
    return pairs if len(pairs) == len(members) else None

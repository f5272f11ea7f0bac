"""The schemas that Ecto's calls meet. One that is not exact keeps its calls in Elixir."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from oban2ojs import ir
from oban2ojs.ecto import changesets, reads, writes
from oban2ojs.ecto.host import Inexact
from oban2ojs.ecto.tables import Tables
from oban2ojs.ir import types as ty
from oban2ojs.link import held
from oban2ojs.link.held import Foreign, Held, Path, Record
from oban2ojs.link.types import ApplicationTypes
from oban2ojs.passes.inference import lattice

_CHANGESET = "Ecto.Changeset"
_UNKNOWN = "a record whose schema the source does not show"


class Records:
    def __init__(
        self,
        tables: Tables,
        types: Callable[[], ApplicationTypes],
        port_of: Callable[[ir.Call | ir.PortCall], ir.Port],
    ) -> None:
        self._tables, self._types, self._port_of = tables, types, port_of

    def needed(self, call: ir.LibraryCall, given: list[Held]) -> set[str]:
        """The schemas that the project must know for this call. Raises Inexact."""
        module, name, _ = call.target
        if module == _CHANGESET and name in changesets.SELF_CONTAINED:
            if Record("Oban.Job") in held.itself(given[0]):
                raise Inexact(f"`{name}` of the changeset of an Oban.Job")
            return set()
        if module == _CHANGESET:
            return changesets.needed(self._tables, call, self._schemas(given[0]) - {_CHANGESET})
        if module == "Ecto.Repo" and name == "insert_all":
            return writes.needed(self._tables, call, set())
        if module == "Ecto.Repo" and name.startswith(("insert", "update")) and name in writes.NAMES:
            return writes.needed(self._tables, call, self._with_associated(given[0]))
        if (module == "Ecto.Repo" and name in writes.NAMES) or module == "Ecto":
            return writes.needed(self._tables, call, self._written(given[0]))
        if module == "Ecto.Repo" and name in reads.NAMES:
            return reads.needed(self._tables, call)
        return set()

    def _written(self, value: Held) -> set[str]:
        """A changeset from a port may hold records and functions that the source does not show."""
        found = self._schemas(value)
        if _CHANGESET in found:
            raise Inexact("a write of a changeset that a port makes")
        return found

    def _with_associated(self, value: Held) -> set[str]:
        """Also those of the records that were put into its associations, which are written too."""
        found = self._written(value)
        tables = map(self._tables.table, sorted(found))
        names = {one.name for table in tables for one in table.associations}
        inner = frozenset(
            (path[1:], thing)
            for path, thing in value
            if path and path[0] in (*names, None) and names
        )
        return found | self._with_associated(inner) if inner else found

    def _schemas(self, value: Held) -> set[str]:
        """Ecto.Changeset is among them if the value may be one from Elixir."""
        found: set[str] = set()
        for path, thing in value:
            if path not in ((), (held.ANYWHERE,)):
                continue
            if isinstance(thing, Record):
                found.add(thing.schema)
            elif isinstance(thing, Foreign):
                found.update(self._from_elixir(thing, path))
        return found

    def _from_elixir(self, value: Foreign, path: Path) -> Iterator[str]:
        if value.call is None:
            raise Inexact(_UNKNOWN)
        args = (
            ty.Named(one.name) if isinstance(one, ir.Atom) else ty.ANY for one in value.call.args
        )
        result = self._types().port_result(self._port_of(value.call), tuple(args), False)
        return self._structs(result, (*value.steps, *path))

    def _structs(self, type: ty.Type, steps: Path) -> Iterator[str]:
        step, rest = (steps[0], steps[1:]) if steps else (None, ())
        is_anywhere = step == held.ANYWHERE
        rest = steps if is_anywhere else rest
        # JSON holds no struct, and opening it has no end.
        for case in (one for one in ty.members(type) if one is not ty.JSON):
            match case:
                case ty.List(item):
                    yield from self._structs(item, steps)
                case ty.Struct("Ecto.Changeset", given) if (
                    not steps or is_anywhere or step == "data"
                ):
                    yield from [_CHANGESET] * (step != "data")
                    yield from self._structs(dict(given).get("data", ty.ANY), rest)
                case ty.Struct(name) if not steps or is_anywhere:
                    yield from [name] * (case != ty.NOT_LOADED)
                case ty.Struct(name) if isinstance(step, str):
                    model = self._types().model(name)
                    field = model and model.field(step)
                    yield from self._structs(field.type if field else ty.ANY, rest)
                case ty.Tuple(items) if steps:
                    for position, item in enumerate(items):
                        if is_anywhere or held.may_be_same((case.tag, position), step):
                            yield from self._structs(item, rest)
                case ty.Record(fields) if steps:
                    for name, item in fields:
                        if is_anywhere or held.may_be_same(name, step):
                            yield from self._structs(item, rest)
                case ty.Dict(_, item) if steps:
                    yield from self._structs(item, rest)
                case _ if lattice.is_unknown(case) or (
                    isinstance(case, ty.Struct) and step is None
                ):
                    raise Inexact(_UNKNOWN)

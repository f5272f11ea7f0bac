"""Calls of Ecto and Oban that need no Repo in their arguments, and that the source decides."""

from collections.abc import Sequence

from oban2ojs import ir
from oban2ojs.ecto.host import Inexact
from oban2ojs.ir.modules import REPO
from oban2ojs.lower.builder import Builder
from oban2ojs.lower.nodes import library_call, module_named
from oban2ojs.lower.outside import Outside

_NOTIFYING_VERSIONS = (2, 17), (2, 24)


def answer(outside: Outside, b: Builder, ref: ir.Ref, args: Sequence[ir.Expr]) -> ir.Expr | None:
    shapes = [b.frame.sight.shape(arg) for arg in args]
    try:
        match ref, shapes:
            case ("Oban.Notifier", "notify", 2), _:
                return _notice(outside, "Oban", args)
            case ("Oban.Notifier", "notify", 3), [ir.Atom() as name, *_]:
                return _notice(outside, module_named(name), args[1:])
            case ("Ecto.Enum", "values", 2), [ir.Atom() as schema, ir.Atom(name)]:
                return _members(outside.tables.table(module_named(schema) or "").field(name))
            case (module, "__schema__", 1), [ir.Atom(what)]:
                return _described(outside.tables.table(module), what)
    except Inexact:
        pass
    return None


def _notice(outside: Outside, name: str | None, args: Sequence[ir.Expr]) -> ir.Expr | None:
    oldest, too_new = _NOTIFYING_VERSIONS
    instance = next((one for one in outside.app.instances if one.name == name), None)
    if instance is None or not oldest <= dict(outside.app.versions).get("oban", ()) < too_new:
        return None
    if "notifier" in instance.written or not isinstance(instance.prefix, str):
        return None
    if not instance.repo or outside.connections.obstacle(instance.repo, "query"):
        return None
    return library_call(REPO, "publish", ir.Literal(instance.prefix), *args)


def _members(field: ir.TableField | None) -> ir.Expr | None:
    type = field.type if field else None
    while isinstance(type, ir.ContainerType):
        type = type.item
    if isinstance(type, ir.EnumType) and not type.module:
        return _atoms([name for name, _ in type.mappings])
    return None


def _described(table: ir.Table, what: str) -> ir.Expr | None:
    match what:
        case "source":
            return ir.Literal(table.source)
        case "fields":
            return _atoms([one.name for one in table.stored])
        case "primary_key":
            return _atoms([one.name for one in table.primary_key])
    return None


def _atoms(names: list[str]) -> ir.Expr:
    return ir.ListOf(tuple(map(ir.Atom, names)))

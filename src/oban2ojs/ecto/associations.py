"""A schema's associations, with Ecto's default for each option."""

from typing import TypeGuard

from oban2ojs import ir
from oban2ojs.ecto.constants import constant
from oban2ojs.ecto.declarations import Declaration, Member, Options, options_of
from oban2ojs.ecto.host import Inexact
from oban2ojs.elixir import values as v
from oban2ojs.elixir.library.scalars import underscore


def association(
    owner: Declaration, member: Member, earlier: list[ir.Association]
) -> ir.Association:
    kind = "has" if member.macro.startswith("has_") else member.macro
    found = ir.Association(member.name, kind, member.macro in ("has_many", "many_to_many"))
    try:
        if "through" in member.options:
            return _through(found, member.options["through"], earlier)
        return _direct(found, owner, member)
    except Inexact as error:
        what = f"the association `{member.name}` of {owner.name}, whose {error.what} is computed"
        return found._replace(inexact=what)


def _through(found: ir.Association, path: v.Value, earlier: list[ir.Association]) -> ir.Association:
    names = tuple(_name(one, "through") for one in (path if isinstance(path, list) else [path]))
    first = next((one for one in earlier if (one.name,) == names[:1] and not one.inexact), None)
    if first is None:
        raise Inexact("`through`")
    return found._replace(kind="through", through=names, owner_key=first.owner_key)


def _direct(found: ir.Association, owner: Declaration, member: Member) -> ir.Association:
    options = member.options
    if "on_join_through_conflict" in options:
        raise Inexact("`on_join_through_conflict`")
    source, target = member.target if _is_pair(member.target) else (None, member.target)
    related = v.module_name(target)
    if related is None or not (source is None or type(source) is str):
        raise Inexact("schema")
    found = found._replace(
        related=related,
        related_source=source,
        where=_pairs(options, "where"),
        defaults=_pairs(options, "defaults"),
        preload_order=_order(options.get("preload_order") or []),
        on_replace=_option(options, "on_replace", "raise"),
        on_delete=_option(options, "on_delete", "nothing"),
    )
    if found.kind == "belongs_to":
        key = _option(options, "foreign_key", "")
        return found._replace(owner_key=key, related_key=_option(options, "references", "id"))
    if found.kind == "has":
        key = _option(options, "references", owner.key or "")
        related_key = _option(options, "foreign_key", _key(owner.name, key))
        return found._replace(owner_key=key, related_key=related_key)
    return _joined(found, owner.name, options)


def _joined(found: ir.Association, owner: str, options: Options) -> ir.Association:
    keys = [(_key(owner, "id"), "id"), (_key(found.related, "id"), "id")]
    match options.get("join_keys"):
        case [(first, owner_key), (second, related_key)]:
            pairs = ((first, owner_key), (second, related_key))
            keys = [(_name(own, "join_keys"), _name(other, "join_keys")) for own, other in pairs]
        case written if written is not None:
            raise Inexact("`join_keys`")
    through, is_unique = options.get("join_through"), options.get("unique", False)
    if not (type(through) is str or isinstance(through, v.Atom)):
        raise Inexact("`join_through`")
    if not isinstance(is_unique, bool):
        raise Inexact("`unique`")
    return found._replace(
        owner_key=keys[0][1],
        related_key=keys[1][1],
        join_keys=(keys[0][0], keys[1][0]),
        join_table=through if isinstance(through, str) else None,
        join_schema=v.module_name(through),
        join_where=_pairs(options, "join_where"),
        join_defaults=_pairs(options, "join_defaults"),
        is_unique=is_unique,
    )


def _key(schema: str, field: str) -> str:
    return f"{underscore(schema.rpartition('.')[2])}_{field}"


def _name(value: v.Value, option: str) -> str:
    if not isinstance(value, v.Atom):
        raise Inexact(f"`{option}`")
    return value.name


def _option(options: Options, option: str, usual: str) -> str:
    return _name(options[option], option) if options.get(option) else usual


def _pairs(options: Options, option: str) -> ir.Pairs:
    listed = options.get(option) or []
    values = ((key, constant(value)) for key, value in options_of(listed).items())
    pairs = tuple((key, value) for key, value in values if value)
    if not isinstance(listed, list) or len(pairs) != len(listed):
        raise Inexact(f"`{option}`")
    return pairs


def _order(listed: v.Value) -> tuple[tuple[str, str], ...]:
    if not isinstance(listed, list):
        raise Inexact("`preload_order`")
    pairs = (one if _is_pair(one) else (v.Atom("asc"), one) for one in listed)
    return tuple((_name(way, "preload_order"), _name(by, "preload_order")) for way, by in pairs)


def _is_pair(value: v.Value) -> TypeGuard[tuple[v.Value, v.Value]]:
    return isinstance(value, tuple) and len(value) == 2

"""Lists, keywords, maps and `Enum`, over lists whose members may be only partly known."""

from functools import partial

from oban2ojs.elixir import values as v
from oban2ojs.elixir.library.table import Context, builtin, exact


@builtin("++", "Enum.concat", "Stream.concat")
def _concat(context: Context, first: v.Value, second: v.Value = None) -> v.Value:
    return _flatten_once(context, first if second is None else [first, second])


def _flatten_once(context: Context, lists: v.Value) -> list[v.Value]:
    flat: list[v.Value] = []
    for outer in context.elements(lists):
        inner = context.elements(v.bare(outer))
        flat += (
            [v.some(one, outer.condition) for one in inner] if isinstance(outer, v.Some) else inner
        )
    return flat


@builtin("List.flatten")
def _flatten(context: Context, items: v.Value, tail: v.Value = None) -> v.Value:
    if tail is not None:
        return _concat(context, _flatten(context, items), tail)
    if not v.is_small(items):
        return context.unknown

    def flattened(item: v.Value) -> v.Value:
        return _flatten(context, item) if isinstance(item, list | v.Runtime) else [item]

    if isinstance(items, v.Runtime):
        return items
    return _flatten_once(
        context, _map(context, items, v.Function(lambda a: v.each(a[0], flattened)))
    )


@builtin("List.wrap")
def _wrap(context: Context, value: v.Value) -> v.Value:
    def wrapped(one: v.Value) -> v.Value:
        return one if isinstance(one, list | v.Runtime) else [] if one is None else [one]

    return v.each(value, wrapped)


@builtin("Enum.map", "Stream.map")
def _map(context: Context, items: v.Value, function: v.Value) -> list[v.Value]:
    return [
        v.Some(context.apply(function, item.item), item.condition)
        if isinstance(item, v.Some)
        else context.apply(function, item)
        for item in context.elements(items)
    ]


@builtin("Enum.flat_map", "Stream.flat_map")
def _flat_map(context: Context, items: v.Value, function: v.Value) -> v.Value:
    return _flatten_once(context, _map(context, items, function))


def _filter(keep: bool, context: Context, items: v.Value, function: v.Value) -> v.Value:
    kept: list[v.Value] = []
    for item in context.elements(items):
        candidates = v.options(v.bare(item))
        verdicts = [v.truth(context.apply(function, option)) for option in candidates]
        if all(verdict is keep for verdict in verdicts):
            kept.append(item)
            continue
        condition = item.condition if isinstance(item, v.Some | v.Choice) else context.term
        for option, verdict in zip(candidates, verdicts, strict=True):
            if verdict in (keep, None):
                kept.append(v.Some(option, condition))
    return kept


builtin("Enum.filter", "Stream.filter")(partial(_filter, True))
builtin("Enum.reject", "Stream.reject")(partial(_filter, False))


@builtin("Enum.reduce")
def _reduce(context: Context, items: v.Value, total: v.Value, function: v.Value) -> v.Value:
    for item in context.elements(items):
        stepped = context.apply(function, v.bare(item), total)
        total = v.repeated(total, stepped, context.term) if isinstance(item, v.Some) else stepped
    return total


@builtin("Enum.with_index", "Stream.with_index")
def _with_index(context: Context, items: v.Value, offset: v.Value = 0) -> v.Value:
    members = context.elements(items)
    if v.is_exact(members) and isinstance(offset, int):
        return [(item, position) for position, item in enumerate(members, offset)]

    def indexed(args: list[v.Value]) -> v.Value:
        pair = (args[0], context.unknown)
        return context.apply(offset, *pair) if isinstance(offset, v.Function) else pair

    return _map(context, members, v.Function(indexed))


@builtin("Enum.to_list", "Map.to_list")
def _to_list(context: Context, items: v.Value) -> v.Value:
    return context.elements(items)


@builtin("Enum.reverse")
def _reverse(context: Context, items: v.Value) -> v.Value:
    return context.elements(items)[::-1]


@builtin(
    *(f"Enum.{name}" for name in ("sort", "sort_by", "shuffle", "uniq_by", "dedup", "slice")),
    *(f"{module}.{name}" for module in ("Enum", "Stream") for name in ("take", "drop")),
    *("Stream.uniq", "Stream.uniq_by", "Enum.take_while", "Enum.take_random"),
)
def _subset(context: Context, items: v.Value, *_: v.Value) -> list[v.Value]:
    """Keeps track of what the result may hold, and not of its order or length."""
    return [v.some(item, context.term) for item in context.elements(items)]


@builtin("Enum.uniq")
def _uniq(context: Context, items: v.Value) -> v.Value:
    members = context.elements(items)
    if not v.is_known(members):
        return _subset(context, members)
    return list({repr(item): item for item in members}.values())


@builtin("Enum.chunk_every", "Stream.chunk_every", "Enum.chunk_by")
def _chunks(context: Context, items: v.Value, *_: v.Value) -> v.Value:
    return [v.Some(_subset(context, items), context.term)]


@builtin("Enum.at")
def _at(context: Context, items: v.Value, position: v.Value, default: v.Value = None) -> v.Value:
    members = context.elements(items)
    if v.is_exact(members) and v.is_integer(position):
        return members[position] if -len(members) <= position < len(members) else default
    return v.either([*map(v.bare, members), default], context.term)


builtin("hd", "List.first")(lambda context, items: _at(context, items, 0))
builtin("List.last")(lambda context, items: _at(context, items, -1))
builtin("Enum.find", "Enum.random")(lambda context, items, *_: _at(context, items, None))


@builtin("length", "Enum.count", "map_size")
def _length(context: Context, items: v.Value) -> v.Value:
    members = context.elements(items)
    return len(members) if v.is_exact(members) else context.unknown


@builtin("in")
def _in(context: Context, value: v.Value, items: v.Value) -> v.Value:
    if isinstance(items, range) and v.is_integer(value):
        return value in items
    answers = {v.equal(value, item) for item in context.elements(items)}
    return True in answers or (context.unknown if None in answers else False)


builtin("Enum.member?")(lambda context, items, value: _in(context, value, items))


@builtin("not in")
def _not_in(context: Context, value: v.Value, items: v.Value) -> v.Value:
    found = _in(context, value, items)
    return not found if isinstance(found, bool) else found


@exact("--")
def _subtract(items: list[v.Value], removed: list[v.Value]) -> v.Value:
    left = list.copy(items)
    for item in list.copy(removed):
        if item in left:
            left.remove(item)
    return left


@builtin("elem")
def _elem(context: Context, value: v.Value, position: int) -> v.Value:
    return v.each(value, lambda one: one[position] if isinstance(one, tuple) else context.unknown)


@builtin("Keyword.get", "Map.get", "Access.get")
def _get(context: Context, container: v.Value, key: v.Value, default: v.Value = None) -> v.Value:
    return v.lookup(container, key, default, context.term)


@builtin("Keyword.fetch!", "Map.fetch!")
def _fetch_or_raise(context: Context, container: v.Value, key: v.Value) -> v.Value:
    return _get(context, container, key, v.NEVER)


_ABSENT = v.Atom("absent from the container")


@builtin("Keyword.fetch", "Map.fetch")
def fetch(context: Context, container: v.Value, key: v.Value) -> v.Value:
    def tagged(found: v.Value) -> v.Value:
        if isinstance(found, v.Runtime):
            return found
        return v.Atom("error") if found is _ABSENT else (v.OK, found)

    return v.each(_get(context, container, key, _ABSENT), tagged)


@builtin("Keyword.has_key?", "Map.has_key?", "is_map_key")
def _has_key(context: Context, container: v.Value, key: v.Value) -> v.Value:
    found = fetch(context, container, key)
    return v.each(found, lambda one: one if isinstance(one, v.Runtime) else isinstance(one, tuple))


@builtin("get_in")
def _get_in(context: Context, container: v.Value, keys: list[v.Value]) -> v.Value:
    for key in list.copy(keys):
        container = _get(context, container, key)
    return container


def key_of(item: v.Value) -> v.Value:
    """The key of a keyword list's member; NEVER if that is not known."""
    pair = v.bare(item)
    return pair[0] if isinstance(pair, tuple) and len(pair) == 2 and v.is_key(pair[0]) else v.NEVER


@builtin("Keyword.merge")
def _merge_keywords(context: Context, base: v.Value, added: v.Value) -> v.Value:
    new = context.elements(added)
    replaced = {key_of(item) for item in new if not isinstance(item, v.Some)} - {v.NEVER}
    kept = [item for item in context.elements(base) if key_of(item) not in replaced]
    # Where some pairs are uncertain, those that win go first, since a lookup takes the first.
    return kept + new if v.is_exact(kept + new) else new + kept


@builtin("Map.merge")
def _merge_maps(context: Context, base: v.Value, added: v.Value) -> v.Value:
    return v.each(
        added, lambda one: v.make_map(context.elements(base) + context.elements(one), context.term)
    )


@builtin("Enum.into")
def _into(context: Context, items: v.Value, target: v.Value, function: v.Value = None) -> v.Value:
    members = context.elements(items) if function is None else _map(context, items, function)
    if isinstance(target, list):
        return target + members
    return _merge_maps(context, target, members) if isinstance(target, dict) else context.unknown


builtin("Map.new")(
    lambda context, items=None, function=None: _into(context, items or [], {}, function)
)
builtin("Keyword.new")(
    lambda context, items=None, function=None: _into(context, items or [], [], function)
)


def _select(keep: bool, context: Context, container: v.Value, keys: v.Value) -> v.Value:
    if not isinstance(keys, list) or not v.is_known(keys):
        return context.unknown

    def selected(one: v.Value) -> v.Value:
        members = [
            item
            for item in context.elements(one)
            if key_of(item) is v.NEVER or (key_of(item) in keys) is keep
        ]
        return v.make_map(members, context.term) if isinstance(one, dict) else members

    return context.unknown if isinstance(container, v.Runtime) else v.each(container, selected)


def _delete(context: Context, container: v.Value, key: v.Value) -> v.Value:
    return _select(False, context, container, [key])


builtin("Keyword.take", "Map.take")(partial(_select, True))
builtin("Keyword.drop", "Map.drop")(partial(_select, False))
builtin("Keyword.delete", "Map.delete")(_delete)


@builtin("Keyword.pop", "Map.pop")
def _pop(context: Context, container: v.Value, key: v.Value, default: v.Value = None) -> v.Value:
    return _get(context, container, key, default), _delete(context, container, key)


builtin("Keyword.pop!", "Map.pop!")(lambda context, pairs, key: _pop(context, pairs, key, v.NEVER))


@builtin("Keyword.split", "Map.split")
def _split(context: Context, container: v.Value, keys: v.Value) -> v.Value:
    return _select(True, context, container, keys), _select(False, context, container, keys)


@builtin("Keyword.put")
def _put_keyword(context: Context, pairs: v.Value, key: v.Value, value: v.Value) -> v.Value:
    return [(key, value), *(item for item in context.elements(pairs) if key_of(item) != key)]


@builtin("Map.put")
def _put_in_map(context: Context, mapping: v.Value, key: v.Value, value: v.Value) -> v.Value:
    return v.each(mapping, lambda one: _merge_maps(context, one, [(key, value)]))


def _put(context: Context, container: v.Value, key: v.Value, value: v.Value) -> v.Value:
    kinds = {type(option) for option in v.options(container)}
    if kinds == {v.Runtime}:
        return context.unknown
    return (_put_in_map if dict in kinds else _put_keyword)(context, container, key, value)


@builtin("Keyword.put_new", "Map.put_new")
def _put_new(context: Context, container: v.Value, key: v.Value, value: v.Value) -> v.Value:
    return _put(context, container, key, _get(context, container, key, value))


@builtin("Keyword.update", "Map.update")
def _update(
    context: Context, container: v.Value, key: v.Value, default: v.Value, function: v.Value
) -> v.Value:
    old = _get(context, container, key, _ABSENT)
    new = v.each(old, lambda one: default if one is _ABSENT else context.apply(function, one))
    return _put(context, container, key, new)


@builtin("update_in")
def _update_in(
    context: Context, container: v.Value, keys: list[v.Value], change: v.Value
) -> v.Value:
    first, *rest = list.copy(keys)
    old = _get(context, container, first)
    new = _update_in(context, old, rest, change) if rest else context.apply(change, old)
    return _put(context, container, first, new)


builtin("Keyword.update!", "Map.update!")(
    lambda context, container, key, change: _update_in(context, container, [key], change)
)
builtin("put_in")(
    lambda context, container, keys, value: _update_in(
        context, container, keys, v.Function(lambda _: value)
    )
)


def _side(position: int, context: Context, pairs: v.Value) -> v.Value:
    return _map(context, pairs, v.Function(lambda args: _elem(context, args[0], position)))


builtin("Keyword.keys", "Map.keys")(partial(_side, 0))
builtin("Keyword.values", "Map.values")(partial(_side, 1))

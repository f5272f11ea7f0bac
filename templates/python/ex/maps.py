"""Map."""

from .enumerable import iterate
from .errors import argument_error, key_error, require
from .guards import is_pair, need_map, truthy
from .kernel import identity, length
from .order import entries, same
from .plain_arguments import with_named_entry
from .values import MISSING, STRUCT, Atom, Ok, Term, as_map, changed, key, pair


def new(items: Term = MISSING, function: Term = identity) -> Term:
    rows = [] if items is MISSING else [function(item) for item in iterate(items)]
    if not all(map(is_pair, rows)):
        raise argument_error()
    return as_map({key(name): value for name, value in rows})


def from_keys(names: Term, value: Term) -> Term:
    length(names)
    return new(names, lambda name: (name, value))


def from_struct(struct: Term) -> Term:
    require(isinstance(struct, dict) and STRUCT in struct)
    return delete(struct, STRUCT)


def to_list(mapping: Term) -> list[Term]:
    return [pair(name, value) for name, value in entries(need_map(mapping))]


def keys(mapping: Term) -> list[Term]:
    return [name for name, _ in entries(need_map(mapping))]


def values(mapping: Term) -> list[Term]:
    return [value for _, value in entries(need_map(mapping))]


def equal(left: Term, right: Term) -> bool:
    return same(need_map(left), need_map(right))


def has_key(mapping: Term, name: Term) -> bool:
    return key(name) in need_map(mapping)


def get(mapping: Term, name: Term, default: Term = None) -> Term:
    return need_map(mapping).get(key(name), default)


def get_lazy(mapping: Term, name: Term, function: Term) -> Term:
    return get(mapping, name) if has_key(mapping, name) else function()


def fetch(mapping: Term, name: Term) -> Term:
    return Ok(get(mapping, name)) if has_key(mapping, name) else Atom.error


def fetch_or_raise(mapping: Term, name: Term) -> Term:
    if not has_key(mapping, name):
        raise key_error(name, mapping)
    return get(mapping, name)


@with_named_entry
def put(mapping: Term, name: Term, value: Term) -> Term:
    return changed(need_map(mapping), {key(name): value})


@with_named_entry
def put_new(mapping: Term, name: Term, value: Term) -> Term:
    return mapping if has_key(mapping, name) else put(mapping, name, value)


def put_new_lazy(mapping: Term, name: Term, function: Term) -> Term:
    return mapping if has_key(mapping, name) else put(mapping, name, function())


def replace(mapping: Term, name: Term, value: Term) -> Term:
    return put(mapping, name, value) if has_key(mapping, name) else mapping


def replace_or_raise(mapping: Term, name: Term, value: Term) -> Term:
    return update_or_raise(mapping, name, lambda _: value)


def update(mapping: Term, name: Term, default: Term, function: Term) -> Term:
    return put(mapping, name, function(get(mapping, name)) if has_key(mapping, name) else default)


def update_or_raise(mapping: Term, name: Term, function: Term) -> Term:
    return put(mapping, name, function(fetch_or_raise(mapping, name)))


def get_and_update(mapping: Term, name: Term, function: Term) -> Term:
    step = function(get(mapping, name))
    if step is Atom.pop:
        return pop(mapping, name)
    require(is_pair(step))
    return pair(step[0], put(mapping, name, step[1]))


def merge(left: Term, right: Term = MISSING, resolve: Term = MISSING, /, **named: Term) -> Term:
    """Keyword arguments stand for a map with those atoms as its keys."""
    if right is MISSING:
        right = {Atom(name): value for name, value in named.items()}
    merged = need_map(left) | need_map(right)
    if resolve is not MISSING:
        for name, value in entries(right):
            if has_key(left, name):
                merged[key(name)] = resolve(name, get(left, name), value)
    return as_map(merged)


def delete(mapping: Term, name: Term) -> Term:
    return drop(mapping, [name])


def drop(mapping: Term, names: Term) -> Term:
    kept = dict(need_map(mapping))
    for name in iterate(names):
        kept.pop(key(name), None)
    return as_map(kept)


def take(mapping: Term, names: Term) -> Term:
    need_map(mapping)
    return as_map({name: mapping[name] for name in map(key, iterate(names)) if name in mapping})


def split(mapping: Term, names: Term) -> Term:
    return take(mapping, names), drop(mapping, names)


def pop(mapping: Term, name: Term, default: Term = None) -> Term:
    return pair(get(mapping, name, default), delete(mapping, name))


def pop_or_raise(mapping: Term, name: Term) -> Term:
    return pair(fetch_or_raise(mapping, name), delete(mapping, name))


def filter(mapping: Term, test: Term) -> Term:
    require(isinstance(mapping, dict))
    return new([entry for entry in to_list(mapping) if truthy(test(entry))])


def reject(mapping: Term, test: Term) -> Term:
    return filter(mapping, lambda entry: not truthy(test(entry)))


def split_with(mapping: Term, test: Term) -> Term:
    passed = filter(mapping, test)
    return passed, drop(mapping, keys(passed))


def intersect(left: Term, right: Term, resolve: Term = MISSING) -> Term:
    shared = take(need_map(right), keys(left))
    return merge(take(left, keys(shared)), shared, resolve)

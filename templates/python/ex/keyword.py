"""Keyword."""

from .enumerable import iterate, member
from .errors import argument_error, key_error, require
from .guards import is_atom, is_keyword, is_pair, truthy
from .inspection import inspect
from .kernel import identity, keyword_find
from .plain_arguments import plain, with_named_entry
from .values import MISSING, Atom, Ok, Term, pair


def _pairs(options: Term) -> list[Term]:
    require(isinstance(options, list) and all(map(is_pair, options)))
    return list(options)


def new(items: Term = MISSING, function: Term = identity) -> list[Term]:
    options: list[Term] = []
    for item in () if items is MISSING else iterate(items):
        name, value = _pairs([function(item)])[0]
        options = [*delete(options, name), pair(name, value)]
    return options


def _find(options: Term, name: Term) -> Term:
    require(isinstance(options, list) and is_atom(name))
    return keyword_find(options, name)


@plain
def get(options: Term, key: Term, default: Term = None) -> Term:
    found = _find(options, key)
    return default if found is MISSING else found


@plain
def has_key(options: Term, key: Term) -> bool:
    return _find(options, key) is not MISSING


def get_lazy(options: Term, name: Term, function: Term) -> Term:
    return get(options, name) if has_key(options, name) else function()


def get_values(options: Term, name: Term) -> list[Term]:
    require(is_atom(name))
    return values(take(options, [name]))


@plain
def fetch(options: Term, key: Term) -> Term:
    found = _find(options, key)
    return Atom.error if found is MISSING else Ok(found)


@plain
def fetch_or_raise(options: Term, key: Term) -> Term:
    if (found := _find(options, key)) is MISSING:
        raise key_error(key, options)
    return found


def keys(options: Term) -> list[Term]:
    if isinstance(options, list) and not is_keyword(options):
        raise argument_error("expected a keyword list")
    return [name for name, _ in _pairs(options)]


def values(options: Term) -> list[Term]:
    return [value for _, value in _pairs(options)]


def filter(options: Term, test: Term) -> list[Term]:
    return [entry for entry in _pairs(options) if truthy(test(entry))]


def reject(options: Term, test: Term) -> list[Term]:
    return [entry for entry in _pairs(options) if not truthy(test(entry))]


def take(options: Term, names: Term) -> list[Term]:
    return filter(options, lambda entry: member(entry[0], names))


def drop(options: Term, names: Term) -> list[Term]:
    return reject(options, lambda entry: member(entry[0], names))


def split(options: Term, names: Term) -> Term:
    return take(options, names), drop(options, names)


def delete(options: Term, name: Term) -> list[Term]:
    return drop(options, [name]) if has_key(options, name) else list(options)


@with_named_entry
def put(options: Term, name: Term, value: Term) -> list[Term]:
    return [pair(name, value), *delete(options, name)]


@with_named_entry
def put_new(options: Term, name: Term, value: Term) -> list[Term]:
    return put_new_lazy(options, name, lambda: value)


def put_new_lazy(options: Term, name: Term, function: Term) -> list[Term]:
    return list(options) if has_key(options, name) else put(options, name, function())


def pop(options: Term, name: Term, default: Term = None) -> Term:
    return pair(get(options, name, default), delete(options, name))


def pop_or_raise(options: Term, name: Term) -> Term:
    return pair(fetch_or_raise(options, name), delete(options, name))


def update_or_raise(options: Term, name: Term, function: Term) -> list[Term]:
    updated = pair(name, function(fetch_or_raise(options, name)))
    index = next(index for index, entry in enumerate(_pairs(options)) if entry[0] is name)
    return [*options[:index], updated, *delete(options[index:], name)]


def update(options: Term, name: Term, default: Term, function: Term) -> list[Term]:
    if has_key(options, name):
        return update_or_raise(options, name, function)
    return [*_pairs(options), pair(name, default)]


def merge(left: Term, right: Term, resolve: Term = MISSING) -> list[Term]:
    require(isinstance(left, list) and isinstance(right, list))
    if resolve is MISSING and not (left and right):
        return [*left, *right]
    keys(left)
    merged = drop(left, keys(right))
    unresolved = [] if resolve is MISSING else list(left)
    for name, value in right:
        if has_key(unresolved, name):
            value = resolve(name, unresolved.pop(keys(unresolved).index(name))[1], value)
        merged.append(pair(name, value))
    return merged


def validate_or_raise(options: Term, allowed: Term) -> list[Term]:
    names = [entry[0] if is_pair(entry) else entry for entry in allowed]
    given = keys(options)
    if unknown := [name for name in reversed(given) if name not in names]:
        raise argument_error(
            f"unknown keys {inspect(unknown)} in {inspect(options)}, "
            f"the allowed keys are: {inspect(names)}"
        )
    if repeated := [name for index, name in enumerate(given) if name in given[:index]]:
        raise argument_error(f"duplicate keys {inspect(repeated[::-1])} in {inspect(options)}")
    defaults = [entry for entry in allowed if is_pair(entry) and entry[0] not in given]
    return [*options, *defaults][::-1]


def split_with(options: Term, test: Term) -> Term:
    require(isinstance(options, list))
    # Elixir tests the last entry first.
    tested = [(truthy(test(entry)), entry) for entry in reversed(options)][::-1]
    return [entry for ok, entry in tested if ok], [entry for ok, entry in tested if not ok]


def intersect(left: Term, right: Term, resolve: Term = lambda _key, _a, b: b) -> list[Term]:
    shared = (entry for entry in _pairs(left) if has_key(right, entry[0]))
    return [pair(name, resolve(name, value, get(right, name))) for name, value in shared]

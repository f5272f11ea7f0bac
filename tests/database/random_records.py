"""Seeded sequences of writes, for the worker in records/lib/steps.ex."""

import random

from tests.database.harness import Case

_IDS = [1, 1, 2, 2, 3, 4, 5, 6, 40]
_TAGS = [f"cccccccc-0000-4000-8000-00000000000{number}" for number in (1, 2, 3)]
# A field's possible values, or the kind of the one record or of the list that it holds.
_KINDS = {
    "author": {
        "id": _IDS,
        "name": ["Di", "Ed", "Zoë", "o'hara", None, "a name that is too long"],
        "email": ["ada@a", "di@d", "ed@e", "flo@f", None],
        "age": [18, 30, "52", 77, None, 3],
        "rank": [1, None],
        "role": ["reader", "writer", None],
        "labels": [[], ["x"], ["a", "b"], None],
        "secret": ["s"],
        "home": "address",
        "offices": ("address",),
        "profile": "profile",
        "posts": ("post",),
    },
    "post": {
        "id": _IDS,
        "title": ["one", "two", "new", "$1 ?", None],
        "views": [0, 3, "12", -1, None],
        "state": ["draft", "live", "gone", None],
        "author_id": [1, 2, 3, 3, None, 99],
        "updated_at": ["2001-02-03T04:05:06Z"],
        "author": "bare author",
        "comments": ("comment",),
        "tags": ("tag",),
    },
    "comment": {
        "id": _IDS,
        "body": ["first", "kind", "long enough", "", None, "rude"],
        "origin": ["api", None],
        "size": [9],
        "post_id": [1, 2, 3, 4, None, 99],
    },
    "bare author": {"id": _IDS, "name": ["Di", None], "email": ["bo@b", "gil@g", None]},
    "address": {
        "id": ["aaaaaaaa-0000-4000-8000-000000000001"],
        "city": ["Rome", "Oslo", None],
        "floor": [0, 2, None],
        "kind": ["home", "work"],
    },
    "profile": {
        "id": ["bbbbbbbb-0000-4000-8000-000000000001"],
        "bio": ["hi", "hello", None],
        "price": ["1.50", 2, "0.125"],
        "data": [{}, {"a": [1, None]}],
    },
    "tag": {"id": _TAGS, "name": ["red", "green", "grey", None], "uses": [2, None]},
}
_WRITTEN = ["author", "author", "post", "post", "comment"]


def _params(rng, kind, *, is_nested=False, is_flat=False):
    params = {}
    for name, choices in _KINDS[kind].items():
        is_relation = not isinstance(choices, list)
        chance = 0.5 if name == "id" and is_nested else 0.2 if is_relation or name == "id" else 0.4
        if rng.random() > chance or (is_relation and is_flat):
            continue
        if isinstance(choices, tuple):
            count = rng.randrange(3)
            params[name] = [_params(rng, choices[0], is_nested=True) for _ in range(count)]
        elif is_relation:
            params[name] = _params(rng, choices, is_nested=True) if rng.random() < 0.8 else None
        else:
            params[name] = rng.choice(choices)
    return params


def _step(rng, depth=0):
    kind, key = rng.choice(_WRITTEN), rng.choice(_IDS)
    weights = {"insert": 5, "update": 6, "lock": 1, "delete": 2, "insert_all": 2, "preload": 1}
    weights["transaction"] = 2 if depth < 2 else 0
    match name := rng.choices(list(weights), list(weights.values()))[0]:
        case "insert":
            ways = ["", "", "struct", "returning", "nothing", "replace_all", "except", "raise"]
            return [name, kind, _params(rng, kind), rng.choice(ways)]
        case "update":
            ways = ["", "", "force", "returning", "either", "raise"]
            return [name, kind, key, _params(rng, kind), rng.choice(ways)]
        case "lock":
            return [name, key, rng.choice([1, 1, 2, None]), _params(rng, "post")]
        case "delete":
            return [name, kind, key]
        case "insert_all":
            rows = [
                _params(rng, "post", is_nested=True, is_flat=True) for _ in range(rng.randrange(4))
            ]
            return [name, rows, rng.choice(["", "nothing", "replace", "replace_all", "inc"])]
        case "preload":
            return [name, rng.choices(_IDS, k=rng.randrange(4))]
    steps = [_step(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return [name, steps, rng.choice(["commit", "commit", "rollback"])]


def sequences(seed, count):
    rng = random.Random(seed)
    return [
        Case("Shop.Steps", {"steps": [_step(rng) for _ in range(rng.randint(1, 5))]})
        for _ in range(count)
    ]

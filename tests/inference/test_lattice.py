"""The laws of types, on random ones."""

import json
import random

import pytest

from oban2ojs.ir import types as ty
from oban2ojs.ir.type_data import decode, encode
from oban2ojs.passes.inference.lattice import bounded, certain, fits, join, meet

LEAVES = (*ty.Basic, ty.OK, ty.Named("error"), ty.Struct("A"), ty.Struct("B"), ty.Args())


def some_type(rng, depth=3):
    def inner():
        return some_type(rng, depth - 1)

    makers = [
        lambda: rng.choice(LEAVES),
        lambda: join(inner(), inner()),
        lambda: join(inner(), inner()),
        lambda: ty.List(inner()),
        lambda: ty.Tuple((inner(), inner())),
        lambda: ty.tagged(rng.choice(["ok", "error"]), inner()),
        lambda: ty.Record((("a", inner()),), rng.random() < 0.3),
        lambda: ty.Dict(rng.choice([ty.TEXT, ty.ATOM]), inner()),
    ]
    return rng.choice(makers if depth else makers[:1])()


@pytest.mark.parametrize("seed", range(10))
def test_laws(seed):
    rng = random.Random(seed)
    for _ in range(200):
        one, other, part = some_type(rng), some_type(rng), some_type(rng, 1)
        both = join(one, other)
        assert both == join(other, one)
        assert fits(one, both) and fits(other, both)
        assert fits(one, bounded(one, 2))
        # Whatever is of both is in their meet, so no branch that can run is taken for dead.
        assert fits(part, meet(join(part, one), join(part, other)))
        assert decode(json.loads(json.dumps(encode(both)))) == certain(both)

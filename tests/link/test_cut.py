"""The choice of ports, against every other choice on small random graphs."""

import random
from itertools import combinations

import pytest

from oban2ojs.link.cut import reached, smallest_cut


def random_graph(rng):
    functions, leaves = range(rng.randint(2, 7)), "abcd"
    vertices = [*functions[1:], *leaves]
    calls = {one: rng.sample(vertices, rng.randint(0, 3)) for one in functions}
    return calls, {*leaves, *(one for one in functions[1:] if rng.random() < 0.7)}


def translated(calls, ports):
    return reached([0], calls, ports).keys() - set(ports)


@pytest.mark.parametrize("seed", range(4))
def test_no_other_choice_has_fewer_ports_or_as_few_with_more_translated(seed):
    rng = random.Random(seed)
    for _ in range(50):
        calls, may_cut = random_graph(rng)
        ports = smallest_cut([0], calls, may_cut)
        assert ports <= may_cut
        assert translated(calls, ports) <= calls.keys()
        for size in range(len(ports) + 1):
            for others in combinations(sorted(may_cut, key=str), size):
                if translated(calls, others) <= calls.keys():
                    assert size == len(ports)
                    assert translated(calls, others) <= translated(calls, ports)

import random

import pytest

from oban2ojs.mapping.backoff import default_backoff, default_waits, fit, waits_of, worst_error
from oban2ojs.model.plan import Backoff


def least_oban_horizon(max_attempts):
    def power(attempt):
        return attempt if max_attempts <= 20 else int(attempt / max_attempts * 20 + 0.5)

    return sum(15 + 2 ** power(attempt) for attempt in range(1, max_attempts))


def test_the_reference_horizon_is_the_one_measured_on_oban():
    assert least_oban_horizon(20) == 1_048_859


@pytest.mark.parametrize("max_attempts", [*range(2, 101), 250, 1000])
def test_horizon_is_within_a_tenth_of_obans_whatever_its_jitter(max_attempts):
    ours = sum(waits_of(default_backoff(max_attempts), max_attempts - 1))
    least = least_oban_horizon(max_attempts)
    assert 0.9 <= ours / least <= 1.1
    assert 0.9 <= ours / (least * 1.1) <= 1.1


@pytest.mark.parametrize(("most_attempts", "bound"), [(5, 1.07), (10, 1.5), (20, 2.3), (100, 3.4)])
def test_worst_single_wait_is_as_documented(most_attempts, bound):
    counts = range(2, most_attempts + 1)
    assert max(worst_error(default_backoff(n), default_waits(n)) for n in counts) < bound


@pytest.mark.parametrize(
    ("waits", "expected"),
    [
        ([3600] * 4, Backoff(3600, 1.0, 3600)),
        ([0, 0], Backoff(1, 1.0, 1)),
        ([10 * 3**n for n in range(8)], Backoff(10, 3.0, 21870)),
        ([min(2**n, 60) for n in range(1, 20)], Backoff(2, 2.0, 60)),
    ],
)
def test_constant_and_exponential_waits_are_kept_exactly(waits, expected):
    assert fit(waits) == expected


def test_any_waits_keep_their_total():
    seeded = random.Random(7)
    for _ in range(300):
        waits = [
            seeded.randint(10, 10 ** seeded.randint(2, 7)) for _ in range(seeded.randint(1, 30))
        ]
        waits = sorted(waits) if seeded.random() < 0.7 else waits
        backoff = fit(waits)
        assert backoff.coefficient >= 1 and 1 <= backoff.initial <= backoff.longest
        assert sum(waits_of(backoff, len(waits))) == pytest.approx(sum(waits), rel=0.1), waits

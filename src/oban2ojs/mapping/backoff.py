"""Oban's waits between attempts as the closest exponential policy that OJS can express."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from oban2ojs.model.plan import Backoff

# Oban adds up to 10% to each wait, so its typical wait is 5% above the formula.
_MEAN_JITTER = 1.05
# Past this many attempts Oban stretches the same curve instead of extending it.
_CURVE_LENGTH = 20
# Generated code holds the default backoff for up to this many attempts.
TABLED_ATTEMPTS = 100


def default_waits(max_attempts: int) -> list[float]:
    """Oban's mean wait after each failed attempt but the last, in seconds."""
    powers: Iterable[int] = range(1, max(max_attempts, 2))
    if max_attempts > _CURVE_LENGTH:
        powers = (int(attempt / max_attempts * _CURVE_LENGTH + 0.5) for attempt in powers)
    return [(15 + 2**power) * _MEAN_JITTER for power in powers]


@cache
def default_backoff(max_attempts: int) -> Backoff:
    return fit(default_waits(max_attempts))


def backoff_table() -> tuple[Backoff, ...]:
    return tuple(map(default_backoff, range(1, TABLED_ATTEMPTS + 1)))


def fit(waits: Sequence[float]) -> Backoff:
    """The policy with the same total as `waits` whose worst single wait is least wrong."""
    # The servers refuse an interval of zero.
    waits = [max(wait, 1) for wait in waits]
    total, longest = sum(waits), math.ceil(max(waits))
    if waits[-1] <= waits[0]:
        mean = round(total / len(waits))
        return Backoff(mean, 1.0, mean)

    @cache
    def starting_at(initial: int) -> tuple[float, Backoff]:
        backoff = Backoff(initial, _coefficient(initial, longest, len(waits), total), longest)
        return worst_error(backoff, waits), backoff

    # The error falls and then rises as the first wait grows.
    low, high = 1, min(int(total / len(waits)), int(waits[0] * 16))
    while low < high:
        middle = (low + high) // 2
        if starting_at(middle)[0] <= starting_at(middle + 1)[0]:
            high = middle
        else:
            low = middle + 1
    return starting_at(low)[1]


def waits_of(backoff: Backoff, count: int) -> list[float]:
    waits, wait = [], float(backoff.initial)
    for _ in range(count):
        waits.append(wait)
        wait = min(wait * backoff.coefficient, backoff.longest)
    return waits


def worst_error(backoff: Backoff, waits: Sequence[float]) -> float:
    """How many times too long or too short the worst wait is. 1 is exact."""
    pairs = zip(waits_of(backoff, len(waits)), waits, strict=True)
    ratios = [ours / max(theirs, 1) for ours, theirs in pairs]
    return max(max(ratios), 1 / min(ratios))


def _coefficient(initial: int, longest: int, count: int, total: float) -> float:
    """The least coefficient, to four places, at which `count` waits add up to `total`."""
    low, high = 10_000, math.ceil(longest / initial) * 10_000
    while low < high:
        middle = (low + high) // 2
        # The margin keeps rounding from pushing an exact fit up by one place.
        if _total(initial, middle / 10_000, longest, count) >= total * (1 - 1e-9):
            high = middle
        else:
            low = middle + 1
    return low / 10_000


def _total(initial: int, coefficient: float, longest: int, count: int) -> float:
    if coefficient == 1:
        return initial * count
    growing = min(count, int(math.log(longest / initial, coefficient)) + 1)
    return initial * (coefficient**growing - 1) / (coefficient - 1) + longest * (count - growing)

"""How far to trust a share that was counted in a sample."""

from functools import cache

import numpy as np
from scipy import special, stats


def interval(hits: int, size: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share. It stays sensible for small samples, and at 0 or 1.

    >>> np.round(interval(8, 10), 2)
    array([0.49, 0.94])
    """
    low, high = stats.binomtest(int(hits), int(size)).proportion_ci(method="wilson")
    return float(low), float(high)


@cache
def p_value(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Fisher's exact test: the chance of two shares this far apart, if both groups have the same true share.

    It gives what `scipy.stats.fisher_exact` gives, fast enough for a simulation to call it thousands of times.

    >>> round(p_value(8, 10, 2, 10), 3)
    0.023
    """
    hits, size, other_hits, other_size = (round(count) for count in (hits, size, other_hits, other_size))
    if not (0 <= hits <= size and 0 <= other_hits <= other_size):
        raise ValueError(f"p_value takes counts, and got {hits} of {size} against {other_hits} of {other_size}.")
    total = hits + other_hits
    # Every way to share that total between the two groups, and its chance.
    own = np.arange(max(0, total - other_size), min(size, total) + 1)
    cells = np.array([own, size - own, total - own, other_size - total + own])
    chances = special.softmax(-special.gammaln(cells + 1).sum(axis=0))
    observed = chances[hits - own[0]] * (1 + 1e-9)  # equal chances can differ in their last digits
    return min(1.0, float(chances[chances <= observed].sum()))

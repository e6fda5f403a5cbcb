"""Three tests of a gap between two shares, tried where the truth is known."""

from collections.abc import Callable
from typing import Any

import numpy as np

AUDITS, RESAMPLES = 4000, 1000


def alarms(sizes: list[int], tprs: list[float], interval: Callable[..., Any]) -> dict[str, float]:
    """The % of simulated audits in which each test reports a gap. `interval` is Newcombe's.

    >>> alarms([50, 50], [0, 1], lambda *counts: (-1, -0.9))
    {'inflated z': 100.0, 'plain z': 100.0, 'Newcombe': 100.0}
    """
    rng = np.random.default_rng(0)
    audits = rng.binomial(sizes, tprs, (AUDITS, 2))  # how many each group had approved
    # Many audits come out alike, so each result is tested once, and weighted.
    results, times = np.unique(audits, axis=0, return_counts=True)
    found = []
    for hits in results:
        resampled = rng.binomial(sizes, hits / sizes, (RESAMPLES, 2)) / sizes
        gaps = resampled[:, 0] - resampled[:, 1]
        mean, spread = abs(gaps.mean()), gaps.std()
        low, high = interval(hits[0], sizes[0], hits[1], sizes[1])
        found.append([mean > 1.96 * spread / np.sqrt(RESAMPLES), mean > 1.96 * spread, low > 0 or high < 0])
    shares = 100 * np.average(found, axis=0, weights=times)
    return dict(zip(["inflated z", "plain z", "Newcombe"], shares.tolist(), strict=True))
